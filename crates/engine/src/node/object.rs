//! A rule as the API server stores it.

use std::sync::Arc;

use earmark_cluster::{Involved, crd};
use earmark_core::{
    Text,
    node::{Rule, RuleId, RuleKind, Settings},
};
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::controller::{roster::Deletable, store::Stored};

/// What node-label-operator put on every `Labels`. Earmark needs none, as the ledger is on the node.
pub(super) const OLD_FINALIZER: &str = "node-label-operator.openshift.io/finalizer";
const MOST_FINALIZERS: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct RuleObject {
    pub id: RuleId,
    pub metadata: Metadata,
    pub spec: Spec,
    /// Only a `NodeLabelRule` has one.
    pub status: Value,
}

/// As text, since a tenant's is never compiled, and parsed it would take many times as much.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Spec {
    Json(Box<str>),
    TooLarge,
}

impl Spec {
    pub fn of(id: &RuleId, json: &str) -> Self {
        // Tenants can often create the namespaced kinds.
        if !id.namespace.is_empty() && json.len() > Rule::LARGEST_SPEC {
            Self::TooLarge
        } else {
            Self::Json(json.into())
        }
    }

    pub fn compile(&self, id: &RuleId, settings: &Settings) -> Rule {
        match self {
            Self::Json(json) => Rule::read(id.clone(), &serde_json::from_str(json).unwrap_or_default(), settings),
            Self::TooLarge => Rule::too_large(id.clone()),
        }
    }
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
        struct Object<'a> {
            metadata: Metadata,
            #[serde(borrow)]
            spec: Option<&'a RawValue>,
            status: Option<&'a RawValue>,
        }
        let Object { mut metadata, spec, status } = serde_json::from_str(json)?;
        let id = RuleId::new(kind, &metadata.namespace, &metadata.name);
        let status = match status {
            Some(status) if kind == RuleKind::NodeLabelRule => serde_json::from_str(status.get())?,
            _ => Value::Null,
        };
        // They are needed only to clear the old one, and no object of that operator has so many.
        if metadata.finalizers.len() > MOST_FINALIZERS {
            metadata.finalizers = Vec::new();
        }
        // Server-side apply leaves null where it has emptied the spec.
        Ok(Arc::new(Self { spec: Spec::of(&id, spec.map_or("{}", RawValue::get)), id, metadata, status }))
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
