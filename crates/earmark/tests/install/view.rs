//! The role in deploy/view, in a cluster where nothing is installed.

use std::fs;

use earmark_lab::{Lab, Scratch, wait_until};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::cluster::{deployment, pod_spec};
use crate::enforcement::define;
use crate::{BINARY, GROUP};

#[test]
fn report_and_suggest_work_under_it_and_say_what_they_leave_out() {
    let lab = Lab::builder().without_controller_manager().start();
    lab.kubectl(&format!("label namespace default {GROUP}=landlord")).run();
    // Whether this release names an owner is in a Secret, and this Pod's parent is of a group that the role lacks.
    let mut released = deployment("web");
    released["metadata"]["labels"] = json!({"app.kubernetes.io/managed-by": "Helm"});
    released["metadata"]["annotations"] =
        json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "default"});
    lab.create("/apis/apps/v1/namespaces/default/deployments", &released);
    let cache = json!({"apiVersion": "example.com/v1alpha1", "kind": "Cache", "metadata": {"name": "a"}});
    let uid = lab.create(&define(&lab, "example.com", "Cache", "caches"), &cache)["metadata"]["uid"].take();
    let parent =
        json!({"apiVersion": cache["apiVersion"], "kind": "Cache", "name": "a", "uid": uid, "controller": true});
    let pod = json!({"metadata": {"name": "a", "ownerReferences": [parent]}, "spec": pod_spec()});
    lab.create("/api/v1/namespaces/default/pods", &pod);
    lab.namespace("shared");
    let mut named = deployment("cart");
    named["metadata"]["labels"] = json!({"team": "payments"});
    lab.create("/apis/apps/v1/namespaces/shared/deployments", &named);

    lab.kubectl("apply -k deploy/view").current_dir(root()).run();
    lab.kubectl("create clusterrolebinding viewer --clusterrole earmark-view --user viewer").run();
    let viewer = lab.user("viewer");
    wait_until("the binding holds", || viewer.request("GET", "/api/v1/pods", &Value::Null).is_success());
    for path in ["/api/v1/secrets", "/api/v1/namespaces/default/pods/absent/exec", "/api/v1/nodes/absent/proxy/pods"] {
        assert_eq!(viewer.request("GET", path, &Value::Null).status, 403, "{path}");
    }

    for arguments in ["", "-n default", "--config -"] {
        let report = viewer.command(BINARY, &format!("report -o json {arguments}")).stdin("{}").json();
        let subjects: Vec<_> = report["warnings"].as_array().unwrap().iter().map(|gap| &gap["subject"]).collect();
        assert_eq!(subjects, ["secrets", "the custom resources of example.com"], "{arguments}");
        for kind in ["Deployment.apps", "Pod"] {
            let row = report["kinds"].as_array().unwrap().iter().find(|row| row["name"] == kind).unwrap();
            assert_eq!(row["pending"], 1, "{arguments}: {row}");
        }
    }

    let files = Scratch::create();
    let output = viewer.command(BINARY, "suggest --key team --out").arg(files.path()).output();
    assert!(output.code == Some(0) && output.stderr.contains("warning: secrets"), "{output:?}");
    // The server will have rights of its own, so the draft must not pass on the viewer's.
    let draft = fs::read_to_string(files.path().join("config.yaml")).unwrap();
    assert!(draft.contains("label: team") && !draft.contains("Secret") && !draft.contains("readGroups"), "{draft}");

    let drafted = viewer.command(BINARY, "report -n shared -o json --config config.yaml -f teams.yaml");
    let report = drafted.current_dir(files.path()).json();
    assert_eq!((&report["teams"][0]["name"], &report["unowned"]), (&json!("payments"), &json!(0)));
}
