//! Helm's release Secrets and ConfigMaps: which revisions there are, and what the highest one says.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use earmark_core::{
    Text,
    owner::{Fact, Projection, Release, ReleaseId, Revision, Uid},
};
use serde::Deserialize;

use crate::controller::store::{Change, Event, Status, Store, Stored, is_older};

/// Decoded releases are dropped with their Secrets. Where those cannot be watched, this bounds them.
const MOST_UNWATCHED: usize = 4096;
/// How many releases that Helm is working on are decoded to find a new hook's.
const MOST_BUSY: usize = 16;
/// How many of the others are. `helm test` leaves the status as it is, but writes the Secret before each hook.
const MOST_RECENT: usize = 2;

/// The kind of object in which Helm stores a release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Driver {
    Secret,
    ConfigMap,
}

/// The metadata of one revision's Secret, or of its ConfigMap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ReleaseSecret {
    pub release: ReleaseId,
    pub number: u64,
    pub driver: Driver,
    uid: Option<Uid>,
    resource_version: Text,
    status: Text,
}

impl ReleaseSecret {
    pub fn parse(json: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Object {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            namespace: Text,
            name: Text,
            uid: Text,
            resource_version: Text,
            labels: Option<Labels>,
        }
        #[derive(Deserialize)]
        struct Labels {
            status: Option<Text>,
        }
        let Metadata { namespace, name, uid, resource_version, labels } =
            serde_json::from_str::<Object>(json).ok()?.metadata;
        let Revision { release, number } = Revision::of(&name)?;
        let status = labels.and_then(|labels| labels.status).unwrap_or_default();
        let release = ReleaseId { namespace, name: release.into() };
        Some(Self { release, number, driver: Driver::Secret, uid: Uid::of(&uid), resource_version, status })
    }

    /// A record has no status, so each of Helm's writes has the release decoded again.
    pub fn of_config_map(Projection { record, resource_version, .. }: &Projection) -> Option<Self> {
        let Revision { release, number } = Revision::of(&record.id.name).filter(|_| record.stores_release())?;
        let release = ReleaseId { namespace: record.id.namespace.clone(), name: release.into() };
        let (resource_version, status) = (resource_version.clone(), Text::default());
        Some(Self { release, number, driver: Driver::ConfigMap, uid: record.uid, resource_version, status })
    }

    #[must_use]
    pub fn stored_by(self, driver: Driver) -> Self {
        Self { driver, ..self }
    }

    pub fn name(&self) -> String {
        format!("sh.helm.release.v1.{}.v{}", self.release.name, self.number)
    }

    /// Helm rewrites a revision to change its status, and its values stay. Only an uninstall makes a difference to an owner.
    fn only_restates(&self, old: &Self) -> bool {
        let is_uninstalled = [self, old].iter().any(|secret| secret.status.starts_with("uninstall"));
        self.uid == old.uid && self.status != old.status && !is_uninstalled
    }

    /// Whether Helm is installing, upgrading, rolling back or uninstalling it, which is when it creates hooks.
    fn is_busy(&self) -> bool {
        self.status.starts_with("pending") || self.status == "uninstalling"
    }
}

impl Stored for ReleaseSecret {
    type Key = (ReleaseId, u64);

    fn key(&self) -> Self::Key {
        (self.release.clone(), self.number)
    }

    fn resource_version(&self) -> &str {
        &self.resource_version
    }
}

/// How far to look for the release of which an object is a hook. Only a decoded release names its hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookSearch {
    /// The hook is being created, so Helm has just written its release.
    Likely,
    Everywhere,
}

impl HookSearch {
    /// The releases in the order in which to look at them for a hook in `namespace`, each with whether it is worth
    /// decoding for that.
    pub fn order<'a>(
        self,
        secrets: impl Iterator<Item = &'a ReleaseSecret>,
        namespace: &str,
    ) -> Vec<(&'a ReleaseSecret, bool)> {
        let mut secrets: Vec<_> = secrets.collect();
        secrets.sort_by_cached_key(|secret| {
            let written = secret.resource_version.parse::<u64>().ok();
            (!secret.is_busy(), secret.release.namespace != namespace, Reverse(written))
        });
        let busy = secrets.iter().take_while(|secret| secret.is_busy()).count();
        let is_likely = |place: usize| place < busy.min(MOST_BUSY) || (busy..busy + MOST_RECENT).contains(&place);
        let is_worth_it = |place| self == Self::Everywhere || is_likely(place);
        secrets.into_iter().enumerate().map(|(place, secret)| (secret, is_worth_it(place))).collect()
    }
}

#[derive(Default)]
pub struct Releases {
    secrets: Store<ReleaseSecret>,
    config_maps: Store<ReleaseSecret>,
    /// What each release's highest revision says, with the Secret that it was read from.
    decoded: HashMap<ReleaseId, (ReleaseSecret, Fact<Arc<Release>>)>,
}

impl Releases {
    pub fn status(&self) -> Status {
        self.secrets.status()
    }

    pub fn highest(&self, id: &ReleaseId) -> Option<&ReleaseSecret> {
        let revisions = (id.clone(), 0)..=(id.clone(), u64::MAX);
        self.secrets.range(revisions.clone()).next_back().or_else(|| self.config_maps.range(revisions).next_back())
    }

