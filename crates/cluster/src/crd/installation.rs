//! Whether a CRD is installed. Deleting one deletes its objects, which looks just like a user's doing so.

use std::{
    convert::Infallible,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use earmark_core::Text;
use serde::Deserialize;
use tokio::sync::Notify;

use crate::{
    Api, Error, Form, Query, Resource,
    watch::{Event, watch},
};

const DEFINITIONS: Resource =
    Resource::cluster("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");

/// How often to look for a CRD that cannot be watched.
const POLL: Duration = Duration::from_secs(5);

/// Ample time for discovery, which a controller in each API server updates, to catch up with a CRD.
const DISCOVERY_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Absent,
    /// It is being deleted. Its objects are still served, and their finalizers hold it up.
    Terminating,
    /// With the CRD's UID, which is empty without the right to read CRDs.
    Installed(Text),
}

/// One CRD. The operators that Earmark replaces may not read CRDs, so it makes do with discovery.
pub struct Installation<'a> {
    api: &'a Api,
    resource: &'a Resource,
    is_unreadable: AtomicBool,
    changed: Notify,
}

impl<'a> Installation<'a> {
    pub fn of(api: &'a Api, resource: &'a Resource) -> Self {
        Self { api, resource, is_unreadable: AtomicBool::new(false), changed: Notify::new() }
    }

    /// Keeps [`Self::hint`] informed: by a watch, or by the clock where that is forbidden.
    pub async fn observe(&self) -> Infallible {
        let fields = format!("metadata.name={}", self.resource);
        let query = Query { fields, ..Query::all(DEFINITIONS, Form::Metadata) };
        let forbidden = Notify::new();
        let watching = watch(self.api, &query, |event| match event {
            Event::Failed(error) if error.is_forbidden() => forbidden.notify_one(),
            Event::Failed(_) | Event::Listing => {}
            _ => self.changed.notify_one(),
        });
        tokio::select! {
            never = watching => return never,
            () = forbidden.notified() => {}
        }
        loop {
            tokio::time::sleep(POLL).await;
            self.changed.notify_one();
        }
    }

    /// Returns when the standing may have changed.
    pub async fn hint(&self) {
        self.changed.notified().await;
    }

    pub async fn standing(&self) -> Result<Standing, Error> {
        if !self.is_unreadable.load(Ordering::Relaxed) {
            match self.read().await {
                Err(error) if error.is_forbidden() => self.is_unreadable.store(true, Ordering::Relaxed),
                other => return other,
            }
        }
        self.discover().await
    }

    /// Like [`Self::standing`], and no older than anything that has been seen before the call.
    pub async fn confirmed_standing(&self) -> Result<Standing, Error> {
        let standing = self.standing().await?;
        if !self.is_unreadable.load(Ordering::Relaxed) {
            return Ok(standing);
        }
        tokio::time::sleep(DISCOVERY_LAG).await;
        let later = self.discover().await?;
        Ok(if matches!(standing, Standing::Installed(_)) { later } else { standing })
    }

    async fn read(&self) -> Result<Standing, Error> {
        #[derive(Deserialize)]
        struct Definition {
            metadata: Metadata,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Metadata {
            uid: Text,
            deletion_timestamp: Option<Text>,
        }
        let path = DEFINITIONS.object("", &self.resource.to_string());
        let Some(body) = self.api.get(&path, Form::Metadata).await? else {
            return Ok(Standing::Absent);
        };
        let Definition { metadata } = serde_json::from_slice(&body)?;
        Ok(metadata.deletion_timestamp.map_or(Standing::Installed(metadata.uid), |_| Standing::Terminating))
    }

    /// A CRD that is being deleted loses the verb `create`.
    async fn discover(&self) -> Result<Standing, Error> {
        #[derive(Deserialize)]
        struct Group {
            resources: Vec<Served>,
        }
        #[derive(Deserialize)]
        struct Served {
            name: Text,
            verbs: Vec<Text>,
        }
        let path = format!("/apis/{}", self.resource.api_version());
        let Some(body) = self.api.get(&path, Form::Whole).await? else {
            return Ok(Standing::Absent);
        };
        let Group { resources } = serde_json::from_slice(&body)?;
        Ok(match resources.iter().find(|served| served.name == self.resource.plural) {
            None => Standing::Absent,
            Some(served) if served.verbs.iter().any(|verb| verb == "create") => Standing::Installed(Text::default()),
            Some(_) => Standing::Terminating,
        })
    }
}
