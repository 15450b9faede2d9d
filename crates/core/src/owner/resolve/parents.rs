//! Finds an object's parent, and resolves it.

use super::{Resolving, readable};
use crate::{
    Text,
    ledger::Entry,
    owner::{
        Certainty, Link, ObjectId, Ownership, Reason, Record, Wanted,
        object::record::Relation,
        source::{self, Depth, Lookup, Parent, Scope},
        well_known,
    },
};

/// How many readings of a claim's name are tried.
const MOST_READINGS: usize = 16;

/// Takes the first parent that has a team, else the first that there is. Beside it come the values that the controller
/// may have copied from elsewhere. The controller's selector goes into `ownership`.
pub fn find(
    object: &Record,
    depth: Depth,
    ownership: &mut Ownership,
    lookup: &mut Lookup<'_>,
) -> Resolving<(Parent, Vec<(Text, Entry)>)> {
    let (settings, stateful_set, mut parent) = (lookup.settings, stateful_set(object, lookup)?, Parent::None);
    for link in object.links.iter().chain(&stateful_set) {
        let next = follow(object, link, depth, lookup)?;
        if link.relation == Relation::Controller {
            ownership.controller_is_unknown = matches!(next, Parent::Unknown(_));
            if let Parent::Found(controller, _) = &next {
                ownership.controller.clone_from(&controller.spec);
            }
        }
        let settles = match &next {
            Parent::Found(_, theirs) => {
                theirs.incomplete || (theirs.owner.contains_key(&settings.group) && !theirs.is_by_default(settings))
            }
            other => matches!(other, Parent::Unknown(_)),
        };
        // A snapshot's claim may have given the team that its schedule lacks.
        let is_gone = link.relation == Relation::Implied && matches!(next, Parent::Gone(_));
        if settles || is_gone || !matches!(parent, Parent::Found(..)) {
            parent = next;
        }
        if settles {
            break;
        }
    }
    let named = ownership.controller.as_ref().and_then(|controller| controller.workload.as_deref());
    match named {
        Some(named) if has_owner_in_template(object) => follow_copied_template(object, named, parent, depth, lookup),
        _ => Ok((parent, Vec::new())),
    }
}

fn follow(object: &Record, link: &Link, depth: Depth, lookup: &mut Lookup<'_>) -> Resolving<Parent> {
    if lookup.passes_over(&link.id) {
        return Ok(Parent::PassedOver);
    }
    // Any custom resource may select its Pods or ReplicaSets, and its metadata does not say how.
    let may_be_selected = [well_known::POD, well_known::REPLICA_SET].contains(&object.id.kind) && lookup.is_at_start();
    let needs_selector = link.relation == Relation::Controller
        && !link.id.kind.group.is_empty()
        && (may_be_selected || has_owner_in_template(object));
    // A snapshot names its claim without a UID, and outlives it.
    let since = |record: &Record| record.spec.as_ref()?.since.clone();
    let is_snapshot_of_claim = object.id.kind == well_known::SNAPSHOT && link.id.kind == well_known::CLAIM;
    let taken = if is_snapshot_of_claim { since(object) } else { None };
    let certainty =
        if link.relation == Relation::Implied { lookup.certainty_for(object) } else { Certainty::Confirmed };
    let wanted = Wanted { id: link.id.clone(), uid: link.uid, whole: needs_selector || taken.is_some() };
    let record = match readable(lookup.object(wanted, certainty))? {
        None => return Ok(Parent::Unknown(format!("{} could not be read", link.id))),
        Some(None) => {
            if is_dangling(object, lookup, link) {
                lookup.report(Reason::MissingParent, format!("{} is named as an owner and does not exist", link.id));
            }
            return Ok(Parent::Gone(format!("{} does not exist", link.id)));
        }
        Some(Some(claim)) if taken.is_some() && since(&claim) > taken => {
            return Ok(Parent::Gone(format!("{} was created after the snapshot was taken", link.id)));
        }
        Some(Some(record)) => record,
    };
    if let Some(fault) = lookup.refuses(&record) {
        let message = format!("the owners of {} {fault}", record.id);
        lookup.report(Reason::OwnershipCycle, message.clone());
        return Ok(Parent::Gone(message));
    }
    let ownership = lookup.ownership_of(&record, if depth == Depth::Labels { Depth::All } else { depth })?;
    Ok(Parent::Found(record, Box::new(ownership)))
}

