//! All that is known of a cluster for one way of reading its objects: the index, and the reads on demand beside it.

use std::{collections::HashSet, ops::Bound, sync::Arc};

use arc_swap::ArcSwap;
use earmark_core::{
    Text,
    kind::Kind,
    owner::{ObjectId, Problem, Projection, Settings},
};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};

use super::{dependents::FactId, fetch::Fetches, index::Index};
use crate::{
    Component, Context,
    controller::notify::{Notice, Reason},
};

/// How many objects are read in one hold of the index's lock.
const CHUNK: usize = 512;

/// Where a cache keeps watches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Watched {
    Everywhere,
    /// Cluster-scoped kinds too.
    Namespace(Text),
    /// Every fact is read on demand.
    Nowhere,
}

impl Watched {
    /// The empty namespace is that of cluster-scoped objects.
    pub fn covers(&self, namespace: &str) -> bool {
        match self {
            Self::Everywhere => true,
            Self::Namespace(only) => namespace.is_empty() || only == namespace,
            Self::Nowhere => false,
        }
    }
}

pub(super) struct Cache {
    pub context: Context,
    pub settings: ArcSwap<Settings>,
    pub watched: Watched,
    pub index: RwLock<Index>,
    pub fetches: Fetches,
    /// The kinds that resolution has looked for and found unwatched. Only such kinds are worth a follower's watch.
    pub consulted: Mutex<HashSet<Kind>>,
    /// The set of kinds to watch may have changed.
    pub rewatch: Notify,
    /// Ticks when a store comes or goes, or its status changes.
    pub progress: watch::Sender<()>,
    /// Collected only while a reconciler listens.
    changes: Mutex<Option<Changes>>,
    has_changes: Notify,
}

/// Which decisions have to be made again.
#[derive(Default)]
pub(super) struct Changes {
    pub all: bool,
    /// These objects' own.
    pub objects: Vec<Arc<ObjectId>>,
    /// Those that depend on these.
    pub facts: HashSet<FactId>,
}

impl Cache {
    pub fn new(context: Context, settings: Arc<Settings>, watched: Watched, reads_per_second: u32) -> Arc<Self> {
        Arc::new(Self {
            context,
            settings: ArcSwap::new(settings),
            watched,
            index: RwLock::default(),
            fetches: Fetches::new(reads_per_second),
            consulted: Mutex::default(),
            rewatch: Notify::new(),
            progress: watch::Sender::new(()),
            changes: Mutex::default(),
            has_changes: Notify::new(),
        })
    }

    /// Has a kind watched from now on.
    pub fn consult(&self, kind: &Kind) {
        if self.consulted.lock().insert(kind.clone()) {
            self.rewatch.notify_one();
        }
    }

    /// Waits until `holds`, which is asked again at each tick of `progress`.
    pub async fn until(&self, holds: impl Fn(&Index) -> bool) {
        // The sender is this cache's, so it cannot have gone.
        _ = self.progress.subscribe().wait_for(|()| holds(&self.index.read())).await;
    }

    /// Reads each object of a kind, in order. The index is unlocked between chunks, as admission needs it too.
    pub async fn read_in_chunks<T>(&self, kind: &Kind, read: impl Fn(&Projection) -> T, mut take: impl FnMut(Vec<T>)) {
        let mut start = Bound::Unbounded;
        loop {
            let chunk = {
                let index = self.index.read();
                let Some(store) = index.stores.get(kind) else { return };
                let objects: Vec<_> = store.range((start, Bound::Unbounded)).take(CHUNK).collect();
                let Some(last) = objects.last() else { return };
                start = Bound::Excluded(Arc::clone(&last.record.id));
                objects.into_iter().map(&read).collect()
            };
            take(chunk);
            tokio::task::yield_now().await;
        }
    }

    pub fn record_changes(&self, record: impl FnOnce(&mut Changes)) {
        if let Some(changes) = &mut *self.changes.lock() {
            record(changes);
            self.has_changes.notify_one();
        }
    }

    pub fn objects_changed(&self, ids: impl IntoIterator<Item = Arc<ObjectId>>) {
        self.record_changes(|changes| {
            for id in ids {
                changes.facts.insert(FactId::of_object(&id));
                changes.facts.extend(id.is_argo_cd_config_map().then_some(FactId::ARGO_CD_INSTANCES));
                changes.objects.push(id);
            }
        });
    }

    /// While the listener exists, every kind that is labelled is watched, and changes are collected for it.
    pub fn listen(&self) -> Listener<'_> {
        *self.changes.lock() = Some(Changes::default());
        self.record_changes(|changes| changes.all = true);
        self.rewatch.notify_one();
        Listener(self)
    }

    pub fn has_listener(&self) -> bool {
        self.changes.lock().is_some()
    }

    pub fn log(&self, problems: &[Problem]) {
        for Problem { reason, message } in problems {
            self.context.notifier.log(&Notice::new(Component::Owners, Reason::Owner(*reason), message));
        }
    }
}

pub(super) struct Listener<'a>(&'a Cache);

impl Listener<'_> {
    pub async fn next(&self) -> Changes {
        self.0.has_changes.notified().await;
        self.0.changes.lock().as_mut().map(std::mem::take).unwrap_or_default()
    }
}

impl Drop for Listener<'_> {
    fn drop(&mut self) {
        *self.0.changes.lock() = None;
        self.0.rewatch.notify_one();
    }
}
