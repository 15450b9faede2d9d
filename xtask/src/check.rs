//! `cargo xtask check`: the checks that need more than Rust and Python.

use std::ffi::OsStr;
use std::process::Command;

use anyhow::Context;
use earmark_lab::Tool;

use crate::image;
use crate::workspace::{Profile, build_earmark, execute, root};

const ACTIONLINT: Tool = Tool::new("actionlint", "actionlint", "1", &["-version"]);
const CARGO_DENY: Tool = Tool::new("cargo-deny", "cargo-deny", "0.19", &["--version"]);

pub fn run() -> anyhow::Result<()> {
    check(CARGO_DENY.install()?, "check licenses bans sources")?;
    check(ACTIONLINT.install()?, ".github/workflows/ci.yaml .github/workflows/release.yaml")?;
    check("promtool", "check rules charts/earmark/files/alerts.yaml")
        .context("checking the alert rules with promtool, of Debian's package prometheus")?;
    check("promtool", "test rules xtask/alerts-test.yaml")?;
    image::check(&build_earmark(Profile::Debug)?)
}

fn check(program: impl AsRef<OsStr>, arguments: &str) -> anyhow::Result<()> {
    execute(Command::new(program).args(arguments.split(' ')).current_dir(root()))
}
