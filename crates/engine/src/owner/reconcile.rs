//! The reconciler: labels what admission missed, and follows changes of the sources.

use std::{convert::Infallible, sync::Arc, time::Duration};

use earmark_cluster::{Involved, Resource};
use earmark_core::owner::{
    self, Decision, Kept, ObjectId, Occasion, Projection, Record, ResolveOptions, Settings, Skip, Writes,
};
use parking_lot::Mutex;

use super::{
    cache::{Cache, Changes, Listener},
    dependents::{Dependencies, Dependents},
    kinds::is_labelled,
    overview,
    restart_guard::RestartGuard,
    team_metric,
    view::{self, Purpose, Resolved, Unwatched, View},
    watches,
    write::{Writer, Written, describe_refusal, is_escalation},
};
use crate::{
    Component,
    controller::{
        fingerprint,
        grace::Grace,
        notify::{Notice, Reason},
        queue::{Backoff, Next, Queue},
        reconcile::{Attempt, Attempts, Intent, Policy},
        store::{Status, Store, Stored},
    },
};

const WORKERS: usize = 8;
const POLICY: Policy = Policy {
    free_writes: 3,
    fights: Backoff { first: Duration::from_secs(30), longest: Duration::from_hours(1) },
    refusals: Backoff { first: Duration::from_secs(5), longest: Duration::from_hours(1) },
    is_final: is_escalation,
};
/// A write that something strips on its way in causes no event, so each is checked.
const CHECK_AFTER: Duration = Duration::from_secs(2);
/// How often a fact is read again that no watch will announce a change of.
const UNWATCHED: Duration = Duration::from_secs(30);
/// The same while its watch is only behind, or broken.
const UNTIL_WATCHED: Backoff = Backoff { first: Duration::from_secs(1), longest: UNWATCHED };

pub(super) async fn run(cache: &Arc<Cache>) -> Infallible {
    watches::ready(cache).await;
    let context = &cache.context;
    // A webhook that hangs is chosen by namespace and by kind.
    let lane = |id: &Arc<ObjectId>| fingerprint(&(&id.namespace, &id.kind));
    let reconciler = Reconciler {
        cache,
        queue: Queue::new(context, Component::Owners, WORKERS, lane),
        attempts: Attempts::new(context, Component::Owners, POLICY),
        guard: RestartGuard::default(),
        grace: Grace::default(),
        dependents: Mutex::default(),
    };
    // All in one task, so that what a decision has read is noted before the next changes are looked at.
    tokio::select! {
        never = reconciler.queue.run(|id, _| reconciler.work(id)) => never,
        never = reconciler.follow(cache.listen()) => never,
        never = team_metric::export(cache) => never,
        never = overview::publish(cache, &reconciler.dependents, || reconciler.queue.waiting() == 0) => never,
    }
}

struct Reconciler<'a> {
    cache: &'a Arc<Cache>,
    queue: Queue<Arc<ObjectId>>,
    attempts: Attempts<Arc<ObjectId>>,
    guard: RestartGuard,
    grace: Grace<Arc<ObjectId>>,
    dependents: Mutex<Dependents>,
}

