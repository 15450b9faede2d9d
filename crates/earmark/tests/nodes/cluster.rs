//! A lab with the CRDs and a server, and short ways to say what users do in it.

use std::{
    ops::Deref,
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use earmark_cluster::crd;
use earmark_core::node::RuleKind;
use earmark_lab::{Earmark, Lab, Webhooks, wait_eq, wait_for, wait_until};
use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
pub const NODES: &str = "/api/v1/nodes";
pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const LEDGER: &str = "earmark.dev/applied-node";
pub const MANAGED: &str = "nodepool.banzaicloud.io/managed-labels";
pub const CONFIG: &str = "writesPerSecond: 500\nowners: {enabled: false}\n";

/// For the tests whose rules match only their own nodes.
pub fn shared() -> &'static Cluster {
    static SHARED: LazyLock<(Cluster, Earmark)> = LazyLock::new(|| {
        let cluster = Cluster::with(&RuleKind::ALL);
        let server = cluster.serve(CONFIG);
        (cluster, server)
    });
    &SHARED.0
}

pub struct Cluster(Lab);

impl Deref for Cluster {
    type Target = Lab;

    fn deref(&self) -> &Lab {
        &self.0
    }
}

pub fn path(kind: RuleKind, name: &str) -> String {
    crd::resource(kind).object("default", name)
}

pub fn manifest(kind: RuleKind, name: &str, spec: &Value) -> Value {
    let api_version = crd::resource(kind).api_version();
    json!({"apiVersion": api_version, "kind": kind.name(), "metadata": {"name": name}, "spec": spec})
}

pub fn node(name: &str, labels: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
}

/// A node's taints as `key=value:effect`, but for the one that every new node gets.
pub fn taints(node: &Value) -> Vec<String> {
    let all = node["spec"]["taints"].as_array().into_iter().flatten();
    let text = |taint: &Value, field: &str| taint[field].as_str().unwrap_or_default().to_owned();
    all.filter(|taint| taint["key"] != "node.kubernetes.io/not-ready")
        .map(|taint| format!("{}={}:{}", text(taint, "key"), text(taint, "value"), text(taint, "effect")))
        .collect()
}

impl Cluster {
    pub fn with(kinds: &[RuleKind]) -> Self {
        let cluster = Self(Lab::builder().without_controller_manager().start());
        cluster.install(kinds);
        cluster
    }

    pub fn serve(&self, config: &str) -> Earmark {
        self.earmark(BINARY).config(config).webhooks(Webhooks::Nodes).start()
    }

    pub fn install(&self, kinds: &[RuleKind]) {
        for definition in crd::definitions() {
            if kinds.iter().any(|kind| definition["spec"]["names"]["kind"] == kind.name()) {
                self.create(CRDS, &definition);
            }
        }
        for kind in kinds {
            wait_until("the kind is served", || self.find(&crd::resource(*kind).collection("")).is_some());
        }
    }

    pub fn uninstall(&self, kind: RuleKind) {
        let definition = format!("{CRDS}/{}", crd::resource(kind));
        self.delete(&definition);
        wait_until("the CRD is gone", || self.find(&definition).is_none());
    }

    /// Creates a rule, in `default` if it has a namespace, or replaces its spec.
    pub fn set(&self, kind: RuleKind, name: &str, spec: &Value) {
        if self.find(&path(kind, name)).is_some() {
            self.patch(&path(kind, name), &json!([{"op": "replace", "path": "/spec", "value": spec}]));
        } else {
            self.create(&crd::resource(kind).collection("default"), &manifest(kind, name, spec));
        }
    }

    pub fn add_node(&self, name: &str, labels: &Value) -> Value {
        self.create(NODES, &node(name, labels))
    }

    pub fn node(&self, name: &str) -> Value {
        self.get(&format!("{NODES}/{name}"))
    }

    pub fn edit_node(&self, name: &str, patch: &Value) {
        self.patch(&format!("{NODES}/{name}"), patch);
    }

    /// Without the marks of [`Self::replan`].
    pub fn labels(&self, name: &str) -> Value {
        let node = self.node(name);
        let labels = node["metadata"]["labels"].as_object().into_iter().flatten();
        labels.filter(|(key, _)| *key != "replanned").map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    #[track_caller]
    pub fn wait_labels(&self, name: &str, expected: &Value) {
        wait_eq(&format!("the labels of {name}"), expected.clone(), || self.labels(name));
    }

    /// Returns when the node has been patched anew. One patch does all that is due, so what is there now stays.
    #[track_caller]
    pub fn replan(&self, name: &str, by: RuleKind) {
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed).to_string();
        let mut spec = match by {
            RuleKind::Labels => json!({"nodeNamePatterns": [name]}),
            _ => json!({"match": {"names": [name]}}),
        };
        spec["labels"] = json!({"replanned": serial});
        self.set(by, &format!("replan-{name}"), &spec);
        wait_until("the node is planned again", || self.node(name)["metadata"]["labels"]["replanned"] == serial);
    }

    /// Waits for a Warning on the object `name`, and returns its message.
    #[track_caller]
    pub fn warning(&self, name: &str, reason: &str) -> String {
        let events = format!("/api/v1/events?fieldSelector=involvedObject.name={name},reason={reason},type=Warning");
        wait_for(&format!("{name} has the Event {reason}"), || {
            self.list(&events).pop().map(|event| event["message"].as_str().unwrap().to_owned()).ok_or(())
        })
    }

    /// Waits until a `NodeLabelRule`'s present generation has this reason and count, and returns the message.
    #[track_caller]
    pub fn status(&self, name: &str, reason: &str, matched: usize) -> String {
        wait_for(&format!("{name} is {reason} on {matched} nodes"), || {
            let rule = self.get(&path(RuleKind::NodeLabelRule, name));
            let (status, ready) = (&rule["status"], &rule["status"]["conditions"][0]);
            let is_so = status["observedGeneration"] == rule["metadata"]["generation"]
                && status["matchedNodes"] == matched
                && ready["reason"] == reason
                && ready["status"] == if reason == "Valid" { "True" } else { "False" };
            if is_so { Ok(ready["message"].as_str().unwrap().to_owned()) } else { Err(status.clone()) }
        })
    }
}
