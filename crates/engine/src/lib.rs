//! Earmark's engine crate.
