//! What the server asks of a job.

use std::pin::Pin;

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
    /// Decides on one write. Shortly after `deadline` the future is dropped and the write is allowed unchanged.
    fn review<'a>(
        &'a self,
        request: &'a Request<'a>,
        deadline: Instant,
    ) -> Pin<Box<dyn Future<Output = Verdict> + Send + 'a>>;
}
