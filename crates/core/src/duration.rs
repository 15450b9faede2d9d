//! Durations as the configuration writes them.

use std::time::Duration;

/// Reads a text such as `30s`, `1h30m` or `2d`.
pub fn parse(text: &str) -> Option<Duration> {
    let span: jiff::Span = text.parse().ok()?;
    Duration::try_from(span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?).ok()
}
