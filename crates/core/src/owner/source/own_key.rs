//! The keys of `owners.from`.

use super::{Answer, Lookup, NAMESPACE, OWN_KEY, Reading, Source, Subject};
use crate::{
    Map, label,
    owner::{Reason, Record, Unseen},
};

#[expect(clippy::unnecessary_wraps, reason = "every source has this signature")]
pub fn ask(subject: &Subject<'_>, lookup: &mut Lookup<'_>) -> Reading<Vec<Answer>> {
    Ok(offer_with(&OWN_KEY, subject.object, Map::new(), lookup))
}

/// Offers `labels`, with the team of the first key on `record` that names one. Where Teams exist, it has to be a valid one.
pub(super) fn offer_with(
    source: &'static Source,
    record: &Record,
    mut labels: Map,
    lookup: &mut Lookup<'_>,
) -> Vec<Answer> {
    let (settings, speaker, mut answers) = (lookup.settings, source.speaking_for(None), Vec::new());
    for key in &settings.from {
        let Some(stated) = record.marks.named_teams.get(&key.id) else { continue };
        let (name, team) = (format_args!("the {key} of {}", record.id), settings.team_name(stated));
        // The alias of an invalid Team is not followed, but is no mistake either.
        let is_unknown =
            settings.teams.has_valid() && !settings.is_valid_group(&team) && settings.teams.find(&team).is_none();
        let fault = if is_unknown {
            answers.push(Answer::NotATeam(stated.clone()));
            format!("no Team goes by {stated:?}")
        } else if let Err(invalid) = label::Value::parse(&team) {
            answers.push(Answer::Unseen(speaker.clone(), Unseen::Broken));
            invalid.to_string()
        } else {
            labels.insert(settings.group.clone(), stated.clone());
            answers.extend(lookup.offer(&speaker, &name, &labels));
            return answers;
        };
        lookup.say(|| format!("{name} is passed over: {fault}"));
        // One report for a workload is enough, without one for each of its Pods.
        if record.is_top_level() {
            lookup.report(Reason::NotATeam, format!("{name} is passed over: {fault}"));
        }
    }
    if *source == NAMESPACE {
        answers.extend(lookup.offer(&speaker, &record.id, &labels));
    }
    answers
}
