//! Earmark's cloud crate.
