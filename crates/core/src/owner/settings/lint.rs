//! What is valid in the `owners:` section, and yet unlikely to be meant.

use crate::{
    ConfigError,
    matcher::Matcher,
    owner::{Settings, settings::rule::Rule},
    pattern::Pattern,
    selector::Selector,
};

/// The warnings of `config check`.
pub fn lint(settings: &Settings) -> Vec<ConfigError> {
    let mut warnings = Vec::new();
    for rule in &settings.rules {
        let team = rule.labels.get(&settings.group).and_then(|team| invalid_team(settings, team));
        let problems = [takes_every_release(settings, rule), matches_nothing(settings, rule), team];
        let place = format!("owners.rules[{}]", rule.index);
        warnings.extend(problems.into_iter().flatten().map(|problem| ConfigError::new(&place, problem)));
    }
    let default = settings.config.default.iter().map(|team| ("owners.default".to_owned(), team));
    let aliases = settings.config.aliases.iter().map(|(old, team)| (format!("owners.aliases.{old}"), team));
    for (place, team) in default.chain(aliases) {
        warnings.extend(invalid_team(settings, team).map(|problem| ConfigError::new(place, problem)));
    }
    warnings
}

fn invalid_team(settings: &Settings, team: &str) -> Option<String> {
    let team = settings.team_name(team);
    (!settings.is_valid_group(&team))
        .then(|| format!("the team {team:?} is not in owners.groups, so it is valid only where a Team has that name"))
}

fn takes_every_release(settings: &Settings, rule: &Rule) -> Option<String> {
    if !rule.for_helm || narrowing(&rule.matcher).fields() > 0 {
        return None;
    }
    let outranked = settings.rules.iter().find(|other| !other.for_helm);
    let outranked = outranked.map(|other| format!("owners.rules[{}], ", other.index)).unwrap_or_default();
    Some(format!(
        "it has nothing to match, so it takes every Helm release and nothing else, ahead of {outranked}Teams' claims \
         and namespaces. For a last resort use owners.default"
    ))
}

/// The matcher without the fields that anything fits. The Helm fields are searched for, so an empty one is found in any name.
fn narrowing(matcher: &Matcher) -> Matcher {
    let mut matcher = matcher.clone();
    for pattern in [&mut matcher.release, &mut matcher.release_namespace] {
        pattern.take_if(|pattern| ["", ".*"].contains(&pattern.as_str()));
    }
    matcher.selector.take_if(|selector| selector.keys().next().is_none());
    matcher
}

fn matches_nothing(settings: &Settings, rule: &Rule) -> Option<String> {
    let matcher = &rule.matcher;
    let dns_names = [
        ("helmReleaseName", &matcher.release),
        ("helmReleaseNamespace", &matcher.release_namespace),
        ("namespace", &matcher.namespace),
        ("argoApplication", &matcher.application),
    ];
    let is_dns = |char: char| matches!(char, 'a'..='z' | '0'..='9' | '-' | '.');
    let misfit = dns_names.iter().find(|(_, pattern)| pattern.as_ref().is_some_and(|pattern| !pattern.fits(is_dns)));
    let is_kind = |kind: &Pattern| kind.fits(char::is_alphanumeric) && kind.can_contain(char::is_uppercase);
    let mut earlier = settings.rules[..rule.index].iter().filter(|earlier| earlier.for_helm == rule.for_helm);

    let why = if let Some((field, _)) = misfit {
        format!("{field} fits no name, as those have only lower-case letters, digits, '-' and '.'")
    } else if [&matcher.namespace, &matcher.name].into_iter().flatten().any(|pattern| pattern.as_str().is_empty()) {
        "an empty pattern fits no name".into()
    } else if !matcher.kind.as_ref().is_none_or(is_kind) {
        "kind fits no kind, as those are written like Deployment".into()
    } else if matcher.selector.as_ref().is_some_and(contradicts_itself) {
        "its selector contradicts itself".into()
    } else {
        format!(
            "owners.rules[{}] takes all of it first",
            earlier.find(|earlier| narrowing(&earlier.matcher).covers(matcher))?.index
        )
    };
    Some(format!("it can match nothing: {why}"))
}

/// A value that the selector does not mention stands for all such values.
fn contradicts_itself(selector: &Selector) -> bool {
    let listed = selector.match_expressions.iter().flat_map(|requirement| &requirement.values);
    let mut values: Vec<_> = selector.match_labels.values().chain(listed).map(|value| Some(value.as_str())).collect();
    values.extend([None, Some("?")]);
    selector.keys().any(|key| !values.iter().any(|value| selector.accepts(key, *value)))
}
