//! Every bound on what a caller can make the server hold or wait for.

use std::time::Duration;

/// A review is answered within this time of its headers, unpatched if need be.
pub const DEADLINE: Duration = Duration::from_secs(1);
/// Handlers get an earlier deadline, so that they can still answer with what they have.
pub const HANDLER_DEADLINE: Duration = Duration::from_millis(900);

/// The time for the TLS handshake with the first headers, for later headers, and for a body.
pub const PATIENCE: Duration = Duration::from_secs(3);
/// Longer than the API server's 90 s, so that it is the one to close and never writes to a closed connection.
pub const IDLE: Duration = Duration::from_mins(2);

pub const CONNECTIONS: usize = 512;
pub const STREAMS_PER_CONNECTION: u32 = 16;
pub const HEADER_BYTES: u32 = 16 << 10;

/// Room for an object and its old version at the API server's own limit of 3 MiB each.
pub const BODY_BYTES: usize = 8 << 20;
/// Body bytes that each connection has to itself, so that ordinary reviews compete with no one.
pub const OWN_BYTES: usize = 64 << 10;
/// Body bytes that all connections share for larger reviews.
pub const SHARED_BYTES: usize = 32 << 20;
/// A body that has held shared bytes for this long without arriving gives way to one that needs them.
pub const STALL: Duration = Duration::from_millis(250);

/// The API server's own limit for an object, plus the review around it.
pub const NESTING: usize = 10_000 + 2;

/// Endpoints take a moment to follow a Pod's readiness, so a drain lasts until reviews have stopped for this long.
pub const DRAIN_QUIET: Duration = Duration::from_secs(1);
pub const DRAIN_LONGEST: Duration = Duration::from_secs(5);
