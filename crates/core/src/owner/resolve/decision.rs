//! Gives each managed key the value that was set by hand, the first that is offered, or the one that Earmark wrote earlier.
//! Nothing else reads an earlier value.

use super::{
    Resolving,
    answers::{Answers, First},
    readable,
};
use crate::{
    Text, label,
    ledger::{Entries, Entry},
    owner::{
        Kept, Ownership, Settings, Skip, Unseen,
        source::{
            self, Answer, Depth, HELM_VALUES, Lookup, NAMESPACE, OWN_LABELS, OWNER_CONFIG_MAP, PARENT, Parent, RULE,
            SOURCES, Scope, Subject, TEAM_LABELS, scope_of, source_of, spelling,
        },
        well_known,
    },
};

pub fn decide(ownership: &mut Ownership, answers: &mut Answers<'_>, lookup: &mut Lookup<'_>) -> Resolving<()> {
    let (settings, object) = (lookup.settings, answers.subject.object);
    for (key, value) in &ownership.labels.by_hand {
        lookup.say(|| format!("{key}={value} is set by hand"));
        // Children resolve past an empty value. An invalid one fails its own object's write.
        if !value.is_empty() && label::Value::parse(value).is_ok() {
            let entry = OWN_LABELS.entry(value.clone());
            ownership.owner.insert(key.clone(), if *key == settings.group { settings.rename(entry) } else { entry });
        }
    }
    // Nothing has kept the labels of any other kind true, and a deployer passes on nothing from a place.
    let mut earlier = ownership.labels.ours.clone();
    earlier.retain(|_, entry| answers.depth == Depth::All || scope_of(entry) == Scope::Application);
    if !settings.config.labels_kind(&object.id.kind) {
        earlier.clear();
    }

    if !ownership.owner.contains_key(&settings.group) {
        decide_team(ownership, &earlier, answers, lookup)?;
    } else if !ownership.owner.contains_key(&settings.service) {
        decide_service(ownership, &earlier, answers, lookup)?;
    }
    // With another team, all that came with the last one is wrong.
    let team = ownership.owner.get(&settings.group).map(|team| &team.value);
    let is_another = |written: &Entry| Some(&settings.team_name(&written.value)) != team;
    if ownership.kept.is_none()
        && !settings.config.sticky
        && object.marks.recorded(&settings.group).is_some_and(is_another)
    {
        earlier.clear();
    }
    for key in &settings.inherit {
        if !ownership.owner.contains_key(key) {
            let entry = decide_inherited(ownership, key, earlier.get(key), answers, lookup)?;
            ownership.owner.extend(entry.map(|entry| (key.clone(), entry)));
        }
    }
    Ok(())
}

/// The team, and the service that comes with it.
fn decide_team(
    ownership: &mut Ownership,
    earlier: &Entries,
    answers: &mut Answers<'_>,
    lookup: &mut Lookup<'_>,
) -> Resolving<()> {
    let settings = lookup.settings;
    let Settings { group: key, service, .. } = settings;
    let first = answers.first(lookup, |values| values.contains_key(key))?;
    let mut chosen = first.offer.clone().unwrap_or_default();
    let offered = chosen.get(key);
    // Without the Teams any word would pass for a team, also one that they had ruled out.
    let ruled_out =
        answers.subject.object.marks.ledger.as_ref().ok().and_then(|ledger| ledger.wrote.passed_over.as_ref());
    if !settings.teams.has_valid() && offered.is_some_and(|offered| Some(spelling(offered)) == ruled_out) {
        ownership.kept = Some(Kept::Unseen(unseen_teams(settings)));
    } else {
        ownership.kept = earlier.get(key).and_then(|team| why_kept(settings, answers, key, team, &first));
    }
    ownership.passed_over = match ownership.kept {
        Some(Kept::Unseen(_)) => ruled_out.cloned(),
        _ => first.silences.iter().find_map(Answer::not_a_team).cloned(),
    };

    if let Some(kept) = ownership.kept {
        let team =
            earlier.get(key).map(|team| if kept == Kept::Orphaned { renamed(settings, team) } else { team.clone() });
        lookup.say(|| match &team {
            Some(team) => format!("keeps {key}={}, which it has from {}: {kept}", team.value, team.source),
            None => format!("stays without a team: {kept}"),
        });
        // Under `sticky` a missing service is still added, from the source that names the team.
        let fills_gap =
            kept == Kept::Sticky && offered.map(|offered| &offered.value) == team.as_ref().map(|team| &team.value);
        let of_service = earlier.get(service).or(chosen.get(service).filter(|_| fills_gap)).cloned();
        let pairs = [(key, team), (service, of_service)];
        chosen = pairs.into_iter().filter_map(|(key, entry)| Some((key.clone(), entry?))).collect();
    }
    for key in [key, service] {
        if let Some(entry) = chosen.remove(key) {
            ownership.owner.try_insert(key.clone(), entry);
        }
    }
    // An object that Earmark labels has kept or dropped its team by now, and its children follow it.
    if answers.depth != Depth::All || Skip::of(settings, answers.subject.object).is_some() {
        ownership.silences = first.silences;
    }
    Ok(())
}

