//! `earmark suggest`: drafts a configuration and Teams from what a cluster already says.
//!
//! The drafting is [`earmark_survey::suggest`]. Here are the flags, the two files and what is printed.

mod files;
mod terminal;

use std::path::PathBuf;

use anyhow::Context;
use earmark_core::{Text, label, owner};
use earmark_engine::owner::Gap;
use earmark_survey::{
    Survey,
    suggest::{self, Choices},
};

use self::files::Files;
use super::{fit_to_rights, read_only};
use crate::{
    config::{Config, ConfigArgs, Installation, Intent},
    flags::ClusterArgs,
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder for config.yaml and teams.yaml. No file is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Take this label or annotation to name teams, whatever the evidence. May repeat
    #[arg(long = "key", value_name = "KEY", value_parser = key)]
    keys: Vec<Text>,
    /// Leave out this label or annotation. May repeat
    #[arg(long = "skip-key", value_name = "KEY", value_parser = key)]
    skipped_keys: Vec<Text>,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub async fn run(args: &Args) -> anyhow::Result<bool> {
    let files = Files::within(&args.out)?;
    let local = args.config.local()?;
    let api = args.cluster.connect().await?;
    let present = local.choose(&api, None, Intent::READ).await?.settings;
    let installation = Installation::find(&api).await.ok().and_then(|found| found.into_iter().next());

    // Without the cluster's Teams, the draft would replace them.
    let teams = earmark_engine::team::list(&api).await.context("cannot list the Teams")?;
    let (context, mut settings) = (read_only(api), present.jobs.owners.with_teams(teams.into()));
    for Gap { subject, cause } in fit_to_rights(&context, &mut settings, &[]).await {
        output::aside(&format!("warning: {subject}: {cause}"));
    }
    let prices = &present.config.prices;
    let survey = Survey { context: &context, settings: &settings, nodes: &present.jobs.nodes, prices, namespaces: &[] };
    let choices = Choices { keys: args.keys.clone(), skipped_keys: args.skipped_keys.clone() };
    let suggestion = suggest::suggest(survey, &choices, output::Bar::new).await?;

    // What this user may not list is no part of the draft.
    let owner::Config { exclude_kinds, read_groups, helm, .. } = present.config.owners.clone();
    let owners = owner::Config { exclude_kinds, read_groups, helm, ..suggestion.config.clone() };
    let config = Config { owners, ..present.config.clone() };
    let has_draft = !suggestion.teams.is_empty() || config != present.config;
    if has_draft {
        files.write(&config, &suggestion.teams)?;
    }
    terminal::print(&suggestion, &prices.currency)?;
    if has_draft {
        terminal::print_commands(
            &files,
            &suggestion,
            &args.cluster,
            installation.as_ref(),
            settings.teams.were_read(),
        )?;
    } else {
        terminal::paragraph("There is nothing to add, so no file was written.")?;
    }
    for key in args.keys.iter().filter(|key| suggestion.evidence.iter().all(|evidence| evidence.key.name != **key)) {
        output::aside(&format!(
            "warning: --key {key}: it is on no workload, namespace or deployer, or Earmark writes it"
        ));
    }
    for gap in &suggestion.gaps {
        output::aside(&format!("error: the draft may be incomplete: {}: {}", gap.subject, gap.cause));
    }
    Ok(suggestion.gaps.is_empty())
}

fn key(text: &str) -> Result<Text, label::Invalid> {
    label::Key::parse(text).map(|key| key.text())
}
