//! What people do to a cluster, and what happens to Earmark meanwhile.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, GROUP, NAMESPACE, collection},
    model::{App, Model, Source},
};

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/shop");

pub struct Churn {
    pub cluster: Cluster,
    pub model: Model,
    random: Rng,
    is_up: bool,
}

impl Churn {
    pub fn start(seed: u64) -> Self {
        let model = Model::new();
        let churn = Self { cluster: Cluster::start(&model), model, random: Rng::with_seed(seed), is_up: true };
        churn.label_namespace();
        for app in churn.model.apps.iter().filter(|app| app.source == Source::ConfigMap) {
            churn.cluster.lab.create(&collection("configmaps"), &owner_config_map(app));
        }
        churn
    }

    /// Brings Earmark up, and waits until the cluster is as the model says.
    pub fn settle(&mut self) {
        self.revive();
        self.cluster.wait_for_labels(&self.model);
    }

    fn revive(&mut self) {
        if !std::mem::replace(&mut self.is_up, true) {
            println!("start Earmark");
            self.cluster.earmark.restart();
        }
    }

    /// Installs all that is missing, so that nothing is an orphan.
    pub fn install_all(&mut self) {
        for index in 0..self.model.apps.len() {
            let mut app = self.model.apps[index].clone();
            if app.replicas.is_none() {
                self.scale(&mut app);
                self.model.apps[index] = app;
            }
        }
    }

    pub fn disturb_earmark(&mut self) {
        match (self.is_up, self.random.u8(..24)) {
            (_, 20..) => {
                println!("restart the second replica");
                self.cluster.second.stop();
                self.cluster.second.restart();
            }
            (true, 0) => {
                println!("stop Earmark");
                self.cluster.earmark.stop();
                self.is_up = false;
            }
            (true, 1..=2) => {
                println!("kill Earmark");
                self.cluster.earmark.kill();
                self.is_up = false;
            }
            (false, ..6) => self.revive(),
            _ => {}
        }
    }

    pub fn change_something(&mut self) {
        let team = self.random.choice(&self.model.teams).unwrap().clone();
        let (index, roll) = (self.random.usize(..self.model.apps.len()), self.random.u8(..31));
        let mut app = self.model.apps[index].clone();
        self.cluster.assert_pods_stayed(app.name);
        match roll {
            0 => {
                println!("rename {team}");
                self.model.rename(&team);
                self.apply_teams();
                self.cluster.configure(&self.model);
            }
            1..=2 => {
                self.model.namespace_team = (roll == 1).then_some(team);
                println!("give the namespace to {:?}", self.model.namespace_team);
                self.label_namespace();
            }
            20..=21 => self.edit_rules(team),
            26 => self.restore_teams(),
            _ if app.replicas.is_none() || roll < 6 => self.scale(&mut app),
            6..=12 => {
                println!("give {} to {team}", app.name);
                self.model.apps[index].team.clone_from(&team);
                app.team = team;
                self.state_team(&app);
            }
            13..=14 => self.delete_pod(&app),
            15..=16 => self.drop_labels(&app),
            17..=18 => self.remove(&mut app),
            22..=24 => self.recreate(&app),
            27..=29 => self.drop_ledger(&app),
            _ => self.settle(),
        }
        self.model.apps[index] = app;
        for app in self.model.apps.iter().filter(|app| app.source == Source::Operator && app.replicas.is_some()) {
            self.operate(app);
        }
    }

    fn operate(&self, app: &App) {
        self.cluster.operate(&self.cluster.lab.get(&widget(app)), deployment(app));
    }

    fn apply_teams(&self) {
        self.cluster.lab.apply(&self.model.team_objects().to_string());
    }

    /// Deletes every Team, starts a replica without them, and brings them back.
    fn restore_teams(&mut self) {
        println!("delete and restore the Teams");
        self.cluster.lab.kubectl("delete teams --all").run();
        self.cluster.second.stop();
        self.cluster.second.restart();
        self.apply_teams();
    }

    /// An update that keeps every label and drops the annotations, while the leader may be changing.
    fn drop_ledger(&mut self, app: &App) {
        self.revive();
        println!("drop a ledger of {} during a failover", app.name);
        self.cluster.second.stop();
        let pod = self.random.choice(self.cluster.pod_names(app)).unwrap();
        self.cluster.lab.patch(&format!("{}/{pod}", collection("pods")), &json!({"metadata": {"annotations": null}}));
        self.cluster.second.restart();
    }

    /// Adds rules that match too much, or reverts them.
    fn edit_rules(&mut self, team: String) {
        self.model.greedy = self.model.greedy.is_none().then_some(team);
        println!("set the greedy rules to {:?}", self.model.greedy);
        self.cluster.configure(&self.model);
    }

    fn label_namespace(&self) {
        let metadata = json!({"name": NAMESPACE, "labels": {GROUP: self.model.namespace_team}});
        if self.model.namespace_team.is_none() {
            self.cluster.lab.patch(&format!("/api/v1/namespaces/{NAMESPACE}"), &json!({"metadata": metadata}));
            return;
        }
        // A patch would change nothing, and so leave no trace, if a rule had just given the namespace this very team.
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        self.cluster.lab.kubectl("apply --server-side --force-conflicts -f -").stdin(namespace.to_string()).run();
    }

