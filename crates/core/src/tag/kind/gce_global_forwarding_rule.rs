//! A global forwarding rule, which gets the labels of its external Ingress. HTTP and HTTPS have one each.

use std::sync::LazyLock;

use super::{Api, Backs, Characters, ResourceKind, gce_forwarding_rule::attribution, syntax};

pub static KIND: ResourceKind = ResourceKind {
    name: "GCE global forwarding rule",
    api: Api::Compute {
        get: "compute.globalForwardingRules.get",
        set_labels: "compute.globalForwardingRules.setLabels",
    },
    id_pattern: LazyLock::new(|| syntax::gce_global_id("forwardingRules")),
    characters: Characters::Any,
    backs: Backs::LoadBalancer { attribution },
};
