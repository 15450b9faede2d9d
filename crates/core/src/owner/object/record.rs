//! The little that is kept of an object.
//!
//! Siblings differ in name and UID and little else, so the other parts are shared values.

use std::{
    fmt,
    hash::{DefaultHasher, Hash, Hasher},
    num::NonZero,
    sync::Arc,
};

use super::managers::Setters;
use crate::{
    Map, Text,
    kind::Kind,
    ledger::{self, Ledger, Unusable},
    owner::{ReleaseId, Settings, Workloads, well_known},
    selector::Selector,
    shorten,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    pub kind: Kind,
    /// Empty for a cluster-scoped object.
    pub namespace: Text,
    pub name: Text,
}

impl ObjectId {
    pub fn new(kind: Kind, namespace: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self { kind, namespace: namespace.into(), name: name.into() }
    }

    pub fn is_argo_cd_config_map(&self) -> bool {
        self.name == well_known::ARGO_CD_CONFIG_MAP && self.kind == well_known::CONFIG_MAP
    }

    /// `namespace/name`, as a ledger records a deployer.
    pub(crate) fn key(&self) -> Text {
        shorten(&format!("{}/{}", self.namespace, self.name))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        write!(f, "{} {}{slash}{}", self.kind.name, self.namespace, self.name)
    }
}

/// The hash of a UID, which is only ever compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Uid(NonZero<u64>);

impl Uid {
    pub fn of(text: &str) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        (!text.is_empty()).then(|| Self(NonZero::<u64>::MIN | hasher.finish()))
    }
}

/// Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub id: Arc<ObjectId>,
    /// `None` before the object is stored.
    pub uid: Option<Uid>,
    pub marks: Arc<Marks>,
    /// The controller if there is one, else the other parents in order. A snapshot's claim comes after either.
    pub links: Arc<Vec<Link>>,
    /// `None` if only the metadata was read.
    pub spec: Option<Arc<Spec>>,
}

/// What an object's labels, annotations and field managers say.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent fact about the object")]
pub struct Marks {
    /// Only the labels that the settings or the ledger mention.
    pub labels: Map,
    /// The team that each key of `owners.from` names, by the key's id.
    pub(crate) named_teams: Map,
    pub(crate) ledger_key: &'static str,
    pub(crate) ledger_text: Option<Text>,
    pub(crate) ledger: Result<Ledger, Unusable>,
    pub(crate) datasource: Option<Text>,
    /// Who has set the managed labels.
    pub(crate) setters: Setters,
    /// Something applies the ledger itself, and would undo any change of it.
    pub(crate) ledger_is_applied: bool,
    pub(crate) release: Option<ReleaseId>,
    pub(crate) tracking: Option<Tracking>,
    /// Which instance of Argo CD tracks it.
    pub(crate) installation_id: Option<Text>,
    pub(crate) hook: bool,
    pub(crate) ignored: bool,
    pub(crate) deleting: bool,
    /// A mirror Pod, or the Secret or ConfigMap in which Helm stores a release.
    pub(crate) internal: bool,
    /// Too near the API server's limits to take a ledger.
    pub(crate) full: bool,
    /// A Deployment that has its ReplicaSet's ledger, which `rollout undo` copies back.
    pub(crate) stray_ledger: bool,
    /// A ReplicaSet that has a copy of its Deployment's ledger.
    pub(crate) copied_ledger: bool,
    pub(crate) fields: Fields,
}

/// What `managedFields` says of Earmark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fields {
    /// There are no entries, so the first server-side apply finds every field taken.
    Untracked,
    /// Earmark has no entry.
    Foreign,
    /// Its entry has a label or the datasource, which someone may want to apply.
    Holding,
    /// Its entry is in nobody's way.
    Released,
}

/// The part of Argo CD's tracking id that is not the object's own name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tracking {
    /// `<app>` or `<namespace>_<app>`.
    pub application: Text,
    pub destination: Text,
}

/// A reference to a parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// An ownerReference does not say whether its kind is namespaced, so this has the child's namespace.
    pub(crate) id: ObjectId,
    pub(crate) uid: Option<Uid>,
    pub(crate) relation: Relation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Relation {
    Controller,
    Owner,
    /// Named by an annotation or a field of the spec.
    Implied,
}

