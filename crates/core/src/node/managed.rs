//! The annotation in which nodepool-labels-operator listed the labels that it had applied.

use std::collections::BTreeSet;

use super::{Node, RuleId, RuleKind, Settings};
use crate::{Text, ledger::Entries, plan::Change};

/// The keys that the node's annotation lists. One in a forbidden domain was never applied, and is not believed.
pub(super) fn listed(node: &Node, settings: &Settings) -> BTreeSet<Text> {
    let text = node.annotations.get(&settings.managed_annotation);
    let mut keys: BTreeSet<Text> = text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
    keys.retain(|key| !settings.forbids(key));
    keys
}

/// The keys in the ledger that came from a `NodePoolLabelSet`.
pub(super) fn recorded(entries: &Entries) -> impl Iterator<Item = &Text> {
    let from_pool = |source: &str| RuleId::from_source(source).is_some_and(|id| id.kind == RuleKind::NodePoolLabelSet);
    entries.iter().filter(move |(_, entry)| from_pool(&entry.source)).map(|(key, _)| key)
}

/// The change that makes the annotation list `keys`. A node that never had any gets no annotation.
pub(super) fn change(node: &Node, settings: &Settings, keys: &BTreeSet<&Text>) -> Option<Change> {
    let from = node.annotations.get(&settings.managed_annotation);
    if from.is_none() && keys.is_empty() {
        return None;
    }
    let to = serde_json::to_string(keys).ok()?.into();
    Change::between(&settings.managed_annotation, from, Some(&to))
}
