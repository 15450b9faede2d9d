//! The chart's policy against workloads without an owner.

use earmark_core::owner::CUSTOM_WORKLOADS;
use earmark_lab::{Lab, Reply, Tool, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::GROUP;
use crate::cluster::{Cluster, deployment, pod_spec};

const COMPLAINT: &str = "this workload has no owner: set the label ccloud/support-group";

#[test]
fn warn_warns_in_kubectl_and_deny_refuses_only_unowned_top_level_workloads() {
    let cluster = Cluster::start(Lab::builder());
    let lab = &cluster.lab;
    let enforce = |mode| {
        let selector = "{matchExpressions: [{key: exempt, operator: DoesNotExist}]}";
        cluster.helm(Tool::HELM_4, &format!("{{enforce: {mode}, enforceNamespaceSelector: {selector}}}")).run();
    };
    let try_unowned = |namespace: &str| -> Reply {
        lab.request(
            "POST",
            &format!("/apis/apps/v1/namespaces/{namespace}/deployments?dryRun=All"),
            &deployment("stray"),
        )
    };

    enforce("warn");
    let pod = cluster.serve();
    wait_until("the policy warns", || !try_unowned("default").warnings.is_empty());
    let warned = lab.kubectl("create deployment older --image=none").output();
    assert!(warned.code == Some(0) && warned.stderr.contains(COMPLAINT), "{warned:?}");

    enforce("deny");
    wait_eq("the answer to an unowned Deployment", 403, || try_unowned("default").status);
    assert!(lab.kubectl("create deployment stray --image=none").fails().contains(COMPLAINT));
    let blank = json!({"metadata": {"name": "blank", "labels": {GROUP: ""}}, "spec": pod_spec()});
    assert_eq!(lab.request("POST", "/api/v1/namespaces/default/pods", &blank).status, 403);

    for (helm, namespace) in [(Tool::HELM_3, "three"), (Tool::HELM_4, "four")] {
        lab.namespace(namespace);
        cluster.install_owned_release(helm, namespace);
        let hook = lab.get(&format!("/apis/batch/v1/namespaces/{namespace}/jobs/migrate"));
        assert_eq!(hook["metadata"]["labels"][GROUP], "retail");
    }

    // What is there already can still be changed, and still gets its ReplicaSets and Pods.
    lab.kubectl("set image deployment/older *=newer").run();
    wait_eq("the Pods of an older, unowned Deployment", 2, || lab.list("/api/v1/namespaces/default/pods").len());

    lab.create("/api/v1/namespaces", &json!({"metadata": {"name": "sandbox", "labels": {"exempt": ""}}}));
    for namespace in ["sandbox", "kube-system", "earmark-system"] {
        assert_eq!(try_unowned(namespace).status, 201, "{namespace}");
    }

    // The documented limit: without Earmark, only a workload that brings its label gets in.
    lab.kubectl(&format!("label namespace default {GROUP}=landlord")).run();
    wait_eq("the answer in a namespace with an owner", 201, || try_unowned("default").status);
    pod.stop();
    assert_eq!(try_unowned("default").status, 403);

    enforce("off");
    wait_eq("the answer with an unquoted off", 201, || try_unowned("default").status);
}

/// Defines a kind, and returns the path of its objects in the default namespace.
pub fn define(lab: &Lab, group: &str, kind: &str, plural: &str) -> String {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let spec = json!({
        "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
        "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
    });
    let definition = json!({"metadata": {"name": format!("{plural}.{group}")}, "spec": spec});
    lab.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let path = format!("/apis/{group}/v1alpha1/namespaces/default/{plural}");
    wait_eq("the answer for the new kind", 200, || lab.request("GET", &path, &Value::Null).status);
    path
}

#[test]
fn custom_workloads_are_warned_of_by_default_and_refused_only_when_listed() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    let kinds = [
        ("argoproj.io", "Rollout", "rollouts"),
        ("example.com", "Proxy", "proxies"),
        ("example.com", "Setting", "settings"),
    ];
    let [rollout, proxy, setting] = kinds.map(|(group, kind, plural)| {
        let object = json!({"apiVersion": format!("{group}/v1alpha1"), "kind": kind, "metadata": {"name": "a"}});
        (define(lab, group, kind, plural), object)
    });
    let try_create = |(path, object): &(String, Value)| lab.request("POST", &format!("{path}?dryRun=All"), object);
    let owners = "{workloads: [Proxy.example.com], warnUnowned: true, groups: [retail]}";
    cluster.helm(Tool::HELM_4, &format!("{{enforce: deny, config: {{owners: {owners}}}}}")).run();
    let _pod = cluster.serve();

    wait_eq("the answer to a listed kind", 403, || try_create(&proxy).status);
    let (known, other) = (try_create(&rollout), try_create(&setting));
    assert!(known.status == 201 && known.warnings.concat().contains("Rollout default/a has no owner"));
    assert_eq!((other.status, other.warnings), (201, vec![]));

    for (kind, is_workload) in [(rollout, true), (proxy, true), (setting, false)] {
        let (path, mut object) = kind;
        object["metadata"]["labels"] = json!({GROUP: "retail", "ccloud/service": "web"});
        let mut stored = lab.create(&path, &object);
        let mut relabel = |labels: Value| {
            stored["metadata"]["labels"] = labels;
            lab.request("PUT", &format!("{path}/a?dryRun=All"), &stored).warnings.concat()
        };
        let before = cluster.admissions();
        let warnings = [relabel(json!({GROUP: "Retail", "ccloud/service": "web"})), relabel(json!({}))];
        assert_eq!(warnings[0].contains("only by case"), is_workload, "{path}: {warnings:?}");
        assert_eq!(warnings[1].contains("has no owner"), is_workload, "{path}: {warnings:?}");
        assert_eq!(cluster.admissions() > before, is_workload, "{path}");
    }

    let webhooks = lab.get(crate::cluster::WEBHOOKS).to_string();
    for kind in CUSTOM_WORKLOADS {
        assert!(webhooks.contains(&format!(r#"\"{kind}\""#)), "the chart does not know {kind}");
    }
}

#[test]
fn deny_accepts_a_workload_whose_owner_is_not_written_as_a_label() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    let proxies = define(lab, "example.com", "Proxy", "proxies");
    let proxy = json!({"apiVersion": "example.com/v1alpha1", "kind": "Proxy", "metadata": {"name": "a"}});
    // As a client library sends it, with no label anywhere.
    let mut job = json!({"metadata": {"name": "a"}, "spec": {"template": {"spec": pod_spec()}}});
    job["spec"]["template"]["spec"]["restartPolicy"] = "Never".into();
    let workloads = [("/apis/batch/v1/namespaces/default/jobs", job), (&proxies, proxy)];
    let answers = |query: &str| {
        workloads
            .each_ref()
            .map(|(path, object)| lab.request("POST", &format!("{path}?dryRun=All&{query}"), object).status)
    };
    cluster.helm(Tool::HELM_4, "{enforce: deny, config: {owners: {workloads: [Proxy.example.com]}}}").run();
    let _pod = cluster.serve();

    wait_eq("the answers without an owner", [403; 2], || answers(""));
    // The webhook's mark is no client's to make.
    assert_eq!(answers("fieldManager=earmark-owned"), [403; 2]);
    for (path, object) in &workloads {
        let mut forged = object.clone();
        let entry = json!({"manager": "earmark-owned", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": {}});
        forged["metadata"]["managedFields"] = json!([entry]);
        assert_eq!(lab.request("POST", &format!("{path}?dryRun=All"), &forged).status, 403, "{path}");
    }

    lab.kubectl(&format!("label namespace default {GROUP}=landlord")).run();
    wait_eq("the answers in a namespace with an owner", [201; 2], || answers(""));
    let [job, proxy] = workloads.map(|(path, object)| lab.create(path, &object)["metadata"]["labels"].take());
    assert_eq!((&job["job-name"], &job[GROUP], proxy), (&json!("a"), &Value::Null, Value::Null));
}
