//! The lab with its Earmark, and what is checked there.

use std::collections::{BTreeMap, BTreeSet};

use earmark_lab::{Audit, Earmark, Lab, Webhooks, wait_eq, wait_for};
use serde_json::{Value, json};

use crate::model::{App, Model};

const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
pub const NAMESPACE: &str = "shop";
pub const GROUP: &str = "ccloud/support-group";
const SERVICE: &str = "ccloud/service";

const CORE: [&str; 5] = ["pods", "services", "serviceaccounts", "configmaps", "persistentvolumeclaims"];
const APPS: [&str; 4] = ["deployments", "replicasets", "statefulsets", "controllerrevisions"];

pub fn collection(kind: &str) -> String {
    let api = match kind {
        "cronjobs" => "apis/batch/v1",
        "widgets" => "apis/example.com/v1",
        _ if APPS.contains(&kind) => "apis/apps/v1",
        _ => "api/v1",
    };
    format!("/{api}/namespaces/{NAMESPACE}/{kind}")
}

fn text<'a>(object: &'a Value, field: &str) -> &'a str {
    object["metadata"][field].as_str().unwrap()
}

pub struct Cluster {
    /// The replica that the API server calls.
    pub earmark: Earmark,
    pub second: Earmark,
    pub lab: Lab,
    audit: Audit,
    /// The UIDs of each application's Pods, when a step last had reason to change them.
    pods: BTreeMap<&'static str, BTreeSet<String>>,
}

impl Cluster {
    pub fn start(model: &Model) -> Self {
        let lab = Lab::start();
        lab.namespace(NAMESPACE);
        lab.apply(&lab.earmark_command(BINARY, "crds").run());
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let widgets = json!({"metadata": {"name": "widgets.example.com"}, "spec": {
            "group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        }});
        lab.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &widgets);
        lab.wait_for_crds();
        lab.apply(&model.team_objects().to_string());
        let replica = || lab.earmark(BINARY).config(&model.config()).args("--leader-elect");
        let (earmark, second) = (replica().start(), replica().webhooks(Webhooks::None).start());
        Self { earmark, second, audit: lab.audit(), lab, pods: BTreeMap::new() }
    }

    pub fn configure(&self, model: &Model) {
        for replica in [&self.earmark, &self.second] {
            replica.write_config(&model.config());
        }
    }

    /// What an operator does at each sync: it applies a Deployment that has all its resource's labels, in the template too.
    pub fn operate(&self, widget: &Value, mut deployment: Value) {
        for (key, value) in widget["metadata"]["labels"].as_object().into_iter().flatten() {
            deployment["metadata"]["labels"][key] = value.clone();
            deployment["spec"]["template"]["metadata"]["labels"][key] = value.clone();
        }
        deployment["metadata"]["ownerReferences"] = json!([{
            "apiVersion": "example.com/v1", "kind": "Widget", "name": text(widget, "name"), "uid": text(widget, "uid"),
            "controller": true,
        }]);
        let apply = format!("-n {NAMESPACE} apply --server-side --force-conflicts --field-manager=operator -f -");
        self.lab.kubectl(&apply).stdin(deployment.to_string()).run();
    }

    /// Takes all that Earmark wrote off the cluster, and labels it afresh. The servers must be down.
    pub fn label_afresh(&self, model: &Model) {
        let config = self.lab.file("churn.yaml", model.config());
        for command in ["remove --yes", "backfill"] {
            self.lab.earmark_command(BINARY, command).arg("--config").arg(&config).run();
        }
    }

    fn objects(&self, kind: &str, app: &str) -> Vec<Value> {
        let mut objects = self.lab.list(&collection(kind));
        objects.retain(|object| text(object, "name").contains(app));
        objects
    }

    fn pod_uids(&self, app: &str) -> BTreeSet<String> {
        self.objects("pods", app).iter().map(|pod| text(pod, "uid").to_owned()).collect()
    }

    pub fn pod_names(&self, app: &App) -> Vec<String> {
        self.objects("pods", app.name).iter().map(|pod| text(pod, "name").to_owned()).collect()
    }

    /// Waits for the controllers, and takes the Pods that there are then as those that must stay.
    pub fn accept_pods(&mut self, app: &App) {
        let databases = usize::from(app.is_release() && app.replicas.is_some());
        let expected = [app.replicas.unwrap_or(0) + databases, usize::from(app.replicas.is_some()), databases];
        wait_eq(&format!("the count of Pods, ReplicaSets and revisions of {}", app.name), expected, || {
            ["pods", "replicasets", "controllerrevisions"].map(|kind| self.objects(kind, app.name).len())
        });
        self.pods.insert(app.name, self.pod_uids(app.name));
    }

    pub fn wait_adopted(&self, app: &App) {
        wait_eq(&format!("the count of orphans of {}", app.name), 0, || {
            let children = ["pods", "replicasets", "controllerrevisions"]
                .into_iter()
                .flat_map(|kind| self.objects(kind, app.name));
            children.filter(|child| child["metadata"]["ownerReferences"].is_null()).count()
        });
    }

    pub fn assert_pods_stayed(&self, app: &str) {
        assert_eq!(self.pod_uids(app), self.pods.get(app).cloned().unwrap_or_default(), "{app}");
        // Pods never get ready here, so a rollout would show in its revision and go no further.
        for kind in ["replicasets", "controllerrevisions"] {
            assert!(self.objects(kind, app).len() <= 1, "{app} has several {kind}");
        }
    }

    pub fn assert_no_pod_was_replaced(&self) {
        assert!(self.pods.values().any(|pods| !pods.is_empty()), "nothing runs");
        self.pods.keys().for_each(|app| self.assert_pods_stayed(app));
    }

    pub fn wait_for_labels(&self, model: &Model) {
        wait_for("the labels are the model's", || {
            let mut wrong = Vec::new();
            for kind in CORE.into_iter().chain(APPS).chain(["cronjobs"]) {
                for object in self.lab.list(&collection(kind)) {
                    let (name, metadata) = (text(&object, "name"), &object["metadata"]);
                    let found = [GROUP, SERVICE].map(|key| metadata["labels"][key].as_str().unwrap_or_default());
                    let expected = model.owner(kind, name);
                    if found != expected {
                        let annotations = &metadata["annotations"];
                        wrong.push(format!("{kind}/{name}: {found:?}, not {expected:?}; {annotations}"));
                    }
                }
            }
            if wrong.is_empty() { Ok(()) } else { Err(wrong) }
        });
    }

    pub fn wait_until_backfill_wants_nothing(&self, model: &Model) {
        let config = self.lab.file("churn.yaml", model.config());
        wait_for("a fresh backfill wants nothing", || {
            let command = self.lab.earmark_command(BINARY, "backfill --dry-run -o json --config");
            let outcome = command.arg(&config).json();
            assert!(outcome["totals"]["total"].as_u64() > Some(0), "{outcome:#}");
            let counts = ["added", "changed", "removed", "recorded", "failed"];
            if counts.iter().all(|count| outcome["totals"][count] == 0) { Ok(()) } else { Err(outcome) }
        });
    }

    pub fn assert_nothing_was_refused(&self) {
        let mut refused = self.audit.refused_writes_except("earmark");
        refused.retain(|call| call.namespace == NAMESPACE);
        assert!(refused.is_empty(), "{refused:#?}");
    }
}
