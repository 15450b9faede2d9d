//! Reads the clusters of a report.

use std::{cell::RefCell, sync::Arc};

use anyhow::Context as _;
use earmark_core::{Text, node, owner::Settings};
use earmark_engine::{Context, team};
use earmark_survey::{
    Prices, Survey,
    report::{Census, Directory, Question, Report},
};
use futures::{StreamExt, stream};

use super::Args;
use crate::{
    commands::{fit_to_rights, pass, read_only, team_files::Files},
    config::{Chosen, Intent, Local},
    flags::{ClusterArgs, ClustersArgs, Usage},
    output,
};

/// A cluster that can be asked, with the configuration and the Teams that hold in it.
struct Cluster {
    name: Text,
    /// The UID of its `kube-system`, or empty if that cannot be read.
    id: Text,
    context: Context,
    settings: Settings,
    nodes: node::Settings,
    prices: Prices,
    /// Why its Teams could not be read.
    teams_error: Option<String>,
}

impl Cluster {
    async fn connect(args: &ClusterArgs, local: &Local, files: &Files) -> anyhow::Result<Self> {
        let api = args.connect().await?;
        let Chosen { settings: loaded, .. } = local.choose(&api, args.context.as_deref(), Intent::READ).await?;
        let (teams, teams_error) = match team::list(&api).await {
            // The files' Teams would pass for all that there are.
            Err(error) if files.has_teams() => return Err(error).context("cannot list the Teams"),
            Err(error) => (Arc::default(), Some(error.to_string())),
            Ok(teams) => (files.teams_over(&Arc::new(teams)), None),
        };
        let system = api.get_as::<serde_json::Value>("/api/v1/namespaces/kube-system").await.ok().flatten();
        Ok(Self {
            id: system.unwrap_or_default()["metadata"]["uid"].as_str().unwrap_or_default().into(),
            name: args.context.as_deref().unwrap_or_default().into(),
            teams_error,
            settings: loaded.jobs.owners.with_teams(teams),
            nodes: loaded.jobs.nodes,
            prices: loaded.config.prices,
            context: read_only(api),
        })
    }
}

pub async fn survey(args: &Args) -> anyhow::Result<Report> {
    let (local, wanted) = (args.config.local()?, args.clusters.each());
    let files = Files::read(&args.paths, false, &local.settings.jobs.owners.workloads)?;
    if !args.paths.is_empty() && !files.has_teams() {
        return Err(Usage::new("the files hold no Team, and node rules play no part in a report").into());
    }
    // The Teams of all clusters come first, as one may have the parent of another's team.
    let connecting = stream::iter(&wanted).map(|cluster| Cluster::connect(cluster, &local, &files));
    let connected: Vec<_> = connecting.buffered(ClustersArgs::AT_ONCE).collect().await;
    let (mut clusters, mut missed) = (Vec::<Cluster>::new(), Vec::new());
    for (cluster, outcome) in wanted.iter().zip(connected) {
        let name = Text::new(cluster.context.as_deref().unwrap_or_default());
        match (outcome, clusters.first()) {
            (Ok(cluster), Some(first)) if cluster.prices.currency != first.prices.currency => {
                let (own, first) = (&cluster.prices.currency, &first.prices.currency);
                missed.push((name, format!("its prices are in {own}, and the others' in {first}: pass one --config")));
            }
            (Ok(cluster), _) => match clusters.iter().find(|other| other.id == cluster.id && !other.id.is_empty()) {
                Some(other) => {
                    output::aside(&format!("note: {name} is the same cluster as {}, and counts once", other.name))
                }
                None => clusters.push(cluster),
            },
            (Err(error), _) if wanted.len() == 1 && error.is::<Usage>() => return Err(error),
            (Err(error), _) => missed.push((name, format!("{error:#}"))),
        }
    }

    let first = clusters.first().map_or(&local.settings.jobs.owners, |first| &first.settings);
    let others: Vec<_> = clusters.iter().skip(1).map(|cluster| &cluster.settings).collect();
    let namespaces = &pass::selected(&args.namespace);
    let question = Question { by: args.by.clone(), team: args.team.clone(), namespaces: namespaces.clone() };
    let census = RefCell::new(Census::new(Directory::new(first, &others), question));
    let progress = output::Bar::for_clusters(clusters.len());
    let count = async |Cluster { name, id, context, mut settings, nodes, prices, teams_error }| {
        if let Some(cause) = teams_error {
            census.borrow_mut().miss_teams(&name, &cause);
        }
        for warning in fit_to_rights(&context, &mut settings, namespaces).await {
            census.borrow_mut().warn(&name, warning);
        }
        let survey = Survey { context: &context, settings: &settings, nodes: &nodes, prices: &prices, namespaces };
        Census::add_cluster(&census, &name, id, survey, &progress).await;
    };
    stream::iter(clusters).for_each_concurrent(ClustersArgs::AT_ONCE, &count).await;
    let mut census = census.into_inner();
    for (name, cause) in missed {
        census.miss_cluster(&name, cause);
    }
    Ok(census.finish())
}
