//! A regional forwarding rule, which gets the labels of its Service or Ingress. One object may have several.

use std::sync::LazyLock;

use serde_json::Value;

use super::{Api, Backs, Characters, ResourceKind, syntax};
use crate::Map;
use crate::tag::{Attribution, ExposedObject, Exposure, LoadBalancer};

pub static KIND: ResourceKind = ResourceKind {
    name: "GCE forwarding rule",
    api: Api::Compute { get: "compute.forwardingRules.get", set_labels: "compute.forwardingRules.setLabels" },
    id_pattern: LazyLock::new(|| syntax::gce_id("forwardingRules")),
    characters: Characters::Any,
    backs: Backs::LoadBalancer { attribution },
};

/// A rule's description is JSON that names its object. The object must name the rule too, as two clusters in different
/// networks can have the same internal address for the same `namespace/name`.
pub(super) fn attribution(rule: &LoadBalancer, _: &Map, object: &ExposedObject) -> Attribution {
    let keys: &[&str] = match object.kind {
        Exposure::Service => &["networking.gke.io/service-name", "kubernetes.io/service-name"],
        Exposure::Ingress => &["kubernetes.io/ingress-name"],
    };
    let description: Value = serde_json::from_str(&rule.description).unwrap_or_default();
    let names_object = keys.iter().filter_map(|key| description[key].as_str()).any(|name| object.is_named(name));
    let name = rule.resource.name();
    let is_named = object.has_default_name(name) || object.hints.forwarding_rules.iter().any(|named| named == name);
    if names_object && is_named { Attribution::OWN } else { Attribution::Foreign }
}
