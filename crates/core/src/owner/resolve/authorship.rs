//! Which of an object's labels are Earmark's: those in its ledger, copies of those, and those that
//! owner-label-injector left. All others were set by hand.

use crate::{
    Text,
    ledger::{Entries, Entry},
    owner::{
        Authorship, Reason, Record, Settings,
        source::{self, Lookup, Parent, Subject},
        template,
    },
};

/// `originals` are further values that the object's controller may have copied.
pub fn of(settings: &Settings, object: &Record, parent: &Parent, mut originals: Vec<(Text, Entry)>) -> Authorship {
    if let Parent::Found(record, parent) = parent {
        let above = &parent.labels;
        let inherit = |(key, entry): (&Text, &Entry)| (key.clone(), source::inherit(entry));
        // Kubernetes' own controllers copy only the template. An operator may copy any label, down through several levels.
        if record.template().is_some() {
            originals
                .extend(above.in_template.iter().filter(|(key, _)| !record.declares_in_template(key)).map(inherit));
        } else if !object.is_made_by_hand() {
            originals.extend(above.ours.iter().map(inherit).chain(above.originals.iter().cloned()));
        }
    }
    let mut authorship = Authorship { originals, ..Authorship::default() };
    let marks = &object.marks;
    // No ledger remembers a copy on a kind that is not labelled, so there it is known by its key alone.
    let has_old_copies = object.has_controller() && !settings.config.labels_kind(&object.id.kind);
    for (key, value) in &marks.labels {
        let recorded = marks.recorded(key).filter(|entry| entry.value == *value && !marks.setters.declares(key));
        let by_key = || authorship.originals.iter().find(|(of, _)| has_old_copies && of == key).map(|(_, entry)| entry);
        let copied = authorship.original(key, value).or_else(by_key).filter(|_| marks.setters.may_be_copy(key));
        if let Some(mut entry) = recorded.or(copied).cloned() {
            entry.value.clone_from(value);
            authorship.ours.insert(key.clone(), entry);
        } else if settings.manages(key) {
            authorship.by_hand.insert(key.clone(), value.clone());
        }
    }
    authorship.in_template = template::labels_of_earmark(object, parent, &authorship);
    authorship
}

/// owner-label-injector kept no ledger, but left a datasource annotation, often an empty one. `earmark plan` writes one
/// too, into manifests that someone then applies, and a ControllerRevision gets a copy of its workload's.
pub fn may_be_injectors(
    settings: &Settings,
    Subject { object, parent, .. }: &Subject<'_>,
    labels: &Authorship,
) -> bool {
    let is_applied =
        |object: &Record| object.marks.datasource.is_some() && object.marks.setters.declares(&settings.group);
    object.marks.datasource.is_some()
        && labels.by_hand.get(&settings.group).is_some_and(|team| !team.is_empty())
        && object.keeps_own_datasource()
        && !is_applied(object)
        && !matches!(parent, Parent::Found(parent, _) if is_applied(parent))
}

/// Takes over the labels beside a datasource annotation if they equal what is `offered`. Others may be a person's correction.
/// That also mends a ledger that `rollout undo` has set back while Earmark was down.
pub fn adopt(object: &Record, offered: &Entries, labels: &mut Authorship, lookup: &mut Lookup<'_>) {
    let settings = lookup.settings;
    let Some(team) = labels.by_hand.get(&settings.group).cloned() else { return };
    if offered.get(&settings.group).is_none_or(|entry| entry.value != settings.team_name(&team)) {
        if object.marks.recorded(&settings.group).is_none() {
            let message = "has a datasource annotation, but differs from its source, so it counts as set by hand";
            lookup.report(Reason::NotAdopted, format!("{}: {}={team} {message}", object.id, settings.group));
        }
        return;
    }
    for key in [&settings.group, &settings.service] {
        let (Some(source), Some(value)) = (offered.get(key), labels.by_hand.get(key)) else { continue };
        if object.marks.setters.declares(key) || (*key == settings.service && source.value != *value) {
            continue;
        }
        let mut entry = source.clone();
        entry.value = value.clone();
        if !object.has_controller() && object.template().is_some_and(|template| template.get(key) == Some(value)) {
            labels.in_template.try_insert(key.clone(), entry.without_provenance());
        }
        labels.by_hand.remove(key);
        labels.ours.insert(key.clone(), entry);
    }
    lookup.say(|| format!("adopts {}={team}, which has a datasource annotation and equals its source", settings.group));
}
