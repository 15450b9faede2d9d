//! The patch for a Node that is being created.

use serde_json::json;

use super::{Decision, Node, Rules, decide::decide_within, keys, rule::Field};
use crate::{
    ledger,
    patch::JsonPatch,
    plan::{self, Change},
};

/// The JSON patch that makes a new `node` as `rules` want it, if it needs one.
pub fn admit(rules: &Rules, node: &Node, by_kubelet: bool) -> Option<Vec<u8>> {
    let (decision, annotations) = if by_kubelet {
        register(rules, node)
    } else {
        let decision = super::decide(rules, node);
        let annotations = decision.all_annotations();
        (decision, annotations)
    };
    let mut patch = JsonPatch::default();
    patch.change_map("/metadata/labels", !node.labels.is_empty(), &decision.labels);
    patch.change_map("/metadata/annotations", !node.annotations.is_empty(), &annotations);
    if !decision.taints.is_empty() {
        let taints = node.taints_after(&decision.taints);
        if node.has_spec {
            patch.add("/spec/taints", &taints);
        } else {
            patch.add("/spec", &json!({"taints": taints}));
        }
    }
    patch.finish()
}

/// NodeRestriction judges a kubelet's Node after the patch, and a kubelet's records are not to be believed.
fn register(rules: &Rules, node: &Node) -> (Decision, Vec<Change>) {
    let decide = |node: &Node| {
        decide_within(rules, node, &|field, change| {
            let is_refused = field == Field::Label && !keys::kubelet_may_set(&change.key);
            is_refused.then_some("a kubelet may not register with it")
        })
    };
    let records = [ledger::NODE, &rules.settings.managed_annotation];
    let mut bare = node.clone();
    bare.annotations.retain(|key, _| records.contains(&key.as_str()) || !keys::LEDGERS.contains(&key.as_str()));
    // Records that say just what the rules want are those of an earlier invocation, or as good.
    let mut decision = decide(&bare);
    let is_settled = decision.is_empty() && !decision.keeps_recorded && node.ledger().is_ok();
    if !is_settled && records.iter().any(|key| bare.annotations.contains_key(*key)) {
        bare.annotations.retain(|key, _| !records.contains(&key.as_str()));
        decision = decide(&bare);
    }
    let after = plan::apply(&bare.annotations, &decision.all_annotations());
    let added = after.keys().filter(|key| !node.annotations.contains_key(*key));
    let keys = node.annotations.keys().chain(added);
    let changes = keys.filter_map(|key| Change::between(key, node.annotations.get(key), after.get(key)));
    (decision, changes.collect())
}
