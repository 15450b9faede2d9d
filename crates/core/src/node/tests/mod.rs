//! Rules and nodes as their users write them, and what becomes of the nodes.

mod admission;
mod formats;
mod native;
mod partial;
mod properties;
mod replaced;
mod safety;
mod teams;

use std::{collections::BTreeSet, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Config, Decision, Listing, Node, Rule, RuleId, RuleKind, Rules, decide};

const MANAGED: &str = "nodepool.banzaicloud.io/managed-labels";

type Object = (RuleId, Value);

fn native(name: &str, spec: Value) -> Object {
    (RuleId::new(RuleKind::NodeLabelRule, "", name), spec)
}

fn pool_set(pool: &str, labels: Value) -> Object {
    let spec = Value::from_iter([("labels", labels)]);
    (RuleId::new(RuleKind::NodePoolLabelSet, "default", pool), spec)
}

fn by_name(name: &str, pattern: &str, labels: Value) -> Object {
    let spec = Value::from_iter([("nodeNamePatterns", json!([pattern])), ("labels", labels)]);
    (RuleId::new(RuleKind::Labels, "default", name), spec)
}

fn owned(spec: Value) -> Object {
    (RuleId::new(RuleKind::OwnedLabels, "default", "owned"), spec)
}

fn rules(objects: &[Object]) -> Rules {
    rules_with(objects, &Config::default(), |_| Listing::Complete)
}

fn rules_with(objects: &[Object], config: &Config, listing: impl Fn(RuleKind) -> Listing) -> Rules {
    let settings = Arc::new(config.compile().unwrap());
    let read = |(id, spec): &Object| Arc::new(Rule::read(id.clone(), spec, &settings));
    Rules::new(settings.clone(), "earmark", objects.iter().map(read), listing, BTreeSet::new())
}

fn problems((id, spec): Object) -> Vec<String> {
    let rule = Rule::read(id, &spec, &Config::default().compile().unwrap());
    rule.findings.into_iter().map(|finding| finding.message).collect()
}

fn node(name: &str, labels: Value) -> Value {
    let mut node = json!({"metadata": {"name": name}, "spec": {}});
    node["metadata"]["labels"] = labels;
    node
}

fn record(manifest: &Value) -> Node {
    Node::deserialize(manifest).unwrap()
}

/// Applies the rules, and checks that applying them again would change nothing.
#[track_caller]
fn settle(rules: &Rules, manifest: &mut Value) -> Decision {
    let node = record(manifest);
    let decision = decide(rules, &node);
    decision.apply(&node, manifest);
    let again = decide(rules, &record(manifest));
    assert!(again.is_empty(), "{again:#?} after {decision:#?}");
    decision
}

fn labels(manifest: &Value) -> &Value {
    &manifest["metadata"]["labels"]
}

fn told(decision: &Decision) -> Vec<String> {
    decision.findings.iter().map(|(id, finding)| format!("{id}: {}", finding.message)).collect()
}
