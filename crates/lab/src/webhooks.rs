//! The chart's webhooks, registered by URL, as the lab has no Services that lead anywhere.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::chart::Rendered;

/// The namespace that Earmark takes for its own in the lab.
pub const NAMESPACE: &str = "earmark-system";

pub(crate) const CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

pub(crate) const OWNERS: &str = "owners.earmark.dev";
pub(crate) const NODES: &str = "nodes.earmark.dev";

/// Which webhooks to register, of those that the chart has for the configuration.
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
    fn has_owners(&self) -> bool {
        matches!(self, Self::Both | Self::Owners | Self::OwnersIn(_))
    }

    fn has_nodes(&self) -> bool {
        matches!(self, Self::Both | Self::Nodes)
    }

    pub(crate) fn namespaces(&self) -> &[String] {
        if let Self::OwnersIn(namespaces) = self { namespaces } else { &[] }
    }
}

/// A `MutatingWebhookConfiguration` for a server at `url`, such as `https://127.0.0.1:9443`, with the chart's defaults.
/// `authority` is PEM, or empty.
pub fn webhook_configuration(name: &str, webhooks: &Webhooks, url: &str, authority: &str) -> Value {
    configuration(name, &chosen(&Rendered::of(&json!({})), webhooks), url, authority)
}

pub(crate) fn chosen(rendered: &Rendered, webhooks: &Webhooks) -> Vec<Value> {
    let mut list = rendered.webhooks.clone();
    list.retain(|webhook| if webhook["name"] == OWNERS { webhooks.has_owners() } else { webhooks.has_nodes() });
    if let (Webhooks::OwnersIn(namespaces), [owners]) = (webhooks, &mut list[..]) {
        owners["namespaceSelector"]["matchExpressions"] =
            json!([{"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}]);
        // A selector does not hold back objects that are in no namespace.
        for rule in owners["rules"].as_array_mut().into_iter().flatten() {
            rule["scope"] = "Namespaced".into();
        }
    }
    list
}

pub(crate) fn configuration(name: &str, webhooks: &[Value], url: &str, authority: &str) -> Value {
    let mut webhooks = webhooks.to_vec();
    for webhook in &mut webhooks {
        let path = webhook["clientConfig"]["service"]["path"].as_str().unwrap_or_default();
        webhook["clientConfig"] = json!({"url": format!("{url}{path}"), "caBundle": BASE64_STANDARD.encode(authority)});
    }
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": webhooks,
    })
}

/// A namespace whose objects reach this webhook.
pub(crate) fn namespace_of(webhook: &Value) -> &str {
    let mut expressions = webhook["namespaceSelector"]["matchExpressions"].as_array().into_iter().flatten();
    let included = expressions.find(|expression| expression["operator"] == "In");
    included.and_then(|expression| expression["values"][0].as_str()).unwrap_or("default")
}
