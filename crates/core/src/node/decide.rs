//! Plans a node's labels, annotations and taints, and the records that go with them.

use std::collections::BTreeSet;

use super::{
    Decision, Entry, Fault, Finding, Node, RuleId, Rules, Settings, grace, keys, pool_annotation,
    removal_guard::reason_to_keep,
    resolve::Bid,
    rule::Field,
    state::{Author, NodeState},
};
use crate::{
    Map, Text,
    ledger::{self, Ledger, Wrote},
    plan::{self, Change, Held, HoldReason, OnConflict, Plan, Policy, Want, plan},
};

/// The API server's limit for all annotations together, less some room for other writers.
const ANNOTATION_BYTES: usize = (256 - 4) << 10;
const NO_ROOM: &str = "the node's annotations would come too close to their limit of 256 KiB";

/// The reason, if there is one, why a change cannot be made now although it is right.
pub(super) type Restriction<'a> = &'a dyn Fn(Field, &Change) -> Option<&'static str>;

/// What to write so that `node` is as `rules` want it.
pub fn decide(rules: &Rules, node: &Node) -> Decision {
    decide_within(rules, node, &|_, _| None)
}

/// The same, but the `held` entries stay as they are on the node, so that one that a validator refuses
/// does not hold back the others. The rule that wants a held entry gets a finding.
pub fn decide_without(rules: &Rules, node: &Node, held: &[Entry]) -> Decision {
    decide_within(rules, node, &|field, change| {
        let is_held = held.iter().any(|entry| entry.field == field && entry.key == change.key);
        is_held.then_some("the API server refuses the change")
    })
}

pub(super) fn decide_within(rules: &Rules, node: &Node, restriction: Restriction) -> Decision {
    let ledger = match read_ledger(node) {
        Ok(ledger) => ledger,
        Err(why) => {
            return Decision::blocked(&NodeState::new(rules, node, &Wrote::default()), &why);
        }
    };
    let state = NodeState::new(rules, node, &ledger.wrote);
    let whole = plan_node(&state, node, ledger.clone(), restriction);
    if has_room(node, &whole) {
        return whole;
    }
    let lean = plan_node(&state, node, ledger, &|field, change| {
        let grows = field == Field::Annotation && change.to.is_some();
        restriction(field, change).or(grows.then_some(NO_ROOM))
    });
    if has_room(node, &lean) { lean } else { Decision::blocked(&state, NO_ROOM) }
}

/// What to write to take back all that Earmark wrote on `node`.
pub fn withdraw(settings: &Settings, node: &Node) -> Decision {
    struct Withdrawal(Field);
    impl Policy for Withdrawal {
        fn veto(&self, change: &Change) -> Option<Text> {
            let is_needed = self.0 == Field::Label && keys::is_kept_by_kubernetes(&change.key);
            is_needed.then(|| "Kubernetes relies on it".into())
        }

        fn puts_back(&self, _key: &str, _value: &str) -> bool {
            true
        }
    }
    let wrote = match read_ledger(node) {
        Ok(ledger) => ledger.wrote,
        Err(why) => return Decision { notes: vec![why], ..Decision::default() },
    };
    let nothing = Map::new();
    let labels = plan(&node.labels, &wrote.labels, &nothing, &Withdrawal(Field::Label));
    let mut records = Vec::from_iter(Change::between(ledger::NODE, node.annotations.get(ledger::NODE), None));
    records.extend(pool_annotation::after_withdrawal(node, settings, &wrote.labels));
    Decision {
        notes: labels.held.iter().map(|held| kept(Field::Label, held)).collect(),
        labels: labels.changes,
        annotations: plan(&node.annotations, &wrote.annotations, &nothing, &Withdrawal(Field::Annotation)).changes,
        taints: plan(&node.taint_map(), &wrote.taints, &nothing, &Withdrawal(Field::Taint)).changes,
        records,
        ..Decision::default()
    }
}

fn read_ledger(node: &Node) -> Result<Ledger, String> {
    node.ledger().map_err(|why| format!("the node is left alone, as {why}"))
}

fn has_room(node: &Node, decision: &Decision) -> bool {
    let size = |map: &Map| map.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>();
    let after = size(&plan::apply(&node.annotations, &decision.all_annotations()));
    after <= ANNOTATION_BYTES.max(size(&node.annotations))
}

fn plan_node(state: &NodeState, node: &Node, mut ledger: Ledger, restriction: Restriction) -> Decision {
    let mut decision = Decision::resolved(state);
    let [labels, annotations, taints] =
        Field::ALL.map(|field| Section { state, field, restriction }.plan(&mut decision));

    // These are the labels whose removal, or whose new value, has to wait.
    let held = labels.held.iter().map(|held| &held.change);
    let waiting = held
        .filter(|change| change.to.is_none() || (change.from.is_some() && restriction(Field::Label, change).is_some()));
    let waiting: Vec<_> = waiting.map(|change| &change.key).collect();
    decision.records.extend(pool_annotation::after_plan(node, &state.rules.settings, &labels.entries, &waiting));

    decision.needs_grace = grace::is_needed(state, &labels);

    let before = ledger.wrote.clone();
    ledger.wrote.labels = labels.entries;
    ledger.wrote.annotations = annotations.entries;
    ledger.wrote.taints = taints.entries;
    ledger.wrote.crds = crds_of(&ledger.wrote, ledger.wrote != before, state.rules);
    let stored = node.annotations.get(ledger::NODE);
    decision.records.extend(Change::between(ledger::NODE, stored, ledger.encode().as_ref()));
    Decision { labels: labels.changes, annotations: annotations.changes, taints: taints.changes, ..decision }
}

