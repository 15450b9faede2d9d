//! What `kubectl apply` refuses.

use earmark_lab::wait_eq;
use serde_json::{Value, json};

use crate::{
    TEAMS,
    scene::{COST, Scene, team},
};

#[test]
fn the_schema_refuses_what_is_wrong_in_every_cluster_and_names_it() {
    let Scene { lab, .. } = Scene::new("schema", "");
    let try_team = |name: &str, spec: &Value| {
        lab.request("POST", &format!("{TEAMS}?dryRun=All&fieldValidation=Strict"), &team(name, spec))
    };
    let owns = |claim: Value| json!({"owns": [claim]});
    for (spec, named) in [
        (json!({"parent": "Tried"}), "its own parent"),
        (json!({"aliases": [""]}), "spec.aliases[0]"),
        (json!({"contacts": [{"type": "pigeon", "value": "roof"}]}), "Unsupported value"),
        (json!({"contacts": [{"type": "slack"}]}), "Required value"),
        (json!({"labels": {"cost center": "1"}}), "cost center is not a valid key"),
        (json!({"labels": {"cost-center": "41 00"}}), "spec.labels.cost-center"),
        (json!({"labels": {"cost-center": 4100}}), "must be of type string"),
        (owns(json!({})), "needs one of"),
        (owns(json!({"service": "web"})), "needs one of"),
        (owns(json!({"namespace": "*"})), "must be a regular expression"),
        (owns(json!({"helmRelease": "pay-("})), "must be a regular expression"),
        (owns(json!({"namespace": "pay", "nodePool": "gpu"})), "an entry of its own"),
        (owns(json!({"namespace": "pay", "service": "a b"})), "spec.owns[0].service"),
        (owns(json!({"selector": {}})), "would match everything"),
        (owns(json!({"selector": {"matchExpressions": [{"key": "a", "operator": "In"}]}})), "need values"),
        (owns(json!({"namespaces": "pay"})), "unknown field"),
    ] {
        let reply = try_team("tried", &spec);
        assert!(reply.status >= 400 && reply.body.to_string().contains(named), "{spec}: {}", reply.body);
    }
    assert_eq!(try_team(&"a".repeat(64), &json!({})).status, 422);

    let whole = json!({
        "displayName": "Payments", "aliases": ["Pay Team"], "parent": "commerce", "labels": {"acme.io/cost": "4100"},
        "contacts": [{"type": "slack", "value": "#pay"}],
        "owns": [
            {"namespace": "pay-.*"},
            {"helmRelease": "a", "argoApplication": "b", "kind": "Job", "name": "c", "service": "d"},
            {"selector": {"matchLabels": {"app": "pay"}}},
            {"nodePool": "gpu-.*", "service": "training"},
        ],
    });
    for spec in [whole, json!({}), Value::Null] {
        let reply = try_team("tried", &spec);
        assert_eq!(reply.status, 201, "{}", reply.body);
    }
}

#[test]
fn server_side_apply_can_take_the_last_entry_out_of_a_team_or_a_rule() {
    let scene = Scene::new("emptied", "");
    let apply = |kind: &str, spec: &Value| {
        let mut manifest = team("emptied", spec);
        manifest["kind"] = kind.into();
        let file = scene.lab.file("emptied.json", manifest.to_string());
        scene.lab.kubectl("apply --server-side -f").arg(file).run();
    };
    let _server = scene.server().start();
    let owns = json!([{"namespace": "pay"}]);
    for spec in [json!({"labels": {COST: "1"}, "owns": owns}), json!({"labels": {}, "owns": owns}), json!({})] {
        apply("Team", &spec);
        scene.wait_status("emptied", "Valid");
    }
    assert!(scene.lab.kubectl("get teams").run().contains("emptied"));

    let full = json!({
        "match": {"pools": ["gpu"]}, "labels": {"a": "1"}, "annotations": {"a": "1"},
        "taints": [{"key": "a", "effect": "NoSchedule"}],
    });
    let node = scene.node("gpu");
    for emptied in [json!({"match": {}, "labels": {}, "annotations": {}, "taints": []}), json!({})] {
        apply("NodeLabelRule", &full);
        wait_eq("the label", json!("1"), || scene.lab.get(&node)["metadata"]["labels"]["a"].clone());
        apply("NodeLabelRule", &emptied);
        wait_eq("the labels", json!({"agentpool": "gpu"}), || scene.lab.get(&node)["metadata"]["labels"].clone());
    }
    scene.lab.kubectl("delete nodelabelrule emptied").run();
}
