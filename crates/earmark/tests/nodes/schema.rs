//! What `kubectl apply` refuses.

use earmark_cluster::crd;
use earmark_core::node::RuleKind::NodeLabelRule;
use earmark_lab::Reply;
use serde_json::{Value, json};

use crate::cluster::{manifest, shared};

fn try_rule(spec: &Value) -> Reply {
    let rules = crd::resource(NodeLabelRule).collection("") + "?dryRun=All&fieldValidation=Strict";
    shared().request("POST", &rules, &manifest(NodeLabelRule, "tried", spec))
}

#[test]
fn the_schema_refuses_what_is_wrong_on_every_node_and_names_it() {
    let taint = json!({"key": "a", "effect": "NoSchedule"});
    let requirement = |requirement: Value| json!({"match": {"selector": {"matchExpressions": [requirement]}}});
    for (spec, named) in [
        (json!({"labels": {"a b": "1"}}), "a b is not a valid key"),
        (json!({"labels": {"Example.com/a": "1"}}), "Example.com/a is not a valid key"),
        (json!({"labels": {"a".repeat(64): "1"}}), "is not a valid key"),
        (json!({"labels": {"${label:a}": "1"}}), "is not a valid key"),
        (json!({"labels": {"a": "not valid"}}), "at most 63 letters"),
        (json!({"labels": {"a": "a".repeat(64)}}), "at most 63 letters"),
        (json!({"labels": {"a": "${zone}"}}), "at most 63 letters"),
        (json!({"annotations": {"scheduler.alpha.kubernetes.io/taints": "x"}}), "stop nodes from joining"),
        (json!({"annotations": {"earmark.dev/applied-node": "x"}}), "keeps a ledger"),
        (json!({"taints": [taint, taint]}), "Duplicate value"),
        (json!({"taints": [{"key": "a", "effect": "Never"}]}), "Unsupported value"),
        (json!({"taints": [{"key": "a:b", "effect": "NoSchedule"}]}), "spec.taints[0].key"),
        (json!({"match": {"names": ["gpu-("]}}), "must be a regular expression"),
        (json!({"match": {"names": ["*"]}}), "must be a regular expression"),
        (json!({"match": {"names": []}}), "at least 1"),
        (json!({"match": {"pools": ["gpu-*"]}}), "spec.match.pools[0]"),
        (requirement(json!({"key": "a", "operator": "In"})), "need values"),
        (requirement(json!({"key": "a", "operator": "Exists", "values": ["b"]})), "take none"),
        (json!({"mach": {}}), "unknown field"),
    ] {
        let reply = try_rule(&spec);
        let message = reply.body["message"].as_str().unwrap_or_default();
        assert!(!reply.is_success() && message.contains(named), "{spec}: {message}");
    }
}

#[test]
fn the_schema_takes_all_that_a_rule_may_say() {
    let longest = format!("{}/{}", "a".repeat(253), "B".repeat(63));
    let labels = json!({
        "node-role.kubernetes.io/${pool}": "",
        "${pool}.example.com/${name}": "${label:topology.kubernetes.io/zone}-${name}",
        longest: "v".repeat(63),
    });
    let spec = json!({
        "match": {"names": ["gpu-.*", r"\w+"], "pools": ["a_b"], "selector": {
            "matchLabels": {"kubernetes.io/os": "linux"},
            "matchExpressions": [{"key": "a", "operator": "NotIn", "values": [""]}, {"key": "b", "operator": "Exists"}],
        }},
        "priority": -5,
        "labels": labels,
        "annotations": {"example.com/a": "any {text}"},
        "taints": [{"key": "a", "effect": "NoSchedule"}, {"key": "a", "value": "${pool}", "effect": "NoExecute"}],
    });
    for spec in [json!({}), spec] {
        let reply = try_rule(&spec);
        assert!(reply.is_success(), "{}", reply.body);
    }
}
