//! The one planner: current keys, the ledger and the wanted keys give the changes.
//!
//! Labels, annotations, taints and cloud tags all go through [`plan`]. What differs between them is
//! each key's [`OnConflict`] and the caller's [`Policy`].

use std::{cmp::Reverse, fmt};

use serde::Serialize;

use crate::{
    Map, Text,
    ledger::{Entries, Entry},
};

/// The source of a change that gives a key the value that it had before Earmark overwrote it.
pub const PUT_BACK: &str = "put back";

/// What a wanted key may do to a value that someone else set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    /// Nothing: the key is set only where it is missing or already Earmark's.
    Keep,
    /// Overwrite it. The key is Earmark's for as long as it is wanted.
    Overwrite,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Want {
    /// The value and its source, as the ledger will record them.
    pub entry: Entry,
    pub on_conflict: OnConflict,
    /// When there is no room for all, the higher priority goes first, then the key that sorts last.
    pub priority: u8,
}

impl Want {
    pub fn new(entry: Entry, on_conflict: OnConflict) -> Self {
        Self { entry, on_conflict, priority: 0 }
    }
}

/// The rules of the place that is written to.
pub trait Policy {
    /// The reason why this change must not be made, if there is one. Putting a value back is asked about as a removal.
    fn veto(&self, _change: &Change) -> Option<Text> {
        None
    }

    /// Whether a rule owns this key outright, so that it goes when unwanted, whoever set it.
    fn claims(&self, _key: &str) -> bool {
        false
    }

    /// Whether the ledger keeps this value of someone else's while it is overwritten, to put it back afterwards.
    fn puts_back(&self, _key: &str, _value: &str) -> bool {
        false
    }

    /// Whether a wanted value that is there already was written by a tool that Earmark replaces, and so goes like its own.
    fn adopts(&self) -> bool {
        false
    }

    /// How many keys fit, other writers' included.
    fn capacity(&self) -> usize {
        usize::MAX
    }
}

/// The policy that forbids nothing and claims nothing.
impl Policy for () {}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    pub key: Text,
    /// `None` for an addition.
    pub from: Option<Text>,
    /// `None` for a removal.
    pub to: Option<Text>,
    /// The source of the new value, or of the removed one. Empty if there is no record of it.
    pub source: Text,
}

/// A change that was wanted and is not made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Held {
    pub change: Change,
    pub reason: HoldReason,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HoldReason {
    #[error("someone else set it")]
    Foreign,
    #[error("there is no room for it")]
    NoRoom,
    #[error("{0}")]
    Veto(Text),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Sorted by key. Empty means that the keys need no write.
    pub changes: Vec<Change>,
    /// The ledger's section once the changes are made.
    pub entries: Entries,
    pub held: Vec<Held>,
}

/// Plans the way from `current` to `wanted`.
///
/// A key is Earmark's while `recorded` holds its current value. A key that is Earmark's, or that the
/// policy claims, is removed when it is not wanted, or gets back the value that it replaced. No other
/// key is touched without a claim.
pub fn plan(current: &Map, recorded: &Entries, wanted: &Map<Want>, policy: &impl Policy) -> Plan {
    let ours = |key: &str| recorded.get(key).filter(|entry| current.get(key) == Some(&entry.value));
    let mut plan = Plan::default();
    let mut count = current.len();

    for (key, value) in current.iter().filter(|(key, _)| !wanted.contains_key(*key)) {
        let entry = ours(key);
        if entry.is_none() && !policy.claims(key) {
            continue;
        }
        let source = entry.map(|entry| entry.source.clone()).unwrap_or_default();
        let change = Change { key: key.clone(), from: Some(value.clone()), to: None, source };
        if let Some(veto) = policy.veto(&change) {
            plan.hold(change, HoldReason::Veto(veto), entry);
            continue;
        }
        match replaced_by(entry, key, policy) {
            Some(theirs) if !policy.claims(key) => {
                if theirs != value {
                    plan.changes.push(Change { to: Some(theirs.clone()), source: PUT_BACK.into(), ..change });
                }
            }
            _ => {
                count -= 1;
                plan.changes.push(change);
            }
        }
    }

    let mut in_order: Vec<_> = wanted.iter().collect();
    in_order.sort_by_key(|(key, want)| Reverse((want.priority, *key)));
    for (key, want) in in_order {
        let (from, entry) = (current.get(key), ours(key));
        let foreign = from.is_some() && entry.is_none() && want.on_conflict == OnConflict::Keep;
        if from != Some(&want.entry.value) {
            let to = Some(want.entry.value.clone());
            let change = Change { key: key.clone(), from: from.cloned(), to, source: want.entry.source.clone() };
            let refusal = match policy.veto(&change) {
                _ if foreign => Some(HoldReason::Foreign),
                Some(veto) => Some(HoldReason::Veto(veto)),
                None => (from.is_none() && count >= policy.capacity()).then_some(HoldReason::NoRoom),
            };
            if let Some(reason) = refusal {
                plan.hold(change, reason, entry);
                continue;
            }
            count += usize::from(from.is_none());
            plan.changes.push(change);
        }
        if foreign {
            continue;
        }
        // The last value that someone else set is the one to put back, also if it is the wanted one.
        let is_adopted = policy.claims(key) || (policy.adopts() && from == Some(&want.entry.value));
        let theirs = from.filter(|value| entry.is_none() && !is_adopted && policy.puts_back(key, value));
        let mut written = want.entry.succeeding(entry);
        written.replaced = theirs.or_else(|| replaced_by(recorded.get(key), key, policy)).cloned();
        plan.entries.insert(key.clone(), written);
    }
    plan.changes.sort_by(|a, b| a.key.cmp(&b.key));
    plan
}

fn replaced_by<'a>(entry: Option<&'a Entry>, key: &str, policy: &impl Policy) -> Option<&'a Text> {
    entry?.replaced.as_ref().filter(|value| policy.puts_back(key, value))
}

impl Plan {
    /// What stays unchanged stays Earmark's, if it was.
    fn hold(&mut self, change: Change, reason: HoldReason, entry: Option<&Entry>) {
        if let Some(entry) = entry {
            self.entries.insert(change.key.clone(), entry.clone());
        }
        self.held.push(Held { change, reason });
    }
}

impl Change {
    /// The change that takes `key` from one state to another, unless they are the same.
    pub fn between(key: &str, from: Option<&Text>, to: Option<&Text>) -> Option<Self> {
        (from != to).then(|| Self { key: key.into(), from: from.cloned(), to: to.cloned(), source: Text::default() })
    }
}

/// `team=b (was a)`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = &self.key;
        match (&self.from, &self.to) {
            (None, Some(to)) => write!(f, "{key}={to}"),
            (Some(from), Some(to)) => write!(f, "{key}={to} (was {from})"),
            (from, None) => write!(f, "remove {key}={}", from.as_deref().unwrap_or_default()),
        }
    }
}

/// The keys as they are after `changes`.
pub fn apply(current: &Map, changes: &[Change]) -> Map {
    let mut after = current.clone();
    for Change { key, to, .. } in changes {
        match to {
            Some(value) => after.insert(key.clone(), value.clone()),
            None => after.remove(key),
        };
    }
    after
}
