//! Holds back a patch that would restart Pods.
//!
//! Earmark patches only metadata, but its patch passes through everybody's mutating webhooks. An image-mirror policy
//! that was installed after a Deployment rewrites the Deployment's image in that very patch, and so replaces its Pods.
//! Only the API server knows what the webhooks will do, so it is asked by dry run.

use std::{collections::HashSet, fmt};

use earmark_cluster::{Api, Error, Form, RateLimit, Resource};
use earmark_core::{
    kind::Kind,
    owner::{Projection, Writes, well_known},
};
use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    Context,
    controller::{
        fetch_cache::{FetchCache, Freshness},
        fingerprint,
    },
};

/// Each dry run is for a patch that then waits for the write limit, so this is only a backstop.
const DRY_RUNS_PER_SECOND: u32 = 1000;

/// The first field outside the metadata that a patch would change. It names no value, which might be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct HeldBack(String);

impl HeldBack {
    pub fn cause(&self) -> String {
        format!("a mutating webhook or policy would change {} in the same patch, which may restart Pods", self.0)
    }
}

impl fmt::Display for HeldBack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = self.cause();
        write!(f, "held back: {cause}. Earmark goes on once the object has been updated or replaced under that policy")
    }
}

type Answer = Result<Option<HeldBack>, Error>;

pub(super) struct RestartGuard {
    /// By the fingerprint of all that siblings have in common.
    answers: FetchCache<u64, Answer>,
    /// A dry run needs the right to patch, which an account that only looks may lack.
    forbidden: Mutex<HashSet<Kind>>,
}

impl Default for RestartGuard {
    fn default() -> Self {
        Self { answers: FetchCache::new(RateLimit::per_second(DRY_RUNS_PER_SECOND)), forbidden: Mutex::default() }
    }
}

impl RestartGuard {
    /// Whether `patch`, which makes `writes`, would change more than the object's metadata.
    pub async fn check(
        &self,
        context: &Context,
        (resource, object): (&Resource, &Projection),
        writes: &Writes,
        patch: &Value,
    ) -> Answer {
        let kind = &resource.kind;
        // Any custom resource may be one that an operator makes Pods from.
        let may_make_pods = well_known::is_workload(kind) || !kind.is_built_in();
        // Whoever has a template changed has asked for the restart.
        if !may_make_pods || !writes.template.is_empty() || self.forbidden.lock().contains(kind) {
            return Ok(None);
        }
        match self.ask(&context.api, (resource, object), writes, patch).await {
            Err(error) if context.dry_run => {
                if error.is_forbidden() && error.to_string().contains("cannot patch") {
                    self.forbidden.lock().insert(kind.clone());
                }
                Ok(None)
            }
            answer => answer,
        }
    }

    async fn ask(
        &self,
        api: &Api,
        (resource, object): (&Resource, &Projection),
        writes: &Writes,
        patch: &Value,
    ) -> Answer {
        let id = &object.record.id;
        let path = resource.object(&id.namespace, &id.name);
        // The patch will find that the object is gone.
        let Some(stored) = api.get_as::<Value>(&path).await? else { return Ok(None) };
        if id.kind != well_known::POD || !object.record.has_controller() {
            return dry_run(api, &path, &stored, patch).await;
        }
        // A Pod that was created after the policy already has the new image, and says nothing of an older sibling.
        let images = ["initContainers", "containers"].map(|list| {
            let containers = stored["spec"][list].as_array().into_iter().flatten();
            containers.map(|container| container["image"].as_str()).collect::<Vec<_>>()
        });
        let changes: Vec<_> = writes.labels.iter().map(|change| (&change.key, &change.to)).collect();
        let siblings = fingerprint(&(&object.record.links, &object.record.marks.labels, images, changes));
        let shared = {
            let (api, path, stored, patch) = (api.clone(), path.clone(), stored.clone(), patch.clone());
            async move { Ok(dry_run(&api, &path, &stored, &patch).await) }
        };
        match self.answers.fetch(&siblings, Freshness::Recent, shared).await {
            Ok(Ok(answer)) => Ok(answer),
            // The failure may be a sibling's own, such as a conflict.
            _ => dry_run(api, &path, &stored, patch).await,
        }
    }
}

/// The patch names a resourceVersion. If `stored` is of a later one the dry run meets a conflict, and compares nothing.
async fn dry_run(api: &Api, path: &str, stored: &Value, patch: &Value) -> Answer {
    let patched: Value = serde_json::from_slice(&api.patch_dry_run(path, patch, Form::Whole).await?)?;
    let mut fields = fields_of(stored, &patched).filter(|field| !matches!(*field, "metadata" | "status"));
    Ok(fields
        .find_map(|field| Some(HeldBack(format!("{field}{}", first_difference(&stored[field], &patched[field])?)))))
}

fn fields_of<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = &'a str> {
    [a, b].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys().map(String::as_str))
}

/// The path to the first difference, such as `.containers[0].image`.
fn first_difference(a: &Value, b: &Value) -> Option<String> {
    if a == b {
        return None;
    }
    let below = match (a, b) {
        (Value::Object(_), Value::Object(_)) => {
            fields_of(a, b).find_map(|field| Some(format!(".{field}{}", first_difference(&a[field], &b[field])?)))
        }
        (Value::Array(a), Value::Array(b)) => {
            let mut pairs = a.iter().zip(b).enumerate();
            pairs.find_map(|(index, (a, b))| Some(format!("[{index}]{}", first_difference(a, b)?)))
        }
        _ => None,
    };
    Some(below.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_difference_is_named_by_its_path() {
        let stored = json!({"containers": [{"image": "a"}], "tolerations": []});
        let differences = [
            (stored.clone(), None),
            (json!({"containers": [{"image": "b"}], "tolerations": []}), Some(".containers[0].image")),
            (json!({"containers": [{"image": "a"}], "tolerations": [{}]}), Some(".tolerations")),
            (json!({"containers": [{"image": "a", "env": []}], "tolerations": []}), Some(".containers[0].env")),
        ];
        for (patched, path) in differences {
            assert_eq!(first_difference(&stored, &patched).as_deref(), path);
        }
    }
}