    pub fn all_highest(&self) -> impl Iterator<Item = &ReleaseSecret> {
        let mut previous = None;
        let in_config_maps =
            self.config_maps.iter().filter(|revision| self.highest(&revision.release) == Some(revision));
        self.secrets
            .iter()
            .rev()
            .filter(move |secret| previous.replace(&secret.release) != Some(&secret.release))
            .chain(in_config_maps)
    }

    pub fn decoded(&self, secret: &ReleaseSecret) -> Option<&Fact<Arc<Release>>> {
        let (read, release) = self.decoded.get(&secret.release)?;
        (read.uid == secret.uid && !is_older(&read.resource_version, &secret.resource_version)).then_some(release)
    }

    pub fn decoded_ids(&self) -> impl Iterator<Item = &ReleaseId> {
        self.decoded.keys()
    }

    pub fn remember(&mut self, secret: ReleaseSecret, release: Fact<Arc<Release>>) {
        if self.decoded.len() >= MOST_UNWATCHED && !self.secrets.is_current() {
            self.decoded.clear();
        }
        self.decoded.insert(secret.release.clone(), (secret, release));
    }

    /// Returns the releases that may now say something else.
    pub fn apply(&mut self, driver: Driver, event: Event<ReleaseSecret>) -> Vec<ReleaseId> {
        let has_failed = matches!(event, Event::Failed(_));
        let (mut changed, decoded) = (Vec::new(), &mut self.decoded);
        let mut absorb = |change: Change<'_, ReleaseSecret>| match change {
            Change::Added(new) => changed.push(new.clone()),
            Change::Updated { old, new } if old == *new => {}
            Change::Updated { old, new } => match decoded.get_mut(&new.release) {
                Some((read, Fact::Present(_))) if *read == old && new.only_restates(&old) => {
                    read.clone_from(new);
                }
                _ => changed.push(new.clone()),
            },
            Change::Removed(old) => {
                if decoded.get(&old.release).is_some_and(|(read, _)| read.uid == old.uid) {
                    decoded.remove(&old.release);
                }
                changed.push(old);
            }
        };
        let store = if driver == Driver::Secret { &mut self.secrets } else { &mut self.config_maps };
        store.apply(event, &mut absorb);
        if has_failed && store.status() == Status::Refused {
            store.clear(&mut absorb);
        }
        let is_history =
            |secret: &ReleaseSecret| self.highest(&secret.release).is_some_and(|top| top.number > secret.number);
        changed.into_iter().filter(|secret| !is_history(secret)).map(|secret| secret.release).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(name: &str, version: u32, status: &str) -> ReleaseSecret {
        let metadata = serde_json::json!({
            "namespace": "shop", "name": format!("sh.helm.release.v1.{name}"), "uid": name,
            "resourceVersion": version.to_string(), "labels": {"status": status},
        });
        ReleaseSecret::parse(&serde_json::json!({"metadata": metadata}).to_string()).unwrap()
    }

    fn changes(releases: &mut Releases, secret: &ReleaseSecret) -> bool {
        !releases.apply(Driver::Secret, Event::Applied(secret.clone())).is_empty()
    }

    #[test]
    fn the_highest_revision_goes_by_number_and_a_name_may_hold_dots() {
        let mut releases = Releases::default();
        let tenth = secret("a.v2.b.v10", 1, "failed");
        assert!(changes(&mut releases, &tenth));
        assert!(!changes(&mut releases, &secret("a.v2.b.v9", 2, "deployed")));
        assert_eq!(tenth.release.name, "a.v2.b");
        assert_eq!(releases.highest(&tenth.release), Some(&tenth));
        assert_eq!(releases.all_highest().collect::<Vec<_>>(), [&tenth]);
    }

    #[test]
    fn a_change_of_status_keeps_the_decoded_release_and_any_other_drops_it() {
        let mut releases = Releases::default();
        let [first, deployed, edited] = [(1, "pending-install"), (2, "deployed"), (3, "deployed")]
            .map(|(version, status)| secret("a.v1", version, status));
        changes(&mut releases, &first);
        releases.remember(first, Fact::Present(Arc::default()));
        assert!(!changes(&mut releases, &deployed));
        assert!(releases.decoded(&deployed).is_some());

        assert!(changes(&mut releases, &edited));
        releases.remember(deployed, Fact::Present(Arc::default()));
        assert!(releases.decoded(&edited).is_none(), "a read that began before the edit is not used");
    }

    #[test]
    fn a_new_hook_is_looked_for_only_in_busy_releases_and_the_latest() {
        let mut secrets: Vec<_> = (2..500).map(|number| secret(&format!("r{number}.v1"), number, "deployed")).collect();
        secrets.push(secret("busy.v1", 1, "pending-install"));
        let worth_decoding = |search: HookSearch| {
            let order = search.order(secrets.iter(), "shop").into_iter();
            order.filter(|(_, is_worth_it)| *is_worth_it).map(|(secret, _)| &*secret.release.name).collect::<Vec<_>>()
        };
        assert_eq!(worth_decoding(HookSearch::Likely), ["busy", "r499", "r498"]);
        assert_eq!(worth_decoding(HookSearch::Everywhere).len(), secrets.len());
    }
}
