//! `earmark report`: who owns what, in one cluster or several.
//!
//! The counting is [`earmark_survey::report`]. Here are the flags and the formats.

mod page;
mod spreadsheet;
mod terminal;
#[cfg(test)]
mod tests;
pub(super) mod units;
mod words;

use std::{path::PathBuf, sync::Arc};

use anyhow::Context as _;
use earmark_core::{Text, label, owner::Settings};
use earmark_engine::{Context, team};
use earmark_survey::{
    Prices, Survey,
    report::{Census, Directory, Question, Report, Share},
};

use super::{fit_to_rights, pass, read_only, team_files::Files};
use crate::{
    config::{Chosen, ConfigArgs, Intent, Local},
    flags::{ClusterArgs, Usage},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// Teams to add or replace for this report: YAML or JSON files, folders of them, or `-` for standard input
    #[arg(short = 'f', long = "filename", value_name = "PATH", num_args = 1..)]
    paths: Vec<PathBuf>,
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the Pod's ServiceAccount]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use. May repeat, for one report on several clusters
    #[arg(long = "context", value_name = "NAME")]
    contexts: Vec<String>,
    #[command(flatten)]
    config: ConfigArgs,
    /// `all`, or namespaces separated by commas, which leaves out cluster-scoped objects
    #[arg(short, long, value_name = "NAMES", default_value = "all", value_delimiter = ',', value_parser = pass::namespace)]
    namespace: Vec<Text>,
    /// Report only on this team, and the teams below it
    #[arg(long, value_name = "NAME", value_parser = team_name)]
    team: Option<Text>,
    /// Break the figures down by this label too, such as `cost-center`
    #[arg(long, value_name = "KEY", value_parser = label::Key::parse)]
    by: Option<label::Key>,
    /// Exit with status 1 if a smaller share of the objects carries a team label
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_coverage: Option<f64>,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value = "table")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Cost and coverage, and the largest unowned and idle objects
    Table,
    /// Cost and coverage, and all unowned and idle objects
    Json,
    /// Every top-level object with its owner, its requests and their cost
    Csv,
    /// One self-contained page, with charts and a filterable table
    Html,
}

/// A cluster that can be asked, with the configuration and the Teams that hold in it.
struct Cluster {
    name: Text,
    context: Context,
    settings: Settings,
    prices: Prices,
    /// Why its Teams could not be read.
    teams_error: Option<String>,
}

pub async fn run(args: &Args) -> anyhow::Result<bool> {
    let namespaces = pass::selected(&args.namespace);
    let report = survey(args, &namespaces).await?;

    // Zeros would pass for the figures of an empty cluster.
    let printed = match args.output {
        _ if report.clusters.is_empty() => Ok(()),
        Format::Table => terminal::print(&report).map_err(Into::into),
        Format::Json => output::json(&report),
        Format::Csv => output::buffered(|out| Ok(spreadsheet::write(&report, out)?)),
        Format::Html => output::buffered(|out| Ok(page::write(&report, &namespaces, out)?)),
    };
    let shortfall = args.min_coverage.and_then(|least| shortfall(report.figures.objects, least));
    for warning in report.warnings.iter().filter(|_| !report.clusters.is_empty()) {
        output::aside(&format!("warning: {warning}"));
    }
    let errors: Vec<_> =
        report.failures.iter().map(ToString::to_string).chain(shortfall).chain(misspelt_team(&report)).collect();
    for error in &errors {
        output::aside(&format!("error: {error}"));
    }
    // A closed pipe counts as success, which must not hide a failed check.
    if errors.is_empty() { printed.map(|()| true) } else { Ok(false) }
}

impl Cluster {
    async fn connect(name: &Text, args: &ClusterArgs, local: &Local, files: &Files) -> anyhow::Result<Self> {
        let api = args.connect().await?;
        let Chosen { settings: loaded, .. } = local.choose(&api, args.context.as_deref(), Intent::READ).await?;
        let (teams, teams_error) = match team::list(&api).await {
            // The files' Teams would pass for all that there are.
            Err(error) if files.has_teams() => return Err(error).context("cannot list the Teams"),
            Err(error) => (Arc::default(), Some(error.to_string())),
            Ok(teams) => (files.teams_over(&Arc::new(teams)), None),
        };
        Ok(Self {
            name: name.clone(),
            teams_error,
            settings: loaded.jobs.owners.with_teams(teams),
            prices: loaded.config.prices,
            context: read_only(api),
        })
    }
}

