//! Node rules on a real API server with NodeRestriction.

#![expect(clippy::unwrap_used, reason = "a failure in a helper is the failure of the calling test")]

mod admission;
mod by_name;
mod cluster;
mod commands;
mod crds;
mod native;
mod pools;
mod rights;
mod scale;
mod schema;
mod teams;
