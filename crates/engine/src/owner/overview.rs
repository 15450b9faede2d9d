//! What the reconciler's decisions add up to: the metrics, the Teams' status, and the warning about what cannot be seen.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap},
    convert::Infallible,
    sync::Arc,
    time::Duration,
};

use earmark_cluster::Involved;
use earmark_core::owner::{self, Unseen};
use parking_lot::Mutex;

use super::{cache::Cache, dependents::Dependents};
use crate::{
    Component, Metrics,
    controller::{
        notify::{Notice, Reason},
        store::Status,
    },
};

const EVERY: Duration = Duration::from_secs(2);
/// Teams are anybody's to invent, and each is a time series for every kind.
const MOST_COUNTED_TEAMS: usize = 200;

/// A replica that no longer leads counts nothing.
struct Withdrawal<'a>(&'a Metrics);

impl Drop for Withdrawal<'_> {
    fn drop(&mut self) {
        self.0.count_objects([]);
        self.0.unverified(Component::Owners).set(0);
    }
}

/// `is_idle` says whether every object has been decided.
pub(super) async fn publish(cache: &Cache, dependents: &Mutex<Dependents>, is_idle: impl Fn() -> bool) -> Infallible {
    let (metrics, observations) = (Withdrawal(&cache.context.metrics), &cache.context.observations);
    let (mut warned, mut earlier_settings) = (BTreeSet::new(), cache.settings.load_full());
    loop {
        tokio::time::sleep(EVERY).await;
        count_objects(metrics.0, &dependents.lock());
        warn_of_unseen(cache, dependents, &mut warned).await;

        // A claim that is new matches nothing until the objects have been decided again.
        let settings = cache.settings.load_full();
        let is_unchanged = Arc::ptr_eq(&settings, &std::mem::replace(&mut earlier_settings, Arc::clone(&settings)));
        let is_listed = cache.index.read().stores.values().all(|store| store.status() != Status::Starting);
        if is_unchanged && is_listed && is_idle() {
            let dependents = dependents.lock();
            observations.set_remarks_on_claims(dependents.review_claims().remarks(&settings.teams).collect());
            observations.set_conflicts_over_objects(dependents.conflicts());
        }
    }
}

fn count_objects(metrics: &Metrics, dependents: &Dependents) {
    let mut largest_first: Vec<_> = dependents.count().into_iter().collect();
    largest_first
        .sort_by_cached_key(|(team, kinds)| (!team.is_empty(), Reverse(kinds.values().sum::<usize>()), team.clone()));
    let mut counts: HashMap<(String, String), i64> = HashMap::new();
    for (place, (team, kinds)) in largest_first.into_iter().enumerate() {
        let team = if place < MOST_COUNTED_TEAMS { &team } else { "(other)" };
        for (kind, count) in kinds {
            *counts.entry((kind.into(), team.into())).or_default() += i64::try_from(count).unwrap_or_default();
        }
    }
    metrics.count_objects(counts);
}

/// One cause can touch every object, so each has one Warning, on an example, for as long as it lasts.
async fn warn_of_unseen(cache: &Cache, dependents: &Mutex<Dependents>, warned: &mut BTreeSet<Unseen>) {
    let (context, causes) = (&cache.context, dependents.lock().unverified());
    let total: usize = causes.values().map(|(count, _)| count).sum();
    context.metrics.unverified(Component::Owners).set(i64::try_from(total).unwrap_or(i64::MAX));
    for ended in warned.extract_if(.., |cause| !causes.contains_key(cause)) {
        context.notifier.resolved(&ended);
    }
    let Some(discovery) = context.kinds.latest() else { return };
    for (cause, (count, example)) in causes {
        if let Some(served) = discovery.get(&example.kind)
            && warned.insert(cause)
        {
            let message = format!("its owner labels stay as they are, since {cause}. Objects like it: {count}");
            let notice = Notice::new(Component::Owners, Reason::Owner(owner::Reason::SourceUnseen), message);
            let involved = Involved::look_up(&context.api, &served.resource, &example.namespace, &example.name);
            context.notifier.warn_lazily(&example, &notice.about(&cause).lasting(), involved).await;
        }
    }
}
