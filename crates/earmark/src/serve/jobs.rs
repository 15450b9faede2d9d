//! The three jobs and the Teams, as one.

use std::sync::Arc;

use earmark_engine::controller::job::Controller;
use earmark_engine::team::TeamController;
use earmark_engine::{Context, JOBS, Settings};
use earmark_webhook::Route;
use futures::future::{join, join_all};
use tokio_util::sync::CancellationToken;

use super::probes::Readiness;
use super::tasks::Tasks;

pub struct Jobs {
    /// Those that are turned on.
    controllers: Vec<Arc<dyn Controller>>,
    teams: TeamController,
    /// Fires when the jobs have what the first list of Teams gave, so that they need to list their own kinds only once.
    may_watch: CancellationToken,
    /// Fires when the jobs have the Teams, or there are none to be had.
    may_reconcile: CancellationToken,
}

impl Jobs {
    /// Also returns the webhooks.
    pub fn new(context: &Context, settings: &Settings) -> (Self, Vec<Route>) {
        let (mut controllers, mut routes) = (Vec::new(), Vec::new());
        for started in JOBS.map(|job| job.start(context, settings)) {
            controllers.extend(started.controller);
            routes.extend(started.route);
        }
        let teams = TeamController::new(context.clone(), settings);
        let (may_watch, may_reconcile) = Default::default();
        (Self { controllers, teams, may_watch, may_reconcile }, routes)
    }

    /// Starts the watches that every replica needs for admission.
    pub fn watch(self: &Arc<Self>, tasks: &mut Tasks, readiness: Arc<Readiness>) {
        let jobs = self.clone();
        tasks.spawn("the Teams' watch", async move {
            let apply = jobs.teams.for_each_settings(|settings, may_reconcile| jobs.apply(settings, may_reconcile));
            join(jobs.teams.watch(), apply).await
        });
        for job in self.controllers.clone() {
            let may_watch = self.may_watch.clone();
            tasks.spawn("a job's watches", async move {
                may_watch.cancelled().await;
                job.watch().await
            });
        }
        let jobs = self.clone();
        tokio::spawn(async move {
            jobs.may_watch.cancelled().await;
            join_all(jobs.controllers.iter().map(|job| job.ready())).await;
            readiness.first_lists_done();
        });
    }

    /// Never returns. Dropping it stops every write.
    pub async fn reconcile(&self) {
        self.may_reconcile.cancelled().await;
        join(self.teams.reconcile(), join_all(self.controllers.iter().map(|job| job.reconcile()))).await;
    }

    pub fn reload(&self, settings: &Settings) {
        self.teams.reload(settings);
    }

    fn apply(&self, settings: &Settings, may_reconcile: bool) {
        self.controllers.iter().for_each(|job| job.reload(settings));
        self.may_watch.cancel();
        if may_reconcile {
            self.may_reconcile.cancel();
        }
    }
}
