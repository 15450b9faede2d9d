//! Helm's release Secrets: which revisions there are, and what the highest one says.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use earmark_core::{
    Text,
    owner::{Fact, Release, ReleaseId, Revision, Uid},
};
use serde::Deserialize;

use super::Feed;

/// Decoded releases are dropped with their Secrets. Where those cannot be watched, this bounds them.
const MOST_UNWATCHED: usize = 4096;

/// The metadata of one revision's Secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    pub release: ReleaseId,
    pub number: u64,
    pub uid: Option<Uid>,
    resource_version: Text,
    status: Text,
}

impl Secret {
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
        Some(Self {
            release: ReleaseId { namespace, name: release.into() },
            number,
            uid: Uid::of(&uid),
            resource_version,
            status,
        })
    }

    pub fn name(&self) -> String {
        format!("sh.helm.release.v1.{}.v{}", self.release.name, self.number)
    }

    /// The order in which to look for a hook: its own namespace first, and there the release that
    /// is being installed. Only speed depends on reading a resourceVersion as a number.
    pub fn likelihood(&self, namespace: &str) -> impl Ord + use<> {
        (self.release.namespace != namespace, Reverse(self.resource_version.parse::<u64>().ok()))
    }
}

#[derive(Default)]
pub struct Releases {
    pub feed: Feed,
    /// Each with whether the current list has had it.
    revisions: HashMap<ReleaseId, Vec<(Secret, bool)>>,
    decoded: HashMap<ReleaseId, (Option<Uid>, Fact<Arc<Release>>)>,
    /// Counts Secrets that changed other than by Helm's hand.
    pub edits: u64,
}

impl Releases {
    pub fn highest(&self, id: &ReleaseId) -> Option<&Secret> {
        self.revisions.get(id)?.iter().map(|(secret, _)| secret).max_by_key(|secret| secret.number)
    }

    pub fn all_highest(&self) -> impl Iterator<Item = &Secret> {
        self.revisions.keys().filter_map(|id| self.highest(id))
    }

    pub fn decoded(&self, secret: &Secret) -> Option<&Fact<Arc<Release>>> {
        self.decoded.get(&secret.release).filter(|(uid, _)| *uid == secret.uid).map(|(_, release)| release)
    }

    /// `edits` is the count from before the Secret was fetched.
    pub fn remember(&mut self, secret: &Secret, release: Fact<Arc<Release>>, edits: u64) {
        if self.decoded.len() >= self.revisions.len() + MOST_UNWATCHED {
            self.decoded.clear();
        }
        if edits == self.edits {
            self.decoded.insert(secret.release.clone(), (secret.uid, release));
        }
    }

    /// Says whether the release may now say something else.
    pub fn apply(&mut self, secret: Secret) -> bool {
        let id = secret.release.clone();
        let before = self.highest(&id).cloned();
        let revisions = self.revisions.entry(id.clone()).or_default();
        revisions.retain(|(known, _)| known.number != secret.number);
        revisions.reserve_exact(1);
        revisions.push((secret, true));
        let (Some(before), Some(after)) = (before, self.highest(&id)) else { return true };
        if before.uid != after.uid {
            return true;
        }
        // Helm rewrites a revision only to change its status, and its values stay.
        let is_broken = matches!(self.decoded(after), Some(Fact::Broken(_)));
        let is_edited =
            before.resource_version != after.resource_version && (before.status == after.status || is_broken);
        if is_edited {
            self.edits += 1;
            self.decoded.remove(&id);
        }
        is_edited
    }

    pub fn remove(&mut self, secret: &Secret) {
        let Some(revisions) = self.revisions.get_mut(&secret.release) else { return };
        revisions.retain(|(known, _)| known.number != secret.number);
        if revisions.is_empty() {
            self.revisions.remove(&secret.release);
            self.decoded.remove(&secret.release);
        }
    }

    pub fn start_list(&mut self) {
        for (_, listed) in self.revisions.values_mut().flatten() {
            *listed = false;
        }
    }

    /// Drops what the list did not have, and returns the releases concerned.
    pub fn end_list(&mut self) -> Vec<ReleaseId> {
        let gone: Vec<_> =
            self.revisions.values().flatten().filter(|(_, listed)| !listed).map(|(secret, _)| secret.clone()).collect();
        for secret in &gone {
            self.remove(secret);
        }
        gone.into_iter().map(|secret| secret.release).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret(name: &str, version: &str, status: &str) -> Secret {
        let metadata = serde_json::json!({
            "namespace": "shop", "name": format!("sh.helm.release.v1.{name}"), "uid": name,
            "resourceVersion": version, "labels": {"status": status},
        });
        Secret::parse(&serde_json::json!({"metadata": metadata}).to_string()).unwrap()
    }

    #[test]
    fn the_highest_revision_goes_by_number_and_a_name_may_hold_dots() {
        let mut releases = Releases::default();
        let tenth = secret("a.v2.b.v10", "1", "failed");
        assert!(releases.apply(tenth.clone()));
        assert!(!releases.apply(secret("a.v2.b.v9", "2", "deployed")));
        assert_eq!(tenth.release.name, "a.v2.b");
        assert_eq!(releases.highest(&tenth.release), Some(&tenth));
    }

    #[test]
    fn a_change_of_status_keeps_the_decoded_release_and_any_other_drops_it() {
        let mut releases = Releases::default();
        let first = secret("a.v1", "1", "pending-install");
        releases.apply(first.clone());
        releases.remember(&first, Fact::Present(Arc::default()), 0);
        assert!(!releases.apply(secret("a.v1", "2", "deployed")));
        assert!(releases.decoded(&first).is_some());

        assert!(releases.apply(secret("a.v1", "3", "deployed")));
        releases.remember(&first, Fact::Present(Arc::default()), 0);
        assert!(releases.decoded(&first).is_none(), "a read that began before the edit is not kept");
    }
}
