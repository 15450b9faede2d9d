//! nodepool-labels-operator's `NodePoolLabelSet`.

use earmark_core::node::RuleKind::NodePoolLabelSet;
use earmark_lab::{Webhooks, wait_until};
use serde_json::json;

use crate::cluster::{BINARY, CONFIG, Cluster, MANAGED, NODES, manifest, node, path, shared};

#[test]
fn the_old_operators_file_and_nodes_are_taken_over() {
    let cluster = Cluster::with(&[NodePoolLabelSet]);
    cluster.namespace("pipeline");
    let sets = earmark_cluster::crd::resource(NodePoolLabelSet).collection("pipeline");
    let spec = json!({"labels": {"tier": "new", "example.com/no": "1", "example.org/yes": "1"}});
    cluster.create(&sets, &manifest(NodePoolLabelSet, "web", &spec));
    let mut old = node("old", &json!({"my/pool": "web", "tier": "old", "stale": "1", "by-hand": "1"}));
    old["metadata"]["annotations"] = json!({"my/managed": r#"["tier","stale"]"#});
    cluster.create(NODES, &old);
    let overlooked = earmark_cluster::crd::resource(NodePoolLabelSet).collection("default");
    cluster.create(&overlooked, &manifest(NodePoolLabelSet, "gpu", &json!({"labels": {"team": "ml"}})));
    let mut gpu = node("gpu", &json!({"my/pool": "gpu", "team": "ml"}));
    gpu["metadata"]["annotations"] = json!({"my/managed": r#"["team"]"#});
    cluster.create(NODES, &gpu);
    let untouched = cluster.add_node("other", &json!({"agentpool": "web"}));

    let file = "labeler: {managedLabelsAnnotation: my/managed}\ncontroller: {namespace: pipeline, nodepoolNameLabels: [my/pool]}\n";
    let _server = cluster
        .earmark(BINARY)
        .config(CONFIG)
        .args(&format!("--config={}", cluster.file("old.yaml", file).display()))
        .env("NPLSO_LABELER_FORBIDDENLABELDOMAINS", "example.com,example.net")
        .webhooks(Webhooks::None)
        .start();
    cluster.wait_labels("old", &json!({"my/pool": "web", "tier": "new", "example.org/yes": "1", "by-hand": "1"}));
    assert_eq!(cluster.node("old")["metadata"]["annotations"]["my/managed"], r#"["example.org/yes","tier"]"#);
    assert_eq!(cluster.node("other"), untouched);

    // By the time that a later rule has reached the node, the labels of the set that is not honoured are still there.
    cluster.create(&sets, &manifest(NodePoolLabelSet, "gpu", &json!({"labels": {"later": "1"}})));
    cluster.wait_labels("gpu", &json!({"my/pool": "gpu", "team": "ml", "later": "1"}));
}

#[test]
fn a_change_of_pool_swaps_the_labels_and_one_deleted_by_hand_comes_back() {
    let cluster = shared();
    let managed = || cluster.node("swap")["metadata"]["annotations"][MANAGED].clone();
    cluster.set(NodePoolLabelSet, "swap-a", &json!({"labels": {"only-a": "", "both": "a"}}));
    cluster.set(NodePoolLabelSet, "swap-b", &json!({"labels": {"only-b": "", "both": "b"}}));
    cluster.add_node("swap", &json!({"karpenter.sh/nodepool": "swap-a"}));
    cluster.wait_labels("swap", &json!({"karpenter.sh/nodepool": "swap-a", "only-a": "", "both": "a"}));

    cluster.edit_node("swap", &json!({"metadata": {"labels": {"karpenter.sh/nodepool": "swap-b"}}}));
    let in_b = json!({"karpenter.sh/nodepool": "swap-b", "only-b": "", "both": "b"});
    cluster.wait_labels("swap", &in_b);
    assert_eq!(managed(), r#"["both","only-b"]"#);

    cluster.edit_node("swap", &json!({"metadata": {"labels": {"only-b": null, "both": "edited"}}}));
    cluster.wait_labels("swap", &in_b);

    cluster.delete(&path(NodePoolLabelSet, "swap-b"));
    cluster.wait_labels("swap", &json!({"karpenter.sh/nodepool": "swap-b"}));
    assert_eq!(managed(), "[]");
}

#[test]
fn a_forbidden_or_invalid_label_is_named_and_holds_back_no_other() {
    let cluster = shared();
    cluster.add_node("mixed", &json!({"agentpool": "mixed"}));
    let labels = json!({"node-role.kubernetes.io/a": "", "bad": "not valid", "good": "1", "agentpool": "other"});
    cluster.set(NodePoolLabelSet, "mixed", &json!({"labels": labels}));
    cluster.wait_labels("mixed", &json!({"agentpool": "mixed", "good": "1"}));
    assert!(cluster.warning("mixed", "ForbiddenDomain").contains("node-role.kubernetes.io/a"));
    assert!(cluster.warning("mixed", "Invalid").starts_with("label bad:"));
    assert!(cluster.warning("mixed", "Conflict").contains("it names the node's pool"));
    wait_until("kubectl knows the short name", || cluster.kubectl("get npls mixed").output().code == Some(0));
}
