//! The rules that are in force, and the objects that they came from.

use std::{collections::BTreeSet, sync::Arc};

use earmark_core::{
    Text,
    node::{Crds, Fault, Finding, Listing, Rule, RuleId, RuleKind, Rules, Settings},
};
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use super::object::RuleObject;
use crate::controller::{
    crd::CrdState,
    roster::{Deletable, Roster},
    store::{Change, Event, Status},
};

pub(super) struct RuleStore {
    state: Mutex<State>,
    rules: watch::Sender<Arc<Rules>>,
    /// Whether each kind has been listed, has failed to be, or is not installed.
    is_ready: watch::Sender<bool>,
    /// Signals that there may be something new to report.
    pub touched: Notify,
}

struct State {
    settings: Arc<Settings>,
    own_namespace: Text,
    /// By [`RuleKind`].
    kinds: [KindState; 4],
    orphaned: BTreeSet<RuleId>,
    /// Those that were deleted on purpose.
    deleted: BTreeSet<RuleId>,
    /// Whether anything that the published rules are made of has changed.
    is_outdated: bool,
}

type KindState = Roster<Arc<RuleObject>, Arc<Rule>>;

impl KindState {
    fn listing(&self) -> Listing {
        match self.crd {
            Some(CrdState::Absent | CrdState::Terminating) => Listing::Absent,
            Some(CrdState::Installed(_)) if self.objects.is_current() => Listing::Complete,
            _ => Listing::Unfinished,
        }
    }
}

/// An object, and what is wrong with it whatever the nodes are.
pub(super) struct CheckedRule {
    pub object: Arc<RuleObject>,
    pub findings: Vec<Finding>,
}

impl RuleStore {
    pub fn new(settings: Settings, own_namespace: Text) -> Self {
        let state = State {
            settings: Arc::new(settings),
            own_namespace,
            kinds: Default::default(),
            orphaned: BTreeSet::new(),
            deleted: BTreeSet::new(),
            is_outdated: false,
        };
        let rules = watch::Sender::new(state.rules());
        Self { rules, state: Mutex::new(state), is_ready: watch::Sender::default(), touched: Notify::new() }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.rules.borrow().clone()
    }

    pub fn subscribe(&self) -> watch::Receiver<Arc<Rules>> {
        self.rules.subscribe()
    }

    pub async fn ready(&self) {
        // The sender is `self`'s, so it cannot have gone.
        _ = self.is_ready.subscribe().wait_for(|is_ready| *is_ready).await;
    }

    /// The objects, with the rules that were made from exactly these.
    pub fn checked(&self) -> (Vec<CheckedRule>, Arc<Rules>) {
        let mut state = self.state.lock();
        self.publish(&mut state);
        let checked = state.objects().map(|object| {
            let ignored = state.settings.ignores(&object.id, &state.own_namespace);
            let ignored = ignored.map(|message| Finding { fault: Fault::Ignored, message });
            let found = state.kinds[object.id.kind as usize]
                .in_force
                .get(&object.id)
                .into_iter()
                .flat_map(|rule| rule.findings.clone());
            CheckedRule { object: Arc::clone(object), findings: found.chain(ignored).collect() }
        });
        (checked.collect(), self.rules())
    }

    pub fn configure(&self, settings: Settings) {
        self.change(|state| {
            if *state.settings != settings {
                state.settings = Arc::new(settings);
                state.is_outdated = true;
                let objects: Vec<_> = state.objects().cloned().collect();
                for object in objects {
                    state.enforce(&object);
                }
            }
        });
    }

    /// Starts a kind afresh. The rules of its earlier CRD end, and what they wrote is to stay.
    pub fn set_crd(&self, kind: RuleKind, crd: CrdState) {
        self.change(|state| {
            let gone = state.kinds[kind as usize].set_crd(crd);
            state.orphaned.extend(gone.into_keys());
            state.is_outdated = true;
        });
    }

    pub fn apply(&self, kind: RuleKind, event: Event<Arc<RuleObject>>) {
        let mut state = self.state.lock();
        let of_kind = &mut state.kinds[kind as usize];
        let (listing, is_object) = (of_kind.listing(), matches!(event, Event::Applied(_)));
        let (mut edited, mut came_or_went) = (None, false);
        of_kind.objects.apply(event, |change| match change {
            Change::Updated { old, new } if old.spec == new.spec && !old.is_being_deleted() => {}
            Change::Updated { new, .. } => edited = Some(Arc::clone(new)),
            Change::Added(new) => (edited, came_or_went) = (Some(Arc::clone(new)), true),
            Change::Removed(_) => came_or_went = true,
        });
        // The objects of a list are published together, when it has ended.
        let is_in_list = is_object && !of_kind.objects.is_current();
        state.is_outdated |= came_or_went || listing != state.kinds[kind as usize].listing();
        if let Some(object) = edited {
            state.enforce(&object);
        }
        if !is_in_list {
            self.publish(&mut state);
            self.touched.notify_one();
        }
    }

    /// The rules in force whose objects are gone, or going.
    pub fn departing(&self, kind: RuleKind) -> Vec<RuleId> {
        self.state.lock().kinds[kind as usize].departing()
    }

    /// Ends the rules that were deleted on purpose, unless they are back.
    pub fn dismiss(&self, kind: RuleKind, departed: &[RuleId]) {
        self.change(|state| {
            for id in departed {
                if state.kinds[kind as usize].dismiss(id) {
                    state.is_outdated = true;
                    state.deleted.insert(id.clone());
                }
            }
        });
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        self.publish(&mut state);
        self.touched.notify_one();
    }

    fn publish(&self, state: &mut State) {
        if std::mem::take(&mut state.is_outdated) {
            self.rules.send_replace(state.rules());
        }
        let has_started =
            |kind: &KindState| kind.listing() == Listing::Absent || kind.objects.status() != Status::Starting;
        if state.kinds.iter().all(has_started) {
            self.is_ready.send_if_modified(|is_ready| !std::mem::replace(is_ready, true));
        }
    }
}

impl State {
    fn objects(&self) -> impl Iterator<Item = &Arc<RuleObject>> {
        self.kinds.iter().flat_map(|kind| kind.objects.iter())
    }

    fn rules(&self) -> Arc<Rules> {
        let (rules, listing) = (self.kinds.iter().flat_map(|kind| kind.in_force.values()).cloned(), |kind| {
            self.kinds.get(kind as usize).map_or(Listing::Absent, KindState::listing)
        });
        let rules = Rules::new(self.settings.clone(), &self.own_namespace, rules, listing, self.orphaned.clone());
        let mut crds = Crds { deleted: self.deleted.clone(), ..Crds::default() };
        for (kind, state) in RuleKind::OBJECTS.into_iter().zip(&self.kinds) {
            if let Some(CrdState::Installed(uid)) = &state.crd {
                crds.uids.insert(kind, uid.clone());
            }
        }
        Arc::new(rules.among(self.objects().map(|object| &object.id)).under(crds))
    }

    /// A tenant's object is not even compiled.
    fn enforce(&mut self, object: &Arc<RuleObject>) {
        let id = &object.id;
        let kind = &mut self.kinds[id.kind as usize];
        if self.settings.ignores(id, &self.own_namespace).is_some() {
            self.is_outdated |= kind.in_force.remove(id).is_some();
        } else if !object.is_being_deleted() && kind.listing() != Listing::Absent {
            self.orphaned.remove(id);
            self.deleted.remove(id);
            kind.in_force.insert(id.clone(), Arc::new(object.spec.compile(id, &self.settings)));
            self.is_outdated = true;
        }
    }
}
