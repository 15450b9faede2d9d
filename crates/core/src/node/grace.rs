//! What waits for `owners.grace`. A DaemonSet may select on the team, so a Team that is missing for seconds, as during
//! a sync or a restore, must not move it.

use super::{RuleKind, rule::Field, state::NodeState};
use crate::plan::Plan;

/// Whether the plan for the `labels` takes the node's team away, or what a Team gave that may be about to return.
pub(super) fn is_needed(state: &NodeState, labels: &Plan) -> bool {
    let settings = &state.rules.settings;
    let is_held = |key: &str| labels.held.iter().any(|held| held.change.key == key);
    let bid = |key: &str| state.resolution.bids[Field::Label as usize].get(key);

    let loses_team = labels.changes.iter().any(|change| change.key == settings.team_key && bid(&change.key).is_none());
    let misses_a_team = state.recorded[Field::Label as usize].keys().filter(|key| !is_held(key)).any(|key| {
        let author = state.author(Field::Label, key);
        let Some(team) = author.team() else { return false };
        match (settings.teams.get(team), bid(key)) {
            (None, Some(bid)) => bid.rule.id.kind == RuleKind::Team,
            (None, None) => true,
            (Some(presence), None) => presence.lacks_an_ancestor,
            (Some(_), Some(_)) => false,
        }
    });
    loses_team || misses_a_team
}

/// Whether a key stays as it is during the grace. A Team's labels change together, so that two Teams' are never mixed.
pub(super) fn holds(state: &NodeState, field: Field, key: &str) -> bool {
    if !state.rules.is_in_grace || field != Field::Label {
        return false;
    }
    match state.resolution.bids[field as usize].get(key) {
        Some(bid) => bid.rule.id.kind == RuleKind::Team,
        None => key == state.rules.settings.team_key || state.author(field, key).team().is_some(),
    }
}
