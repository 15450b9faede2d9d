//! Cloud tags in a cluster.
