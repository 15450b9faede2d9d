//! `cargo xtask test`: every test of the workspace.

use std::thread;

use earmark_lab::{Moto, Tool};

use crate::workspace::{cargo, execute};

pub fn run(arguments: &[String]) -> anyhow::Result<()> {
    // Downloading and compiling need different things, so they overlap.
    let tools = thread::spawn(install_tools);
    execute(cargo().args(["test", "--workspace", "--no-run"]))?;
    tools.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    execute(cargo().args(["test", "--workspace", "--no-fail-fast"]).args(arguments))
}

fn install_tools() -> anyhow::Result<()> {
    for tool in Tool::ALL {
        tool.install()?;
    }
    Moto::install().map(drop)
}
