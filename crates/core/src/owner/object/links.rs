//! The parents that an object names.

use crate::{
    owner::{
        Settings,
        object::record::{Link, ObjectId, Relation, Uid},
        object::wire::{self, Metadata, Pairs, Reference},
        well_known,
    },
    shorten,
};

/// More ownerReferences than this are not followed.
const MOST_LINKS: usize = 16;

pub(crate) fn read(settings: &Settings, id: &ObjectId, metadata: &Metadata<'_>, spec: Option<&Pairs<'_>>) -> Vec<Link> {
    let owner = |reference: &Reference<'_>, relation| Link {
        id: ObjectId::new(reference.kind(), id.namespace.clone(), shorten(&reference.name)),
        uid: Uid::of(&reference.uid),
        relation,
    };
    let owners = &metadata.owner_references;
    let mut links: Vec<_> = match owners.iter().find(|reference| reference.controller == Some(true)) {
        Some(controller) => vec![owner(controller, Relation::Controller)],
        None => owners.iter().take(MOST_LINKS).map(|reference| owner(reference, Relation::Owner)).collect(),
    };
    // The schedule that made a snapshot may well serve many teams.
    if links.is_empty() || well_known::is_snapshot(&id.kind) {
        links.extend(implied(settings, id, metadata, spec));
    }
    links
}

/// The parents that an annotation or the spec names.
fn implied(settings: &Settings, id: &ObjectId, metadata: &Metadata<'_>, spec: Option<&Pairs<'_>>) -> Vec<Link> {
    let implied = |kind, namespace: &str, name: &str, uid| Link {
        id: ObjectId::new(kind, shorten(namespace), shorten(name)),
        uid,
        relation: Relation::Implied,
    };
    // Without a UID the object is only reserved for one of that name.
    let bound_to = |kind, field| {
        let reference = wire::parse::<Reference<'_>>(spec?.get(field))?;
        Some(implied(kind, &reference.namespace, &reference.name, Some(Uid::of(&reference.uid)?)))
    };
    let ingress = metadata.whole_annotation(&settings.config.ingress_annotation).and_then(|claim| {
        claim.split_once('/').map(|(namespace, name)| implied(well_known::INGRESS, namespace, name, None))
    });
    let other = if id.kind == well_known::SECRET {
        metadata
            .annotation(well_known::CERTIFICATE_NAME)
            .map(|name| implied(well_known::CERTIFICATE, &id.namespace, &name, None))
    } else if id.kind == well_known::CHECKPOINT {
        let name = spec.and_then(|spec| spec.get("vpaObjectName"));
        name.map(|name| implied(well_known::AUTOSCALER, &id.namespace, &wire::text(name), None))
    } else if id.kind == well_known::VOLUME {
        bound_to(well_known::CLAIM, "claimRef")
    } else if id.kind == well_known::SNAPSHOT_CONTENT {
        bound_to(well_known::SNAPSHOT, "volumeSnapshotRef")
    } else if id.kind == well_known::SNAPSHOT {
        let name = spec.and_then(|spec| spec.child("source")?.get("persistentVolumeClaimName"));
        name.map(|name| implied(well_known::CLAIM, &id.namespace, &wire::text(name), None))
    } else {
        None
    };
    ingress.into_iter().chain(other).collect()
}
