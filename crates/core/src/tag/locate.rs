//! Finds the cloud resource that a PersistentVolume or a Node stands for.

use std::collections::BTreeSet;

use serde_json::Value;

use super::config::Provider;
use super::resource::{Kind, Resource};
use super::settings::Settings;

const UNSPECIFIED: &str = "UNSPECIFIED";
const ZONE_KEYS: [&str; 3] =
    ["topology.gke.io/zone", "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"];

/// Why something is not tagged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    /// Nothing is wrong: it is not of a kind that is tagged, or not yet.
    #[error("{0}")]
    Quiet(String),
    /// It should be tagged, and someone has to act before it can be.
    #[error("{0}")]
    Broken(String),
}

pub(super) fn quiet<T>(why: impl Into<String>) -> Result<T, Skip> {
    Err(Skip::Quiet(why.into()))
}

pub(super) fn disk(volume: &Value, settings: &Settings) -> Result<Resource, Skip> {
    if settings.provider() == Provider::Mock {
        return Ok(Resource::mock("volume", text(&volume["metadata"]["name"])));
    }
    let (kind, handle) = source(&volume["spec"])?;
    on_this_cloud(kind, settings)?;
    let id = match kind {
        Kind::EbsVolume if handle.starts_with("local-ebs://") => {
            return quiet("a local EBS volume has no tags");
        }
        Kind::EbsVolume => without_zone(handle).map(str::to_owned),
        Kind::EfsAccessPoint => access_point(handle)?.map(str::to_owned),
        Kind::GceDisk if volume["spec"]["csi"].is_object() => gce_disk(handle, volume, settings)?,
        Kind::GceDisk => {
            gce_disk(&format!("projects/{UNSPECIFIED}/zones/{UNSPECIFIED}/disks/{handle}"), volume, settings)?
        }
        _ if handle.starts_with("http") => {
            return quiet("an unmanaged Azure disk is a blob, which has no tags");
        }
        _ => Some(handle.to_owned()),
    };
    checked(kind, id.as_deref(), handle)
}

pub(super) fn instance(node: &Value, settings: &Settings) -> Result<Resource, Skip> {
    if settings.provider() == Provider::Mock {
        return Ok(Resource::mock("node", text(&node["metadata"]["name"])));
    }
    let handle = text(&node["spec"]["providerID"]);
    let (kind, rest) = match handle.split_once("://") {
        Some(("aws", rest)) => (Kind::Ec2Instance, rest),
        Some(("gce", rest)) => (Kind::GceInstance, rest),
        Some(("azure", rest)) => (Kind::AzureMachine, rest),
        _ if handle.is_empty() => return quiet("the node has no providerID"),
        _ => return quiet(format!("the providerID {handle:?} is of no supported cloud")),
    };
    on_this_cloud(kind, settings)?;
    let parts: Vec<&str> = rest.split('/').collect();
    let id = match (kind, parts.as_slice()) {
        (Kind::Ec2Instance, [.., last]) if last.starts_with("fargate-") || last.starts_with("hyperpod-") => {
            return quiet("Fargate and HyperPod nodes have no instance in this account");
        }
        (Kind::Ec2Instance, ["", id] | ["", _, id]) => Some((*id).to_owned()),
        (Kind::GceInstance, [project, zone, name]) => Some(format!("projects/{project}/zones/{zone}/instances/{name}")),
        (Kind::AzureMachine, _) if parts.iter().any(|part| part.eq_ignore_ascii_case("virtualMachineScaleSets")) => {
            return quiet("the machines of a uniform scale set have no tags of their own");
        }
        (Kind::AzureMachine, _) => Some(rest.to_owned()),
        _ => None,
    };
    checked(kind, id.as_deref(), handle)
}

