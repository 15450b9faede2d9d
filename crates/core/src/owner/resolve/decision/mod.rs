//! Gives each managed key the value that was set by hand, the first that is offered, or the one that Earmark wrote earlier.
//! Nothing outside this module reads an earlier value.

mod inherited;
mod kept;

pub use self::kept::team_through_parent;
use self::kept::{renamed, unseen_teams, why_kept};
use super::{Resolving, answers::Answers};
use crate::{
    label,
    ledger::{Entries, Entry},
    owner::{
        Kept, Ownership, Settings, Skip,
        source::{Answer, Depth, Lookup, OWN_LABELS, Scope, scope_of, spelling},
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
            let entry = inherited::decide(ownership, key, earlier.get(key), answers, lookup)?;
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
