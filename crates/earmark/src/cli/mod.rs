//! The command line, and the arguments that commands share.

mod go_flags;
pub mod log;
mod program;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fmt};

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use earmark_cluster::Api;

pub use self::program::Program;
pub use crate::config::ConfigArgs;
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
    OneShot(commands::Command),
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

/// A mistake in the arguments or the configuration. It ends the process with status 2.
#[derive(Debug, PartialEq, Eq)]
pub struct Usage(String);

impl Usage {
    pub fn new(message: impl fmt::Display) -> Self {
        Self(format!("{message}"))
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

#[derive(Args)]
pub struct ClusterArgs {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

impl ClusterArgs {
    pub async fn connect(&self) -> Result<Api, Usage> {
        Api::connect(self.kubeconfig.as_deref(), self.context.as_deref()).await.map_err(Usage::new)
    }
}

/// An environment variable, of which an empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
