//! What `plan`, `explain` and `remove` do about nodes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use earmark_cluster::{
    Api, Error, Form, Query,
    crd::{self, Installation, Standing},
};
use earmark_core::{
    kind::Kind,
    node::{self, Listing, Node, Rule, RuleId, RuleKind, Rules, Settings},
    preview::{Outline, Preview},
};
use futures::{StreamExt, stream};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{BY, NODES, object::Object};
use crate::Context;

const CONCURRENT_PATCHES: usize = 16;
const ATTEMPTS: usize = 5;

/// Labels the Nodes among `manifests` by the rules among them, which are taken to be all that there are.
///
/// There is a preview for each Node, and one with only notes for each rule that has a fault.
pub fn preview(manifests: &mut [Value], settings: &Settings, own_namespace: &str) -> Vec<Preview> {
    let kind_of = |manifest: &Value| Some(Kind::of(manifest["apiVersion"].as_str()?, manifest["kind"].as_str()?));
    let objects = manifests.iter().filter_map(|manifest| {
        let kind = RuleKind::of(&kind_of(manifest)?)?;
        let text = |field| manifest["metadata"][field].as_str();
        let id = RuleId::new(kind, text("namespace").unwrap_or("default"), text("name").unwrap_or_default());
        text("deletionTimestamp").is_none().then(|| (id, manifest["spec"].clone()))
    });
    let objects: BTreeMap<_, _> = objects.collect();
    if objects.is_empty() || !settings.enabled {
        return Vec::new();
    }
    let (rules, faults) = compile(&objects, settings, own_namespace, [Listing::Complete; 4]);
    let mut previews: Vec<_> = faults
        .into_iter()
        .map(|(id, notes)| Preview { notes, ..Preview::new(id.kind.name(), &id.namespace, &id.name) })
        .collect();
    for manifest in manifests.iter_mut().filter(|manifest| kind_of(manifest) == Some(NODES.kind)) {
        previews.push(match Node::deserialize(&*manifest) {
            Ok(node) => {
                let decision = node::decide(&rules, &node);
                decision.apply(&node, manifest);
                decision.preview(&node)
            }
            Err(error) => Preview {
                error: Some(format!("it cannot be read as a Node: {error}")),
                ..Preview::new("Node", "", manifest["metadata"]["name"].as_str().unwrap_or_default())
            },
        });
    }
    previews
}

/// How the cluster's rules apply to a node; `None` if there is no such node.
pub async fn explain(
    api: &Api,
    settings: &Settings,
    own_namespace: Option<&str>,
    name: &str,
) -> Result<Option<Outline>, Error> {
    let Some(body) = api.get(&NODES.object("", name), Form::Whole).await? else { return Ok(None) };
    let node: Node = serde_json::from_slice(&body)?;
    if !settings.enabled {
        return Ok(Some(Outline::new("Node rules are not applied, as nodes.enabled is false")));
    }
    let (mut objects, mut listings, mut asides) = (BTreeMap::new(), [Listing::Absent; 4], Vec::new());
    for kind in RuleKind::ALL {
        let resource = crd::resource(kind);
        if !matches!(Installation::of(api, &resource).standing().await?, Standing::Installed(_)) {
            continue;
        }
        listings[kind as usize] = match list::<Object>(api, &Query::all(resource.clone(), Form::Whole)).await {
            Ok(listed) => {
                let live = listed.into_iter().filter(|object| !object.is_being_deleted());
                objects.extend(live.map(|object| (object.id(kind), object.spec)));
                Listing::Complete
            }
            Err(error) => {
                asides.push(format!("{resource} cannot be listed: {error}"));
                Listing::Unfinished
            }
        };
    }
    // Unless the server's namespace is given, a rule that it has applied may give it away.
    let mut applied = node.sources().into_iter().map(|id| id.namespace);
    let own = own_namespace.map(Into::into).or_else(|| applied.find(|name| !matches!(&**name, "" | "default")));
    let own = own.unwrap_or_else(|| api.default_namespace().into());
    let ignored = objects.keys().filter_map(|id| Some(format!("{id}: {}", settings.ignores(id, &own)?)));
    asides.extend(ignored);

    let mut outline = node::explain(&compile(&objects, settings, &own, listings).0, &node);
    outline.children.extend(asides.into_iter().map(Outline::new));
    Ok(Some(outline))
}

/// Takes back all that Earmark wrote on nodes. There is a preview for each node that had anything.
pub async fn remove(context: &Context, settings: &Settings) -> Result<Vec<Preview>, Error> {
    let nodes = list::<Node>(&context.api, &Query::all(NODES, Form::Whole)).await?;
    let removals = stream::iter(nodes.into_iter().filter(Node::has_ledger));
    Ok(removals.map(|node| withdraw(context, settings, node)).buffered(CONCURRENT_PATCHES).collect().await)
}

async fn withdraw(context: &Context, settings: &Settings, mut node: Node) -> Preview {
    let path = NODES.object("", &node.name);
    let mut attempt = 0;
    loop {
        attempt += 1;
        let decision = node::withdraw(settings, &node);
        let preview = decision.preview(&node);
        if decision.is_empty() || context.dry_run {
            return preview;
        }
        let error = match context.patch(BY, &path, &decision.merge_patch(&node), Form::Metadata).await {
            Err(error) if !error.is_not_found() => error,
            _ => return preview,
        };
        if attempt == ATTEMPTS || !(error.is_conflict() || error.is_transient()) {
            return Preview { error: Some(error.to_string()), ..preview };
        }
        tokio::time::sleep(error.retry_after().unwrap_or_default()).await;
        if let Ok(Some(body)) = context.api.get(&path, Form::Whole).await {
            node = serde_json::from_slice(&body).unwrap_or(node);
        }
    }
}

/// The rules, and what is wrong with each that has a fault.
fn compile(
    specs: &BTreeMap<RuleId, Value>,
    settings: &Settings,
    own_namespace: &str,
    listings: [Listing; 4],
) -> (Rules, Vec<(RuleId, Vec<String>)>) {
    let (mut rules, mut faults) = (Vec::new(), Vec::new());
    for (id, spec) in specs {
        if let Some(why) = settings.ignores(id, own_namespace) {
            faults.push((id.clone(), vec![why]));
            continue;
        }
        let rule = Rule::read(id.clone(), spec, settings);
        if !rule.findings.is_empty() {
            faults.push((id.clone(), rule.findings.iter().map(|finding| finding.message.clone()).collect()));
        }
        rules.push(Arc::new(rule));
    }
    let listing = |kind| listings[kind as usize];
    (Rules::new(Arc::new(settings.clone()), own_namespace, rules, listing, BTreeSet::new()).among(specs.keys()), faults)
}

async fn list<T: DeserializeOwned>(api: &Api, query: &Query) -> Result<Vec<T>, Error> {
    let (mut pages, mut all) = (api.list(query), Vec::new());
    while let Some(page) = pages.next().await? {
        for item in page.items() {
            all.push(serde_json::from_str(item.get())?);
        }
    }
    Ok(all)
}
