//! `cargo xtask notices`: the licences that have to travel with the binary.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use serde_json::Value;

use crate::workspace::{capture, cargo};

const FILE_NAMES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

/// Each library in this platform's binary, and then each distinct text once.
pub fn render() -> anyhow::Result<String> {
    let tree = ask_cargo("tree --locked --package earmark --edges normal,no-proc-macro --prefix none")?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = ask_cargo("metadata --locked --format-version 1 --filter-platform host-tuple")?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut notices = String::from("Earmark contains these libraries.\n\n");
    let mut texts = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"].as_array().context("cargo named no packages")? {
        let field = |key: &str| package[key].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        // The tree gives the workspace's own crates with their paths, so they do not match.
        if !linked.contains(&*name) {
            continue;
        }
        writeln!(notices, "{name}  {}  {}", field("license"), field("repository"))?;
        for file in fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))? {
            let file = file?;
            let file_name = file.file_name().to_string_lossy().to_uppercase();
            if FILE_NAMES.iter().any(|start| file_name.starts_with(start)) && file.path().is_file() {
                let text = String::from_utf8_lossy(&fs::read(file.path())?).trim().to_owned();
                texts.entry(text).or_default().push(name.clone());
            }
        }
    }
    ensure!(!texts.is_empty(), "no library has a licence file");
    for (text, names) in texts {
        writeln!(notices, "\n{}\n{}:\n\n{text}", "-".repeat(80), names.join(", "))?;
    }
    Ok(notices)
}

fn ask_cargo(arguments: &str) -> anyhow::Result<String> {
    capture(cargo().args(arguments.split(' ')).args(["--color", "never"]))
}
