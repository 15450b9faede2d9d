//! Node labels in a cluster.
//!
//! ```text
//! every replica   rule objects ─▶ source ─▶ Catalog ─▶ Rules ─▶ admission
//!                                              │         │
//! the leader      Nodes ───────────────────────│──────▶ Fleet ─▶ queue ─▶ one patch for each node
//!                                              ▼         │
//!                            status, Events ◀─ report ◀──┘
//! ```

mod catalog;
mod commands;
mod fleet;
mod object;
mod reconciler;
mod report;
mod source;
mod status;

use std::sync::Arc;

pub use commands::{explain, preview, remove};
use earmark_cluster::Resource;
use earmark_core::node::{Node, RuleKind, Settings, admit};
use earmark_webhook::{Handler, Operation, Request, Verdict};
use futures::future::join_all;
use serde_json::value::RawValue;
use tokio::time::Instant;

use self::catalog::Catalog;
use crate::{Component, Context};

const NODES: Resource = Resource::cluster("", "v1", "Node", "nodes");
const BY: Component = Component::Nodes;

/// A patch could take a larger Node past the 1.5 MiB that etcd stores, and so fail its creation.
const LARGEST_NODE: usize = 1 << 20;

pub struct Nodes {
    context: Context,
    catalog: Catalog,
}

impl Nodes {
    pub fn new(context: Context, settings: Settings) -> Arc<Self> {
        let catalog = Catalog::new(settings, context.namespace.clone());
        Arc::new(Self { context, catalog })
    }

    /// Follows the rules, for ever.
    pub async fn watch(&self) {
        join_all(RuleKind::ALL.map(|kind| source::follow(&self.context, &self.catalog, kind))).await;
    }

    /// Returns when each kind of rule has been listed, has failed to be, or is not installed.
    pub async fn ready(&self) {
        self.catalog.tried().await;
    }

    /// Keeps the nodes as the rules want them, for ever. Dropping the future stops all writes.
    pub async fn reconcile(&self) {
        reconciler::run(&self.context, &self.catalog).await;
    }

    pub fn reload(&self, settings: Settings) {
        self.catalog.configure(settings);
    }

    fn patch_for(&self, request: &Request<'_, &RawValue>) -> Option<Vec<u8>> {
        let is_new_node = request.operation == Operation::Create
            && request.kind.group.is_empty()
            && request.kind.kind == "Node"
            && request.sub_resource.is_empty();
        let object = request.object.filter(|_| is_new_node)?;
        let node: Node = serde_json::from_str(object.get()).ok()?;
        // A name that is yet to be generated cannot be matched. The reconciler will see it.
        if node.name.is_empty() {
            return None;
        }
        // A Node that may have no room for more must still lose the records that its kubelet brings.
        let rules = self.catalog.rules();
        let rules = if object.get().len() <= LARGEST_NODE { rules } else { Arc::new(rules.emptied()) };
        admit(&rules, &node, request.user_in_group("system:nodes"))
    }
}

impl Handler for Nodes {
    type Object<'a> = &'a RawValue;

    async fn review<'a>(&self, request: &Request<'a, Self::Object<'a>>, _deadline: Instant) -> Verdict {
        Verdict { patch: self.patch_for(request), ..Verdict::default() }
    }
}
