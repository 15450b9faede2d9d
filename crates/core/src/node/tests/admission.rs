//! The patch for a new Node.

use super::*;
use crate::{ledger, node::admit};

pub(super) fn admitted(rules: &Rules, manifest: &Value, by_kubelet: bool) -> Value {
    let mut after = manifest.clone();
    if let Some(patch) = admit(rules, &record(manifest), by_kubelet) {
        json_patch::patch(&mut after, &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap()).unwrap();
    }
    after
}

#[test]
fn a_kubelet_gets_only_the_labels_that_it_may_set_itself() {
    for (key, may) in [
        ("team", true),
        ("notkubernetes.io/a", true),
        ("node.kubernetes.io/a", true),
        ("x.kubelet.kubernetes.io/a", true),
        ("topology.kubernetes.io/zone", true),
        ("beta.kubernetes.io/instance-type", true),
        ("topology.kubernetes.io/rack", false),
        ("node-role.kubernetes.io/web", false),
        ("node-restriction.kubernetes.io/a", false),
        ("kubernetes.io/role", false),
        ("kops.k8s.io/a", false),
    ] {
        let rules = rules(&[native("r", json!({"labels": {key: "1"}}))]);
        let has_it = |by_kubelet| labels(&admitted(&rules, &node("n", json!({})), by_kubelet))[key] == "1";
        assert_eq!((has_it(true), has_it(false)), (may, true), "{key}");
    }
}

#[test]
fn the_patch_applies_whatever_is_missing_or_null() {
    let taints = json!([{"key": "t", "effect": "NoSchedule"}]);
    let rules = rules(&[native("r", json!({"labels": {"a.io/b": "1"}, "taints": taints}))]);
    for manifest in [
        json!({"metadata": {"name": "n"}}),
        json!({"metadata": {"name": "n", "labels": null, "annotations": null}, "spec": null}),
        json!({"metadata": {"name": "n", "labels": {}, "annotations": {}}, "spec": {"taints": null}}),
        json!({"metadata": {"name": "n"}, "spec": {"taints": taints}}),
    ] {
        let after = admitted(&rules, &manifest, true);
        assert_eq!((labels(&after), &after["spec"]["taints"]), (&json!({"a.io/b": "1"}), &taints));
    }
}

#[test]
fn the_records_that_a_kubelet_brings_are_discarded() {
    let entry = |source: &str| {
        json!({"v": 1, "wrote": {"taints": {"t:NoSchedule": {"source": source, "value": ""}}}}).to_string()
    };
    for (key, forged) in [
        (ledger::NODE, entry("NodeLabelRule r")),
        (ledger::NODE, entry("NodeLabelRule r (CRD deleted)")),
        (ledger::NODE, r#"{"v":9}"#.into()),
        (ledger::TAGS, r#"{"v":1}"#.into()),
        (MANAGED, r#"["a"]"#.into()),
    ] {
        let mut node = node("n", json!({"a": "1"}));
        node["spec"]["taints"] = json!([{"key": "t", "effect": "NoSchedule"}]);
        node["metadata"]["annotations"] = json!({"theirs": "1"});
        let honest = node.clone();
        node["metadata"]["annotations"][key] = forged.into();
        assert_eq!(admitted(&rules(&[]), &node, true), honest);

        let labelling = rules(&[native("other", json!({"labels": {"b": "1", "c": "1", "d": "1"}}))]);
        assert_eq!(admitted(&labelling.emptied(), &node, true), honest);
        node["metadata"]["annotations"]["padding"] = "x".repeat(255 << 10).into();
        assert_eq!(admitted(&labelling, &node, true)["metadata"]["annotations"].get(key), None, "{key}");
    }
}

#[test]
fn a_second_invocation_keeps_the_ledger_while_an_unrelated_label_is_held() {
    let rule = native("r", json!({"labels": {"agent": "p", "o.io/a": "not valid"}}));
    let rules = rules(&[rule, owned(json!({"domain": "o.io"}))]);
    let once = admitted(&rules, &node("n", json!({"o.io/a": ""})), true);
    assert!(record(&once).has_ledger());
    assert_eq!(admitted(&rules, &once, true), once);
}
