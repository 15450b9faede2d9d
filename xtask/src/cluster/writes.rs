//! The stream of writes that goes on during every step.

use std::thread;
use std::time::{Duration, Instant};

use earmark_lab::{Lab, stays_true, wait_eq, wait_until};
use serde_json::{Value, json};

use super::installation::name;
use super::tenant::{self, TEAM, TEAM_LABEL};

const NAMESPACE: &str = "stream";
const CONFIG_MAPS: &str = "/api/v1/namespaces/stream/configmaps";
const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/stream/deployments";
/// The name of the `ConfigMap` and of the Deployment that are replaced.
const REPLACED: &str = "replaced";

const PAUSE: Duration = Duration::from_millis(50);
/// Earmark lets a write through unlabelled rather than hold it for longer. Only an overloaded machine takes this long.
const DEADLINE: Duration = Duration::from_millis(900);

/// All but the first are dry runs. The node could not run so many Pods, and a replacement that was missed and stored
/// would leave the next one nothing to put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Write {
    CreateConfigMap,
    CreatePod,
    /// Drops the labels, as `kubectl replace` does.
    ReplaceConfigMap,
    /// Also drops those of the pod template, which would restart the Pods unless admission puts them back.
    ReplaceDeployment,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Labelled,
    /// Unlabelled, after the deadline.
    TimedOut,
    /// Unlabelled before the deadline, as when a connection or a certificate is refused.
    Missed,
}

/// What a step may do to the stream. No step may refuse a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    /// No write is missed.
    Labelled,
    /// The step brings back the released chart's webhooks for updates. They have no `caBundle` until a replica has seen them.
    NewWebhooks,
    /// Some calls reach no replica.
    Gaps,
}

impl Expect {
    fn writes(self) -> &'static [Write] {
        use Write::{CreateConfigMap, CreatePod, ReplaceConfigMap, ReplaceDeployment};
        match self {
            Self::Labelled | Self::NewWebhooks => &[CreateConfigMap, CreatePod, ReplaceConfigMap, ReplaceDeployment],
            Self::Gaps => &[CreateConfigMap, CreatePod],
        }
    }

    /// Panics unless these outcomes of one kind of write are as expected.
    #[track_caller]
    fn check(self, write: Write, outcomes: &[Outcome]) {
        if self == Self::Gaps {
            return;
        }
        let (all, missed) = (outcomes.len(), count(outcomes, Outcome::Missed));
        let may_miss = self == Self::NewWebhooks && write == Write::ReplaceConfigMap;
        assert!(may_miss || missed == 0, "{write:?}: {missed} of {all} got no owner while a replica was up");
        let labelled = count(outcomes, Outcome::Labelled);
        assert!(labelled > all / 2, "{write:?}: only {labelled} of {all} got an owner");
    }
}

fn count(outcomes: &[Outcome], wanted: Outcome) -> usize {
    outcomes.iter().filter(|outcome| **outcome == wanted).count()
}

pub struct Stream<'a>(&'a Lab);

impl<'a> Stream<'a> {
    pub fn new(lab: &'a Lab) -> Self {
        tenant::namespace(lab, NAMESPACE);
        Self(lab)
    }

    /// Creates the objects that the stream replaces, again if need be, until admission has labelled them.
    pub fn create_what_is_replaced(&self) {
        for (collection, object) in [(CONFIG_MAPS, config_map()), (DEPLOYMENTS, deployment())] {
            wait_until("admission labels a new object", || {
                self.0.request("DELETE", &format!("{collection}/{REPLACED}"), &Value::Null);
                has_owner(&self.0.create(&format!("{collection}?fieldManager=kubectl-create"), &object))
            });
        }
    }

    /// Runs a step while writing, and prints what became of the writes.
    #[track_caller]
    pub fn during(&self, step: &str, expect: Expect, action: impl FnOnce() + Send) {
        let (start, writes) = (Instant::now(), expect.writes());
        let mut outcomes = vec![vec![]; writes.len()];
        let round = || {
            // At the same time, so that the API server holds several connections to the replicas.
            thread::scope(|scope| {
                for (&write, outcomes) in writes.iter().zip(&mut outcomes) {
                    scope.spawn(move || outcomes.push(self.send(write)));
                }
            });
            thread::sleep(PAUSE);
            true
        };
        stays_true("writes are accepted", round, action);

        let (seconds, all) = (start.elapsed().as_secs(), outcomes.concat());
        let [missed, late] = [Outcome::Missed, Outcome::TimedOut].map(|outcome| count(&all, outcome));
        println!("{step:<36}{seconds:>4} s{:>6} writes{missed:>5} missed{late:>4} timed out", all.len());
        for (&write, outcomes) in writes.iter().zip(&outcomes) {
            expect.check(write, outcomes);
        }
    }

    /// A ready Pod is called only once kube-proxy has heard of it.
    #[track_caller]
    pub fn wait_for_admission(&self) {
        wait_until("the API server reaches a replica", || self.send(Write::CreatePod) == Outcome::Labelled);
    }

    /// The stored objects of the tenant and of the stream that have no owner.
    pub fn unlabelled(&self) -> Vec<String> {
        let collections = [CONFIG_MAPS, "/api/v1/namespaces/shop/pods", "/apis/apps/v1/namespaces/shop/deployments"];
        let list = |path| self.0.list(&format!("{path}?labelSelector={TEAM_LABEL}!%3D{TEAM}"));
        collections.into_iter().flat_map(list).map(|object| name(&object).to_owned()).collect()
    }

    #[track_caller]
    pub fn wait_until_repaired(&self) {
        wait_eq("the objects without an owner", [""; 0], || self.unlabelled());
    }

    /// Makes one write, which must be accepted.
    fn send(&self, write: Write) -> Outcome {
        let (start, generated) = (Instant::now(), json!({"generateName": "new-"}));
        let replace = |collection: &str, object: Value| {
            self.0.replace(&format!("{collection}/{REPLACED}?fieldManager=kubectl-replace&dryRun=All"), &object)
        };
        let stored = match write {
            Write::CreateConfigMap => self.0.create(CONFIG_MAPS, &json!({"metadata": generated})),
            Write::CreatePod => self.0.create(
                "/api/v1/namespaces/stream/pods?dryRun=All",
                &json!({"metadata": generated, "spec": tenant::pod_spec()}),
            ),
            Write::ReplaceConfigMap => replace(CONFIG_MAPS, config_map()),
            Write::ReplaceDeployment => replace(DEPLOYMENTS, deployment()),
        };
        if has_owner(&stored) {
            Outcome::Labelled
        } else if start.elapsed() >= DEADLINE {
            Outcome::TimedOut
        } else {
            Outcome::Missed
        }
    }
}

fn config_map() -> Value {
    json!({"metadata": {"name": REPLACED}})
}

fn deployment() -> Value {
    let mut deployment = tenant::workload("Deployment", NAMESPACE, REPLACED);
    deployment["spec"]["replicas"] = 0.into();
    deployment
}

/// Whether an object has the team's label, also in its pod template if it has one.
fn has_owner(object: &Value) -> bool {
    object["metadata"]["labels"][TEAM_LABEL] == TEAM && object["spec"].get("template").is_none_or(has_owner)
}