impl Reconciler<'_> {
    async fn follow(&self, listener: Listener<'_>) -> Infallible {
        loop {
            let Changes { all, objects, facts } = listener.next().await;
            self.queue.push(objects);
            for fact in facts {
                self.queue.push(self.dependents.lock().of(fact).cloned());
            }
            if all {
                self.queue_all().await;
            }
        }
    }

    async fn queue_all(&self) {
        let kinds: Vec<_> = self.cache.index.read().stores.keys().cloned().collect();
        for kind in kinds {
            self.cache.read_in_chunks(&kind, Stored::key, |chunk| self.queue.push(chunk)).await;
        }
    }

    async fn work(&self, id: Arc<ObjectId>) -> Next {
        let (settings, discovery) = (self.cache.settings.load_full(), self.cache.context.kinds.latest());
        let served = discovery.as_ref().and_then(|discovery| discovery.get(&id.kind));
        let stored = {
            let index = self.cache.index.read();
            index.get(&id).cloned().zip(index.stores.get(&id.kind).map(Store::status))
        };
        let in_scope =
            |(object, _): &(Projection, _)| !Skip::of(&settings, &object.record).is_some_and(Skip::is_out_of_scope);
        let (Some(served), Some((object, status))) =
            (served.filter(|served| is_labelled(&settings, served)), stored.filter(in_scope))
        else {
            self.dependents.lock().remove(&id);
            self.grace.forget(&id);
            return Next::Done;
        };
        if status == Status::Stale {
            return Next::Retry(UNTIL_WATCHED);
        }

        let (mut resolved, mut writes) = self.decide(&settings, &object.record, Purpose::Survey).await;
        // Another replica's admission may have acted on something newer than a read that is a few seconds old.
        if resolved.unwatched.is_some() && !writes.is_empty() {
            (resolved, writes) = self.decide(&settings, &object.record, Purpose::Write).await;
        }
        let Resolved { value: decision, unwatched } = resolved;
        self.cache.log(&decision.problems);
        self.cache.log(&writes.problems);
        let when_idle = match unwatched {
            _ if decision.ownership.incomplete => Next::RETRY,
            Some(Unwatched::ForNow) => Next::Retry(UNTIL_WATCHED),
            Some(Unwatched::ForGood) => Next::After(UNWATCHED),
            None => Next::Done,
        };
        if !writes.are_a_loss(&settings, &object.record, &decision) {
            self.grace.forget(&id);
        } else if let Some(remaining) = self.grace.remaining(&id, settings.grace) {
            return Next::After(remaining);
        }
        if decision.skip.is_some() || (writes.is_empty() && !object.record.holds_fields()) {
            return when_idle;
        }
        match self.write(&settings, &served.resource, &object, &writes).await {
            Next::Done => when_idle,
            next => next,
        }
    }

    async fn decide(
        &self,
        settings: &Arc<Settings>,
        record: &Record,
        purpose: Purpose,
    ) -> (Resolved<Decision>, Writes) {
        let group = record.marks.labels.get(&settings.group);
        // What `sticky` writes stays, so a source that the watch has yet to see must not be missed.
        let options =
            ResolveOptions { is_new: settings.config.sticky && group.is_none(), with_trace: false, with_claims: true };
        let decide = |view: &View<'_>| {
            let decision = owner::resolve(settings, view, record, options)?;
            let mut facts: Vec<_> = decision.depends.iter().map(|need| view.fact_id(need)).collect();
            facts.sort_unstable();
            facts.dedup();
            Ok((decision, facts))
        };
        let Resolved { value: (decision, facts), unwatched } = view::resolve(self.cache, purpose, decide).await;
        let in_scope = !decision.skip.is_some_and(Skip::is_out_of_scope);
        let group = in_scope.then(|| group.cloned().unwrap_or_default());
        let mut dependencies =
            Dependencies { facts: facts.into(), kind: record.id.kind.name.clone(), group, ..Dependencies::default() };
        if in_scope {
            (dependencies.ties, dependencies.claims) = (decision.ties.clone().into(), decision.claims.clone().into());
            dependencies.unseen =
                if let Some(Kept::Unseen(cause)) = decision.ownership.kept { Some(cause) } else { None };
        }
        self.dependents.lock().set(&record.id, dependencies);
        let writes = owner::plan(settings, record, &decision, Occasion::Reconcile);
        (Resolved { value: decision, unwatched }, writes)
    }

    async fn write(&self, settings: &Settings, resource: &Resource, object: &Projection, writes: &Writes) -> Next {
        let (context, id) = (&self.cache.context, &object.record.id);
        let goal = fingerprint(&writes.aim(settings, &object.record));
        let writer = Writer { context, follow_up: context, guard: &self.guard, settings, resource };
        let mut held_back = None;
        let write = async {
            match writer.write(object, writes).await? {
                Written::Object(written) => return Ok(Some(written)),
                Written::HeldBack(why) => held_back = Some(why),
                Written::Nothing => {}
            }
            Ok(None)
        };
        let attempt = self.attempts.make(id, Intent { goal, change: goal }, write).await;
        if let Some(why) = held_back {
            self.warn(resource, id, Reason::HeldBack, &why.to_string()).await;
            return Next::Retry(POLICY.refusals);
        }
        match attempt {
            Attempt::Written(written) => {
                let changed = self.cache.index.write().wrote(written);
                self.cache.objects_changed(changed);
                Next::After(CHECK_AFTER)
            }
            Attempt::Postponed(next) => next,
            Attempt::Contested(next) => {
                let message = "something keeps reverting the owner labels, so Earmark backs off; \
                    annotate the object earmark.dev/ignore=true to end this";
                self.warn(resource, id, Reason::Reverted, message).await;
                next
            }
            Attempt::Refused(error, next) => {
                let reason = if error.is_forbidden() { Reason::NotPermitted } else { Reason::PatchRefused };
                self.warn(resource, id, reason, &describe_refusal(&error)).await;
                next
            }
        }
    }

    async fn warn(&self, resource: &Resource, id: &ObjectId, reason: Reason, message: &str) {
        let context = &self.cache.context;
        // `kubectl describe` finds Events by the UID, of which a record has only a hash.
        let involved = Involved::look_up(&context.api, resource, &id.namespace, &id.name);
        context.notifier.warn_lazily(id, &Notice::new(Component::Owners, reason, message).about(id), involved).await;
    }
}