/// The UIDs of the CRDs that the entries' rules belong to. No node is written only to add one.
fn crds_of(wrote: &Wrote, is_changing: bool, rules: &Rules) -> Map {
    let entries = [&wrote.labels, &wrote.annotations, &wrote.taints].into_iter().flat_map(Map::values);
    let kinds: BTreeSet<_> = entries.filter_map(|entry| Some(RuleId::from_source(&entry.source)?.kind)).collect();
    let mut crds = Map::new();
    for kind in kinds {
        let recorded = wrote.crds.get(kind.name());
        if let Some(uid) = rules.crd_uid(kind).or(recorded)
            && (is_changing || recorded.is_some())
        {
            crds.insert(kind.name().into(), uid.clone());
        }
    }
    crds
}

fn kept(field: Field, Held { change, reason }: &Held) -> String {
    format!("{field} {} is kept, as {reason}", change.key)
}

/// The labels, the annotations or the taints.
struct Section<'a> {
    state: &'a NodeState<'a>,
    field: Field,
    restriction: Restriction<'a>,
}

impl Section<'_> {
    fn plan(&self, decision: &mut Decision) -> Plan {
        let Self { state, field, .. } = *self;
        let bids = &state.resolution.bids[field as usize];
        let wanted = bids
            .iter()
            .filter(|(key, bid)| !state.writer_may_outrank(field, key, bid.rule) && !grace::holds(state, field, key))
            .map(|(key, bid)| (key.clone(), self.want(key, bid)))
            .collect();
        let index = field as usize;
        let mut plan = plan(&state.current[index], &state.recorded[index], &wanted, self);
        // A removal that the ledger has no source for is due to a rule that owns the label, or else it was inherited.
        for change in plan.changes.iter_mut().filter(|change| change.source.is_empty()) {
            let owner = state.rules.owner(&change.key);
            change.source = owner.map_or_else(|| state.rules.settings.managed_annotation.clone(), RuleId::source);
        }
        for held in &plan.held {
            let key = &held.change.key;
            let Some(bid) = bids.get(key).filter(|_| held.change.to.is_some()) else {
                decision.notes.push(kept(field, held));
                decision.unverified.extend(reason_to_keep(state, field, key).map(|why| why.to_string()));
                decision.keeps_recorded |= state.author(field, key) != Author::Unrecorded;
                continue;
            };
            let (fault, why) = match (state.resolution.protection(field, key), &held.reason) {
                (Some(why), _) if held.change.from.is_some() => (Fault::Conflict, why.to_owned()),
                (_, HoldReason::Foreign) => (Fault::Conflict, "a rule matches the node by it".to_owned()),
                (_, reason) => (Fault::Refused, reason.to_string()),
            };
            let message = format!("{field} {key}: not set, as {why}");
            decision.findings.push((bid.rule.id.clone(), Finding { fault, message }));
        }
        plan
    }

    fn want(&self, key: &str, bid: &Bid) -> Want {
        let Self { state, field, .. } = *self;
        let is_matched_on = field == Field::Label && state.resolution.foreign.contains_key(key);
        // There is no use in adopting a label that has the value already, and will never be taken back.
        let needs_no_record =
            state.current[field as usize].get(key) == Some(&bid.value) && state.outlives(key, &bid.rule.id);
        let on_conflict = if is_matched_on || needs_no_record { OnConflict::Keep } else { OnConflict::Overwrite };
        Want::new(ledger::Entry::new(bid.value.clone(), bid.rule.id.source()), on_conflict)
    }
}

impl Policy for Section<'_> {
    fn veto(&self, change: &Change) -> Option<Text> {
        let Self { state, field, restriction } = *self;
        let key = &change.key;
        let protection = match (&change.from, &change.to) {
            (None, _) => None,
            (Some(_), Some(_)) => state.resolution.protection(field, key),
            (Some(_), None) => state.protection_from_withdrawal(field, key),
        };
        if let Some(why) = protection.or_else(|| restriction(field, change)) {
            return Some(Text::new_static(why));
        }
        if change.to.is_some() {
            return None;
        }
        if grace::holds(state, field, key) {
            return Some("owners.grace has not passed".into());
        }
        reason_to_keep(state, field, key).map(|why| why.to_string().into())
    }

    /// [`Node::ledger`] has left out the values that cannot be believed.
    fn puts_back(&self, _key: &str, _value: &str) -> bool {
        true
    }

    fn claims(&self, key: &str) -> bool {
        let NodeState { rules, resolution, .. } = self.state;
        self.field == Field::Label
            && resolution.protection(Field::Label, key).is_none()
            && (self.state.author(Field::Label, key) == Author::Inherited || rules.owner(key).is_some())
    }
}
