//! Owner labels in a cluster.
