//! The little that is kept of claims, volumes and nodes, and whether they are tagged.

use std::sync::Arc;

use serde_json::{Value, json};

use super::locate::{self, Skip, quiet, text};
use super::resource::Resource;
use super::settings::{Filter, Settings};
use super::wanted::Wanted;
use crate::{IGNORE_ANNOTATION, Map, Text, ledger};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClaimRef {
    pub namespace: Text,
    pub name: Text,
    pub uid: Text,
}

impl ClaimRef {
    fn of(fields: &Value) -> Self {
        let field = |name| text(&fields[name]).into();
        Self { namespace: field("namespace"), name: field("name"), uid: field("uid") }
    }
}

/// A PersistentVolumeClaim.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Claim {
    pub id: ClaimRef,
    /// The volume that it asks for, which proves nothing: tenants write this field.
    pub volume: Text,
    pub bound: bool,
    ignored: bool,
    deleting: bool,
    labels: Map,
}

impl Claim {
    pub fn of(claim: &Value, settings: &Settings) -> Self {
        let metadata = &claim["metadata"];
        Self {
            id: ClaimRef::of(metadata),
            volume: text(&claim["spec"]["volumeName"]).into(),
            bound: claim["status"]["phase"] == "Bound",
            ignored: is_ignored(metadata),
            deleting: metadata["deletionTimestamp"].is_string(),
            labels: labels(metadata, &settings.volumes),
        }
    }

    /// The claims that a StatefulSet's first Pod will get. They have its selector's labels, and its owner.
    pub fn from_templates(set: &Value, settings: &Settings) -> Vec<Self> {
        let (metadata, spec) = (&set["metadata"], &set["spec"]);
        let pairs = |labels: &Value| labels.as_object().cloned().unwrap_or_default();
        let claim = |template: &Value| {
            let mut labels = pairs(&metadata["labels"]);
            labels.retain(|key, _| settings.owner_labels.contains(key));
            labels.extend(pairs(&template["metadata"]["labels"]));
            labels.extend(pairs(&spec["selector"]["matchLabels"]));
            let first = spec["ordinals"]["start"].as_u64().unwrap_or(0);
            let name = format!("{}-{}-{first}", text(&template["metadata"]["name"]), text(&metadata["name"]));
            let annotations = &template["metadata"]["annotations"];
            let metadata =
                json!({"namespace": metadata["namespace"], "name": name, "labels": labels, "annotations": annotations});
            Self::of(&json!({"metadata": metadata}), settings)
        };
        spec["volumeClaimTemplates"].as_array().into_iter().flatten().map(claim).collect()
    }

    /// The tags that its disk should have, whichever that is.
    pub fn wanted(&self, settings: &Settings) -> Result<Wanted, Skip> {
        if self.ignored {
            quiet(format!("the claim has {IGNORE_ANNOTATION}"))
        } else if self.deleting {
            quiet("the claim is being deleted")
        } else {
            Ok(Wanted::for_volume(&self.labels, settings))
        }
    }
}

/// A PersistentVolume or a Node: it names a cloud resource, and holds the ledger of its tags.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Holder {
    pub name: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub resource: Result<Resource, Skip>,
    pub ledger: Option<Text>,
    /// The claim that a volume is bound to, or reserved for.
    pub claim: Option<ClaimRef>,
    pub ignored: bool,
    created: Text,
    /// Whether it is out of use: a volume without a claim, or a node that is being deleted.
    idle: bool,
    /// Only a node's own labels are copied.
    labels: Option<Map>,
}

impl Holder {
    pub fn volume(volume: &Value, settings: &Settings) -> Self {
        let claim = Some(&volume["spec"]["claimRef"]).filter(|claim| claim.is_object()).map(ClaimRef::of);
        let released = matches!(text(&volume["status"]["phase"]), "Released" | "Failed");
        let idle = released || claim.as_ref().is_none_or(|claim| claim.uid.is_empty());
        Self { claim, idle, ..Self::new(&volume["metadata"], locate::disk(volume, settings)) }
    }

