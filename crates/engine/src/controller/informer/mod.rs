//! Lists and watches, for ever. Each subscription is one loop, which makes the calls that its [`Machine`] asks for.

mod machine;

use std::{convert::Infallible, sync::Arc, time::Duration};

use earmark_cluster::{Api, Error, Pages, Query, Resource, Watch, WatchEvent, WatchType};
use prometheus_client::metrics::gauge::Gauge;
use serde_json::value::RawValue;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::coop::consume_budget,
    time::{Instant, sleep, timeout},
};

use self::machine::{Input, Machine, State};
use super::{
    notify::{Notice, Notifier, Reason},
    store::Event,
};
use crate::Component;

/// Dozens of kinds start together, and each holds a page while it lists.
const PAGES_AT_ONCE: usize = 3;
/// How long a page may keep others from starting. A broken aggregated API can take a minute to fail.
const TURN: Duration = Duration::from_secs(2);
/// The subject of a failure that all watches meet together.
const API_SERVER: &str = "the API server";

pub type RawEvent = Event<Box<RawValue>>;

/// What all subscriptions share.
pub struct Informers {
    api: Api,
    notifier: Arc<Notifier>,
    stale_watches: Gauge,
    turns: Semaphore,
}

impl Informers {
    pub fn new(api: Api, notifier: Arc<Notifier>, stale_watches: Gauge) -> Self {
        Self { api, notifier, stale_watches, turns: Semaphore::new(PAGES_AT_ONCE) }
    }

    pub fn subscribe(self: &Arc<Self>, query: Query) -> Subscription {
        Subscription { informers: Arc::clone(self), query, describe: None }
    }
}

type Describe = Box<dyn Fn(&Resource, &Error) -> Notice + Send + Sync>;

pub struct Subscription {
    informers: Arc<Informers>,
    query: Query,
    describe: Option<Describe>,
}

impl Subscription {
    /// Logs failures in the usual words. `consequence` says what follows from a refusal.
    pub fn logged(self, by: Component, consequence: &'static str) -> Self {
        self.logged_as(move |resource, error| match error {
            Error::Transport(_) => Notice::new(by, Reason::WatchFailed, error.to_string()),
            _ if error.is_forbidden() => Notice::new(
                by,
                Reason::NotPermitted,
                format!("{resource} may not be watched, so {consequence}: {error}"),
            ),
            _ => Notice::new(by, Reason::WatchFailed, format!("{resource} cannot be watched: {error}")),
        })
    }

    pub fn logged_as(self, describe: impl Fn(&Resource, &Error) -> Notice + Send + Sync + 'static) -> Self {
        Self { describe: Some(Box::new(describe)), ..self }
    }

    /// Hands each event to `handle`, for ever.
    pub async fn for_each(self, mut handle: impl FnMut(RawEvent)) -> Infallible {
        let (informers, query) = (&*self.informers, &self.query);
        let mut calls = Calls { informers, query, pages: informers.api.list(query), watch: None, turn: None };
        let (mut machine, mut gauge) = (Machine::default(), StaleCount { gauge: &informers.stale_watches, own: 0 });
        loop {
            // Boxing keeps the future of every subscriber small.
            let input = Box::pin(calls.make(&machine)).await.unwrap_or_else(Input::Failed);
            let (events, pause) = machine.step(input, Instant::now());
            gauge.set(machine.is_stale);
            for event in events {
                self.log(&event);
                handle(event);
                consume_budget().await;
            }
            calls.turn = None;
            if !matches!(machine.state, State::Watching { .. }) {
                calls.watch = None;
            }
            if !pause.is_zero() {
                sleep(pause).await;
            }
        }
    }

    /// Like [`Self::for_each`], with what `read` makes of each object. One that cannot be read is logged.
    pub async fn for_each_record<T>(
        self,
        by: Component,
        read: impl Fn(&str) -> serde_json::Result<T>,
        mut handle: impl FnMut(Event<T>),
    ) -> Infallible {
        let (notifier, resource) = (Arc::clone(&self.informers.notifier), self.query.resource.clone());
        let unreadable = || Notice::new(by, Reason::UnreadableObject, format!("one of the {resource} cannot be read"));
        self.for_each(|event| match event.read(|json| read(json.get()).ok()) {
            Some(event) => handle(event),
            None => notifier.log(&unreadable()),
        })
        .await
    }

    fn log(&self, event: &RawEvent) {
        let (Some(describe), query) = (&self.describe, &self.query) else { return };
        match event {
            // It is in the ordinary course of things that a CRD goes, and that a watch expires.
            Event::Failed(error) if error.is_not_found() || error.is_expired() => {}
            Event::Failed(error) => {
                let notice = describe(&query.resource, error);
                let is_general = matches!(**error, Error::Transport(_));
                self.informers.notifier.log(&if is_general { notice.about(API_SERVER) } else { notice.about(query) });
            }
            Event::Watching => {
                self.informers.notifier.resolved(API_SERVER);
                self.informers.notifier.resolved(query);
            }
            _ => {}
        }
    }
}

/// One subscription's list and watch.
struct Calls<'a> {
    informers: &'a Informers,
    query: &'a Query,
    pages: Pages<'a>,
    watch: Option<Watch>,
    /// Held while a page is in memory.
    turn: Option<SemaphorePermit<'a>>,
}

impl Calls<'_> {
    async fn make(&mut self, machine: &Machine) -> Result<Input<Box<RawValue>>, Error> {
        let (api, query) = (&self.informers.api, self.query);
        Ok(match (machine.state, &mut self.watch) {
            (State::Unlisted, _) => {
                self.pages = api.list(query);
                Input::ListBegun
            }
            (State::Listing, _) => match self.next_page().await? {
                Some(objects) => Input::Page(objects),
                None => Input::ListEnded { version: self.pages.resource_version().to_owned() },
            },
            (State::Cut, _) => Input::Latest { version: api.resource_version(query).await? },
            (State::Watching { .. }, Some(watch)) => match watch.next().await? {
                Some(WatchEvent { r#type, object, resource_version }) => {
                    let event = match r#type {
                        WatchType::Added | WatchType::Modified => Some(Event::Applied(object)),
                        WatchType::Deleted => Some(Event::Deleted(object)),
                        WatchType::Bookmark | WatchType::Error => None,
                    };
                    Input::Changed { event, version: resource_version }
                }
                None => Input::WatchEnded { is_early: !watch.has_run_its_time() },
            },
            (State::Listed | State::Lapsed | State::Refused | State::Watching { .. }, _) => {
                self.watch = Some(api.watch(query, &machine.position).await?);
                Input::WatchOpened
            }
        })
    }

    async fn next_page(&mut self) -> Result<Option<Vec<Box<RawValue>>>, Error> {
        self.turn = self.informers.turns.acquire().await.ok();
        let mut page = std::pin::pin!(self.pages.next());
        if let Ok(page) = timeout(TURN, &mut page).await {
            return page;
        }
        self.turn = None;
        page.await
    }
}

/// One subscription's part of `earmark_stale_watches`.
struct StaleCount<'a> {
    gauge: &'a Gauge,
    own: i64,
}

impl StaleCount<'_> {
    fn set(&mut self, is_stale: bool) {
        self.gauge.inc_by(i64::from(is_stale) - self.own);
        self.own = is_stale.into();
    }
}

impl Drop for StaleCount<'_> {
    fn drop(&mut self) {
        self.set(false);
    }
}
