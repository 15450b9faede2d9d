//! From an object's JSON to its [`Record`].

use std::sync::Arc;

use super::{
    ReleaseId, Settings, declared, known,
    record::{Detail, Fields, Link, Marks, ObjectId, Record, Relation, Tracking, Uid},
    release::Revision,
    wire::{self, Metadata, Object, Pairs, Reference},
};
use crate::{
    FIELD_MANAGER, IGNORE_ANNOTATION, Text,
    kind::Kind,
    ledger::{self, Ledger},
    selector::Selector,
};

/// The API server's limit for all annotations together, less room for the ledgers.
const ANNOTATION_LIMIT: usize = (256 - 4) << 10;
/// etcd's limit for one object, less room for the ledgers and for its own framing.
const OBJECT_LIMIT: usize = (1536 - 16) << 10;
/// More ownerReferences than this are not followed.
const MOST_LINKS: usize = 16;

/// What is known of an object before it is read.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub kind: &'a Kind,
    /// Its namespace, where the object itself may not say or may be wrong: at admission and in manifests.
    pub namespace: Option<&'a str>,
    /// Whether the JSON is the whole object, and not only its metadata.
    pub whole: bool,
}

#[derive(Clone, Debug)]
pub struct Projection {
    pub record: Record,
    pub resource_version: Text,
    pub generation: Option<i64>,
    pub(super) shape: Shape,
}

/// Which maps exist, so that a JSON patch creates just the missing ones.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent fact about the JSON")]
pub(super) struct Shape {
    pub labels: bool,
    pub annotations: bool,
    pub template_metadata: bool,
    pub template_labels: bool,
    /// A Job whose labels the API server takes, or has taken, from its template.
    pub labels_are_defaulted: bool,
}

impl Settings {
    pub fn project(&self, origin: Origin<'_>, json: &str) -> Result<Projection, serde_json::Error> {
        let object: Object<'_> = serde_json::from_str(json)?;
        let metadata = &object.metadata;
        // The API server adds five characters after admission.
        let name: Text = if metadata.name.is_empty() {
            format!("{}xxxxx", &*metadata.generate_name).into()
        } else {
            (*metadata.name).into()
        };
        let id = ObjectId::new(
            origin.kind.clone(),
            origin.namespace.unwrap_or(&metadata.namespace),
            name,
        );

        // A Pod's spec is most of its JSON, and holds nothing that is needed.
        let spec =
            if origin.whole && id.kind != known::POD { Pairs::of(object.spec) } else { None };
        let links = self.links(&id, metadata, spec.as_ref());
        let mut shape = Shape {
            labels: metadata.labels.is_some(),
            annotations: metadata.annotations.is_some(),
            ..Shape::default()
        };
        let detail = origin.whole.then(|| Arc::new(self.detail(&id, &object, spec, &mut shape)));
        let marks = self.marks(&id, &object, &links, json.len());
        let record = Record {
            id: Arc::new(id),
            uid: Uid::of(&metadata.uid),
            marks: Arc::new(marks),
            links: Arc::new(links),
            detail,
        };
        Ok(Projection {
            record,
            resource_version: (*metadata.resource_version).into(),
            generation: metadata.generation,
            shape,
        })
    }

