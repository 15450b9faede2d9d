//! Earmark's three jobs, each of which feeds a cluster's facts to the pure core and applies its plans.
//!
//! [`owner::Owners`], [`node::Nodes`] and [`tag::Tags`] have one shape. Every replica runs `watch` and
//! answers admission; only the leader runs `reconcile`, and dropping that future stops its writes.

pub mod certificate;
mod context;
pub mod metrics;
pub mod node;
pub mod owner;
pub mod queue;
pub mod tag;

pub use context::Context;
pub use metrics::{Component, Metrics};
