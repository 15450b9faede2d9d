//! Leader election on a Lease, by the same rules and with the same times as Kubernetes' own controllers.
//!
//! Every write names the resourceVersion that it read, so of two candidates one wins. No clocks are compared: a
//! candidate waits until it has itself seen the Lease unchanged for its whole duration, and the leader counts its
//! shorter term from before it sent each renewal. So the leader has stopped by the time that another can start.

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Api, Error, Form, Resource};

const LEASES: Resource = Resource::namespaced("coordination.k8s.io", "v1", "Lease", "leases");

const DURATION: Duration = Duration::from_secs(15);
/// The rest of [`DURATION`] is for writes that are on their way to land.
const TERM: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_secs(2);
/// Short enough to try a second connection within a term.
const ATTEMPT: Duration = Duration::from_secs(4);

pub struct Election {
    api: Api,
    namespace: String,
    name: String,
    identity: String,
    on_error: Box<dyn Fn(&Error) + Send + Sync>,
    /// The Lease as last read or written, and when it last changed.
    seen: Option<(Value, Instant)>,
    term_ends: Instant,
}

impl Election {
    pub fn new(
        api: Api,
        namespace: &str,
        name: &str,
        replica: &str,
        on_error: impl Fn(&Error) + Send + Sync + 'static,
    ) -> Self {
        Self {
            api,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            // Replicas can share a name, as on a host's network.
            identity: format!("{replica}_{:08x}", fastrand::u32(..)),
            on_error: Box::new(on_error),
            seen: None,
            term_ends: Instant::now(),
        }
    }

    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// Returns when this replica holds the Lease.
    pub async fn win(&mut self) {
        while self.attempt().await != Some(true) {
            sleep(RETRY.mul_f64(0.75 + fastrand::f64() / 2.0)).await;
        }
    }

    /// Runs `work` while renewing the Lease. Drops it and returns `None` as soon as the Lease is not surely held.
    pub async fn lead<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let term_ends = Mutex::new(self.term_ends);
        let renew = async {
            loop {
                let renewal = timeout_at(self.term_ends, async {
                    sleep(RETRY).await;
                    self.attempt().await
                });
                if matches!(renewal.await, Err(_) | Ok(Some(false))) {
                    return;
                }
                *term_ends.lock() = self.term_ends;
            }
        };
        let mut work = pin!(work);
        // A process that was frozen may wake for its work before its timers have fired.
        let guarded = std::future::poll_fn(|cx| {
            if Instant::now() < *term_ends.lock() { work.as_mut().poll(cx).map(Some) } else { Poll::Ready(None) }
        });
        tokio::select! {
            biased;
            () = renew => None,
            result = guarded => result,
        }
    }

    /// Frees the Lease if this replica holds it, so that the next leader need not wait for it to run out.
    pub async fn resign(&mut self) {
        let release = async {
            // A renewal that was cut off may have landed, so what was last seen cannot be trusted.
            if let Some(mut lease) = self.read().await?.filter(|lease| holder(lease) == self.identity) {
                lease["spec"]["holderIdentity"] = json!("");
                self.api.replace(&self.path(), &lease).await?;
            }
            Ok(())
        };
        if let Err(error) = bounded(release).await {
            (self.on_error)(&error);
        }
    }

    /// Whether this replica holds the Lease now, or `None` if that could not be learnt.
    async fn attempt(&mut self) -> Option<bool> {
        let began = Instant::now();
        match bounded(self.take()).await {
            Ok(true) => {
                self.term_ends = began + TERM;
                Some(true)
            }
            Ok(false) => Some(false),
            Err(error) => {
                if !error.is_conflict() {
                    (self.on_error)(&error);
                }
                None
            }
        }
    }

    async fn take(&mut self) -> Result<bool, Error> {
        if let Some((lease, _)) = self.seen.clone().filter(|(lease, _)| holder(lease) == self.identity) {
            match self.claim(Some(lease)).await {
                Err(error) if error.is_conflict() || error.is_not_found() => {}
                renewed => return renewed.map(|()| true),
            }
        }
        let lease = self.read().await?;
        // A deleted Lease stays as it was last seen: its holder may not know yet, and still be writing.
        if let Some(lease) = &lease
            && self.seen.as_ref().is_none_or(|(seen, _)| seen["spec"] != lease["spec"])
        {
            self.seen = Some((lease.clone(), Instant::now()));
        }
        let free = self.seen.as_ref().is_none_or(|(seen, since)| {
            let duration = seen["spec"]["leaseDurationSeconds"].as_u64().map_or(DURATION, Duration::from_secs);
            ["", &self.identity].contains(&holder(seen)) || since.elapsed() >= duration
        });
        if free {
            self.claim(lease).await?;
        }
        Ok(free)
    }

    async fn claim(&mut self, existing: Option<Value>) -> Result<(), Error> {
        let exists = existing.is_some();
        let mut lease = existing.unwrap_or_else(|| json!({"metadata": {"name": self.name}}));
        // The API server takes exactly six decimal places.
        let now = json!(format!("{:.6}", Timestamp::now()));
        if holder(&lease) != self.identity {
            let transitions = lease["spec"]["leaseTransitions"].as_u64().map_or(0, |count| count + 1);
            lease["spec"] =
                json!({"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions});
        }
        lease["spec"]["renewTime"] = now;
        lease["spec"]["leaseDurationSeconds"] = json!(DURATION.as_secs());
        let stored = if exists {
            self.api.replace(&self.path(), &lease).await?
        } else {
            self.api.create(&LEASES.collection(&self.namespace), &lease).await?
        };
        self.seen = Some((serde_json::from_slice(&stored)?, Instant::now()));
        Ok(())
    }

    async fn read(&self) -> Result<Option<Value>, Error> {
        let body = self.api.get(&self.path(), Form::Whole).await?;
        Ok(body.map(|body| serde_json::from_slice(&body).map(Value::Object)).transpose()?)
    }

    fn path(&self) -> String {
        LEASES.object(&self.namespace, &self.name)
    }
}

fn holder(lease: &Value) -> &str {
    lease["spec"]["holderIdentity"].as_str().unwrap_or_default()
}

async fn bounded<T>(calls: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(ATTEMPT, calls).await.map_err(|elapsed| Error::transport(&elapsed))?
}
