//! What is never labelled.

use crate::{
    kind::Kind,
    ledger::Unusable,
    owner::{Config, ObjectId, Record, Settings, well_known},
};

/// Why an object is left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Skip {
    #[error("objects of this kind are never labelled")]
    Unlabelled,
    #[error("its kind is in owners.excludeKinds")]
    Kind,
    #[error("its namespace is outside owners.namespaces, or in owners.excludeNamespaces")]
    Namespace,
    #[error("it or its namespace is annotated earmark.dev/ignore")]
    Ignored,
    #[error("it is being deleted")]
    Deleting,
    #[error("its API group is not in owners.customResources, so it passes its team on and gets no label itself")]
    KindNotLabelled,
    #[error("it is too near the API server's limit for annotations or for size to take a ledger")]
    Full,
    #[error(transparent)]
    LedgerUnusable(Unusable),
    #[error("its manifest states Earmark's ledger, so whatever applies it would undo any change")]
    LedgerDeclared,
    #[error("its namespace or its controller's selector could not be read")]
    Unsure,
}

impl Skip {
    /// Whether the object is none of Earmark's business, rather than one that it cannot label.
    pub fn is_out_of_scope(self) -> bool {
        matches!(self, Self::Unlabelled | Self::Kind | Self::Namespace | Self::Ignored | Self::Deleting)
    }

    pub fn of_kind(settings: &Settings, kind: &Kind) -> Option<Self> {
        // Endpoints and their slices get the Service's labels from their controllers.
        let never = matches!(
            (&*kind.group, &*kind.name),
            ("" | "events.k8s.io", "Event")
                | ("", "Node" | "Binding" | "Endpoints")
                | ("discovery.k8s.io", "EndpointSlice")
                | ("karpenter.sh", "NodeClaim")
                | ("coordination.k8s.io", "Lease" | "LeaseCandidate")
        ) || (kind.name.ends_with("Review")
            && (kind.group.starts_with("authentication.") || kind.group.starts_with("authorization.")));
        if never { Some(Self::Unlabelled) } else { is_excluded(&settings.config, kind).then_some(Self::Kind) }
    }

    fn of_namespace(settings: &Settings, id: &ObjectId) -> Option<Self> {
        let namespace = if id.kind == well_known::NAMESPACE { &id.name } else { &id.namespace };
        let included = &settings.config.namespaces;
        let is_included = included.is_empty() || included.iter().any(|name| name == "*" || name == namespace);
        let is_excluded = settings.config.exclude_namespaces.iter().any(|name| name == namespace);
        (!namespace.is_empty() && (!is_included || is_excluded)).then_some(Self::Namespace)
    }

    /// What the object alone shows. Resolution adds what its namespace and controller do.
    pub fn of(settings: &Settings, object: &Record) -> Option<Self> {
        let marks = &object.marks;
        Self::of_kind(settings, &object.id.kind)
            .or(marks.internal.then_some(Self::Unlabelled))
            .or_else(|| Self::of_namespace(settings, &object.id))
            .or(marks.ignored.then_some(Self::Ignored))
            .or(marks.deleting.then_some(Self::Deleting))
            .or((!settings.config.labels_kind(&object.id.kind)).then_some(Self::KindNotLabelled))
            .or(marks.ledger.as_ref().err().copied().map(Self::LedgerUnusable))
            .or(marks.ledger_is_applied.then_some(Self::LedgerDeclared))
            .or(marks.full.then_some(Self::Full))
    }
}

pub(crate) fn is_excluded(config: &Config, kind: &Kind) -> bool {
    config.exclude_kinds.iter().any(|excluded| match excluded.split_once('.') {
        Some((name, group)) => kind.name == name && kind.group == group,
        None => kind.name == excluded,
    })
}
