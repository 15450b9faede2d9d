//! Feeds a cache's index, with one subscription for each kind that is needed.

use std::{collections::HashMap, convert::Infallible};

use earmark_cluster::{Form, Resource, discovery::Discovery};
use earmark_core::{
    kind::Kind,
    owner::{Projection, ReadAs, well_known},
};
use futures::{
    StreamExt,
    future::{AbortHandle, abortable},
    stream::FuturesUnordered,
};

use super::{
    cache::{Cache, Watched},
    dependents::FactId,
    index::{Driver, Index, ReleaseSecret},
    kinds::{is_labelled, objects_of, release_secrets},
};
use crate::{
    Component,
    controller::store::{Event, Status, Store},
};

/// Nearly every cluster's admission needs these, so they are listed before a replica is ready.
const USUAL_SOURCES: [Kind; 8] = [
    well_known::NAMESPACE,
    well_known::CONFIG_MAP,
    well_known::DEPLOYMENT,
    well_known::REPLICA_SET,
    well_known::STATEFUL_SET,
    well_known::DAEMON_SET,
    well_known::JOB,
    well_known::CRON_JOB,
];

const IF_REFUSED: &str = "they are read on demand and not labelled afterwards";

/// Keeps the index up to date with the kinds that have been discovered.
pub(super) async fn run(cache: &Cache) -> Infallible {
    let namespace = match &cache.watched {
        Watched::Everywhere => "",
        Watched::Namespace(only) => only,
        Watched::Nowhere => return std::future::pending().await,
    };
    tokio::select! {
        never = watch_releases(cache, namespace) => never,
        never = watch_kinds(cache, namespace) => never,
    }
}

/// Returns when the first lists are done or have failed.
pub(super) async fn ready(cache: &Cache) {
    cache
        .until(|index| statuses(cache, index).is_some_and(|mut all| all.all(|(_, status)| status != Status::Starting)))
        .await;
}

/// The status of each store that admission is known to need, or `None` before they all exist.
pub(super) fn statuses(cache: &Cache, index: &Index) -> Option<impl Iterator<Item = (Option<Kind>, Status)> + use<>> {
    let discovery = cache.context.kinds.latest()?;
    let sources = sources(cache, &discovery).into_iter();
    let objects = sources.map(|kind| index.stores.get(&kind).map(|store| (Some(kind), store.status())));
    let releases = cache.settings.load().config.helm.read_secrets.then(|| Some((None, index.releases.status())));
    objects.chain(releases).collect::<Option<Vec<_>>>().map(Vec::into_iter)
}

/// The kinds that resolution reads, of those that can be watched.
fn sources(cache: &Cache, discovery: &Discovery) -> Vec<Kind> {
    let consulted = cache.consulted.lock();
    let can_be_watched = |kind: &&Kind| discovery.get(kind).is_some_and(|served| served.supports("watch"));
    USUAL_SOURCES.iter().chain(&*consulted).filter(can_be_watched).cloned().collect()
}

async fn watch_kinds(cache: &Cache, namespace: &str) -> Infallible {
    let mut discoveries = cache.context.kinds.subscribe();
    let mut running: HashMap<Resource, AbortHandle> = HashMap::new();
    let mut subscriptions = FuturesUnordered::new();
    loop {
        let discovery = discoveries.borrow_and_update().clone().unwrap_or_default();
        let wanted = wanted(cache, &discovery);
        // A group that cannot be discovered for now has not lost its kinds.
        let is_unsure =
            |resource: &Resource| discovery.failures.iter().any(|failure| failure.group == resource.kind.group);
        for (resource, handle) in running.extract_if(|resource, _| {
            wanted.get(&resource.kind).map_or(!is_unsure(resource), |wanted| *wanted != resource)
        }) {
            handle.abort();
            let store = cache.index.write().stores.remove(&resource.kind);
            cache.objects_changed(store.iter().flat_map(Store::iter).map(|object| object.record.id.clone()));
        }
        for resource in wanted.into_values() {
            running.entry(resource.clone()).or_insert_with(|| {
                cache.index.write().stores.insert(resource.kind.clone(), Store::default());
                let (subscription, handle) = abortable(watch_kind(cache, resource.clone(), namespace));
                subscriptions.push(subscription);
                handle
            });
        }
        cache.progress.send_replace(());
        tokio::select! {
            () = cache.rewatch.notified() => {}
            _ = discoveries.changed() => cache.record_changes(|changes| changes.all = true),
            never = async {
                // Only those that were aborted end.
                while subscriptions.next().await.is_some() {}
                std::future::pending::<Infallible>().await
            } => return never,
        }
    }
}

fn wanted<'a>(cache: &Cache, discovery: &'a Discovery) -> HashMap<&'a Kind, &'a Resource> {
    let (settings, leads, sources) = (cache.settings.load(), cache.has_listener(), sources(cache, discovery));
    let wanted = discovery.served.iter().filter(|served| {
        sources.contains(&served.resource.kind) || (leads && served.supports("watch") && is_labelled(&settings, served))
    });
    wanted.map(|served| (&served.resource.kind, &served.resource)).collect()
}

async fn watch_kind(cache: &Cache, resource: Resource, namespace: &str) -> Infallible {
    let query = objects_of(&resource, namespace);
    let read_as = ReadAs { kind: &resource.kind, namespace: None, whole: query.form == Form::Whole };
    let subscription = cache.context.informers.subscribe(query).logged(Component::Owners, IF_REFUSED);
    let read = |json: &str| Projection::parse(&cache.settings.load(), read_as, json);
    let handle = subscription.for_each_record(Component::Owners, read, |event| {
        let changes_status = changes_status(&event);
        if resource.kind == well_known::CONFIG_MAP
            && let Some(event) = event.read(ReleaseSecret::of_config_map)
        {
            apply_release(cache, Driver::ConfigMap, event);
        }
        let changed = cache.index.write().apply(&resource.kind, event);
        if !changed.is_empty() {
            cache.objects_changed(changed);
        }
        if changes_status {
            cache.progress.send_replace(());
        }
    });
    handle.await
}

async fn watch_releases(cache: &Cache, namespace: &str) -> Infallible {
    if !cache.settings.load().config.helm.read_secrets {
        return std::future::pending().await;
    }
    let subscription =
        cache.context.informers.subscribe(release_secrets(namespace)).logged(Component::Owners, IF_REFUSED);
    let handle = subscription.for_each(|event| {
        let Some(event) = event.read(|json| ReleaseSecret::parse(json.get())) else { return };
        let changes_status = changes_status(&event);
        apply_release(cache, Driver::Secret, event);
        if changes_status {
            cache.progress.send_replace(());
        }
    });
    handle.await
}

fn apply_release(cache: &Cache, driver: Driver, event: Event<ReleaseSecret>) {
    let changed = cache.index.write().releases.apply(driver, event);
    if !changed.is_empty() {
        cache.record_changes(|changes| {
            changes.facts.extend(changed.iter().map(FactId::of_release).chain([FactId::HOOKS]))
        });
    }
}

fn changes_status<T>(event: &Event<T>) -> bool {
    matches!(event, Event::Watching | Event::Failed(_))
}
