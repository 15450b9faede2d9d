//! From a decision to the changes of labels, pod template and annotations.

pub mod admission;
mod config_connector;
pub mod managed_fields;
pub mod removal;

use std::{hash::Hash, sync::Arc};

use crate::{
    Map, Text,
    ledger::{self, Entries, Entry, Ledger},
    owner::{
        Decision, Ownership, Problem, Reason, Record, Settings,
        source::{self, Scope},
        template::Injection,
        well_known,
    },
    plan::{self, Change, HoldReason, OnConflict, Plan, Policy, Want},
    preview::{Preview, Target},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    /// Adds what is missing, to the pod template too, and refreshes outdated copies from a template.
    Create,
    /// Only adds what is missing.
    Update,
    /// Also changes and removes what is Earmark's.
    Reconcile,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Writes {
    pub labels: Vec<Change>,
    /// The labels of the pod template.
    pub template: Vec<Change>,
    /// The ledger and the datasource.
    pub annotations: Vec<Change>,
    /// The changes that are held back, and why.
    pub problems: Vec<Problem>,
}

const LONGEST_SOURCE: usize = 63;
const SELECTED: &str = "a selector would no longer match";

pub fn plan(settings: &Settings, object: &Record, decision: &Decision, occasion: Occasion) -> Writes {
    let injection =
        if occasion == Occasion::Create { Injection::for_manifest(settings, object) } else { Injection::Nothing };
    plan_with(settings, object, decision, occasion, &injection)
}

pub(crate) fn plan_with(
    settings: &Settings,
    object: &Record,
    decision: &Decision,
    occasion: Occasion,
    injection: &Injection,
) -> Writes {
    let (Ok(before), None) = (&object.marks.ledger, decision.skip) else {
        return Writes::default();
    };
    let ownership = &decision.ownership;
    let guard = Guard { settings, object, ownership, occasion };
    let labels = plan_labels(&object.marks.labels, &ownership.labels.ours, &ownership.labels.by_hand, &guard);
    let mut ledger = before.clone();
    ledger.wrote.template.clone_from(&ownership.labels.in_template);
    ledger.wrote.passed_over.clone_from(&ownership.passed_over);

    let mut writes = Writes::default();
    writes.note_selected(&guard, "", &labels);
    for (key, entry) in &ownership.owner {
        if !ownership.labels.by_hand.contains_key(key) && config_connector::refuses(&object.id.kind, key, &entry.value)
        {
            let message = format!("{} does not get {key}={}: {}", object.id, entry.value, config_connector::REFUSAL);
            writes.problems.push(Problem { reason: Reason::UnsafeLabel, message });
        }
    }
    if let Some(template) = injection.plan(&Guard { occasion: Occasion::Update, ..guard }) {
        writes.note_selected(&guard, " in the pod template", &template);
        ledger.wrote.template =
            template.entries.iter().map(|(key, entry)| (key.clone(), entry.without_provenance())).collect();
        writes.template = template.changes;
    }
    (writes.labels, ledger.wrote.labels) = (labels.changes, labels.entries);
    writes.annotations = plan_annotations(settings, object, before, &ledger);
    writes
}

/// The service and a Team's labels go with the team: where that is another one, or cannot change, they stay out.
pub(crate) fn plan_labels(current: &Map, ours: &Entries, by_hand: &Map, guard: &Guard<'_>) -> Plan {
    let (settings, owner) = (guard.settings, &guard.ownership.owner);
    let to_want = |(key, entry): (&Text, &Entry)| (key.clone(), Want::new(entry.clone(), OnConflict::Keep));
    let mut wanted: Map<Want> = owner.iter().filter(|(key, _)| !by_hand.contains_key(*key)).map(to_want).collect();
    wanted.retain(|key, want| !config_connector::refuses(&guard.object.id.kind, key, &want.entry.value));
    // A key that has left the configuration goes, unless it may be all that still names an orphan's team.
    let may_be_orphan = !owner.contains_key(&settings.group) && guard.ownership.top.is_none();
    let stays = |(key, entry): &(&Text, &Entry)| {
        let may_outlive = entry.provenance.inherited || source::scope_of(entry) < Scope::Place;
        !settings.manages(key) && (!settings.is_complete || settings.config.sticky || (may_be_orphan && may_outlive))
    };
    wanted.extend(ours.iter().filter(stays).map(to_want));

    let group = owner.get(&settings.group).map(|entry| &entry.value);
    let is_teams =
        |entries: &Entries, key: &Text| entries.get(key).is_some_and(|entry| entry.provenance.team.is_some());
    let goes_with_team = |key: &Text| *key == settings.service || is_teams(owner, key) || is_teams(ours, key);
    if by_hand.get(&settings.group).is_some_and(|set| Some(&settings.team_name(set)) != group) {
        wanted.retain(|key, _| !goes_with_team(key));
    }
    let planned = plan::plan(current, ours, &wanted, guard);
    if !planned.held.iter().any(|held| held.change.key == settings.group) {
        return planned;
    }
    wanted.retain(|key, _| !goes_with_team(key));
    wanted.extend(ours.iter().filter(|(key, _)| goes_with_team(key)).map(to_want));
    plan::plan(current, ours, &wanted, guard)
}

/// The ledger, and the datasource that goes with its group.
pub(crate) fn plan_annotations(settings: &Settings, object: &Record, before: &Ledger, after: &Ledger) -> Vec<Change> {
    let marks = &object.marks;
    let mut changes = Vec::new();
    if after != before && is_worth_a_write(object, before, after) {
        changes.extend(Change::between(marks.ledger_key, marks.ledger_text.as_ref(), after.encode().as_ref()));
    }
    let source = |ledger: &Ledger| ledger.wrote.labels.get(&settings.group).map(datasource);
    let datasource = source(after);
    if object.keeps_own_datasource()
        && (datasource.is_some() || (source(before).is_some() && source(before) == marks.datasource))
    {
        changes.extend(Change::between(&settings.datasource, marks.datasource.as_ref(), datasource.as_ref()));
    }
    changes.extend(stray_ledger(object));
    changes
}

/// Some fields are optional, and adding those alone is not worth a write.
fn is_worth_a_write(object: &Record, before: &Ledger, after: &Ledger) -> bool {
    let mut after = after.clone();
    for (key, entry) in after.wrote.labels.iter_mut() {
        let Some(recorded) = before.wrote.labels.get(key).map(|recorded| &recorded.provenance) else { continue };
        let provenance = &mut entry.provenance;
        if recorded.by.is_none() {
            (provenance.by, provenance.deployer, provenance.inherited) = (None, None, false);
        }
        if recorded.aliased.is_none() {
            provenance.aliased = None;
        }
    }
    // The workload that controls it has the same record.
    if object.controller().is_some_and(|controller| well_known::is_workload(&controller.kind)) {
        after.wrote.template.retain(|key, _| before.wrote.template.contains_key(key));
    }
    after != *before
}

/// Anyone can edit a ledger. Copied without a bound, its source could fill a Pod's annotations.
fn datasource(entry: &Entry) -> Text {
    if entry.source.len() <= LONGEST_SOURCE { entry.source.clone() } else { Text::default() }
}

/// Whether a Team's claim, or a name that only a Team makes valid, gave the entry.
fn rests_on_team(entry: &Entry) -> bool {
    let source = source::source_of(entry);
    entry.provenance.stated.is_some() || source.is_some_and(|source| source.is_claim() || *source == source::OWN_KEY)
}

/// The Deployment controller would write it onto the ReplicaSet again after every change there.
pub(crate) fn stray_ledger(object: &Record) -> Option<Change> {
    Change::between(ledger::REPLICA_SET, object.marks.stray_ledger.then(Text::default).as_ref(), None)
}

#[derive(Clone, Copy)]
pub(crate) struct Guard<'a> {
    pub settings: &'a Settings,
    pub object: &'a Record,
    pub ownership: &'a Ownership,
    pub occasion: Occasion,
}

