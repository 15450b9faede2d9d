//! Translates each kind of resource to a [`Rule`]. Whatever is invalid is left out, and named.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    Fault, Finding, Rule, RuleId, RuleKind, Settings,
    pattern::Pattern,
    rule::{Field, Item, Matcher, OwnedKeys},
    template::Template,
};
use crate::{
    Text, label,
    selector::{Selector, or_default},
};

/// Values stay JSON, so that one that is no string spoils no other.
type Entries = BTreeMap<Text, Value>;

/// Unknown fields are refused, since a misspelt `match` would otherwise mean every node.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct NodeLabelRule {
    r#match: Option<Match>,
    priority: Option<i32>,
    #[serde(deserialize_with = "or_default")]
    labels: Entries,
    #[serde(deserialize_with = "or_default")]
    annotations: Entries,
    #[serde(deserialize_with = "or_default")]
    taints: Vec<Taint>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Match {
    names: Option<Vec<String>>,
    pools: Option<Vec<Text>>,
    selector: Option<Selector>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Taint {
    key: Text,
    value: Option<Value>,
    effect: Text,
}

#[derive(Deserialize)]
struct NodePoolLabelSet {
    labels: Entries,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Labels {
    node_name_patterns: Vec<String>,
    labels: Entries,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OwnedLabels {
    domain: Option<Text>,
    name_pattern: Option<String>,
}

impl Rule {
    pub(super) fn empty(id: RuleId) -> Self {
        Self {
            id,
            findings: Vec::new(),
            priority: 0,
            matcher: Matcher::default(),
            items: Vec::new(),
            refused_labels: Vec::new(),
            owns: None,
        }
    }

    /// In bytes, for the namespaced kinds.
    pub const LARGEST_SPEC: usize = 64 << 10;

    pub fn too_large(id: RuleId) -> Self {
        let mut rule = Self::empty(id);
        rule.unmatchable(format!(
            "spec: it is larger than {} KiB; split it into several rules",
            Self::LARGEST_SPEC >> 10
        ));
        rule
    }

    /// Reads the `spec` of the object `id`.
    pub fn read(id: RuleId, spec: &Value, settings: &Settings) -> Self {
        let mut rule = Self::empty(id);
        let read = match rule.id.kind {
            RuleKind::NodeLabelRule => decode(spec).map(|spec| rule.native(spec, settings)),
            RuleKind::NodePoolLabelSet => decode(spec).map(|spec| rule.pool_set(spec, settings)),
            RuleKind::Labels => decode(spec).map(|spec| rule.by_name(&spec, settings)),
            RuleKind::OwnedLabels => decode(spec).and_then(|spec| rule.ownership(spec)),
            RuleKind::Team => Err("a Team is no rule: only its claims are".into()),
        };
        if let Err(problem) = read {
            rule.unmatchable(problem);
        }
        rule
    }

    fn native(&mut self, spec: NodeLabelRule, settings: &Settings) {
        let Match { names, pools, selector } = spec.r#match.unwrap_or_default();
        self.priority = spec.priority.unwrap_or(0);
        if let Some(names) = &names {
            self.match_names("match.names", names);
        }
        if names.is_some_and(|names| names.is_empty()) || pools.as_ref().is_some_and(Vec::is_empty) {
            self.unmatchable("match: a list is empty; leave it out to match every node".into());
        }
        self.matcher.pools = pools;
        self.matcher.selector = selector.unwrap_or_default();
        if let Err(why) = self.matcher.selector.validate() {
            self.unmatchable(format!("match.selector: {why}"));
        }
        for (field, entries) in [(Field::Label, spec.labels), (Field::Annotation, spec.annotations)] {
            for (key, value) in &entries {
                self.add(field, key, value, None, settings);
            }
        }
        for Taint { key, value, effect } in spec.taints {
            self.add(Field::Taint, &key, &value.unwrap_or_else(|| "".into()), Some(effect), settings);
        }
    }

    fn pool_set(&mut self, spec: NodePoolLabelSet, settings: &Settings) {
        self.matcher.pools = Some(vec![self.id.name.clone()]);
        for (key, value) in spec.labels {
            if settings.forbids(&key) {
                let message = format!("label {key}: skipped, as nodes.forbiddenDomains has its domain");
                self.findings.push(Finding { fault: Fault::ForbiddenDomain, message });
            } else {
                self.add(Field::Label, &key, &value, None, settings);
            }
        }
    }

    fn by_name(&mut self, spec: &Labels, settings: &Settings) {
        self.match_names("nodeNamePatterns", &spec.node_name_patterns);
        for (key, value) in &spec.labels {
            self.add(Field::Label, key, value, None, settings);
        }
    }

    fn ownership(&mut self, OwnedLabels { domain, name_pattern }: OwnedLabels) -> Result<(), String> {
        let name = name_pattern.as_deref().map(Pattern::parse).transpose();
        let name = name.map_err(|why| format!("namePattern: {why}"))?;
        match &domain {
            Some(domain) if !label::is_dns_subdomain(domain) => {
                return Err(format!("domain: {domain:?} is not a lower-case DNS name"));
            }
            None if name.as_ref().is_none_or(Pattern::matches_everything) => {
                return Err("it would own every label: give a domain or a narrower namePattern".into());
            }
            _ => self.owns = Some(OwnedKeys { domain, name }),
        }
        Ok(())
    }

    fn match_names(&mut self, field: &str, names: &[String]) {
        let mut patterns = Vec::new();
        for (index, name) in names.iter().enumerate() {
            match Pattern::parse(name) {
                Ok(pattern) => patterns.push(pattern),
                Err(why) => self.unmatchable(format!("{field}[{index}]: {why}")),
            }
        }
        self.matcher.names = Some(patterns);
    }

    pub(super) fn unmatchable(&mut self, message: String) {
        self.matcher.names = Some(Vec::new());
        self.matcher.incomplete = true;
        self.findings.push(Finding { fault: Fault::Invalid, message });
    }

    pub(super) fn add(&mut self, field: Field, key: &Text, value: &Value, effect: Option<Text>, settings: &Settings) {
        let has_templates = self.id.kind.properties().has_templates;
        let template = |text: &str| if has_templates { Template::parse(text) } else { Ok(Template::literal(text)) };
        let item = effect.as_deref().map_or(Ok(()), |effect| check_effect(effect, settings)).and_then(|()| {
            let value = value.as_str().ok_or("its value is not a string; put it in quotes")?;
            let item = Item { field, written: key.clone(), key: template(key)?, value: template(value)?, effect };
            if item.key.reads().next().is_some() {
                return Err("${label:KEY} may be used in values only".into());
            }
            item.check(&item.key.sample(), &item.value.sample(), settings).map(|_| item)
        });
        match item {
            Ok(item) => self.items.push(item),
            Err(why) => {
                self.refused_labels.extend((field == Field::Label).then(|| key.clone()));
                let message = format!("{field} {key}: {why}");
                self.findings.push(Finding { fault: Fault::Invalid, message });
            }
        }
    }
}

fn check_effect(effect: &str, settings: &Settings) -> Result<(), String> {
    match effect {
        "NoExecute" if !settings.allow_no_execute => {
            Err("NoExecute evicts running Pods, so it needs nodes.allowNoExecute".into())
        }
        "NoSchedule" | "PreferNoSchedule" | "NoExecute" => Ok(()),
        _ => Err(format!("{effect:?} is none of NoSchedule, PreferNoSchedule and NoExecute")),
    }
}

fn decode<T: DeserializeOwned>(spec: &Value) -> Result<T, String> {
    if !spec.is_object() {
        return Err("spec: it is missing, or not a map".into());
    }
    if spec["labels"].is_array() {
        return Err("labels: it must be a map of keys to values, not a list".into());
    }
    T::deserialize(spec).map_err(|error| format!("spec: {error}"))
}
