//! What a label's value stands for: the team's present name, its parents and its contacts.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use earmark_core::{
    Text,
    owner::Settings,
    team::{Contact, Team, TeamSpec, Teams},
};
use serde::Serialize;

use super::Figures;

/// Why a label's value needs changing.
#[derive(Clone, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Outdated {
    /// The team was dissolved, or never existed.
    UnknownTeam,
    /// The team goes by this name now.
    FormerName(Text),
}

impl Outdated {
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// A team, under all its names and with all the teams below it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TeamRow {
    pub name: Text,
    pub display_name: String,
    /// Empty if it has none.
    pub parent: Text,
    /// How many of its ancestors the report has.
    #[serde(skip)]
    pub depth: usize,
    /// Its own, or those of its nearest ancestor that has any.
    pub contacts: Vec<Contact>,
    #[serde(flatten)]
    pub figures: Figures,
    /// Without the teams below it.
    pub own: Figures,
}

/// The teams of all the report's clusters.
pub struct Directory {
    pub(super) settings: Settings,
    /// False if some cluster has no list of teams, or one that could not be read. Any name may then be a team's.
    pub(super) is_complete: bool,
    /// The Teams that two clusters describe differently, whatever they claim there.
    pub(super) differing: BTreeSet<Text>,
}

impl Directory {
    /// Where two clusters describe a team differently, the first one counts.
    pub fn new(first: &Settings, others: &[&Settings]) -> Self {
        let all = || std::iter::once(first).chain(others.iter().copied());
        let teams = Teams::new(all().rev().flat_map(|settings| settings.teams.iter()).cloned());
        let mut settings = first.with_teams(Arc::new(teams));
        settings.config.groups.extend(others.iter().flat_map(|other| other.config.groups.clone()));
        let description = |team: &Team| TeamSpec { owns: Vec::new(), ..team.spec.clone() };
        let differs = |team: &&Team| settings.teams.get(&team.name).map(description) != Some(description(team));
        let differing =
            others.iter().flat_map(|other| other.teams.iter()).filter(differs).map(|team| team.name.clone()).collect();
        Self { settings, is_complete: all().all(Settings::lists_teams), differing }
    }

    pub fn present_name(&self, value: &str) -> Text {
        self.settings.team_name(value)
    }

    /// Whether it is a Team, or in `owners.groups`.
    pub fn has(&self, name: &str) -> bool {
        self.settings.lists_teams() && self.settings.is_valid_group(name)
    }

    pub(super) fn is_valid(&self, name: &str) -> bool {
        !self.is_complete || self.has(name)
    }

    pub fn outdated(&self, value: &Text) -> Option<Outdated> {
        let present = self.present_name(value);
        if value.is_empty() {
            None
        } else if !self.is_valid(&present) {
            Some(Outdated::UnknownTeam)
        } else {
            (present != *value).then_some(Outdated::FormerName(present))
        }
    }

    /// The team that a value stands for, then its parent, and so on.
    pub fn lineage(&self, value: &Text) -> Vec<Text> {
        let name = self.present_name(value);
        let ancestors = self.settings.teams.ancestors(&name).into_iter().map(|team| team.name.clone());
        std::iter::once(name.clone()).chain(ancestors).collect()
    }

    /// Each team before those below it, and else the most expensive first. No row is above `top`.
    pub(super) fn rows(&self, by_value: &BTreeMap<Text, Figures>, top: Option<&Text>) -> Vec<TeamRow> {
        let lineage = |value: &Text| {
            let mut lineage = self.lineage(value);
            if let Some(place) = lineage.iter().position(|name| Some(name) == top) {
                lineage.truncate(place + 1);
            }
            lineage
        };
        let mut rows = BTreeMap::new();
        for (value, figures) in by_value {
            for (steps_up, name) in lineage(value).into_iter().enumerate() {
                let row = rows.entry(name).or_insert_with_key(|name| self.row(name, lineage(name).len() - 1));
                row.figures += figures;
                if steps_up == 0 {
                    row.own += figures;
                }
            }
        }
        let sizes: BTreeMap<_, _> =
            rows.iter().map(|(name, row)| (name.clone(), row.figures.totals().size())).collect();
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_cached_key(|row| {
            lineage(&row.name).into_iter().rev().map(|name| (Reverse(sizes.get(&name)), name)).collect::<Vec<_>>()
        });
        rows
    }

    fn row(&self, name: &Text, depth: usize) -> TeamRow {
        let teams = &self.settings.teams;
        TeamRow {
            name: name.clone(),
            display_name: teams
                .get(name)
                .and_then(|team| team.spec.display_name.clone())
                .unwrap_or_else(|| name.to_string()),
            parent: self.lineage(name).get(1).cloned().unwrap_or_default(),
            depth,
            contacts: teams.contacts(name).map(|(_, contacts)| contacts.to_vec()).unwrap_or_default(),
            figures: Figures::default(),
            own: Figures::default(),
        }
    }
}
