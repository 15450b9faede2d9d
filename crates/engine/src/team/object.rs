//! A Team as the API server stores it, and which version of it is in force.

use std::sync::Arc;

use earmark_core::{
    Text,
    team::{CheckedTeam, Problem, Team, TeamSpec, Teams},
};
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug)]
pub(super) struct TeamObject {
    pub metadata: Metadata,
    pub status: Value,
    written: Arc<CheckedTeam>,
    /// The Team as it is written if that is valid, and otherwise the last version that was.
    valid: Option<Arc<CheckedTeam>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub generation: i64,
    deletion_timestamp: Option<Text>,
}

/// A Team as it is written, such as in a manifest. The error names the field.
pub fn read(json: &str) -> serde_json::Result<Team> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Name,
        spec: Option<TeamSpec>,
    }
    #[derive(Deserialize)]
    struct Name {
        name: Text,
    }
    let object = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json));
    let Object { metadata, spec } = object.map_err(serde::de::Error::custom)?;
    Ok(Team { name: metadata.name, spec: spec.unwrap_or_default() })
}

/// Without the position, which is one in JSON that the user has never seen.
pub fn describe(error: &serde_json::Error) -> String {
    format!("it cannot be read as a Team: {}", error.to_string().split(" at line ").next().unwrap_or_default())
}

impl TeamObject {
    /// A spec that cannot be read, such as one for a later release's CRD, only makes the Team invalid.
    ///
    /// `find` gives the version that was read before, whose patterns need not be compiled again.
    pub fn parse(json: &str, find: impl FnOnce(&str) -> Option<Arc<Self>>) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
            #[serde(default)]
            status: Value,
        }
        let Object { metadata, status } = serde_json::from_str(json)?;
        let earlier = find(&metadata.name);
        let earlier_valid = earlier.as_ref().and_then(|earlier| earlier.valid.as_ref());
        let check = |team: Team| {
            let mut known = earlier.iter().map(|earlier| &earlier.written).chain(earlier_valid);
            // An empty spec may also be the stand-in for one that could not be read.
            match known.find(|known| known.team == team && team.spec != TeamSpec::default()) {
                Some(same) => Arc::clone(same),
                None => Arc::new(CheckedTeam::new(team, earlier_valid.map(AsRef::as_ref))),
            }
        };
        let with_spec = |spec| Team { name: metadata.name.clone(), spec };
        let written = match read(json) {
            Ok(team) => check(team),
            Err(error) => Arc::new(CheckedTeam::invalid(with_spec(TeamSpec::default()), vec![describe(&error)])),
        };
        let valid = if written.faults.is_empty() {
            Some(Arc::clone(&written))
        } else {
            let spec = status["lastValidSpec"].as_str().and_then(|spec| serde_json::from_str(spec).ok());
            spec.map(with_spec).map(check).filter(|checked| checked.faults.is_empty())
        };
        Ok(Self { metadata, status, written, valid })
    }

    /// What makes it invalid.
    pub fn faults(&self) -> &[Problem] {
        &self.written.faults
    }

    pub fn valid(&self) -> Option<&Team> {
        self.valid.as_ref().map(|checked| &checked.team)
    }

    /// Until the leader has written the status of this generation, the status may lack the last valid version.
    pub fn follow(&mut self, earlier: &Self) {
        let is_status_current = self.status["observedGeneration"] == self.metadata.generation;
        if !self.faults().is_empty() && !is_status_current && self.metadata.uid == earlier.metadata.uid {
            self.valid = earlier.valid.clone().or(self.valid.take());
        }
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn in_force(&self) -> &Arc<CheckedTeam> {
        self.valid.as_ref().unwrap_or(&self.written)
    }
}

pub(super) fn in_force<'a>(objects: impl Iterator<Item = &'a TeamObject>) -> Teams {
    Teams::of_checked(objects.map(|object| Arc::clone(object.in_force())))
}
