//! Volumes that are one NFS export or one file system, which is paid for once.

use std::collections::{BTreeMap, HashMap};

use earmark_cluster::{Error, Form, Query, Resource};
use earmark_core::Text;
use earmark_engine::{Context, controller::scan};
use serde::Deserialize;

use crate::{metadata::Metadata, requests::Quantities};

pub const VOLUMES: Resource = Resource::cluster("", "v1", "PersistentVolume", "persistentvolumes");

#[derive(Default, Deserialize)]
#[serde(default)]
struct Volume {
    metadata: Metadata,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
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

/// By the name of each volume that shares its storage, its even part of the largest capacity that any of them states.
pub async fn shares(context: &Context) -> Result<HashMap<Text, u64>, Error> {
    let read = |json: &str| {
        let Volume { metadata, spec } = serde_json::from_str(json)?;
        let bytes = spec.capacity.get("storage").map_or(0, |bytes| bytes.whole());
        Ok(storage(&metadata.name, &spec).map(|storage| (storage, metadata.name, bytes)))
    };
    let mut volumes = scan::collect(&context.api, &Query::all(VOLUMES, Form::Whole), read).await?;
    volumes.sort_unstable();
    let mut shares = HashMap::new();
    for sharers in volumes.chunk_by(|one, other| one.0 == other.0).filter(|sharers| sharers.len() > 1) {
        let (largest, count) = (sharers.iter().map(|volume| volume.2).max().unwrap_or(0), sharers.len() as u64);
        let part = |place| largest / count + u64::from(place < largest % count);
        shares.extend(sharers.iter().zip(0..).map(|((_, name, _), place)| (name.clone(), part(place))));
    }
    Ok(shares)
}

/// What the volume is stored on.
fn storage(name: &str, spec: &Spec) -> Option<String> {
    let export = |server: &str, path: &str| format!("{server}:{}", path.trim_matches('/'));
    if let Some(Nfs { server, path }) = &spec.nfs {
        // A provisioner names a folder of the export after each volume.
        let own_folder = path.trim_end_matches('/').rsplit_once('/').filter(|(_, folder)| folder.ends_with(name));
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
