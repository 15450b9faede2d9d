//! What the server asks of a job.

use serde::Deserialize;
use tokio::time::Instant;

use crate::Request;

/// A job's answer. It has no way to refuse a write, and the default changes nothing.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// A JSON patch, not yet in base64.
    pub patch: Option<Vec<u8>>,
    /// Lines that `kubectl` and Helm print to the user.
    pub warnings: Vec<String>,
}

pub trait Handler: Send + Sync + 'static {
    /// As much of an object as the handler needs. It is read in the same pass as the review around it,
    /// because passing over the JSON is the larger part of what a review costs.
    type Object<'a>: Deserialize<'a> + Send + Sync;

    /// Decides on one write. Shortly after `deadline` the future is dropped and the write is allowed unchanged.
    fn review<'a>(
        &self,
        request: &Request<'a, Self::Object<'a>>,
        deadline: Instant,
    ) -> impl Future<Output = Verdict> + Send;
}
