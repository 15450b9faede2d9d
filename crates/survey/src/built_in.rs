//! The objects that Kubernetes makes for itself. Nobody deploys them.

use earmark_core::owner::ObjectId;

use crate::metadata::Manifest;

pub fn is_built_in(id: &ObjectId, json: &str) -> bool {
    let metadata = || serde_json::from_str::<Manifest>(json).unwrap_or_default().metadata;
    let has_label = |key: &str| metadata().labels.contains_key(key);
    match (&*id.kind.group, &*id.kind.name) {
        ("", "Namespace") => matches!(&*id.name, "default" | "kube-system" | "kube-public" | "kube-node-lease"),
        ("", "ConfigMap") => id.name == "kube-root-ca.crt",
        ("", "ServiceAccount") => id.name == "default",
        ("", "Service") => id.namespace == "default" && id.name == "kubernetes",
        ("networking.k8s.io", "ServiceCIDR") => id.name == "kubernetes",
        ("networking.k8s.io", "IPAddress") | ("storage.k8s.io", "CSINode" | "VolumeAttachment") => true,
        // The API server keeps this prefix for itself.
        ("scheduling.k8s.io", "PriorityClass") => id.name.starts_with("system-"),
        ("rbac.authorization.k8s.io", _) => has_label("kubernetes.io/bootstrapping"),
        ("apiregistration.k8s.io", _) => has_label("kube-aggregator.kubernetes.io/automanaged"),
        ("flowcontrol.apiserver.k8s.io", _) => metadata().annotations.contains_key("apf.kubernetes.io/autoupdate-spec"),
        _ => false,
    }
}
