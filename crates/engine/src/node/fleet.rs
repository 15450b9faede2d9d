//! The leader's record of every node, and of how each rule fares on it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use earmark_core::{
    Text,
    node::{Decision, Fault, Finding, Node, RuleId, Rules, decide},
};

#[derive(Default)]
pub(super) struct Fleet {
    members: BTreeMap<Text, Member>,
    pub is_listed: bool,
    /// The rules by which every node has been assessed.
    pub assessed_by: Option<Arc<Rules>>,
}

#[derive(Default)]
struct Member {
    node: Arc<Node>,
    matched: Box<[RuleId]>,
    findings: Box<[(RuleId, Finding)]>,
    /// The API server's refusal of the last patch, for each rule that had a part in it.
    refusal: Box<[(RuleId, Finding)]>,
    /// It has not come up in the list that is under way.
    is_missing: bool,
}

/// How one rule fares on the whole fleet.
#[derive(Default)]
pub(super) struct Tally {
    pub matched: usize,
    /// With the first node that it concerns, and how many it does.
    pub findings: BTreeMap<Finding, (Text, usize)>,
}

impl Fleet {
    pub fn start_list(&mut self) {
        self.is_listed = false;
        self.members.values_mut().for_each(|member| member.is_missing = true);
    }

    pub fn end_list(&mut self) {
        self.is_listed = true;
        self.members.retain(|_, member| !member.is_missing);
    }

    /// Stores a node, and says whether it needs to be assessed. After a heartbeat it does not.
    pub fn put(&mut self, node: Node) -> bool {
        let member = self.members.entry(node.name.clone()).or_default();
        // The reply to a patch runs ahead of the watch. A list is always right, even after a restore of etcd.
        let version = |node: &Node| node.resource_version.parse::<u64>().ok();
        let versions = version(&node).zip(version(&member.node));
        if !member.is_missing && versions.is_some_and(|(new, stored)| new < stored) {
            return false;
        }
        let is_changed = node.differs_from(&member.node);
        member.node = Arc::new(node);
        member.is_missing = false;
        is_changed
    }

    pub fn remove(&mut self, name: &str) {
        self.members.remove(name);
    }

    pub fn get(&self, name: &str) -> Option<Arc<Node>> {
        self.members.get(name).map(|member| member.node.clone())
    }

    pub fn names(&self) -> Vec<Text> {
        self.members.keys().cloned().collect()
    }

    /// Notes how the rules fare on a node, and says whether it needs a write.
    pub fn assess(&mut self, name: &str, rules: &Rules) -> bool {
        let Some(member) = self.members.get_mut(name) else { return false };
        let decision = decide(rules, &member.node);
        let causes = decision.causes();
        member.refusal = member.refusal.iter().filter(|(id, _)| causes.contains(id)).cloned().collect();
        let needs_write = !decision.is_empty();
        member.matched = decision.matched.into();
        member.findings = decision.findings.into();
        needs_write
    }

    /// Notes that the patch for `decision` was refused, and says whether that is news.
    pub fn refused(&mut self, name: &str, decision: &Decision, message: &str) -> bool {
        let Some(member) = self.members.get_mut(name) else { return false };
        let finding = Finding { fault: Fault::Refused, message: message.to_owned() };
        let refusal = decision.causes().into_iter().map(|id| (id, finding.clone())).collect();
        std::mem::replace(&mut member.refusal, refusal) != member.refusal
    }

    pub fn tally(&self) -> HashMap<RuleId, Tally> {
        let mut tallies = HashMap::<_, Tally>::new();
        for (name, member) in &self.members {
            for id in &member.matched {
                tallies.entry(id.clone()).or_default().matched += 1;
            }
            for (id, finding) in member.findings.iter().chain(&member.refusal) {
                let findings = &mut tallies.entry(id.clone()).or_default().findings;
                findings.entry(finding.clone()).or_insert_with(|| (name.clone(), 0)).1 += 1;
            }
        }
        tallies
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn node(name: &str, version: &str, team: &str) -> Node {
        let metadata = json!({"name": name, "uid": "1", "resourceVersion": version, "labels": {"team": team}});
        serde_json::from_value(json!({"metadata": metadata, "status": {"phase": version}})).unwrap()
    }

    #[test]
    fn a_heartbeat_only_moves_the_guard_of_the_next_patch() {
        let mut fleet = Fleet::default();
        assert!(fleet.put(node("n", "1", "a")));
        assert!(!fleet.put(node("n", "2", "a")));
        assert_eq!(fleet.get("n").unwrap().resource_version, "2");
        assert!(fleet.put(node("n", "3", "b")));
    }

    #[test]
    fn an_older_version_replaces_a_newer_only_in_a_list() {
        let mut fleet = Fleet::default();
        fleet.put(node("n", "10", "a"));
        assert!(!fleet.put(node("n", "9", "b")));
        fleet.start_list();
        assert!(fleet.put(node("n", "9", "b")));
    }

    #[test]
    fn a_new_list_drops_the_nodes_that_it_lacks() {
        let mut fleet = Fleet::default();
        fleet.put(node("gone", "1", "a"));
        fleet.put(node("kept", "1", "a"));
        fleet.start_list();
        fleet.put(node("kept", "1", "a"));
        fleet.end_list();
        assert_eq!(fleet.names(), ["kept"]);
    }
}
