//! A cluster with the Team CRD, no Team, and one namespace to label. There is no controller manager.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use earmark_lab::{Earmark, EarmarkBuilder, Lab, Run, wait_eq, wait_for, wait_until};
use serde_json::{Value, json};

use crate::{BINARY, TEAMS};

pub const GROUP: &str = "ccloud/support-group";
pub const COST: &str = "cost-center";
const NODES: &str = "/api/v1/nodes";

/// Teams are the whole cluster's, so the tests take turns.
static LAB: LazyLock<Mutex<Lab>> = LazyLock::new(|| Mutex::new(Lab::builder().without_controller_manager().start()));

pub struct Scene {
    pub lab: MutexGuard<'static, Lab>,
    pub namespace: &'static str,
    owners: &'static str,
}

impl Scene {
    /// `owners` has further keys for that section of the configuration.
    pub fn new(namespace: &'static str, owners: &'static str) -> Self {
        let lab = LAB.lock().unwrap_or_else(PoisonError::into_inner);
        if lab.find(TEAMS).is_none() {
            install_crds(&lab);
        }
        lab.delete(TEAMS);
        lab.delete(NODES);
        lab.namespace(namespace);
        Self { lab, namespace, owners }
    }

    fn config(&self) -> String {
        let Self { namespace, owners, .. } = self;
        let grace = if owners.contains("grace:") { "" } else { "grace: 0s, " };
        format!("owners: {{namespaces: [{namespace}], inherit: [{COST}], {grace}{owners}}}")
    }

    pub fn server(&self) -> EarmarkBuilder {
        self.lab.earmark(BINARY).config(&self.config()).namespaces(&[self.namespace])
    }

    pub fn command(&self, args: &str) -> Run {
        self.configured(self.lab.earmark_command(BINARY, args))
    }

    pub fn configured(&self, command: Run) -> Run {
        command.args("-n").arg(self.namespace).arg("--config").arg(self.lab.file("config.yaml", self.config()))
    }

    /// Creates a Team, or replaces its spec.
    pub fn team(&self, name: &str, spec: &Value) {
        let (path, mut team) = (format!("{TEAMS}/{name}"), team(name, spec));
        // The leader may write a status in between.
        wait_for("the Team is stored", || {
            let stored = self.lab.find(&path).unwrap_or_default();
            team["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
            let (method, path) = if stored.is_null() { ("POST", TEAMS) } else { ("PUT", &*path) };
            let reply = self.lab.request(method, path, &team);
            if reply.is_success() { Ok(()) } else { Err(reply.body) }
        });
    }

    /// Returns its path.
    pub fn deployment(&self, metadata: &Value) -> String {
        let collection = format!("/apis/apps/v1/namespaces/{}/deployments", self.namespace);
        let pod =
            json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "a", "image": "none"}]}});
        let spec = json!({"selector": {"matchLabels": {"app": "web"}}, "template": pod});
        self.lab.create(&collection, &json!({"metadata": metadata, "spec": spec}));
        format!("{collection}/{}", metadata["name"].as_str().unwrap())
    }

    /// A node that is named after its pool. Returns its path.
    pub fn node(&self, pool: &str) -> String {
        self.lab.create(NODES, &json!({"metadata": {"name": pool, "labels": {"agentpool": pool}}}));
        format!("{NODES}/{pool}")
    }

    pub fn owner(&self, path: &str) -> String {
        owner(&self.lab.get(path))
    }

    #[track_caller]
    pub fn wait_owner(&self, path: &str, expected: &str) {
        wait_eq(path, expected, || self.owner(path));
    }

    /// Waits until the status of the Team's present spec has `part`, and returns it as `reason: message`.
    #[track_caller]
    pub fn wait_status(&self, name: &str, part: &str) -> String {
        wait_for(&format!("the status of {name} has {part:?}"), || {
            let team = self.lab.get(&format!("{TEAMS}/{name}"));
            let ready = &team["status"]["conditions"][0];
            let text = ["reason", "message"].map(|field| ready[field].as_str().unwrap_or_default()).join(": ");
            let is_current = ready["observedGeneration"] == team["metadata"]["generation"];
            if is_current && text.contains(part) { Ok(text) } else { Err(team["status"].clone()) }
        })
    }

    /// Returns when the server has worked off all that it knew of at the call. An object of its own shows that.
    pub fn settle(&self, server: &Earmark) {
        let collection = format!("/api/v1/namespaces/{}/configmaps", self.namespace);
        let metadata = json!({"generateName": "witness-", "annotations": {"earmark.dev/ignore": "true"}});
        let mut witness = self.lab.create(&collection, &json!({"metadata": metadata}));
        let name = witness["metadata"]["name"].take();
        let owner = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": witness["metadata"]["uid"]}]);
        let child =
            self.lab.create(&collection, &json!({"metadata": {"generateName": "child-", "ownerReferences": owner}}));
        let path = |name: &Value| format!("{collection}/{}", name.as_str().unwrap());
        self.lab.patch(&path(&name), &json!({"metadata": {"labels": {GROUP: "witness"}}}));
        self.wait_owner(&path(&child["metadata"]["name"]), "witness/");
        wait_until("the queues are empty", || server.metrics().count("earmark_queue_depth", &[]) == 0);
    }
}

pub fn install_crds(lab: &Lab) {
    lab.apply(&lab.earmark_command(BINARY, "crds").run());
    lab.wait_for_crds();
}

pub fn team(name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "earmark.dev/v1", "kind": "Team", "metadata": {"name": name}, "spec": spec})
}

/// `team/cost centre`.
pub fn owner(object: &Value) -> String {
    [GROUP, COST].map(|key| object["metadata"]["labels"][key].as_str().unwrap_or_default()).join("/")
}
