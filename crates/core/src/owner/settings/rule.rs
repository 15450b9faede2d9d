//! Rules that give an owner to the objects that match them.

use crate::{
    ConfigError, Map, Text,
    matcher::Matcher,
    owner::{RuleConfig, settings},
    pattern::{Invalid, Pattern},
};

#[derive(Clone, Debug)]
pub(crate) struct Rule {
    /// Its place in `owners.rules`.
    pub index: usize,
    /// Whether it asks for a Helm release, which ranks it above parents and deployers.
    pub for_helm: bool,
    pub labels: Map,
    pub matcher: Matcher,
}

impl Rule {
    pub fn compile(
        index: usize,
        rule: &RuleConfig,
        [group, service]: [&Text; 2],
        inherit: &[Text],
    ) -> Result<Self, ConfigError> {
        let place = |field: &str| format!("rules[{index}].{field}");
        let refuse = |field: &str, problem: String| ConfigError::new(format!("owners.{}", place(field)), problem);
        let pattern = |field: &str, text: &Option<String>, compile: fn(&str) -> Result<Pattern, Invalid>| {
            text.as_deref().map(compile).transpose().map_err(|invalid| refuse(field, invalid.to_string()))
        };

        let team = match (&rule.team, &rule.support_group) {
            (Some(team), None) => settings::group(&place("team"), team)?,
            (None, Some(team)) => settings::group(&place("supportGroup"), team)?,
            (Some(_), Some(_)) => return Err(refuse("team", "supportGroup means the same, so give only one".into())),
            (None, None) => {
                let problem = "it names no team: add team or supportGroup";
                return Err(ConfigError::new(format!("owners.rules[{index}]"), problem));
            }
        };
        let mut labels = Map::new();
        labels.insert(group.clone(), team);
        if let Some(value) = rule.service.as_deref().filter(|value| !value.is_empty()) {
            labels.insert(service.clone(), settings::group(&place("service"), value)?);
        }
        for (key, value) in &rule.labels {
            let field = format!("labels.{key}");
            if !inherit.iter().any(|inherited| inherited == key) {
                return Err(refuse(&field, format!("add {key:?} to owners.inherit: no other label is written")));
            }
            labels.insert(key.into(), settings::group(&place(&field), value)?);
        }
        if let Some(selector) = &rule.selector {
            selector.validate().map_err(|error| refuse("selector", error.to_string()))?;
        }

        let matcher = Matcher {
            release: pattern("helmReleaseName", &rule.helm_release_name, Pattern::anywhere)?,
            release_namespace: pattern("helmReleaseNamespace", &rule.helm_release_namespace, Pattern::anywhere)?,
            namespace: pattern("namespace", &rule.namespace, Pattern::whole)?,
            kind: pattern("kind", &rule.kind, Pattern::whole)?,
            name: pattern("name", &rule.name, Pattern::whole)?,
            application: pattern("argoApplication", &rule.argo_application, Pattern::whole)?,
            selector: rule.selector.clone(),
        };
        let for_helm = matcher.release.is_some() || matcher.release_namespace.is_some() || matcher.fields() == 0;
        Ok(Self { index, for_helm, labels, matcher })
    }
}
