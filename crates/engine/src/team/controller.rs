//! The Teams' part of the server. Every replica watches them, and the leader writes their status.

use std::{collections::HashSet, convert::Infallible, sync::Arc, time::Duration};

use earmark_core::team::Teams;
use tokio::{sync::watch, time::timeout};

use super::{
    BY, Conflicts, TEAMS,
    object::{TeamObject, in_force},
    status,
    store::{TeamStore, View},
};
use crate::{
    Context, Settings,
    controller::{custom, notify::Reason, status::Round},
};

/// Teams that are applied together take effect together, so that a claim can move from one to another with no gap.
const QUIET: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Joins the Teams to the configuration.
pub struct TeamController {
    context: Context,
    store: TeamStore,
    current: watch::Sender<Current>,
}

#[derive(Clone)]
struct Current {
    /// With the Teams.
    settings: Arc<Settings>,
    /// The versions that those were made from.
    objects: Arc<[Arc<TeamObject>]>,
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Starting,
    /// The first list has failed, and is being tried again.
    Failing,
    /// The Teams are known, or known to be out of reach.
    Settled,
}

impl TeamController {
    /// Where no job has a use for Teams they are not watched, which needs no rights.
    pub fn new(context: Context, settings: &Settings) -> Self {
        let (has_owners, has_nodes) = (settings.owners.config.enabled, settings.nodes.enabled);
        if !has_owners {
            context.observations.set_conflicts_over_objects(Conflicts::new());
        }
        if !has_nodes {
            context.observations.set_conflicts_over_nodes(Conflicts::new());
        }
        let stage = if has_owners || has_nodes { Stage::Starting } else { Stage::Settled };
        let settings = settings.with_teams(Arc::default());
        let current = watch::Sender::new(Current { settings: Arc::new(settings), objects: Arc::default(), stage });
        Self { context, store: TeamStore::default(), current }
    }

    pub async fn watch(&self) -> Infallible {
        if self.current.borrow().stage == Stage::Settled {
            return std::future::pending().await;
        }
        let resource = TEAMS;
        tokio::select! {
            never = custom::follow(&self.context, &resource, &self.store) => never,
            never = self.keep_publishing() => never,
        }
    }

    pub fn reload(&self, settings: &Settings) {
        self.current.send_modify(|current| {
            current.settings = Arc::new(settings.with_teams(Arc::clone(&current.settings.owners.teams)));
        });
    }

    /// Calls `apply` with the settings when the first list is done or has failed, and again at each change of them.
    /// Its second argument says whether reconcilers may act on them: an object must not be relabelled for want of a list.
    pub async fn for_each_settings(&self, mut apply: impl FnMut(&Settings, bool)) -> Infallible {
        let (mut changes, mut applied) = (self.current.subscribe(), None);
        loop {
            let Current { settings, stage, .. } = changes.borrow_and_update().clone();
            let is_same = |(old, at): &(Arc<Settings>, Stage)| Arc::ptr_eq(old, &settings) && *at == stage;
            if stage > Stage::Starting && !applied.as_ref().is_some_and(is_same) {
                apply(&settings, stage == Stage::Settled);
                applied = Some((settings, stage));
            }
            // The sender is `self`'s, so it cannot have gone.
            _ = changes.changed().await;
        }
    }

    /// Keeps each Team's status up to date. Dropping the future stops all writes.
    pub async fn reconcile(&self) -> Infallible {
        let (mut changes, mut observations) = (self.current.subscribe(), self.context.observations.subscribe());
        let at_start = Arc::clone(&changes.borrow().settings.owners.teams);
        loop {
            let Current { settings, objects, .. } = changes.borrow_and_update().clone();
            let observed = observations.borrow_and_update().clone();
            let is_unchanged = Arc::ptr_eq(&at_start, &settings.owners.teams);
            // A version that has yet to take effect gets its status in the next round.
            let mut live = self.store.live_objects();
            let published: HashSet<_> = objects.iter().map(|object| Arc::as_ptr(object).addr()).collect();
            live.retain(|object| published.contains(&Arc::as_ptr(object).addr()));
            let look = status::Look { context: &self.context, settings: &settings.owners, observed, is_unchanged };
            let mut round = Round::new(&self.context, BY, Reason::WriteFailed);
            look.run(&mut round, &live).await;
            let changed = async {
                tokio::select! {
                    _ = changes.changed() => {}
                    _ = observations.changed() => {}
                }
            };
            round.finish(changed).await;
        }
    }

    async fn keep_publishing(&self) -> Infallible {
        loop {
            self.store.changed.notified().await;
            if self.current.borrow().stage == Stage::Settled {
                let quiet = async { while timeout(QUIET, self.store.changed.notified()).await.is_ok() {} };
                _ = timeout(LONGEST_WAIT, quiet).await;
            }
            match self.store.view() {
                View::Listing => {}
                View::Failing => self.current.send_modify(|current| current.stage = current.stage.max(Stage::Failing)),
                View::Unavailable => self.current.send_modify(|current| current.stage = Stage::Settled),
                View::Listed(objects) => self.publish(objects.into()).await,
            }
        }
    }

    async fn publish(&self, objects: Arc<[Arc<TeamObject>]>) {
        let earlier = self.current.borrow().clone();
        // Most events are Earmark's own writes of a status.
        let is_same = earlier.settings.owners.teams.were_read()
            && earlier.objects.iter().map(|old| old.in_force()).eq(objects.iter().map(|new| new.in_force()));
        let teams: Option<Teams> = if is_same {
            None
        } else {
            // Indexing thousands of claims must not hold up a thread that answers admission.
            let objects = Arc::clone(&objects);
            tokio::task::spawn_blocking(move || in_force(objects.iter().map(AsRef::as_ref))).await.ok()
        };
        self.current.send_modify(|current| {
            if let Some(teams) = teams {
                tracing::info!(teams = objects.len(), "read the Teams");
                current.settings = Arc::new(current.settings.with_teams(Arc::new(teams)));
            }
            (current.objects, current.stage) = (objects, Stage::Settled);
        });
    }
}