fn source(spec: &Value) -> Result<(Kind, &str), Skip> {
    if let Some(driver) = spec["csi"]["driver"].as_str() {
        let kind = match driver {
            "ebs.csi.aws.com" | "ebs.csi.eks.amazonaws.com" => Kind::EbsVolume,
            "efs.csi.aws.com" => Kind::EfsAccessPoint,
            "pd.csi.storage.gke.io" => Kind::GceDisk,
            "disk.csi.azure.com" => Kind::AzureDisk,
            _ => return quiet(format!("volumes of the CSI driver {driver} are not tagged")),
        };
        return Ok((kind, text(&spec["csi"]["volumeHandle"])));
    }
    [
        (Kind::EbsVolume, &spec["awsElasticBlockStore"]["volumeID"]),
        (Kind::GceDisk, &spec["gcePersistentDisk"]["pdName"]),
        (Kind::AzureDisk, &spec["azureDisk"]["diskURI"]),
    ]
    .into_iter()
    .find_map(|(kind, handle)| Some((kind, handle.as_str()?)))
    .map_or_else(|| quiet("the volume is not a cloud disk"), Ok)
}

fn on_this_cloud(kind: Kind, settings: &Settings) -> Result<(), Skip> {
    if kind.provider() == settings.provider() {
        return Ok(());
    }
    quiet(format!("the {kind} is on {}, and cloud.provider is {}", kind.provider(), settings.provider()))
}

fn checked(kind: Kind, id: Option<&str>, handle: &str) -> Result<Resource, Skip> {
    id.and_then(Resource::parse).filter(|resource| resource.kind() == kind).ok_or_else(|| {
        let shown: String = handle.chars().take(300).collect();
        Skip::Broken(format!("{shown:?} is not a valid {kind} ID"))
    })
}

fn without_zone(handle: &str) -> Option<&str> {
    handle.strip_prefix("aws://").map_or(Some(handle), |rest| Some(rest.split_once('/')?.1))
}

fn access_point(handle: &str) -> Result<Option<&str>, Skip> {
    if handle.starts_with("s3files:") {
        return quiet("S3 Files volumes are not tagged");
    }
    let parts: Vec<&str> = handle.strip_prefix("efs:").unwrap_or(handle).split(':').collect();
    match parts.as_slice() {
        [system, ..] if !system.starts_with("fs-") => Ok(None),
        [_] | [_, _] | [_, _, ""] => quiet("the EFS volume has no access point, and its file system is shared"),
        [_, _, point] => Ok(Some(point)),
        _ => Ok(None),
    }
}

fn gce_disk(handle: &str, volume: &Value, settings: &Settings) -> Result<Option<String>, Skip> {
    let parts: Vec<&str> = handle.split('/').collect();
    let ["projects", project, scope @ ("zones" | "regions"), place, "disks", name] = parts[..] else {
        return Ok(None);
    };
    if place == "multi-zone" {
        return quiet("a multi-zone volume is several disks");
    }
    let project = if project == UNSPECIFIED { &settings.config.gcp.project } else { project };
    if project.is_empty() {
        return Err(Skip::Broken("the volume names no project: set cloud.gcp.project".into()));
    }
    let place = if place == UNSPECIFIED { gce_place(volume, scope == "regions")? } else { format!("{scope}/{place}") };
    Ok(Some(format!("projects/{project}/{place}/disks/{name}")))
}

/// A disk in one zone is zonal, and one in several is regional.
fn gce_place(volume: &Value, regional: bool) -> Result<String, Skip> {
    let zones = zones(volume);
    let regions: BTreeSet<&str> = zones.iter().filter_map(|zone| Some(zone.rsplit_once('-')?.0)).collect();
    match (zones.first(), regions.first()) {
        (Some(zone), _) if zones.len() == 1 && !regional => Ok(format!("zones/{zone}")),
        (_, Some(region)) if regions.len() == 1 => Ok(format!("regions/{region}")),
        _ => Err(Skip::Broken("neither the volume's labels nor its node affinity name one zone or region".into())),
    }
}

fn zones(volume: &Value) -> BTreeSet<&str> {
    let labelled = ZONE_KEYS.iter().find_map(|key| volume["metadata"]["labels"][key].as_str());
    let required = items(&volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"])
        .flat_map(|term| items(&term["matchExpressions"]))
        .filter(|expression| expression["operator"] == "In" && ZONE_KEYS.contains(&text(&expression["key"])))
        .flat_map(|expression| items(&expression["values"]).map(text));
    let named: Vec<&str> = labelled.map_or_else(|| required.collect(), |zones| vec![zones]);
    named.into_iter().flat_map(|zones| zones.split("__")).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
