//! What the releases 08a312a and cab6baa offered and stored. See README.md in this folder.
#![cfg(test)]

mod authority;
mod chart;
mod cluster;
mod command_line;
mod configuration;
mod crds;
mod output;
mod upgrade;

use std::path::{Path, PathBuf};

use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_earmark");

/// What a release offered and today's does not: a part of the line that reports the loss, and the name under which the
/// changelog's upgrade steps have it.
const GAVE_WAY: &[(&str, &str)] = &[
    ("/checkEveryUpdate is gone", "checkEveryUpdate"),
    ("updates-", "updates-N"),
    ("MutatingWebhookConfiguration earmark/has/widgets.example.com", "apiGroups"),
    ("/owners/podTemplates was true", "`owners.podTemplates` is false"),
    ("no longer has \".resources.role", "roles, bindings"),
];

const RELEASES: [Release; 2] = [FIRST, SECOND];
const FIRST: Release = Release { commit: "08a312a", files_with_every_key: &["given/config.yaml"] };
const SECOND: Release =
    Release { commit: "cab6baa", files_with_every_key: &["given/config.yaml", "given/other-keys.yaml"] };

#[derive(Clone, Copy, PartialEq)]
struct Release {
    commit: &'static str,
    files_with_every_key: &'static [&'static str],
}

impl Release {
    fn fixture(self, name: &str) -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released").join(self.commit).join(name)
    }

    fn text(self, name: &str) -> String {
        std::fs::read_to_string(self.fixture(name)).unwrap()
    }

    fn json(self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    #[track_caller]
    fn assert_kept(self, released: &Value, today: &Value) {
        let broken = broken(released, today);
        assert!(broken.is_empty(), "this breaks with {}:\n{}", self.commit, broken.join("\n"));
    }
}

/// What `today` lacks of `released`. A map may have gained keys, and a list that was not empty may have gained items.
fn lost(released: &Value, today: &Value, path: &str) -> Vec<String> {
    match (released, today) {
        (Value::Object(released), Value::Object(today)) => released
            .iter()
            .flat_map(|(key, value)| match today.get(key) {
                Some(today) => lost(value, today, &format!("{path}/{key}")),
                None => vec![format!("{path}/{key} is gone")],
            })
            .collect(),
        (Value::Array(released), Value::Array(today)) if !released.is_empty() => released
            .iter()
            .filter(|item| !today.iter().any(|candidate| lost(item, candidate, path).is_empty()))
            .map(|item| format!("{path} no longer has {item}"))
            .collect(),
        _ if released == today => vec![],
        _ => vec![format!("{path} was {released}, and is {today}")],
    }
}

/// The losses for which the changelog has no upgrade step.
fn broken(released: &Value, today: &Value) -> Vec<String> {
    let mut lost = lost(released, today, "");
    lost.retain(|loss| !GAVE_WAY.iter().any(|(part, _)| loss.contains(part)));
    lost
}

#[test]
fn the_changelog_has_an_upgrade_step_for_everything_that_gave_way() {
    let changelog = include_str!("../../../../CHANGELOG.md");
    let sections = changelog.split("\n### ").filter(|section| section.starts_with("Upgrade steps"));
    let steps: String = sections.collect();
    for (loss, name) in GAVE_WAY {
        assert!(steps.contains(name), "{loss:?} is let through, but no upgrade step names {name}");
    }
}

#[test]
fn the_comparison_allows_additions_and_names_every_loss() {
    let released = serde_json::json!({"a": {"b": 1, "c": null}, "list": [{"d": 2}], "empty": []});
    let more = serde_json::json!({"a": {"b": 1, "c": null, "e": 3}, "list": [4, {"d": 2, "f": 5}], "empty": []});
    let less = serde_json::json!({"a": {"b": "1"}, "list": [{}], "empty": [6]});
    assert_eq!(lost(&released, &more, ""), [""; 0]);
    assert_eq!(lost(&released, &less, "").len(), 4);
}
