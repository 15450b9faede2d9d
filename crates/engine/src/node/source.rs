//! Feeds the catalog with one kind of rule, whose CRD may come and go.

use std::{convert::Infallible, time::Duration};

use earmark_cluster::{
    Error, Form, Query,
    crd::{self, Installation, Standing},
    watch::{Event, watch},
};
use earmark_core::node::{Listing, RuleKind};
use serde_json::value::RawValue;
use tokio::sync::Notify;

use super::{BY, catalog::Catalog, object::Object};
use crate::Context;

const AFTER_FAILURE: Duration = Duration::from_secs(2);

pub(super) async fn follow(context: &Context, catalog: &Catalog, kind: RuleKind) -> Infallible {
    let query = Query::all(crd::resource(kind), Form::Whole);
    let installation = Installation::of(&context.api, &query.resource);
    let source = Source { context, catalog, kind, query: &query, installation, suspicion: Notify::new() };
    tokio::select! {
        never = source.installation.observe() => never,
        never = source.run() => never,
    }
}

struct Source<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    kind: RuleKind,
    query: &'a Query,
    installation: Installation<'a>,
    /// The watch saw something that the deletion of the CRD would explain.
    suspicion: Notify,
}

impl Source<'_> {
    async fn run(&self) -> Infallible {
        let mut standing = loop {
            match self.installation.standing().await {
                Ok(standing) => break standing,
                Err(error) => self.failed(&error, Listing::Unfinished),
            }
            tokio::time::sleep(AFTER_FAILURE).await;
        };
        loop {
            let next = tokio::select! {
                never = self.watch(&standing) => match never {},
                next = self.next_standing(&standing) => next,
            };
            tracing::info!(resource = %self.query.resource, standing = ?next, "a CRD of node rules changed");
            self.catalog.orphan(self.kind);
            standing = next;
        }
    }

    /// The objects of a terminating CRD are no rules, but they may have a finalizer to clear.
    async fn watch(&self, standing: &Standing) -> Infallible {
        let Self { catalog, kind, .. } = *self;
        let (listed, unlisted) = match standing {
            Standing::Installed(_) => (Listing::Complete, Listing::Unfinished),
            Standing::Terminating => (Listing::Absent, Listing::Absent),
            Standing::Absent => {
                catalog.set_listing(kind, Listing::Absent);
                return std::future::pending().await;
            }
        };
        catalog.start_list(kind, unlisted);
        watch(&self.context.api, self.query, |event| match event {
            Event::Listing => catalog.start_list(kind, unlisted),
            Event::Applied(object) => self.receive(object, false),
            Event::Deleted(object) => self.receive(object, true),
            Event::Listed | Event::Resumed => {
                catalog.set_listing(kind, listed);
                if !catalog.departing(kind).is_empty() {
                    self.suspicion.notify_one();
                }
            }
            Event::Failed(error) => self.failed(error, unlisted),
        })
        .await
    }

    fn receive(&self, object: &RawValue, is_deleted: bool) {
        // Only `spec` and `status` are up to the user, and any JSON will do for those.
        let Ok(object) = serde_json::from_str::<Object>(object.get()) else { return };
        if is_deleted || object.is_being_deleted() {
            self.suspicion.notify_one();
        }
        if is_deleted {
            self.catalog.delete(&object.id(self.kind));
        } else {
            self.catalog.put(self.kind, object);
        }
    }

    fn failed(&self, error: &Error, listing: Listing) {
        self.catalog.set_listing(self.kind, listing);
        if error.is_not_found() {
            return self.suspicion.notify_one();
        }
        let resource = &self.query.resource;
        let message = format!("nothing is removed from nodes until {resource} can be watched: {error}");
        self.context.report(BY, "RulesUnavailable", &message);
    }

    /// Dismisses departing rules for as long as the CRD stands as it did.
    async fn next_standing(&self, standing: &Standing) -> Standing {
        loop {
            tokio::select! {
                () = self.suspicion.notified() => {}
                () = self.installation.hint() => {}
            }
            let departing = self.catalog.departing(self.kind);
            let now = if departing.is_empty() {
                self.installation.standing().await
            } else {
                self.installation.confirmed_standing().await
            };
            match now {
                Ok(now) if now != *standing => return now,
                Ok(_) => self.catalog.dismiss(&departing),
                Err(error) => {
                    tracing::debug!(%error, resource = %self.query.resource, "could not look for a CRD");
                    tokio::time::sleep(AFTER_FAILURE).await;
                    self.suspicion.notify_one();
                }
            }
        }
    }
}
