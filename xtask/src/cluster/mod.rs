//! `cargo xtask cluster`: the image and the chart on a cluster with a kubelet.

mod installation;
mod steps;
mod tenant;
mod writes;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use earmark_lab::{Node, Sandbox};

use self::installation::{CURRENT, RELEASED, REPOSITORY};
use crate::image;
use crate::workspace::{Profile, build_earmark};

#[derive(clap::Args)]
pub struct Args {
    /// The binary of the last release, for the released chart to run; otherwise that runs today's
    #[arg(long, value_name = "FILE")]
    released_binary: Option<PathBuf>,
    /// The staged images, today's first, with which this command calls itself inside the sandbox
    #[arg(long, hide = true)]
    staged: Vec<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    match args.staged.split_first() {
        None => outside(args.released_binary.as_deref()),
        Some((current, released)) => inside(current, released.first().map(PathBuf::as_path)),
    }
}

/// All that needs Cargo or the network is done here, as the caller.
fn outside(released_binary: Option<&Path>) -> anyhow::Result<()> {
    let mut staged = vec![image::stage(&build_earmark(Profile::Debug)?)?];
    if let Some(binary) = released_binary {
        staged.push(image::stage(binary).with_context(|| format!("making an image of {}", binary.display()))?);
    }
    let mut arguments = vec![OsString::from("cluster")];
    arguments.extend(staged.iter().flat_map(|directory| ["--staged".into(), directory.path().into()]));
    let status = Sandbox::run(&env::current_exe()?, &arguments)?;
    ensure!(status.success(), "the run on the full cluster failed ({status})");
    Ok(())
}

fn inside(current: &Path, released: Option<&Path>) -> anyhow::Result<()> {
    let node = Node::start(&Sandbox::enter()?);
    let [current_name, released_name] = [CURRENT, RELEASED].map(|tag| format!("{REPOSITORY}:{tag}"));
    node.load_image(&current_name, current, image::BUILD);
    if let Some(released) = released {
        node.load_image(&released_name, released, image::BUILD);
    } else {
        println!("The released chart runs today's binary, as there is no --released-binary.");
        node.tag_image(&current_name, &released_name);
    }
    steps::run(&node);
    println!("No write was refused, what admission missed was repaired, and no other container restarted.");
    Ok(())
}
