//! Finds the few claims that could match an object, among tens of thousands.
//!
//! Each claim is filed under one thing that it requires, such as a name, a label, or the `pay-` of `pay-.*`. Of its
//! requirements that is the one which the fewest other claims share.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use super::CheckedClaim;
use crate::{
    Text,
    matcher::{Candidate, Matcher},
    selector::Operator,
};

/// Something that an object has. The number is a place in [`Candidate::names`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Feature {
    Name(usize, Text),
    PartOfName(usize, Text),
    LabelKey(Text),
    Label(Text, Text),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Index {
    /// Places in the list of claims.
    filed: HashMap<Feature, Vec<usize>>,
    /// The claims that require nothing in particular, such as `.*`.
    unfiled: Vec<usize>,
    /// The parts of names that are filed, and what finds them all in one pass over a name.
    parts: Vec<Text>,
    finder: Option<AhoCorasick>,
}

/// It follows from the claims, which are compared themselves.
impl PartialEq for Index {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Index {}

impl Index {
    pub fn new(claims: &[CheckedClaim]) -> Self {
        let matchers = || claims.iter().enumerate().filter_map(|(place, claim)| Some((place, claim.matcher()?)));
        let mut sharing = HashMap::<Feature, usize>::new();
        for feature in matchers().flat_map(|(_, matcher)| requirements(matcher)).flatten() {
            *sharing.entry(feature).or_default() += 1;
        }
        let mut index = Self::default();
        for (place, matcher) in matchers() {
            let shared = |features: &Vec<Feature>| features.iter().map(|feature| sharing[feature]).sum::<usize>();
            let Some(rarest) = requirements(matcher).into_iter().min_by_key(shared) else {
                index.unfiled.push(place);
                continue;
            };
            for feature in rarest {
                if let Feature::PartOfName(_, part) = &feature {
                    index.parts.push(part.clone());
                }
                index.filed.entry(feature).or_insert_with(|| Vec::with_capacity(1)).push(place);
            }
        }
        index.parts.sort_unstable();
        index.parts.dedup();
        // Building fails only past 2^31 states, and the limit on the size of all patterns is far below that.
        index.finder = AhoCorasick::new(index.parts.iter().map(|part| part.as_bytes())).ok();
        index
    }

    /// The places of the claims that may match, in order.
    pub fn candidates(&self, object: &Candidate<'_>) -> Vec<usize> {
        let mut places = self.unfiled.clone();
        let mut look_up = |feature| places.extend(self.filed.get(&feature).into_iter().flatten());
        for (field, name) in object.names().into_iter().enumerate() {
            let Some(name) = name else { continue };
            look_up(Feature::Name(field, name.into()));
            let found = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(name));
            let mut parts: Vec<_> = found.map(|found| found.pattern().as_usize()).collect();
            parts.sort_unstable();
            parts.dedup();
            for part in parts {
                look_up(Feature::PartOfName(field, self.parts[part].clone()));
            }
        }
        for (key, value) in object.labels.iter() {
            look_up(Feature::LabelKey(key.clone()));
            look_up(Feature::Label(key.clone(), value.clone()));
        }
        places.sort_unstable();
        places.dedup();
        places
    }
}

/// An object that matches has at least one feature of each list.
fn requirements(matcher: &Matcher) -> Vec<Vec<Feature>> {
    let mut all = Vec::new();
    for (field, pattern) in matcher.patterns().into_iter().enumerate() {
        let Some(pattern) = pattern else { continue };
        all.extend(pattern.plain_name().map(|name| vec![Feature::Name(field, name.into())]));
        for clue in pattern.clues() {
            all.push(clue.iter().map(|part| Feature::PartOfName(field, part.clone())).collect());
        }
    }
    let Some(selector) = &matcher.selector else { return all };
    all.extend(selector.match_labels.iter().map(|(key, value)| vec![Feature::Label(key.clone(), value.clone())]));
    for requirement in &selector.match_expressions {
        let label = |value: &Text| Feature::Label(requirement.key.clone(), value.clone());
        match requirement.operator {
            Operator::In => all.push(requirement.values.iter().map(label).collect()),
            Operator::Exists => all.push(vec![Feature::LabelKey(requirement.key.clone())]),
            Operator::NotIn | Operator::DoesNotExist => {}
        }
    }
    all
}
