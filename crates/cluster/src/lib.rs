//! Earmark's cluster crate.
