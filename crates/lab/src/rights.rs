//! A role for one server, which is bound to a group of the same name.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::wait::wait_until;

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// Gives the group these rules and no others, and returns when the API server goes by them.
#[track_caller]
pub(crate) fn grant(lab: &Lab, group: &str, rules: &[Value]) {
    // A path that only this version of the role allows shows when the authorizer has it.
    let mark = format!("/lab/{:016x}", fastrand::u64(..));
    let rules = [rules, &[json!({"nonResourceURLs": [mark], "verbs": ["get"]})]].concat();
    let metadata = json!({"name": group, "annotations": {"earmark.dev/ignore": "true"}});
    lab.replace(&format!("{RBAC}/clusterroles/{group}"), &json!({"metadata": metadata, "rules": rules}));
    let binding = json!({
        "metadata": metadata,
        "roleRef": {"kind": "ClusterRole", "name": group},
        "subjects": [{"kind": "Group", "name": group}],
    });
    lab.replace(&format!("{RBAC}/clusterrolebindings/{group}"), &binding);

    let review = json!({"spec": {"groups": [group], "nonResourceAttributes": {"path": mark, "verb": "get"}}});
    wait_until("the server has its rights", || {
        lab.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review)["status"]["allowed"] == true
    });
}

/// The cluster may be gone by now, so a failure does not count.
pub(crate) fn revoke(lab: &Lab, group: &str) {
    for resource in ["clusterrolebindings", "clusterroles"] {
        let _ = lab.try_request("DELETE", &format!("{RBAC}/{resource}/{group}"), "application/json", &[]);
    }
}
