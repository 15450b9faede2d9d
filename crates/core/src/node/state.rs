//! What is known of one node before it is planned: what it has, who wrote that, and what the rules want.

use std::collections::BTreeSet;

use super::{
    Listing, Node, Rule, RuleId, RuleKind, Rules, id, pool_annotation,
    removal_guard::reason_to_keep,
    resolve::{Resolution, resolve},
    rule::Field,
};
use crate::{
    Map, Text,
    ledger::{Entries, Entry, Wrote},
};

pub(super) struct NodeState<'a> {
    pub rules: &'a Rules,
    pub resolution: Resolution<'a>,
    /// What the node has, by [`Field`].
    pub current: [Map; 3],
    /// What is still Earmark's, by [`Field`].
    pub recorded: [Entries; 3],
    /// The labels that the pool annotation lists. Earmark takes them over, whatever their values.
    pub inherited: BTreeSet<Text>,
}

/// Who wrote a key, as far as the node's records say.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Author {
    /// Earmark wrote it. The rule is `None` if this release cannot read the ledger's source.
    Ledger {
        rule: Option<RuleId>,
        is_orphaned: bool,
    },
    /// It was written for the node's pool, and no record names the rule.
    Inherited,
    Unrecorded,
}

impl Author {
    pub fn rule(&self) -> Option<&RuleId> {
        match self {
            Self::Ledger { rule, .. } => rule.as_ref(),
            Self::Inherited | Self::Unrecorded => None,
        }
    }

    /// The Team whose claim wrote it.
    pub fn team(&self) -> Option<&Text> {
        self.rule().filter(|rule| rule.kind == RuleKind::Team).map(|rule| &rule.name)
    }
}

impl<'a> NodeState<'a> {
    pub fn new(rules: &'a Rules, node: &'a Node, wrote: &Wrote) -> Self {
        let inherited = pool_annotation::read(node, &rules.settings);
        let mut recorded = [wrote.labels.clone(), wrote.annotations.clone(), wrote.taints.clone()];
        for (_, entry) in recorded.iter_mut().flat_map(Entries::iter_mut) {
            mark_if_orphaned(entry, rules, &wrote.crds);
        }
        let mut state = Self {
            resolution: resolve(rules, node, &wrote.labels, &inherited),
            current: [node.labels.clone(), node.annotations.clone(), node.taint_map()],
            rules,
            recorded,
            inherited,
        };
        // Rules can match on a label once it has left the ledger, which may change what they want.
        loop {
            let before = &state.recorded[Field::Label as usize];
            let mut labels = before.clone();
            labels.retain(|key, _| !state.is_released(key));
            if labels.len() == before.len() {
                return state;
            }
            state.resolution = resolve(rules, node, &labels, &state.inherited);
            state.recorded[Field::Label as usize] = labels;
        }
    }

    /// A key counts as Earmark's only while it has the value that the ledger records.
    pub fn author(&self, field: Field, key: &str) -> Author {
        let value = self.current[field as usize].get(key);
        match self.recorded[field as usize].get(key) {
            Some(Entry { value: written, source, .. }) if Some(written) == value => {
                let rule = RuleId::from_source(source);
                let is_of_team = rule.as_ref().is_some_and(|rule| rule.kind == RuleKind::Team);
                Author::Ledger { rule, is_orphaned: !is_of_team && id::is_orphaned(source) }
            }
            _ if field == Field::Label && self.inherited.contains(key) => Author::Inherited,
            _ => Author::Unrecorded,
        }
    }

    /// Someone else's value, which Earmark's is standing in for.
    pub fn replaced(&self, field: Field, key: &str) -> Option<&Text> {
        let entry = self.recorded[field as usize].get(key)?;
        entry.replaced.as_ref().filter(|_| self.current[field as usize].get(key) == Some(&entry.value))
    }

    /// Why a key that no rule wants is never taken back, if it is one of those.
    pub fn protection_from_withdrawal(&self, field: Field, key: &str) -> Option<&'static str> {
        // The value that names the pool is then the one to put back.
        if self.replaced(field, key).is_some() { None } else { self.resolution.protection(field, key) }
    }

    /// Whether the key would stay on the node if `rule`, which sets it, stopped wanting it.
    pub fn outlives(&self, key: &str, rule: &RuleId) -> bool {
        !rule.kind.properties().takes_back && self.rules.owner(key).is_none()
    }

    /// Whether the rule that wrote this key might still beat `challenger`, if only it could be read.
    pub fn writer_may_outrank(&self, field: Field, key: &str, challenger: &Rule) -> bool {
        let author = self.author(field, key);
        let Some(writer) = author.rule() else { return false };
        let is_not_listed_yet = self.rules.listing(writer.kind) == Listing::Unfinished && !self.rules.contains(writer);
        let invalid = self.resolution.suspects.iter().find(|rule| rule.id == *writer);
        is_not_listed_yet || invalid.is_some_and(|rule| rule.rank() < challenger.rank())
    }

    /// Whether a label in the ledger leaves it, while the node stays as it is.
    fn is_released(&self, key: &str) -> bool {
        if self.resolution.wants(Field::Label, key) {
            return false;
        }
        // If someone else has changed or removed it, there is nothing to take back.
        let Author::Ledger { rule, .. } = self.author(Field::Label, key) else { return true };
        let stays = rule.is_some_and(|rule| self.outlives(key, &rule))
            || self.protection_from_withdrawal(Field::Label, key).is_some();
        stays && reason_to_keep(self, Field::Label, key).is_none()
    }
}

/// The mark outlasts a restart and a new CRD, which at first has no objects. It goes when the rule is back.
fn mark_if_orphaned(entry: &mut Entry, rules: &Rules, crds: &Map) {
    // Teams need no mark: while there is none nothing is taken back, and once they return the grace covers the rest.
    let Some(id) = RuleId::from_source(&entry.source).filter(|id| id.kind != RuleKind::Team) else { return };
    if rules.contains(&id) {
        entry.source = id.source();
    } else if rules.went_with_crd(&id, crds.get(id.kind.name())) {
        entry.source = id.orphaned_source();
    }
}
