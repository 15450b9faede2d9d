//! Which claims of the Teams come to nothing.

use std::collections::HashMap;

use super::ObjectId;
use crate::{Text, team::Teams};

/// A claim that matches an object, or an ancestor of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimMatch {
    pub team: Text,
    /// Its place in `owns`.
    pub index: usize,
    /// The team that the object has instead, and the source of that.
    pub outranked_by: Option<(Text, Text)>,
    /// The object, if it is a lasting workload that the claim has lost to something else than another claim.
    pub lost_workload: Option<ObjectId>,
}

/// Adds up the matches of a whole cluster.
#[derive(Default)]
pub struct ClaimReview {
    claims: HashMap<(Text, usize), Outcome>,
}

#[derive(Default)]
struct Outcome {
    has_won: bool,
    /// The first in the order of names, so that a cluster at rest gives the same one.
    example: Option<ClaimMatch>,
}

impl ClaimReview {
    pub fn add(&mut self, matched: &ClaimMatch) {
        let outcome = self.claims.entry((matched.team.clone(), matched.index)).or_default();
        outcome.has_won |= matched.outranked_by.is_none();
        let is_first = |example: &ClaimMatch| matched.lost_workload < example.lost_workload;
        if matched.lost_workload.is_some() && outcome.example.as_ref().is_none_or(is_first) {
            outcome.example = Some(matched.clone());
        }
    }

    /// A sentence for each claim to objects that does not do what it says, with its Team's name.
    pub fn remarks<'a>(&'a self, teams: &'a Teams) -> impl Iterator<Item = (Text, String)> + 'a {
        teams.claims().iter().filter(|claim| claim.matcher().is_some()).filter_map(|claim| {
            let remark = match self.claims.get(&(claim.team.clone(), claim.index)) {
                None => "matches nothing that gets a label".to_owned(),
                Some(Outcome { example: Some(example), .. }) => {
                    let (workload, (team, source)) = (example.lost_workload.as_ref()?, example.outranked_by.as_ref()?);
                    format!("is outranked: {workload} has the team {team} from {source}")
                }
                Some(Outcome { has_won: false, .. }) => "is outranked on all that it matches".to_owned(),
                Some(Outcome { has_won: true, .. }) => return None,
            };
            Some((claim.team.clone(), format!("owns[{}] {remark}", claim.index)))
        })
    }
}
