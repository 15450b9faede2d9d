//! Which Argo CD Application tracks an object.

use std::sync::Arc;

use super::{Lookup, Reading};
use crate::{
    Text,
    owner::{Certainty, ObjectId, Record, Settings, Spec, well_known},
};

/// The Application's namespace, unless that is Argo CD's own, and its name. It may well live in another cluster.
pub fn tracked_by<'o>(settings: &Settings, object: &'o Record) -> Option<(Option<&'o str>, &'o str)> {
    let by_label = || object.marks.label(settings.config.argocd.instance_label.as_deref()?);
    let tracked = object.marks.tracking.as_ref().map(|tracking| &tracking.application).or_else(by_label)?;
    Some(tracked.split_once('_').map_or((None, tracked), |(namespace, name)| (Some(namespace), name)))
}

/// Where the Application would be in this cluster, if its instance of Argo CD is known.
pub fn application(object: &Record, lookup: &mut Lookup<'_>) -> Reading<Option<ObjectId>> {
    let Some((namespace, name)) = tracked_by(lookup.settings, object) else { return Ok(None) };
    let namespace = match namespace {
        Some(namespace) if object.marks.installation_id.is_none() => Some(namespace.into()),
        _ => instance(object, lookup)?.map(|instance| namespace.map_or(instance, Text::new)),
    };
    Ok(namespace.map(|namespace| ObjectId::new(well_known::APPLICATION, namespace, name)))
}

/// The namespace of the instance of Argo CD whose `installationID` is the object's. As for Argo CD
/// itself, an object without one belongs to an instance without one.
fn instance(object: &Record, lookup: &mut Lookup<'_>) -> Reading<Option<Text>> {
    let wanted = &object.marks.installation_id;
    let configured = Text::new(&lookup.settings.config.argocd.namespace);
    if read_config_map(lookup, &configured)?.and_then(|data| data.installation_id.clone()) == *wanted {
        return Ok(Some(configured));
    }
    let mut matching = Vec::new();
    for namespace in lookup.argo_cd_namespaces()? {
        if read_config_map(lookup, &namespace)?.is_some_and(|data| data.installation_id == *wanted) {
            matching.push(namespace);
        }
    }
    Ok(matching.pop().filter(|_| matching.is_empty()))
}

fn read_config_map(lookup: &mut Lookup<'_>, namespace: &Text) -> Reading<Option<Arc<Spec>>> {
    let id = ObjectId::new(well_known::CONFIG_MAP, namespace.clone(), well_known::ARGO_CD_CONFIG_MAP);
    Ok(lookup.named(&id, true, Certainty::Watched)?.and_then(|record| record.spec))
}
