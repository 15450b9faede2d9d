//! What is read from beyond an object's metadata.

use std::collections::BTreeSet;

use crate::{
    Text,
    owner::{
        Settings,
        object::managers::Setters,
        object::project::Shape,
        object::record::{ObjectId, Spec},
        object::wire::{self, Object, Pairs, Reference},
        well_known,
    },
    selector::{Operator, Requirement, Selector},
    shorten,
};

/// Of what a selector says about the owner labels.
const MOST_SELECTED: usize = 64;
const MOST_CLAIM_TEMPLATES: usize = 64;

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
        read.group = data.get(&settings.config.helm.group_key).map(wire::short_text);
        read.service = data.get(&settings.config.helm.service_key).map(wire::short_text);
    }
    if id.is_argo_cd_config_map() {
        let stated = Pairs::of(object.data).and_then(|data| data.get("installationID"));
        read.installation_id = stated.map(wire::short_text).filter(|id| !id.is_empty());
    }
    if id.kind == well_known::CLAIM {
        read.since = Some((*object.metadata.creation_timestamp).into());
    } else if id.kind == well_known::SNAPSHOT {
        read.since = Pairs::of(object.status).and_then(|status| status.get("creationTime")).map(wire::short_text);
    }
    let Some(spec) = spec else { return read };

    // A ReplicationController's selector is a plain map, as is that of some custom resources.
    let plain =
        || wire::parse(spec.get("selector")).map(|match_labels| Selector { match_labels, ..Selector::default() });
    read.selector = wire::parse(spec.get("selector")).or_else(plain).unwrap_or_default();
    read.selector.retain(&is_owners);
    read.selector = within_limit(read.selector);
    if id.kind == well_known::HELM_RELEASE {
        read.storage_namespace = spec.get("storageNamespace").map(wire::short_text).filter(|name| !name.is_empty());
    } else if id.kind == well_known::STATEFUL_SET {
        let templates: Vec<Object<'_>> = wire::parse(spec.get("volumeClaimTemplates")).unwrap_or_default();
        read.claim_templates =
            templates.iter().take(MOST_CLAIM_TEMPLATES).map(|template| shorten(&template.metadata.name)).collect();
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

/// A selector that is too large to keep becomes one that accepts no change of the labels that it mentions.
fn within_limit(selector: Selector) -> Selector {
    let listed = || selector.match_expressions.iter().flat_map(|requirement| &requirement.values);
    let is_small = selector.keys().count() + listed().count() <= MOST_SELECTED
        && listed().chain(selector.match_labels.values()).all(|value| *value == shorten(value));
    if is_small {
        return selector;
    }
    let keys: BTreeSet<&Text> = selector.keys().collect();
    let refuse = |key: &Text| Requirement { key: key.clone(), operator: Operator::In, values: Vec::new() };
    Selector { match_expressions: keys.into_iter().map(refuse).collect(), ..Selector::default() }
}

/// A Rollout of Argo Rollouts has a `workloadRef`, and a Canary of Flagger a `targetRef`.
fn named_workload(spec: &Pairs<'_>) -> Option<ObjectId> {
    let reference: Reference<'_> = wire::parse(spec.get("workloadRef").or_else(|| spec.get("targetRef")))?;
    let kind = reference.kind();
    well_known::template_path(&kind).map(|_| ObjectId::new(kind, "", shorten(&reference.name)))
}