impl Guard<'_> {
    fn breaks_selector(&self, change: &Change) -> bool {
        let own = self.object.spec.as_ref().filter(|_| well_known::template_path(&self.object.id.kind).is_some());
        let mut selectors = own.into_iter().chain(&self.ownership.controller).map(|spec| &spec.selector);
        !selectors.all(|selector| selector.accepts(&change.key, change.to.as_deref()))
    }
}

impl Policy for Guard<'_> {
    fn veto(&self, change: &Change) -> Option<Text> {
        if self.breaks_selector(change) {
            return Some(Text::new_static(SELECTED));
        }
        let may_change = match (&change.from, self.occasion) {
            (None, _) | (_, Occasion::Reconcile) => true,
            (Some(value), Occasion::Create) => self.ownership.labels.original(&change.key, value).is_some(),
            (Some(_), Occasion::Update) => false,
        };
        (!may_change).then(|| Text::new_static("not now"))
    }
}

impl Writes {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.template.is_empty() && self.annotations.is_empty()
    }

    /// Whether they take something away that may be back in a moment, as a label is that is missing during a sync, or a
    /// Team during a restore. The reconciler then waits for `owners.grace`.
    pub fn are_a_loss(&self, settings: &Settings, object: &Record, Decision { ownership, .. }: &Decision) -> bool {
        let ours = &ownership.labels.ours;
        let is_missing = |team: &Text| !settings.teams.is_empty() && settings.teams.find(team).is_none();
        let came_from_missing_team = |change: &Change| {
            ours.get(&change.key).is_some_and(|entry| match &entry.provenance.team {
                Some(team) => is_missing(team),
                None => rests_on_team(entry) && ours.get(&settings.group).is_some_and(|team| is_missing(&team.value)),
            })
        };
        let is_loss = if let Some(team) = self.labels.iter().find(|change| change.key == settings.group) {
            // One that has no team now may have had a label that was set by hand until a moment ago.
            let had_default = ours.get(&team.key).is_some_and(|entry| source::scope_of(entry) == Scope::Anything);
            !had_default && (team.to.is_none() || ownership.is_by_default(settings))
        } else {
            // What came with a team that a person has just replaced goes at once.
            let is_replaced = ownership.labels.by_hand.contains_key(&settings.group)
                && object.marks.recorded(&settings.group).is_some();
            self.labels.iter().any(|change| change.to.is_none()) && !is_replaced
        };
        is_loss || self.labels.iter().any(came_from_missing_team)
    }

    pub fn preview(&self, object: &Record) -> Preview {
        let mut preview = Preview::new(&object.id.kind.name, &object.id.namespace, &object.id.name);
        preview.record(Target::Label, &self.labels);
        preview.record(Target::Template, &self.template);
        preview.notes.extend(self.problems.iter().map(|problem| problem.message.clone()));
        preview
    }

    pub(crate) fn note_selected(&mut self, guard: &Guard<'_>, place: &str, plan: &Plan) {
        let object = guard.object;
        for held in
            plan.held.iter().filter(|held| held.reason != HoldReason::Foreign && guard.breaks_selector(&held.change))
        {
            let message = format!("{}: {} is left as it is{place}, or {SELECTED}", object.id, held.change.key);
            self.problems.push(Problem { reason: Reason::SelectorConflict, message });
        }
    }

    /// These writes and then `later`, as one.
    pub(crate) fn then(mut self, later: Self) -> Self {
        for (first, second) in [
            (&mut self.labels, later.labels),
            (&mut self.template, later.template),
            (&mut self.annotations, later.annotations),
        ] {
            for mut change in second {
                if let Some(index) = first.iter().position(|earlier| earlier.key == change.key) {
                    change.from = first.remove(index).from;
                }
                first.extend((change.from != change.to).then_some(change));
            }
        }
        self.problems.extend(later.problems);
        self
    }

    /// What these writes are to achieve. Having to achieve the same again and again is a fight.
    pub fn aim(&self, settings: &Settings, object: &Record) -> impl Hash + use<> {
        let marks = self.applied_to(settings, object).marks;
        (object.uid, marks.labels.clone(), marks.ledger_text.clone())
    }

    /// The record as it is after these writes.
    pub fn applied_to(&self, settings: &Settings, object: &Record) -> Record {
        let mut after = object.clone();
        let marks = Arc::make_mut(&mut after.marks);
        marks.labels = plan::apply(&marks.labels, &self.labels);
        for Change { key, to, .. } in &self.annotations {
            if *key == settings.datasource {
                marks.datasource.clone_from(to);
            } else if key == marks.ledger_key {
                (marks.ledger, marks.ledger_text) = (Ledger::parse(to.as_deref()), to.clone());
            } else {
                marks.stray_ledger = false;
            }
        }
        if let Some(template) = after.spec.as_mut().and_then(|spec| Arc::make_mut(spec).template.as_mut()) {
            *template = plan::apply(template, &self.template);
        }
        after
    }
}
