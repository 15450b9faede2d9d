//! `earmark backfill`: one pass of the reconciler.

use earmark_engine::owner::{Task, Walk};

use super::pass;
use crate::output::{self, Bar, Format};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pass: pass::Args,
}

pub async fn run(Args { pass }: &Args) -> anyhow::Result<bool> {
    let settings = pass.config.load()?;
    let walk = Walk::new(pass.connect().await?, settings.owners, pass.selection());
    let outcome = walk.pass(if pass.summary { &Task::Count } else { &Task::Backfill }, &Bar::new()).await?;
    match pass.output {
        Format::Table => pass.print_table(&outcome)?,
        Format::Json => output::json(&pass.to_json(&outcome)?)?,
    }
    Ok(outcome.failures.is_empty())
}
