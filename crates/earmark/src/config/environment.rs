//! The variables that configure Earmark, whether they are this process's or an installed server's.

use std::{collections::BTreeMap, path::PathBuf};

use super::legacy;
use crate::flags::variable;

const PATHS: &str = "EARMARK_CONFIG";
/// The default for `nodes.namespaces`. The OLM bundle has no file in which to state one.
pub const RULES_NAMESPACE: &str = "EARMARK_RULES_NAMESPACE";

/// It holds no other variable, and no empty one.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    pub fn of_process() -> Self {
        Self(names().filter_map(|name| variable(&name).map(|value| (name, value))).collect())
    }

    pub fn is_read(name: &str) -> bool {
        names().any(|known| known == name)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        if value.is_empty() {
            self.0.remove(name);
        } else if Self::is_read(name) {
            self.0.insert(name.to_owned(), value.to_owned());
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The names of those that set a key, and not the path of a file.
    pub fn overrides(&self) -> Vec<String> {
        settings().filter(|name| self.0.contains_key(name)).collect()
    }

    /// The files to read, given the values of `--config`.
    pub fn config_paths(&self, flags: Vec<PathBuf>) -> Vec<PathBuf> {
        if !flags.is_empty() {
            return flags;
        }
        match self.get(PATHS) {
            Some(paths) => std::env::split_paths(paths).filter(|path| !path.as_os_str().is_empty()).collect(),
            None => self.get(legacy::PATH_VARIABLE).map(PathBuf::from).into_iter().collect(),
        }
    }
}

fn settings() -> impl Iterator<Item = String> {
    legacy::variables().chain([RULES_NAMESPACE.to_owned()])
}

fn names() -> impl Iterator<Item = String> {
    settings().chain([PATHS, legacy::PATH_VARIABLE].map(str::to_owned))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chart_knows_every_variable_that_sets_a_key() {
        let template = include_str!("../../../../charts/earmark/templates/readers.yaml");
        for name in super::settings() {
            assert!(name.starts_with("NPLSO_") || template.contains(&format!("{name:?}")), "{name}");
        }
    }
}
