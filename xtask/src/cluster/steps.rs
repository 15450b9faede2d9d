//! An installation's life, from the last release to an uninstall.

use std::time::{Duration, Instant};

use earmark_lab::{Lab, NAMESPACE, Node, Run, wait_eq, wait_for, wait_until};
use serde_json::{Value, json};

use super::installation::{self, CURRENT, Installation, RELEASED, REPOSITORY};
use super::tenant::{self, TEAM_LABEL, Tenant};
use super::writes::{Expect, Stream};
use crate::{hostile, workspace::root};

const RELEASED_CHART: &str = "crates/earmark/tests/released/cab6baa/chart";
const CHART: &str = "charts/earmark";
const TEAMS: &str = "/apis/earmark.dev/v1/teams";

/// How long a busy cluster's kube-proxy may go on sending calls to a Pod that is being deleted.
const ROUTES_LAG: Duration = Duration::from_secs(5);

pub fn run(node: &Node) {
    let lab = node.lab();
    let mut scene =
        Scene { lab, earmark: Installation::prepare(lab), stream: Stream::new(lab), tenant: Tenant::new(lab) };
    scene.install_the_release();
    scene.upgrade_and_roll_back();
    scene.outlast_a_hostile_tenant();
    scene.lose_replicas(node);
    scene.change_the_configuration();
    scene.uninstall("Uninstall", lab.helm("uninstall"));
    scene.install_restricted();
    scene.uninstall("Uninstall the restricted profile", lab.helm("uninstall"));
    scene.install_with_backfill();
    scene.uninstall("Uninstall with Helm 3", lab.helm3("uninstall"));
}

struct Scene<'a> {
    lab: &'a Lab,
    earmark: Installation<'a>,
    stream: Stream<'a>,
    tenant: Tenant<'a>,
}

/// Runs a Helm command on the release `earmark`.
#[track_caller]
fn helm(command: Run, arguments: &str) {
    command.args(&format!("earmark {arguments} --namespace {NAMESPACE} --wait")).current_dir(root()).run();
}

fn image(tag: &str) -> String {
    format!("--set image.repository={REPOSITORY},image.tag={tag}")
}

fn with_kind(kind: &str, mut object: Value) -> Value {
    object["apiVersion"] = "earmark.dev/v1".into();
    object["kind"] = kind.into();
    object
}

