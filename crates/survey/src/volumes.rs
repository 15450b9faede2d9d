//! What each volume costs. Several may be one NFS export or one file system, which is paid for once.

use std::collections::{BTreeMap, HashMap};

use earmark_cluster::{Error, Form, Query, Resource};
use earmark_core::Text;
use earmark_engine::controller::scan;
use serde::Deserialize;

use crate::{Cost, Survey, metadata::Metadata, requests::Quantities};

pub const VOLUMES: Resource = Resource::cluster("", "v1", "PersistentVolume", "persistentvolumes");

#[derive(Default, Deserialize)]
#[serde(default)]
struct Volume {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    storage_class_name: Text,
    capacity: Quantities,
    nfs: Option<Nfs>,
    csi: Option<Csi>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Nfs {
    server: Text,
    path: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Csi {
    driver: Text,
    volume_handle: Text,
    volume_attributes: BTreeMap<Text, Text>,
}

/// By name. Volumes on the same storage divide the largest capacity that any of them states, in the ratio of their own.
pub async fn costs(survey: &Survey<'_>) -> Result<HashMap<Text, Cost>, Error> {
    let read = |json: &str| {
        let Volume { metadata, spec } = serde_json::from_str(json)?;
        let bytes = spec.capacity.get("storage").map_or(0, |bytes| bytes.whole());
        let storage = storage(&metadata.name, &spec).unwrap_or_else(|| metadata.name.to_string());
        Ok(Some((storage, metadata.name, bytes, spec.storage_class_name)))
    };
    let mut volumes = scan::collect(&survey.context.api, &Query::all(VOLUMES, Form::Whole), read).await?;
    volumes.sort_unstable();
    let mut costs = HashMap::new();
    for sharers in volumes.chunk_by(|one, other| one.0 == other.0) {
        let stated = || sharers.iter().map(|(_, _, bytes, _)| *bytes);
        let (largest, all) = (stated().max().unwrap_or(0), stated().fold(0, u64::saturating_add));
        for (_, name, bytes, class) in sharers {
            let storage = survey.prices.of_storage(largest, class).storage.share(*bytes, all);
            costs.insert(name.clone(), Cost { storage, ..Cost::default() });
        }
    }
    Ok(costs)
}

/// What the volume is stored on.
fn storage(name: &str, spec: &Spec) -> Option<String> {
    let export = |server: &str, path: &str| format!("{server}:{}", path.trim_matches('/'));
    if let Some(Nfs { server, path }) = &spec.nfs {
        // A provisioner names a folder of the export after each volume that it makes.
        let own_folder = path
            .trim_end_matches('/')
            .rsplit_once('/')
            .filter(|(_, folder)| name.starts_with("pvc-") && folder.ends_with(name));
        return Some(export(server, own_folder.map_or(path, |(export, _)| export)));
    }
    let Csi { driver, volume_handle, volume_attributes } = spec.csi.as_ref()?;
    Some(match (volume_attributes.get("server"), volume_attributes.get("share")) {
        (Some(server), Some(share)) => export(server, share),
        // After the file system come a path and an access point.
        _ if driver == "efs.csi.aws.com" => volume_handle.split(':').find(|part| part.starts_with("fs-"))?.into(),
        _ => format!("{driver} {volume_handle}"),
    })
}
