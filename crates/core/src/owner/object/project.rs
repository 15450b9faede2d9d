//! From an object's JSON to its [`Record`].

use std::{num::NonZero, sync::Arc};

use crate::{
    FIELD_MANAGER, IGNORE_ANNOTATION, Text,
    kind::Kind,
    ledger::{self, Ledger},
    owner::{
        Adopter, ReleaseId, Settings,
        helm::Revision,
        object::links,
        object::managers::{self, Setters},
        object::record::{Fields, Link, Marks, ObjectId, Record, Relation, Tracking, Uid},
        object::spec,
        object::wire::{self, Metadata, Object, Pairs},
        template, well_known,
        write::managed_fields::OWNED,
    },
    shorten,
};

/// The API server's limit for all annotations together, less room for the ledgers.
const ANNOTATION_LIMIT: usize = (256 - 4) << 10;
/// etcd's limit for one object, less room for the ledgers and for its own framing.
const OBJECT_LIMIT: usize = (1536 - 16) << 10;

/// What is known of an object before it is read.
#[derive(Clone, Copy, Debug)]
pub struct ReadAs<'a> {
    pub kind: &'a Kind,
    /// Its namespace, where the object itself may not say or may be wrong: at admission and in manifests.
    pub namespace: Option<&'a str>,
    /// Whether the JSON is the whole object, and not only its metadata.
    pub whole: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Projection {
    pub record: Record,
    pub resource_version: Text,
    /// `None` for a kind that does not count the changes of its spec.
    pub generation: Option<NonZero<i64>>,
    pub(crate) shape: Shape,
    /// Only for a workload that is not stored yet.
    pub(crate) adopter: Option<Box<Adopter>>,
}

/// Which maps exist, so that a JSON patch creates just the missing ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is an independent fact about the JSON")]
pub(crate) struct Shape {
    pub labels: bool,
    pub annotations: bool,
    pub template_metadata: bool,
    pub template_labels: bool,
    /// A Job whose labels the API server takes, or has taken, from its template.
    pub labels_are_defaulted: bool,
    /// A workload whose creator does not mind labels in its template.
    pub creator_tolerates: bool,
    /// An earlier invocation has marked the object as one that has an owner.
    pub is_marked_as_owned: bool,
}

impl Projection {
    pub fn parse(settings: &Settings, read_as: ReadAs<'_>, json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(|object| Self::new(settings, read_as, &object, None))
    }

    /// An object that is to replace `old` may lack the ledger, and still have labels that this names.
    pub fn new(settings: &Settings, read_as: ReadAs<'_>, object: &Object<'_>, old: Option<&Record>) -> Self {
        let metadata = &object.metadata;
        // The API server adds five characters after admission.
        let name: Text = if metadata.name.is_empty() {
            [&*metadata.generate_name, "xxxxx"].into_iter().collect()
        } else {
            (*metadata.name).into()
        };
        let id = ObjectId::new(read_as.kind.clone(), read_as.namespace.unwrap_or(&metadata.namespace), name);

        // A Pod's spec is most of its JSON, and holds nothing that is needed.
        let spec = if read_as.whole && id.kind != well_known::POD { Pairs::of(object.spec) } else { None };
        let links = links::read(settings, &id, metadata, spec.as_ref());
        let is_new = metadata.resource_version.is_empty();
        let adopter = spec.as_ref().filter(|_| is_new).and_then(|spec| Adopter::new(&id, spec));
        let mut shape = Shape {
            labels: metadata.labels.is_some(),
            annotations: metadata.annotations.is_some(),
            creator_tolerates: is_new
                && well_known::template_path(&id.kind).is_some()
                && template::creator_tolerates(settings, metadata),
            is_marked_as_owned: metadata.managed_fields.iter().any(|entry| &*entry.manager == OWNED),
            ..Shape::default()
        };
        let old = old.map(|old| &*old.marks);
        let marks = marks(settings, &id, object, &links, old);
        let is_owners =
            |key: &str| settings.manages(key) || marks.records(key) || old.is_some_and(|old| old.records(key));
        let spec = read_as.whole.then(|| Arc::new(spec::read(settings, &id, object, spec, is_owners, &mut shape)));
        let record = Record {
            id: Arc::new(id),
            uid: Uid::of(&metadata.uid),
            marks: Arc::new(marks),
            links: Arc::new(links),
            spec,
        };
        Self {
            record,
            resource_version: (*metadata.resource_version).into(),
            generation: metadata.generation.and_then(NonZero::new),
            shape,
            adopter: adopter.map(Box::new),
        }
    }
}

