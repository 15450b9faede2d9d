//! Config Connector sends the labels of its resources to Google Cloud if their keys have no prefix.
//! One label that Google Cloud refuses stops the whole resource from being reconciled.

use crate::kind::Kind;

pub(crate) const REFUSAL: &str =
    "Config Connector would send it to Google Cloud, which takes only lower-case letters, digits, '-' and '_'";

/// Whether this label would break an object of this kind.
pub(crate) fn refuses(kind: &Kind, key: &str, value: &str) -> bool {
    let is_allowed = |text: &str| text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'));
    let is_valid = key.starts_with(|first: char| first.is_ascii_lowercase()) && is_allowed(key) && is_allowed(value);
    kind.group.ends_with(".cnrm.cloud.google.com") && !key.contains('/') && !is_valid
}
