//! The fold: a cluster's workloads, and the labels and annotations on whatever can give them an owner.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    sync::Arc,
};

use earmark_core::{
    Text,
    owner::{ObjectId, Record, Settings, Skip, well_known},
};
use serde::Deserialize;

use super::words::Wording;
use crate::{
    Amounts, Fold, ScannedObject,
    metadata::{Manifest, Metadata},
};

/// A longer value is not a name.
const LONGEST_VALUE: usize = 253;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub is_annotation: bool,
    pub name: Text,
}

pub type Marks = BTreeMap<Key, Text>;

/// A workload, the custom resource above one, a namespace or a deployer.
pub struct Object {
    pub id: Arc<ObjectId>,
    pub release: Option<Text>,
    pub marks: Marks,
    /// Those of its pod template.
    pub template: Marks,
    /// What the resolver gives it. The default is only for want of a team, so it does not count.
    pub team: Option<Text>,
    /// Whether a claim would not outrank the source of that team.
    pub is_settled: bool,
    /// Its most distant ancestor, or itself.
    pub top: Arc<ObjectId>,
    pub is_workload: bool,
}

pub struct Inventory {
    settings: Settings,
    /// Keys to keep whatever their words are.
    wanted: Vec<Text>,
    pub objects: Vec<Object>,
    /// What each top-level object requests, with all below it.
    pub amounts: HashMap<Arc<ObjectId>, Amounts>,
    /// The custom resources whose own Pods or ReplicaSets have been counted.
    controllers: HashSet<ObjectId>,
}

impl Inventory {
    pub fn new(settings: Settings, wanted: Vec<Text>) -> Self {
        Self { settings, wanted, objects: Vec::new(), amounts: HashMap::new(), controllers: HashSet::new() }
    }

    /// Forgets the objects that give no workload its owner. An operator's `owner` label on a ConfigMap names no team.
    pub fn finish(&mut self) {
        let tops: HashSet<_> = self.workloads().map(|workload| Arc::clone(&workload.top)).collect();
        self.objects.retain(|object| object.is_workload || is_source(&object.id) || tops.contains(&object.id));
        self.objects.sort_by(|a, b| a.id.cmp(&b.id));
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| object.is_workload)
    }

    /// A Deployment counts once with all its Pods, and so does a custom resource that makes Pods itself.
    fn counts_as_workload(&mut self, record: &Record) -> bool {
        let kind = &record.id.kind;
        well_known::is_workload(kind)
            && match record.controller() {
                Some(controller) if well_known::is_workload(&controller.kind) => false,
                Some(controller) if *kind == well_known::POD || *kind == well_known::REPLICA_SET => {
                    self.controllers.insert(controller.clone())
                }
                _ => true,
            }
    }

    fn marks(&self, metadata: Metadata) -> Marks {
        let keyed = |pairs: BTreeMap<Text, Text>, is_annotation| {
            pairs.into_iter().map(move |(name, value)| (Key { is_annotation, name }, value))
        };
        let is_candidate = |Key { name, .. }: &Key| {
            let is_earmarks = self.settings.manages(name) || *name == self.settings.datasource;
            !is_earmarks && (Wording::of(name) != Wording::Other || self.wanted.contains(name))
        };
        let marks = keyed(metadata.labels, false).chain(keyed(metadata.annotations, true));
        marks.filter(|(key, value)| (1..=LONGEST_VALUE).contains(&value.trim().len()) && is_candidate(key)).collect()
    }
}

impl Fold for Inventory {
    fn add(&mut self, scanned: &ScannedObject<'_>) {
        let (record, ownership) = (scanned.record, &scanned.decision.ownership);
        if scanned.decision.skip.is_some_and(|skip| skip != Skip::KindNotLabelled) {
            return;
        }
        let top = Arc::clone(&ownership.top.as_ref().unwrap_or(record).id);
        let is_workload = self.counts_as_workload(record);
        if is_workload || ownership.top.is_some() {
            *self.amounts.entry(Arc::clone(&top)).or_default() += scanned.amounts;
        }
        let may_be_top = ownership.top.is_none() && record.id.kind.group.contains('.');
        if !is_workload && !may_be_top && !is_source(&record.id) {
            return;
        }
        let Manifest { metadata } = serde_json::from_str(scanned.json).unwrap_or_default();
        let release = metadata.annotations.get(well_known::RELEASE_NAME).cloned();
        let template = well_known::template_path(&record.id.kind).and_then(|path| {
            let object: serde_json::Value = serde_json::from_str(scanned.json).ok()?;
            Manifest::deserialize(path.iter().try_fold(&object, |part, field| part.get(field))?).ok()
        });
        let is_weak = |source: &str| source == "namespace" || source == "default";
        let group = &self.settings.group;
        self.objects.push(Object {
            id: Arc::clone(&record.id),
            release,
            marks: self.marks(metadata),
            template: self.marks(template.unwrap_or_default().metadata),
            team: ownership.group(&self.settings).filter(|_| !ownership.is_by_default(&self.settings)).cloned(),
            is_settled: ownership.labels.by_hand.contains_key(group)
                || ownership.owner.get(group).is_some_and(|entry| !is_weak(&entry.source)),
            top,
            is_workload,
        });
    }
}

fn is_source(id: &ObjectId) -> bool {
    id.kind == well_known::NAMESPACE || well_known::DEPLOYERS.contains(&id.kind)
}

impl Object {
    /// The key's value on the object, or else in its pod template.
    pub fn value(&self, key: &Key) -> Option<&Text> {
        self.marks.get(key).or_else(|| self.template.get(key))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.marks.keys().chain(self.template.keys().filter(|key| !self.marks.contains_key(key)))
    }

    /// For a Namespace, its own name.
    pub fn namespace(&self) -> &Text {
        if self.id.kind == well_known::NAMESPACE { &self.id.name } else { &self.id.namespace }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.is_annotation { "annotation" } else { "label" }, self.name)
    }
}
