//! A Classic Load Balancer, which gets the labels of its Service. Only cloud-provider-aws makes them.

use std::sync::LazyLock;

use super::{Api, Backs, Characters, ResourceKind, syntax};
use crate::Map;
use crate::tag::{Attribution, ExposedObject};

/// Its API knows it by name alone. The ID is the end of its ARN, such as `loadbalancer/web`.
pub static KIND: ResourceKind = ResourceKind {
    name: "classic load balancer",
    api: Api::ElbClassic,
    id_pattern: LazyLock::new(|| syntax::pattern("loadbalancer/[A-Za-z0-9-]{1,32}")),
    characters: Characters::Restricted,
    backs: Backs::LoadBalancer {
        attribution: |listed, tags, object| by_cloud_provider(listed.resource.name(), tags, object),
    },
};

/// cloud-provider-aws names a load balancer for its Service's UID, and tags it with the Service's name.
pub(super) fn by_cloud_provider(name: &str, tags: &Map, object: &ExposedObject) -> Attribution {
    let is_named = tags.get("kubernetes.io/service-name").is_some_and(|service| object.is_named(service));
    if is_named && object.has_default_name(name) { Attribution::OWN } else { Attribution::Foreign }
}
