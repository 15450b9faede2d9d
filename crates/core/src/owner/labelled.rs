//! The kinds that get owner labels. A kind is labelled always, or never.

use super::Config;
use crate::kind::Kind;

/// The kinds that are labelled without being asked for, by API group, each with the name of its resource.
///
/// Three sorts are missing on purpose. An operator may copy its custom resource's labels into a pod template, where a
/// change restarts the Pods. A role or binding can be patched only by an account that holds all that it grants. The
/// right to patch an admission configuration is the right to switch it off.
pub const LABELLED: &[(&str, &[(&str, &str)])] = &[
    (
        "",
        &[
            ("ConfigMap", "configmaps"),
            ("LimitRange", "limitranges"),
            ("Namespace", "namespaces"),
            ("PersistentVolume", "persistentvolumes"),
            ("PersistentVolumeClaim", "persistentvolumeclaims"),
            ("Pod", "pods"),
            ("PodTemplate", "podtemplates"),
            ("ReplicationController", "replicationcontrollers"),
            ("ResourceQuota", "resourcequotas"),
            ("Secret", "secrets"),
            ("Service", "services"),
            ("ServiceAccount", "serviceaccounts"),
        ],
    ),
    ("apiextensions.k8s.io", &[("CustomResourceDefinition", "customresourcedefinitions")]),
    ("apiregistration.k8s.io", &[("APIService", "apiservices")]),
    (
        "apps",
        &[
            ("ControllerRevision", "controllerrevisions"),
            ("DaemonSet", "daemonsets"),
            ("Deployment", "deployments"),
            ("ReplicaSet", "replicasets"),
            ("StatefulSet", "statefulsets"),
        ],
    ),
    ("autoscaling", &[("HorizontalPodAutoscaler", "horizontalpodautoscalers")]),
    (
        "autoscaling.k8s.io",
        &[
            ("VerticalPodAutoscaler", "verticalpodautoscalers"),
            ("VerticalPodAutoscalerCheckpoint", "verticalpodautoscalercheckpoints"),
        ],
    ),
    ("batch", &[("CronJob", "cronjobs"), ("Job", "jobs")]),
    (
        "networking.k8s.io",
        &[("Ingress", "ingresses"), ("IngressClass", "ingressclasses"), ("NetworkPolicy", "networkpolicies")],
    ),
    ("node.k8s.io", &[("RuntimeClass", "runtimeclasses")]),
    ("policy", &[("PodDisruptionBudget", "poddisruptionbudgets")]),
    (
        "resource.k8s.io",
        &[
            ("DeviceClass", "deviceclasses"),
            ("ResourceClaim", "resourceclaims"),
            ("ResourceClaimTemplate", "resourceclaimtemplates"),
        ],
    ),
    ("scheduling.k8s.io", &[("PriorityClass", "priorityclasses")]),
    (
        "snapshot.storage.k8s.io",
        &[("VolumeSnapshot", "volumesnapshots"), ("VolumeSnapshotContent", "volumesnapshotcontents")],
    ),
    (
        "storage.k8s.io",
        &[
            ("CSIDriver", "csidrivers"),
            ("StorageClass", "storageclasses"),
            ("VolumeAttributesClass", "volumeattributesclasses"),
        ],
    ),
];

impl Config {
    /// Whether the kind is in [`LABELLED`], or its API group in `owners.customResources`.
    pub fn labels_kind(&self, kind: &Kind) -> bool {
        let kinds = LABELLED.iter().filter(|(group, _)| *group == kind.group).flat_map(|(_, kinds)| *kinds);
        kinds.into_iter().any(|(name, _)| *name == kind.name)
            || self.custom_resources.iter().any(|group| group == "*" || *group == kind.group)
    }

    /// Whether an object of this kind is read when it is a parent or a deployer.
    pub fn reads_kind(&self, kind: &Kind) -> bool {
        let is_named = self.read_groups.iter().any(|group| group == "*" || *group == kind.group);
        is_named || kind.is_built_in() || self.labels_kind(kind)
    }
}
