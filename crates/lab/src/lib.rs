//! Earmark's lab crate.