/// What metadata lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spec {
    /// What the object's selector says of the managed keys.
    pub(crate) selector: Selector,
    /// The managed labels of the pod template, if there is one.
    pub(crate) template: Option<Map>,
    /// Who has set those.
    pub(crate) template_setters: Setters,
    pub(crate) claim_templates: Vec<Text>,
    /// When a claim was created, or a snapshot taken. The API server writes these so that they sort as text.
    pub(crate) since: Option<Text>,
    /// Where a Flux HelmRelease has Helm keep its Secrets.
    pub(crate) storage_namespace: Option<Text>,
    /// The kind and name of the workload whose template a custom resource's controller copies.
    pub(crate) workload: Option<Box<ObjectId>>,
    /// What Argo CD's ConfigMap states.
    pub(crate) installation_id: Option<Text>,
    /// What an owner ConfigMap states.
    pub(crate) group: Option<Text>,
    pub(crate) service: Option<Text>,
}

impl Record {
    pub fn has_controller(&self) -> bool {
        self.controller().is_some()
    }

    pub fn controller(&self) -> Option<&ObjectId> {
        self.links.first().filter(|link| link.relation == Relation::Controller).map(|link| &link.id)
    }

    /// The object as it would be without owner labels and without a ledger.
    #[must_use]
    pub fn without_owner(&self, settings: &Settings) -> Self {
        let mut marks =
            Marks { ledger: Ok(Ledger::default()), ledger_text: None, datasource: None, ..(*self.marks).clone() };
        marks.labels.retain(|key, _| !settings.manages(key));
        Self { marks: marks.into(), ..self.clone() }
    }

    /// Whether Helm stores a revision of a release in this object.
    pub fn stores_release(&self) -> bool {
        self.marks.internal && self.id.kind != well_known::POD
    }

    /// Whether it is a ReplicaSet with a copy of its Deployment's ledger or datasource.
    pub fn has_copied_annotations(&self) -> bool {
        !self.keeps_own_datasource() && (self.marks.copied_ledger || self.marks.datasource.is_some())
    }

    /// Whether it has no ownerReference.
    pub fn is_top_level(&self) -> bool {
        self.links.iter().all(|link| link.relation == Relation::Implied)
    }

    /// A workload that a person, not a controller, asks for.
    pub fn is_top_level_workload(&self, workloads: &Workloads) -> bool {
        self.is_top_level() && workloads.contains(&self.id.kind)
    }

    /// Whether a UID that was asked for, if one was, can be this object's.
    pub fn has_uid(&self, uid: Option<Uid>) -> bool {
        uid.is_none() || self.uid.is_none() || self.uid == uid
    }

    pub(crate) fn template(&self) -> Option<&Map> {
        self.spec.as_ref()?.template.as_ref()
    }

    pub(crate) fn is_made_by_hand(&self) -> bool {
        self.marks.setters.is_made_by_hand
            || self.spec.as_ref().is_some_and(|spec| spec.template_setters.is_made_by_hand)
    }

    pub(crate) fn declares_in_template(&self, key: &Text) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.template_setters.declares(key))
    }

    /// The controller of such a ReplicaSet copies its own datasource onto it, and reverts any other.
    pub(crate) fn keeps_own_datasource(&self) -> bool {
        self.marks.ledger_key != ledger::REPLICA_SET
    }
}

impl Marks {
    /// Whether the ledger names this label, on the object or in its template.
    pub(crate) fn records(&self, key: &str) -> bool {
        self.ledger
            .as_ref()
            .is_ok_and(|Ledger { wrote, .. }| wrote.labels.contains_key(key) || wrote.template.contains_key(key))
    }

    /// What the ledger says of one of the object's own labels.
    pub(crate) fn recorded(&self, key: &str) -> Option<&ledger::Entry> {
        self.ledger.as_ref().ok()?.wrote.labels.get(key)
    }

    pub(crate) fn label(&self, key: &str) -> Option<&Text> {
        self.labels.get(key).filter(|value| !value.is_empty())
    }
}
