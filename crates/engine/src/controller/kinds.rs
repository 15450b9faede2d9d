//! Which kinds the cluster serves, kept up to date.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use earmark_cluster::{Api, Error, Form, Query, Resource, discovery::Discovery, retry};
use tokio::{
    sync::{Mutex, Notify, watch},
    time::{Instant, sleep_until, timeout},
};

use super::{
    informer::Informers,
    notify::{Notice, Notifier, Reason},
    store::Event,
};
use crate::Component;

pub const DEFINITIONS: Resource =
    Resource::cluster("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions");
const API_SERVICES: Resource = Resource::cluster("apiregistration.k8s.io", "v1", "APIService", "apiservices");

/// The least time between two discoveries, however many ask for one.
const PAUSE: Duration = Duration::from_millis(500);
/// Discovery lags behind a definition, so a change is followed by a second look.
const SECOND_LOOK: Duration = Duration::from_secs(3);
const AFTER_FAILURE: Duration = Duration::from_secs(1);
const WHILE_UNSURE: Duration = Duration::from_secs(30);
const AT_REST: Duration = Duration::from_hours(1);
/// The subject of discovery's problems.
const DISCOVERY: &str = "discovery";

pub struct Kinds {
    api: Api,
    notifier: Arc<Notifier>,
    /// `None` before the first discovery.
    latest: watch::Sender<Option<Arc<Discovery>>>,
    /// Held during a discovery, with the time at which the last one began.
    discovering: Mutex<Option<Instant>>,
}

impl Kinds {
    pub fn new(api: Api, notifier: Arc<Notifier>) -> Self {
        Self { api, notifier, latest: watch::Sender::default(), discovering: Mutex::default() }
    }

    pub fn latest(&self) -> Option<Arc<Discovery>> {
        self.latest.borrow().clone()
    }

    /// Ticks when the kinds have changed.
    pub fn subscribe(&self) -> watch::Receiver<Option<Arc<Discovery>>> {
        self.latest.subscribe()
    }

    /// The latest discovery, or the first one.
    pub async fn get(&self) -> Result<Arc<Discovery>, Error> {
        match self.latest() {
            Some(discovery) => Ok(discovery),
            None => self.refresh().await,
        }
    }

    /// A discovery that begins after this call. Those who ask while it waits its turn share it.
    pub async fn refresh(&self) -> Result<Arc<Discovery>, Error> {
        let asked = Instant::now();
        let mut last = self.discovering.lock().await;
        if let Some((began, discovery)) = last.zip(self.latest()) {
            if began >= asked {
                return Ok(discovery);
            }
            sleep_until(began + PAUSE).await;
        }
        let began = Instant::now();
        let discovery = Arc::new(retry(|| self.api.discover(), Error::is_throttled).await?);
        *last = Some(began);
        self.latest.send_if_modified(|latest| latest.replace(Arc::clone(&discovery)).as_ref() != Some(&discovery));
        Ok(discovery)
    }

    /// Discovers again whenever a CRD or an `APIService` changes, or by the clock where those cannot be watched.
    pub async fn follow(&self, informers: &Arc<Informers>) -> Infallible {
        let (changed, is_blind) = (Notify::new(), AtomicBool::new(false));
        let announce = |resource| {
            let (changed, is_blind) = (&changed, &is_blind);
            informers.subscribe(Query::all(resource, Form::Metadata)).for_each(move |event| match event {
                Event::Applied(_) | Event::Deleted(_) | Event::Listed => changed.notify_one(),
                Event::Failed(error) if error.is_forbidden() && !is_blind.swap(true, Relaxed) => changed.notify_one(),
                _ => {}
            })
        };
        let discover = async {
            let mut was_announced = false;
            loop {
                let outcome = self.refresh().await;
                self.log(outcome.as_deref());
                let pause = match outcome {
                    Err(_) => AFTER_FAILURE,
                    Ok(_) if was_announced => SECOND_LOOK,
                    Ok(discovery) if is_blind.load(Relaxed) || !discovery.failures.is_empty() => WHILE_UNSURE,
                    Ok(_) => AT_REST,
                };
                was_announced = timeout(pause, changed.notified()).await.is_ok();
            }
        };
        tokio::select! {
            never = announce(DEFINITIONS) => never,
            never = announce(API_SERVICES) => never,
            never = discover => never,
        }
    }

    fn log(&self, outcome: Result<&Discovery, &Error>) {
        let problems = match outcome {
            Ok(discovery) => discovery.failures.iter().map(ToString::to_string).collect(),
            Err(error) => vec![format!("the cluster's kinds cannot be discovered: {error}")],
        };
        if problems.is_empty() {
            self.notifier.resolved(DISCOVERY);
        }
        for problem in problems {
            self.notifier.log(&Notice::new(Component::Owners, Reason::DiscoveryFailed, problem).about(DISCOVERY));
        }
    }
}