    fn marks(&self, id: &ObjectId, object: &Object<'_>, links: &[Link], size: usize) -> Marks {
        let metadata = &object.metadata;
        let controlled = links.first().is_some_and(|link| link.relation == Relation::Controller);
        let has_replica_set_ledger = metadata.annotation(ledger::REPLICA_SET).is_some();
        let is_managed_replica_set =
            id.kind == known::REPLICA_SET && (controlled || has_replica_set_ledger);
        let ledger_key = if is_managed_replica_set { ledger::REPLICA_SET } else { ledger::OWNERS };
        let ledger_text = metadata.annotation(ledger_key);
        let ledger = Ledger::parse(ledger_text.as_deref());

        let is_recorded =
            |key: &str| ledger.as_ref().is_ok_and(|ledger| ledger.wrote.labels.contains_key(key));
        let labels = metadata
            .labels
            .as_ref()
            .map(|labels| labels.to_map(|key| self.is_relevant(key) || is_recorded(key)));
        let labels = labels.unwrap_or_default();
        let owner_labels = labels.iter().filter(|(key, _)| self.manages(key) || is_recorded(key));
        let mut declared = declared::among(
            metadata,
            &["metadata", "labels"],
            owner_labels.map(|(key, value)| (&**key, value)),
        );
        declared.extend(declared::among(
            metadata,
            &["metadata", "annotations"],
            ledger_text.iter().map(|text| (ledger_key, text)),
        ));

        let by_helm =
            labels.get(known::MANAGED_BY).is_some_and(|tool| tool.eq_ignore_ascii_case("helm"));
        let release = metadata
            .annotation(known::RELEASE_NAMESPACE)
            .zip(metadata.annotation(known::RELEASE_NAME));
        let is_release_secret = id.kind == known::SECRET
            && object.r#type.map_or_else(
                || Revision::of(&id.name).is_some(),
                |kind| wire::text(kind) == known::RELEASE_SECRET_TYPE,
            );
        Marks {
            release: release
                .filter(|_| by_helm)
                .map(|(namespace, name)| ReleaseId { namespace, name }),
            tracking: metadata.annotation(known::TRACKING_ID).and_then(|text| tracking(&text, id)),
            hook: metadata.annotation(known::HOOK).is_some(),
            datasource: metadata.annotation(&self.datasource),
            ignored: metadata.annotation(IGNORE_ANNOTATION).is_some_and(|value| value == "true"),
            deleting: metadata.deletion_timestamp.is_some(),
            internal: is_release_secret
                || (id.kind == known::POD && metadata.annotation(known::MIRROR).is_some()),
            full: size > OBJECT_LIMIT
                || (size > ANNOTATION_LIMIT && annotation_size(metadata) > ANNOTATION_LIMIT),
            stray_ledger: id.kind == known::DEPLOYMENT && has_replica_set_ledger,
            fields: self.fields(metadata),
            labels,
            ledger_key,
            ledger_text,
            ledger,
            declared,
        }
    }

    fn fields(&self, metadata: &Metadata<'_>) -> Fields {
        let mut own = metadata
            .managed_fields
            .iter()
            .filter(|entry| &*entry.manager == FIELD_MANAGER)
            .peekable();
        if own.peek().is_none() {
            return if metadata.managed_fields.is_empty() {
                Fields::Untracked
            } else {
                Fields::Foreign
            };
        }
        let holds = |owned: Pairs<'_>| {
            let annotations = owned.child("f:annotations").unwrap_or_default();
            owned.get("f:labels").is_some()
                || annotations
                    .iter()
                    .any(|(key, _)| key.strip_prefix("f:") == Some(&self.datasource))
        };
        if own.filter_map(|entry| Pairs::of(entry.fields_v1)?.child("f:metadata")).any(holds) {
            Fields::Holding
        } else {
            Fields::Released
        }
    }

    fn links(&self, id: &ObjectId, metadata: &Metadata<'_>, spec: Option<&Pairs<'_>>) -> Vec<Link> {
        let owner = |reference: &Reference<'_>, relation| Link {
            id: ObjectId::new(
                Kind::of(&reference.api_version, &reference.kind),
                id.namespace.clone(),
                &*reference.name,
            ),
            uid: Uid::of(&reference.uid),
            relation,
        };
        let owners = &metadata.owner_references;
        if let Some(controller) = owners.iter().find(|reference| reference.controller == Some(true))
        {
            return vec![owner(controller, Relation::Controller)];
        }
        if !owners.is_empty() {
            return owners
                .iter()
                .take(MOST_LINKS)
                .map(|reference| owner(reference, Relation::Owner))
                .collect();
        }

        let implied = |kind, namespace: &str, name: &str, uid| Link {
            id: ObjectId::new(kind, namespace, name),
            uid,
            relation: Relation::Implied,
        };
        let ingress = metadata.annotation(&self.config.ingress_annotation).and_then(|claim| {
            claim
                .split_once('/')
                .map(|(namespace, name)| implied(known::INGRESS, namespace, name, None))
        });
        let other = if id.kind == known::SECRET {
            metadata
                .annotation(known::CERTIFICATE_NAME)
                .map(|name| implied(known::CERTIFICATE, &id.namespace, &name, None))
        } else if id.kind == known::CHECKPOINT {
            let name = spec.and_then(|spec| spec.get("vpaObjectName"));
            name.map(|name| implied(known::AUTOSCALER, &id.namespace, &wire::text(name), None))
        } else if id.kind == known::VOLUME {
            // Without a UID the volume is only reserved for a claim of that name.
            let claim = wire::parse::<Reference<'_>>(spec.and_then(|spec| spec.get("claimRef")));
            claim.and_then(|claim| {
                Some(implied(
                    known::CLAIM,
                    &claim.namespace,
                    &claim.name,
                    Some(Uid::of(&claim.uid)?),
                ))
            })
        } else {
            None
        };
        ingress.into_iter().chain(other).collect()
    }

    fn detail(
        &self,
        id: &ObjectId,
        object: &Object<'_>,
        spec: Option<Pairs<'_>>,
        shape: &mut Shape,
    ) -> Detail {
        let mut detail = Detail::default();
        if id.kind == known::CONFIG_MAP && self.release_described_by(&id.name).is_some() {
            let data = Pairs::of(object.data).unwrap_or_default();
            detail.group = data.get(&self.config.helm.group_key).map(wire::text);
            detail.service = data.get(&self.config.helm.service_key).map(wire::text);
        }
        let Some(spec) = spec else { return detail };

        // A ReplicationController's selector is a plain map, as is that of some custom resources.
        let plain = || {
            wire::parse(spec.get("selector"))
                .map(|match_labels| Selector { match_labels, ..Selector::default() })
        };
        detail.selector = wire::parse(spec.get("selector")).or_else(plain).unwrap_or_default();
        detail.selector.retain(|key| self.manages(key));
        if id.kind == known::HELM_RELEASE {
            detail.storage_namespace =
                spec.get("storageNamespace").map(wire::text).filter(|name| !name.is_empty());
        } else if id.kind == known::STATEFUL_SET {
            let templates: Vec<Object<'_>> =
                wire::parse(spec.get("volumeClaimTemplates")).unwrap_or_default();
            detail.claim_templates =
                templates.iter().map(|template| (*template.metadata.name).into()).collect();
        }

        let Some(path) = known::template_path(&id.kind) else { return detail };
        let Some(template) = spec.descend(path.iter().skip(1)) else { return detail };
        let metadata = template.child("metadata");
        let labels = metadata.as_ref().and_then(|metadata| metadata.child("labels"));
        (shape.template_metadata, shape.template_labels) = (metadata.is_some(), labels.is_some());
        let labels = labels.unwrap_or_default();
        if id.kind == known::JOB {
            let own =
                object.metadata.labels.as_ref().map(|own| own.to_map(|_| true)).unwrap_or_default();
            shape.labels_are_defaulted = own.is_empty() || own == labels.to_map(|_| true);
        }
        let labels = labels.to_map(|key| self.manages(key));
        let path = [path, &["metadata", "labels"]].concat();
        detail.template_declared = declared::among(
            &object.metadata,
            &path,
            labels.iter().map(|(key, value)| (&**key, value)),
        );
        detail.template = Some(labels);
        detail
    }
}

fn annotation_size(metadata: &Metadata<'_>) -> usize {
    metadata
        .annotations
        .iter()
        .flat_map(Pairs::iter)
        .map(|(key, value)| key.len() + wire::text(value).len())
        .sum()
}

/// Reads `<app>:<group>/<Kind>:<namespace>/<name>`. An id that names another object is a copy.
fn tracking(text: &str, id: &ObjectId) -> Option<Tracking> {
    let (application, rest) = text.split_once(':')?;
    let (kind, object) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (kind.split_once('/')?, object.split_once('/')?);
    let is_own = Kind::new(group, kind) == id.kind
        && name == id.name
        && (id.namespace.is_empty() || namespace == id.namespace);
    is_own.then(|| Tracking { application: application.into(), destination: namespace.into() })
}
