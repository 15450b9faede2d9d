//! Reads an object's JSON into the little that is kept of it.

pub mod links;
pub mod managers;
pub mod pool;
pub mod project;
pub mod record;
pub mod spec;
pub mod wire;
