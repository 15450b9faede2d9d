//! The leader's record of every node, and of how each rule fares on it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use earmark_core::{
    Text,
    node::{Finding, Node, RuleId, Rules, decide},
};

use crate::controller::store::{Change, Event, Store, Stored};

#[derive(Default)]
pub(super) struct NodeStore {
    nodes: Store<Assessed>,
    /// The rules by which every node has been assessed.
    pub assessed_by: Option<Arc<Rules>>,
}

#[derive(Default)]
struct Assessed {
    node: Arc<Node>,
    matched: Box<[RuleId]>,
    findings: Box<[(RuleId, Finding)]>,
    /// Why it keeps keys that no rule that can be seen wants.
    unverified: Box<[String]>,
    /// What the API server refused in the last attempt, for each rule that wanted it.
    refusals: Vec<(RuleId, Finding)>,
}

impl Stored for Assessed {
    type Key = Text;

    fn key(&self) -> Text {
        self.node.name.clone()
    }

    fn resource_version(&self) -> &str {
        &self.node.resource_version
    }
}

/// How one rule fares on all nodes.
#[derive(Default)]
pub(super) struct RuleCount {
    pub matched: usize,
    /// With the first node that it concerns, and how many it does.
    pub findings: BTreeMap<Finding, (Text, usize)>,
}

/// What a node needs.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub write: bool,
    pub grace: bool,
}

/// The nodes that keep keys which cannot be checked against their source.
#[derive(Default)]
pub(super) struct Unverified {
    pub nodes: usize,
    /// With the first node that it concerns, and how many it does.
    pub by_reason: BTreeMap<String, (Arc<Node>, usize)>,
}

impl NodeStore {
    /// Returns the node that needs to be assessed, if any. After a heartbeat there is none.
    pub fn apply(&mut self, event: &Event<Arc<Node>>) -> Option<Text> {
        let mut changed = None;
        let event = event.read(|node| Some(Assessed { node: Arc::clone(node), ..Assessed::default() }))?;
        self.nodes.apply(event, |change| changed = carry_over(change));
        changed
    }

    /// The same for the reply to Earmark's own patch.
    pub fn wrote(&mut self, node: Node) -> Option<Text> {
        let mut changed = None;
        self.nodes
            .wrote(Assessed { node: Arc::new(node), ..Assessed::default() }, |change| changed = carry_over(change));
        changed
    }

    pub fn get(&self, name: &str) -> Option<Arc<Node>> {
        self.nodes.get(name).map(|assessed| Arc::clone(&assessed.node))
    }

    pub fn names(&self) -> Vec<Text> {
        self.nodes.iter().map(Stored::key).collect()
    }

    /// Notes how the rules fare on a node.
    pub fn assess(&mut self, name: &str, rules: &Rules) -> Needs {
        let Some(assessed) = self.nodes.get_mut(name) else { return Needs::default() };
        let decision = decide(rules, &assessed.node);
        let (causes, needs) = (decision.causes(), Needs { write: !decision.is_empty(), grace: decision.needs_grace });
        assessed.refusals.retain(|(id, _)| causes.contains(id));
        assessed.matched = decision.matched.into();
        assessed.findings = decision.findings.into();
        assessed.unverified = decision.unverified.into_iter().collect();
        needs
    }

    pub fn unverified(&self) -> Unverified {
        let mut unverified = Unverified::default();
        for assessed in self.nodes.iter().filter(|assessed| !assessed.unverified.is_empty()) {
            unverified.nodes += 1;
            for reason in &assessed.unverified {
                unverified.by_reason.entry(reason.clone()).or_insert_with(|| (Arc::clone(&assessed.node), 0)).1 += 1;
            }
        }
        unverified
    }

    pub fn set_refusals(&mut self, name: &str, refusals: Vec<(RuleId, Finding)>) {
        if let Some(assessed) = self.nodes.get_mut(name) {
            assessed.refusals = refusals;
        }
    }

    /// `None` unless every node that there is has been assessed by `rules`.
    pub fn count(&self, rules: &Arc<Rules>) -> Option<HashMap<RuleId, RuleCount>> {
        self.assessed_by.as_ref().filter(|by| Arc::ptr_eq(by, rules) && self.nodes.is_current())?;
        let mut counts = HashMap::<_, RuleCount>::new();
        for assessed in self.nodes.iter() {
            for id in &assessed.matched {
                counts.entry(id.clone()).or_default().matched += 1;
            }
            for (id, finding) in assessed.findings.iter().chain(&assessed.refusals) {
                let findings = &mut counts.entry(id.clone()).or_default().findings;
                findings.entry(finding.clone()).or_insert_with(|| (assessed.key(), 0)).1 += 1;
            }
        }
        Some(counts)
    }
}

fn carry_over(change: Change<'_, Assessed>) -> Option<Text> {
    match change {
        Change::Added(new) => Some(new.key()),
        Change::Updated { old, new } => {
            let differs = new.node.differs_from(&old.node);
            *new = Assessed { node: Arc::clone(&new.node), ..old };
            differs.then(|| new.key())
        }
        Change::Removed(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn applied(version: &str, team: &str) -> Event<Arc<Node>> {
        let metadata = json!({"name": "n", "uid": "1", "resourceVersion": version, "labels": {"team": team}});
        Event::Applied(serde_json::from_value(json!({"metadata": metadata, "status": {"phase": version}})).unwrap())
    }

    #[test]
    fn a_heartbeat_only_moves_the_guard_of_the_next_patch() {
        let mut store = NodeStore::default();
        assert!(store.apply(&applied("1", "a")).is_some());
        assert!(store.apply(&applied("2", "a")).is_none());
        assert_eq!(store.get("n").unwrap().resource_version, "2");
        assert!(store.apply(&applied("3", "b")).is_some());
    }
}
