//! One pass over a cluster's objects, page by page, for the commands.

use std::sync::Arc;

use earmark_cluster::{Error, Form, Query, Resource, discovery::Discovery};
use earmark_core::{
    Text,
    kind::Kind,
    owner::{self, Decision, Projection, ReadAs, ResolveOptions, Settings, Skip, well_known},
};
use futures::{StreamExt, stream};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{
    cache::{Cache, Watched},
    kinds::{form_of, is_in_scope},
    view::{self, Purpose},
    watches,
    write::describe_refusal,
};
use crate::{Context, controller::scan::Scan};

const CONCURRENCY: usize = 16;
const READS_PER_SECOND: u32 = 500;

/// Copies are known by their parents' ledgers, so children go first.
const CHILDREN_FIRST: [Kind; 8] = [
    well_known::POD,
    well_known::CONTROLLER_REVISION,
    well_known::REPLICA_SET,
    well_known::JOB,
    well_known::SNAPSHOT_CONTENT,
    well_known::SNAPSHOT,
    well_known::VOLUME,
    well_known::CLAIM,
];

/// Which objects a command is about.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Empty for all.
    pub namespaces: Vec<Text>,
    pub cluster_level: bool,
    pub namespaced: bool,
    pub kinds: Kinds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinds {
    Labelled,
    /// Those too that Kubernetes itself serves, which no operator restarts Pods for.
    BuiltIn,
    NotLabelled,
    All,
}

impl Kinds {
    fn contains(self, settings: &Settings, kind: &Kind) -> bool {
        match self {
            Self::Labelled => settings.config.labels_kind(kind),
            Self::BuiltIn => settings.config.labels_kind(kind) || kind.is_built_in(),
            Self::NotLabelled => !settings.config.labels_kind(kind),
            Self::All => true,
        }
    }
}

/// A part of the cluster that a pass could not cover.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Gap {
    /// An API group, a resource or an object.
    pub subject: String,
    pub cause: String,
}

/// An object in scope, resolved.
pub struct Visit<'a> {
    pub resource: &'a Resource,
    pub json: &'a RawValue,
    pub object: Projection,
    pub decision: Decision,
}

/// A command's view of a cluster.
pub struct OwnerScan {
    pub(super) cache: Arc<Cache>,
    selection: Selection,
    /// Whether each decision lists the claims that match its object.
    pub with_claims: bool,
    /// The kinds of which it also visits the objects that are out of scope.
    pub unscoped: fn(&Kind) -> bool,
}

impl OwnerScan {
    pub fn new(context: Context, settings: Settings, selection: Selection) -> Self {
        let watched =
            if let [only] = &*selection.namespaces { Watched::Namespace(only.clone()) } else { Watched::Everywhere };
        Self {
            cache: Cache::new(context, Arc::new(settings), watched, READS_PER_SECOND),
            selection,
            with_claims: false,
            unscoped: |_| false,
        }
    }

    /// Visits each object in scope, several at a time. Kinds for which `whole` holds are read whole.
    /// `begin` hears of each kind as its turn comes, with the number of kinds.
    pub async fn run(
        &self,
        whole: impl Fn(&Kind) -> bool,
        begin: impl Fn(&Resource, usize),
        visit: impl AsyncFn(Visit<'_>),
    ) -> Result<Vec<Gap>, Error> {
        let discovery = self.cache.context.discovery().await?;
        let scan = async {
            let broken = discovery.failures.iter();
            let mut gaps: Vec<_> =
                broken.map(|failure| Gap { subject: failure.group.to_string(), cause: failure.to_string() }).collect();
            watches::ready(&self.cache).await;
            let resources = self.resources(&discovery);
            for resource in &resources {
                begin(resource, resources.len());
                let form = if whole(&resource.kind) { Form::Whole } else { form_of(&resource.kind) };
                let all = [Text::default()];
                let is_limited = resource.namespaced && !self.selection.namespaces.is_empty();
                for namespace in if is_limited { &*self.selection.namespaces } else { &all } {
                    let query = Query { namespace: namespace.to_string(), ..Query::all(resource.clone(), form) };
                    if let Err(cause) = self.list(&query, &visit).await {
                        gaps.push(Gap { subject: resource.to_string(), cause });
                    }
                }
            }
            gaps
        };
        tokio::select! {
            never = watches::run(&self.cache) => match never {},
            gaps = scan => Ok(gaps),
        }
    }

    fn resources(&self, discovery: &Discovery) -> Vec<Resource> {
        let Selection { cluster_level, namespaced, kinds, .. } = self.selection;
        let settings = self.cache.settings.load();
        let served = discovery
            .served
            .iter()
            .filter(|served| is_in_scope(&settings, served) || (self.unscoped)(&served.resource.kind))
            .filter(|served| kinds.contains(&settings, &served.resource.kind));
        let mut resources: Vec<_> = served.map(|served| served.resource.clone()).collect();
        resources.retain(|resource| if resource.namespaced { namespaced } else { cluster_level });
        resources.sort_by_cached_key(|resource| {
            (CHILDREN_FIRST.iter().position(|kind| *kind == resource.kind).unwrap_or(usize::MAX), resource.to_string())
        });
        resources
    }

    async fn list(&self, query: &Query, visit: &impl AsyncFn(Visit<'_>)) -> Result<(), String> {
        let settings = self.cache.settings.load_full();
        let read_as = ReadAs { kind: &query.resource.kind, namespace: None, whole: query.form == Form::Whole };
        let mut scan = Scan::new(&self.cache.context.api, query);
        let mut unreadable = 0;
        let is_wanted =
            |skip: Option<Skip>| (self.unscoped)(&query.resource.kind) || !skip.is_some_and(Skip::is_out_of_scope);
        while let Some(page) = scan.next_page().await.map_err(|error| describe_refusal(&error))? {
            let objects = page.iter().filter_map(|json| {
                let object = Projection::parse(&settings, read_as, json.get()).inspect_err(|_| unreadable += 1).ok()?;
                is_wanted(Skip::of(&settings, &object.record)).then_some((json, object))
            });
            let settings = &settings;
            stream::iter(objects)
                .for_each_concurrent(CONCURRENCY, |(json, object)| async move {
                    let decision = self.resolve(settings, &object).await;
                    if is_wanted(decision.skip) {
                        visit(Visit { resource: &query.resource, json, object, decision }).await;
                    }
                })
                .await;
        }
        if unreadable == 0 { Ok(()) } else { Err(format!("{unreadable} objects cannot be read")) }
    }

    pub(super) async fn resolve(&self, settings: &Settings, object: &Projection) -> Decision {
        let options = ResolveOptions { with_claims: self.with_claims, ..ResolveOptions::default() };
        let decide = |view: &view::View<'_>| owner::resolve(settings, view, &object.record, options);
        view::resolve(&self.cache, Purpose::Survey, decide).await.value
    }
}
