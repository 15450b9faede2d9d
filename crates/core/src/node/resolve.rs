//! Which rules apply to a node, and which of them gets each key.

use std::collections::BTreeSet;

use super::{
    Fault, Finding, Node, Rule, Rules, keys,
    rule::{Field, Fit},
    template::View,
};
use crate::{Map, Text, ledger::Entries};

/// The winning value for a key.
pub(super) struct Bid<'a> {
    pub rule: &'a Rule,
    pub value: Text,
}

/// What all rules together want of one node, with the trace of how that came about.
#[derive(Default)]
pub(super) struct Resolution<'a> {
    /// The label that names the pool, and the pool.
    pub pool: Option<(&'a Text, Text)>,
    pub fits: Vec<(&'a Rule, Fit)>,
    /// By [`Field`].
    pub bids: [Map<Bid<'a>>; 3],
    pub findings: Vec<(&'a Rule, Finding)>,
    /// Entries whose templates need what this node does not have.
    pub skipped: Vec<(&'a Rule, String)>,
    /// Invalid rules that are, or may be, meant for this node.
    pub suspects: Vec<&'a Rule>,
    /// The labels that stay someone else's even if a rule wants them.
    pub foreign: Map,
}

/// `recorded` is the ledger's labels, and `inherited` those that the pool annotation lists.
///
/// Rules see the node as it would be without Earmark, and not the labels that they are about to write, so applying the
/// result does not change it.
pub(super) fn resolve<'a>(
    rules: &'a Rules,
    node: &'a Node,
    recorded: &Entries,
    inherited: &BTreeSet<Text>,
) -> Resolution<'a> {
    let mut labels = node.labels.clone();
    for (key, entry) in recorded.iter() {
        if node.labels.get(key).is_none_or(|value| *value == entry.value) {
            put_back(&mut labels, key, recorded);
        }
    }
    let pool = rules.settings.pool_of(&labels).map(|(key, pool)| (key, pool.clone()));
    let is_protected = |key: &str| protection(pool.as_ref(), key).is_some();
    for key in inherited.iter().filter(|key| !is_protected(key)) {
        put_back(&mut labels, key, recorded);
    }
    labels.retain(|key, _| is_protected(key) || rules.owner(key).is_none());
    let mut view = View { name: &node.name, pool: pool.as_ref().map(|(_, pool)| pool), labels };

    // Rules that read no label take theirs first. The others then take none that a matching rule
    // reads, so that a rule that matches goes on matching, and the labels in view only get fewer.
    let all = || rules.setting.iter().map(AsRef::as_ref);
    let is_blind = |rule: &&Rule| rule.reads().next().is_none();
    let mut resolution = evaluate(all().filter(is_blind), &view, rules);
    view.labels.retain(|key, _| is_protected(key) || !resolution.wants(Field::Label, key));
    let mut unsettled = resolution.fits.len() < rules.setting.len();
    while unsettled {
        resolution = evaluate(all(), &view, rules);
        let read: BTreeSet<_> = resolution.matching().flat_map(Rule::reads).collect();
        let before = view.labels.len();
        view.labels.retain(|key, _| is_protected(key) || read.contains(key) || !resolution.wants(Field::Label, key));
        unsettled = view.labels.len() < before;
    }
    let foreign = view.labels;
    Resolution { pool, foreign, ..resolution }
}

/// Gives a label the value that Earmark replaced, or none.
fn put_back(labels: &mut Map, key: &Text, recorded: &Entries) {
    match recorded.get(key).and_then(|entry| entry.replaced.clone()) {
        Some(theirs) => labels.insert(key.clone(), theirs),
        None => labels.remove(key),
    };
}

/// Why a label that a node has is never changed or removed, if it is one of those.
fn protection(pool: Option<&(&Text, Text)>, key: &str) -> Option<&'static str> {
    if pool.is_some_and(|(label, _)| *label == key) {
        Some("it names the node's pool")
    } else {
        keys::is_kept_by_kubernetes(key).then_some("the kubelet or the cloud controller keeps it")
    }
}

/// `in_order` starts with the rule that wins every conflict.
fn evaluate<'a>(in_order: impl Iterator<Item = &'a Rule>, view: &View, rules: &Rules) -> Resolution<'a> {
    let mut resolution = Resolution::default();
    for rule in in_order {
        let fit = match rule.matcher.fit(view) {
            Fit::Yes if resolution.excludes(rule) => Fit::No("an earlier claim has the pool"),
            fit => fit,
        };
        resolution.fits.push((rule, fit));
        let mut is_suspect = rule.is_invalid() && !matches!(fit, Fit::No(_));
        for item in rule.items.iter().filter(|_| fit == Fit::Yes) {
            let about = |why: &str| format!("{} {}: {why}", item.field, item.written);
            let (key, value) = match (item.key.render(view), item.value.render(view)) {
                (Ok(key), Ok(value)) => (key, value),
                (Err(lack), _) | (_, Err(lack)) => {
                    resolution.skipped.push((rule, about(&format!("skipped, as {lack}"))));
                    continue;
                }
            };
            match item.check(&key, &value, &rules.settings) {
                Ok(key) => resolution.bid(item.field, key, Bid { rule, value }),
                Err(why) => {
                    is_suspect = true;
                    let finding = Finding { fault: Fault::Invalid, message: about(&why) };
                    resolution.findings.push((rule, finding));
                }
            }
        }
        resolution.suspects.extend(is_suspect.then_some(rule));
    }
    resolution
}

impl<'a> Resolution<'a> {
    /// Whether a matching rule has to give way to an earlier one of its kind. If so, both are told.
    fn excludes(&mut self, rule: &'a Rule) -> bool {
        let is_rival = |earlier: &&Rule| earlier.id.kind == rule.id.kind && rule.id.kind.properties().is_exclusive;
        let Some(winner) = self.matching().find(is_rival) else { return false };
        if winner.id != rule.id {
            let message = format!("{} and {} claim the same node pool, and the first wins", winner.id, rule.id);
            let finding = Finding { fault: Fault::Conflict, message };
            self.findings.extend([(winner, finding.clone()), (rule, finding)]);
        }
        true
    }

    fn bid(&mut self, field: Field, key: Text, bid: Bid<'a>) {
        let bids = &mut self.bids[field as usize];
        match bids.get(&key) {
            None => drop(bids.insert(key, bid)),
            Some(winner) if winner.value == bid.value => {}
            Some(winner) => {
                let message = format!("{field} {key}: {} sets another value, and wins", winner.rule.id);
                self.findings.push((bid.rule, Finding { fault: Fault::Conflict, message }));
            }
        }
    }

    pub fn wants(&self, field: Field, key: &str) -> bool {
        self.bids[field as usize].contains_key(key)
    }

    pub fn matching(&self) -> impl Iterator<Item = &'a Rule> {
        self.fits.iter().filter(|(_, fit)| *fit == Fit::Yes).map(|(rule, _)| *rule)
    }

    pub fn protection(&self, field: Field, key: &str) -> Option<&'static str> {
        protection(self.pool.as_ref(), key).filter(|_| field == Field::Label)
    }
}
