//! Earmark's core crate.
