//! What the watches have seen.
//!
//! ```text
//! Index ─┬─ Kind ──▶ Store ── ObjectId ──▶ Projection ──▶ Record ─┬─▶ Marks ┐ shared among
//!        │                                                        ├─▶ Links │ all records
//!        │                                                        └─▶ Spec  ┘ that are alike
//!        └─ Releases ── ReleaseId ──▶ revisions, and the decoded highest one
//! ```
//!
//! Everything here is synchronous. Whoever writes to the index hears which objects changed.

mod releases;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use earmark_core::{
    Text,
    kind::Kind,
    owner::{ObjectId, Pools, Projection},
};

pub(super) use self::releases::{Driver, HookSearch, ReleaseSecret, Releases};
use crate::controller::store::{Change, Event, Status, Store, Stored};

impl Stored for Projection {
    type Key = Arc<ObjectId>;

    fn key(&self) -> Arc<ObjectId> {
        Arc::clone(&self.record.id)
    }

    fn resource_version(&self) -> &str {
        &self.resource_version
    }
}

#[derive(Default)]
pub(super) struct Index {
    /// One for each kind that is watched.
    pub stores: HashMap<Kind, Store<Projection>>,
    pub releases: Releases,
    /// Where there is a ConfigMap of Argo CD's.
    pub argo_cd_namespaces: BTreeSet<Text>,
    pools: Pools,
}

impl Index {
    pub fn get(&self, id: &ObjectId) -> Option<&Projection> {
        self.stores.get(&id.kind)?.get(id)
    }

    /// Returns the objects of which anything that resolution reads may have changed.
    pub fn apply(&mut self, kind: &Kind, event: Event<Projection>) -> Vec<Arc<ObjectId>> {
        let mut changed = Vec::new();
        if let Some(store) = self.stores.get_mut(kind) {
            let has_failed = matches!(event, Event::Failed(_));
            store.apply(event, |change| changed.extend(absorb(&mut self.pools, change)));
            // What may not be watched any more would only grow old.
            if has_failed && store.status() == Status::Refused {
                store.clear(|change| changed.extend(absorb(&mut self.pools, change)));
            }
        }
        for id in changed.iter().filter(|id| id.is_argo_cd_config_map()) {
            if self.get(id).is_some() {
                self.argo_cd_namespaces.insert(id.namespace.clone());
            } else {
                self.argo_cd_namespaces.remove(&id.namespace);
            }
        }
        changed
    }

    /// Takes in the reply to Earmark's own write, and returns the object's name if it changed.
    pub fn wrote(&mut self, object: Projection) -> Option<Arc<ObjectId>> {
        let mut changed = None;
        let store = self.stores.get_mut(&object.record.id.kind)?;
        store.wrote(object, |change| changed = absorb(&mut self.pools, change));
        changed
    }

    /// Adds the spec of an object that was fetched whole, unless the watch has another version of it.
    pub fn complete(&mut self, whole: &Projection) {
        let id = &*whole.record.id;
        let stored = self.stores.get_mut(&id.kind).and_then(|store| store.get_mut(id));
        if let Some(stored) = stored.filter(|stored| has_same_spec(stored, whole)) {
            stored.record.spec.clone_from(&whole.record.spec);
            self.pools.share(&mut stored.record);
        }
    }
}

/// Gives a new record what it can share with others, and returns its name if it says anything new.
fn absorb(pools: &mut Pools, change: Change<'_, Projection>) -> Option<Arc<ObjectId>> {
    match change {
        Change::Added(new) => {
            pools.share(&mut new.record);
            Some(new.key())
        }
        Change::Updated { old, new } => {
            pools.share(&mut new.record);
            new.record.id = old.key();
            // A spec that was fetched on demand holds until it changes.
            if new.record.spec.is_none() && has_same_spec(&old, new) {
                new.record.spec.clone_from(&old.record.spec);
            }
            (new.record != old.record).then(|| new.key())
        }
        Change::Removed(old) => Some(old.record.id),
    }
}

/// A ConfigMap has no generation, so any change of it may be one of its data.
fn has_same_spec(a: &Projection, b: &Projection) -> bool {
    let has_same_generation = a.generation.is_some() && a.generation == b.generation;
    a.record.uid == b.record.uid && (a.resource_version == b.resource_version || has_same_generation)
}
