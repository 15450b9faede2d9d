//! A server with no more rights than node-label-operator had.

use earmark_core::node::RuleKind::{Labels, NodePoolLabelSet, OwnedLabels};
use earmark_lab::{Webhooks, stays_true, wait_until};
use serde_json::json;

use crate::cluster::{BINARY, CONFIG, Cluster, LEDGER, path};

const ROLE: &str = r#"
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: old}
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
- {apiGroups: [node-labels.openshift.io], resources: [labels, ownedlabels], verbs: [get, list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: old}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: old}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: old}]
"#;

#[test]
fn a_kind_that_cannot_be_listed_stops_removals_and_a_deleted_crd_is_told_by_discovery() {
    let cluster = Cluster::with(&[Labels, OwnedLabels, NodePoolLabelSet]);
    cluster.apply(ROLE);
    let old = cluster.user("old");
    wait_until("the role acts", || old.request("GET", "/api/v1/nodes", &json!(null)).is_success());
    cluster.add_node("n", &json!({"owned.io/stray": "1"}));
    cluster.set(OwnedLabels, "o", &json!({"domain": "owned.io"}));
    for name in ["a", "b"] {
        cluster.set(Labels, name, &json!({"nodeNamePatterns": ["n"], "labels": {format!("owned.io/{name}"): "1"}}));
    }

    let server = cluster.earmark(BINARY).config(CONFIG).user(&old).webhooks(Webhooks::None).start();
    cluster.wait_labels("n", &json!({"owned.io/stray": "1", "owned.io/a": "1", "owned.io/b": "1"}));
    assert!(server.logs().contains("nothing is removed from nodes until nodepoollabelsets"));

    cluster.uninstall(NodePoolLabelSet);
    cluster.delete(&path(Labels, "b"));
    let kept = json!({"owned.io/a": "1"});
    cluster.wait_labels("n", &kept);

    stays_true(
        "the label stays",
        || cluster.labels("n") == kept,
        || {
            cluster.uninstall(Labels);
            wait_until("the ledger says why", || {
                cluster.node("n")["metadata"]["annotations"][LEDGER].as_str().unwrap().contains("(CRD deleted)")
            });
        },
    );
}
