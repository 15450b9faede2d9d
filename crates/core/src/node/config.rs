//! The `nodes:` section of the configuration.

use std::{collections::BTreeMap, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    RuleId, keys,
    pool_claim::{PoolClaim, Presence},
};
use crate::{ConfigError, Text, label};

const POOL_LABELS: [&str; 17] = [
    "nodepool.banzaicloud.io/name",
    "node.banzaicloud.io/nodepool",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
    "agentpool",
    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",
    "karpenter.sh/nodepool",
    "kops.k8s.io/instancegroup",
    "doks.digitalocean.com/node-pool",
    "worker.gardener.cloud/pool",
    "k8s.scaleway.com/pool-name",
    "lke.linode.com/pool-id",
    "hypershift.openshift.io/nodePool",
    "vke.vultr.com/node-pool",
    "oke.oraclecloud.com/pool.name",
    "agent",
];

/// Labels, annotations and taints of nodes.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// Whether node rules are applied.
    pub enabled: bool,
    /// The labels that may name a node's pool. The first that has a value does.
    pub pool_labels: Vec<String>,
    /// The domains, with their subdomains, in which a `NodePoolLabelSet` may set no label.
    pub forbidden_domains: Vec<String>,
    /// The namespaces in which `Labels`, `OwnedLabels` and `NodePoolLabelSet` are honoured; `["*"]`
    /// for all. By default, Earmark's own and `default`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<Vec<String>>,
    /// Whether a `NodeLabelRule` may set `NoExecute` taints, which evict running Pods.
    pub allow_no_execute: bool,
    /// The node annotation that lists the labels that came from a `NodePoolLabelSet`.
    pub managed_labels_annotation: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            enabled: true,
            pool_labels: POOL_LABELS.map(String::from).into(),
            forbidden_domains: ["kubernetes.io", "k8s.io", "google.com"].map(String::from).into(),
            namespaces: None,
            allow_no_execute: false,
            managed_labels_annotation: "nodepool.banzaicloud.io/managed-labels".into(),
        }
    }
}

/// A [`Config`] that has been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub enabled: bool,
    pub(super) pool_labels: Vec<Text>,
    pub(super) forbidden_domains: Vec<Text>,
    namespaces: Option<Vec<Text>>,
    pub(super) allow_no_execute: bool,
    pub(super) managed_annotation: Text,
    /// `None` while the Teams cannot be seen.
    pub(super) pool_claims: Option<Vec<PoolClaim>>,
    /// The Teams that there are, by their names and former names.
    pub(super) teams: BTreeMap<Text, Presence>,
    /// `owners.labels.group`.
    pub(super) team_key: Text,
    /// `owners.grace`.
    pub(super) grace: Duration,
}

impl Config {
    pub fn compile(&self) -> Result<Settings, ConfigError> {
        let is_key = |key: &str| label::Key::parse(key).map(drop).map_err(|why| why.to_string());
        let is_domain = |domain: &str| {
            if label::is_dns_subdomain(domain) {
                return Ok(());
            }
            Err(format!("{domain:?} is not a lower-case DNS name, such as \"example.com\""))
        };
        let is_namespace = |name: &str| {
            if name == "*" || (label::is_dns_subdomain(name) && !name.contains('.')) {
                return Ok(());
            }
            Err(format!("{name:?} is neither the name of a namespace nor \"*\""))
        };
        let annotation = &self.managed_labels_annotation;
        is_key(annotation)
            .and_then(|()| keys::check_annotation(annotation))
            .map_err(|problem| ConfigError::new("nodes.managedLabelsAnnotation", problem))?;
        let namespaces = self.namespaces.as_deref();
        Ok(Settings {
            enabled: self.enabled,
            pool_labels: checked("poolLabels", &self.pool_labels, is_key)?,
            forbidden_domains: checked("forbiddenDomains", &self.forbidden_domains, is_domain)?,
            namespaces: namespaces.map(|names| checked("namespaces", names, is_namespace)).transpose()?,
            allow_no_execute: self.allow_no_execute,
            managed_annotation: annotation.into(),
            pool_claims: None,
            teams: BTreeMap::new(),
            team_key: Text::default(),
            grace: Duration::ZERO,
        })
    }
}

fn checked(key: &str, items: &[String], check: impl Fn(&str) -> Result<(), String>) -> Result<Vec<Text>, ConfigError> {
    let items = items.iter().enumerate().map(|(index, item)| match check(item) {
        Ok(()) => Ok(item.into()),
        Err(problem) => Err(ConfigError::new(format!("nodes.{key}[{index}]"), problem)),
    });
    items.collect()
}

impl Settings {
    /// The label that names a node's pool, and that name.
    pub fn pool_of<'a>(&self, labels: &'a crate::Map) -> Option<(&Text, &'a Text)> {
        self.pool_labels.iter().find_map(|key| Some((key, labels.get(key).filter(|value| !value.is_empty())?)))
    }

    /// Why a rule is not honoured by an Earmark that runs in the namespace `own`, if it is not.
    pub fn ignores(&self, rule: &RuleId, own: &str) -> Option<String> {
        let namespace = rule.namespace.as_str();
        let (honoured, fix) = match &self.namespaces {
            Some(names) => (names.iter().any(|name| name == "*" || name == namespace), ""),
            None => (
                namespace == own || namespace == "default",
                ", which is unset and so means Earmark's own namespace and \"default\"",
            ),
        };
        (!honoured && !namespace.is_empty())
            .then(|| format!("ignored: the namespace {namespace:?} is not in nodes.namespaces{fix}"))
    }

    pub(super) fn forbids(&self, key: &str) -> bool {
        self.forbidden_domains.iter().any(|domain| keys::is_within(key, domain))
    }
}
