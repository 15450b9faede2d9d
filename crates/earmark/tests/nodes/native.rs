//! `NodeLabelRule`, its status, and how it gets along with other writers.

use earmark_core::node::RuleKind::{Labels, NodeLabelRule};
use earmark_lab::{wait_eq, wait_until};
use serde_json::json;

use crate::cluster::{LEDGER, NODES, path, shared, taints};

#[test]
fn a_rule_takes_its_keys_repairs_them_and_gives_them_back() {
    let cluster = shared();
    cluster.add_node("gpu", &json!({"has-gpu": "true", "team": "web"}));
    cluster.set(
        NodeLabelRule,
        "gpu",
        &json!({
            "match": {"selector": {"matchLabels": {"has-gpu": "true"}}},
            "labels": {"team": "ml"},
            "annotations": {"example.com/contact": "ml@example.com"},
            "taints": [{"key": "gpu", "effect": "NoSchedule"}],
        }),
    );
    cluster.wait_labels("gpu", &json!({"has-gpu": "true", "team": "ml"}));
    cluster.status("gpu", "Valid", 1);
    let table = cluster.kubectl("get nodelabelrule gpu").run();
    let words: Vec<_> = table.split_whitespace().collect();
    assert_eq!(
        words[..12],
        ["NAME", "READY", "NODES", "PRIORITY", "OBSERVED", "AGE", "MESSAGE", "gpu", "True", "1", "0", "1"]
    );

    cluster.edit_node("gpu", &json!({"spec": {"taints": [{"key": "theirs", "effect": "NoSchedule"}]}}));
    wait_eq("the taints", ["theirs=:NoSchedule", "gpu=:NoSchedule"], || taints(&cluster.node("gpu")));

    cluster.edit_node("gpu", &json!({"metadata": {"labels": {"has-gpu": "false"}}}));
    cluster.wait_labels("gpu", &json!({"has-gpu": "false", "team": "web"}));
    let node = cluster.node("gpu");
    assert_eq!(taints(&node), ["theirs=:NoSchedule"]);
    assert!(node["metadata"]["annotations"].is_null());
    cluster.status("gpu", "Valid", 0);
}

#[test]
fn the_losers_of_a_conflict_are_told_and_take_over_when_the_winner_goes() {
    let cluster = shared();
    cluster.add_node("rivals", &json!({}));
    let rule = |priority: i32, value: &str| json!({"match": {"names": ["rivals"]}, "priority": priority, "labels": {"k": value}});
    cluster.set(NodeLabelRule, "rival-b", &rule(1, "b"));
    cluster.status("rival-b", "Valid", 1);
    cluster.set(NodeLabelRule, "rival-a", &rule(0, "a"));
    cluster.set(Labels, "rival-old", &json!({"nodeNamePatterns": ["rivals"], "labels": {"k": "old"}}));
    let lost = "label k: NodeLabelRule rival-b sets another value, and wins (on node rivals)";
    assert_eq!(cluster.status("rival-a", "Conflict", 1), lost);
    assert_eq!(cluster.warning("rival-old", "Conflict"), lost);
    cluster.wait_labels("rivals", &json!({"k": "b"}));

    cluster.delete(&path(NodeLabelRule, "rival-b"));
    cluster.wait_labels("rivals", &json!({"k": "a"}));
    cluster.status("rival-a", "Valid", 1);
}

#[test]
fn the_status_names_each_invalid_entry_and_the_rest_applies() {
    let cluster = shared();
    cluster.add_node("partly", &json!({}));
    cluster.set(
        NodeLabelRule,
        "partly",
        &json!({
            "match": {"names": ["partly"]},
            "labels": {"good": "1", "long": format!("{}${{name}}", "x".repeat(60))},
            "taints": [{"key": "evict", "effect": "NoExecute"}],
        }),
    );
    let message = cluster.status("partly", "Invalid", 1);
    assert!(message.contains("label long:") && message.contains("nodes.allowNoExecute"), "{message}");
    cluster.wait_labels("partly", &json!({"good": "1"}));
    assert!(taints(&cluster.node("partly")).is_empty());
}

