//! The custom resources that describe node labels.
