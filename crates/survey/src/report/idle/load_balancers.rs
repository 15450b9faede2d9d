//! Which load balancers have no endpoints.

use earmark_cluster::Resource;
use earmark_engine::owner::Gap;
use serde_json::Value;

use super::{
    Idle, Labels, Suspected,
    evidence::{Evidence, Object},
    remaining,
};
use crate::metadata::Metadata;

const ENDPOINT_SLICES: Resource = Resource::namespaced("discovery.k8s.io", "v1", "EndpointSlice", "endpointslices");
const STATEFUL_SETS: Resource = Resource::namespaced("apps", "v1", "StatefulSet", "statefulsets");
const CRON_JOBS: Resource = Resource::namespaced("batch", "v1", "CronJob", "cronjobs");

pub async fn unused(evidence: &Evidence<'_>, mut suspects: Suspected<Labels>) -> Result<Vec<Idle>, Gap> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    // An endpoint that is not ready counts: that Service is broken, and not idle.
    let clear_served = |slice: Object| {
        if let Some(service) = slice.metadata.labels.get("kubernetes.io/service-name")
            && slice.endpoints.get(0).is_some()
        {
            suspects.remove(&(slice.metadata.namespace.clone(), service.clone()));
        }
    };
    evidence.read(&ENDPOINT_SLICES, clear_served).await?;

    if !suspects.is_empty() {
        let clear_paused = |set: Object| {
            if set.spec["replicas"] == 0 {
                clear_selecting(&set.metadata, &set.spec["template"], &mut suspects);
            }
        };
        evidence.read(&STATEFUL_SETS, clear_paused).await?;
        let clear_between_runs = |job: Object| {
            clear_selecting(&job.metadata, &job.spec["jobTemplate"]["spec"]["template"], &mut suspects);
        };
        evidence.read(&CRON_JOBS, clear_between_runs).await?;
    }
    Ok(remaining(suspects))
}

/// Clears the Services that would select the Pods of this template.
fn clear_selecting(workload: &Metadata, template: &Value, suspects: &mut Suspected<Labels>) {
    let has = |key: &str, value: &str| match key {
        // A StatefulSet adds these to its Pods, and a Service for one replica selects by them.
        "statefulset.kubernetes.io/pod-name" => value.rsplit_once('-').is_some_and(|(set, _)| set == workload.name),
        "apps.kubernetes.io/pod-index" => true,
        _ => template["metadata"]["labels"][key] == value,
    };
    let selects = |selector: &Labels| selector.iter().all(|(key, value)| has(key, value));
    suspects.retain(|(namespace, _), (_, selector)| *namespace != workload.namespace || !selects(selector));
}
