//! Node labels in a cluster.
