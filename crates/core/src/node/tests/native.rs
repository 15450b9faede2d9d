//! `NodeLabelRule`, and how rules of all kinds meet.

use super::*;
use crate::node::{explain, withdraw};

#[test]
fn every_field_of_a_match_must_hold() {
    let matcher = json!({"names": ["gpu-.*"], "pools": ["ml"], "selector": {"matchLabels": {"os": "linux"}}});
    let rules = rules(&[native("r", json!({"match": matcher})), native("all", json!({}))]);
    for (name, labels, matched) in [
        ("gpu-1", json!({"agent": "ml", "os": "linux"}), 2),
        ("cpu-1", json!({"agent": "ml", "os": "linux"}), 1),
        ("gpu-1", json!({"os": "linux"}), 1),
        ("gpu-1", json!({"agent": "ml"}), 1),
    ] {
        assert_eq!(decide(&rules, &record(&node(name, labels))).matched.len(), matched);
    }
}

#[test]
fn a_rule_sets_its_keys_whatever_they_were_and_takes_them_back() {
    let rule = native(
        "r",
        json!({
            "labels": {"team": "ml"},
            "annotations": {"note": "any text, $${kept}"},
            "taints": [{"key": "gpu", "value": "new", "effect": "NoSchedule"}],
        }),
    );
    let other = json!({"key": "gpu", "effect": "NoExecute", "timeAdded": "2030-01-01T00:00:00Z"});
    let mut node = node("n", json!({"team": "web"}));
    node["spec"]["taints"] = json!([{"key": "gpu", "value": "old", "effect": "NoSchedule"}, other]);
    settle(&rules(&[rule]), &mut node);
    assert_eq!(*labels(&node), json!({"team": "ml"}));
    assert_eq!(node["metadata"]["annotations"]["note"], "any text, ${kept}");
    assert_eq!(node["spec"]["taints"], json!([{"key": "gpu", "value": "new", "effect": "NoSchedule"}, other]));

    settle(&rules(&[]), &mut node);
    assert_eq!(node["metadata"], json!({"name": "n", "labels": {"team": "web"}, "annotations": {}}));
    assert_eq!(node["spec"]["taints"], json!([{"key": "gpu", "value": "old", "effect": "NoSchedule"}, other]));
}

#[test]
fn a_template_is_skipped_on_a_node_that_lacks_what_it_names() {
    let rules = rules(&[native(
        "r",
        json!({"labels": {
            "node-role.kubernetes.io/${pool}": "", "where": "${label:zone}.${name}", "plain": "1",
        }}),
    )]);
    let mut full = node("n", json!({"agent": "web", "zone": "a"}));
    settle(&rules, &mut full);
    assert_eq!(labels(&full)["node-role.kubernetes.io/web"], "");
    assert_eq!(labels(&full)["where"], "a.n");

    let mut bare = node("n", json!({}));
    assert_eq!(settle(&rules, &mut bare).findings, []);
    assert_eq!(*labels(&bare), json!({"plain": "1"}));
}

#[test]
fn a_template_that_gives_an_invalid_value_is_reported_and_spoils_no_other() {
    let mut node = node(&"n".repeat(64), json!({}));
    let decision = settle(&rules(&[native("r", json!({"labels": {"a": "${name}", "b": "1"}}))]), &mut node);
    assert_eq!(*labels(&node), json!({"b": "1"}));
    assert!(told(&decision)[0].contains("longer than 63"));
}

