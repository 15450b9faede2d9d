//! Taking owner labels away again.

use crate::{
    Map, Text, label,
    ledger::{self, Entries},
    owner::{
        Decision, Occasion, Record, Settings, Skip, Writes, template, well_known,
        write::{Guard, plan_annotations},
    },
    plan::{self, Change, Plan, Policy},
};

/// What `earmark remove` takes away.
#[derive(Clone, Debug, Default)]
pub struct Removal {
    /// Only from objects of this group.
    pub group: Option<Text>,
    /// Only these labels, whether or not the configuration still names them. Empty means all.
    pub keys: Vec<label::Key>,
    /// Also the group and service labels that someone else set.
    pub by_hand: bool,
    /// Also what was injected into pod templates, which restarts the Pods.
    pub templates: bool,
}

struct Removing<'a> {
    guard: Guard<'a>,
    by_hand: bool,
    removal: &'a Removal,
}

impl Policy for Removing<'_> {
    fn veto(&self, change: &Change) -> Option<Text> {
        self.guard.veto(change)
    }

    fn claims(&self, key: &str) -> bool {
        let settings = self.guard.settings;
        self.by_hand && self.removal.takes(key) && (key == settings.group || key == settings.service)
    }
}

impl Removal {
    pub fn plan(&self, settings: &Settings, object: &Record, decision: &Decision) -> Writes {
        let marks = &object.marks;
        let (Ok(before), None | Some(Skip::Full | Skip::KindNotLabelled)) = (&marks.ledger, decision.skip) else {
            return Writes::default();
        };
        let group =
            marks.labels.get(&settings.group).or(before.wrote.template.get(&settings.group).map(|entry| &entry.value));
        if self.group.as_ref().is_some_and(|wanted| group != Some(wanted)) {
            return Writes::default();
        }
        let ownership = &decision.ownership;
        let guard = Guard { settings, object, ownership, occasion: Occasion::Reconcile };
        let (mut writes, mut ledger) = (Writes::default(), before.clone());

        let labels =
            self.take_from(&marks.labels, &ownership.labels.ours, &mut ledger.wrote.labels, guard, self.by_hand);
        writes.note_selected(&guard, "", &labels);
        writes.labels = labels.changes;
        let is_injected = template::has_own_template(object);
        let injected = if is_injected { ownership.labels.in_template.clone() } else { Entries::new() };
        // While the template keeps its labels, the ledger has to say whose they are.
        ledger.wrote.template.retain(|key, _| !self.takes(key));
        ledger.wrote.template.extend(injected.into_iter().filter(|(key, _)| self.takes(key)));
        // A Job's template cannot change.
        if let Some(current) =
            object.template().filter(|_| self.templates && is_injected && object.id.kind != well_known::JOB)
        {
            writes.template = self
                .take_from(current, &ownership.labels.in_template, &mut ledger.wrote.template, guard, false)
                .changes;
        }
        // Fields that this release does not know go with the last label.
        if self.keys.is_empty() && ledger.wrote.labels.is_empty() && ledger.wrote.template.is_empty() {
            ledger = ledger::Ledger::default();
        }
        if ledger == *before && writes.is_empty() && !self.keys.is_empty() {
            return writes;
        }
        writes.annotations = plan_annotations(settings, object, before, &ledger);

        let loses_group = writes.labels.iter().any(|change| change.key == settings.group)
            || !marks.labels.contains_key(&settings.group);
        if loses_group && object.keeps_own_datasource() {
            writes.annotations.retain(|change| change.key != settings.datasource);
            writes.annotations.extend(Change::between(&settings.datasource, marks.datasource.as_ref(), None));
        }
        writes
    }

    fn takes(&self, key: &str) -> bool {
        self.keys.is_empty() || self.keys.iter().any(|taken| **taken == *key)
    }

    /// Plans the removal from one map of labels, and updates the `section` of the ledger that records it.
    fn take_from(&self, current: &Map, ours: &Entries, section: &mut Entries, guard: Guard<'_>, by_hand: bool) -> Plan {
        let mut taken = ours.clone();
        taken.retain(|key, _| self.takes(key));
        let plan = plan::plan(current, &taken, &Map::new(), &Removing { guard, by_hand, removal: self });
        section.retain(|key, _| !self.takes(key));
        section.extend(plan.entries.clone());
        plan
    }
}

/// Removes from a ReplicaSet the copies of annotations that its Deployment no longer has. The Deployment
/// controller adds and changes such copies and never deletes one, so this must follow the Deployment's removal.
pub fn plan_copy_removal(settings: &Settings, replica_set: &Record, deployment: &Record) -> Writes {
    let (copies, originals) = (&replica_set.marks, &deployment.marks);
    let ledger = (copies.copied_ledger && originals.ledger_text.is_none()).then(Text::default);
    let datasource = copies.datasource.as_ref().filter(|_| originals.datasource.is_none());
    let changes = [
        Change::between(ledger::OWNERS, ledger.as_ref(), None),
        Change::between(&settings.datasource, datasource, None),
    ];
    Writes { annotations: changes.into_iter().flatten().collect(), ..Writes::default() }
}
