//! A Team's claim of a node pool, and the rule that it becomes.

use super::{Fault, Finding, Rule, RuleId, RuleKind, Settings, rule::Field};
use crate::{Map, Text, owner, pattern::Pattern};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PoolClaim {
    team: Text,
    /// `None` for an invalid Team, which may have meant any pool.
    pool: Option<Pattern>,
    labels: Map,
    /// Whether the team may have further labels that cannot be known, as when its parents form a circle.
    is_partial: bool,
}

/// How much of a Team is there. While Teams return one by one, it may be ahead of its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Presence {
    pub lacks_an_ancestor: bool,
}

impl Settings {
    /// Takes in the claims of the Teams that `owners` has. Their nodes get the keys that it manages, and no others.
    #[must_use]
    pub fn with_teams(&self, owners: &owner::Settings) -> Self {
        let teams = &owners.teams;
        let claims = teams.claims().iter().filter_map(|claim| {
            let (pool, name) = (claim.node_pool()?.clone(), owners.team_name(&claim.team));
            let is_partial = !teams.knows_labels_of(&name);
            let mut labels = if is_partial { Map::new() } else { teams.labels(&name) };
            labels.retain(|key, _| owners.inherits(key));
            labels.extend(owners.owner_labels(Some(&name), claim.service.as_ref()));
            Some(PoolClaim { team: claim.team.clone(), pool: Some(pool), labels, is_partial })
        });
        let invalid = teams.iter().filter(|team| !teams.knows_claims_of(&team.name));
        let invalid =
            invalid.map(|team| PoolClaim { team: team.name.clone(), pool: None, labels: Map::new(), is_partial: true });
        let mut settings = self.clone();
        settings.pool_claims = teams.is_listed().then(|| claims.chain(invalid).collect());
        (settings.team_key, settings.grace) = (owners.group.clone(), owners.grace);
        settings.teams.clear();
        for team in teams.iter() {
            let presence = Presence { lacks_an_ancestor: teams.lacks_an_ancestor(&team.name) };
            settings.teams.insert(team.name.clone(), presence);
            for alias in &team.spec.aliases {
                settings.teams.entry(alias.trim().to_lowercase().into()).or_insert(presence);
            }
        }
        settings
    }

    pub fn has_pool_claims(&self) -> bool {
        self.pool_claims.as_ref().is_some_and(|claims| !claims.is_empty())
    }
}

impl PoolClaim {
    /// It has the lowest priority, so that whoever edits a Team cannot outrank another rule.
    pub fn rule(&self, settings: &Settings) -> Rule {
        let mut rule = Rule { priority: i32::MIN, ..Rule::empty(RuleId::new(RuleKind::Team, "", &self.team)) };
        let Some(pool) = &self.pool else {
            rule.unmatchable("the Team is invalid".into());
            return rule;
        };
        rule.matcher.pool_pattern = Some(pool.clone());
        for (key, value) in self.labels.iter() {
            rule.add(Field::Label, key, &value.as_str().into(), None, settings);
        }
        if self.is_partial {
            let message = "its labels are not known, as an ancestor is invalid or its parents form a circle".into();
            rule.findings.push(Finding { fault: Fault::Invalid, message });
        }
        rule
    }
}
