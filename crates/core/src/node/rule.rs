//! The one rule that every kind of resource becomes.

use std::{cmp::Reverse, fmt};

use super::{
    RuleId, Settings, keys,
    pattern::Pattern,
    template::{Template, View},
};
use crate::{Text, label, selector::Selector};

#[derive(Clone, Debug)]
pub struct Rule {
    pub id: RuleId,
    /// What is wrong with it on every node. The rest of it still applies.
    pub findings: Vec<Finding>,
    pub(super) priority: i32,
    pub(super) matcher: Matcher,
    pub(super) items: Vec<Item>,
    /// The labels of its entries that were refused, which it probably still wants.
    pub(super) refused_labels: Vec<Text>,
    pub(super) owns: Option<OwnedKeys>,
}

/// Something that the author of a rule should be told.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Finding {
    pub fault: Fault,
    pub message: String,
}

/// In order of gravity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Fault {
    /// While a rule has one of these, nothing is removed on its account.
    Invalid,
    /// A node cannot be written to.
    #[strum(serialize = "NodeRefused")]
    Refused,
    /// Another rule, or Kubernetes, has the say over a key.
    Conflict,
    ForbiddenDomain,
    /// The rule is in a namespace where rules are not honoured.
    #[strum(serialize = "NamespaceNotHonoured")]
    Ignored,
}

impl Fault {
    /// The reason of a condition or an Event.
    pub fn reason(self) -> &'static str {
        self.into()
    }
}

/// Every field that is given must hold.
#[derive(Clone, Debug, Default)]
pub(super) struct Matcher {
    pub names: Option<Vec<Pattern>>,
    pub pools: Option<Vec<Text>>,
    pub pool_pattern: Option<crate::pattern::Pattern>,
    pub selector: Selector,
    /// Part of it could not be read, so it may be meant for more nodes than it matches.
    pub incomplete: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fit {
    Yes,
    No(&'static str),
    Unknown,
}

impl Matcher {
    pub fn fit(&self, node: &View) -> Fit {
        let in_pool = |pools: &Vec<Text>| node.pool.is_some_and(|pool| pools.contains(pool));
        let named = |names: &Vec<Pattern>| names.iter().any(|name| name.matches(node.name));
        let fits_pool = |pattern: &crate::pattern::Pattern| node.pool.is_some_and(|pool| pattern.is_match(pool));
        let miss = if !self.pools.as_ref().is_none_or(in_pool) || !self.pool_pattern.as_ref().is_none_or(fits_pool) {
            "the pool does not match"
        } else if !self.names.as_ref().is_none_or(named) {
            "the name does not match"
        } else if !self.selector.matches(&node.labels) {
            "the selector does not match"
        } else {
            return Fit::Yes;
        };
        if self.incomplete { Fit::Unknown } else { Fit::No(miss) }
    }
}

/// The labels that go when no rule wants them, whoever set them.
#[derive(Clone, Debug)]
pub(super) struct OwnedKeys {
    pub domain: Option<Text>,
    pub name: Option<Pattern>,
}

impl OwnedKeys {
    pub fn covers(&self, key: &str) -> bool {
        key.split_once('/').is_some_and(|(prefix, name)| {
            self.domain.as_ref().is_none_or(|domain| domain == prefix)
                && self.name.as_ref().is_none_or(|pattern| pattern.matches(name))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Field {
    Label,
    Annotation,
    Taint,
}

impl Field {
    pub const ALL: [Self; 3] = [Self::Label, Self::Annotation, Self::Taint];
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["label", "annotation", "taint"][*self as usize])
    }
}

/// One label, annotation or taint.
#[derive(Clone, Debug)]
pub(super) struct Item {
    pub field: Field,
    /// The key as its author wrote it.
    pub written: Text,
    pub key: Template,
    pub value: Template,
    /// Of a taint.
    pub effect: Option<Text>,
}

impl Item {
    /// Checks a key and value that it gave, and returns the key as the planner has it.
    pub fn check(&self, key: &str, value: &str, settings: &Settings) -> Result<Text, String> {
        let parsed = label::Key::parse(key).map_err(|why| why.to_string())?;
        match self.field {
            Field::Annotation if key == settings.managed_annotation => {
                return Err(format!("{key:?} is where Earmark lists the labels of a node's pool"));
            }
            Field::Annotation => return keys::check_annotation(key).map(|()| parsed.text()),
            Field::Taint => keys::check_taint(key)?,
            Field::Label => {}
        }
        label::Value::parse(value).map_err(|why| why.to_string())?;
        let effect = self.effect.as_ref();
        Ok(effect.map_or_else(|| parsed.text(), |effect| smol_str::format_smolstr!("{key}:{effect}")))
    }
}

impl Rule {
    /// The lower wins a conflict.
    pub(super) fn rank(&self) -> (Reverse<i32>, &RuleId) {
        (Reverse(self.priority), &self.id)
    }

    pub(super) fn is_invalid(&self) -> bool {
        self.findings.iter().any(|finding| finding.fault == Fault::Invalid)
    }

    /// The keys of the labels that its selector and templates read.
    pub(super) fn reads(&self) -> impl Iterator<Item = &Text> {
        self.matcher.selector.keys().chain(self.items.iter().flat_map(|item| item.value.reads()))
    }

    pub(super) fn mentions_label(&self, key: &str) -> bool {
        let labels = self.items.iter().filter(|item| item.field == Field::Label);
        labels.map(|item| &item.written).chain(&self.refused_labels).any(|written| written == key)
    }
}
