//! What is read from beyond an object's metadata.

use crate::{
    kind::Kind,
    owner::{
        Settings,
        object::managers::Setters,
        object::project::Shape,
        object::record::{ObjectId, Spec},
        object::wire::{self, Object, Pairs, Reference},
        well_known,
    },
    selector::Selector,
};

/// `is_owners` says which label keys matter in a selector and a template.
pub(crate) fn read(
    settings: &Settings,
    id: &ObjectId,
    object: &Object<'_>,
    spec: Option<Pairs<'_>>,
    is_owners: impl Fn(&str) -> bool,
    shape: &mut Shape,
) -> Spec {
    let mut read = Spec::default();
    if id.kind == well_known::CONFIG_MAP && settings.release_described_by(&id.name).is_some() {
        let data = Pairs::of(object.data).unwrap_or_default();
        read.group = data.get(&settings.config.helm.group_key).map(wire::text);
        read.service = data.get(&settings.config.helm.service_key).map(wire::text);
    }
    if id.is_argo_cd_config_map() {
        let stated = Pairs::of(object.data).and_then(|data| data.get("installationID"));
        read.installation_id = stated.map(wire::text).filter(|id| !id.is_empty());
    }
    if id.kind == well_known::CLAIM {
        read.since = Some((*object.metadata.creation_timestamp).into());
    } else if id.kind == well_known::SNAPSHOT {
        read.since = Pairs::of(object.status).and_then(|status| status.get("creationTime")).map(wire::text);
    }
    let Some(spec) = spec else { return read };

    // A ReplicationController's selector is a plain map, as is that of some custom resources.
    let plain =
        || wire::parse(spec.get("selector")).map(|match_labels| Selector { match_labels, ..Selector::default() });
    read.selector = wire::parse(spec.get("selector")).or_else(plain).unwrap_or_default();
    read.selector.retain(&is_owners);
    if id.kind == well_known::HELM_RELEASE {
        read.storage_namespace = spec.get("storageNamespace").map(wire::text).filter(|name| !name.is_empty());
    } else if id.kind == well_known::STATEFUL_SET {
        let templates: Vec<Object<'_>> = wire::parse(spec.get("volumeClaimTemplates")).unwrap_or_default();
        read.claim_templates = templates.iter().map(|template| (*template.metadata.name).into()).collect();
    }

    let Some(path) = well_known::template_path(&id.kind) else {
        read.workload = named_workload(&spec).map(Box::new);
        return read;
    };
    let Some(template) = spec.descend(path.iter().skip(1)) else { return read };
    let metadata = template.child("metadata");
    let labels = metadata.as_ref().and_then(|metadata| metadata.child("labels"));
    (shape.template_metadata, shape.template_labels) = (metadata.is_some(), labels.is_some());
    let labels = labels.unwrap_or_default();
    if id.kind == well_known::JOB {
        let own = object.metadata.labels.as_ref().map(|own| own.to_map(|_| true)).unwrap_or_default();
        shape.labels_are_defaulted = own.is_empty() || own == labels.to_map(|_| true);
    }
    let labels = labels.to_map(&is_owners);
    let path = [path, &["metadata", "labels"]].concat();
    read.template_setters = Setters::of(&object.metadata, &path, labels.iter());
    read.template = Some(labels);
    read
}

/// A Rollout of Argo Rollouts has a `workloadRef`, and a Canary of Flagger a `targetRef`.
fn named_workload(spec: &Pairs<'_>) -> Option<ObjectId> {
    let reference: Reference<'_> = wire::parse(spec.get("workloadRef").or_else(|| spec.get("targetRef")))?;
    let kind = Kind::of(&reference.api_version, &reference.kind);
    well_known::template_path(&kind).map(|_| ObjectId::new(kind, "", &*reference.name))
}
