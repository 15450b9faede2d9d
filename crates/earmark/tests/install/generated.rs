//! The files that are derived from others.

use std::path::Path;

use earmark_lab::{Run, Tool};
use xtask::generate::{OVERLAYS, render, stale};
use xtask::workspace::root;

use crate::{BINARY, GROUP, assert_same_objects, by_name, documents};

#[test]
fn the_generated_files_are_current() {
    let stale = stale(Path::new(BINARY)).unwrap();
    assert!(stale.is_empty(), "run `cargo xtask generate` for {stale:?}");
}

#[test]
fn the_charts_have_the_version_of_the_binary() {
    let chart = |name| {
        documents(&std::fs::read_to_string(root().join("charts").join(name).join("Chart.yaml")).unwrap()).remove(0)
    };
    for version in [&chart("earmark")["version"], &chart("earmark")["appVersion"], &chart("owner-info")["version"]] {
        assert_eq!(version, env!("CARGO_PKG_VERSION"));
    }
}

#[test]
fn each_kustomization_builds_what_the_chart_renders() {
    let overlays = OVERLAYS.map(|(overlay, values, _)| (format!("overlays/{overlay}"), format!("--set {values}")));
    for (directory, arguments) in overlays.into_iter().chain([("base".to_owned(), String::new())]) {
        let build = Run::new(Tool::KUSTOMIZE.path()).arg("build").arg(root().join("deploy").join(directory));
        let mut built = by_name(&build.run());
        built.retain(|_, object| object["kind"] != "Namespace");
        let mut rendered = by_name(&render(&arguments));
        // The base's one patch widens this condition.
        let webhooks = rendered.values_mut().find(|object| object["kind"] == "MutatingWebhookConfiguration").unwrap();
        let condition = &mut webhooks["webhooks"][0]["matchConditions"][0]["expression"];
        *condition =
            format!("!object.metadata.?labels[?'{GROUP}'].hasValue() ||\n{}", condition.as_str().unwrap()).into();
        assert_same_objects(&built, &rendered);
    }
}
