//! Kubernetes Events, at a bounded rate.

use earmark_core::Text;
use serde::Serialize;
use serde_json::json;

use crate::{Api, RateLimit, Resource};

const EVENTS: Resource = Resource::namespaced("", "v1", "Event", "events");
const PER_SECOND: u32 = 25;
const LONGEST_MESSAGE: usize = 1000;

/// The object that an Event is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Involved {
    api_version: String,
    kind: Text,
    #[serde(skip_serializing_if = "Text::is_empty")]
    namespace: Text,
    name: Text,
    uid: Text,
}

impl Involved {
    pub fn new(resource: &Resource, namespace: &str, name: &str, uid: &str) -> Self {
        let (api_version, kind) = (resource.api_version(), resource.kind.name.clone());
        Self { api_version, kind, namespace: namespace.into(), name: name.into(), uid: uid.into() }
    }
}

/// `Pod default/web-0`.
impl std::fmt::Display for Involved {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind, self.namespace, self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Severity {
    Normal,
    Warning,
}

/// Needs only the right to `create` events.
#[derive(Clone)]
pub struct Events {
    api: Api,
    limit: RateLimit,
}

impl Events {
    pub fn new(api: Api) -> Self {
        Self { api, limit: RateLimit::per_second(PER_SECOND) }
    }

    /// Waits for its turn. An Event is a courtesy, so a failure is only logged.
    pub async fn publish(&self, involved: &Involved, severity: Severity, reason: &str, message: &str) {
        self.limit.acquire().await;
        let namespace = if involved.namespace.is_empty() { "default" } else { &involved.namespace };
        let now = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
        let event = json!({
            "metadata": {"generateName": "earmark-"},
            "involvedObject": involved,
            "type": severity,
            "reason": reason,
            "message": &message[..message.floor_char_boundary(LONGEST_MESSAGE)],
            "source": {"component": "earmark"},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        if let Err(error) = self.api.create(&EVENTS.collection(namespace), &event).await {
            tracing::debug!(%error, %involved, reason, "could not publish an Event");
        }
    }
}
