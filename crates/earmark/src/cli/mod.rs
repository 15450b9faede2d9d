//! The command line: which command to run.

mod go_flags;

use std::env;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::flags::{Program, log};
use crate::{commands, config, serve};

/// Keeps the right labels on Kubernetes objects, nodes and cloud disks.
#[derive(Parser)]
#[command(name = "earmark", version, max_term_width = 120)]
#[command(
    after_help = "Exit status: 0 done, 1 something failed or a check did not hold, 2 bad usage or configuration."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the webhooks, reconcilers, metrics and probes
    Serve(Box<serve::Args>),
    #[command(flatten)]
    OneShot(Box<commands::Command>),
    /// Check or print the configuration
    #[command(subcommand)]
    Config(config::Command),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// Reads the process's arguments as the name that it was called by demands. Exits on bad usage.
    pub fn from_process() -> Self {
        let program = Program::current();
        let mut command = Self::command().bin_name(program.shown_as());
        let mut arguments: Vec<_> = env::args_os().skip(1).collect();
        if let [name, implied @ ..] = program.stands_for() {
            command = command.args_override_self(true);
            command.build();
            let known = command.find_subcommand(name).unwrap_or(&command);
            let given = implied.iter().map(Into::into).chain(arguments);
            arguments = std::iter::once(name.into()).chain(go_flags::translate(known, given)).collect();
        }
        let matches = command.get_matches_from(std::iter::once("earmark".into()).chain(arguments));
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self.command {
            Command::Serve(args) => serve::run(*args).await?,
            Command::OneShot(command) => {
                log::start_for_command();
                return Box::pin(command.run()).await;
            }
            Command::Config(command) => command.run()?,
            Command::Completions { shell } => {
                // The generator panics when its writer fails.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "earmark", &mut script);
                crate::output::Stdout.write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
