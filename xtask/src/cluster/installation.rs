//! Earmark's own Pods, as an administrator sees them.

use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::Duration;

use earmark_lab::{Lab, NAMESPACE, wait_eq, wait_for};
use serde_json::{Value, json};

pub const REPOSITORY: &str = "localhost/earmark";
/// The tags of the two images.
pub const CURRENT: &str = "current";
pub const RELEASED: &str = "released";

const WEBHOOK_PORT: u16 = 9443;
const PODS: &str = "/api/v1/namespaces/earmark-system/pods";

/// The namespace that Earmark is installed in. If a step fails, this prints what is in it.
pub struct Installation<'a>(&'a Lab);

impl<'a> Installation<'a> {
    pub fn prepare(lab: &'a Lab) -> Self {
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        lab.create("/api/v1/namespaces", &json!({"metadata": {"name": NAMESPACE, "labels": labels}}));
        Self(lab)
    }

    pub fn replicas(&self) -> Vec<Value> {
        self.0.list(&format!("{PODS}?labelSelector=app.kubernetes.io/component=server"))
    }

    /// Waits until there are just two Pods, ready and of this image, whose containers were restarted this often in all.
    #[track_caller]
    pub fn wait_for_replicas(&self, tag: &str, restarts: u64) {
        let expected = json!({"image": format!("{REPOSITORY}:{tag}"), "ready": true, "deleted": null});
        wait_eq("the replicas, and their restarts", (vec![expected; 2], restarts), || {
            let pods = self.replicas();
            let container = |pod: &Value, field: &str| pod["status"]["containerStatuses"][0][field].clone();
            let state = |pod: &Value| {
                json!({
                    "image": pod["spec"]["containers"][0]["image"],
                    "ready": container(pod, "ready"),
                    "deleted": pod["metadata"]["deletionTimestamp"],
                })
            };
            let restarts = pods.iter().filter_map(|pod| container(pod, "restartCount").as_u64()).sum::<u64>();
            (pods.iter().map(state).collect::<Vec<_>>(), restarts)
        });
    }

    /// The Pod that holds the Lease.
    #[track_caller]
    pub fn leader(&self) -> Value {
        wait_for("a replica leads", || {
            let lease = self.0.get(&format!("/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/earmark"));
            let holder = lease["spec"]["holderIdentity"].as_str().unwrap_or_default();
            self.replicas().into_iter().find(|pod| holder.starts_with(name(pod))).ok_or(holder.to_owned())
        })
    }

    /// Asks for an eviction as `kubectl drain` does, and returns the answer's status.
    pub fn evict(&self, pod: &Value) -> u16 {
        let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name(pod)}});
        self.0.request("POST", &format!("{PODS}/{}/eviction", name(pod)), &eviction).status
    }

    #[track_caller]
    pub fn wait_until_gone(&self) {
        wait_eq("the number of Earmark's Pods", 0, || self.0.list(PODS).len());
        let kinds = "all,configmaps,secrets,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,\
            validatingadmissionpolicies,validatingadmissionpolicybindings";
        let left = self.0.kubectl(&format!("get {kinds} --all-namespaces -o name -l app.kubernetes.io/name=earmark"));
        wait_eq("what is left of Earmark", "", || left.run());
    }
}

impl Drop for Installation<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            for command in ["get pods,events -o wide", "logs --prefix --tail=40 -l app.kubernetes.io/name=earmark"] {
                let output = self.0.kubectl(command).args("--namespace").arg(NAMESPACE).output();
                eprintln!("--- kubectl {command} ---\n{}{}", output.stdout, output.stderr);
            }
        }
    }
}

/// Whether a replica's webhooks take a new connection.
pub fn listens(pod: &Value) -> bool {
    let address = pod["status"]["podIP"].as_str().and_then(|address| address.parse().ok());
    address.is_some_and(|address| {
        TcpStream::connect_timeout(&SocketAddr::new(address, WEBHOOK_PORT), Duration::from_secs(5)).is_ok()
    })
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}
