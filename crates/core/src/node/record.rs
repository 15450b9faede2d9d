//! The little of a Node that rules read and write.

use serde::{Deserialize, Serialize};

use super::{RuleId, keys};
use crate::{
    Map, Text, label,
    ledger::{self, Ledger, Unusable},
    plan::Change,
    selector::or_default,
};

/// Reads from a Node's JSON, and skips its status and `managedFields` without decoding them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Wire")]
pub struct Node {
    pub name: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub(super) labels: Map,
    pub(super) annotations: Map,
    pub(super) taints: Vec<Taint>,
    /// A JSON patch must create a `spec` that is missing.
    pub(super) has_spec: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Taint {
    key: Text,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Text::is_empty")]
    value: Text,
    effect: Text,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_added: Option<Text>,
}

impl Taint {
    /// A node may have one taint for each key and effect.
    fn identity(&self) -> Text {
        smol_str::format_smolstr!("{}:{}", self.key, self.effect)
    }
}

impl Node {
    /// Whether it differs from `earlier` in anything that a rule reads or writes. A heartbeat does not.
    pub fn differs_from(&self, earlier: &Self) -> bool {
        self.uid != earlier.uid
            || self.labels != earlier.labels
            || self.annotations != earlier.annotations
            || self.taints != earlier.taints
    }

    pub fn label(&self, key: &str) -> Option<&Text> {
        self.labels.get(key).filter(|value| !value.is_empty())
    }

    /// Whether a rule has left anything on it that is yet to be taken back.
    pub fn has_ledger(&self) -> bool {
        self.annotations.contains_key(ledger::NODE)
    }

    /// The rules that its labels came from.
    pub fn sources(&self) -> Vec<RuleId> {
        let labels = self.ledger().unwrap_or_default().wrote.labels;
        labels.values().filter_map(|entry| RuleId::from_source(&entry.source)).collect()
    }

    /// Without the replaced values that the node cannot have had.
    pub(super) fn ledger(&self) -> Result<Ledger, Unusable> {
        let mut ledger = Ledger::parse(self.annotations.get(ledger::NODE).map(Text::as_str))?;
        let wrote = &mut ledger.wrote;
        for (_, entry) in wrote.labels.iter_mut().chain(wrote.taints.iter_mut()) {
            entry.replaced.take_if(|value| label::Value::parse(value).is_err());
        }
        for (key, entry) in wrote.labels.iter_mut() {
            // A kubelet that registers while Earmark is down can bring a ledger, but not a label that it may not set.
            let may_be_forged = !keys::kubelet_may_set(key) && !self.labels.contains_key(key);
            if may_be_forged || keys::is_kept_by_kubernetes(key) {
                entry.replaced = None;
            }
        }
        Ok(ledger)
    }

    /// The values of the taints by `key:effect`, as the planner and the ledger have them.
    pub(super) fn taint_map(&self) -> Map {
        self.taints.iter().map(|taint| (taint.identity(), taint.value.clone())).collect()
    }

    /// The whole list, since a patch cannot address one taint. The others keep their order and times.
    pub(super) fn taints_after(&self, changes: &[Change]) -> Vec<Taint> {
        let mut taints = self.taints.clone();
        for Change { key: identity, to, .. } in changes {
            let Some(value) = to.clone() else {
                taints.retain(|taint| taint.identity() != *identity);
                continue;
            };
            if let Some(taint) = taints.iter_mut().find(|taint| taint.identity() == *identity) {
                taint.value = value;
            } else if let Some((key, effect)) = identity.rsplit_once(':') {
                taints.push(Taint { key: key.into(), value, effect: effect.into(), time_added: None });
            }
        }
        taints
    }
}

#[derive(Deserialize)]
struct Wire {
    metadata: Metadata,
    spec: Option<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    name: Text,
    uid: Text,
    resource_version: Text,
    labels: Option<Map>,
    annotations: Option<Map>,
}

#[derive(Deserialize)]
struct Spec {
    taints: Option<Vec<Taint>>,
}

impl From<Wire> for Node {
    fn from(Wire { metadata, spec }: Wire) -> Self {
        Self {
            name: metadata.name,
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            labels: metadata.labels.unwrap_or_default(),
            annotations: metadata.annotations.unwrap_or_default(),
            has_spec: spec.is_some(),
            taints: spec.and_then(|spec| spec.taints).unwrap_or_default(),
        }
    }
}