impl Scene<'_> {
    #[track_caller]
    fn step(&self, name: &str, expect: Expect, action: impl FnOnce() + Send) {
        self.stream.during(name, expect, action);
        self.tenant.assert_undisturbed();
    }

    /// A step after which a reconciler runs, and has to repair whatever admission missed.
    #[track_caller]
    fn reconciled_step(&self, name: &str, expect: Expect, action: impl FnOnce() + Send) {
        self.step(name, expect, action);
        self.stream.wait_until_repaired();
        self.assert_node_rules_work();
    }

    /// A new value each time, so that only a working leader can pass this.
    #[track_caller]
    fn assert_node_rules_work(&self) {
        let value = fastrand::u32(..).to_string();
        let rule = json!({"metadata": {"name": "all"}, "spec": {"labels": {"example.com/round": value}}});
        self.lab.apply(&with_kind("NodeLabelRule", rule).to_string());
        let node = format!("/api/v1/nodes/{}", Node::NAME);
        wait_eq("the node's label", value, || self.lab.get(&node)["metadata"]["labels"]["example.com/round"].take());
    }

    fn install_the_release(&mut self) {
        self.tenant.deploy(&[("Deployment", "older")]);
        self.reconciled_step("Install the released chart", Expect::Gaps, || {
            // The release labels pod templates by default. Today's binary, if it stands in, has to be told.
            let templates = "--set config.owners.podTemplates=true";
            helm(self.lab.helm("install"), &format!("{RELEASED_CHART} {} {templates}", image(RELEASED)));
            self.earmark.wait_for_replicas(RELEASED, 0);
            self.stream.wait_for_admission();
        });
        self.tenant.deploy(&[("Deployment", "web"), ("StatefulSet", "database"), ("DaemonSet", "agent")]);
        self.stream.create_what_is_replaced();
    }

    fn upgrade_and_roll_back(&self) {
        let upgrade = || self.upgrade(&format!("image.tag={CURRENT},config.owners.podTemplates=false"));
        self.reconciled_step("Upgrade to today's chart", Expect::Labelled, upgrade);
        self.lab.create(TEAMS, &with_kind("Team", json!({"metadata": {"name": "discovery"}, "spec": {}})));

        self.reconciled_step("Roll back", Expect::NewWebhooks, || {
            helm(self.lab.helm("rollback"), "");
            self.earmark.wait_for_replicas(RELEASED, 0);
        });
        self.reconciled_step("Upgrade again", Expect::Labelled, upgrade);
        self.assert_the_team_is_kept();
    }

    /// The Team must outlast a rollback, and an uninstall.
    #[track_caller]
    fn assert_the_team_is_kept(&self) {
        self.lab.get(&format!("{TEAMS}/discovery"));
    }

    #[track_caller]
    fn upgrade(&self, values: &str) {
        helm(self.lab.helm("upgrade"), &format!("{CHART} --reset-then-reuse-values --set {values}"));
        self.earmark.wait_for_replicas(CURRENT, 0);
    }

    /// Running replicas get the objects from their watches, and new ones from lists. None may pass the chart's memory limit.
    fn outlast_a_hostile_tenant(&self) {
        const MAPS: &str = "/api/v1/namespaces/hostile/configmaps";
        const TEAM_COUNT: usize = 700;
        let kubectl = |arguments: &str| self.lab.kubectl(arguments).args("--namespace").arg(NAMESPACE).run();
        self.reconciled_step("Outlast a hostile tenant", Expect::Gaps, || {
            tenant::namespace(self.lab, "hostile");
            let annotations = (0..30).map(hostile::forged_ledger).chain((0..300).map(hostile::dashboard));
            for (number, annotations) in annotations.enumerate() {
                let metadata = json!({"name": format!("map-{number:03}"), "annotations": annotations});
                self.lab.create(MAPS, &json!({"metadata": metadata}));
            }
            for number in 0..TEAM_COUNT {
                let mut team = hostile::team(number);
                team["metadata"]["labels"] = json!({"hostile": "true"});
                self.lab.create(TEAMS, &team);
            }
            let last = format!("{TEAMS}/team-{}", TEAM_COUNT - 1);
            wait_until("the last Team has a status", || self.lab.get(&last)["status"].is_object());
            self.earmark.wait_for_replicas(CURRENT, 0);

            kubectl("rollout restart deployment/earmark");
            kubectl("rollout status deployment/earmark --timeout=5m");
            self.earmark.wait_for_replicas(CURRENT, 0);
            self.lab.patch("/api/v1/namespaces/hostile", &json!({"metadata": {"labels": {TEAM_LABEL: "other"}}}));
            let team_of = |map: &str| self.lab.get(&format!("{MAPS}/{map}"))["metadata"]["labels"][TEAM_LABEL].take();
            wait_eq("the last ConfigMap's team", "other", || team_of("map-329"));
            assert!(team_of("map-000").is_null(), "an object with a forged ledger was labelled");
            self.earmark.wait_for_replicas(CURRENT, 0);

            kubectl(&format!("delete --raw {MAPS}"));
            kubectl(&format!("delete --raw {TEAMS}?labelSelector=hostile"));
        });
    }

    fn change_the_configuration(&self) {
        self.reconciled_step("Change the configuration", Expect::Labelled, || {
            self.upgrade("config.owners.warnUnowned=true");
        });
    }

    fn lose_replicas(&self, node: &Node) {
        self.reconciled_step("Evict the leader", Expect::Labelled, || {
            let (leader, start) = (self.earmark.leader(), Instant::now());
            wait_eq("the answer to an eviction", 201, || self.earmark.evict(&leader));
            wait_until("the evicted replica stops listening", || !installation::listens(&leader));
            // A lower bound, which a slow machine cannot break.
            let listened = start.elapsed();
            assert!(listened >= ROUTES_LAG, "the evicted replica listened for only {listened:?}");
            self.earmark.wait_for_replicas(CURRENT, 0);
        });
        // Until the kubelet notices, the Service sends some calls to the dead container. The API server tries no other.
        self.reconciled_step("Kill the leader", Expect::Gaps, || {
            node.kill_container(&self.earmark.leader());
            self.earmark.wait_for_replicas(CURRENT, 1);
        });
    }

    fn uninstall(&self, name: &str, command: Run) {
        self.step(name, Expect::Gaps, || {
            helm(command, "");
            self.earmark.wait_until_gone();
        });
    }

    /// Without a webhook every write is missed, and the reconciler has to repair it under the profile's policy.
    fn install_restricted(&self) {
        self.reconciled_step("Install the restricted profile", Expect::Gaps, || {
            helm(self.lab.helm("install"), &format!("{CHART} {} --set profile=restricted", image(CURRENT)));
            self.earmark.wait_for_replicas(CURRENT, 0);
        });
        let thief = format!("--as system:serviceaccount:{NAMESPACE}:earmark --dry-run=server");
        let refusal = self.lab.kubectl(&format!("-n shop set image deployment/web *=other {thief}")).fails();
        assert!(refusal.contains("Earmark may not change spec"), "{refusal}");
    }

    /// With no reconciler, only the CronJob can label what was written while Earmark was away.
    fn install_with_backfill(&self) {
        self.step("Install today's chart with Helm 3", Expect::Gaps, || {
            let values = "--set config.owners.reconcile=false,backfill.enabled=true";
            // Its own schedule could start it too early.
            let never = "backfill.schedule=0 0 31 2 *";
            helm(self.lab.helm3("install --set").arg(never), &format!("{CHART} {} {values}", image(CURRENT)));
            self.earmark.wait_for_replicas(CURRENT, 0);
            self.stream.wait_for_admission();
        });
        let mut left = self.stream.unlabelled();
        assert!(!left.is_empty(), "there is nothing for the backfill to do");
        self.step("Run the backfill CronJob", Expect::Labelled, || {
            self.lab.kubectl(&format!("create job now --from=cronjob/earmark-backfill --namespace {NAMESPACE}")).run();
            let status = wait_for("the Job ends", || {
                let status = self.lab.get(&format!("/apis/batch/v1/namespaces/{NAMESPACE}/jobs/now"))["status"].take();
                if status["succeeded"] == 1 || status["failed"] == 1 { Ok(status) } else { Err(status) }
            });
            assert_eq!(status["succeeded"], 1, "the backfill failed: {status}");
        });
        let unlabelled = self.stream.unlabelled();
        left.retain(|name| unlabelled.contains(name));
        assert_eq!(left, [""; 0], "the backfill left objects without an owner");
        self.assert_the_team_is_kept();
    }
}