/// Beside a team that was set by hand, only a source that names the same team can give the service.
fn decide_service(
    ownership: &mut Ownership,
    earlier: &Entries,
    answers: &mut Answers<'_>,
    lookup: &mut Lookup<'_>,
) -> Resolving<()> {
    let settings = lookup.settings;
    let Settings { group, service: key, .. } = settings;
    let team = ownership.owner.get(group).map(|team| &team.value);
    let agrees = |values: &Entries| values.get(group).map(|theirs| &theirs.value) == team && values.contains_key(key);
    let first = answers.first(lookup, agrees)?;
    // A person who replaces Earmark's team has done away with its service too.
    let earlier = earlier.get(key).filter(|_| answers.subject.object.marks.recorded(group).is_none());
    let is_kept = |earlier: &&Entry| {
        let team_is_unseen = earlier.provenance.team.as_ref().is_some_and(|team| !settings.teams.knows_claims_of(team));
        (team_is_unseen && first.offer.is_none()) || why_kept(settings, answers, key, earlier, &first).is_some()
    };
    let entry = earlier.filter(is_kept).cloned().or_else(|| {
        let offer = first.offer.as_ref()?;
        let mut entry = offer.get(key)?.clone();
        // The two may agree only by an alias of the Team.
        let teams = [offer.get(group), ownership.owner.get(group)];
        let is_by_alias = teams.into_iter().flatten().any(|team| team.provenance.stated.is_some());
        entry.provenance.team = team.filter(|_| is_by_alias).cloned();
        Some(entry)
    });
    ownership.owner.extend(entry.map(|entry| (key.clone(), entry)));
    Ok(())
}

/// A key of `owners.inherit` comes from a parent of the same team that has it by hand, else from the Team, else from a source.
fn decide_inherited(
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

/// Why a value that Earmark wrote earlier stays in the place of the `first` offer, if it does.
fn why_kept(settings: &Settings, answers: &Answers<'_>, key: &Text, earlier: &Entry, first: &First) -> Option<Kept> {
    let (subject, offered) = (answers.subject, first.offer.as_ref().and_then(|offer| offer.get(key)));
    if is_sticky(settings, subject, key, earlier) {
        return Some(Kept::Sticky);
    }
    if let Some(unseen) = what_is_unseen(settings, answers, earlier, offered, &first.silences) {
        return Some(Kept::Unseen(unseen));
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

fn unseen_teams(settings: &Settings) -> Unseen {
    if settings.teams.is_empty() { Unseen::Teams } else { Unseen::InvalidTeam }
}

/// Aliases still rename a team that is kept. They start from what its source had said, so that one can be taken back.
fn renamed(settings: &Settings, team: &Entry) -> Entry {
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
fn parent_is_gone(subject: &Subject<'_>, earlier: &Entry) -> bool {
    // An entry may say nothing but its rank, which is the same for a weak source's own value and for an inherited one.
    let may_have_had_parent =
        matches!(subject.parent, Parent::Gone(_)) || super::parents::claim_stem(subject.object).is_some();
    let by_rank = earlier.rank.is_some_and(|rank| rank == PARENT.rank || (rank > PARENT.rank && may_have_had_parent));
    matches!(subject.parent, Parent::None | Parent::Gone(_))
        && source::recorded(earlier).map_or(by_rank, |recorded| recorded.inherited)
}

/// A volume that is bound again must not stay with the earlier claim's team.
fn is_sticky(settings: &Settings, subject: &Subject<'_>, key: &Text, earlier: &Entry) -> bool {
    let is_bound_volume = subject.object.id.kind == well_known::VOLUME && matches!(subject.parent, Parent::Found(..));
    settings.config.sticky && subject.object.marks.recorded(key) == Some(earlier) && !is_bound_volume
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
