//! The `owners:` section, checked and ready for use.

pub mod config;
pub mod from_key;
pub mod lint;
pub mod rule;
pub mod scope;
pub mod workloads;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use crate::{
    ConfigError, Map, Text, label, ledger,
    owner::{Config, Workloads, settings::from_key::FromKey, settings::rule::Rule, well_known},
    selector::Selector,
    team::{CheckedClaim, Team, Teams},
};

/// How often a name may pass between `owners.aliases` and the Teams' aliases.
const MOST_RENAMES: usize = 8;

#[derive(Clone, Debug)]
pub struct Settings {
    pub config: Config,
    pub group: Text,
    pub service: Text,
    pub datasource: Text,
    /// False where a command may have been given less than the configuration that labelled the cluster.
    pub is_complete: bool,
    /// Whether even so it has `owners.helm`, as it does under the name of owner-label-injector's programs.
    pub has_helm_settings: bool,
    pub grace: Duration,
    pub teams: Arc<Teams>,
    pub workloads: Workloads,
    pub(crate) inherit: Vec<Text>,
    pub(crate) from: Vec<FromKey>,
    pub(crate) rules: Vec<Rule>,
    /// Each old name leads straight to its last one.
    aliases: Map,
    /// The label keys that a record keeps.
    relevant: BTreeSet<Text>,
    /// Those that it keeps only for the Teams' selectors.
    claimed: BTreeSet<Text>,
}

impl Config {
    pub fn compile(&self) -> Result<Settings, ConfigError> {
        let group = key("labels.group", &self.labels.group)?;
        let service = key("labels.service", &self.labels.service)?;
        let datasource = key("labels.datasource", &self.labels.datasource)?;
        let inherit = each("inherit", &self.inherit, key)?;
        let mut relevant = BTreeSet::new();
        if let Some(twice) = [&group, &service].into_iter().chain(&inherit).find(|key| !relevant.insert((*key).clone()))
        {
            let place = if inherit.contains(twice) { "owners.inherit" } else { "owners.labels" };
            return Err(ConfigError::new(place, format!("the label {twice:?} is named twice")));
        }
        if datasource.starts_with(ledger::OWNERS) {
            return Err(ConfigError::new("owners.labels.datasource", "this key is the ledger's"));
        }
        if self.team_metric.enabled && !self.reconcile {
            return Err(ConfigError::new(
                "owners.teamMetric",
                "needs owners.reconcile, without which Pods are not watched",
            ));
        }
        self.check_names()?;
        let from = self
            .from
            .iter()
            .enumerate()
            .map(|(index, entry)| FromKey::compile(&format!("from[{index}]"), entry, |key| relevant.contains(key)));
        let from = from.collect::<Result<Vec<_>, _>>()?;

        let rules =
            self.rules.iter().enumerate().map(|(index, rule)| Rule::compile(index, rule, [&group, &service], &inherit));
        let rules = rules.collect::<Result<Vec<_>, _>>()?;
        relevant.extend(rules.iter().flat_map(|rule| &rule.matcher.selector).flat_map(Selector::keys).cloned());
        relevant.extend(well_known::deployment_marks().map(Text::new_static));
        relevant
            .extend(self.argocd.instance_label.as_deref().map(|label| key("argocd.instanceLabel", label)).transpose()?);
        let aliases = flatten(&self.aliases)?;
        Ok(Settings {
            config: self.clone(),
            group,
            service,
            datasource,
            is_complete: true,
            has_helm_settings: false,
            grace: grace(&self.grace)?,
            teams: Arc::default(),
            workloads: Workloads::new(self)?,
            inherit,
            from,
            rules,
            aliases,
            relevant,
            claimed: BTreeSet::new(),
        })
    }

    fn check_names(&self) -> Result<(), ConfigError> {
        let refuse = |place: &str, problem: String| Err(ConfigError::new(format!("owners.{place}"), problem));
        let dns_name = |place: &str, name: &str| {
            if label::is_dns_subdomain(name) { Ok(()) } else { refuse(place, format!("{name:?} is not a valid name")) }
        };
        let dns_name_or_all = |place: &str, name: &str| if name == "*" { Ok(()) } else { dns_name(place, name) };
        key("ingressAnnotation", &self.ingress_annotation)?;
        each("groups", &self.groups, group)?;
        self.default.as_deref().map(|team| group("default", team)).transpose()?;
        each("namespaces", &self.namespaces, dns_name_or_all)?;
        each("customResources", &self.custom_resources, dns_name_or_all)?;
        each("readGroups", &self.read_groups, dns_name_or_all)?;
        each("excludeNamespaces", &self.exclude_namespaces, dns_name)?;
        each("excludeKinds", &self.exclude_kinds, |place, kind| {
            let (name, group) = kind.split_once('.').unwrap_or((kind, "any"));
            let is_kind = name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric);
            if is_kind && label::is_dns_subdomain(group) {
                return Ok(());
            }
            refuse(place, format!("{kind:?} is not a kind: write it as Secret or Deployment.apps"))
        })?;
        dns_name("argocd.namespace", &self.argocd.namespace)?;

