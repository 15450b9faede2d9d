//! What the labels should be, worked out from the steps alone and with none of Earmark's code.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// Where an application's team is stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Values,
    ConfigMap,
    Rule,
    /// A label on a Deployment that no chart made.
    ByHand,
    /// A key of `owners.from` on such a Deployment.
    Key,
    /// Nowhere, for such a Deployment.
    Namespace,
    /// A Team's claim of the release.
    Claim,
    /// A Team's claim of a custom resource, whose operator copies its labels into a Deployment and its template.
    Operator,
}

const DEFAULT: &str = "platform";

/// Every object of an application has its name within its own. Generated names have no vowels.
const APPS: [(&str, Source); 9] = [
    ("cart", Source::Values),
    ("mail", Source::Values),
    ("feed", Source::ConfigMap),
    ("chat", Source::Rule),
    ("manual", Source::ByHand),
    ("keyed", Source::Key),
    ("plain", Source::Namespace),
    ("bill", Source::Claim),
    ("operated", Source::Operator),
];

#[derive(Clone, Debug)]
pub struct App {
    pub name: &'static str,
    pub source: Source,
    pub team: String,
    /// `None` while it is not installed.
    pub replicas: Option<usize>,
    /// Its team when it was last removed, which its claim and its hook keep.
    pub last_team: String,
}

impl App {
    pub fn is_release(&self) -> bool {
        matches!(self.source, Source::Values | Source::ConfigMap | Source::Rule | Source::Claim)
    }
}

pub struct Model {
    pub apps: Vec<App>,
    pub namespace_team: Option<String>,
    /// Every name that a team has had.
    pub teams: Vec<String>,
    aliases: BTreeMap<String, String>,
    /// The team of two rules that match too much, until someone reverts them.
    pub greedy: Option<String>,
}

impl Model {
    pub fn new() -> Self {
        let teams = ["red", "green", "blue", "amber"].map(String::from).to_vec();
        let app =
            |(name, source)| App { name, source, team: teams[0].clone(), replicas: None, last_team: String::new() };
        let (apps, namespace_team) = (APPS.map(app).to_vec(), Some(teams[1].clone()));
        Self { apps, namespace_team, teams, aliases: BTreeMap::new(), greedy: None }
    }

    pub fn rename(&mut self, team: &str) {
        let new = format!("team-{}", self.teams.len());
        self.aliases.insert(self.present_name(team).to_owned(), new.clone());
        self.teams.push(new);
    }

    fn present_name<'a>(&'a self, team: &'a str) -> &'a str {
        self.aliases.get(team).map_or(team, |next| self.present_name(next))
    }

    pub fn config(&self) -> String {
        let rule = |app: &App| json!({"helmReleaseName": app.name, "supportGroup": app.team, "service": app.name});
        let greedy = |team| [json!({"supportGroup": team}), json!({"namespace": "shop", "supportGroup": team})];
        let right = self.apps.iter().filter(|app| app.source == Source::Rule).map(rule);
        let rules: Vec<_> = self.greedy.iter().flat_map(greedy).chain(right).collect();
        let owners = json!({"rules": rules, "aliases": self.aliases, "from": [{"label": "team"}], "default": DEFAULT, "grace": "1s"});
        json!({"writesPerSecond": 500, "owners": owners}).to_string()
    }

    /// A Team for every name.
    pub fn team_objects(&self) -> Value {
        let claim = |app: &App| match app.source {
            Source::Claim => Some(json!({"helmRelease": app.name, "service": app.name})),
            Source::Operator => Some(json!({"kind": "Widget", "service": app.name})),
            _ => None,
        };
        let team = |name: &str| {
            let owns: Value = self.apps.iter().filter(|app| app.team == name).filter_map(claim).collect();
            json!({"apiVersion": "earmark.dev/v1", "kind": "Team", "metadata": {"name": name}, "spec": {"owns": owns}})
        };
        let items: Value = self.teams.iter().map(String::as_str).chain([DEFAULT]).map(team).collect();
        json!({"apiVersion": "v1", "kind": "List", "items": items})
    }

    /// The group and the service of an object, of which a missing one is empty.
    pub fn owner(&self, kind: &str, name: &str) -> [&str; 2] {
        let app = self.apps.iter().find(|app| name.contains(app.name));
        let Some(app) = app.filter(|app| app.source != Source::Namespace) else {
            return [
                self.present_name(self.greedy.as_deref().or(self.namespace_team.as_deref()).unwrap_or(DEFAULT)),
                "",
            ];
        };
        let is_left_behind = app.replicas.is_none() && !name.starts_with("owner-of-");
        match app.source {
            Source::ByHand if kind == "deployments" => [&app.team, ""],
            Source::ByHand | Source::Key => [self.present_name(&app.team), ""],
            _ if is_left_behind => [self.present_name(&app.last_team), app.name],
            Source::Rule | Source::Claim | Source::Operator if self.greedy.is_some() => {
                [self.present_name(self.greedy.as_ref().unwrap()), ""]
            }
            _ => [self.present_name(&app.team), app.name],
        }
    }
}
