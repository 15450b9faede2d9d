//! Development tasks, run as `cargo xtask`.

mod demo;
mod test;
mod workspace;

use clap::Parser;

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
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test { arguments } => test::run(&arguments),
        Task::Demo { keep } => demo::run(keep),
    }
}
