//! CRDs that come and go under a running server.

use earmark_core::node::RuleKind::{self, Labels, NodeLabelRule, NodePoolLabelSet, OwnedLabels};
use earmark_lab::{Webhooks, stays_true, wait_until};
use serde_json::json;

use crate::cluster::{BINARY, CONFIG, Cluster, LEDGER, path, taints};

#[test]
fn kinds_are_picked_up_when_they_appear_and_deleting_their_crds_removes_nothing() {
    let cluster = Cluster::with(&[]);
    cluster.add_node("n", &json!({"agentpool": "p"}));
    let audit = cluster.audit();
    let server = cluster.serve(CONFIG);
    assert!(audit.calls().iter().all(|call| call.resource != "nodes" || call.verb != "watch"));

    cluster.install(&RuleKind::ALL);
    cluster.set(
        NodeLabelRule,
        "r",
        &json!({"labels": {"native": "1"}, "taints": [{"key": "t", "effect": "NoSchedule"}]}),
    );
    cluster.set(NodePoolLabelSet, "p", &json!({"labels": {"pool": "1"}}));
    cluster.set(Labels, "l", &json!({"nodeNamePatterns": ["n"], "labels": {"owned.io/a": "1"}}));
    cluster.set(OwnedLabels, "o", &json!({"domain": "owned.io"}));
    let finalizer = json!({"metadata": {"finalizers": ["node-label-operator.openshift.io/finalizer"]}});
    cluster.patch(&path(Labels, "l"), &finalizer);
    let all = json!({"agentpool": "p", "native": "1", "pool": "1", "owned.io/a": "1"});
    cluster.wait_labels("n", &all);

    let is_intact = || cluster.labels("n") == all && taints(&cluster.node("n")) == ["t=:NoSchedule"];
    stays_true("the node keeps everything", is_intact, || {
        let kinds = [NodePoolLabelSet, Labels, NodeLabelRule];
        for kind in kinds {
            cluster.uninstall(kind);
        }
        wait_until("the ledger says why they stay", || {
            cluster.node("n")["metadata"]["annotations"][LEDGER].as_str().unwrap().matches("(CRD deleted)").count() == 4
        });
        // New CRDs have no objects yet, and a new process remembers nothing.
        server.kill();
        cluster.install(&kinds);
        server.restart();
        cluster.replan("n", NodeLabelRule);
    });

    cluster.set(NodePoolLabelSet, "p", &json!({"labels": {"restored": "1"}}));
    cluster.wait_labels("n", &json!({"agentpool": "p", "native": "1", "restored": "1", "owned.io/a": "1"}));
}

#[test]
fn a_start_after_the_crd_was_made_anew_strips_no_node_and_says_so() {
    let cluster = Cluster::with(&[NodeLabelRule]);
    cluster.add_node("n", &json!({"cost": "by-hand"}));
    let rule = json!({"labels": {"cost": "1", "native": "1"}});
    cluster.set(NodeLabelRule, "r", &rule);
    let server = cluster.serve(CONFIG);
    cluster.wait_labels("n", &rule["labels"]);

    server.kill();
    cluster.uninstall(NodeLabelRule);
    cluster.install(&[NodeLabelRule]);
    cluster.set(NodeLabelRule, "restored-first", &json!({}));
    server.restart();
    assert!(cluster.warning("n", "Unverified").ends_with("as its rule went with its CRD"));
    cluster.replan("n", NodeLabelRule);
    assert_eq!(cluster.labels("n"), rule["labels"]);

    cluster.set(NodeLabelRule, "r", &json!({}));
    cluster.wait_labels("n", &json!({"cost": "by-hand"}));
}

#[test]
fn what_changed_during_an_outage_is_caught_up_with() {
    let cluster = Cluster::with(&RuleKind::ALL);
    let proxy = cluster.proxy();
    let user = proxy.route(cluster.earmark_user());
    let server = cluster.earmark(BINARY).config(CONFIG).user(&user).webhooks(Webhooks::None).start();
    cluster.add_node("n", &json!({"agentpool": "p"}));
    cluster.set(NodeLabelRule, "r", &json!({"labels": {"native": "1"}}));
    cluster.set(NodePoolLabelSet, "p", &json!({"labels": {"pool": "1"}}));
    cluster.wait_labels("n", &json!({"agentpool": "p", "native": "1", "pool": "1"}));

    proxy.cut();
    cluster.uninstall(NodePoolLabelSet);
    cluster.install(&[NodePoolLabelSet]);
    cluster.set(NodeLabelRule, "r", &json!({"labels": {"renamed": "1"}}));
    proxy.restore();
    wait_until("the new CRD is noticed", || {
        cluster.node("n")["metadata"]["annotations"][LEDGER].as_str().unwrap().contains("(CRD deleted)")
    });
    cluster.wait_labels("n", &json!({"agentpool": "p", "renamed": "1", "pool": "1"}));

    server.kill();
    cluster.delete(&path(NodeLabelRule, "r"));
    server.restart();
    cluster.wait_labels("n", &json!({"agentpool": "p", "pool": "1"}));

    cluster.set(NodeLabelRule, "evict", &json!({"taints": [{"key": "t", "effect": "NoExecute"}]}));
    cluster.status("evict", "Invalid", 1);
    server.write_config(&format!("{CONFIG}nodes: {{allowNoExecute: true}}\n"));
    wait_until("the new setting is used", || taints(&cluster.node("n")) == ["t=:NoExecute"]);
    cluster.status("evict", "Valid", 1);
}
