//! What an owner rule and a Team's claim ask of an object.

use crate::{Map, pattern::Pattern, selector::Selector};

/// Every field that is given must match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Matcher {
    pub release: Option<Pattern>,
    pub release_namespace: Option<Pattern>,
    pub namespace: Option<Pattern>,
    pub kind: Option<Pattern>,
    pub name: Option<Pattern>,
    pub application: Option<Pattern>,
    pub selector: Option<Selector>,
}

/// An object, as far as it can be matched.
pub struct Candidate<'a> {
    pub release: Option<&'a str>,
    pub release_namespace: Option<&'a str>,
    pub namespace: Option<&'a str>,
    pub kind: &'a str,
    pub name: &'a str,
    pub application: Option<&'a str>,
    pub labels: Map,
}

impl<'a> Candidate<'a> {
    /// In the order of [`Matcher::patterns`].
    pub(crate) fn names(&self) -> [Option<&'a str>; 6] {
        [self.release, self.release_namespace, self.namespace, Some(self.kind), Some(self.name), self.application]
    }
}

impl Matcher {
    pub(crate) fn patterns(&self) -> [Option<&Pattern>; 6] {
        [&self.release, &self.release_namespace, &self.namespace, &self.kind, &self.name, &self.application]
            .map(Option::as_ref)
    }

    /// How many fields are given.
    pub fn fields(&self) -> usize {
        self.patterns().iter().flatten().count() + usize::from(self.selector.is_some())
    }

    /// How many of them are written as a name, and not as a pattern.
    pub fn exact_names(&self) -> usize {
        self.patterns().into_iter().flatten().filter_map(Pattern::plain_name).count()
    }

    pub fn matches(&self, object: &Candidate<'_>) -> bool {
        self.patterns()
            .into_iter()
            .zip(object.names())
            .all(|(pattern, name)| pattern.is_none_or(|pattern| name.is_some_and(|name| pattern.is_match(name))))
            && self.selector.as_ref().is_none_or(|selector| selector.matches(&object.labels))
    }

    /// Whether this plainly matches all that `other` does. Two different regular expressions are never compared.
    pub fn covers(&self, other: &Self) -> bool {
        let covers = |(wide, narrow): (Option<&Pattern>, Option<&Pattern>)| match (wide, narrow) {
            (None, _) => true,
            (Some(wide), Some(narrow)) => wide == narrow || narrow.plain_name().is_some_and(|name| wide.is_match(name)),
            (Some(_), None) => false,
        };
        (self.selector.is_none() || self.selector == other.selector)
            && self.patterns().into_iter().zip(other.patterns()).all(covers)
    }
}
