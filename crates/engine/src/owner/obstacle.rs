//! Why the server leaves an object's owner labels pending.

use earmark_core::owner::Settings;
use k8s_openapi::api::authorization::v1::ResourceAttributes;

use crate::{
    Context,
    controller::{
        job::Question,
        obstacle::{Installed, Obstacle},
    },
};

const RBAC: &str = "rbac.authorization.k8s.io";

pub(super) async fn find(context: &Context, settings: &Settings, question: &Question) -> Option<Obstacle> {
    let Question { resource, id, server, .. } = question;
    let group = &resource.kind.group;
    let backfill = if resource.namespaced {
        format!("earmark backfill -n {} --cluster-level-apis=false", id.namespace)
    } else {
        "earmark backfill --namespaced-apis=false".to_owned()
    };
    if !settings.config.enabled {
        return Some(Obstacle::new("owners.enabled is false", "set it to true"));
    }
    if !settings.config.reconcile {
        return Some(Obstacle::new("owners.reconcile is false", format!("run `{backfill}`")));
    }

    let may = async |verb: &str, plural: &str| {
        let Installed::Yes(server) = server else { return None };
        let right = ResourceAttributes {
            verb: Some(verb.into()),
            group: Some(group.to_string()),
            resource: Some(plural.into()),
            namespace: Some(id.namespace.to_string()),
            ..ResourceAttributes::default()
        };
        server.may(&context.api, right).await
    };
    match server {
        // Such a server has no right to patch anything, and that is not the cause.
        Installed::Yes(server) if server.is_dry_run || server.is_running == Some(false) => return None,
        Installed::No => return None,
        Installed::Yes(_) | Installed::Unknown => {}
    }
    if may("patch", &resource.plural).await == Some(false) {
        return Some(Obstacle::new(
            format!("the server's ServiceAccount may not patch {resource}"),
            format!("add that right to its ClusterRole, or run `{backfill}` with your own rights"),
        ));
    }
    let (verb, roles) = match &*resource.plural {
        "rolebindings" | "clusterrolebindings" => ("bind", "clusterroles"),
        roles => ("escalate", roles),
    };
    (group == RBAC && may(verb, roles).await != Some(true)).then(|| {
        Obstacle::new(
            "Kubernetes lets the server patch a role or binding only if the server holds every right that this grants",
            format!("run `{backfill}` as an administrator"),
        )
    })
}
