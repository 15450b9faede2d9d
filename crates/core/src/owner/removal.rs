//! Taking owner labels away again.

use super::{Decision, Occasion, Record, Settings, Skip, Standing, Writes, known, writes::Guard};
use crate::{
    Map, Text,
    plan::{self, Change, Policy},
};

/// What `earmark remove` takes away.
#[derive(Clone, Debug, Default)]
pub struct Removal {
    /// Only from objects of this group.
    pub group: Option<Text>,
    /// Also the group and service labels that someone else set.
    pub by_hand: bool,
    /// Also what was injected into pod templates, which restarts the Pods.
    pub templates: bool,
}

struct Removing<'a> {
    guard: Guard<'a>,
    by_hand: bool,
}

impl Policy for Removing<'_> {
    fn veto(&self, change: &Change) -> Option<Text> {
        self.guard.veto(change)
    }

    fn claims(&self, key: &str) -> bool {
        self.by_hand && (key == self.guard.settings.group || key == self.guard.settings.service)
    }
}

impl Settings {
    pub fn plan_removal(&self, object: &Record, decision: &Decision, removal: &Removal) -> Writes {
        let marks = &object.marks;
        let (Ok(before), None | Some(Skip::Full)) = (&marks.ledger, decision.skip) else {
            return Writes::default();
        };
        let group = marks.labels.get(&self.group).or(before.wrote.template.get(&self.group).map(|entry| &entry.value));
        if removal.group.as_ref().is_some_and(|wanted| group != Some(wanted)) {
            return Writes::default();
        }
        // What the sources say does not matter here, so neither does one that could not be read.
        let mut standing: Standing = decision.standing.clone();
        standing.incomplete = false;
        let guard = Guard { settings: self, object, standing: &standing, occasion: Occasion::Reconcile };
        let labels =
            plan::plan(&marks.labels, &standing.ours, &Map::new(), &Removing { guard, by_hand: removal.by_hand });

        let mut writes = Writes::default();
        writes.note_selected(object, "", &labels);
        let mut ledger = before.clone();
        // While the template keeps its labels, the ledger has to say whose they are.
        ledger.wrote.template.clone_from(&standing.injected);
        // A Job's template cannot change.
        if let Some(current) = object.template().filter(|_| removal.templates && object.id.kind != known::JOB) {
            let template = plan::plan(current, &standing.injected, &Map::new(), &guard);
            (writes.template, ledger.wrote.template) = (template.changes, template.entries);
        }
        (writes.labels, ledger.wrote.labels) = (labels.changes, labels.entries);
        writes.annotations = self.plan_annotations(object, before, &ledger);

        let loses_group =
            writes.labels.iter().any(|change| change.key == self.group) || !marks.labels.contains_key(&self.group);
        if loses_group && object.keeps_own_datasource() {
            writes.annotations.retain(|change| change.key != self.datasource);
            writes.annotations.extend(Change::between(&self.datasource, marks.datasource.as_ref(), None));
        }
        writes
    }
}
