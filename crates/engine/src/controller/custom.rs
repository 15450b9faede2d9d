//! Feeds a store with the objects of one custom kind, whose CRD may come and go.

use std::{convert::Infallible, sync::Arc, time::Duration};

use earmark_cluster::{Error, Form, Query, Resource};
use tokio::{sync::Notify, time::sleep};

use super::{
    Context,
    crd::{Crd, CrdState},
    notify::Notice,
    roster::Deletable,
    store::Event,
};
use crate::Component;

const AFTER_FAILURE: Duration = Duration::from_secs(2);

pub trait CustomStore: Sync {
    type Object: Deletable + Send;
    type Key: Send + Sync;
    const BY: Component;

    fn read(&self, json: &str) -> serde_json::Result<Self::Object>;

    /// What it means that the kind cannot be watched.
    fn unavailable(resource: &Resource, error: &Error) -> Notice;

    /// Starts afresh, as the objects of the earlier CRD are gone.
    fn set_crd(&self, crd: CrdState);

    fn apply(&self, event: Event<Self::Object>);

    /// What is in force although its object is gone, or going.
    fn departing(&self) -> Vec<Self::Key>;

    /// Ends what was deleted on purpose, unless it is back.
    fn dismiss(&self, departed: &[Self::Key]);
}

pub async fn follow<S: CustomStore>(context: &Context, resource: &Resource, store: &S) -> Infallible {
    let watch = Watch { context, resource, store, crd: Crd::of(context, resource), suspicion: Notify::new() };
    tokio::select! {
        never = watch.crd.observe() => never,
        never = watch.run() => never,
    }
}

struct Watch<'a, S> {
    context: &'a Context,
    resource: &'a Resource,
    store: &'a S,
    crd: Crd<'a>,
    /// The watch saw something that the deletion of the CRD would explain.
    suspicion: Notify,
}

impl<S: CustomStore> Watch<'_, S> {
    async fn run(&self) -> Infallible {
        let mut state = loop {
            match self.crd.state().await {
                Ok(state) => break state,
                Err(error) => {
                    self.context.notifier.log(&S::unavailable(self.resource, &error));
                    self.store.apply(Event::Failed(Arc::new(error)));
                }
            }
            sleep(AFTER_FAILURE).await;
        };
        loop {
            self.store.set_crd(state.clone());
            // The objects of a terminating CRD are not in force, but they may have a finalizer to clear.
            state = tokio::select! {
                never = self.watch(), if state != CrdState::Absent => match never {},
                next = self.next_state(&state) => next,
            };
            tracing::info!(resource = %self.resource, ?state, "a CRD changed");
        }
    }

    async fn watch(&self) -> Infallible {
        let subscription = self.context.informers.subscribe(Query::all(self.resource.clone(), Form::Whole));
        let describe: fn(&Resource, &Error) -> Notice = S::unavailable;
        let read = |json: &str| self.store.read(json);
        let handle = subscription.logged_as(describe).for_each_record(S::BY, read, |event| {
            let is_suspicious = match &event {
                Event::Applied(object) => object.is_being_deleted(),
                Event::Deleted(_) => true,
                Event::Failed(error) => error.is_not_found(),
                _ => false,
            };
            let has_caught_up = matches!(event, Event::Watching);
            self.store.apply(event);
            if is_suspicious || (has_caught_up && !self.store.departing().is_empty()) {
                self.suspicion.notify_one();
            }
        });
        handle.await
    }

    /// Dismisses what is departing for as long as the CRD stays as it is.
    async fn next_state(&self, state: &CrdState) -> CrdState {
        loop {
            tokio::select! {
                () = self.suspicion.notified() => {}
                () = self.crd.hint() => {}
            }
            let departing = self.store.departing();
            let now = if departing.is_empty() { self.crd.state().await } else { self.crd.confirmed_state().await };
            match now {
                Ok(now) if now != *state => return now,
                Ok(_) => self.store.dismiss(&departing),
                Err(error) => {
                    tracing::debug!(%error, resource = %self.resource, "could not look for a CRD");
                    sleep(AFTER_FAILURE).await;
                    self.suspicion.notify_one();
                }
            }
        }
    }
}
