//! Earmark's admission server: wire types, TLS and limits, around a [`Handler`].
//!
//! ```text
//! socket ─▶ listener ─▶ body ─▶ review ─▶ Handler ─▶ review ─▶ answer
//!           TLS, HTTP,  size, time,  borrowed          always
//!           peers       memory       Request           allowed
//! ```

mod admission;
mod authority;
mod body;
mod directory;
mod handler;
mod limit;
mod listener;
mod outcome;
mod page;
mod peer;
mod request;
mod review;
mod tls;

pub use admission::{Route, serve_reviews};
pub use authority::Authority;
pub use directory::{CertificateDirectory, DirectoryError};
pub use handler::{Handler, Verdict};
pub use outcome::Outcome;
pub use page::{Page, serve_pages};
pub use request::{Kind, Operation, Request};
pub use tls::{CertificateError, Pair, Tls, crypto_provider};
