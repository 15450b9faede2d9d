//! Development tasks, run as `cargo xtask`.

mod bench;
mod check;
mod cluster;
mod demo;
mod dist;
mod hostile;
mod image;
mod notices;
mod packages;
mod page;
mod test;

use std::io::{self, Write};

use clap::Parser;
use xtask::{generate, release, stamp, workspace};

/// Development tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the lab's tools, and run every test
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Show Earmark at work on a real control plane
    Demo {
        /// Leave everything running, with a kubeconfig to play with
        #[arg(long)]
        keep: bool,
    },
    /// Install, upgrade and uninstall the image and the chart on a cluster with a kubelet; needs root or sudo, and buildah
    Cluster(cluster::Args),
    /// Measure the release build beside its references
    Bench(bench::Args),
    /// Write the CRDs, the schemas, the CLI reference and deploy/ from their sources
    Generate,
    /// Check licences, workflows, alert rules, the report's page, the images and the krew plugin; needs promtool, npx, chromedriver and buildah
    Check,
    /// Set the version everywhere
    Release {
        #[arg(value_parser = release::parse_version)]
        version: semver::Version,
    },
    /// For the release workflow: write the repository's addresses into the chart, the OLM bundle and a krew manifest
    Stamp(stamp::Args),
    /// Build the release archives for this machine
    Dist {
        /// Then try it outside the checkout, and likewise what `cargo install --git` makes of HEAD
        #[arg(long)]
        verify: bool,
    },
    /// Print the licences of the libraries in the binary, which the archive and the image carry
    Notices,
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test { arguments } => test::run(&arguments),
        Task::Demo { keep } => demo::run(keep),
        Task::Cluster(args) => cluster::run(&args),
        Task::Bench(args) => bench::run(args),
        Task::Generate => generate::run(),
        Task::Check => check::run(),
        Task::Release { version } => release::run(&workspace::current_checkout()?, &version),
        Task::Stamp(args) => stamp::run(&workspace::current_checkout()?, &args),
        Task::Dist { verify } => dist::run(verify),
        Task::Notices => Ok(io::stdout().write_all(notices::render()?.as_bytes())?),
    }
}
