//! Owner labels in a cluster.
//!
//! ```text
//! watches ──▶ index ──┐
//!                     ├─▶ driver ──▶ admission, reconcile, walk, explain
//! fetch ────▶ memo ───┘
//! ```

mod admission;
mod driver;
mod explain;
mod fetch;
mod history;
mod index;
mod kinds;
mod memo;
mod pass;
mod reconcile;
mod walk;
mod watches;
mod world;
mod write;

use std::{convert::Infallible, sync::Arc};

use earmark_core::{Text, owner::Settings};
use tokio::sync::watch;

use self::world::World;
pub use self::{
    explain::{Explained, explain},
    pass::{Outcome, Progress, Tally, Task},
    walk::{Failure, Selection, Visit, Walk},
};
use crate::Context;

/// The most that admission and the reconciler together read on demand.
const READS_PER_SECOND: u32 = 100;

pub struct Owners {
    /// Replaced when new settings need labels that the index has not kept.
    world: watch::Sender<Arc<World>>,
}

impl Owners {
    pub fn new(context: Context, settings: Settings) -> Arc<Self> {
        Arc::new(Self { world: watch::Sender::new(World::new(context, settings, Text::default(), READS_PER_SECOND)) })
    }

    pub async fn watch(&self) {
        self.in_each_world(|world| async move { world.watch().await }).await;
    }

    pub async fn ready(&self) {
        let mut worlds = self.world.subscribe();
        loop {
            let world = Arc::clone(&worlds.borrow_and_update());
            tokio::select! {
                () = world.ready() => return,
                _ = worlds.changed() => {}
            }
        }
    }

    pub async fn reconcile(&self) {
        self.in_each_world(|world| async move {
            if world.settings.load().config.reconcile { world.reconcile().await } else { std::future::pending().await }
        })
        .await;
    }

    pub fn reload(&self, settings: Settings) {
        let world = Arc::clone(&self.world.borrow());
        let current = world.settings.load();
        if settings.reads_like(&current) && settings.config.reconcile == current.config.reconcile {
            world.settings.store(Arc::new(settings));
            world.rewatch.notify_one();
            world.invalidate(|stale| stale.all = true);
        } else {
            self.world.send_replace(World::new(world.context.clone(), settings, Text::default(), READS_PER_SECOND));
        }
    }

    async fn in_each_world<F: Future<Output = Infallible>>(&self, run: impl Fn(Arc<World>) -> F) {
        let mut worlds = self.world.subscribe();
        loop {
            let world = Arc::clone(&worlds.borrow_and_update());
            tokio::select! {
                never = run(world) => match never {},
                _ = worlds.changed() => {}
            }
        }
    }
}
