//! The Teams that are in force, and the objects that they came from.
//!
//! A Team that went with its CRD stays until it is back or the process ends, so that installing the CRD anew strips nothing.

use std::{collections::BTreeMap, sync::Arc};

use earmark_cluster::{Error, Resource};
use earmark_core::Text;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::object::TeamObject;
use crate::{
    Component,
    controller::{
        crd::CrdState,
        custom::CustomStore,
        notify::{Notice, Reason},
        roster::{Deletable, Roster},
        store::{Change, Event, Status, Stored},
    },
};

#[derive(Default)]
pub(super) struct TeamStore {
    state: Mutex<State>,
    /// Signals that [`Self::view`] may have changed.
    pub changed: Notify,
}

#[derive(Default)]
struct State {
    roster: Roster<Arc<TeamObject>, Arc<TeamObject>>,
    /// Those that went with their CRD.
    orphaned: BTreeMap<Text, Arc<TeamObject>>,
    has_been_listed: bool,
    is_listing: bool,
}

/// What is known of the Teams.
pub(super) enum View {
    /// A list is under way, and what was known before it stands.
    Listing,
    /// There has been no list, as the attempts have failed.
    Failing,
    /// There has been no list, as there is no CRD or no right to one.
    Unavailable,
    Listed(Vec<Arc<TeamObject>>),
}

impl Stored for Arc<TeamObject> {
    type Key = Text;

    fn key(&self) -> Text {
        self.metadata.name.clone()
    }

    fn resource_version(&self) -> &str {
        &self.metadata.resource_version
    }
}

impl Deletable for Arc<TeamObject> {
    fn is_being_deleted(&self) -> bool {
        TeamObject::is_being_deleted(self)
    }
}

impl TeamStore {
    pub fn view(&self) -> View {
        let state = self.state.lock();
        match state.roster.objects.status() {
            _ if state.has_been_listed && !state.is_listing => {
                View::Listed(state.roster.in_force.values().chain(state.orphaned.values()).cloned().collect())
            }
            _ if state.has_been_listed => View::Listing,
            _ if state.roster.crd.is_some() && !state.roster.is_installed() => View::Unavailable,
            Status::Refused => View::Unavailable,
            Status::Stale => View::Failing,
            Status::Starting | Status::Current => View::Listing,
        }
    }

    /// The objects that can have a status, unless the view of them is stale.
    pub fn live_objects(&self) -> Vec<Arc<TeamObject>> {
        let state = self.state.lock();
        let objects =
            state.roster.objects.iter().filter(|object| state.roster.is_complete() && !object.is_being_deleted());
        objects.filter_map(|object| state.roster.in_force.get(&object.metadata.name)).cloned().collect()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_one();
    }
}

impl CustomStore for TeamStore {
    type Object = Arc<TeamObject>;
    type Key = Text;
    const BY: Component = super::BY;

    fn read(&self, json: &str) -> serde_json::Result<Self::Object> {
        TeamObject::parse(json, |name| self.state.lock().roster.in_force.get(name).cloned()).map(Arc::new)
    }

    fn unavailable(resource: &Resource, error: &Error) -> Notice {
        let reason = if error.is_forbidden() { Reason::NotPermitted } else { Reason::WatchFailed };
        Notice::new(Self::BY, reason, format!("no change of a Team counts until {resource} can be watched: {error}"))
    }

    fn set_crd(&self, crd: CrdState) {
        self.change(|state| {
            state.orphaned.extend(state.roster.set_crd(crd));
            state.is_listing = false;
        });
    }

    fn apply(&self, event: Event<Self::Object>) {
        self.change(|state| {
            match event {
                Event::ListStarted => state.is_listing = true,
                Event::Listed => {
                    state.is_listing = false;
                    state.has_been_listed |= state.roster.is_installed();
                }
                _ => {}
            }
            let mut applied = None;
            state.roster.objects.apply(event, |change| {
                if let Change::Added(new) | Change::Updated { new, .. } = change {
                    applied = Some(Arc::clone(new));
                }
            });
            if let Some(object) = applied.filter(|object| state.roster.is_installed() && !object.is_being_deleted()) {
                state.enforce(Arc::unwrap_or_clone(object));
            }
        });
    }

    fn departing(&self) -> Vec<Text> {
        self.state.lock().roster.departing()
    }

    fn dismiss(&self, departed: &[Text]) {
        self.change(|state| {
            for name in departed {
                state.roster.dismiss(name);
            }
        });
    }
}