        let helm = &self.helm;
        let prefixes = [
            ("configMapPrefix", &helm.config_map_prefix),
            ("fallbackConfigMapPrefix", &helm.fallback_config_map_prefix),
        ];
        for (place, prefix) in prefixes {
            if prefix.is_empty() || !label::is_dns_subdomain(&format!("{prefix}x")) {
                return refuse(&format!("helm.{place}"), format!("{prefix:?} cannot start the name of a ConfigMap"));
            }
        }
        for (place, path) in [("groupValue", Some(&helm.group_value)), ("serviceValue", helm.service_value.as_ref())] {
            if let Some(path) = path.filter(|path| path.split('.').any(str::is_empty)) {
                return refuse(
                    &format!("helm.{place}"),
                    format!("{path:?} is not a path of values, such as global.team"),
                );
            }
        }
        Ok(())
    }
}

impl Settings {
    #[must_use]
    pub fn with_teams(&self, teams: Arc<Teams>) -> Self {
        let selectors = teams.claims().iter().filter_map(CheckedClaim::matcher).flat_map(|matcher| &matcher.selector);
        let claimed = selectors.flat_map(Selector::keys).filter(|key| !self.relevant.contains(*key)).cloned().collect();
        Self { teams, claimed, ..self.clone() }
    }

    /// The labels that Earmark writes: the group, the service, and the inherited keys.
    pub fn managed(&self) -> impl Iterator<Item = &Text> {
        [&self.group, &self.service].into_iter().chain(&self.inherit)
    }

    pub fn manages(&self, key: &str) -> bool {
        self.managed().any(|managed| managed == key)
    }

    pub fn inherits(&self, key: &str) -> bool {
        self.inherit.iter().any(|inherited| inherited == key)
    }

    /// Names those of a Team's labels that are not written, if it has any.
    pub fn unwritten_labels(&self, team: &Team) -> Option<String> {
        let keys: Vec<_> = team.spec.labels.keys().map(String::as_str).filter(|key| !self.inherits(key)).collect();
        (!keys.is_empty()).then(|| format!("not in owners.inherit, and so not written: {}", keys.join(", ")))
    }

    pub(crate) fn is_relevant(&self, key: &str) -> bool {
        self.relevant.iter().any(|relevant| relevant == key) || self.claimed.contains(key)
    }

    /// A group and a service under their keys.
    pub(crate) fn owner_labels(&self, group: Option<&Text>, service: Option<&Text>) -> Map {
        let pairs = [(&self.group, group), (&self.service, service)];
        pairs.into_iter().filter_map(|(key, value)| Some((key.clone(), value?.clone()))).collect()
    }

    /// Has records keep these labels too.
    pub fn read_also(&mut self, keys: &[label::Key]) {
        self.relevant.extend(keys.iter().map(label::Key::text));
    }

    /// Today's name of the team that goes by `spelling`, through `owners.aliases` and the Teams.
    pub fn team_name(&self, spelling: &str) -> Text {
        let mut name = Text::new(spelling);
        for _ in 0..MOST_RENAMES {
            let aliased = self.aliases.get(&name).unwrap_or(&name);
            let team = self.teams.find(aliased).filter(|team| self.teams.knows_claims_of(&team.name));
            let next = team.map_or(aliased, |team| &team.name).clone();
            if next == name {
                break;
            }
            name = next;
        }
        name
    }

    /// Gives an entry for the team label today's name, and notes each spelling that this replaces.
    pub(crate) fn rename(&self, mut entry: ledger::Entry) -> ledger::Entry {
        let (name, aliased) = (self.team_name(&entry.value), self.aliases.get(&entry.value).unwrap_or(&entry.value));
        entry.provenance.aliased = (*aliased != entry.value).then(|| entry.value.clone());
        entry.provenance.stated = (name != *aliased).then(|| aliased.clone());
        entry.value = name;
        entry
    }

