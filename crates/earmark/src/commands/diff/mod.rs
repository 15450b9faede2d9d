//! `earmark diff`: what a change of configuration, Teams or node rules would do to the live cluster.
//!
//! The forecast is [`earmark_survey::diff`]. Here are the flags and the formats.

mod markdown;
mod sections;

use std::{io, path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::Context;
use earmark_engine::{controller::obstacle::Installed, team};
use earmark_survey::diff::{self, Diff, Proposal};

use self::sections::Section;
use super::{read_only, team_files::Files};
use crate::{
    config::{Chosen, ConfigArgs},
    flags::{ClusterArgs, Usage},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// Teams and node rules to add or replace: YAML or JSON files, folders of them, or `-` for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// Take the files to hold all objects of their kinds, so that the cluster's others are deleted
    #[arg(long, requires = "paths")]
    prune: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    config: ConfigArgs,
    /// Exit with status 1 if anything would change, and with 2 on any failure
    #[arg(long)]
    exit_code: bool,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value = "table")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// The largest changes
    Table,
    /// All changes
    Json,
    /// The same as the table, for a pull request
    Markdown,
}

pub async fn run(args: &Args) -> anyhow::Result<ExitCode> {
    match print(args).await {
        Ok(has_changes) => Ok(u8::from(args.exit_code && has_changes).into()),
        // A failure must not pass for a change.
        Err(error) if args.exit_code => Err(Usage::new(format!("{error:#}")).into()),
        Err(error) => Err(error),
    }
}

/// Returns whether anything would change.
async fn print(args: &Args) -> anyhow::Result<bool> {
    let diff = Box::pin(forecast(args)).await?;
    let (summary, sections) = (sections::summary(&diff), sections::of(&diff));
    match args.output {
        Format::Table => table(&summary, sections)?,
        Format::Json => output::json(&diff)?,
        Format::Markdown => markdown::print(&summary, &sections)?,
    }
    for gap in &diff.failures {
        output::aside(&format!("error: {}: {}", gap.subject, gap.cause));
    }
    anyhow::ensure!(diff.failures.is_empty(), "a part of the cluster could not be read, so more may change");
    Ok(diff.has_changes())
}

async fn forecast(args: &Args) -> anyhow::Result<Diff> {
    let local = args.config.local()?;
    let files = Files::read(&args.paths, args.prune, &local.settings.jobs.owners.workloads)?;
    let mut context = read_only(args.cluster.connect().await?);
    let api = &context.api;
    let (Chosen { settings: installed, server }, warning) = local.present(api).await?;
    let proposed = if local.is_given { &local.settings } else { &installed };
    let teams = Arc::new(team::list(api).await.context("cannot list the Teams")?);
    let (proposed_teams, rules) = (files.teams_over(&teams), files.rules(api.default_namespace()));
    // Rules in Earmark's own namespace count by default.
    if let Installed::Yes(server) = server {
        context.namespace = server.namespace.into();
    }
    let proposal = Proposal {
        present: &installed.jobs.with_teams(teams),
        proposed: &proposed.jobs.with_teams(proposed_teams),
        rules: &rules,
        prices: &proposed.config.prices,
    };
    let mut diff = diff::diff(&context, proposal, output::Bar::new).await?;
    diff.warnings.extend(warning);
    Ok(diff)
}

fn table(summary: &str, sections: Vec<Section>) -> io::Result<()> {
    output::line(summary)?;
    for Section { title, header, rows, left_out } in sections {
        output::line("")?;
        output::line(&format!("{title}:"))?;
        let header: Vec<_> = header.iter().map(|name| name.to_uppercase()).collect();
        output::table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows)?;
        left_out.iter().try_for_each(|line| output::line(line))?;
    }
    Ok(())
}
