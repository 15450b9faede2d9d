//! The rules that are in force, and the objects that they came from.
//!
//! A rule whose object is deleted stays in force as *departing*, until it is known whether its CRD went too.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use earmark_core::{
    Text,
    node::{Fault, Finding, Listing, Rule, RuleId, RuleKind, Rules, Settings},
};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use super::object::Object;

pub(super) struct Catalog {
    state: Mutex<State>,
    rules: watch::Sender<Arc<Rules>>,
    /// By kind: whether the first list has come to any end.
    tried: watch::Sender<[bool; 4]>,
    /// Signals that there may be something new to report.
    pub touched: Notify,
}

struct State {
    settings: Arc<Settings>,
    own_namespace: Text,
    objects: BTreeMap<RuleId, Arc<Object>>,
    in_force: BTreeMap<RuleId, Arc<Rule>>,
    listings: [Listing; 4],
    orphaned: BTreeSet<RuleId>,
    /// Whether any of the three above has changed since the rules were published.
    is_stale: bool,
}

/// An object, and what is wrong with it whatever the nodes are.
pub(super) struct Entry {
    pub id: RuleId,
    pub object: Arc<Object>,
    pub findings: Vec<Finding>,
}

impl Catalog {
    pub fn new(settings: Settings, own_namespace: Text) -> Self {
        let state = State::empty(Arc::new(settings), own_namespace);
        Self {
            rules: watch::Sender::new(state.rules()),
            state: Mutex::new(state),
            tried: watch::Sender::default(),
            touched: Notify::new(),
        }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.rules.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Rules>> {
        self.rules.subscribe()
    }

    pub async fn tried(&self) {
        // The sender is `self`'s, so it cannot have gone.
        let _ = self.tried.subscribe().wait_for(|tried| *tried == [true; 4]).await;
    }

    /// The objects, with the rules that were made from exactly these.
    pub fn entries(&self) -> (Vec<Entry>, Arc<Rules>) {
        let mut state = self.state.lock();
        self.publish(&mut state);
        let entries = state.objects.iter().map(|(id, object)| {
            let ignored = state.settings.ignores(id, &state.own_namespace);
            let ignored = ignored.map(|message| Finding { fault: Fault::Ignored, message });
            let found = state.in_force.get(id).into_iter().flat_map(|rule| rule.findings.clone());
            Entry { id: id.clone(), object: object.clone(), findings: found.chain(ignored).collect() }
        });
        (entries.collect(), self.rules())
    }

    pub fn configure(&self, settings: Settings) {
        self.change(|state| {
            if *state.settings != settings {
                state.settings = Arc::new(settings);
                state.is_stale = true;
                for (id, object) in state.objects.clone() {
                    state.enforce(id, &object);
                }
            }
        });
    }

    /// Starts a list. Until it ends, the objects that it brings are published only along with other changes.
    pub fn start_list(&self, kind: RuleKind, listing: Listing) {
        self.change(|state| {
            state.objects.retain(|id, _| id.kind != kind);
            state.set_listing(kind, listing);
        });
    }

    pub fn set_listing(&self, kind: RuleKind, listing: Listing) {
        self.change(|state| state.set_listing(kind, listing));
        self.tried.send_if_modified(|tried| !std::mem::replace(&mut tried[kind as usize], true));
    }

    pub fn put(&self, kind: RuleKind, object: Object) {
        let mut state = self.state.lock();
        let (id, object) = (object.id(kind), Arc::new(object));
        let earlier = state.objects.insert(id.clone(), object.clone());
        let is_same = |earlier: Arc<Object>| earlier.spec == object.spec && !earlier.is_being_deleted();
        if !earlier.is_some_and(is_same) {
            state.enforce(id, &object);
        }
        if state.listings[kind as usize] != Listing::Unfinished {
            self.publish(&mut state);
            self.touched.notify_one();
        }
    }

    pub fn delete(&self, id: &RuleId) {
        self.state.lock().objects.remove(id);
    }

    /// The rules in force whose objects are gone, or going.
    pub fn departing(&self, kind: RuleKind) -> Vec<RuleId> {
        let state = self.state.lock();
        state.in_force.keys().filter(|id| id.kind == kind && state.is_departing(id)).cloned().collect()
    }

    /// Ends the rules that were deleted on purpose, unless they are back.
    pub fn dismiss(&self, departed: &[RuleId]) {
        self.change(|state| {
            for id in departed {
                if state.is_departing(id) {
                    state.is_stale |= state.in_force.remove(id).is_some();
                }
            }
        });
    }

    /// Ends the rules of a kind whose CRD is gone or going. What they wrote is to stay.
    pub fn orphan(&self, kind: RuleKind) {
        self.change(|state| {
            let gone = state.in_force.extract_if(.., |id, _| id.kind == kind);
            state.orphaned.extend(gone.map(|(id, _)| id));
            state.objects.retain(|id, _| id.kind != kind);
            state.set_listing(kind, Listing::Absent);
        });
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        self.publish(&mut state);
        self.touched.notify_one();
    }

    fn publish(&self, state: &mut State) {
        if std::mem::take(&mut state.is_stale) {
            self.rules.send_replace(state.rules());
        }
    }
}

impl State {
    fn empty(settings: Arc<Settings>, own_namespace: Text) -> Self {
        Self {
            settings,
            own_namespace,
            objects: BTreeMap::new(),
            in_force: BTreeMap::new(),
            listings: [Listing::Unfinished; 4],
            orphaned: BTreeSet::new(),
            is_stale: true,
        }
    }

    fn rules(&self) -> Arc<Rules> {
        let (rules, listing) = (self.in_force.values().cloned(), |kind| self.listings[kind as usize]);
        let rules = Rules::new(self.settings.clone(), &self.own_namespace, rules, listing, self.orphaned.clone());
        Arc::new(rules.among(self.objects.keys()))
    }

    /// In the middle of a list, an object that is missing may be yet to come.
    fn is_departing(&self, id: &RuleId) -> bool {
        self.listings[id.kind as usize] == Listing::Complete
            && self.objects.get(id).is_none_or(|object| object.is_being_deleted())
    }

    fn set_listing(&mut self, kind: RuleKind, listing: Listing) {
        self.is_stale |= std::mem::replace(&mut self.listings[kind as usize], listing) != listing;
    }

    /// A tenant's object is not even compiled.
    fn enforce(&mut self, id: RuleId, object: &Object) {
        if self.settings.ignores(&id, &self.own_namespace).is_some() {
            self.is_stale |= self.in_force.remove(&id).is_some();
        } else if !object.is_being_deleted() && self.listings[id.kind as usize] != Listing::Absent {
            self.orphaned.remove(&id);
            self.in_force.insert(id.clone(), Arc::new(Rule::read(id, &object.spec, &self.settings)));
            self.is_stale = true;
        }
    }
}
