//! The keys of a node that mean something to Kubernetes.

use crate::ledger;

pub(super) const LEDGERS: [&str; 4] = [ledger::NODE, ledger::TAGS, ledger::OWNERS, ledger::REPLICA_SET];

/// The labels in Kubernetes' own domains that NodeRestriction lets a kubelet set by name.
const WELL_KNOWN: [&str; 11] = [
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "node.kubernetes.io/instance-type",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];

/// The taints that controllers add and remove as a node's state changes.
const STATE_TAINTS: [&str; 9] = [
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/unschedulable",
    "node.kubernetes.io/memory-pressure",
    "node.kubernetes.io/disk-pressure",
    "node.kubernetes.io/pid-pressure",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cloudprovider.kubernetes.io/shutdown",
];

/// Whether the key's prefix is `domain` or one of its subdomains.
pub(super) fn is_within(key: &str, domain: &str) -> bool {
    key.split_once('/')
        .and_then(|(prefix, _)| prefix.strip_suffix(domain))
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// Whether the kubelet or the cloud controller keeps this label.
pub(super) fn is_kept_by_kubernetes(key: &str) -> bool {
    WELL_KNOWN.contains(&key)
        || key.starts_with("topology.kubernetes.io/")
        || key.starts_with("failure-domain.beta.kubernetes.io/")
}

/// Whether NodeRestriction lets a kubelet register with this label.
pub(super) fn kubelet_may_set(key: &str) -> bool {
    !(is_within(key, "kubernetes.io") || is_within(key, "k8s.io"))
        || is_within(key, "node.kubernetes.io")
        || is_within(key, "kubelet.kubernetes.io")
        || WELL_KNOWN.contains(&key)
}

pub(super) fn check_annotation(key: &str) -> Result<(), String> {
    if key.starts_with("scheduler.alpha.kubernetes.io/") {
        Err(format!("{key:?} is refused, as a malformed value would stop nodes from joining"))
    } else if LEDGERS.contains(&key) {
        Err(format!("{key:?} is where Earmark keeps a ledger"))
    } else {
        Ok(())
    }
}

pub(super) fn check_taint(key: &str) -> Result<(), String> {
    if STATE_TAINTS.contains(&key) {
        return Err(format!("{key:?} is a taint that Kubernetes adds and removes itself"));
    }
    Ok(())
}
