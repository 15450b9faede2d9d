//! Webhook registrations like the chart's, but by URL, as the lab has no Services that lead anywhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// The namespace that Earmark takes for its own in the lab.
pub const NAMESPACE: &str = "earmark-system";

pub(crate) const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

const NOT_EXCLUDED: &str = "!(request.resource.group in ['authentication.k8s.io', 'authorization.k8s.io', \
    'coordination.k8s.io', 'discovery.k8s.io', 'events.k8s.io']) && \
    !(request.resource.group == '' && request.resource.resource in ['bindings', 'endpoints', 'events', 'nodes'])";

/// Which webhooks to register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Webhooks {
    Both,
    Owners,
    /// The owners' webhook for the objects in these namespaces only, so that several servers can share a lab.
    OwnersIn(Vec<String>),
    Nodes,
    None,
}

impl Webhooks {
    pub(crate) fn has_owners(&self) -> bool {
        matches!(self, Self::Both | Self::Owners | Self::OwnersIn(_))
    }

    pub(crate) fn has_nodes(&self) -> bool {
        matches!(self, Self::Both | Self::Nodes)
    }

    pub(crate) fn namespaces(&self) -> &[String] {
        if let Self::OwnersIn(namespaces) = self { namespaces } else { &[] }
    }
}

/// A `MutatingWebhookConfiguration` for a server at `url`, such as `https://127.0.0.1:9443`. `authority` is PEM, or empty.
pub fn webhook_configuration(name: &str, webhooks: &Webhooks, url: &str, authority: &str) -> Value {
    let webhook = |name: &str, path: &str, rule: Value| {
        json!({
            "name": name,
            "clientConfig": {"url": format!("{url}{path}"), "caBundle": BASE64_STANDARD.encode(authority)},
            "rules": [rule],
            "admissionReviewVersions": ["v1"],
            "failurePolicy": "Ignore",
            "sideEffects": "None",
            "reinvocationPolicy": "IfNeeded",
            "timeoutSeconds": 2,
        })
    };
    let mut list = vec![];
    if webhooks.has_owners() {
        let (scope, operator, values) = match webhooks.namespaces() {
            [] => ("*", "NotIn", json!(["kube-system", "kube-node-lease", NAMESPACE])),
            chosen => ("Namespaced", "In", json!(chosen)),
        };
        let rule = json!({
            "apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": ["CREATE", "UPDATE"], "scope": scope,
        });
        let mut owners = webhook("owners.earmark.dev", "/mutate-generic", rule);
        owners["namespaceSelector"] = json!({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": operator, "values": values}]});
        owners["matchConditions"] = json!([{"name": "not-excluded", "expression": NOT_EXCLUDED}]);
        list.push(owners);
    }
    if webhooks.has_nodes() {
        let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["nodes"], "operations": ["CREATE"]});
        list.push(webhook("nodes.earmark.dev", "/label-v1-nodes", rule));
    }
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": list,
    })
}