/// Whether a missing owner is someone's mistake. Stored objects outlive their owner until the garbage
/// collector gets to them, and a workload's controller may create one more just after a deletion.
fn is_dangling(object: &Record, lookup: &Lookup<'_>, link: &Link) -> bool {
    let is_being_created = lookup.is_new && object.uid.is_none();
    is_being_created && link.relation != Relation::Implied && !well_known::is_workload(&link.id.kind)
}

fn has_owner_in_template(object: &Record) -> bool {
    object.template().is_some_and(|template| !template.is_empty())
}

/// A controller such as Argo Rollouts copies the template of the workload that its resource names, with the labels that
/// Earmark injected there. That workload is then the parent, if its source says more of it than the controller's does.
fn follow_copied_template(
    object: &Record,
    named: &ObjectId,
    controller: Parent,
    depth: Depth,
    lookup: &mut Lookup<'_>,
) -> Resolving<(Parent, Vec<(Text, Entry)>)> {
    let id = ObjectId { namespace: object.id.namespace.clone(), ..named.clone() };
    let workload = match readable(lookup.named(&id, true, Certainty::Watched))? {
        None => return Ok((Parent::Unknown(format!("{id} could not be read")), Vec::new())),
        Some(Some(workload)) if lookup.refuses(&workload).is_none() => workload,
        Some(_) => return Ok((controller, Vec::new())),
    };
    let theirs = lookup.ownership_of(&workload, depth)?;
    let is_copied = |(key, entry): &(&Text, &Entry)| {
        object.template().is_some_and(|template| template.get(*key) == Some(&entry.value))
            && !workload.declares_in_template(key)
    };
    let copied = theirs.labels.in_template.iter().filter(is_copied);
    let copied: Vec<_> = copied.map(|(key, entry)| (key.clone(), source::inherit(entry))).collect();
    let scope = |of: &Ownership| of.owner.get(&lookup.settings.group).map_or(Scope::Anything, source::scope_of);
    let says_more =
        controller.ownership().is_some_and(|controller| !controller.incomplete && scope(&theirs) < scope(controller));
    Ok((if says_more && !copied.is_empty() { Parent::Found(workload, Box::new(theirs)) } else { controller }, copied))
}

/// `<claim template>-<statefulset>`, if the object is a claim with an ordinal after that.
pub fn claim_stem(object: &Record) -> Option<&str> {
    let (stem, ordinal) = object.id.name.rsplit_once('-')?;
    let is_ordinal = !ordinal.is_empty() && ordinal.bytes().all(|byte| byte.is_ascii_digit());
    (object.id.kind == well_known::CLAIM && object.is_top_level() && is_ordinal).then_some(stem)
}

/// The StatefulSet of a claim. Both names in the stem may hold dashes, so each reading is tried.
fn stateful_set(claim: &Record, lookup: &mut Lookup<'_>) -> Resolving<Option<Link>> {
    let Some(stem) = claim_stem(claim) else { return Ok(None) };
    // Asking the watch first spares the API server the wrong readings of the name.
    for certainty in [Certainty::Watched, lookup.certainty_for(claim)] {
        for (dash, _) in stem.match_indices('-').take(MOST_READINGS) {
            let (template, name) = (&stem[..dash], &stem[dash + 1..]);
            let id = ObjectId::new(well_known::STATEFUL_SET, claim.id.namespace.clone(), name);
            let has_template =
                |set: Record| set.spec.is_some_and(|set| set.claim_templates.iter().any(|has| has == template));
            // Following one that cannot be read will find it so again, and stop there.
            if readable(lookup.named(&id, true, certainty))?.is_none_or(|set| set.is_some_and(has_template)) {
                return Ok(Some(Link { id, uid: None, relation: Relation::Implied }));
            }
        }
    }
    Ok(None)
}
