//! The kinds that are asked for an owner, by `plan --check` and by the warning at admission.

use crate::{
    ConfigError,
    kind::Kind,
    label,
    owner::{Config, settings::scope, well_known},
};

/// Custom resources of other projects that people write in order to run Pods.
pub const CUSTOM_WORKLOADS: [Kind; 16] = [
    Kind::known("apps.kruise.io", "CloneSet"),
    Kind::known("apps.kruise.io", "DaemonSet"),
    Kind::known("apps.kruise.io", "StatefulSet"),
    Kind::known("apps.openshift.io", "DeploymentConfig"),
    Kind::known("argoproj.io", "CronWorkflow"),
    Kind::known("argoproj.io", "Rollout"),
    Kind::known("argoproj.io", "Workflow"),
    Kind::known("jobset.x-k8s.io", "JobSet"),
    Kind::known("keda.sh", "ScaledJob"),
    Kind::known("kubevirt.io", "VirtualMachine"),
    Kind::known("leaderworkerset.x-k8s.io", "LeaderWorkerSet"),
    Kind::known("ray.io", "RayCluster"),
    Kind::known("ray.io", "RayJob"),
    Kind::known("ray.io", "RayService"),
    Kind::known("serving.knative.dev", "Service"),
    Kind::known("sparkoperator.k8s.io", "SparkApplication"),
];

const BUILT_IN: [Kind; 8] = [
    well_known::POD,
    well_known::DEPLOYMENT,
    well_known::REPLICA_SET,
    well_known::STATEFUL_SET,
    well_known::DAEMON_SET,
    well_known::JOB,
    well_known::CRON_JOB,
    well_known::REPLICATION_CONTROLLER,
];

/// Kubernetes' own workloads, the well-known custom ones, and those of `owners.workloads`.
#[derive(Clone, Debug)]
pub struct Workloads(Vec<Kind>);

impl Workloads {
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut custom = CUSTOM_WORKLOADS.to_vec();
        for (index, text) in config.workloads.iter().enumerate() {
            let refuse = |problem: String| ConfigError::new(format!("owners.workloads[{index}]"), problem);
            let (name, group) = text.split_once('.').unwrap_or((text, ""));
            let kind = Kind::new(group, name);
            // Such an entry would match nothing, and `enforce` would let through what it was meant to refuse.
            if let Some(known) = CUSTOM_WORKLOADS.iter().find(|known| known.differs_only_by_case(&kind)) {
                return Err(refuse(format!("{text:?} differs from {known} only by case")));
            }
            let is_name =
                name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphanumeric());
            if !is_name || !label::is_dns_subdomain(group) {
                return Err(refuse(format!("{text:?} is not a kind with its API group, such as Rollout.argoproj.io")));
            }
            custom.push(kind);
        }
        // The Pods of an excluded kind are then asked in its place.
        custom.retain(|kind| !scope::is_excluded(config, kind));
        Ok(Self([&BUILT_IN, &*custom].concat()))
    }

    pub fn contains(&self, kind: &Kind) -> bool {
        self.0.contains(kind)
    }

    /// Whether the chart's `enforce` asks for an owner on this kind.
    pub(crate) fn is_enforced(config: &Config, kind: &Kind) -> bool {
        BUILT_IN.contains(kind)
            || config.workloads.iter().any(|listed| listed.split_once('.') == Some((&kind.name, &kind.group)))
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.0
    }
}
