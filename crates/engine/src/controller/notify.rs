//! Logs and Events, without repeats.
//!
//! A problem is told when it is first met, and again if it has ended and come back. A failure that goes on is also told
//! again after an hour, when the API server has dropped its Event.

use std::{collections::BTreeMap, hash::Hash, sync::Arc, time::Duration};

use earmark_cluster::{Events, Involved, Severity};
use earmark_core::{node, owner, team};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::fingerprint;
use crate::{Component, Metrics};

const REPEAT_AFTER: Duration = Duration::from_hours(1);
/// When this many different things are remembered, all may be told once more.
const MOST_REMEMBERED: usize = 65_536;

/// The kind of a problem, as the label of `earmark_errors_total` and an Event's reason give it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Reason {
    Owner(owner::Reason),
    Rule(node::Fault),
    Team(team::Reason),
    CertificateFailed,
    CertificateInvalid,
    ConfigurationInvalid,
    Contested,
    DiscoveryFailed,
    HeldBack,
    InvalidResource,
    LeaseFailed,
    LeaseLost,
    NotPermitted,
    PatchRefused,
    Reverted,
    RuleNotUpdated,
    RulesUnavailable,
    TagFailed,
    TagsSkipped,
    UnreadableObject,
    Unverified,
    WatchFailed,
    WriteFailed,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Owner(reason) => reason.name(),
            Self::Rule(fault) => fault.reason(),
            Self::Team(reason) => reason.name(),
            other => other.into(),
        }
    }
}

/// A problem to tell of.
#[derive(Clone, Debug)]
#[must_use]
pub struct Notice {
    component: Component,
    reason: Reason,
    message: String,
    /// Of what it concerns. [`Notifier::resolved`] forgets all notices of one subject.
    subject: u64,
    /// Of what makes two notices of one subject the same problem.
    identity: u64,
    is_lasting: bool,
}

impl Notice {
    pub fn new(component: Component, reason: Reason, message: impl Into<String>) -> Self {
        let message = message.into();
        let identity = fingerprint(&(reason.name(), &message));
        Self { component, reason, message, subject: 0, identity, is_lasting: false }
    }

    pub fn about(self, subject: &(impl Hash + ?Sized)) -> Self {
        Self { subject: fingerprint(subject), ..self }
    }

    /// For a state, such as an invalid rule, and not a failed call. It is counted and told once, until it is resolved.
    pub fn lasting(self) -> Self {
        Self { is_lasting: true, ..self }
    }

    /// For a message with parts that change while the problem stays, such as a cloud's request ID.
    pub fn identified_by(self, identity: &impl Hash) -> Self {
        Self { identity: fingerprint(&(self.reason.name(), identity)), ..self }
    }
}

pub struct Notifier {
    metrics: Arc<Metrics>,
    /// `None` in a dry run.
    events: Option<Events>,
    /// When each was told, by subject and identity.
    told: Mutex<BTreeMap<(u64, u64), Instant>>,
}

impl Notifier {
    pub(crate) fn new(metrics: Arc<Metrics>, events: Option<Events>) -> Self {
        Self { metrics, events, told: Mutex::default() }
    }

    /// Counts a problem, and logs it if it is news.
    pub fn log(&self, notice: &Notice) {
        self.log_if_news(notice, || notice.message.clone());
    }

    /// Like [`Self::log`], with a Warning Event on the object that it concerns.
    pub(crate) async fn warn(&self, involved: &Involved, notice: &Notice) {
        self.warn_lazily(involved, notice, async { involved.clone() }).await;
    }

    /// Like [`Self::warn`], for a caller that has to read the object's UID first.
    pub(crate) async fn warn_lazily(
        &self,
        name: &impl std::fmt::Display,
        notice: &Notice,
        involved: impl Future<Output = Involved>,
    ) {
        if self.log_if_news(notice, || format!("{name}: {}", notice.message))
            && let Some(events) = &self.events
        {
            events.publish(&involved.await, Severity::Warning, notice.reason.name(), &notice.message).await;
        }
    }

    /// Publishes a Normal Event.
    pub(crate) async fn inform(&self, involved: &Involved, reason: &str, message: &str) {
        if let Some(events) = &self.events {
            events.publish(involved, Severity::Normal, reason, message).await;
        }
    }

    /// Says that a subject's problems have ended, so that one that returns is news.
    pub fn resolved(&self, subject: &(impl Hash + ?Sized)) {
        let subject = fingerprint(subject);
        self.told.lock().extract_if((subject, 0)..=(subject, u64::MAX), |_, _| true).for_each(drop);
    }

    /// For a log line that is no problem, and should not be repeated either.
    pub(crate) fn is_news(&self, line: &impl Hash) -> bool {
        self.remember((0, fingerprint(line)), Duration::MAX, Instant::now())
    }

    fn log_if_news(&self, notice: &Notice, line: impl FnOnce() -> String) -> bool {
        let repeat_after = if notice.is_lasting { Duration::MAX } else { REPEAT_AFTER };
        let is_news = self.remember((notice.subject, notice.identity), repeat_after, Instant::now());
        if is_news || !notice.is_lasting {
            self.metrics.error(notice.component, notice.reason);
        }
        if is_news {
            let (component, reason) = (notice.component.name(), notice.reason.name());
            tracing::warn!(component, reason, "{}", line().escape_debug());
        }
        is_news
    }

    fn remember(&self, key: (u64, u64), repeat_after: Duration, now: Instant) -> bool {
        let mut told = self.told.lock();
        if told.get(&key).is_some_and(|at| now - *at < repeat_after) {
            return false;
        }
        if told.len() >= MOST_REMEMBERED {
            told.clear();
        }
        told.insert(key, now);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_told(notifier: &Notifier, notice: &Notice) -> bool {
        notifier.log_if_news(notice, String::new)
    }

    fn refusal(subject: &str, message: &str) -> Notice {
        Notice::new(Component::Owners, Reason::PatchRefused, message).about(subject)
    }

    #[test]
    fn a_problem_is_told_once_until_its_subject_has_recovered() {
        let notifier = Notifier::new(Arc::default(), None);
        let (first, second) = (refusal("first", "no"), refusal("second", "no"));
        assert_eq!([&first, &second, &first].map(|notice| is_told(&notifier, notice)), [true, true, false]);
        notifier.resolved("first");
        assert_eq!([&first, &second].map(|notice| is_told(&notifier, notice)), [true, false]);
    }

    #[test]
    fn a_problem_is_news_again_after_an_hour() {
        let (notifier, start) = (Notifier::new(Arc::default(), None), Instant::now());
        let told_after = [0, 59, 60, 61]
            .map(|minutes| notifier.remember((1, 1), REPEAT_AFTER, start + Duration::from_mins(minutes)));
        assert_eq!(told_after, [true, false, true, false]);
    }

    #[test]
    fn a_message_that_varies_can_be_one_problem() {
        let notifier = Notifier::new(Arc::default(), None);
        assert!(is_told(&notifier, &refusal("disk", "denied, request 1").identified_by(&"denied")));
        assert!(!is_told(&notifier, &refusal("disk", "denied, request 2").identified_by(&"denied")));
    }
}
