//! The identity of a kind of object, whatever the version it is served in.

use std::fmt;

use crate::Text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind {
    /// Empty for the core group.
    pub group: Text,
    pub name: Text,
}

/// The API groups that Kubernetes itself serves.
pub const BUILT_IN_GROUPS: [&str; 24] = [
    "",
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "apps",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "autoscaling",
    "batch",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "lifecycle.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
];

impl Kind {
    pub const fn known(group: &'static str, name: &'static str) -> Self {
        Self { group: Text::new_static(group), name: Text::new_static(name) }
    }

    /// Old ownerReferences still name the group `extensions`, whose kinds have moved.
    pub fn new(group: &str, name: &str) -> Self {
        let group = match (group, name) {
            ("extensions", "Deployment" | "DaemonSet" | "ReplicaSet") => "apps",
            ("extensions", "Ingress") => "networking.k8s.io",
            _ => group,
        };
        Self { group: group.into(), name: name.into() }
    }

    pub fn of(api_version: &str, name: &str) -> Self {
        Self::new(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    /// Whether Kubernetes itself serves this kind.
    pub fn is_built_in(&self) -> bool {
        BUILT_IN_GROUPS.contains(&&*self.group)
    }

    pub fn differs_only_by_case(&self, other: &Self) -> bool {
        self.name.eq_ignore_ascii_case(&other.name) && self.group.eq_ignore_ascii_case(&other.group) && self != other
    }
}

/// `Pod`, or `Deployment.apps`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(&self.name) } else { write!(f, "{}.{}", self.name, self.group) }
    }
}
