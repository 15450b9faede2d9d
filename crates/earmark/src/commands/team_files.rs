//! The Teams and node rules that `diff` and `report` are given.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use earmark_core::{
    Text,
    node::{RuleId, RuleKind},
    owner::Workloads,
    team::{self, CheckedTeam, Team, Teams},
};
use earmark_engine::{
    forecast::ProposedRules,
    team::{describe, read},
};
use serde_json::Value;

use crate::{
    commands::plan::{documents::kind_of, input},
    flags::Usage,
    output,
};

#[derive(Default)]
pub struct Files {
    /// Of two with one name the later counts, as it does for `kubectl apply`.
    teams: BTreeMap<Text, Team>,
    rules: Vec<(RuleKind, Value)>,
    prune: bool,
}

impl Files {
    pub fn read(paths: &[PathBuf], prune: bool, workloads: &Workloads) -> Result<Self, Usage> {
        let (mut files, mut others, mut refusal) = (Self { prune, ..Self::default() }, 0, None);
        input::read(&input::files_of_teams_and_rules(paths)?, workloads, |document, _| {
            let kind = kind_of(&document.object);
            if let Some(kind) = RuleKind::of(&kind) {
                files.rules.push((kind, document.object));
            } else if kind == team::KIND {
                match valid_team(&document.object) {
                    Ok(team) => _ = files.teams.insert(team.name.clone(), team),
                    Err(cause) => _ = refusal.get_or_insert_with(|| input::usage(&document.place, &cause)),
                }
            } else {
                others += 1;
            }
        })?;
        if let Some(refusal) = refusal {
            return Err(refusal);
        }
        if !paths.is_empty() && files.teams.is_empty() && files.rules.is_empty() {
            return Err(Usage::new("the files hold no Team and no node rule; a configuration goes after --config"));
        }
        if others > 0 {
            output::aside(&format!(
                "note: passed over {others} of the objects, which are neither Teams nor node rules"
            ));
        }
        Ok(files)
    }

    pub fn has_teams(&self) -> bool {
        !self.teams.is_empty()
    }

    /// The Teams as they would be.
    pub fn teams_over(&self, present: &Arc<Teams>) -> Arc<Teams> {
        if self.teams.is_empty() {
            return Arc::clone(present);
        }
        let kept = present.checked().filter(|_| !self.prune).cloned();
        let given = self.teams.values().map(|team| Arc::new(CheckedTeam::new(team.clone(), None)));
        Teams::of_checked(kept.chain(given)).into()
    }

    /// The changes of the rules. A rule that names no namespace goes into `namespace`.
    pub fn rules(&self, namespace: &str) -> ProposedRules {
        let Self { rules, prune, .. } = self;
        let specs = rules.iter().map(|(kind, object)| {
            let field = |name: &str| object["metadata"][name].as_str().filter(|text| !text.is_empty());
            let id = RuleId::new(*kind, field("namespace").unwrap_or(namespace), field("name").unwrap_or_default());
            (id, object["spec"].clone())
        });
        ProposedRules { specs: specs.collect(), prune: *prune }
    }
}

/// The server would go on with an invalid Team's last valid version, which is not what the file proposes.
fn valid_team(object: &Value) -> Result<Team, String> {
    let team = read(&object.to_string()).map_err(|error| describe(&error))?;
    match team.check().err().and_then(|problems| problems.into_iter().next()) {
        Some(problem) => Err(format!("the Team {} is invalid: {}", team.name, problem.message)),
        None => Ok(team),
    }
}
