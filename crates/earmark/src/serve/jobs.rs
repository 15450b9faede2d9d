//! The three jobs, as one.

use std::sync::Arc;

use earmark_engine::Context;
use earmark_engine::node::Nodes;
use earmark_engine::owner::Owners;
use earmark_engine::tag::Tags;
use futures::future::OptionFuture;

use super::probes::Readiness;
use super::tasks::Tasks;
use crate::config::Settings;

/// A job that is turned off does not exist, so it needs no rights and no memory.
pub struct Jobs {
    pub owners: Option<Arc<Owners>>,
    pub nodes: Option<Arc<Nodes>>,
    tags: Arc<Tags>,
}

impl Jobs {
    pub fn new(context: &Context, settings: &Settings) -> Self {
        Self {
            owners: settings.config.owners.enabled.then(|| Owners::new(context.clone(), settings.owners.clone())),
            nodes: settings.config.nodes.enabled.then(|| Nodes::new(context.clone(), settings.nodes.clone())),
            tags: Tags::new(context.clone(), settings.cloud.clone()),
        }
    }

    /// Starts the watches that every replica needs for admission.
    pub fn watch(self: &Arc<Self>, tasks: &mut Tasks, readiness: Arc<Readiness>) {
        if let Some(owners) = self.owners.clone() {
            tasks.spawn("the owners' watches", async move { owners.watch().await });
        }
        if let Some(nodes) = self.nodes.clone() {
            tasks.spawn("the nodes' watches", async move { nodes.watch().await });
        }
        let jobs = self.clone();
        tokio::spawn(async move {
            if let Some(owners) = &jobs.owners {
                owners.ready().await;
            }
            if let Some(nodes) = &jobs.nodes {
                nodes.ready().await;
            }
            readiness.first_lists_done();
        });
    }

    /// Returns only if a reconciler has ended. Dropping it stops every write.
    pub async fn reconcile(&self) {
        tokio::select! {
            Some(()) = OptionFuture::from(self.owners.as_deref().map(Owners::reconcile)) => {}
            Some(()) = OptionFuture::from(self.nodes.as_deref().map(Nodes::reconcile)) => {}
            () = self.tags.reconcile() => {}
        }
    }

    pub fn reload(&self, settings: &Settings) {
        if let Some(owners) = &self.owners {
            owners.reload(settings.owners.clone());
        }
        if let Some(nodes) = &self.nodes {
            nodes.reload(settings.nodes.clone());
        }
        self.tags.reload(settings.cloud.clone());
    }
}
