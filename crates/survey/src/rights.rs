//! Fits a survey to someone who may not list Secrets.
//!
//! RBAC cannot leave Secrets out of a wildcard, so such a role names its API groups, and always lacks some. Secrets and
//! unlabelled custom resources cost nothing, and a survey without them is still worth having.

use std::collections::BTreeSet;

use earmark_cluster::{Form, Query, Resource};
use earmark_core::{
    Text,
    owner::{Settings, Skip, well_known},
};
use earmark_engine::{Context, owner::Gap};
use futures::{StreamExt, stream};

const CONCURRENCY: usize = 16;

/// Takes out of `settings` the Secrets and the custom kinds that may not be listed, and returns a warning for each of the two.
///
/// With a server, they stay sources of owners: it may read them, and an answer without them would not be the server's.
pub async fn leave_out_forbidden(
    context: &Context,
    settings: &mut Settings,
    namespaces: &[Text],
    has_server: impl AsyncFnOnce() -> bool,
) -> Vec<Gap> {
    // The survey meets the same failure, and reports it.
    let Ok(discovery) = context.discovery().await else { return Vec::new() };
    let Some(secrets) = discovery.get(&well_known::SECRET) else { return Vec::new() };
    if !is_forbidden(context, &secrets.resource, namespaces).await {
        return Vec::new();
    }
    let custom = discovery.served.iter().filter(|served| {
        let kind = &served.resource.kind;
        let is_surveyed =
            served.supports("list") && served.supports("patch") && Skip::of_kind(settings, kind).is_none();
        let is_in_reach = served.resource.namespaced || namespaces.is_empty();
        is_surveyed && is_in_reach && !kind.is_built_in() && !settings.config.labels_kind(kind)
    });
    let asked = stream::iter(custom)
        .map(|served| async { (&served.resource.kind, is_forbidden(context, &served.resource, namespaces).await) });
    let answers: Vec<_> = asked.buffered(CONCURRENCY).collect().await;
    let forbidden: Vec<_> = answers.into_iter().filter(|(_, forbidden)| *forbidden).map(|(kind, _)| kind).collect();
    let groups: BTreeSet<&str> = forbidden.iter().map(|kind| &*kind.group).collect();

    let has_server = has_server().await;
    let mut warnings = Vec::new();
    let mut warn = |subject: &str, effects: Vec<&str>| {
        if !effects.is_empty() {
            let cause = format!("they may not be listed, so {}", effects.join(", and "));
            warnings.push(Gap { subject: subject.into(), cause });
        }
    };

    let mut effects = Vec::new();
    if Skip::of_kind(settings, &well_known::SECRET).is_none() {
        settings.config.exclude_kinds.push(well_known::SECRET.to_string());
        effects.push("they are not counted");
    }
    if settings.config.helm.read_secrets && !has_server {
        settings.config.helm.read_secrets = false;
        effects.push("the values of Helm releases give no team");
    }
    warn("secrets", effects);

    if !groups.is_empty() {
        settings.config.exclude_kinds.extend(forbidden.iter().map(ToString::to_string));
        let mut effects = vec!["they are not counted"];
        if !has_server {
            let kinds = discovery.served.iter().map(|served| &served.resource.kind);
            let readable = kinds.filter(|kind| !kind.is_built_in() && !groups.contains(&*kind.group));
            let readable = readable.filter(|kind| settings.config.reads_kind(kind));
            let readable: BTreeSet<_> = readable.map(|kind| kind.group.to_string()).collect();
            settings.config.read_groups = readable.into_iter().collect();
            effects.push("their Pods get the next source's team");
        }
        warn(&format!("the custom resources of {}", groups.into_iter().collect::<Vec<_>>().join(", ")), effects);
    }
    warnings
}

/// Whether the kind is forbidden in each of the namespaces, or cluster-wide without any. Other failures are left to the scan.
async fn is_forbidden(context: &Context, resource: &Resource, namespaces: &[Text]) -> bool {
    let everywhere = [Text::default()];
    for namespace in if namespaces.is_empty() { &everywhere } else { namespaces } {
        let query = Query { namespace: namespace.to_string(), ..Query::all(resource.clone(), Form::Metadata) };
        if !context.api.resource_version(&query).await.is_err_and(|error| error.is_forbidden()) {
            return false;
        }
    }
    true
}