impl State {
    fn enforce(&mut self, mut object: TeamObject) {
        let name = object.metadata.name.clone();
        if let Some(earlier) = self.roster.in_force.get(&name) {
            object.follow(earlier);
        }
        self.orphaned.remove(&name);
        self.roster.in_force.insert(name, Arc::new(object));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Event::*, *};
    use crate::team::object::in_force;

    fn team(name: &str, generation: i64, namespace: &str, status: &Value) -> Arc<TeamObject> {
        let metadata = json!({"name": name, "uid": name, "generation": generation});
        let object = json!({"metadata": metadata, "spec": {"owns": [{"namespace": namespace}]}, "status": status});
        Arc::new(TeamObject::parse(&object.to_string(), |_| None).unwrap())
    }

    fn plain(name: &str) -> Arc<TeamObject> {
        team(name, 1, name, &Value::Null)
    }

    fn feed(store: &TeamStore, events: impl IntoIterator<Item = Event<Arc<TeamObject>>>) {
        events.into_iter().for_each(|event| store.apply(event));
        store.dismiss(&store.departing());
    }

    fn listed(objects: &[Arc<TeamObject>]) -> TeamStore {
        let store = TeamStore::default();
        store.set_crd(CrdState::Installed("first".into()));
        feed(&store, [ListStarted].into_iter().chain(objects.iter().cloned().map(Applied)).chain([Listed, Watching]));
        store
    }

    /// The namespaces that are claimed, or `None` if there is no new view.
    fn claimed(store: &TeamStore) -> Option<String> {
        let View::Listed(objects) = store.view() else { return None };
        let teams = in_force(objects.iter().map(AsRef::as_ref));
        let patterns = teams.claims().iter().filter_map(|claim| claim.matcher()?.namespace.as_ref());
        Some(patterns.map(|pattern| pattern.as_str().to_owned()).collect::<Vec<_>>().join(" "))
    }

    fn failure(code: u16) -> Event<Arc<TeamObject>> {
        Failed(Arc::new(Error::Status { code, message: String::new(), retry_after: None, go_on_with: None }))
    }

    #[test]
    fn a_list_counts_only_once_it_has_ended() {
        let store = listed(&[plain("a"), plain("b")]);
        feed(&store, [failure(500), ListStarted, Applied(plain("c")), failure(500)]);
        assert_eq!(claimed(&store), None);
        feed(&store, [ListStarted, Applied(plain("b")), Listed, Watching]);
        assert_eq!(claimed(&store).unwrap(), "b");
    }

    #[test]
    fn teams_that_went_with_their_crd_stay_until_they_are_back_and_deleted() {
        let store = listed(&[plain("a"), plain("b")]);
        store.apply(Deleted(plain("a")));
        store.set_crd(CrdState::Absent);
        store.set_crd(CrdState::Installed("second".into()));
        feed(&store, [ListStarted, Listed, Watching, Applied(plain("b"))]);
        assert_eq!(claimed(&store).unwrap(), "a b");
        feed(&store, [Deleted(plain("b"))]);
        assert_eq!(claimed(&store).unwrap(), "a");
    }

    #[test]
    fn an_invalid_team_keeps_its_last_valid_version_also_where_the_status_lags() {
        let status = |generation: i64, namespace: &str| {
            let spec = json!({"owns": [{"namespace": namespace}]});
            json!({"observedGeneration": generation, "lastValidSpec": spec.to_string()})
        };
        let store = listed(&[team("a", 2, "second", &status(1, "first"))]);
        feed(&store, [Applied(team("a", 3, "(", &status(1, "first")))]);
        assert_eq!(claimed(&store).unwrap(), "second");

        let restarted = listed(&[team("a", 3, "(", &status(1, "first"))]);
        assert_eq!(claimed(&restarted).unwrap(), "first");
        feed(&restarted, [Applied(team("a", 3, "(", &status(3, "second")))]);
        assert_eq!(claimed(&restarted).unwrap(), "second");
    }

    #[test]
    fn a_new_status_compiles_nothing_again() {
        let store = listed(&[plain("a")]);
        let object =
            json!({"metadata": {"name": "a"}, "spec": {"owns": [{"namespace": "a"}]}, "status": {"workloads": 1}});
        let again = store.read(&object.to_string()).unwrap();
        assert!(Arc::ptr_eq(again.in_force(), store.live_objects()[0].in_force()));
    }

    #[test]
    fn a_team_that_cannot_be_read_withdraws_nothing() {
        let object = json!({"metadata": {"name": "a"}, "spec": {"ofALaterRelease": true}});
        let teams = in_force([&TeamObject::parse(&object.to_string(), |_| None).unwrap()].into_iter());
        assert!(teams.get("a").is_some() && !teams.knows_claims_of("a") && !teams.knows_labels_of("a"));
    }
}
