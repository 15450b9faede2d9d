//! One cluster with an object in every state. Tests only read it, but for the namespace `recipes`.

use std::sync::LazyLock;

use earmark_lab::{Lab, Run, wait_eq, wait_until};
use serde_json::{Value, json};
use xtask::workspace::root;

pub const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
pub const GROUP: &str = "ccloud/support-group";
pub const EXCLUDED: [&str; 3] = ["kube-system", "kube-node-lease", "recipes"];

/// RBAC objects may have nearly any name.
pub const HOSTILE_NAMES: [&str; 4] = [
    "<img src=x onerror=alert(1)><!--",
    "=cmd|' calc'!A0,\"x\"",
    "\u{1b}]0;title\u{7}\u{1b}[2J\u{202e}gpj",
    "two\tcells\r\n@lines &amp;",
];

pub static LAB: LazyLock<Lab> = LazyLock::new(|| {
    let lab = Lab::start();
    lab.apply(include_str!("cluster.yaml"));
    for name in HOSTILE_NAMES {
        let role = json!({"metadata": {"name": name}});
        lab.create("/apis/rbac.authorization.k8s.io/v1/namespaces/hostile/roles", &role);
    }
    let pods = |namespace| lab.list(&format!("/api/v1/namespaces/{namespace}/pods")).len();

    // The release's claim and hook outlive it, and keep the label that it gave.
    lab.helm("install old --namespace shop --set global.greenhouse.ownedBy=alumni")
        .arg(root().join("examples/shop"))
        .run();
    wait_eq("the Pods of shop", 5, || pods("shop"));
    lab.earmark_command(BINARY, "backfill --namespace shop --cluster-level-apis=false").run();
    lab.helm("uninstall old --namespace shop --cascade foreground").run();
    // Helm's own --wait can fail on an object that is still terminating.
    wait_until("the release's workloads are gone", || {
        !lab.kubectl("get deployments,statefulsets -n shop -o name").run().contains("/old-")
    });
    wait_eq("the Pods of shop", 2, || pods("shop"));

    wait_eq("the Pods of wild", 6, || pods("wild"));
    lab.schedule_pods();
    lab.patch("/api/v1/namespaces/wild/pods/done/status", &json!({"status": {"phase": "Succeeded"}}));
    for (volume, phase) in [("bound", "Bound"), ("released", "Released")] {
        let path = format!("/api/v1/persistentvolumes/{volume}");
        wait_eq("a volume's phase", phase, || lab.get(&path)["status"]["phase"].clone());
    }

    // A quota comes last, as it would refuse the Pods that request nothing.
    for namespace in ["shop", "wild"] {
        let quotas = format!("/api/v1/namespaces/{namespace}/resourcequotas");
        let hard = json!({"requests.cpu": "1k", "requests.memory": "1Pi", "requests.storage": "1Pi"});
        lab.create(&quotas, &json!({"metadata": {"name": "all"}, "spec": {"hard": hard}}));
        wait_until("the quota is calculated", || quota(&lab, namespace)["requests.cpu"].is_string());
    }
    lab
});

fn config() -> String {
    json!({"owners": {"groups": ["payments", "search"], "excludeNamespaces": EXCLUDED}}).to_string()
}

/// What Kubernetes itself counts as requested.
pub fn quota(lab: &Lab, namespace: &str) -> Value {
    lab.get(&format!("/api/v1/namespaces/{namespace}/resourcequotas/all"))["status"]["used"].take()
}

pub fn report(args: &str) -> Run {
    LAB.earmark_command(BINARY, "report").args(args).env("EARMARK_CONFIG", LAB.file("report.yaml", config()))
}

/// The named fields of each element, as text between spaces.
pub fn rows(list: &Value, fields: &str) -> Vec<String> {
    let row = |row: &Value| {
        let cell = |field| row[field].as_str().map_or_else(|| row[field].to_string(), Into::into);
        fields.split(' ').map(cell).collect::<Vec<_>>().join(" ")
    };
    list.as_array().unwrap().iter().map(row).collect()
}
