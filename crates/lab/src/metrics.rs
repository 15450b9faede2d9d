//! Reads Prometheus' text format.

use crate::failure::Must;
use crate::http;

/// One scrape.
#[derive(Debug)]
pub struct Metrics {
    pub text: String,
}

impl Metrics {
    /// Fetches `/metrics` over plain HTTP from `host:port`.
    #[track_caller]
    pub fn scrape(address: impl std::fmt::Display) -> Self {
        let reply = http::get(&format!("http://{address}/metrics")).must("fetch metrics");
        assert!(reply.is_success(), "/metrics answered {reply:?}");
        Self { text: reply.body.as_str().unwrap_or_default().to_owned() }
    }

    /// The sum of the series called `name` that have all these labels. It is 0 if there is none.
    pub fn sum(&self, name: &str, labels: &[(&str, &str)]) -> f64 {
        let samples = self.text.lines().filter_map(|line| line.strip_prefix(name)?.rsplit_once(' '));
        samples
            .filter(|(set, _)| set.is_empty() || set.starts_with('{'))
            .filter(|(set, _)| labels.iter().all(|(key, value)| has_label(set, key, value)))
            .filter_map(|(_, value)| value.parse::<f64>().ok())
            .fold(0.0, |sum, value| sum + value)
    }

    /// [`sum`](Self::sum) as a whole number, which tests can compare exactly.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "counts are small and not negative")]
    pub fn count(&self, name: &str, labels: &[(&str, &str)]) -> u64 {
        self.sum(name, labels) as u64
    }
}

fn has_label(set: &str, key: &str, value: &str) -> bool {
    ['{', ','].iter().any(|before| set.contains(&format!("{before}{key}=\"{value}\"")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_takes_whole_names_and_whole_labels_only() {
        let text =
            "# HELP a 9\na{kind=\"x\",state=\"on\"} 1\na{subkind=\"x\"} 2\na_more{kind=\"x\"} 4\na 8\n".to_owned();
        let metrics = Metrics { text };
        assert_eq!(metrics.count("a", &[]), 11);
        assert_eq!(metrics.count("a", &[("kind", "x"), ("state", "on")]), 1);
        assert_eq!(metrics.count("a", &[("kind", "x")]), 1);
        assert_eq!(metrics.count("b", &[]), 0);
    }
}
