//! The answer to an admission review.

use super::{managed_fields, plan_with, stray_ledger};
use crate::{
    Text,
    ledger::Ledger,
    owner::{
        Facts, Need, Occasion, Ownership, Problem, Projection, Record, ResolveOptions, Settings, Skip, Workloads,
        Writes, plan, resolve, smallest_fix,
        template::{self, Injection},
        well_known,
    },
    patch::JsonPatch,
    plan::Change,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Admission {
    pub patch: Option<Vec<u8>>,
    /// For the user. Anyone may call the webhook, so these say nothing of other objects.
    pub warnings: Vec<String>,
    /// For the log.
    pub problems: Vec<Problem>,
}

const NEW_OBJECT: ResolveOptions = ResolveOptions { is_new: true, with_trace: false, with_claims: false };

pub fn admit_create(
    settings: &Settings,
    facts: &impl Facts,
    new: &Projection,
    api_version: &str,
) -> Result<Admission, Box<Need>> {
    let object = &new.record;
    let skip = Skip::of(settings, object);
    let is_workload = object.is_top_level_workload(&settings.workloads);
    if skip.is_some_and(Skip::is_out_of_scope) || (skip == Some(Skip::KindNotLabelled) && !is_workload) {
        return Ok(Admission::default());
    }
    let mut decision = resolve(settings, facts, object, NEW_OBJECT)?;
    let injection = Injection::at_admission(settings, facts, new, &mut decision.problems)?;
    let mut writes = plan_with(settings, object, &decision, Occasion::Create, &injection);
    let mut problems = decision.problems;
    problems.append(&mut writes.problems);

    // The API server gives a Job without labels its template's very map, and after admission adds
    // the Job's name and UID to it. A patch parts the two, unless it leaves the Job without labels.
    let targets =
        |changes: &[Change]| changes.iter().map(|change| (change.key.clone(), change.to.clone())).collect::<Vec<_>>();
    let is_labelled_through_template = targets(&writes.labels) == targets(&writes.template);
    if new.shape.labels_are_defaulted && !is_labelled_through_template && settings.config.reconcile {
        writes = Writes::default();
    }
    let mut entries = Vec::new();
    if writes.annotations.iter().any(|change| change.key == object.marks.ledger_key && change.to.is_some()) {
        entries.extend(managed_fields::ledger_entry(object, api_version));
    }
    let is_in_scope = !decision.skip.is_some_and(Skip::is_out_of_scope);
    let has_label = object.marks.labels.contains_key(&settings.group)
        || writes.labels.iter().any(|change| change.key == settings.group);
    let is_enforced = !object.has_controller() && Workloads::is_enforced(&settings.config, &object.id.kind);
    if is_in_scope
        && is_enforced
        && !has_label
        && !new.shape.is_marked_as_owned
        && decision.ownership.group(settings).is_some()
    {
        entries.push(managed_fields::owned_entry(api_version));
    }
    let mut patch = JsonPatch::default();
    let is_patched = !writes.is_empty() || !entries.is_empty();
    if new.shape.labels_are_defaulted && is_patched && targets(&writes.labels) == targets(&writes.template) {
        writes.labels.clear();
        if new.shape.labels {
            patch.remove("/metadata/labels");
        }
    }
    managed_fields::enter(&mut patch, object, &entries);
    let warnings = warnings(settings, object, decision.skip, &decision.ownership);
    Ok(Admission { patch: json_patch(patch, new, &writes), warnings, problems })
}

/// Puts back what the update drops of Earmark's. New labels in someone's update trip their
/// validators and RBAC checks, so those are left to the reconciler if there is one.
pub fn admit_update(
    settings: &Settings,
    facts: &impl Facts,
    old: &Record,
    new: &Projection,
) -> Result<Admission, Box<Need>> {
    let (Ok(ledger), Ok(_)) = (&old.marks.ledger, &new.record.marks.ledger) else {
        return Ok(Admission::default());
    };
    let mut ledger = ledger.clone();
    let skip = Skip::of(settings, &new.record);
    if ledger.is_empty() && old.marks.datasource.is_some() && old.keeps_own_datasource() && skip.is_none() {
        let adopted = resolve(settings, facts, old, ResolveOptions::default())?.ownership;
        (ledger.wrote.labels, ledger.wrote.template) = (adopted.labels.ours, adopted.labels.in_template);
    }
    let mut writes =
        Writes { template: template::carry_forward(old, &new.record, &ledger.wrote.template), ..Writes::default() };
    let mut admission = Admission::default();
    match skip {
        None | Some(Skip::KindNotLabelled) => {
            restore(settings, old, &new.record, &ledger, &mut writes);
            let object = writes.applied_to(settings, &new.record);
            let may_warn = object.is_top_level_workload(&settings.workloads)
                && (settings.config.warn_unowned || settings.lists_teams());
            if may_warn || !settings.config.reconcile {
                let decision = resolve(settings, facts, &object, NEW_OBJECT)?;
                if !settings.config.reconcile {
                    writes = writes.then(plan(settings, &object, &decision, Occasion::Update));
                }
                admission.warnings = warnings(settings, &object, decision.skip, &decision.ownership);
                admission.problems = decision.problems;
            }
        }
        // Without the ledger, the next update would drop the template's labels and restart the Pods.
        Some(Skip::Ignored | Skip::Kind | Skip::Namespace) if !ledger.wrote.template.is_empty() => {
            writes.annotations.extend(restore_ledger(old, &new.record));
        }
        Some(_) => {}
    }
    admission.patch = json_patch(JsonPatch::default(), new, &writes);
    Ok(admission)
}

fn restore(settings: &Settings, old: &Record, new: &Record, ledger: &Ledger, writes: &mut Writes) {
    let was_ours = |key: &str| {
        let entry = ledger.wrote.labels.get(key)?;
        (old.marks.labels.get(key) == Some(&entry.value) && !old.marks.setters.declares(key)).then_some(&entry.value)
    };
    // An old export brings Earmark's own earlier value, with the ledger that says so.
    let is_replaced = |key: &str| {
        let recorded = new.marks.recorded(key);
        new.marks.labels.get(key).is_some_and(|value| {
            let is_exported = recorded.is_some_and(|entry| entry.value == *value) && !new.marks.setters.declares(key);
            Some(value) != old.marks.labels.get(key) && !is_exported
        })
    };
    let group_is_replaced = is_replaced(&settings.group);
    for key in ledger.wrote.labels.keys().filter(|key| !is_replaced(key)) {
        if let Some(value) = was_ours(key).filter(|_| !(group_is_replaced && *key == settings.service)) {
            writes.labels.extend(Change::between(key, new.marks.labels.get(key), Some(value)));
        }
    }
    writes.annotations.extend(restore_ledger(old, new));
    if was_ours(&settings.group).is_some()
        && !group_is_replaced
        && new.keeps_own_datasource()
        && old.marks.datasource.is_some()
    {
        writes.annotations.extend(Change::between(
            &settings.datasource,
            new.marks.datasource.as_ref(),
            old.marks.datasource.as_ref(),
        ));
    }
    writes.annotations.extend(stray_ledger(new));
}

fn warnings(settings: &Settings, object: &Record, skip: Option<Skip>, ownership: &Ownership) -> Vec<String> {
    let key = &settings.group;
    let warning = match ownership.group(settings) {
        _ if !object.is_top_level_workload(&settings.workloads) => None,
        _ if !matches!(skip, None | Some(Skip::KindNotLabelled)) => None,
        Some(group) if !settings.is_valid_group(group) => {
            Some(format!("{key}={group} is not one of this cluster's teams{}", settings.case_hint(group)))
        }
        None if settings.config.warn_unowned && !ownership.incomplete => {
            Some(format!("{} has no owner: {}", object.id, smallest_fix(settings, object)))
        }
        _ => None,
    };
    warning.into_iter().collect()
}

/// `rollout undo` brings an old copy of the ledger back from the ReplicaSet.
fn restore_ledger(old: &Record, new: &Record) -> Option<Change> {
    let stored = old.marks.ledger_text.as_ref().filter(|_| old.marks.ledger_key == new.marks.ledger_key)?;
    let extended = with_new_labels(old, new);
    let restored = extended.as_ref().unwrap_or(stored);
    Change::between(old.marks.ledger_key, new.marks.ledger_text.as_ref(), Some(restored))
}

/// The stored ledger with the labels that an earlier invocation added to this very update, if it did.
fn with_new_labels(old: &Record, new: &Record) -> Option<Text> {
    let recorded = new.marks.ledger.as_ref().ok()?.wrote.labels.iter();
    let mut added = recorded
        .filter(|(key, entry)| !old.marks.labels.contains_key(*key) && new.marks.labels.get(*key) == Some(&entry.value))
        .peekable();
    added.peek()?;
    let mut ledger = old.marks.ledger.clone().ok()?;
    ledger.wrote.labels.extend(added.map(|(key, entry)| (key.clone(), entry.clone())));
    ledger.encode()
}

fn json_patch(mut patch: JsonPatch, object: &Projection, writes: &Writes) -> Option<Vec<u8>> {
    let shape = object.shape;
    patch.change_map("/metadata/labels", shape.labels, &writes.labels);
    patch.change_map("/metadata/annotations", shape.annotations, &writes.annotations);
    if let Some(path) = well_known::template_path(&object.record.id.kind).filter(|_| !writes.template.is_empty()) {
        let metadata = format!("/{}/metadata", path.join("/"));
        if !shape.template_metadata {
            patch.add(&metadata, &serde_json::Map::new());
        }
        patch.change_map(&format!("{metadata}/labels"), shape.template_labels, &writes.template);
    }
    patch.finish()
}
