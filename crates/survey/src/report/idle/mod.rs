//! What costs money and is shown to be unused.
//!
//! The survey gives the suspects. A second look at the cluster then clears those that anything uses. It reads the
//! objects outside the survey's scope too, as an ignored Pod mounts its claim like any other. Where that look fails,
//! its suspects are dropped, because one false alarm costs more trust than many missed disks.

mod claims;
mod evidence;
mod load_balancers;
mod snapshots;

use std::{collections::BTreeMap, slice, sync::Arc};

use earmark_core::{
    Text,
    kind::Kind,
    owner::{ObjectId, well_known},
};
use earmark_engine::owner::Gap;
use jiff::Timestamp;
use serde::Deserialize;

use self::evidence::Evidence;
use crate::{Amounts, Cost, Prices, ScannedObject, Survey, metadata::Metadata, quantity::Quantity, requests::SERVICE};

pub const SNAPSHOT: Kind = Kind::known("snapshot.storage.k8s.io", "VolumeSnapshot");

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum IdleReason {
    ReleasedVolume,
    UnusedClaim,
    NoEndpoints,
    ClaimGone,
}

impl IdleReason {
    /// As JSON has it.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::ReleasedVolume => "a disk whose claim was deleted",
            Self::UnusedClaim => "a disk that no workload uses",
            Self::NoEndpoints => "a load balancer with nothing behind it",
            Self::ClaimGone => "a snapshot whose claim was deleted",
        }
    }
}

pub struct Idle {
    pub cluster: Text,
    pub id: Arc<ObjectId>,
    /// The top-level object that it is listed under.
    pub top: Arc<ObjectId>,
    pub group: Text,
    pub reason: IdleReason,
    /// Since it was created.
    pub age_seconds: u64,
    pub storage_bytes: u64,
    pub monthly_cost: Cost,
}

/// By namespace and name, each with what its check needs to know.
type Suspected<T> = BTreeMap<(Text, Text), (Idle, T)>;
type Labels = BTreeMap<Text, Text>;

#[derive(Default)]
pub struct Suspects {
    /// Their own phase is the proof.
    volumes: Vec<Idle>,
    claims: Suspected<()>,
    /// With their selectors.
    load_balancers: Suspected<Labels>,
    /// With the names of their claims.
    snapshots: Suspected<Text>,
}

/// The fields that matter of all four kinds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    /// A Service's is a map of labels, and a claim's is not.
    selector: serde_json::Value,
    source: Source,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    persistent_volume_claim_name: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: Text,
    ready_to_use: Option<bool>,
    restore_size: Option<Quantity>,
}

impl Suspects {
    pub fn add(&mut self, cluster: &Text, scanned: &ScannedObject<'_>, prices: &Prices) {
        let id = &scanned.record.id;
        if ![well_known::VOLUME, well_known::CLAIM, SERVICE, SNAPSHOT].contains(&id.kind) {
            return;
        }
        // What cannot be read cannot be shown to be idle.
        let Ok(Object { metadata, spec, status }) = serde_json::from_str(scanned.json) else { return };
        let idle = |reason, amounts: Amounts| Idle {
            cluster: cluster.clone(),
            id: Arc::clone(id),
            top: Arc::clone(&scanned.top.id),
            group: scanned.team.clone(),
            reason,
            age_seconds: Timestamp::now()
                .duration_since(metadata.creation_timestamp.unwrap_or_default())
                .as_secs()
                .try_into()
                .unwrap_or(0),
            storage_bytes: amounts.storage_bytes,
            monthly_cost: amounts.monthly_cost,
        };
        let key = (id.namespace.clone(), id.name.clone());
        if id.kind == well_known::VOLUME {
            // A failed volume is a released one that could not be deleted.
            if status.phase == "Released" || status.phase == "Failed" {
                self.volumes.push(idle(IdleReason::ReleasedVolume, scanned.amounts));
            }
        } else if id.kind == well_known::CLAIM {
            // Some operators own their claims without calling themselves the controller, so any owner counts.
            if status.phase == "Bound" && scanned.record.is_top_level() {
                self.claims.insert(key, (idle(IdleReason::UnusedClaim, scanned.amounts), ()));
            }
        } else if id.kind == SERVICE {
            // Without a selector, something else decides where the traffic goes.
            let selector: Labels = serde_json::from_value(spec.selector).unwrap_or_default();
            if scanned.amounts.load_balancers > 0 && !selector.is_empty() {
                self.load_balancers.insert(key, (idle(IdleReason::NoEndpoints, scanned.amounts), selector));
            }
        } else if let Some(claim) = spec.source.persistent_volume_claim_name
            && status.ready_to_use != Some(false)
        {
            let storage_bytes = status.restore_size.map_or(0, Quantity::whole);
            let amounts =
                Amounts { storage_bytes, monthly_cost: prices.of_storage(storage_bytes, ""), ..Amounts::default() };
            self.snapshots.insert(key, (idle(IdleReason::ClaimGone, amounts), claim));
        }
    }

    /// Adds the suspects that nothing uses to `idle`. Returns the checks that could not be made.
    pub async fn check(mut self, survey: &Survey<'_>, idle: &mut Vec<Idle>) -> Vec<Gap> {
        idle.append(&mut self.volumes);
        let mut gaps = Vec::new();
        let all = Text::default();
        for namespace in if survey.namespaces.is_empty() { slice::from_ref(&all) } else { survey.namespaces } {
            let evidence = Evidence { context: survey.context, namespace };
            let claims = claims::unused(&evidence, take(&mut self.claims, namespace)).await;
            let balancers = load_balancers::unused(&evidence, take(&mut self.load_balancers, namespace)).await;
            let snapshots = snapshots::unused(&evidence, take(&mut self.snapshots, namespace)).await;
            for (what, found) in [("claims", claims), ("load balancers", balancers), ("snapshots", snapshots)] {
                match found {
                    Ok(found) => idle.extend(found),
                    Err(Gap { subject, cause }) => {
                        gaps.push(Gap { subject, cause: format!("idle {what} are not listed: {cause}") });
                    }
                }
            }
        }
        gaps
    }
}

/// Those in `namespace`, or all if it is empty.
fn take<T>(suspects: &mut Suspected<T>, namespace: &str) -> Suspected<T> {
    suspects.extract_if(.., |(of, _), _| namespace.is_empty() || of == namespace).collect()
}

fn remaining<T>(suspects: Suspected<T>) -> Vec<Idle> {
    suspects.into_values().map(|(idle, _)| idle).collect()
}
