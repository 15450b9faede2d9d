//! The owners' part of the server: one cache, which is replaced when new settings need what it has not kept.

use std::{convert::Infallible, sync::Arc, time::Duration};

use earmark_core::owner::{Need, Settings, Wanted, well_known};
use futures::{FutureExt, future::BoxFuture};
use tokio::{sync::watch, time::timeout};

use super::{
    cache::{Cache, Watched},
    fetch::Fetch,
    index::{HookSearch, Index},
    reconcile, watches, workload_count,
};
use crate::{
    Context,
    controller::{fetch_cache::Freshness, job::Controller, store::Status},
    team::Conflicts,
};

/// The most that admission and the reconciler together read on demand.
const READS_PER_SECOND: u32 = 100;
/// How long new settings wait for a list that has failed. After that the kind is read on demand, as it is at a start.
const FOR_FAILED_LISTS: Duration = Duration::from_secs(5);

pub(super) struct OwnerController {
    context: Context,
    /// As last loaded. The cache may still be working by earlier ones.
    settings: watch::Sender<Arc<Settings>>,
    /// Also ticks when `owners.reconcile` changes.
    cache: watch::Sender<Arc<Cache>>,
}

impl OwnerController {
    pub fn new(context: Context, settings: Settings) -> Self {
        let settings = Arc::new(settings);
        let cache = Cache::new(context.clone(), Arc::clone(&settings), Watched::Everywhere, READS_PER_SECOND);
        Self { context, settings: watch::Sender::new(settings), cache: watch::Sender::new(cache) }
    }

    pub fn cache(&self) -> Arc<Cache> {
        Arc::clone(&self.cache.borrow())
    }

    /// Feeds the cache, and follows the settings. The old cache goes on serving until a new one is warm.
    async fn feed(&self) -> Infallible {
        let feed = |cache: Arc<Cache>| Box::pin(async move { watches::run(&cache).await });
        let mut reloads = self.settings.subscribe();
        // Nothing has been listed yet, so the first cache can take the Teams whatever labels they select by.
        self.cache().settings.store(Arc::clone(&reloads.borrow()));
        let mut feeding = feed(self.cache());
        loop {
            let (cache, settings) = (self.cache(), Arc::clone(&reloads.borrow_and_update()));
            if settings.reads_like(&cache.settings.load()) {
                self.reconfigure(&cache, &settings);
                tokio::select! {
                    never = &mut feeding => return never,
                    _ = reloads.changed() => continue,
                }
            }
            let next = Cache::new(self.context.clone(), settings, Watched::Everywhere, READS_PER_SECOND);
            next.consulted.lock().clone_from(&cache.consulted.lock());
            let mut feeding_next = feed(Arc::clone(&next));
            tokio::select! {
                never = &mut feeding => return never,
                never = &mut feeding_next => return never,
                () = outgrown(&next, reloads.clone()) => continue,
                () = warm(&next, &cache) => {}
            }
            feeding = feeding_next;
            self.cache.send_replace(next);
            tracing::info!("the owners' new settings are in force");
        }
    }

    fn reconfigure(&self, cache: &Cache, settings: &Arc<Settings>) {
        let earlier = cache.settings.swap(Arc::clone(settings));
        if !Arc::ptr_eq(&earlier, settings) {
            cache.rewatch.notify_one();
            cache.record_changes(|changes| changes.all = true);
            self.cache.send_if_modified(|_| earlier.config.reconcile != settings.config.reconcile);
        }
    }

    /// Runs `work` on the cache, and starts it again on each new one.
    async fn on_each_cache<T, F: Future<Output = T>>(&self, work: impl Fn(Arc<Cache>) -> F) -> T {
        let mut caches = self.cache.subscribe();
        loop {
            let cache = Arc::clone(&caches.borrow_and_update());
            tokio::select! {
                result = work(cache) => return result,
                _ = caches.changed() => {}
            }
        }
    }
}

impl Controller for OwnerController {
    fn watch(&self) -> BoxFuture<'_, Infallible> {
        Box::pin(async {
            tokio::select! {
                never = self.context.kinds.follow(&self.context.informers) => never,
                never = self.feed() => never,
            }
        })
    }

    fn ready(&self) -> BoxFuture<'_, ()> {
        self.on_each_cache(|cache| async move { watches::ready(&cache).await }).boxed()
    }

    fn reconcile(&self) -> BoxFuture<'_, Infallible> {
        let reconcile = |cache: Arc<Cache>| async move {
            let reconciles = cache.settings.load().config.reconcile;
            if !reconciles {
                cache.context.observations.set_remarks_on_claims(Conflicts::new());
                cache.context.observations.set_conflicts_over_objects(Conflicts::new());
            }
            tokio::select! {
                never = reconcile::run(&cache), if reconciles => never,
                never = workload_count::run(&cache) => never,
            }
        };
        self.on_each_cache(reconcile).boxed()
    }

    fn reload(&self, settings: &crate::Settings) {
        self.settings.send_replace(Arc::new(settings.owners.clone()));
    }
}

/// Returns when the settings need what `cache` does not keep. Other changes wait until it is warm, so that a Team that is
/// edited often does not have it begin again and again.
async fn outgrown(cache: &Cache, mut reloads: watch::Receiver<Arc<Settings>>) {
    // The sender is the controller's, so it cannot have gone.
    _ = reloads.wait_for(|settings| !settings.reads_like(&cache.settings.load())).await;
}

/// Returns when `next` can answer whatever `old` can with no read, but for the kinds that cannot be listed.
async fn warm(next: &Arc<Cache>, old: &Cache) {
    watches::ready(next).await;
    let has_settled = |(_, status)| matches!(status, Status::Current | Status::Refused);
    let settled = next.until(|index| watches::statuses(next, index).is_some_and(|mut all| all.all(has_settled)));
    _ = timeout(FOR_FAILED_LISTS, settled).await;

    let needs = fetched_on_demand(&old.index.read());
    let fetch = Fetch { cache: next, freshness: Freshness::Recent, hooks: HookSearch::Likely };
    for need in needs {
        // The index keeps what is fetched.
        fetch.fact(&need).await;
    }
}

/// The facts that the index has beyond what its watches bring.
fn fetched_on_demand(index: &Index) -> Vec<Need> {
    let partial = index.stores.iter().filter(|(kind, _)| !well_known::needs_whole(kind));
    let completed = partial.flat_map(|(_, store)| store.iter()).filter(|object| object.record.spec.is_some());
    let objects =
        completed.map(|object| Need::Object(Wanted { id: (*object.record.id).clone(), uid: None, whole: true }));
    objects.chain(index.releases.decoded_ids().cloned().map(Need::Release)).collect()
}
