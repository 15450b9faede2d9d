//! The chart's policy against workloads without an owner.

use earmark_lab::{Lab, Reply, Tool, wait_eq, wait_until};
use serde_json::json;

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
