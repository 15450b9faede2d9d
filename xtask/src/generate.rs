//! `cargo xtask generate`: the files that are derived from the binary and the chart.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Context;
use earmark_lab::Run;
use serde_json::Value;

use crate::chart::{self, Chart};
use crate::workspace::{Profile, build_earmark, root};
use crate::{kinds, olm, view};

const NOTICE: &str = "Written by `cargo xtask generate`. Do not edit.";
const VALUES_SCHEMA: &str = "charts/earmark/values.schema.json";

/// Each overlay of deploy/, the value of the chart that it stands for, and the template that it adds.
pub const OVERLAYS: [(&str, &str, &str); 3] = [
    ("backfill", "backfill.enabled=true", "backfill.yaml"),
    ("cert-manager", "certManager.enabled=true", "cert-manager.yaml"),
    ("prometheus", "serviceMonitor.enabled=true,prometheusRule.enabled=true", "monitoring.yaml"),
];

/// Each is a path and its content.
pub type Files = Vec<(String, String)>;

pub fn run() -> anyhow::Result<()> {
    // The chart reads what comes from the binary, so that is written first.
    write(root(), from_binary(&build_earmark(Profile::Debug)?)?)?;
    write(root(), from_chart(&Chart { checkout: root() })?)
}

/// The generated files that differ from what [`run`] would write.
pub fn stale(binary: &Path) -> anyhow::Result<Vec<String>> {
    let files = from_binary(binary)?.into_iter().chain(from_chart(&Chart { checkout: root() })?);
    Ok(files.filter(|(path, content)| !is_current(root(), path, content)).map(|(path, _)| path).collect())
}

/// The chart of this checkout as deploy/ has it.
pub fn render(arguments: &str) -> String {
    Chart { checkout: root() }.render(arguments)
}

fn is_current(directory: &Path, path: &str, content: &str) -> bool {
    fs::read_to_string(directory.join(path)).is_ok_and(|present| present == content)
}

/// Writes those of the files that differ from what is there.
pub fn write(directory: &Path, files: Files) -> anyhow::Result<()> {
    for (path, content) in files.into_iter().filter(|(path, content)| !is_current(directory, path, content)) {
        let file = directory.join(&path);
        fs::create_dir_all(file.parent().unwrap_or(directory))?;
        fs::write(file, content).with_context(|| format!("could not write {path}"))?;
        println!("Wrote {path}");
    }
    Ok(())
}

fn from_binary(binary: &Path) -> anyhow::Result<Files> {
    let earmark = Run::new(binary);
    let definitions = format!("# {NOTICE}\n{}", earmark.clone().args("crds").run());
    let schema = earmark.clone().args("config schema").json();
    let mut reference = format!("<!-- {NOTICE} -->\n# Command line\n");
    describe(&earmark, "", &mut reference)?;
    Ok(vec![
        ("charts/earmark/files/crds.yaml".into(), definitions),
        ("charts/earmark/files/kinds.yaml".into(), format!("# {NOTICE}\n{}", kinds::for_the_chart())),
        (VALUES_SCHEMA.into(), pretty(values_schema(schema.clone())?)),
        ("docs/config.schema.json".into(), pretty(schema)),
        ("docs/cli.md".into(), reference),
    ])
}

pub fn from_chart(chart: &Chart) -> anyhow::Result<Files> {
    let overlays = OVERLAYS.iter().map(|(overlay, values, template)| {
        (
            format!("overlays/{overlay}/resources.yaml"),
            chart.render(&format!("--set {values} --show-only templates/{template}")),
        )
    });
    let bundle = olm::bundle(chart)?.into_iter().map(|(path, content)| (format!("olm/{path}"), content));
    let base = [
        ("base/resources.yaml".into(), chart.render("")),
        ("base/updates.yaml".into(), updates_patch(chart)?),
        ("crds/resources.yaml".into(), chart.render_definitions()),
        ("view/resources.yaml".into(), view::role(&chart.definitions()?)?),
    ];
    let mut files: Files = base
        .into_iter()
        .chain(overlays)
        .chain(bundle)
        .map(|(path, content)| (format!("deploy/{path}"), format!("# {NOTICE}\n{content}")))
        .collect();
    files.push((chart::METADATA.into(), chart.metadata_with_definitions()?));
    Ok(files)
}

/// The webhook of deploy/ cannot follow the `ConfigMap`. So it is also called for every update of an object without the
/// default team label, as another label key, `warnUnowned` and `reconcile: false` need.
fn updates_patch(chart: &Chart) -> anyhow::Result<String> {
    const CONDITION: &str = "/webhooks/0/matchConditions/0/expression";
    let objects = chart.objects("--show-only templates/webhooks.yaml")?;
    let condition = objects.first().and_then(|webhooks| webhooks.pointer(CONDITION)?.as_str());
    let condition = condition.context("the owners' webhook has no match condition")?;
    let team = earmark_core::owner::KeysConfig::default().group;
    let wider = format!("!object.metadata.?labels[?'{team}'].hasValue() ||\n{condition}").replace('\n', "\n    ");
    Ok(format!("- op: replace\n  path: {CONDITION}\n  value: |-\n    {wider}\n"))
}

/// With the configuration's schema inside the chart's, Helm refuses a misspelt key before it installs anything.
fn values_schema(mut config: Value) -> anyhow::Result<Value> {
    let mut values: Value = serde_json::from_str(&fs::read_to_string(root().join(VALUES_SCHEMA))?)?;
    let keys = config.as_object_mut().context("the configuration's schema is no object")?;
    keys.remove("$schema");
    values["definitions"] = keys.remove("definitions").context("the configuration's schema has no definitions")?;
    values["properties"]["config"] = config;
    Ok(values)
}

fn pretty(mut value: Value) -> String {
    value.sort_all_objects();
    format!("{value:#}\n")
}

/// Adds the help of a command, and of each below it.
fn describe(earmark: &Run, command: &str, reference: &mut String) -> anyhow::Result<()> {
    let help = earmark.clone().args(command).arg("--help").run();
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    write!(reference, "\n## earmark{command}\n\n```text\n{}\n```\n", lines.join("\n"))?;
    let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    // A description that wraps is indented further, which makes its first word empty.
    for name in listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
        if !name.is_empty() && name != "help" {
            describe(earmark, &format!("{command} {name}"), reference)?;
        }
    }
    Ok(())
}