#[test]
fn a_pattern_that_only_go_takes_removes_nothing() {
    let cluster = shared();
    cluster.add_node("go", &json!({}));
    cluster.set(NodeLabelRule, "go", &json!({"match": {"names": ["go"]}, "labels": {"a": "1"}}));
    cluster.wait_labels("go", &json!({"a": "1"}));
    cluster.set(NodeLabelRule, "go", &json!({"match": {"names": [r"[\w-.]+"]}, "labels": {"b": "1"}}));
    assert!(cluster.status("go", "Invalid", 0).ends_with(r"write `[\w\-.]+` instead"));
    cluster.replan("go", NodeLabelRule);
    assert_eq!(cluster.labels("go"), json!({"a": "1"}));
}

#[test]
fn a_node_that_refuses_its_patch_is_named_and_holds_back_no_other() {
    let cluster = shared();
    cluster.apply(
        r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes], resourceNames: [frozen-1]}]
  validations: [{expression: "false", message: this node is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec: {policyName: frozen, validationActions: [Deny]}
"#,
    );
    for name in ["frozen-1", "frozen-2"] {
        cluster.add_node(name, &json!({}));
    }
    wait_until("the policy acts", || !cluster.request("PATCH", &format!("{NODES}/frozen-1"), &json!({})).is_success());
    cluster.set(NodeLabelRule, "frozen", &json!({"match": {"names": ["frozen-.*"]}, "labels": {"a": "1"}}));
    cluster.wait_labels("frozen-2", &json!({"a": "1"}));
    let message = cluster.status("frozen", "NodeRefused", 2);
    assert!(message.contains("this node is frozen") && message.ends_with("(on node frozen-1)"), "{message}");
    assert!(cluster.warning("frozen-1", "NodeRefused").contains("this node is frozen"));

    cluster.delete("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/frozen");
    cluster.wait_labels("frozen-1", &json!({"a": "1"}));
    cluster.status("frozen", "Valid", 2);
}

#[test]
fn another_writers_labels_and_taints_survive_a_race() {
    const ROUNDS: usize = 25;
    let cluster = shared();
    cluster.add_node("raced", &json!({}));
    for round in 0..ROUNDS {
        let ours = json!({"key": "ours", "value": round.to_string(), "effect": "NoSchedule"});
        cluster.set(NodeLabelRule, "raced", &json!({"match": {"names": ["raced"]}, "taints": [ours]}));
        cluster.edit_node("raced", &json!([
            {"op": "add", "path": "/spec/taints/-", "value": {"key": format!("theirs-{round}"), "effect": "NoSchedule"}},
        ]));
        cluster.edit_node("raced", &json!({"metadata": {"labels": {format!("theirs-{round}"): ""}}}));
    }
    let last = format!("ours={}:NoSchedule", ROUNDS - 1);
    wait_until("the last value is written", || taints(&cluster.node("raced")).contains(&last));
    assert_eq!(taints(&cluster.node("raced")).len(), ROUNDS + 1);
    assert_eq!(cluster.labels("raced").as_object().unwrap().len(), ROUNDS);
}

#[test]
fn a_writer_that_keeps_undoing_a_label_is_reported() {
    let cluster = shared();
    cluster.add_node("fought", &json!({}));
    cluster.set(NodeLabelRule, "fought", &json!({"match": {"names": ["fought"]}, "labels": {"a": "1"}}));
    wait_until("the fight is reported", || {
        cluster.edit_node("fought", &json!({"metadata": {"labels": {"a": "2"}}}));
        !cluster.list("/api/v1/events?fieldSelector=involvedObject.name=fought").is_empty()
    });
    assert!(cluster.warning("fought", "Contested").ends_with("NodeLabelRule fought"));
}

#[test]
fn a_node_with_a_newer_ledger_is_left_alone() {
    let cluster = shared();
    cluster.add_node("newer", &json!({}));
    cluster.edit_node("newer", &json!({"metadata": {"annotations": {LEDGER: r#"{"v":2}"#}}}));
    cluster.set(NodeLabelRule, "newer", &json!({"match": {"names": ["newer"]}, "labels": {"a": "1"}}));
    assert!(cluster.status("newer", "NodeRefused", 1).contains("format version 2"));
    assert_eq!(cluster.labels("newer"), json!({}));
}