#[test]
fn each_invalid_entry_is_named() {
    let taint = |key: &str, effect: &str| json!({"taints": [{"key": key, "effect": effect}]});
    for (spec, named) in [
        (json!({"labels": {"a b": "1"}}), "label a b"),
        (json!({"labels": {"a": 1}}), "put it in quotes"),
        (json!({"labels": {"a": "${zone}"}}), "${zone} is none of"),
        (json!({"labels": {"a": "${name"}}), "not closed"),
        (json!({"labels": {"${label:a}": ""}}), "in values only"),
        (json!({"annotations": {"scheduler.alpha.kubernetes.io/taints": "x"}}), "from joining"),
        (json!({"annotations": {crate::ledger::TAGS: "x"}}), "ledger"),
        (json!({"annotations": {MANAGED: "x"}}), "pool"),
        (taint("a", "NoExecute"), "nodes.allowNoExecute"),
        (taint("a", "Never"), "\"Never\" is none of"),
        (taint("node.kubernetes.io/not-ready", "NoSchedule"), "Kubernetes adds and removes"),
        (json!({"mach": {}}), "unknown field `mach`"),
        (json!({"match": {"pools": []}}), "a list is empty"),
        (json!({"match": {"names": ["a", "("]}}), "match.names[1]"),
        (json!({"match": {"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}}}), "match.selector"),
        (Value::Null, "spec: it is missing"),
    ] {
        let problems = problems(native("r", spec));
        assert!(problems.len() == 1 && problems[0].contains(named), "{named}: {problems:?}");
    }
}

#[test]
fn no_execute_is_set_once_it_is_allowed() {
    let taints = json!([{"key": "a", "effect": "NoExecute"}]);
    let config = Config { allow_no_execute: true, ..Config::default() };
    let mut node = node("n", json!({}));
    settle(&rules_with(&[native("r", json!({"taints": taints}))], &config, |_| Listing::Complete), &mut node);
    assert_eq!(node["spec"]["taints"], taints);
}

#[test]
fn a_conflict_goes_by_priority_then_kind_then_name_and_the_loser_is_told() {
    let in_order = [
        native("z", json!({"priority": 1, "labels": {"k": "0"}})),
        native("a", json!({"labels": {"k": "1"}})),
        native("b", json!({"labels": {"k": "2"}})),
        pool_set("p", json!({"k": "3"})),
        by_name("a", "n", json!({"k": "4"})),
        native("low", json!({"priority": -1, "labels": {"k": "5"}})),
    ];
    let mut node = node("n", json!({"agent": "p"}));
    for first in 0..in_order.len() {
        let decision = settle(&rules(&in_order[first..]), &mut node);
        assert_eq!(labels(&node)["k"], first.to_string());
        let winner = &in_order[first].0;
        let losers = in_order[first + 1..].iter();
        let expected = losers.map(|(id, _)| format!("{id}: label k: {winner} sets another value, and wins"));
        assert_eq!(told(&decision), expected.collect::<Vec<_>>());
    }
}

#[test]
fn a_key_that_any_rule_wants_is_not_removed_by_another() {
    let mut node = node("n", json!({"a.io/k": "1"}));
    settle(&rules(&[owned(json!({"domain": "a.io"})), native("r", json!({"labels": {"a.io/k": "1"}}))]), &mut node);
    assert_eq!(*labels(&node), json!({"a.io/k": "1"}));
}

#[test]
fn rules_do_not_see_what_rules_wrote() {
    let absent = json!({"selector": {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}});
    let rules = rules(&[
        native("default", json!({"match": absent, "labels": {"tier": "basic", "agent": "p"}})),
        native("chained", json!({"match": {"selector": {"matchLabels": {"tier": "basic"}}}, "labels": {"x": "1"}})),
        native("copy", json!({"labels": {"copy": "${label:tier}"}})),
        pool_set("p", json!({"y": "1"})),
    ]);
    let (mut plain, mut gold) = (node("n", json!({})), node("n", json!({"tier": "gold"})));
    settle(&rules, &mut plain);
    settle(&rules, &mut gold);
    assert_eq!(*labels(&plain), json!({"tier": "basic", "agent": "p"}));
    assert_eq!(*labels(&gold), json!({"tier": "gold", "copy": "gold"}));
}

#[test]
fn a_rule_does_not_take_the_label_by_which_it_matches() {
    let rule = native("r", json!({"match": {"selector": {"matchLabels": {"a": "1"}}}, "labels": {"a": "2", "b": "2"}}));
    let mut node = node("n", json!({"a": "1"}));
    let decision = settle(&rules(&[rule]), &mut node);
    assert_eq!(*labels(&node), json!({"a": "1", "b": "2"}));
    assert_eq!(told(&decision), ["NodeLabelRule r: label a: not set, as a rule matches the node by it"]);
}

#[test]
fn withdrawing_leaves_the_node_as_it_was() {
    let before = node("n", json!({"agent": "p", "given": "1"}));
    let rule =
        json!({"labels": {"a": "1"}, "annotations": {"b": "1"}, "taints": [{"key": "c", "effect": "NoSchedule"}]});
    let rules = rules(&[
        native("r", rule),
        pool_set("p", json!({"d": "1"})),
        by_name("l", "n", json!({"given": "1", "e": "1"})),
    ]);
    let mut after = before.clone();
    settle(&rules, &mut after);
    let labelled = record(&after);
    withdraw(&rules.settings, &labelled).apply(&labelled, &mut after);
    assert_eq!(record(&after), record(&before));
}

#[test]
fn an_explanation_names_every_rule_and_what_is_pending() {
    let rules = rules(&[
        native("gpu", json!({"match": {"names": ["gpu-.*"]}})),
        native("team", json!({"labels": {"team": "ml", "zone": "${label:z}"}})),
        by_name("typo", "*", json!({"a": "1"})),
    ]);
    let text = serde_json::to_string(&explain(&rules, &record(&node("n", json!({"agent": "p"}))))).unwrap();
    for sentence in [
        "Its pool is p, by the label agent",
        "NodeLabelRule gpu: the name does not match",
        "label zone: skipped, as the node has no label z",
        "Labels default/typo: is invalid",
        "label team=ml, from NodeLabelRule team",
        "set label team=ml",
    ] {
        assert!(text.contains(sentence), "{sentence}: {text}");
    }
}
