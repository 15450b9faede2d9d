//! The role in deploy/ for whoever runs the commands that only read.

use std::collections::BTreeSet;

use earmark_core::kind::BUILT_IN_GROUPS;
use earmark_core::owner::{LABELLED, well_known};
use serde_json::{Value, json};

/// `definitions` are Earmark's own CRDs.
pub fn role(definitions: &[Value]) -> anyhow::Result<String> {
    // The core group is named resource by resource, as a wildcard there would include Secrets and pods/exec.
    let mut core = BTreeSet::from(["endpoints", "events", "nodes"]);
    let mut groups = BTreeSet::from(BUILT_IN_GROUPS);
    for (group, kinds) in LABELLED {
        groups.insert(group);
        if group.is_empty() {
            core.extend(kinds.iter().map(|(_, resource)| resource));
        }
    }
    core.remove("secrets");
    groups.remove("");
    let deployers = well_known::DEPLOYERS;
    groups.extend(deployers.iter().map(|kind| &*kind.group));
    groups.extend(definitions.iter().filter_map(|definition| definition["spec"]["group"].as_str()));

    let verbs = ["get", "list", "watch"];
    let mut role = json!({
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "ClusterRole",
        "metadata": {"name": "earmark-view"},
        "rules": [
            {"apiGroups": [""], "resources": core, "verbs": verbs},
            {"apiGroups": groups, "resources": ["*"], "verbs": verbs},
        ],
    });
    role.sort_all_objects();
    Ok(serde_saphyr::to_string(&role)?)
}
