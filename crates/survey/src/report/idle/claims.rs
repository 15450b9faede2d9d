//! Which bound claims no Pod mounts, and no workload would mount.

use earmark_cluster::{Resource, discovery::Served};
use earmark_core::{Text, owner::well_known};
use earmark_engine::owner::Gap;
use serde_json::Value;

use super::{
    Idle, SNAPSHOT, Suspected,
    evidence::{Evidence, Object},
    remaining,
};

pub async fn unused(evidence: &Evidence<'_>, mut suspects: Suspected<()>) -> Result<Vec<Idle>, Gap> {
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    for resource in possible_users(evidence).await? {
        let clear = |object: Object| {
            if !is_old_revision(&resource, &object) {
                clear_named(&object, &object.spec, &mut suspects);
            }
        };
        evidence.read(&resource, clear).await?;
        if suspects.is_empty() {
            break;
        }
    }
    Ok(remaining(suspects))
}

/// Kubernetes' own workloads, and then every custom kind, as any of them may be a workload.
async fn possible_users(evidence: &Evidence<'_>) -> Result<Vec<Resource>, Gap> {
    let discovery = evidence.context.discovery().await;
    let discovery = discovery.map_err(|error| Gap { subject: "discovery".into(), cause: error.to_string() })?;
    // The metrics APIs are the ones that are often down, and they serve no workloads.
    if let Some(broken) = discovery.failures.iter().find(|broken| !broken.group.ends_with("metrics.k8s.io")) {
        return Err(Gap { subject: broken.group.to_string(), cause: broken.to_string() });
    }
    let may_use = |served: &&Served| {
        let kind = &served.resource.kind;
        let is_custom = !kind.is_built_in() && *kind != SNAPSHOT && served.supports("list") && served.supports("patch");
        served.resource.namespaced && (well_known::is_workload(kind) || is_custom)
    };
    let mut users: Vec<_> = discovery.served.iter().filter(may_use).map(|served| served.resource.clone()).collect();
    users.sort_by_key(|resource| !resource.kind.is_built_in());
    Ok(users)
}

/// A Deployment keeps its last ten templates, which would hide a disk that it gave up years ago.
fn is_old_revision(resource: &Resource, object: &Object) -> bool {
    resource.kind == well_known::REPLICA_SET
        && object.spec["replicas"] == 0
        && object.metadata.owner_references[0]["kind"] == "Deployment"
}

/// Clears the claims that `part` of an object names. Custom resources keep their pod templates at any depth, and have
/// their own fields for a claim, such as `existingClaim` or `sourcePVC`.
fn clear_named(object: &Object, part: &Value, suspects: &mut Suspected<()>) {
    for item in part.as_array().into_iter().flatten() {
        clear_named(object, item, suspects);
    }
    for (key, value) in part.as_object().into_iter().flatten() {
        if key == "volumeClaimTemplates" {
            let templates = value.as_array().into_iter().flatten();
            for template in templates.filter_map(|template| template["metadata"]["name"].as_str()) {
                clear_ordinals(object, template, suspects);
            }
        } else if ["claim", "pvc"].iter().any(|word| key.to_ascii_lowercase().contains(word)) {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            for name in values.iter().filter_map(|value| value.as_str().or(value["name"].as_str())) {
                suspects.remove(&(object.metadata.namespace.clone(), name.into()));
            }
        }
        clear_named(object, value, suspects);
    }
}

/// A StatefulSet takes `<template>-<name>-<ordinal>` again when it grows, however few replicas it has now.
fn clear_ordinals(object: &Object, template: &str, suspects: &mut Suspected<()>) {
    let stem = format!("{template}-{}-", object.metadata.name);
    // A colon is the character after the digits.
    let [first, end] = ['0', ':'].map(|next| (object.metadata.namespace.clone(), Text::from(format!("{stem}{next}"))));
    let is_ordinal =
        |name: &str| name.strip_prefix(&stem).is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit()));
    suspects.extract_if(first..end, |(_, name), _| is_ordinal(name)).for_each(drop);
}
