//! A node's resolution, told in sentences.

use super::{
    Node, Rules, decide,
    rule::{Field, Fit},
    state::NodeState,
};
use crate::{
    plan::{Change, PUT_BACK},
    preview::Outline,
};

/// Each rule that was tried on `node`, which one got each key, and what is yet to be written.
pub fn explain(rules: &Rules, node: &Node) -> Outline {
    let ledger = node.ledger();
    let state = NodeState::new(rules, node, &ledger.clone().unwrap_or_default().wrote);
    let resolution = &state.resolution;
    let decision = decide(rules, node);

    let mut outline = Outline::new(format!("Node rules for {}", node.name));
    outline.say(match &resolution.pool {
        Some((label, pool)) => format!("Its pool is {pool}, by the label {label}"),
        None => "It has no pool: none of nodes.poolLabels is set".to_owned(),
    });
    if let Err(why) = ledger {
        outline.say(format!("It is left alone, as {why}"));
    }

    let mut tried = Outline::new("Rules, the one that wins a conflict first");
    let owning = rules.owning.iter().map(|rule| (&**rule, None));
    for (rule, fit) in resolution.fits.iter().map(|(rule, fit)| (*rule, Some(*fit))).chain(owning) {
        let verdict = match fit {
            Some(Fit::Yes) => "applies",
            Some(Fit::No(why)) => why,
            None if rule.owns.is_some() => "removes the labels that it owns and no rule wants",
            Some(Fit::Unknown) | None => "is invalid, so nothing is removed on its account",
        };
        let mut line = Outline::new(format!("{}: {verdict}", rule.id));
        let here = decision.findings.iter().filter(|(id, _)| *id == rule.id).map(|(_, finding)| finding);
        rule.findings.iter().chain(here).for_each(|finding| line.say(&finding.message));
        let skipped = resolution.skipped.iter().filter(|(skipped, _)| skipped.id == rule.id);
        skipped.for_each(|(_, why)| line.say(why));
        tried.children.push(line);
    }
    if tried.children.is_empty() {
        outline.say("There are no rules");
    }

    let (mut wanted, mut pending) = (Outline::new("Wanted"), Outline::new("Pending"));
    let changes = [&decision.labels, &decision.annotations, &decision.taints];
    for (field, changes) in Field::ALL.into_iter().zip(changes) {
        for (key, bid) in resolution.bids[field as usize].iter() {
            let replaced = state.replaced(field, key);
            let afterwards =
                replaced.map(|theirs| format!("; without a rule it is {theirs:?} again")).unwrap_or_default();
            wanted.say(format!("{field} {key}={}, from {}{afterwards}", bid.value, bid.rule.id));
        }
        for Change { key, to, source, .. } in changes {
            pending.say(match to {
                Some(value) if source == PUT_BACK => format!("put back {field} {key}={value}"),
                Some(value) => format!("set {field} {key}={value}"),
                None => format!("remove {field} {key} ({source})"),
            });
        }
    }
    if decision.needs_grace {
        let seconds = rules.grace().as_secs();
        pending
            .say(format!("The team's labels change only after owners.grace, {seconds}s, in case their source returns"));
    }
    let mut kept = Outline::new("Wanted by no rule that can be seen");
    decision.notes.iter().for_each(|note| kept.say(note));
    outline.is_pending = !pending.children.is_empty();
    let sections = [tried, wanted, kept, pending];
    outline.children.extend(sections.into_iter().filter(|section| !section.children.is_empty()));
    outline
}