async fn survey(args: &Args, namespaces: &[Text]) -> anyhow::Result<Report> {
    let (local, wanted) = (args.config.local()?, args.clusters());
    let files = Files::read(&args.paths, false, &local.settings.jobs.owners.workloads)?;
    if !args.paths.is_empty() && !files.has_teams() {
        return Err(Usage::new("the files hold no Team, and node rules play no part in a report").into());
    }
    let (mut clusters, mut missed) = (Vec::<Cluster>::new(), Vec::new());
    // The Teams of all clusters come first, as one may have the parent of another's team.
    for cluster in &wanted {
        let name = Text::new(cluster.context.as_deref().unwrap_or_default());
        match (Cluster::connect(&name, cluster, &local, &files).await, clusters.first()) {
            (Ok(cluster), Some(first)) if cluster.prices.currency != first.prices.currency => {
                let (own, first) = (&cluster.prices.currency, &first.prices.currency);
                missed.push((name, format!("its prices are in {own}, and the others' in {first}: pass one --config")));
            }
            (Ok(cluster), _) => clusters.push(cluster),
            (Err(error), _) if wanted.len() == 1 && error.is::<Usage>() => return Err(error),
            (Err(error), _) => missed.push((name, format!("{error:#}"))),
        }
    }

    let first = clusters.first().map_or(&local.settings.jobs.owners, |first| &first.settings);
    let others: Vec<_> = clusters.iter().skip(1).map(|cluster| &cluster.settings).collect();
    let question = Question { by: args.by.clone(), team: args.team.clone() };
    let mut census = Census::new(Directory::new(first, &others), question);
    // One after the other, so that only one cluster's index is in memory.
    for Cluster { name, context, mut settings, prices, teams_error } in clusters {
        if let Some(cause) = teams_error {
            census.miss_teams(&name, &cause);
        }
        for warning in fit_to_rights(&context, &mut settings, namespaces).await {
            census.warn(&name, warning);
        }
        let survey = Survey { context: &context, settings: &settings, prices: &prices, namespaces };
        census.add_cluster(&name, survey, &output::Bar::new()).await;
    }
    for (name, cause) in missed {
        census.miss_cluster(&name, cause);
    }
    Ok(census.finish())
}

/// An empty report must not pass for that of a team which owns nothing.
fn misspelt_team(report: &Report) -> Option<String> {
    let team = report.question.team.as_ref().filter(|_| !report.clusters.is_empty())?;
    (report.figures.objects.total == 0 && !report.directory.has(team))
        .then(|| format!("there is no Team {team:?}, and no object belongs to one of that name"))
}

impl Args {
    fn clusters(&self) -> Vec<ClusterArgs> {
        let mut contexts: Vec<_> = self.contexts.iter().cloned().map(Some).collect();
        contexts.sort();
        contexts.dedup();
        if contexts.is_empty() {
            contexts.push(None);
        }
        let cluster = |context| ClusterArgs { kubeconfig: self.kubeconfig.clone(), context };
        contexts.into_iter().map(cluster).collect()
    }
}

fn team_name(text: &str) -> Result<Text, &'static str> {
    if text.is_empty() { Err("give the name of a team") } else { Ok(text.into()) }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("give a number from 0 to 100")
}

fn shortfall(objects: Share, least: f64) -> Option<String> {
    match objects.coverage() {
        // A misspelt namespace must not pass.
        None => Some("no object was found, so --min-coverage cannot be checked".into()),
        Some(coverage) => (coverage < least).then(|| {
            format!(
                "{} of {} objects are owned ({coverage}%), and --min-coverage asks for {least}%",
                objects.owned, objects.total
            )
        }),
    }
}
