//! What resolving an object yields.

use std::sync::Arc;

use super::{
    Record, Settings, Spec,
    source::{self, Answer, Scope},
};
use crate::{
    Map, Text,
    ledger::{Entries, Entry},
    preview::Outline,
};

/// An object's owner, and whose its present labels are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ownership {
    /// The value of each managed key, as children get it.
    pub owner: Entries,
    /// Why its labels stay as they are, though the sources do not say so today.
    pub kept: Option<Kept>,
    /// A source could not be read, so a key that `owner` lacks may yet have a value.
    pub incomplete: bool,
    pub labels: Authorship,
    /// What a key of `owners.from` says that is no team, and would have come first.
    pub(super) passed_over: Option<Text>,
    /// What the sources that gave nothing have said, for the children of an object that has no ledger to keep a team by.
    pub(super) silences: Vec<Answer>,
    /// Whose selector has to go on matching the object.
    pub(super) controller: Option<Arc<Spec>>,
    pub(super) controller_is_unknown: bool,
    /// Its most distant ancestor, if it has a parent.
    pub top: Option<Record>,
    /// Each source that was tried.
    pub trace: Option<Outline>,
}

/// Whose an object's labels are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Authorship {
    /// The managed labels that someone else set.
    pub by_hand: Map,
    /// The labels that are Earmark's: recorded, copied or adopted.
    pub ours: Entries,
    /// The same for its pod template, now or at any earlier revision.
    pub(super) in_template: Entries,
    /// What Earmark wrote on its ancestors, and a controller may have copied to it.
    pub(super) originals: Vec<(Text, Entry)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Kept {
    #[error("its source is gone, and it outlives that")]
    Orphaned,
    #[error("owners.sticky is true")]
    Sticky,
    #[error(transparent)]
    Unseen(Unseen),
}

/// What cannot be seen, and so changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
pub enum Unseen {
    #[error("its source is broken")]
    Broken,
    #[error("a source cannot be read")]
    Unreadable,
    #[error("it rests on the Teams, and there is none or they cannot be listed")]
    Teams,
    #[error("its Team is invalid")]
    InvalidTeam,
    #[error("the configuration that gave it is not known here: pass that with --config")]
    Configuration,
}

impl Ownership {
    /// The team that the object carries, or will. An empty one that someone set is none.
    pub fn group(&self, settings: &Settings) -> Option<&Text> {
        self.value(&settings.group)
    }

    pub fn value(&self, key: &str) -> Option<&Text> {
        let value = self.labels.by_hand.get(key).or(self.owner.get(key).map(|entry| &entry.value));
        value.filter(|value| !value.is_empty())
    }

    /// The name under which `explain` shows the source of its team.
    pub fn source(&self, settings: &Settings) -> Option<Text> {
        self.group(settings)?;
        if self.labels.by_hand.contains_key(&settings.group) {
            return Some(Text::new_static(source::OWN_LABELS.id));
        }
        self.owner.get(&settings.group).map(|entry| entry.source.clone())
    }

    /// Whether only `owners.default` gives it a team.
    pub fn is_by_default(&self, settings: &Settings) -> bool {
        self.owner.get(&settings.group).is_some_and(|entry| source::scope_of(entry) == Scope::Anything)
    }

    pub fn is_orphaned(&self) -> bool {
        self.kept == Some(Kept::Orphaned)
    }
}

impl Authorship {
    /// What Earmark wrote on an ancestor with this very value.
    pub(super) fn original(&self, key: &str, value: &str) -> Option<&Entry> {
        self.originals.iter().find(|(of, entry)| of == key && entry.value == value).map(|(_, entry)| entry)
    }
}
