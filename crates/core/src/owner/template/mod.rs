//! Labels in pod templates. A template is labelled only where `owners.podTemplates` says so, and only when its workload is
//! created. After that its labels are carried forward as they are, since any change would restart the Pods.

pub mod adoption;

use crate::{
    ledger::Entries,
    owner::{
        Authorship, Fact, Facts, Need, PodTemplates, Problem, Projection, Reason, Record, Settings,
        object::wire::{Metadata, Pairs},
        source::Parent,
        well_known,
        write::{Guard, plan_labels},
    },
    plan::{self, Change, OnConflict, Plan, Want},
};

/// What to put into a pod template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Injection {
    Nothing,
    Owner,
    /// What was injected into the revision whose Pods the workload adopts.
    Adopted(Entries),
}

impl Injection {
    /// For a manifest, whose creator will send the labels itself and so cannot mind them.
    pub fn for_manifest(settings: &Settings, object: &Record) -> Self {
        if settings.config.pod_templates != PodTemplates::Never && has_own_template(object) {
            Self::Owner
        } else {
            Self::Nothing
        }
    }

    pub fn at_admission(
        settings: &Settings,
        facts: &impl Facts,
        new: &Projection,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Box<Need>> {
        if let Some(adopter) = new.adopter.as_deref().filter(|_| has_own_template(&new.record)) {
            match facts.revision(adopter) {
                Fact::Present(revision) => return Ok(Self::Adopted(adopter.lacks(revision))),
                Fact::Unfetched => return Err(Box::new(Need::Revision(adopter.clone()))),
                Fact::Broken(cause) | Fact::Unknown(cause) => {
                    let message = format!(
                        "{}: its pod template is left alone, as it may adopt Pods whose revision could not be read: {cause}",
                        adopter.id
                    );
                    problems.push(Problem { reason: Reason::UnreadableSource, message });
                    return Ok(Self::Nothing);
                }
                Fact::Absent => {}
            }
        }
        // A creator that compares the stored template with its own would restart the Pods at every sync.
        if settings.config.pod_templates == PodTemplates::KnownManagers && !new.shape.creator_tolerates {
            return Ok(Self::Nothing);
        }
        Ok(Self::for_manifest(settings, &new.record))
    }

    pub fn plan(&self, guard: &Guard<'_>) -> Option<Plan> {
        let (current, labels) = (guard.object.template()?, &guard.ownership.labels);
        match self {
            Self::Nothing => None,
            Self::Adopted(adopted) => {
                let entries = labels.in_template.iter().filter(|(key, _)| current.contains_key(*key)).chain(adopted);
                let wanted = entries.map(|(key, entry)| (key.clone(), Want::new(entry.clone(), OnConflict::Keep)));
                Some(plan::plan(current, &labels.in_template, &wanted.collect(), guard))
            }
            Self::Owner => {
                let mut by_hand = current.clone();
                by_hand.retain(|key, value| labels.in_template.get(key).is_none_or(|entry| entry.value != *value));
                // The workload's own empty value opts its template out as well.
                by_hand.extend(labels.by_hand.clone().into_iter().filter(|(_, value)| value.is_empty()));
                // A restored object's ledger may name keys of an earlier configuration, or anything else.
                let (injected, earlier): (Entries, Entries) =
                    labels.in_template.clone().into_iter().partition(|(key, _)| guard.settings.manages(key));
                let mut template = plan_labels(current, &injected, &by_hand, guard);
                template.entries.extend(earlier);
                Some(template)
            }
        }
    }
}

/// What Earmark has injected into the object's template, and what a controller has copied there from Earmark's labels.
pub fn labels_of_earmark(object: &Record, parent: &Parent, authorship: &Authorship) -> Entries {
    // A ControllerRevision has a copy of its workload's ledger, and no template.
    let (Some(spec), Ok(ledger), Some(_)) =
        (&object.spec, &object.marks.ledger, well_known::template_path(&object.id.kind))
    else {
        return Entries::new();
    };
    let mut entries = ledger.wrote.template.clone();
    for (key, value) in spec.template.iter().flatten() {
        if let Some(original) = authorship.original(key, value).filter(|_| spec.template_setters.may_be_copy(key))
            && entries.get(key).is_none_or(|entry| entry.value != *value)
        {
            entries.insert(key.clone(), original.without_provenance());
        }
    }
    if let Parent::Found(parent, _) = parent {
        entries.retain(|key, _| !parent.declares_in_template(key));
    }
    entries
}

/// Puts back the injected labels that an update drops. Any other value would make the template a new one.
pub fn carry_forward(old: &Record, new: &Record, injected: &Entries) -> Vec<Change> {
    let (Some(before), Some(after), false) = (old.template(), new.template(), new.has_controller()) else {
        return Vec::new();
    };
    let accepts =
        |key: &str, value: &str| new.spec.as_ref().is_some_and(|spec| spec.selector.accepts(key, Some(value)));
    let dropped =
        injected.iter().filter(|(key, entry)| before.get(*key) == Some(&entry.value) && !after.contains_key(*key));
    dropped
        .filter(|(key, entry)| accepts(key, &entry.value))
        .filter_map(|(key, entry)| Change::between(key, None, Some(&entry.value)))
        .collect()
}

/// Another controller's template is that controller's to compare and to roll.
pub fn has_own_template(object: &Record) -> bool {
    object.template().is_some()
        && !object.has_controller()
        && ![well_known::REPLICA_SET, well_known::REPLICATION_CONTROLLER].contains(&object.id.kind)
}

/// Whether the field manager of a new object's spec is known to tolerate labels in the template. The API
/// server enters it before admission, and takes it from the user agent if the request names none.
pub(crate) fn creator_tolerates(settings: &Settings, metadata: &Metadata<'_>) -> bool {
    let has_spec = |fields| Pairs::of(fields).is_some_and(|fields| fields.get("f:spec").is_some());
    let mut creators = metadata.managed_fields.iter().filter(|entry| has_spec(entry.fields_v1)).peekable();
    let tolerates = |manager: &str| {
        well_known::is_deployment_tool(manager)
            || settings.config.pod_template_managers.iter().any(|named| named == manager)
    };
    creators.peek().is_some() && creators.all(|entry| tolerates(&entry.manager))
}
