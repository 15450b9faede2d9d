//! Watches the nodes, and repairs each with one guarded patch.

use std::{collections::HashMap, convert::Infallible, future::pending, sync::Arc, time::Duration};

use earmark_cluster::{
    Error, Form, Involved, Query,
    watch::{Event, watch},
};
use earmark_core::{
    Text,
    node::{Decision, Node, decide},
};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{BY, NODES, catalog::Catalog, fleet::Fleet, report};
use crate::{
    Context,
    queue::{Next, Queue},
};

const CONCURRENT_PATCHES: usize = 16;

/// So many patches of one node within the window, under the same rules, mean that another writer undoes them.
const FIGHT_PATCHES: u32 = 10;
const FIGHT_WINDOW: Duration = Duration::from_mins(1);

pub(super) async fn run(context: &Context, catalog: &Catalog) -> Infallible {
    catalog.tried().await;
    let reconciler = Reconciler {
        context,
        catalog,
        fleet: Mutex::default(),
        queue: Queue::new(&context.metrics, BY),
        patches: Mutex::new((Instant::now(), HashMap::new())),
    };
    tokio::select! {
        never = reconciler.watch_nodes() => never,
        never = reconciler.follow_rules() => never,
        never = reconciler.queue.run(CONCURRENT_PATCHES, |name| reconciler.repair(name)) => never,
        never = report::run(context, catalog, &reconciler.fleet) => never,
    }
}

struct Reconciler<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    fleet: Mutex<Fleet>,
    /// Only nodes that need a write, so that statuses need not wait for the write limit.
    queue: Queue<Text>,
    /// When the present window began, and how often each node has been patched in it.
    patches: Mutex<(Instant, HashMap<Text, u32>)>,
}

impl Reconciler<'_> {
    /// Taints are not in the metadata, so this is a watch of whole Nodes. It starts only when it is needed.
    async fn watch_nodes(&self) -> Infallible {
        let mut rules = self.catalog.subscribe();
        tokio::select! {
            biased;
            () = async { drop(rules.wait_for(|rules| !rules.is_empty()).await) } => {}
            () = self.find_a_ledger() => {}
        }
        let read = |object: &serde_json::value::RawValue| serde_json::from_str::<Node>(object.get());
        watch(&self.context.api, &Query::all(NODES, Form::Whole), |event| {
            match event {
                Event::Listing => self.fleet.lock().start_list(),
                Event::Applied(object) => {
                    return read(object).map_or((), |node| self.receive(node));
                }
                Event::Deleted(object) => read(object).map_or((), |node| self.fleet.lock().remove(&node.name)),
                Event::Listed => self.fleet.lock().end_list(),
                Event::Failed(error) => {
                    self.context.report(BY, "WatchFailed", &format!("cannot watch nodes: {error}"));
                }
                Event::Resumed => {}
            }
            self.catalog.touched.notify_one();
        })
        .await
    }

    /// Returns if rules that went while Earmark was not running have left something on a node.
    async fn find_a_ledger(&self) {
        let query = Query::all(NODES, Form::Metadata);
        let mut pages = self.context.api.list(&query);
        loop {
            match pages.next().await {
                Ok(Some(page)) => {
                    let mut nodes = page.items().filter_map(|item| serde_json::from_str(item.get()).ok());
                    if nodes.any(|node: Node| node.has_ledger()) {
                        return;
                    }
                }
                // Unlike this list, the watch tries again.
                Err(error) if !error.is_forbidden() => return,
                Ok(None) | Err(_) => pending().await,
            }
        }
    }

    fn receive(&self, node: Node) {
        let name = node.name.clone();
        if self.fleet.lock().put(node) {
            self.assess(name);
            self.catalog.touched.notify_one();
        }
    }

    fn assess(&self, name: Text) {
        if self.fleet.lock().assess(&name, &self.catalog.rules()) {
            self.queue.push(name);
        }
    }

    async fn follow_rules(&self) -> Infallible {
        let mut changes = self.catalog.subscribe();
        loop {
            let rules = Arc::clone(&changes.borrow_and_update());
            self.patches.lock().1.clear();
            let names = self.fleet.lock().names();
            for name in names {
                self.assess(name);
                tokio::task::coop::consume_budget().await;
            }
            self.fleet.lock().assessed_by = Some(rules);
            self.catalog.touched.notify_one();
            if changes.changed().await.is_err() {
                pending::<()>().await;
            }
        }
    }

    async fn repair(&self, name: Text) -> Next {
        let Some(node) = self.fleet.lock().get(&name) else { return Next::Done };
        let decision = decide(&self.catalog.rules(), &node);
        if decision.is_empty() {
            return Next::Done;
        }
        let path = NODES.object("", &name);
        match self.context.patch(BY, &path, &decision.merge_patch(&node), Form::Whole).await {
            Ok(Some(reply)) => self.patched(&node, &decision, &reply).await,
            Ok(None) => Next::Done,
            Err(error) => self.failed(&node, &decision, &error).await,
        }
    }

    async fn patched(&self, before: &Node, decision: &Decision, reply: &[u8]) -> Next {
        tracing::debug!(node = %before.name, "patched a node");
        // Until the watch catches up, a plan from the old record would only meet a conflict.
        let stored = self.fleet.lock().get(&before.name);
        if stored.is_some_and(|stored| stored.resource_version == before.resource_version)
            && let Ok(after) = serde_json::from_slice(reply)
        {
            self.receive(after);
        }
        if self.count_patch(&before.name) < FIGHT_PATCHES {
            return Next::Done;
        }
        let causes: Vec<_> = decision.causes().iter().map(ToString::to_string).collect();
        let message = format!("something keeps undoing what Earmark writes for {}", causes.join(", "));
        self.context.warn(BY, &involved(before), "Contested", &message).await;
        Next::BackOff(FIGHT_WINDOW)
    }

    fn count_patch(&self, name: &Text) -> u32 {
        let (since, counts) = &mut *self.patches.lock();
        if since.elapsed() > FIGHT_WINDOW {
            (*since, *counts) = (Instant::now(), HashMap::new());
        }
        *counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1)
    }

    async fn failed(&self, node: &Node, decision: &Decision, error: &Error) -> Next {
        if error.is_not_found() {
            return Next::Done;
        }
        if !error.is_conflict() && !error.is_transient() {
            let message = format!("the patch was refused: {error}");
            if self.fleet.lock().refused(&node.name, decision, &message) {
                self.catalog.touched.notify_one();
            }
            self.context.warn(BY, &involved(node), "NodeRefused", &message).await;
        }
        error.retry_after().map_or(Next::Retry, Next::BackOff)
    }
}

fn involved(node: &Node) -> Involved {
    Involved::new(&NODES, "", &node.name, &node.uid)
}
