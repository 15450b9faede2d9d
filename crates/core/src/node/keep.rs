//! Why a key that no rule wants may have to stay. Neither a typo nor an uninstalled chart may strip a fleet.

use std::collections::BTreeSet;

use super::{
    Listing, Node, Rule, RuleId, RuleKind, Rules, id, managed,
    resolve::{Resolution, resolve},
    rule::Field,
};
use crate::{
    Map, Text,
    ledger::{Entries, Entry, Wrote},
};

/// Everything that is known of one node before it is planned.
pub(super) struct Situation<'a> {
    pub rules: &'a Rules,
    pub resolution: Resolution<'a>,
    /// What the node has, by [`Field`].
    pub current: [Map; 3],
    /// What is still Earmark's, by [`Field`].
    pub recorded: [Entries; 3],
    /// The labels that the pool annotation lists.
    pub listed: BTreeSet<Text>,
}

impl<'a> Situation<'a> {
    pub fn new(rules: &'a Rules, node: &'a Node, wrote: &Wrote) -> Self {
        let listed = managed::listed(node, &rules.settings);
        let mut recorded = [wrote.labels.clone(), wrote.annotations.clone(), wrote.taints.clone()];
        for (_, entry) in recorded.iter_mut().flat_map(Entries::iter_mut) {
            mark_if_orphaned(entry, rules);
        }
        let mut situation = Self {
            resolution: resolve(rules, node, &wrote.labels, &listed),
            current: [node.labels.clone(), node.annotations.clone(), node.taint_map()],
            rules,
            recorded,
            listed,
        };
        // A label that Earmark lets go of comes into the rules' view, which may change what they want.
        loop {
            let before = &situation.recorded[Field::Label as usize];
            let mut labels = before.clone();
            labels.retain(|key, entry| !situation.lets_go(key, entry));
            if labels.len() == before.len() {
                return situation;
            }
            situation.resolution = resolve(rules, node, &labels, &situation.listed);
            situation.recorded[Field::Label as usize] = labels;
        }
    }

    /// Whether a label leaves the ledger while the node stays as it is.
    fn lets_go(&self, key: &str, entry: &Entry) -> bool {
        let is_wanted = self.resolution.wants(Field::Label, key);
        if self.ours(Field::Label, key).is_none() {
            return !is_wanted;
        }
        let is_given = RuleId::from_source(&entry.source).is_some_and(|id| id.kind == RuleKind::Labels)
            && self.rules.owner(key).is_none();
        !is_wanted
            && (is_given || self.resolution.protection(Field::Label, key).is_some())
            && self.doubt(Field::Label, key).is_none()
    }

    /// The ledger's entry, while the key has the value that it records.
    pub fn ours(&self, field: Field, key: &str) -> Option<&Entry> {
        let entry = self.recorded[field as usize].get(key)?;
        (self.current[field as usize].get(key) == Some(&entry.value)).then_some(entry)
    }

    /// Why it is not certain that no rule wants this key, if it is not.
    pub fn doubt(&self, field: Field, key: &str) -> Option<String> {
        let rules = self.rules;
        let unfinished = |kind: &RuleKind| rules.listing(*kind) == Listing::Unfinished;
        if let Some(kind) = RuleKind::ALL.into_iter().find(unfinished) {
            return Some(format!("the list of {} objects has not finished", kind.name()));
        }
        let entry = self.ours(field, key);
        let source = entry.and_then(|entry| RuleId::from_source(&entry.source));
        let only_listed = entry.is_none() && self.listed.contains(key);
        let is_pool_set = |rule: &Rule| rule.id.kind == RuleKind::NodePoolLabelSet;
        let may_want = |rule: &&&Rule| {
            source.as_ref() == Some(&rule.id)
                || (field == Field::Label && rule.mentions_label(key))
                || (only_listed && is_pool_set(rule))
        };
        if let Some(rule) = self.resolution.suspects.iter().find(may_want) {
            return Some(format!("{} is invalid", rule.id));
        }
        if let Some(id) = source.as_ref().filter(|id| rules.settings.ignores(id, &rules.own_namespace).is_some()) {
            return Some(format!("{id} is outside nodes.namespaces"));
        }
        if only_listed && self.resolution.pool.is_some_and(|(_, pool)| rules.ignored_pools.contains(pool)) {
            return Some("a NodePoolLabelSet for its pool is outside nodes.namespaces".into());
        }
        match entry {
            Some(entry) => id::is_orphaned(&entry.source).then(|| "its rule went with its CRD".into()),
            // As after the old chart was uninstalled, and before its objects are restored.
            None if only_listed => (!rules.setting.iter().any(|rule| is_pool_set(rule)))
                .then(|| "there is no NodePoolLabelSet at all".into()),
            None => (rules.listing(RuleKind::Labels) == Listing::Absent)
                .then(|| "the CRD of Labels is not installed".into()),
        }
    }

    /// Whether the rule that wrote this key might still beat `challenger`, if only it could be read.
    pub fn is_defended(&self, field: Field, key: &str, challenger: &Rule) -> bool {
        let source = self.ours(field, key).and_then(|entry| RuleId::from_source(&entry.source));
        source.is_some_and(|source| {
            let beats = |rule: &&Rule| rule.id == source && rule.rank() < challenger.rank();
            (self.rules.listing(source.kind) == Listing::Unfinished && !self.rules.contains(&source))
                || self.resolution.suspects.iter().any(beats)
        })
    }
}

/// The mark outlasts a restart and a new CRD, which at first has no objects. It goes when the rule is back.
fn mark_if_orphaned(entry: &mut Entry, rules: &Rules) {
    let Some(id) = RuleId::from_source(&entry.source) else { return };
    if rules.contains(&id) {
        entry.source = id.source();
    } else if rules.listing(id.kind) == Listing::Absent || rules.orphaned.contains(&id) {
        entry.source = id.orphaned_source();
    }
}
