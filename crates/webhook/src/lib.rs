//! Earmark's admission server: wire types, TLS and limits, around a [`Handler`].

mod handler;
mod request;

pub use handler::{Handler, Verdict};
pub use request::{Kind, Operation, Request};
