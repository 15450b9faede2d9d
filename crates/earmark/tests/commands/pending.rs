//! `explain` says why something stays pending, and how to put a team right.

use earmark_lab::{Webhooks, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::{
    BINARY, assert_says,
    scene::{Scene, install, set_ready},
};

/// The cause and its fix.
fn obstacle(scene: &Scene, object: &str) -> String {
    scene.earmark(&format!("explain {object} -o json")).json()["obstacle"].to_string()
}

#[test]
fn the_state_of_the_server_is_named_as_the_cause() {
    let scene = Scene::new("stopped");
    scene.lab.kubectl("label namespace stopped ccloud/support-group=retail").run();
    let printed = scene.earmark("explain cm/app").run();
    assert_says(&printed, &["pending: ", "Still pending, because no Earmark server was found", "fix: install"]);

    for (values, ready, cause) in [
        (json!({}), 0, "no replica of Deployment server/earmark is ready"),
        (json!({"dryRun": true}), 1, "runs with --dry-run"),
        (json!({"config": {"owners": {"reconcile": false}}}), 1, "backfill -n stopped --cluster-level-apis=false"),
        (json!({"config": {"owners": {"enabled": false}}}), 1, "owners.enabled is false"),
        (json!({}), 1, "kubectl -n server logs deployment/earmark"),
    ] {
        set_ready(&scene.lab, &install(&scene.lab, "server", &values), ready);
        wait_until(cause, || obstacle(&scene, "cm/app").contains(cause));
    }
    scene.earmark("backfill").run();
    assert_eq!(obstacle(&scene, "cm/app"), "null");
}

#[test]
fn a_role_and_a_kind_without_rights_get_a_fix_and_a_custom_resource_is_not_pending() {
    let scene = Scene::new("kinds");
    let lab = &scene.lab;
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    let names = json!({"kind": "Cache", "plural": "caches"});
    let spec = json!({"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]});
    let definition = json!({"metadata": {"name": "caches.example.com"}, "spec": spec});
    lab.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &definition);
    let cache = json!({"apiVersion": "example.com/v1", "kind": "Cache", "metadata": {"name": "a"}});
    wait_eq("the creation", 201, || lab.request("POST", "/apis/example.com/v1/namespaces/kinds/caches", &cache).status);
    lab.kubectl("-n kinds create role a --verb delete --resource pods").run();
    lab.kubectl("-n kinds create pdb a --selector a=b --min-available 1").run();
    let mut config = scene.config("acme.io/team", "retail");
    config["owners"]["customResources"] = json!(["rbac.authorization.k8s.io"]);
    set_ready(lab, &install(lab, "narrow", &json!({"config": config})), 1);
    // The chart's rights follow its configuration, so only an edit by hand leaves one out.
    let path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/earmark";
    let mut role = lab.get(path);
    role["rules"].as_array_mut().unwrap().retain(|rule| rule["apiGroups"][0] != "policy");
    lab.replace(path, &role);

    for (object, cause) in [
        ("role/a", "holds every right that this grants"),
        ("pdb/a", "may not patch poddisruptionbudgets.policy"),
        ("caches/a", "its API group is not in owners.customResources"),
    ] {
        wait_until(cause, || scene.earmark(&format!("explain {object}")).output().stdout.contains(cause));
    }
    let advice = obstacle(&scene, "role/a");
    lab.earmark_command(BINARY, advice.split('`').nth(1).unwrap().strip_prefix("earmark").unwrap()).run();
    assert_eq!(["role/a", "caches/a"].map(|object| obstacle(&scene, object)), ["null"; 2]);
}

#[test]
fn a_refusal_that_the_server_has_met_is_quoted() {
    let scene = Scene::new("refused");
    let lab = &scene.lab;
    lab.apply(
        r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: refused}}
    resourceRules: [{operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  validations: [{expression: "false", message: this namespace is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec: {policyName: frozen, validationActions: [Deny]}
"#,
    );
    wait_until("the policy holds", || {
        lab.kubectl("-n refused label configmap app a=b --dry-run=server").output().code != Some(0)
    });
    lab.kubectl("label namespace refused ccloud/support-group=retail").run();
    let _server = lab.earmark(BINARY).webhooks(Webhooks::None).config("owners: {namespaces: [refused]}").start();
    wait_until("the refusal is quoted", || obstacle(&scene, "cm/app").contains("this namespace is frozen"));
}

#[test]
fn a_dissolved_team_and_a_former_name_get_a_fix() {
    let scene = Scene::new("former");
    let fix = |object: &str| {
        let config = json!({"owners": {"groups": ["payments"], "aliases": {"pay": "payments"}}});
        scene.earmark(&format!("explain {object} -o json --config -")).stdin(config.to_string()).json()["fix"].take()
    };
    for team in ["pay", "payments", "gone"] {
        scene.config_map(team, &json!({"ccloud/support-group": team}));
    }
    scene.lab.kubectl("label namespace former ccloud/support-group=gone").run();

    assert_eq!(fix("cm/payments"), Value::Null);
    for (object, advice) in [
        ("cm/pay", "write ccloud/support-group=payments in the manifest of ConfigMap former/pay"),
        ("cm/gone", "write ccloud/support-group=TEAM in the manifest of ConfigMap former/gone"),
        ("cm/app", "add `gone: TEAM` to owners.aliases; or, if the team still exists, add gone to owners.groups"),
    ] {
        assert_says(fix(object).as_str().unwrap(), &[advice]);
    }
}
