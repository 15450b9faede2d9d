//! When a value that Earmark wrote earlier stays, though the sources do not give it today.

use crate::{
    Text, label,
    ledger::Entry,
    owner::{
        Kept, Settings, Unseen,
        resolve::{
            answers::{Answers, First},
            parents,
        },
        source::{
            self, Answer, HELM_VALUES, OWN_LABELS, OWNER_CONFIG_MAP, PARENT, Parent, RULE, SOURCES, Scope, Subject,
            scope_of, source_of, spelling,
        },
        well_known,
    },
};

/// Why a value that Earmark wrote earlier stays in the place of the `first` offer, if it does.
pub fn why_kept(
    settings: &Settings,
    answers: &Answers<'_>,
    key: &Text,
    earlier: &Entry,
    first: &First,
) -> Option<Kept> {
    let (subject, offered) = (answers.subject, first.offer.as_ref().and_then(|offer| offer.get(key)));
    if is_sticky(settings, subject, key, earlier) {
        return Some(Kept::Sticky);
    }
    if let Some(unseen) = what_is_unseen(settings, answers, earlier, offered, &first.silences) {
        return Some(Kept::Unseen(unseen));
    }
    if subject.is_torn_down && offered != Some(earlier) {
        return Some(Kept::Orphaned);
    }
    // What outlives its application keeps its owner against any source that says less of it.
    let has_gone = |silence: &Answer| matches!(silence, Answer::Gone(speaker) if speaker.gave(earlier));
    let is_orphan = first.silences.iter().any(has_gone) || parent_is_gone(subject, earlier);
    (is_orphan && scope_of(earlier) < offered.map_or(Scope::Anything, scope_of)).then_some(Kept::Orphaned)
}

/// What would have to be seen before `earlier` could be said to be out of date.
fn what_is_unseen(
    settings: &Settings,
    answers: &Answers<'_>,
    earlier: &Entry,
    offered: Option<&Entry>,
    silences: &[Answer],
) -> Option<Unseen> {
    if answers.is_incomplete && offered.is_none() {
        return Some(Unseen::Unreadable);
    }
    let (teams, provenance) = (&settings.teams, &earlier.provenance);
    for silence in silences {
        if let Answer::Unseen(speaker, unseen) = silence
            && speaker.gave(earlier)
            && (*unseen != Unseen::InvalidTeam || !teams.knows_claims_of(&earlier.value))
        {
            return Some(*unseen);
        }
    }
    // The source says what it said, and only the Teams had made something else of that.
    let is_offered = |then: &Option<Text>| {
        offered.is_some_and(|offered| {
            then.as_ref().is_some_and(|then| then == &offered.value || then == spelling(offered))
        })
    };
    if is_offered(&provenance.stated) && !teams.knows_claims_of(&earlier.value) {
        return Some(unseen_teams(settings));
    }
    let is_in_doubt = !is_sure_anyway(settings, earlier, offered) || is_offered(&provenance.aliased);
    (!settings.is_complete && is_in_doubt).then_some(Unseen::Configuration)
}

/// Whether `earlier` is out of date whatever the configuration is that a command lacks. It is if its own source has a new
/// word, or if the first of the two sources needs no configuration.
fn is_sure_anyway(settings: &Settings, earlier: &Entry, offered: Option<&Entry>) -> bool {
    let (then, now) = (source_of(earlier), offered.and_then(source_of));
    let Some(first) = SOURCES.iter().copied().find(|source| [then, now].contains(&Some(source))) else { return false };
    if then == now {
        return settings.has_helm_settings || ![&HELM_VALUES, &OWNER_CONFIG_MAP].contains(&first);
    }
    let is_given_rule = first.datasource == RULE.datasource && !settings.rules.is_empty();
    *first == OWN_LABELS || first.is_claim() || is_given_rule
}

pub fn unseen_teams(settings: &Settings) -> Unseen {
    if settings.teams.is_empty() { Unseen::Teams } else { Unseen::InvalidTeam }
}

/// Aliases still rename a team that is kept. They start from what its source had said, so that one can be taken back.
pub fn renamed(settings: &Settings, team: &Entry) -> Entry {
    if !settings.is_complete || (team.provenance.stated.is_some() && !settings.teams.knows_claims_of(&team.value)) {
        return team.clone();
    }
    let mut as_stated = team.clone();
    if is_team(settings, &settings.team_name(spelling(team))) {
        as_stated.value = spelling(team).clone();
    }
    settings.rename(as_stated)
}

/// Anyone can edit a ledger, and no label vouches for what it says was stated.
fn is_team(settings: &Settings, name: &str) -> bool {
    !name.is_empty() && label::Value::parse(name).is_ok() && settings.is_valid_group(name)
}

/// The team that the object has through its parent, even if that is gone.
pub fn team_through_parent<'a>(settings: &Settings, subject: &Subject<'a>) -> Option<&'a Entry> {
    match subject.parent.ownership() {
        Some(parent) => parent.owner.get(&settings.group),
        None => subject.ours.get(&settings.group).filter(|team| parent_is_gone(subject, team)),
    }
}

/// Whether a parent gave the value, and the object has none now.
pub fn parent_is_gone(subject: &Subject<'_>, earlier: &Entry) -> bool {
    // An entry may say nothing but its rank, which is the same for a weak source's own value and for an inherited one.
    let may_have_had_parent =
        matches!(subject.parent, Parent::Gone(_)) || parents::claim_stem(subject.object).is_some();
    let by_rank = earlier.rank.is_some_and(|rank| rank == PARENT.rank || (rank > PARENT.rank && may_have_had_parent));
    matches!(subject.parent, Parent::None | Parent::Gone(_))
        && source::recorded(earlier).map_or(by_rank, |recorded| recorded.inherited)
}

/// A volume that is bound again must not stay with the earlier claim's team.
pub fn is_sticky(settings: &Settings, subject: &Subject<'_>, key: &Text, earlier: &Entry) -> bool {
    let is_bound_volume = subject.object.id.kind == well_known::VOLUME && matches!(subject.parent, Parent::Found(..));
    settings.config.sticky && subject.object.marks.recorded(key) == Some(earlier) && !is_bound_volume
}
