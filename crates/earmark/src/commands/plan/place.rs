//! The namespace that a manifest would land in.

use earmark_core::kind::Kind;
use serde_json::Value;

/// Kubernetes' own kinds without a namespace, but for those whose name starts with `Cluster`.
const CLUSTER_SCOPED: [&str; 30] = [
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "GatewayClass",
    "IPAddress",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "NodeLabelRule",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "ResourceSlice",
    "RuntimeClass",
    "ServiceCIDR",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "VolumeAttributesClass",
    "VolumeSnapshotClass",
];

pub fn kind_of(manifest: &Value) -> Kind {
    Kind::of(manifest["apiVersion"].as_str().unwrap_or_default(), manifest["kind"].as_str().unwrap_or_default())
}

/// Copies of the manifests in which `metadata.namespace` is as the API server would store it.
/// A custom resource's scope is its definition's, if that is among them, and else a guess from its name.
pub fn in_namespaces(manifests: &[Value], default: &str) -> Vec<Value> {
    let definitions: Vec<_> = manifests
        .iter()
        .filter(|manifest| manifest["kind"] == "CustomResourceDefinition")
        .map(|crd| &crd["spec"])
        .collect();
    let place = |manifest: &Value| {
        let kind = kind_of(manifest);
        let stated = manifest["metadata"]["namespace"].as_str().filter(|namespace| !namespace.is_empty());
        let is_own = !kind.group.contains('.') || kind.group.ends_with(".k8s.io") || kind.group == "earmark.dev";
        let is_cluster_scoped =
            match definitions.iter().find(|spec| spec["group"] == *kind.group && spec["names"]["kind"] == *kind.name) {
                Some(spec) => spec["scope"] == "Cluster",
                None if is_own => CLUSTER_SCOPED.contains(&&*kind.name) || kind.name.starts_with("Cluster"),
                None => stated.is_none() && kind.name.starts_with("Cluster") && kind.name != "Cluster",
            };
        let mut placed = manifest.clone();
        if let Some(metadata) = placed["metadata"].as_object_mut() {
            metadata.remove("namespace");
            metadata.extend((!is_cluster_scoped).then(|| ("namespace".into(), stated.unwrap_or(default).into())));
        }
        placed
    };
    manifests.iter().map(place).collect()
}
