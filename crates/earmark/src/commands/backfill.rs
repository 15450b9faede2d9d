//! `earmark backfill`: one pass of the reconciler.

use earmark_engine::owner::{Kinds, OwnerScan, Pass, Task};

use super::pass;
use crate::output::{self, Bar, Format};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pass: pass::Args,
}

pub async fn run(Args { pass }: &Args) -> anyhow::Result<bool> {
    let (context, settings) = pass.connect(false).await?;
    let (mut owners, selection) = (settings.jobs.owners, pass.selection());
    if selection.kinds == Kinds::All {
        owners.config.custom_resources = vec!["*".into()];
    }
    let scan = OwnerScan::new(context, owners, selection);
    let outcome = Pass::new(scan, if pass.summary { Task::Count } else { Task::Backfill }).run(&Bar::new()).await?;
    match pass.output {
        Format::Table => pass.print_table(&outcome)?,
        Format::Json => output::json(&pass.to_json(&outcome)?)?,
    }
    Ok(outcome.failures.is_empty())
}