fn marks(settings: &Settings, id: &ObjectId, object: &Object<'_>, links: &[Link], old: Option<&Marks>) -> Marks {
    let metadata = &object.metadata;
    let controlled = links.first().is_some_and(|link| link.relation == Relation::Controller);
    let has_replica_set_ledger = metadata.annotation(ledger::REPLICA_SET).is_some();
    let is_managed_replica_set = id.kind == well_known::REPLICA_SET && (controlled || has_replica_set_ledger);
    let ledger_key = if is_managed_replica_set { ledger::REPLICA_SET } else { ledger::OWNERS };
    let ledger_text = metadata.whole_annotation(ledger_key);
    let ledger = Ledger::parse_of_owners(ledger_text.as_deref());
    let ledger_text = ledger_text.filter(|_| ledger.is_ok());

    let is_recorded = |key: &str| {
        ledger.as_ref().is_ok_and(|ledger| ledger.wrote.labels.contains_key(key))
            || old.is_some_and(|old| old.records(key))
    };
    let labels =
        metadata.labels.as_ref().map(|labels| labels.to_map(|key| settings.is_relevant(key) || is_recorded(key)));
    let labels = labels.unwrap_or_default();
    let owner_labels = labels.iter().filter(|(key, _)| settings.manages(key) || is_recorded(key));
    let setters = Setters::of(metadata, &["metadata", "labels"], owner_labels);
    let ledger_is_applied =
        ledger_text.as_ref().is_some_and(|text| managers::applies_ledger(metadata, ledger_key, text));

    let by_helm = labels.get(well_known::MANAGED_BY).is_some_and(|tool| tool.eq_ignore_ascii_case("helm"));
    let release = metadata.annotation(well_known::RELEASE_NAMESPACE).zip(metadata.annotation(well_known::RELEASE_NAME));
    let tracking = metadata.whole_annotation(well_known::TRACKING_ID).and_then(|text| tracking(&text, id));
    Marks {
        release: release.filter(|_| by_helm).map(|(namespace, name)| ReleaseId { namespace, name }),
        // Argo CD renders charts itself, so the hooks that it tracks are in no release.
        hook: metadata.annotation(well_known::HOOK).is_some() && tracking.is_none(),
        tracking,
        installation_id: metadata.annotation(well_known::INSTALLATION_ID).filter(|id| !id.is_empty()),
        datasource: metadata.annotation(&settings.datasource),
        ignored: metadata.annotation(IGNORE_ANNOTATION).is_some_and(|value| value == "true"),
        deleting: metadata.deletion_timestamp.is_some(),
        internal: stores_release(id, object)
            || (id.kind == well_known::POD && metadata.annotation(well_known::MIRROR).is_some()),
        full: object.size > OBJECT_LIMIT
            || (object.size > ANNOTATION_LIMIT && annotation_size(metadata) > ANNOTATION_LIMIT),
        stray_ledger: id.kind == well_known::DEPLOYMENT && has_replica_set_ledger,
        copied_ledger: is_managed_replica_set && metadata.annotation(ledger::OWNERS).is_some(),
        fields: fields(settings, metadata),
        named_teams: settings.from.iter().filter_map(|key| Some((key.id.clone(), key.read(metadata)?))).collect(),
        labels,
        ledger_key,
        ledger_text,
        ledger,
        setters,
        ledger_is_applied,
    }
}

/// Helm copies the labels of a release's Secret or ConfigMap into every later revision.
fn stores_release(id: &ObjectId, object: &Object<'_>) -> bool {
    let has_revision_name = || Revision::of(&id.name).is_some();
    if id.kind == well_known::SECRET {
        return object
            .r#type
            .map_or_else(has_revision_name, |kind| wire::text(kind) == well_known::RELEASE_SECRET_TYPE);
    }
    let owner = || object.metadata.labels.as_ref()?.get("owner").map(wire::text);
    id.kind == well_known::CONFIG_MAP && has_revision_name() && owner().is_some_and(|owner| owner == "helm")
}

fn fields(settings: &Settings, metadata: &Metadata<'_>) -> Fields {
    let mut own = metadata.managed_fields.iter().filter(|entry| &*entry.manager == FIELD_MANAGER).peekable();
    if own.peek().is_none() {
        return if metadata.managed_fields.is_empty() { Fields::Untracked } else { Fields::Foreign };
    }
    let holds = |owned: Pairs<'_>| {
        let annotations = owned.child("f:annotations").unwrap_or_default();
        owned.get("f:labels").is_some()
            || annotations.iter().any(|(key, _)| key.strip_prefix("f:") == Some(&settings.datasource))
    };
    if own.filter_map(|entry| Pairs::of(entry.fields_v1)?.child("f:metadata")).any(holds) {
        Fields::Holding
    } else {
        Fields::Released
    }
}

fn annotation_size(metadata: &Metadata<'_>) -> usize {
    metadata.annotations.iter().flat_map(Pairs::iter).map(|(key, value)| key.len() + wire::text(value).len()).sum()
}

/// Reads `<app>:<group>/<Kind>:<namespace>/<name>`. An id that names another object is a copy.
/// Argo CD stamps a hook before it generates its name, so the name may be empty.
fn tracking(text: &str, id: &ObjectId) -> Option<Tracking> {
    let (application, rest) = text.split_once(':')?;
    let (kind, object) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (kind.split_once('/')?, object.split_once('/')?);
    let is_own = Kind::new(group, kind) == id.kind
        && (name.is_empty() || name == id.name)
        && (id.namespace.is_empty() || namespace == id.namespace);
    is_own.then(|| Tracking { application: shorten(application), destination: shorten(namespace) })
}
