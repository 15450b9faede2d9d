//! How a request to a webhook ended.

use http::StatusCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Patched,
    Unchanged,
    /// The handler missed the deadline, and the write was allowed unchanged.
    TimedOut,
    Malformed,
    TooLarge,
    /// The body did not arrive in time.
    TooSlow,
    /// Other requests held all the memory set aside for bodies.
    Overloaded,
}

impl Outcome {
    /// The value of the `outcome` label in metrics.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Patched => "patched",
            Self::Unchanged => "unchanged",
            Self::TimedOut => "timed_out",
            Self::Malformed => "malformed",
            Self::TooLarge => "too_large",
            Self::TooSlow => "too_slow",
            Self::Overloaded => "overloaded",
        }
    }
}

/// Why a request got no review as its answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("the body is not an admission.k8s.io/v1 review: {0}")]
    Malformed(String),
    #[error("the body is larger than {} MiB", crate::limit::BODY_BYTES >> 20)]
    TooLarge,
    #[error("the body did not arrive within {} s", crate::limit::PATIENCE.as_secs())]
    TooSlow,
    #[error("too many large requests are in flight")]
    Overloaded,
}

impl Refusal {
    pub(crate) fn classify(&self) -> (Outcome, StatusCode) {
        match self {
            Self::Malformed(_) => (Outcome::Malformed, StatusCode::BAD_REQUEST),
            Self::TooLarge => (Outcome::TooLarge, StatusCode::PAYLOAD_TOO_LARGE),
            Self::TooSlow => (Outcome::TooSlow, StatusCode::REQUEST_TIMEOUT),
            Self::Overloaded => (Outcome::Overloaded, StatusCode::SERVICE_UNAVAILABLE),
        }
    }
}
