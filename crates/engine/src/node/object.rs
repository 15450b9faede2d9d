//! A rule as the API server stores it.

use earmark_cluster::{Involved, crd};
use earmark_core::{
    Text,
    node::{RuleId, RuleKind},
};
use serde::Deserialize;
use serde_json::Value;

/// What node-label-operator put on every `Labels`. Earmark needs none, as the ledger is on the node.
pub(super) const OLD_FINALIZER: &str = "node-label-operator.openshift.io/finalizer";

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Object {
    pub metadata: Metadata,
    #[serde(default)]
    pub spec: Value,
    #[serde(default)]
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

impl Object {
    pub fn id(&self, kind: RuleKind) -> RuleId {
        RuleId::new(kind, &self.metadata.namespace, &self.metadata.name)
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn path(&self, kind: RuleKind) -> String {
        crd::resource(kind).object(&self.metadata.namespace, &self.metadata.name)
    }

    pub fn involved(&self, kind: RuleKind) -> Involved {
        let Metadata { namespace, name, uid, .. } = &self.metadata;
        Involved::new(&crd::resource(kind), namespace, name, uid)
    }
}
