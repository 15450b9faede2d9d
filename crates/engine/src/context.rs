//! What the three jobs share: the cluster, the write limit, and the ways to report.

use std::{
    collections::HashSet,
    hash::{BuildHasher, Hash},
    sync::Arc,
};

use bytes::Bytes;
use earmark_cluster::{Api, Error, Events, Form, Involved, RateLimit, Severity};
use earmark_core::Text;
use parking_lot::Mutex;
use serde_json::Value;

use crate::{Component, Metrics};

/// When this many different things have been said, all may be said once more.
const REMEMBERED_REPORTS: usize = 16_384;

#[derive(Clone)]
pub struct Context {
    pub api: Api,
    pub metrics: Arc<Metrics>,
    /// Nothing is written anywhere, Events included.
    pub dry_run: bool,
    /// The namespace that Earmark runs in.
    pub namespace: Text,
    writes: Option<RateLimit>,
    events: Events,
    reported: Arc<Mutex<HashSet<u64>>>,
}

impl Context {
    /// Earmark's own namespace is the API client's default one until it is set.
    pub fn new(api: Api, metrics: Arc<Metrics>, writes_per_second: u32, dry_run: bool) -> Self {
        Self {
            namespace: api.default_namespace().into(),
            events: Events::new(api.clone()),
            writes: Some(RateLimit::per_second(writes_per_second)),
            reported: Arc::default(),
            api,
            metrics,
            dry_run,
        }
    }

    #[must_use]
    pub(crate) fn without_write_limit(&self) -> Self {
        Self { writes: None, ..self.clone() }
    }

    /// Sends a merge patch within the write limit, and counts it. A dry run logs it and returns `None`.
    pub async fn patch(&self, by: Component, path: &str, patch: &Value, reply: Form) -> Result<Option<Bytes>, Error> {
        if self.dry_run {
            if self.is_new(&(path, patch)) {
                tracing::info!(path, %patch, "dry run: would patch");
            }
            self.metrics.write(by, "dry_run");
            return Ok(None);
        }
        if let Some(limit) = &self.writes {
            limit.acquire().await;
        }
        let result = self.api.patch(path, patch, reply).await;
        let outcome = match &result {
            Ok(_) => "written",
            Err(error) if error.is_conflict() || error.is_not_found() => "conflict",
            Err(_) => "failed",
        };
        self.metrics.write(by, outcome);
        result.map(Some)
    }

    /// Publishes an Event, except in a dry run.
    pub async fn event(&self, involved: &Involved, severity: Severity, reason: &str, message: &str) {
        if !self.dry_run {
            self.events.publish(involved, severity, reason, message).await;
        }
    }

    /// Counts a problem, and logs it unless it has been logged already. `reason` is one `CamelCase` word.
    pub fn report(&self, by: Component, reason: &'static str, message: &str) -> bool {
        self.metrics.error(by, reason);
        let new = self.is_new(&(reason, message));
        if new {
            tracing::warn!(component = by.name(), reason, "{}", message.escape_debug());
        }
        new
    }

    /// Like [`Self::report`], with a Warning Event on the object that it concerns.
    pub async fn warn(&self, by: Component, involved: &Involved, reason: &'static str, message: &str) {
        self.report(by, reason, &format!("{involved}: {message}"));
        if self.is_new(&(involved, reason, message)) {
            self.event(involved, Severity::Warning, reason, message).await;
        }
    }

    fn is_new(&self, report: &impl Hash) -> bool {
        let mut reported = self.reported.lock();
        if reported.len() >= REMEMBERED_REPORTS {
            reported.clear();
        }
        let hash = reported.hasher().hash_one(report);
        reported.insert(hash)
    }
}
