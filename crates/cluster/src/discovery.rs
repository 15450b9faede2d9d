//! The kinds that a cluster serves. A group that fails is named, and spoils no other.

use std::time::Duration;

use earmark_core::{Text, kind::Kind};
use futures::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Api, Error, Resource};

/// An aggregated API whose server is gone may never answer.
const GROUP_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub resource: Resource,
    verbs: Vec<Text>,
    short_names: Vec<Text>,
}

impl Served {
    pub fn supports(&self, verb: &str) -> bool {
        self.verbs.iter().any(|supported| supported == verb)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discovery {
    /// Each kind once, in the best version that has it, and in the API server's order of groups.
    pub served: Vec<Served>,
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the API {group}/{version} cannot be discovered: {error}")]
pub struct Failure {
    pub group: Text,
    version: Text,
    error: Error,
}

impl Discovery {
    pub fn get(&self, kind: &Kind) -> Option<&Served> {
        self.served.iter().find(|served| served.resource.kind == *kind)
    }

    /// Finds a kind as kubectl does: `Deployment`, `deployments`, `deploy` or `deployments.apps`.
    pub fn named(&self, name: &str) -> Option<&Served> {
        let (name, group) = name.split_once('.').map_or((name, None), |(name, group)| (name, Some(group)));
        self.served.iter().find(|Served { resource, short_names, .. }| {
            let mut names = [&resource.kind.name, &resource.plural].into_iter().chain(short_names);
            let in_group = |group: &str| {
                group == resource.kind.group || group.split_once('.') == Some((&resource.version, &resource.kind.group))
            };
            group.is_none_or(in_group) && names.any(|known| known.eq_ignore_ascii_case(name))
        })
    }
}

#[derive(Deserialize)]
struct Groups {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    name: Text,
    /// In order of preference.
    versions: Vec<Version>,
}

#[derive(Deserialize)]
struct Version {
    version: Text,
}

#[derive(Deserialize)]
struct Resources {
    resources: Option<Vec<Listed>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    name: Text,
    kind: Text,
    namespaced: bool,
    verbs: Option<Vec<Text>>,
    short_names: Option<Vec<Text>>,
}

impl Api {
    pub async fn discover(&self) -> Result<Discovery, Error> {
        let Groups { groups } = self.document("/apis").await?;
        let mut versions = vec![(Text::default(), Text::new_static("v1"))];
        for Group { name, versions: served } in groups {
            versions.extend(served.into_iter().map(|served| (name.clone(), served.version)));
        }
        let mut answers = stream::iter(versions)
            .map(|(group, version)| async move {
                let path =
                    if group.is_empty() { format!("/api/{version}") } else { format!("/apis/{group}/{version}") };
                let answer = tokio::time::timeout(GROUP_TIMEOUT, self.document::<Resources>(&path)).await;
                (group, version, answer.unwrap_or_else(|elapsed| Err(Error::transport(&elapsed))))
            })
            .buffered(8);

        let mut discovery = Discovery::default();
        while let Some((group, version, answer)) = answers.next().await {
            match answer {
                Ok(Resources { resources }) => {
                    discovery.add(&group, &version, resources.unwrap_or_default());
                }
                Err(error) if group.is_empty() => return Err(error),
                // The group went away between the two calls.
                Err(error) if error.is_not_found() => {}
                Err(error) => discovery.failures.push(Failure { group, version, error }),
            }
        }
        Ok(discovery)
    }

    async fn document<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.read(path, "application/json").await?)?)
    }
}

impl Discovery {
    fn add(&mut self, group: &Text, version: &Text, listed: Vec<Listed>) {
        for Listed { name, kind, namespaced, verbs, short_names } in listed {
            let kind = Kind { group: group.clone(), name: kind };
            if !name.contains('/') && self.get(&kind).is_none() {
                self.served.push(Served {
                    resource: Resource { kind, version: version.clone(), plural: name, namespaced },
                    verbs: verbs.unwrap_or_default(),
                    short_names: short_names.unwrap_or_default(),
                });
            }
        }
    }
}
