//! A node's first moment.

use earmark_core::node::RuleKind::{Labels, NodeLabelRule, NodePoolLabelSet};
use earmark_lab::{wait_eq, wait_until};
use serde_json::json;

use crate::cluster::{LEDGER, MANAGED, NODES, node, shared, taints};

#[test]
fn a_node_has_all_that_it_should_in_the_reply_to_its_creation() {
    let cluster = shared();
    cluster.set(Labels, "born", &json!({"nodeNamePatterns": ["born-.*"], "labels": {"rack": "7"}}));
    cluster.set(NodePoolLabelSet, "born", &json!({"labels": {"tier": ""}}));
    cluster.set(
        NodeLabelRule,
        "born",
        &json!({
            "match": {"pools": ["born"]},
            "labels": {"node-role.kubernetes.io/${pool}": ""},
            "annotations": {"example.com/note": "I am ${name}"},
            "taints": [{"key": "dedicated", "value": "${pool}", "effect": "NoSchedule"}],
        }),
    );
    let pool = json!({"agentpool": "born"});
    let expected = json!({"agentpool": "born", "rack": "7", "tier": "", "node-role.kubernetes.io/born": ""});
    wait_eq("the labels in a dry run", expected.clone(), || {
        cluster.create(&format!("{NODES}?dryRun=All"), &node("born-1", &pool))["metadata"]["labels"].clone()
    });

    let audit = cluster.audit();
    let reply = cluster.add_node("born-1", &pool);
    assert_eq!(reply["metadata"]["labels"], expected);
    assert_eq!(reply["metadata"]["annotations"]["example.com/note"], "I am born-1");
    assert_eq!(reply["metadata"]["annotations"][MANAGED], r#"["tier"]"#);
    assert_eq!(taints(&reply), ["dedicated=born:NoSchedule"]);
    cluster.status("born", "Valid", 1);
    assert!(audit.writes("earmark").iter().all(|call| call.name != "born-1"));
}

#[test]
fn a_kubelet_joins_despite_a_role_and_a_taint_that_it_has_and_gets_the_role_later() {
    let cluster = shared();
    let allowed = json!({
        "team": "web",
        "node.kubernetes.io/class": "a",
        "x.kubelet.kubernetes.io/a": "a",
        "topology.kubernetes.io/zone": "a",
        "failure-domain.beta.kubernetes.io/region": "a",
    });
    let mut all = allowed.clone();
    for key in [
        "node-role.kubernetes.io/web",
        "topology.kubernetes.io/rack",
        "node-restriction.kubernetes.io/a",
        "kops.k8s.io/a",
    ] {
        all[key] = "".into();
    }
    let taint = json!({"key": "dedicated", "value": "web", "effect": "NoSchedule"});
    cluster.set(NodeLabelRule, "joining", &json!({"match": {"names": ["joining"]}, "labels": all, "taints": [taint]}));
    cluster.status("joining", "Valid", 0);

    let kubelet = cluster.kubelet("joining");
    assert_eq!(kubelet.request("POST", NODES, &node("joining", &all)).status, 403);
    let mut registration = node("joining", &json!({}));
    registration["spec"] = json!({"taints": [taint]});
    // Twice, as a kubelet registers again after its Node was deleted.
    for _ in 0..2 {
        let reply = kubelet.create(NODES, &registration);
        assert_eq!(reply["metadata"]["labels"], allowed);
        assert_eq!(taints(&reply), ["dedicated=web:NoSchedule"]);
        cluster.wait_labels("joining", &all);
        cluster.delete(&format!("{NODES}/joining"));
    }
}

#[test]
fn the_records_that_a_registering_kubelet_brings_are_discarded() {
    let cluster = shared();
    let mut registration = node("forger", &json!({"a": "1"}));
    registration["spec"] = json!({"taints": [{"key": "quarantine", "effect": "NoSchedule"}]});
    let ledger =
        json!({"v": 1, "wrote": {"taints": {"quarantine:NoSchedule": {"source": "NodeLabelRule x", "value": ""}}}});
    registration["metadata"]["annotations"] = json!({LEDGER: ledger.to_string(), MANAGED: r#"["a"]"#, "own": "1"});
    let reply = cluster.kubelet("forger").create(NODES, &registration);
    assert_eq!(reply["metadata"]["annotations"], json!({"own": "1"}));

    cluster.replan("forger", NodeLabelRule);
    assert_eq!(taints(&cluster.node("forger")), ["quarantine=:NoSchedule"]);
    assert_eq!(cluster.labels("forger"), json!({"a": "1"}));
}

#[test]
fn a_node_that_is_near_a_size_limit_is_created_as_it_is() {
    let cluster = shared();
    cluster.set(NodeLabelRule, "large", &json!({"match": {"names": ["large"]}, "labels": {"a": "1"}}));
    cluster.status("large", "Valid", 0);
    let (mut annotated, mut huge) = (node("large", &json!({})), node("large", &json!({})));
    annotated["metadata"]["annotations"] = json!({"x": "x".repeat((256 << 10) - 1)});
    huge["status"] = json!({"images": [{"names": ["x".repeat(1400 << 10)]}]});
    for large in [annotated, huge] {
        assert!(cluster.create(&format!("{NODES}?dryRun=All"), &large)["metadata"]["labels"].is_null());
    }
}

#[test]
fn a_node_whose_name_is_generated_is_labelled_once_it_has_one() {
    let cluster = shared();
    let spec = json!({"match": {"pools": ["generated"]}, "labels": {"self": "${name}"}});
    cluster.set(NodeLabelRule, "generated", &spec);
    cluster.status("generated", "Valid", 0);
    let reply =
        cluster.create(NODES, &json!({"metadata": {"generateName": "generated-", "labels": {"agent": "generated"}}}));
    let name = reply["metadata"]["name"].as_str().unwrap();
    wait_until("the node has its label", || cluster.labels(name)["self"] == name);
}