    fn helm_upgrade(&self, app: &App) {
        let replicas = app.replicas.unwrap();
        let mut args = format!("-n {NAMESPACE} upgrade --install --set web.replicas={replicas}");
        if app.source == Source::Values {
            args = format!("{args} --set global.greenhouse.ownedBy={}", app.team);
        }
        self.cluster.lab.helm(&args).arg(app.name).arg(CHART).run();
    }

    /// Installs the application if need be.
    fn scale(&mut self, app: &mut App) {
        let replicas = self.random.usize(1..=3);
        let exists = app.replicas.replace(replicas).is_some();
        println!("{} {} with {replicas} replicas", if exists { "scale" } else { "install" }, app.name);
        if app.is_release() {
            self.helm_upgrade(app);
        } else if app.source == Source::Operator {
            if !exists {
                let metadata = json!({"name": app.name, "labels": {"part-of": "shop"}});
                self.cluster.lab.create(
                    &collection("widgets"),
                    &json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": metadata}),
                );
            }
            self.operate(app);
        } else if exists {
            self.cluster.lab.patch(&path(app), &json!({"spec": {"replicas": replicas}}));
        } else {
            self.create(app);
        }
        self.cluster.accept_pods(app);
    }

    fn create(&self, app: &App) {
        self.cluster
            .lab
            .create(&format!("{}?fieldManager=kubectl-create", collection("deployments")), &deployment(app));
    }

    fn state_team(&self, app: &App) {
        let lab = &self.cluster.lab;
        match app.source {
            Source::Values => self.helm_upgrade(app),
            Source::ConfigMap => {
                let path = format!("{}/owner-of-{}", collection("configmaps"), app.name);
                lab.patch(&path, &owner_config_map(app));
            }
            Source::Rule => self.cluster.configure(&self.model),
            Source::Claim | Source::Operator => self.apply_teams(),
            Source::ByHand | Source::Key | Source::Namespace => {
                lab.patch(&path(app), &json!({"metadata": deployment(app)["metadata"]}));
            }
        }
    }

    fn delete_pod(&mut self, app: &App) {
        println!("delete a Pod of {}", app.name);
        let pod = self.random.choice(self.cluster.pod_names(app)).unwrap();
        self.cluster.lab.delete(&format!("{}/{pod}", collection("pods")));
        self.cluster.accept_pods(app);
    }

    fn drop_labels(&mut self, app: &App) {
        if app.is_release() {
            println!("strip the group from the Service of {}", app.name);
            let service = format!("{}/{}-web", collection("services"), app.name);
            self.cluster.lab.patch(&service, &json!({"metadata": {"labels": {GROUP: null}}}));
        } else if app.source != Source::Operator {
            println!("replace {}", app.name);
            self.cluster.lab.replace(&path(app), &deployment(app));
        }
    }

    /// Deletes a workload without its Pods, and creates it again from its manifest.
    fn recreate(&mut self, app: &App) {
        println!("re-create {} over its Pods", app.name);
        let delete = |workloads: &str| {
            self.cluster.lab.kubectl(&format!("-n {NAMESPACE} delete --cascade=orphan {workloads}")).run()
        };
        if app.is_release() {
            delete(&format!("deployment/{0}-web statefulset/{0}-database", app.name));
            self.helm_upgrade(app);
        } else {
            delete(&format!("deployment/{}", app.name));
            if app.source == Source::Operator { self.operate(app) } else { self.create(app) }
        }
        self.cluster.wait_adopted(app);
        self.cluster.assert_pods_stayed(app.name);
    }

    fn remove(&mut self, app: &mut App) {
        if matches!(app.source, Source::Rule | Source::Claim) && self.model.greedy.is_some() {
            self.edit_rules(String::new());
        }
        // What stays behind keeps the team that it has, which is certain only once all is settled.
        self.settle();
        println!("remove {}", app.name);
        if app.is_release() {
            self.cluster.lab.helm(&format!("-n {NAMESPACE} uninstall {}", app.name)).run();
        } else {
            self.cluster.lab.delete(&if app.source == Source::Operator { widget(app) } else { path(app) });
        }
        (app.replicas, app.last_team) = (None, app.team.clone());
        self.cluster.accept_pods(app);
    }
}

fn path(app: &App) -> String {
    format!("{}/{}", collection("deployments"), app.name)
}

fn widget(app: &App) -> String {
    format!("{}/{}", collection("widgets"), app.name)
}

fn owner_config_map(app: &App) -> Value {
    json!({
        "metadata": {"name": format!("owner-of-{}", app.name)},
        "data": {"support-group": app.team, "service": app.name},
    })
}

fn deployment(app: &App) -> Value {
    let labels = match app.source {
        Source::ByHand => json!({GROUP: app.team}),
        Source::Key => json!({"team": app.team}),
        Source::Operator => json!({}),
        _ => json!({"tier": app.team}),
    };
    let pod = json!({"containers": [{"name": "main", "image": "example.com/main:1"}]});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": app.name, "labels": labels},
        "spec": {
            "replicas": app.replicas,
            "selector": {"matchLabels": {"app": app.name}},
            "template": {"metadata": {"labels": {"app": app.name}}, "spec": pod},
        },
    })
}
