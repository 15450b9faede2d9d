//! Cloud tags: the reconciler, and what `plan`, `explain` and `remove` need of it.
//!
//! ```text
//! watches ─▶ Inventory ─▶ queue ─▶ Reconciler ─▶ Writer: read ▸ ledger (pending) ▸ remove ▸ set ▸ ledger
//!               resync ──▶
//! ```

mod explain;
mod inventory;
mod preview;
mod reconciler;
mod remove;
mod report;
mod subject;
mod writer;

use std::sync::Arc;

use earmark_cloud::Cloud;
use earmark_core::tag::Settings;
use tokio::sync::watch;

use crate::Context;
pub use explain::explain;
pub use preview::preview;
use reconciler::Reconciler;
pub use remove::remove;

/// Keeps cloud tags up to date. It answers no admission, so only the leader watches and holds anything.
pub struct Tags {
    context: Context,
    settings: watch::Sender<Settings>,
}

impl Tags {
    pub fn new(context: Context, settings: Settings) -> Arc<Self> {
        Arc::new(Self { context, settings: watch::Sender::new(settings) })
    }

    /// Never returns. Dropping the future ends all watches and calls.
    pub async fn reconcile(&self) {
        let mut changes = self.settings.subscribe();
        loop {
            let settings = changes.borrow_and_update().clone();
            // What is kept of each object depends on the settings, so new ones start everything afresh.
            let run = async {
                match connect(&self.context, &settings) {
                    Some(cloud) => Box::pin(Reconciler::new(&self.context, &settings, cloud).run()).await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                never = run => match never {},
                _ = changes.changed() => {}
            }
        }
    }

    pub fn reload(&self, settings: Settings) {
        if *self.settings.borrow() != settings {
            self.settings.send_replace(settings);
        }
    }
}

fn connect(context: &Context, settings: &Settings) -> Option<Cloud> {
    let metrics = context.metrics.clone();
    Cloud::new(settings, Arc::new(move |operation, outcome| metrics.cloud_call(operation, outcome)))
}
