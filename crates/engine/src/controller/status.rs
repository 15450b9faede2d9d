//! The leader's writes to Earmark's own resources, in rounds that each look at all objects of a job.

use std::time::Duration;

use earmark_cluster::Form;
use serde_json::Value;
use tokio::time::sleep;

use super::{
    Context,
    notify::{Notice, Reason},
};
use crate::Component;

/// While nodes and workloads come and go, each status is written no more often than this.
const PAUSE: Duration = Duration::from_millis(500);
const AFTER_FAILURE: Duration = Duration::from_secs(5);
/// Every refusal is a line in the audit log, and rights seldom change.
const AFTER_REFUSAL: Duration = Duration::from_secs(30);

pub struct Round<'a> {
    context: &'a Context,
    by: Component,
    /// What a failure is reported as.
    reason: Reason,
    /// When to try again, if a write has failed.
    retry_after: Option<Duration>,
}

impl<'a> Round<'a> {
    pub fn new(context: &'a Context, by: Component, reason: Reason) -> Self {
        Self { context, by, reason, retry_after: None }
    }

    /// Patches `what` if it is still at `version`. After a conflict the watch brings the newer object, and another round.
    pub async fn write(&mut self, what: &str, path: &str, version: &str, mut patch: Value) {
        patch["metadata"]["resourceVersion"] = version.into();
        let Err(error) = self.context.patch(self.by, path, &patch, Form::Metadata).await else { return };
        if !error.is_conflict() && !error.is_not_found() {
            self.context.notifier.log(&Notice::new(self.by, self.reason, format!("cannot update {what}: {error}")));
            let pause = if error.is_forbidden() { AFTER_REFUSAL } else { AFTER_FAILURE };
            self.retry_after = self.retry_after.max(Some(pause));
        }
    }

    pub fn was_refused(&self) -> bool {
        self.retry_after == Some(AFTER_REFUSAL)
    }

    /// Returns when the next round is due: some time after a failure, and otherwise once something has `changed`.
    pub async fn finish(self, changed: impl Future) {
        sleep(self.retry_after.unwrap_or(PAUSE)).await;
        if self.retry_after.is_none() {
            changed.await;
        }
    }
}