    /// Whether there is a list of valid teams: the Teams and `owners.groups`.
    pub fn lists_teams(&self) -> bool {
        !self.config.groups.is_empty() || self.teams.has_valid()
    }

    pub fn is_valid_group(&self, group: &str) -> bool {
        !self.lists_teams() || self.teams.get(group).is_some() || self.config.groups.iter().any(|valid| valid == group)
    }

    /// Says what is wrong with a team that is not valid.
    pub fn why_invalid(&self, team: &str) -> String {
        let hint = self.case_hint(team);
        match self.team_name(team) {
            today if !today.eq_ignore_ascii_case(team) => format!("the team {team:?} is now called {today:?}"),
            _ if self.teams.is_empty() => format!("the team {team:?} is not in owners.groups{hint}"),
            _ => format!("the team {team:?} has no Team, and is not in owners.groups{hint}"),
        }
    }

    /// The end of a message about a team that is not valid, if all that is wrong with it is its case.
    pub(crate) fn case_hint(&self, team: &str) -> String {
        let teams = self.teams.find(team).map(|found| &*found.name).into_iter();
        let known =
            teams.chain(self.config.groups.iter().map(|known| &**known)).find(|known| known.eq_ignore_ascii_case(team));
        known.map(|known| format!("; it differs from {known:?} only by case")).unwrap_or_default()
    }

    /// The release that a ConfigMap of this name would state the owner of.
    pub(crate) fn release_described_by<'a>(&self, config_map: &'a str) -> Option<&'a str> {
        let helm = &self.config.helm;
        let releases =
            [&helm.config_map_prefix, &helm.fallback_config_map_prefix].map(|prefix| config_map.strip_prefix(prefix));
        releases.into_iter().flatten().filter(|release| !release.is_empty()).min_by_key(|release| release.len())
    }

    /// Whether records and releases that were read under `other` hold all that these settings need.
    pub fn reads_like(&self, other: &Self) -> bool {
        self.relevant.iter().chain(&self.claimed).all(|key| other.is_relevant(key))
            && self.from.iter().all(|key| other.from.contains(key))
            && self.managed().eq(other.managed())
            && self.datasource == other.datasource
            && self.config.helm == other.config.helm
            && self.config.ingress_annotation == other.config.ingress_annotation
    }
}

fn each<T>(
    place: &str,
    items: &[String],
    check: impl Fn(&str, &str) -> Result<T, ConfigError>,
) -> Result<Vec<T>, ConfigError> {
    items.iter().enumerate().map(|(index, item)| check(&format!("{place}[{index}]"), item)).collect()
}

fn key(place: &str, text: &str) -> Result<Text, ConfigError> {
    label::Key::parse(text).map(|key| key.text()).map_err(|error| ConfigError::new(format!("owners.{place}"), error))
}

fn grace(text: &str) -> Result<Duration, ConfigError> {
    let grace = crate::duration::parse(text).filter(|grace| *grace <= Duration::from_hours(24));
    grace.ok_or_else(|| {
        ConfigError::new("owners.grace", format!("{text:?} is not a duration from 0s to 24h, such as 30s"))
    })
}

/// A label value that is not empty.
pub(crate) fn group(place: &str, text: &str) -> Result<Text, ConfigError> {
    match label::Value::parse(text) {
        Ok(value) if value.is_empty() => Err(ConfigError::new(format!("owners.{place}"), "must not be empty")),
        Ok(value) => Ok(value.text()),
        Err(error) => Err(ConfigError::new(format!("owners.{place}"), error)),
    }
}

/// A team may be renamed twice. Following each chain here, and each link only once, makes renaming idempotent.
fn flatten(aliases: &BTreeMap<String, String>) -> Result<Map, ConfigError> {
    let mut last_names: BTreeMap<&String, &String> = BTreeMap::new();
    let mut flat = Map::new();
    for old in aliases.keys() {
        let place = format!("aliases.{old}");
        let (mut chain, mut name) = (BTreeSet::from([old]), old);
        while let Some(next) = last_names.get(name).copied().or(aliases.get(name)).filter(|next| *next != name) {
            if !chain.insert(next) {
                return Err(ConfigError::new(format!("owners.{place}"), "the aliases form a circle"));
            }
            name = next;
        }
        last_names.extend(chain.into_iter().map(|earlier| (earlier, name)));
        flat.insert(group(&place, old)?, group(&place, name)?);
    }
    Ok(flat)
}
