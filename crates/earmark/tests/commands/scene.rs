//! A cluster with no installation yet, and one namespace to label.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use earmark_lab::{Lab, Run, User, wait_until};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::BINARY;

pub const BINDINGS: &str = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";

/// An installation is the whole cluster's, so the tests take turns.
static LAB: LazyLock<Mutex<Lab>> = LazyLock::new(|| Mutex::new(start_lab()));

pub fn start_lab() -> Lab {
    Lab::builder().without_controller_manager().start()
}

pub struct Scene {
    pub lab: MutexGuard<'static, Lab>,
    pub namespace: &'static str,
}

impl Scene {
    /// The namespace holds the ConfigMap `app`.
    pub fn new(namespace: &'static str) -> Self {
        let scene = Self { lab: LAB.lock().unwrap_or_else(PoisonError::into_inner), namespace };
        scene.uninstall();
        scene.lab.namespace(namespace);
        scene.config_map("app", &json!({}));
        scene
    }

    pub fn uninstall(&self) {
        self.lab.delete(&format!("{BINDINGS}?labelSelector=app.kubernetes.io/name=earmark"));
    }

    pub fn config_map(&self, name: &str, labels: &Value) {
        let path = format!("/api/v1/namespaces/{}/configmaps", self.namespace);
        self.lab.create(&path, &json!({"metadata": {"name": name, "labels": labels}}));
    }

    /// The labels of a ConfigMap, or null.
    pub fn labels(&self, name: &str) -> Value {
        self.lab.get(&format!("/api/v1/namespaces/{}/configmaps/{name}", self.namespace))["metadata"]["labels"].take()
    }

    /// A command on the namespace, as the administrator `earmark` and with no configuration.
    pub fn earmark(&self, args: &str) -> Run {
        self.as_user(self.lab.earmark_user(), args)
    }

    pub fn as_user(&self, user: &User, args: &str) -> Run {
        let (command, rest) = args.split_once(' ').unwrap_or((args, ""));
        let scope = if matches!(command, "backfill" | "remove") { "--cluster-level-apis=false" } else { "" };
        user.command(BINARY, &format!("{command} -n {} {scope} {rest}", self.namespace))
    }

    /// A user who may do anything in the namespace, and read namespaces.
    pub fn tenant(&self) -> User {
        let (name, user) = (self.namespace, self.lab.user(self.namespace));
        self.lab.kubectl(&format!("create clusterrole {name} --verb get,list,watch --resource namespaces")).run();
        self.lab.kubectl(&format!("create clusterrolebinding {name} --clusterrole {name} --user {name}")).run();
        self.lab
            .kubectl(&format!("-n {name} create rolebinding tenant --clusterrole cluster-admin --user {name}"))
            .run();
        wait_readable(&user, "/api/v1/namespaces");
        wait_readable(&user, &format!("/api/v1/namespaces/{name}/configmaps"));
        user
    }

    /// A configuration that gives the namespace to `team`, under the label `key`.
    pub fn config(&self, key: &str, team: &str) -> Value {
        json!({"owners": {"labels": {"group": key}, "rules": [{"namespace": self.namespace, "supportGroup": team}]}})
    }
}

pub fn wait_readable(user: &User, path: &str) {
    wait_until(&format!("{path} may be read"), || user.request("GET", path, &Value::Null).is_success());
}

/// The chart's server and its rights. No kubelet runs the server, so the webhooks are left out.
pub fn render(lab: &Lab, release: &str, namespace: &str, values: &Value) -> String {
    render_chart(lab, "charts/earmark", release, namespace, values)
}

pub fn render_chart(lab: &Lab, chart: &str, release: &str, namespace: &str, values: &Value) -> String {
    let readers = values.get("readers").map(|_| "readers");
    let mut helm = lab.helm(&format!("template {release} {chart} -n {namespace} --values -"));
    for template in ["configmap", "deployment", "rbac", "service-account"].into_iter().chain(readers) {
        helm = helm.args(&format!("--show-only templates/{template}.yaml"));
    }
    helm.current_dir(root()).stdin(values.to_string()).run()
}

/// Does for the Deployment at `path` what its controller would.
pub fn set_ready(lab: &Lab, path: &str, replicas: u8) {
    lab.patch(&format!("{path}/status"), &json!({"status": {"replicas": replicas, "readyReplicas": replicas}}));
}

/// Installs the release `earmark`, and returns the path of its Deployment.
pub fn install(lab: &Lab, namespace: &str, values: &Value) -> String {
    lab.namespace(namespace);
    lab.apply(&render(lab, "earmark", namespace, values));
    format!("/apis/apps/v1/namespaces/{namespace}/deployments/earmark")
}
