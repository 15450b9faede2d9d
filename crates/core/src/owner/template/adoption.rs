//! A new workload may adopt running Pods, as after `kubectl delete --cascade=orphan`. It keeps them only
//! if its template equals that of their revision, injected labels included.

use serde_json::Value;

use crate::{
    Text,
    kind::Kind,
    label,
    ledger::{self, Entries, Entry, Ledger},
    owner::{
        ObjectId, Record, Settings,
        object::wire::{self, Pairs},
        source, well_known,
    },
    selector::Selector,
};

/// A workload that is being created.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Adopter {
    pub id: ObjectId,
    /// Its selector, as the API's `labelSelector` takes it.
    pub selector: String,
    parsed_selector: Selector,
    /// The label keys that its template states, which are not Earmark's to add.
    own_keys: Vec<Text>,
}

impl Adopter {
    /// `None` for a kind that has no revisions.
    pub(crate) fn new(id: &ObjectId, spec: &Pairs<'_>) -> Option<Self> {
        if ![well_known::DEPLOYMENT, well_known::STATEFUL_SET, well_known::DAEMON_SET].contains(&id.kind) {
            return None;
        }
        let selector: Selector = wire::parse(spec.get("selector"))?;
        let stated = spec.child("template")?.descend(["metadata", "labels"]).unwrap_or_default();
        let own_keys = stated.iter().map(|(key, _)| key.into()).collect();
        let text = selector.to_string();
        (!text.is_empty()).then(|| Self { id: id.clone(), selector: text, parsed_selector: selector, own_keys })
    }

    /// The injected labels of `revision` that its own template lacks and its selector allows.
    pub(crate) fn lacks(&self, revision: OrphanedRevision) -> Entries {
        let mut injected = revision.injected;
        injected
            .retain(|key, entry| !self.own_keys.contains(key) && self.parsed_selector.accepts(key, Some(&entry.value)));
        injected
    }

    pub fn revision_kind(&self) -> Kind {
        if self.id.kind == well_known::DEPLOYMENT { well_known::REPLICA_SET } else { well_known::CONTROLLER_REVISION }
    }

    /// Whether a watch's record of a revision is reason to ask the API server. The watch may not have
    /// seen yet that an earlier workload of this name has let go of it.
    pub fn may_adopt(&self, revision: &Record) -> bool {
        revision.controller().is_none_or(|controller| *controller == self.id)
    }
}

/// A ReplicaSet or ControllerRevision that has no controller.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OrphanedRevision {
    /// The highest is the one that its workload had last.
    pub number: u64,
    injected: Entries,
}

impl OrphanedRevision {
    /// `None` for a revision that cannot be adopted.
    pub fn parse(settings: &Settings, json: &str) -> serde_json::Result<Option<Self>> {
        let revision: Value = serde_json::from_str(json)?;
        let (metadata, annotations) = (&revision["metadata"], &revision["metadata"]["annotations"]);
        let mut owners = metadata["ownerReferences"].as_array().into_iter().flatten();
        if owners.any(|owner| owner["controller"] == true) || !metadata["deletionTimestamp"].is_null() {
            return Ok(None);
        }
        let ledgers = [ledger::OWNERS, ledger::REPLICA_SET]
            .map(|key| Ledger::parse_of_owners(annotations[key].as_str()).unwrap_or_default());
        let sections = || ledgers.iter().flat_map(|ledger| [&ledger.wrote.template, &ledger.wrote.labels]);
        // A revision starts with its template's labels. One that has changed since was Earmark's, and so was
        // one beside owner-label-injector's datasource, which comes without a ledger.
        let is_injectors = sections().all(Entries::is_empty) && annotations[&*settings.datasource].is_string();
        let injected = |(key, value): (&String, &Value)| {
            let text = Text::new(value.as_str()?);
            let mut recorded = sections().filter_map(|section| section.get(&**key)).peekable();
            let is_unrecorded_copy = settings.manages(key) && (is_injectors || metadata["labels"][key] != *value);
            // A ControllerRevision's data is not validated, and an invalid label would fail the creation.
            let is_valid = label::Key::parse(key).is_ok() && label::Value::parse(&text).is_ok();
            if !is_valid || (recorded.peek().is_none() && !is_unrecorded_copy) {
                return None;
            }
            let entry = recorded.find(|entry| entry.value == text).map(source::bounded);
            Some((Text::new(key), entry.unwrap_or_else(|| Entry::new(text, ""))))
        };
        let spec = revision.pointer("/data/spec").unwrap_or(&revision["spec"]);
        let labels = spec["template"]["metadata"]["labels"].as_object().into_iter().flatten();
        let annotated = || annotations[well_known::DEPLOYMENT_REVISION].as_str()?.parse().ok();
        let number = revision["revision"].as_u64().or_else(annotated).unwrap_or_default();
        Ok(Some(Self { number, injected: labels.filter_map(injected).collect() }))
    }
}
