//! Why a call failed, in words that are fit for an Event.

use std::fmt::Display;
use std::time::Duration;

use earmark_core::{Text, tag::CloudResource};

const LONGEST_REASON: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    /// There are no credentials, or the cloud does not accept them.
    Credentials,
    /// The identity lacks a permission.
    Denied,
    /// Also the answer for a resource that was created a moment ago.
    NotFound,
    Throttled,
    /// Someone else wrote since the read.
    Conflict,
    /// No answer, or one that makes no sense.
    Unavailable,
    /// The cloud will not take these tags.
    Rejected,
    /// A write was accepted, and has not taken effect.
    Unconfirmed,
}

impl ErrorKind {
    /// The value for a metric's label.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub(crate) fn of_status(status: u16) -> Self {
        match status {
            401 => Self::Credentials,
            403 => Self::Denied,
            404 => Self::NotFound,
            409 | 412 => Self::Conflict,
            429 => Self::Throttled,
            408 | 500.. => Self::Unavailable,
            _ => Self::Rejected,
        }
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    message: String,
    pub(crate) retry_after: Option<Duration>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), retry_after: None }
    }

    /// Whether the cloud said no, and will again until someone acts.
    pub fn is_refusal(&self) -> bool {
        matches!(self.kind, ErrorKind::Denied | ErrorKind::Rejected)
    }

    pub(crate) fn for_tags<'a>(self, keys: impl Iterator<Item = &'a Text>) -> Self {
        let keys: Vec<&str> = keys.map(Text::as_str).collect();
        Self { message: format!("{} (refused tags: {})", self.message, keys.join(", ")), ..self }
    }

    pub(crate) fn unsupported(resource: &CloudResource) -> Self {
        Self::new(ErrorKind::Rejected, format!("the configured cloud has no {}", resource.kind()))
    }

    /// Libraries put the reason at the end of a chain of sources.
    pub(crate) fn caused(kind: ErrorKind, what: &str, cause: &(dyn std::error::Error + 'static)) -> Self {
        let mut causes = Vec::<String>::new();
        for cause in std::iter::successors(Some(cause), |cause| cause.source()) {
            let reason = first_line(&cause.to_string());
            if !causes.iter().any(|known| known.contains(&reason)) {
                causes.push(reason);
            }
        }
        Self::new(kind, format!("{what}: {}", causes.join(": ")))
    }
}

/// AWS goes on to quote a badly signed request, session token and all.
pub(crate) fn first_line(reason: &str) -> String {
    reason.lines().next().unwrap_or_default().chars().take(LONGEST_REASON).collect()
}
