//! The keys of `owners.inherit`, such as a cost centre.

use super::kept::{is_sticky, parent_is_gone, unseen_teams, why_kept};
use crate::{
    Text,
    ledger::{Entries, Entry},
    owner::{
        Kept, Ownership, Unseen,
        resolve::{Resolving, answers::Answers, readable},
        source::{self, Depth, Lookup, NAMESPACE, OWN_LABELS, Parent, Subject, TEAM_LABELS, source_of},
    },
};

/// A value comes from a parent of the same team that has it by hand, else from the Team, else from a source.
pub fn decide(
    ownership: &mut Ownership,
    key: &Text,
    earlier: Option<&Entry>,
    answers: &mut Answers<'_>,
    lookup: &mut Lookup<'_>,
) -> Resolving<Option<Entry>> {
    let (settings, subject) = (lookup.settings, answers.subject);
    if earlier.is_some_and(|earlier| is_sticky(settings, subject, key, earlier)) {
        return Ok(earlier.cloned());
    }
    let team = ownership.owner.get(&settings.group).map(|team| &team.value);
    let is_by_hand = |entry: &&Entry| source_of(entry) == Some(&OWN_LABELS);
    let on_parent = match subject.parent.ownership() {
        Some(parent) if parent.owner.get(&settings.group).map(|theirs| &theirs.value) == team => parent.owner.get(key),
        _ => earlier.filter(|earlier| parent_is_gone(subject, earlier)),
    };
    if let Some(entry) = on_parent.filter(is_by_hand) {
        lookup.say(|| format!("{key}={} is set by hand on a parent of the same team", entry.value));
        return Ok(Some(source::inherit(entry)));
    }
    // A parent that could not be read may have a value that outranks the Team's.
    if let Some(team) = team
        && answers.depth == Depth::All
        && !matches!(subject.parent, Parent::Unknown(_))
    {
        // A team that was set by hand may be an alias of the Team that cannot be seen.
        let given_by = earlier.and_then(|earlier| earlier.provenance.team.as_ref());
        let is_unseen = given_by.is_some_and(|giver| {
            !settings.teams.knows_labels_of(giver) && (giver == team || settings.teams.get(team).is_none())
        });
        if is_unseen || ownership.kept == Some(Kept::Unseen(Unseen::Teams)) {
            let kept = *ownership.kept.get_or_insert(Kept::Unseen(unseen_teams(settings)));
            lookup.say(|| format!("leaves {key} as it is: {kept}"));
            return Ok(earlier.cloned());
        }
        if let Some(value) = settings.teams.labels(team).remove(key).filter(|_| settings.teams.knows_labels_of(team)) {
            lookup.say(|| format!("Team {team}: {key}={value}"));
            let mut entry = TEAM_LABELS.entry(value);
            entry.provenance.team = Some(team.clone());
            return Ok(Some(entry));
        }
    }

    // Another team's cost centre would bill the wrong one. It is still better than none for a team that has no Team.
    let known_team = team.filter(|team| settings.teams.get(team).is_some());
    let suits = |values: &Entries, or_anothers: bool| {
        values.get(key).is_some_and(|entry| match (&entry.provenance.team, values.get(&settings.group)) {
            (Some(given_for), _) => Some(given_for) == team,
            (None, theirs) => or_anothers || theirs.is_none_or(|theirs| Some(&theirs.value) == team),
        })
    };
    let mut first = answers.first(lookup, |values| suits(values, false))?;
    if first.offer.is_none() && known_team.is_none() && !answers.is_incomplete {
        first = answers.first(lookup, |values| suits(values, true))?;
    }
    if let (Some(offer), Some(team)) = (&first.offer, known_team)
        && !offer.contains_key(&settings.group)
        && offer.get(key).is_some_and(|entry| source_of(entry) == Some(&NAMESPACE) && !entry.provenance.inherited)
        && is_in_anothers_namespace(subject, team, lookup)?
    {
        first.offer = None;
    }
    let kept = earlier.filter(|earlier| why_kept(settings, answers, key, earlier, &first).is_some());
    Ok(kept.cloned().or_else(|| first.offer?.remove(key)))
}

/// A namespace that names no team may still be another's, by a claim or a rule. Its cost centre is then that team's.
fn is_in_anothers_namespace(subject: &Subject<'_>, team: &Text, lookup: &mut Lookup<'_>) -> Resolving<bool> {
    let settings = lookup.settings;
    let namespace = readable(lookup.namespace_of(subject.object))?.flatten();
    let Some(namespace) = namespace.filter(|namespace| lookup.refuses(namespace).is_none()) else { return Ok(false) };
    let theirs = lookup.ownership_of(&namespace, Depth::All)?;
    let other =
        theirs.owner.get(&settings.group).filter(|other| other.value != *team && !theirs.is_by_default(settings));
    if let Some(other) = other {
        lookup.say(|| format!("{} is of the team {}, so its labels do not count", namespace.id, other.value));
    }
    Ok(other.is_some())
}
