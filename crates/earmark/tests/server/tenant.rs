//! A namespace with an Earmark of its own, so that tests can share a lab.

use std::sync::LazyLock;

use earmark_lab::{EarmarkBuilder, Lab, User, wait_eq};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
pub const GROUP: &str = "ccloud/support-group";
pub const WEBHOOK_CONFIGURATIONS: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations";

pub static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::builder().without_controller_manager().start());

pub struct Tenant {
    pub lab: Lab,
    pub name: &'static str,
}

impl Tenant {
    pub fn new(name: &'static str) -> Self {
        Self::in_lab(&LAB, name)
    }

    pub fn in_lab(lab: &Lab, name: &'static str) -> Self {
        lab.namespace(name);
        Self { lab: lab.clone(), name }
    }

    /// Gives everything in the namespace to `group`.
    pub fn config(&self, group: &str) -> String {
        format!(
            "nodes: {{enabled: false}}\nowners:\n  namespaces: [{0}]\n  rules: [{{namespace: {0}, supportGroup: {group}}}]\n",
            self.name
        )
    }

    /// An Earmark that gives everything in the namespace to `blue`, and keeps its Lease and Secret there too.
    pub fn earmark(&self) -> EarmarkBuilder {
        self.lab.earmark(BINARY).config(&self.config("blue")).namespaces(&[self.name]).env("POD_NAMESPACE", self.name)
    }

    pub fn path(&self, plural: &str) -> String {
        format!("/api/v1/namespaces/{}/{plural}", self.name)
    }

    /// Creates a ConfigMap, and returns the group that admission gave it. A refused write fails the test.
    pub fn create(&self, name: &str) -> Value {
        group_of(&self.lab.create(&self.path("configmaps"), &json!({"metadata": {"name": name}})))
    }

    /// The group that admission would give a ConfigMap now.
    pub fn admitted_group(&self) -> Value {
        group_of(&self.lab.create(&self.path("configmaps?dryRun=All"), &json!({"metadata": {"name": "probe"}})))
    }

    pub fn group(&self, name: &str) -> Value {
        group_of(&self.lab.get(&self.path(&format!("configmaps/{name}"))))
    }

    #[track_caller]
    pub fn wait_group(&self, name: &str, group: &str) {
        wait_eq(&format!("the group of {name}"), group, || self.group(name));
    }

    /// A user of the same name with these cluster-wide RBAC rules alone.
    pub fn user_with(&self, rules: &Value) -> User {
        let (rbac, metadata) = ("/apis/rbac.authorization.k8s.io/v1", json!({"name": self.name}));
        self.lab.create(&format!("{rbac}/clusterroles"), &json!({"metadata": metadata, "rules": rules}));
        let binding = json!({
            "metadata": metadata,
            "roleRef": {"kind": "ClusterRole", "name": self.name},
            "subjects": [{"kind": "User", "name": self.name}],
        });
        self.lab.create(&format!("{rbac}/clusterrolebindings"), &binding);
        self.lab.user(self.name)
    }
}

pub fn group_of(object: &Value) -> Value {
    object["metadata"]["labels"][GROUP].clone()
}
