//! Keeps the index's tables in step with the kinds that the cluster serves.

use std::{
    convert::Infallible,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use earmark_cluster::{
    Error, Form, Query, Resource,
    watch::{Event, watch},
};
use tokio::{sync::Notify, time::Instant};

use super::world::World;
use crate::Component;

const DEFINITIONS: Resource =
    Resource::cluster("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");
const API_SERVICES: Resource = Resource::cluster("apiregistration.k8s.io", "v1", "APIService", "apiservices");

/// The least time between two discoveries, however many ask for one.
const PAUSE: Duration = Duration::from_millis(500);
/// Discovery lags behind a definition, so a change is followed by a second look.
const SECOND_LOOK: Duration = Duration::from_secs(3);
const WHILE_UNSURE: Duration = Duration::from_secs(30);
const AT_REST: Duration = Duration::from_hours(1);

impl World {
    pub(super) async fn keep_discovering(&self) -> Infallible {
        let (changed, blind) = (Notify::new(), AtomicBool::new(false));
        let announce = async |resource| {
            let mut is_listed = false;
            watch(&self.context.api, &Query::all(resource, Form::Metadata), |event| match event {
                Event::Applied(_) | Event::Deleted(_) | Event::Listed if is_listed => changed.notify_one(),
                Event::Listed => is_listed = true,
                Event::Failed(error) if error.is_forbidden() && !blind.swap(true, Ordering::Relaxed) => {
                    changed.notify_one()
                }
                _ => {}
            })
            .await
        };
        let discover = async {
            let mut was_announced = false;
            loop {
                let pause = match self.discover().await {
                    Ok(()) if was_announced => SECOND_LOOK,
                    Ok(()) if blind.load(Ordering::Relaxed) || !self.index.read().broken_groups.is_empty() => {
                        WHILE_UNSURE
                    }
                    Ok(()) => AT_REST,
                    Err(error) => {
                        self.context.report(
                            Component::Owners,
                            "DiscoveryFailed",
                            &format!("the cluster's kinds cannot be discovered: {error}"),
                        );
                        Duration::from_secs(1)
                    }
                };
                was_announced = tokio::time::timeout(pause, changed.notified()).await.is_ok();
            }
        };
        tokio::select! {
            never = announce(DEFINITIONS) => never,
            never = announce(API_SERVICES) => never,
            never = discover => never,
        }
    }

    /// Brings the tables up to date. Those who ask while a discovery waits its turn share it.
    pub(super) async fn discover(&self) -> Result<(), Error> {
        let asked = Instant::now();
        let mut last = self.discovering.lock().await;
        if let Some(began) = *last {
            if began >= asked {
                return Ok(());
            }
            tokio::time::sleep_until(began + PAUSE).await;
        }
        let began = Instant::now();
        let discovery = self.context.api.discover().await?;
        *last = Some(began);
        for failure in &discovery.failures {
            self.context.report(Component::Owners, "DiscoveryFailed", &failure.to_string());
        }
        if self.index.write().discovered(&discovery) {
            self.rewatch.notify_one();
            self.invalidate(|stale| stale.all = true);
            self.progress.send_replace(());
        }
        Ok(())
    }
}
