//! What `backfill` and `remove` have in common: their flags, and the table of their results.

use std::{io, sync::Arc};

use clap::ArgAction;
use earmark_core::{Text, label};
use earmark_engine::{
    Context,
    owner::{Kinds, Outcome, Selection, Tally},
};

use crate::{
    config::{ConfigArgs, Intent, Settings},
    flags::ClusterArgs,
    output::{self, Format},
};

/// A table for a person stops here. JSON has more.
const MOST_SHOWN: usize = 30;

#[derive(clap::Args)]
#[group(id = "pass")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    pub config: ConfigArgs,
    /// `all`, or namespaces separated by commas
    #[arg(short, long, value_name = "NAMES", default_value = "all", value_delimiter = ',', value_parser = namespace)]
    namespace: Vec<Text>,
    /// Take cluster-scoped objects, whatever --namespace says
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, action = ArgAction::Set)]
    cluster_level_apis: bool,
    /// Take namespaced objects
    #[arg(long, value_name = "BOOL", default_value = "true", default_missing_value = "true", num_args = 0..=1, action = ArgAction::Set)]
    namespaced_apis: bool,
    /// Take every kind, as if owners.customResources were `*`. Some operators roll Pods when their resources change
    #[arg(long)]
    custom_resources: bool,
    /// Change nothing, and count what would be added, changed and removed
    #[arg(long)]
    pub dry_run: bool,
    /// Change nothing, and count the objects without a team label
    #[arg(long)]
    pub summary: bool,
    /// The most objects to change in a second
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    writes_per_second: u32,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    pub output: Format,
}

pub fn namespace(name: &str) -> Result<Text, String> {
    let name = name.trim();
    if name.is_empty() || label::is_dns_subdomain(name) {
        Ok(name.into())
    } else {
        Err("this is not the name of a namespace".into())
    }
}

/// No namespace stands for all.
pub fn selected(namespaces: &[Text]) -> Vec<Text> {
    let mut names: Vec<_> = namespaces.iter().filter(|name| !name.is_empty()).cloned().collect();
    names.sort();
    names.dedup();
    if names.iter().any(|name| name == "all") { Vec::new() } else { names }
}

impl Args {
    /// The cluster, and the configuration for it.
    pub async fn connect(&self, calls_cloud: bool) -> anyhow::Result<(Context, Settings)> {
        let local = self.config.local()?;
        let api = self.cluster.connect().await?;
        let settings =
            local.choose(&api, None, Intent { writes: !self.changes_nothing(), calls_cloud }).await?.settings;
        let settings = super::with_teams(&api, settings).await?;
        Ok((Context::new(api, Arc::default(), self.writes_per_second, self.changes_nothing()), settings))
    }

    pub fn changes_nothing(&self) -> bool {
        self.dry_run || self.summary
    }

    pub fn selection(&self) -> Selection {
        Selection {
            namespaces: selected(&self.namespace),
            cluster_level: self.cluster_level_apis,
            namespaced: self.namespaced_apis,
            kinds: if self.custom_resources { Kinds::All } else { Kinds::Labelled },
        }
    }

    pub fn to_json(&self, outcome: &Outcome) -> anyhow::Result<serde_json::Value> {
        let mut json = serde_json::to_value(outcome)?;
        json["dryRun"] = self.changes_nothing().into();
        json["totals"] = serde_json::to_value(totals(outcome))?;
        Ok(json)
    }

    pub fn print_table(&self, outcome: &Outcome) -> io::Result<()> {
        let resources = outcome.resources.iter().map(|(resource, tally)| (resource.as_str(), *tally));
        let row = |name: &str, counts: &[u64]| {
            [name.to_owned()].into_iter().chain(counts.iter().map(u64::to_string)).collect()
        };
        if self.summary {
            output::table(
                &["RESOURCE", "WITHOUT LABEL", "TOTAL"],
                resources.map(|(name, of)| row(name, &[of.without_label, of.total])),
            )?;
        } else {
            let rows = resources.chain([("(all)", totals(outcome))]);
            let rows = rows.map(|(name, of)| {
                row(
                    name,
                    &[
                        of.total,
                        of.added,
                        of.changed,
                        of.removed,
                        of.recorded,
                        of.not_permitted,
                        of.failed,
                        of.held_back,
                    ],
                )
            });
            output::table(
                &[
                    "RESOURCE",
                    "TOTAL",
                    "ADDED",
                    "CHANGED",
                    "REMOVED",
                    "RECORDED",
                    "NOT PERMITTED",
                    "FAILED",
                    "HELD BACK",
                ],
                rows,
            )?;
            if self.dry_run {
                output::line("This was a dry run: nothing was written.")?;
            }
        }
        list("note", outcome.notes.iter().cloned());
        list("error", outcome.failures.iter().map(|failure| format!("{}: {}", failure.subject, failure.cause)));
        Ok(())
    }
}

fn totals(outcome: &Outcome) -> Tally {
    let mut totals = Tally::default();
    outcome.resources.values().for_each(|tally| totals += *tally);
    totals
}

fn list(kind: &str, lines: impl ExactSizeIterator<Item = String>) {
    let hidden = lines.len().saturating_sub(MOST_SHOWN);
    lines.take(MOST_SHOWN).for_each(|line| output::aside(&format!("{kind}: {line}")));
    if hidden > 0 {
        output::aside(&format!("{kind}: and {hidden} more, which `-o json` lists"));
    }
}
