//! What the benchmarks put into a lab.

use std::{
    io::Write,
    sync::atomic::{AtomicUsize, Ordering},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use earmark_lab::Lab;
use serde_json::{Value, json};

pub const GROUP: &str = "ccloud/support-group";
/// The objects of one [`Release::add_application`]: a Deployment, its ReplicaSet, ten Pods, and eight others.
pub const APPLICATION_SIZE: usize = 20;

const CLIENTS: usize = 8;

pub fn in_parallel(count: usize, work: impl Fn(usize) + Sync) {
    let next = AtomicUsize::new(0);
    std::thread::scope(|threads| {
        for _ in 0..CLIENTS {
            threads.spawn(|| {
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                    .take_while(|at| *at < count)
                    .for_each(&work)
            });
        }
    });
}

/// The configuration for owner labels in one namespace, so that the others can be references.
pub fn only_owners_in(namespace: &str) -> Value {
    json!({"nodes": {"enabled": false}, "owners": {"namespaces": [namespace]}})
}

pub struct Release<'a> {
    pub lab: &'a Lab,
    pub namespace: String,
    pub name: String,
}

impl Release<'_> {
    /// Stores a revision whose Secret holds 100 KiB.
    pub fn store(&self, revision: u32, team: &str) {
        let mut random = fastrand::Rng::with_seed(1);
        let manifest: String = std::iter::repeat_with(|| random.alphanumeric()).take(100 << 10).collect();
        let release =
            json!({"name": self.name, "config": {"global": {"greenhouse": {"ownedBy": team}}}, "manifest": manifest});
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        // Writing to memory cannot fail.
        let packed =
            packed.write_all(release.to_string().as_bytes()).and_then(|()| packed.finish()).unwrap_or_default();
        let secret = json!({
            "metadata": {"name": format!("sh.helm.release.v1.{}.v{revision}", self.name)},
            "type": "helm.sh/release.v1",
            "data": {"release": BASE64_STANDARD.encode(BASE64_STANDARD.encode(packed))},
        });
        self.create("api/v1", "secrets", &secret);
    }

    pub fn add_application(&self, name: &str) {
        let pod = self.add_workload(name);
        for _ in 0..10 {
            self.create("api/v1", "pods", &pod);
        }
        for number in 0..4 {
            let metadata = self.metadata(&format!("{name}-{number}"));
            self.create("api/v1", "configmaps", &json!({"metadata": metadata, "data": {"settings": "x".repeat(1024)}}));
            self.create("api/v1", "serviceaccounts", &json!({"metadata": metadata}));
        }
    }

    /// Creates a Deployment and its ReplicaSet, and returns a Pod as that ReplicaSet would ask for.
    pub fn add_workload(&self, name: &str) -> Value {
        let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/instance": self.name, "pod-template-hash": "5d8f7c9b6d"});
        let requests = json!({"requests": {"cpu": "100m", "memory": "128Mi"}});
        let pod = json!({"containers": [{"name": "main", "image": "example.com/main:1.2.3", "resources": requests}]});
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        let child_of = |owner: &Value| {
            let (name, uid) = (&owner["metadata"]["name"], &owner["metadata"]["uid"]);
            let reference = json!({"apiVersion": "apps/v1", "kind": owner["kind"], "name": name, "uid": uid, "controller": true, "blockOwnerDeletion": true});
            json!({"generateName": format!("{}-", name.as_str().unwrap_or_default()), "labels": labels, "ownerReferences": [reference]})
        };
        let deployment =
            self.create("apis/apps/v1", "deployments", &json!({"metadata": self.metadata(name), "spec": spec}));
        let replica_set =
            self.create("apis/apps/v1", "replicasets", &json!({"metadata": child_of(&deployment), "spec": spec}));
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": child_of(&replica_set), "spec": pod})
    }

    pub fn metadata(&self, name: &str) -> Value {
        json!({
            "name": name,
            "labels": {"app.kubernetes.io/managed-by": "Helm", "app.kubernetes.io/instance": self.name, "app.kubernetes.io/name": name},
            "annotations": {"meta.helm.sh/release-name": self.name, "meta.helm.sh/release-namespace": self.namespace},
        })
    }

    /// Generated names collide now and then.
    pub fn create(&self, api: &str, plural: &str, object: &Value) -> Value {
        let path = format!("/{api}/namespaces/{}/{plural}", self.namespace);
        let reply = self.lab.request("POST", &path, object);
        if reply.is_success() { reply.body } else { self.lab.create(&path, object) }
    }
}

/// A release of one workload in a namespace of its own, and a Pod of it that weighs what real ones do.
pub fn sample_pod(lab: &Lab, namespace: &str) -> Value {
    lab.namespace(namespace);
    let release = Release { lab, namespace: namespace.into(), name: "storefront".into() };
    release.store(1, "payments");
    let mut pod = release.add_workload("storefront-web");
    let variables: Vec<_> = (0..8).map(|at| json!({"name": format!("SETTING_NUMBER_{at}"), "value": format!("https://service-{at}.example.com:8443/v1")})).collect();
    let probe = json!({"httpGet": {"path": "/healthz", "port": 8080}});
    pod["metadata"]["annotations"] = json!({"prometheus.io/scrape": "true", "prometheus.io/port": "8080"});
    let container = &mut pod["spec"]["containers"][0];
    (container["env"], container["readinessProbe"], container["ports"]) =
        (json!(variables), probe, json!([{"containerPort": 8080}]));
    pod
}
