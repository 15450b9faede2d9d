//! A rule as the API server stores it.

use std::sync::Arc;

use earmark_cluster::{Involved, crd};
use earmark_core::{
    Text,
    node::{RuleId, RuleKind},
};
use serde::Deserialize;
use serde_json::Value;

use crate::controller::{roster::Deletable, store::Stored};

/// What node-label-operator put on every `Labels`. Earmark needs none, as the ledger is on the node.
pub(super) const OLD_FINALIZER: &str = "node-label-operator.openshift.io/finalizer";

#[derive(Clone, Debug)]
pub(super) struct RuleObject {
    pub id: RuleId,
    pub metadata: Metadata,
    pub spec: Value,
    pub status: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    namespace: Text,
    name: Text,
    pub uid: Text,
    pub resource_version: Text,
    pub generation: i64,
    pub finalizers: Vec<Text>,
    deletion_timestamp: Option<Text>,
}

impl RuleObject {
    /// Only `spec` and `status` are up to the user, and any JSON will do for those.
    pub fn parse(kind: RuleKind, json: &str) -> serde_json::Result<Arc<Self>> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
            #[serde(default)]
            spec: Value,
            #[serde(default)]
            status: Value,
        }
        let Object { metadata, spec, status } = serde_json::from_str(json)?;
        Ok(Arc::new(Self { id: RuleId::new(kind, &metadata.namespace, &metadata.name), metadata, spec, status }))
    }

    pub fn path(&self) -> String {
        crd::resource(self.id.kind).object(&self.id.namespace, &self.id.name)
    }

    pub fn involved(&self) -> Involved {
        Involved::new(&crd::resource(self.id.kind), &self.id.namespace, &self.id.name, &self.metadata.uid)
    }
}

impl Deletable for Arc<RuleObject> {
    fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }
}

impl Stored for Arc<RuleObject> {
    type Key = RuleId;

    fn key(&self) -> RuleId {
        self.id.clone()
    }

    fn resource_version(&self) -> &str {
        &self.metadata.resource_version
    }
}
