//! Node labels, annotations and taints.
