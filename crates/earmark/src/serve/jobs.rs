//! The three jobs, as one.

use std::sync::Arc;

use earmark_engine::Context;
use earmark_engine::tag::Tags;
use earmark_webhook::Handler;

use super::probes::Readiness;
use super::tasks::Tasks;
use crate::config::Settings;

pub struct Jobs {
    pub owners: Option<Arc<dyn Handler>>,
    pub nodes: Option<Arc<dyn Handler>>,
    tags: Arc<Tags>,
}

impl Jobs {
    pub fn new(context: &Context, settings: &Settings) -> Self {
        Self { owners: None, nodes: None, tags: Tags::new(context.clone(), settings.cloud.clone()) }
    }

    pub fn watch(self: &Arc<Self>, _: &mut Tasks, readiness: Arc<Readiness>) {
        readiness.first_lists_done();
    }

    pub async fn reconcile(&self) {
        self.tags.reconcile().await;
    }

    pub fn reload(&self, settings: &Settings) {
        self.tags.reload(settings.cloud.clone());
    }
}
