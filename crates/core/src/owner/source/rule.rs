//! `owners.rules` and `owners.default`.

use super::{Answer, DEFAULT, HELM_RULE, Lookup, RULE, Reading, Source, Subject, argo_cd, helm};
use crate::{
    Text,
    matcher::Candidate,
    owner::{ReleaseId, Settings, well_known},
};

pub fn ask_for_release(subject: &Subject<'_>, lookup: &mut Lookup<'_>) -> Reading<Vec<Answer>> {
    Ok(match helm::release_of(subject.object, lookup)? {
        Some(release) => offer_first_match(&HELM_RULE, subject, Some(&release), lookup),
        None => helm::without_release(&HELM_RULE, subject.object),
    })
}

#[expect(clippy::unnecessary_wraps, reason = "every source has this signature")]
pub fn ask(subject: &Subject<'_>, lookup: &mut Lookup<'_>) -> Reading<Vec<Answer>> {
    Ok(offer_first_match(&RULE, subject, None, lookup))
}

#[expect(clippy::unnecessary_wraps, reason = "every source has this signature")]
pub fn ask_default(_: &Subject<'_>, lookup: &mut Lookup<'_>) -> Reading<Vec<Answer>> {
    let Some(team) = lookup.settings.config.default.as_deref().map(Text::new) else { return Ok(Vec::new()) };
    let labels = lookup.settings.owner_labels(Some(&team), None);
    Ok(lookup.offer(&DEFAULT.speaking_for(None), &"owners.default", &labels))
}

/// Tries the Helm rules if there is a `release`, and otherwise the others.
fn offer_first_match(
    source: &'static Source,
    subject: &Subject<'_>,
    release: Option<&ReleaseId>,
    lookup: &mut Lookup<'_>,
) -> Vec<Answer> {
    let settings = lookup.settings;
    let mut rules = settings.rules.iter().filter(|rule| rule.for_helm == release.is_some()).peekable();
    if rules.peek().is_none() {
        return Vec::new();
    }
    let object = candidate(subject, settings, release);
    let Some(rule) = rules.find(|rule| rule.matcher.matches(&object)) else {
        return lookup.nothing(|| format!("no {} matches", if release.is_some() { "Helm rule" } else { "rule" }));
    };
    let speaker = source.speaking_for(release.map(ReleaseId::key));
    lookup.offer(&speaker, &format_args!("owners.rules[{}]", rule.index), &rule.labels)
}

/// It lacks the labels that Earmark wrote, so that a rule or a claim cannot undo its own match.
pub fn candidate<'a>(subject: &Subject<'a>, settings: &Settings, release: Option<&'a ReleaseId>) -> Candidate<'a> {
    let (object, id) = (subject.object, &*subject.object.id);
    let mut labels = object.marks.labels.clone();
    labels.retain(|key, _| !subject.ours.contains_key(key));
    let namespace = if id.kind == well_known::NAMESPACE { &id.name } else { &id.namespace };
    Candidate {
        release: release.map(|release| &*release.name),
        release_namespace: release.map(|release| &*release.namespace),
        namespace: Some(&**namespace).filter(|namespace| !namespace.is_empty()),
        kind: &id.kind.name,
        name: &id.name,
        application: argo_cd::tracked_by(settings, object).map(|(_, name)| name),
        labels,
    }
}
