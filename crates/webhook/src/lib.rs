//! Earmark's webhook crate.
