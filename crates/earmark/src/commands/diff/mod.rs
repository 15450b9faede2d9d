//! `earmark diff`: what a change of configuration, Teams or node rules would do to the live cluster.
//!
//! The forecast is [`earmark_survey::diff`]. Here are the flags and the formats.

mod markdown;
mod sections;

use std::{io, path::PathBuf, process::ExitCode, sync::Arc};

use anyhow::Context;
use earmark_engine::{controller::obstacle::Installed, team};
use earmark_survey::diff::{self, Diff, Proposal};
use futures::{StreamExt, stream};
use serde_json::json;

use self::sections::Section;
use super::{read_only, team_files::Files};
use crate::{
    config::{Chosen, ConfigArgs, Local},
    flags::{ClusterArgs, ClustersArgs, Usage},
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
    clusters: ClustersArgs,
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
    let (local, clusters) = (args.config.local()?, args.clusters.each());
    let files = Files::read(&args.paths, args.prune, &local.settings.jobs.owners.workloads)?;
    let forecasts = stream::iter(&clusters).map(|cluster| Box::pin(forecast(cluster, &local, &files)));
    let outcomes: Vec<_> = forecasts.buffered(ClustersArgs::AT_ONCE).collect().await;
    let (mut diffs, mut errors) = (Vec::new(), Vec::new());
    for (cluster, outcome) in clusters.iter().zip(outcomes) {
        let name = cluster.context.as_deref().filter(|_| clusters.len() > 1);
        let place = name.map(|name| format!("cluster {name}: ")).unwrap_or_default();
        match outcome {
            Ok(diff) => {
                errors.extend(diff.failures.iter().map(|gap| format!("{place}{}: {}", gap.subject, gap.cause)));
                diffs.push((name, diff));
            }
            Err(error) if name.is_none() => return Err(error),
            Err(error) => errors.push(format!("{place}{error:#}")),
        }
    }
    match (args.output, diffs.as_slice()) {
        (Format::Json, [(None, diff)]) => output::json(diff)?,
        (Format::Json, _) => {
            let clusters: Vec<_> = diffs.iter().map(|(name, diff)| json!({"name": name, "diff": diff})).collect();
            output::json(&json!({"clusters": clusters, "failures": errors}))?;
        }
        (Format::Table, _) => diffs.iter().try_for_each(|(name, diff)| table(*name, diff))?,
        (Format::Markdown, _) => diffs.iter().try_for_each(|(name, diff)| markdown::print(*name, diff))?,
    }
    for error in &errors {
        output::aside(&format!("error: {error}"));
    }
    anyhow::ensure!(errors.is_empty(), "a part of the cluster could not be read, so more may change");
    Ok(diffs.iter().any(|(_, diff)| diff.has_changes()))
}

async fn forecast(cluster: &ClusterArgs, local: &Local, files: &Files) -> anyhow::Result<Diff> {
    let mut context = read_only(cluster.connect().await?);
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

/// `cluster` is its name among several.
fn table(cluster: Option<&str>, diff: &Diff) -> io::Result<()> {
    cluster.iter().try_for_each(|name| output::line("").and_then(|()| output::line(&format!("Cluster {name}:"))))?;
    output::line(&sections::summary(diff))?;
    for Section { title, header, rows, left_out } in sections::of(diff) {
        output::line("")?;
        output::line(&format!("{title}:"))?;
        let header: Vec<_> = header.iter().map(|name| name.to_uppercase()).collect();
        output::table(&header.iter().map(String::as_str).collect::<Vec<_>>(), rows)?;
        left_out.iter().try_for_each(|line| output::line(line))?;
    }
    Ok(())
}
