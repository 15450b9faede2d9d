//! What is kept of an object stays small, whatever a tenant puts into it.

use earmark_core::{ledger, owner::well_known};
use serde_json::{Value, json};

use crate::world::{GROUP, World, controlled, group, installed, labelled, namespace, object};

/// The length of what `Debug` prints stands in for the memory.
#[track_caller]
fn assert_small(object: &Value) {
    let kept = format!("{:?}", World::new(json!({}), &[]).project(object).record);
    assert!(kept.len() < 20_000, "{} bytes, starting with {}", kept.len(), &kept[..2000]);
}

#[test]
fn no_annotation_or_reference_is_kept_whole() {
    let long = "x".repeat(100_000);
    let mut secret = installed(object("Secret", "a"));
    for (key, value) in [
        (ledger::OWNERS, json!({"v": 1, "forged": long}).to_string()),
        (well_known::RELEASE_NAME, long.clone()),
        (well_known::RELEASE_NAMESPACE, long.clone()),
        ("argocd.argoproj.io/tracking-id", format!("{long}:/Secret:shop/a")),
        ("argocd.argoproj.io/installation-id", long.clone()),
        ("cert-manager.io/certificate-name", long.clone()),
        ("ccloud/support-group-datasource", long.clone()),
    ] {
        secret["metadata"]["annotations"][key] = value.into();
    }
    assert_small(&secret);
    let reference = json!({"apiVersion": format!("{long}/v1"), "kind": long, "name": long, "uid": long});
    secret["metadata"]["ownerReferences"] = vec![reference; 20].into();
    assert_small(&secret);
}

#[test]
fn no_list_of_a_workload_is_kept_whole() {
    let mut set = labelled(object("StatefulSet", "a"), GROUP, "a");
    let manager = json!({"operation": "Apply", "fieldsV1": {"f:metadata": {"f:labels": {format!("f:{GROUP}"): {}}}}});
    set["metadata"]["managedFields"] = vec![manager; 5000].into();
    set["spec"] = json!({
        "selector": {"matchExpressions": [{"key": GROUP, "operator": "NotIn", "values": vec!["other"; 5000]}]},
        "template": {"metadata": {"labels": {GROUP: "x".repeat(100_000)}}},
        "volumeClaimTemplates": vec![json!({"metadata": {"name": "data"}}); 5000],
    });
    assert_small(&set);
}

#[test]
fn a_selector_that_is_too_large_to_keep_lets_no_label_that_it_mentions_change() {
    for (count, expected) in [(10, "a"), (100, "")] {
        let mut set = object("ReplicaSet", "a");
        let requirement = json!({"key": GROUP, "operator": "NotIn", "values": vec!["other"; count]});
        set["spec"] = json!({"selector": {"matchExpressions": [requirement]}});
        let world = World::new(json!({}), &[&namespace("a"), &set]);
        assert_eq!(group(&world.created(&controlled(object("Pod", "a-0"), &set))), expected);
    }
}
