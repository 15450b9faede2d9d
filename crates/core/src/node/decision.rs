//! What is to be written on one node, in each form that it is needed in.

use std::{collections::BTreeSet, fmt};

use serde_json::{Value, json};

use super::{Fault, Finding, Node, RuleId, rule::Field, state::NodeState};
use crate::{
    Text, patch,
    plan::Change,
    preview::{Preview, Target},
};

/// One label, annotation or taint of a node, by its key. A taint's key is `key:effect`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub(super) field: Field,
    pub(super) key: Text,
}

/// `label example.com/rack`, or `taint gpu:NoSchedule`.
impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.field, self.key)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Decision {
    /// The rules that apply to the node.
    pub matched: Vec<RuleId>,
    /// What goes wrong for a rule on this node. The messages do not name the node.
    pub findings: Vec<(RuleId, Finding)>,
    /// Whether the node loses its team, or what a missing Team gave. The server first waits for `owners.grace`.
    pub needs_grace: bool,
    /// Each reason why keys stay although no rule that can be seen wants them.
    pub unverified: BTreeSet<String>,
    pub(super) labels: Vec<Change>,
    pub(super) annotations: Vec<Change>,
    /// Keyed by `key:effect`.
    pub(super) taints: Vec<Change>,
    /// Changes to the ledger and the pool annotation.
    pub(super) records: Vec<Change>,
    /// What no rule wants and yet stays, and why.
    pub(super) notes: Vec<String>,
    /// Whether the node's records name any of those, so that it may be removed later on their word.
    pub(super) keeps_recorded: bool,
}

impl Decision {
    pub(super) fn resolved(NodeState { resolution, .. }: &NodeState) -> Self {
        let findings = resolution.findings.iter();
        Self {
            matched: resolution.matching().map(|rule| rule.id.clone()).collect(),
            findings: findings.map(|(rule, finding)| (rule.id.clone(), finding.clone())).collect(),
            ..Self::default()
        }
    }

    /// Nothing can be written, and every rule that applies is told.
    pub(super) fn blocked(state: &NodeState, why: &str) -> Self {
        // Nothing was planned, so nothing vouches for the node's records.
        let mut decision = Self { keeps_recorded: true, ..Self::resolved(state) };
        let finding = Finding { fault: Fault::Refused, message: why.to_owned() };
        decision.findings.extend(decision.matched.iter().map(|id| (id.clone(), finding.clone())));
        decision
    }

    /// Whether the node needs no write.
    pub fn is_empty(&self) -> bool {
        self.changes().next().is_none() && self.records.is_empty()
    }

    /// The rules on whose account something changes.
    pub fn causes(&self) -> BTreeSet<RuleId> {
        self.changes().filter_map(|change| RuleId::from_source(&change.source)).collect()
    }

    /// The labels, annotations and taints that it changes, in order. Earmark's own records are not among them.
    pub fn entries(&self) -> Vec<Entry> {
        let sections = Field::ALL.into_iter().zip([&self.labels, &self.annotations, &self.taints]);
        sections
            .flat_map(|(field, changes)| changes.iter().map(move |change| Entry { field, key: change.key.clone() }))
            .collect()
    }

    fn changes(&self) -> impl Iterator<Item = &Change> {
        self.labels.iter().chain(&self.annotations).chain(&self.taints)
    }

    pub(super) fn all_annotations(&self) -> Vec<Change> {
        [self.annotations.as_slice(), &self.records].concat()
    }

    /// One merge patch, which the API server refuses if `node` has changed since it was read.
    pub fn merge_patch(&self, node: &Node) -> Value {
        let mut patch = patch::guarded_merge(&node.resource_version, &self.labels, &self.all_annotations());
        if !self.taints.is_empty() {
            patch["spec"] = json!({"taints": node.taints_after(&self.taints)});
        }
        patch
    }

    /// Makes the changes in the manifest that `node` was read from.
    pub fn apply(&self, node: &Node, manifest: &mut Value) {
        patch::change_manifest(manifest, &["metadata", "labels"], &self.labels);
        patch::change_manifest(manifest, &["metadata", "annotations"], &self.all_annotations());
        if !self.taints.is_empty() && (manifest["spec"].is_object() || manifest["spec"].is_null()) {
            manifest["spec"]["taints"] = json!(node.taints_after(&self.taints));
        }
    }

    pub fn preview(&self, node: &Node) -> Preview {
        let mut preview = Preview::new("Node", "", &node.name);
        preview.record(Target::Label, &self.labels);
        preview.record(Target::Annotation, &self.annotations);
        preview.record(Target::Taint, &self.taints);
        let findings = self.findings.iter().map(|(id, finding)| format!("{id}: {}", finding.message));
        preview.notes = findings.chain(self.notes.iter().cloned()).collect();
        preview
    }
}
