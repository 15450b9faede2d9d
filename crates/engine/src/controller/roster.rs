//! The objects of one custom kind, and what is in force for each.
//!
//! Deleting a CRD deletes its objects first. So what an object has put in force stays, as *departing*, until it is known
//! that its CRD is still there.

use std::collections::BTreeMap;

use super::{
    crd::CrdState,
    store::{Store, Stored},
};

/// An object that finalizers may keep after it is deleted.
pub trait Deletable {
    fn is_being_deleted(&self) -> bool;
}

pub struct Roster<T: Stored, V> {
    /// `None` until it has been read.
    pub crd: Option<CrdState>,
    pub objects: Store<T>,
    pub in_force: BTreeMap<T::Key, V>,
}

impl<T: Stored, V> Default for Roster<T, V> {
    fn default() -> Self {
        Self { crd: None, objects: Store::default(), in_force: BTreeMap::new() }
    }
}

impl<T: Stored + Deletable, V> Roster<T, V> {
    /// Starts afresh, and returns what has gone with the earlier CRD.
    pub fn set_crd(&mut self, crd: CrdState) -> BTreeMap<T::Key, V> {
        std::mem::replace(self, Self { crd: Some(crd), ..Self::default() }).in_force
    }

    pub fn is_installed(&self) -> bool {
        matches!(self.crd, Some(CrdState::Installed(_)))
    }

    /// Whether an object that is not here does not exist.
    pub fn is_complete(&self) -> bool {
        self.is_installed() && self.objects.is_current()
    }

    /// What is in force although its object is gone, or going.
    pub fn departing(&self) -> Vec<T::Key> {
        self.in_force.keys().filter(|key| self.is_departing(key)).cloned().collect()
    }

    /// Ends what was deleted on purpose, unless it is back. Says whether it did.
    pub fn dismiss(&mut self, key: &T::Key) -> bool {
        self.is_departing(key) && self.in_force.remove(key).is_some()
    }

    fn is_departing(&self, key: &T::Key) -> bool {
        self.is_complete() && self.objects.get(key).is_none_or(T::is_being_deleted)
    }
}