    pub fn node(node: &Value, settings: &Settings) -> Self {
        let metadata = &node["metadata"];
        Self {
            labels: Some(labels(metadata, &settings.nodes)),
            idle: metadata["deletionTimestamp"].is_string(),
            ..Self::new(metadata, locate::instance(node, settings))
        }
    }

    fn new(metadata: &Value, resource: Result<Resource, Skip>) -> Self {
        Self {
            name: text(&metadata["name"]).into(),
            uid: text(&metadata["uid"]).into(),
            resource_version: text(&metadata["resourceVersion"]).into(),
            resource,
            ledger: metadata["annotations"][ledger::TAGS].as_str().map(Text::from),
            claim: None,
            ignored: is_ignored(metadata),
            created: text(&metadata["creationTimestamp"]).into(),
            idle: false,
            labels: None,
        }
    }

    /// The same for all that name one cloud resource.
    pub fn identity(&self) -> Option<Arc<str>> {
        self.resource.as_ref().ok().map(Resource::identity)
    }

    /// Binds a volume to a claim as the cluster would, for manifests that have not been applied.
    pub fn bind(&mut self, claim: &mut Claim) {
        let free = self.claim.as_ref().is_none_or(|reserved| {
            reserved.uid.is_empty()
                && reserved.name == claim.id.name
                && (reserved.namespace == claim.id.namespace || claim.id.namespace.is_empty())
        });
        let asked = claim.volume == self.name || (claim.volume.is_empty() && self.claim.is_some());
        if free && asked && claim.id.uid.is_empty() {
            claim.id.uid = self.name.clone();
            claim.volume = self.name.clone();
            claim.bound = true;
            self.claim = Some(claim.id.clone());
            self.idle = false;
        }
    }

    /// Decides whether the resource is tagged, and with what.
    ///
    /// `claim` is the claim that a volume's `claimRef` names, and `peers` must include all others of
    /// the same kind that name the same resource.
    pub fn resolve<'a>(
        &self,
        claim: Option<&Claim>,
        peers: impl IntoIterator<Item = &'a Self>,
        settings: &Settings,
    ) -> Result<(Resource, Wanted), Skip> {
        let kind = if self.labels.is_some() { "node" } else { "volume" };
        if self.ignored {
            return quiet(format!("the {kind} has {IGNORE_ANNOTATION}"));
        }
        let wanted = match (&self.labels, claim) {
            (Some(_), _) if !settings.tags_nodes() => return quiet("cloud.nodes.include is empty"),
            (Some(_), _) if self.idle => return quiet("the node is being deleted"),
            (Some(labels), _) => Wanted::for_node(labels, settings),
            (None, Some(claim)) if !claim.bound => return quiet("the claim is not bound"),
            (None, Some(claim)) if self.claim.as_ref() == Some(&claim.id) && claim.volume == self.name => {
                claim.wanted(settings)?
            }
            (None, Some(_)) => return quiet("the volume is not bound to this claim"),
            (None, None) => return quiet("the volume has no claim"),
        };
        let resource = self.resource.clone()?;
        let identity = self.identity();
        let elder = peers
            .into_iter()
            .filter(|peer| !peer.idle && peer.seniority() < self.seniority())
            .filter(|peer| peer.identity() == identity)
            .min_by_key(|peer| peer.seniority());
        match elder {
            Some(elder) => quiet(format!("the older {kind} {} names the same {resource}, and tags it", elder.name)),
            None => Ok((resource, wanted)),
        }
    }

    /// Timestamps have whole seconds. Within one, whoever has begun to tag goes on.
    fn seniority(&self) -> (bool, &Text, bool, &Text) {
        (self.created.is_empty(), &self.created, self.ledger.is_none(), &self.name)
    }
}

fn is_ignored(metadata: &Value) -> bool {
    metadata["annotations"][IGNORE_ANNOTATION] == "true" || metadata["labels"][IGNORE_ANNOTATION] == "true"
}

fn labels(metadata: &Value, filter: &Filter) -> Map {
    let all = metadata["labels"].as_object().into_iter().flatten();
    crate::map(all.filter(|(key, _)| filter.takes(key)).filter_map(|(key, value)| Some((key, value.as_str()?))))
}
