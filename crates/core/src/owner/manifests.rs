//! A set of manifests as the whole world, for planning without a cluster.

use std::{collections::HashMap, sync::Arc};

use super::{
    Adopter, Certainty, Fact, Facts, ObjectId, OrphanedRevision, Pools, Projection, ReadAs, Record, Release, ReleaseId,
    Revision, Settings, Wanted,
};
use crate::{Text, kind::Kind};

#[derive(Default)]
pub struct Manifests {
    objects: HashMap<Arc<ObjectId>, Record>,
    releases: HashMap<ReleaseId, (u64, Fact<Arc<Release>>)>,
    pools: Pools,
}

impl Manifests {
    /// Adds an object, in the place of any earlier one of that name.
    pub fn add(&mut self, settings: &Settings, kind: &Kind, namespace: &str, json: &str) -> serde_json::Result<Record> {
        let mut record =
            Projection::parse(settings, ReadAs { kind, namespace: Some(namespace), whole: true }, json)?.record;
        self.pools.share(&mut record);
        if let Some(Revision { release, number }) = Revision::of(&record.id.name).filter(|_| record.marks.internal) {
            let id = ReleaseId { namespace: namespace.into(), name: release.into() };
            if self.releases.get(&id).is_none_or(|(highest, _)| number >= *highest) {
                self.releases.insert(id, (number, Release::decode(settings, json.as_bytes()).into()));
            }
        }
        self.objects.insert(Arc::clone(&record.id), record.clone());
        Ok(record)
    }

    /// Adds a release that is known by its values alone.
    pub fn add_release(&mut self, id: ReleaseId, release: Release) {
        self.releases.insert(id, (u64::MAX, Fact::Present(Arc::new(release))));
    }
}

impl Facts for Manifests {
    fn object(&self, wanted: &Wanted, _: Certainty) -> Fact<Record> {
        let cluster_scoped = || self.objects.get(&ObjectId { namespace: Text::default(), ..wanted.id.clone() });
        let record = self.objects.get(&wanted.id).or_else(cluster_scoped).filter(|record| record.has_uid(wanted.uid));
        record.cloned().map_or(Fact::Absent, Fact::Present)
    }

    fn release(&self, id: &ReleaseId, _: Certainty) -> Fact<Arc<Release>> {
        self.releases.get(id).map_or(Fact::Absent, |(_, release)| release.clone())
    }

    fn hook(&self, object: &ObjectId, _: Certainty) -> Fact<ReleaseId> {
        let with_hook = self.releases.iter().filter_map(|(id, (_, release))| match release {
            Fact::Present(release) if release.has_hook(&id.namespace, object) => Some(id),
            _ => None,
        });
        with_hook.min().cloned().map_or(Fact::Absent, Fact::Present)
    }

    /// Manifests have no running Pods to adopt.
    fn revision(&self, _: &Adopter) -> Fact<OrphanedRevision> {
        Fact::Absent
    }

    fn argo_cd_namespaces(&self) -> Fact<Vec<Text>> {
        Fact::Present(
            self.objects.keys().filter(|id| id.is_argo_cd_config_map()).map(|id| id.namespace.clone()).collect(),
        )
    }
}
