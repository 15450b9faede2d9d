//! What cannot be done is named, the rest is done, and a second run finishes the job.

use earmark_lab::{Lab, User, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::{
    objects::{GROUP, Object, definition, object},
    scene::{BINARY, Scene, define},
};

const RBAC: &str = "/apis/rbac.authorization.k8s.io/v1";

/// A user with these verbs on these resources of every group.
fn user_with(lab: &Lab, name: &str, rules: &[(&str, &str)]) -> User {
    let rule = |(verbs, resources): &(&str, &str)| json!({"apiGroups": ["*"], "verbs": verbs.split(' ').collect::<Vec<_>>(), "resources": resources.split(' ').collect::<Vec<_>>()});
    lab.create(
        &format!("{RBAC}/clusterroles"),
        &json!({"metadata": {"name": name}, "rules": rules.iter().map(rule).collect::<Vec<_>>()}),
    );
    bind(lab, name, name);
    lab.user(name)
}

fn bind(lab: &Lab, user: &str, role: &str) {
    let binding = json!({
        "metadata": {"name": format!("{user}-{role}")},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role},
        "subjects": [{"kind": "User", "name": user}],
    });
    lab.create(&format!("{RBAC}/clusterrolebindings"), &binding);
}

fn failures(outcome: &Value) -> String {
    outcome["failures"]
        .as_array()
        .unwrap()
        .iter()
        .map(|failure| format!("{}: {}\n", failure["subject"], failure["cause"]))
        .collect::<Vec<_>>()
        .concat()
}

#[test]
fn a_broken_api_a_forbidden_kind_and_a_role_hold_back_nothing_else() {
    let lab = Lab::builder().without_controller_manager().start();
    let mut scene = Scene::in_lab(&lab, "faults", "customResources: [rbac.authorization.k8s.io]");
    let service = json!({"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1, "insecureSkipTLSVerify": true, "service": {"namespace": "faults", "name": "none"}});
    lab.create(
        "/apis/apiregistration.k8s.io/v1/apiservices",
        &json!({"metadata": {"name": "v1.broken.example.com"}, "spec": service}),
    );
    define(&lab, &definition("Widget", "example.com", "v1"));
    scene.own_app("a");
    let rules = json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["delete"]}]);
    scene.create(&scene.of_app("Role", "powerful").with("/rules", rules));
    let widget = scene.create(&scene.of_app("Widget", "unwatched"));
    let ingress = scene.create(&scene.of_app("Ingress", "forbidden"));
    scene.create(&object("Secret", "of-widget").owned_by(&widget, true));
    scene.create(&object("Secret", "of-ingress").owned_by(&ingress, true));
    scene.label("Namespace", "faults", GROUP, Some("lower"));
    let allowed = "namespaces configmaps secrets serviceaccounts roles";
    scene.user =
        user_with(&lab, "narrow", &[("get list watch patch", allowed), ("list", "widgets"), ("create", "events")]);
    wait_until("the rights and the broken API are in force", || {
        scene.user.request("GET", &scene.path("Role", "powerful"), &Value::Null).status == 200
            && lab.get("/apis").to_string().contains("broken.example.com")
    });

    let output = scene.earmark("backfill -o json").output();
    let failed = failures(&serde_json::from_str(&output.stdout).unwrap());
    assert_eq!(output.code, Some(1));
    assert!(output.stdout.contains("Role faults/powerful: not permitted") && !failed.contains("powerful"));
    for named in ["broken.example.com", "\"ingresses.networking.k8s.io\": \"not permitted", "Secret faults/of-ingress"]
    {
        assert!(failed.contains(named), "{named} in {failed}");
    }
    assert_eq!(scene.get("Secret", "of-widget").owner(), "a/app");
    assert_eq!(
        scene.get("Secret", "of-ingress").owner(),
        "/",
        "nothing is written from below a source that cannot be read"
    );

    let audit = lab.audit();
    scene.serve(|server| server);
    for named in [
        "broken.example.com",
        "ingresses.networking.k8s.io may not be watched",
        "Role faults/powerful: not permitted",
        "Ingress faults/forbidden could not be read",
    ] {
        scene.wait_log(named);
    }
    assert_eq!(scene.create(&object("Secret", "unknown").owned_by(&ingress, true)).owner(), "/");
    assert_eq!(scene.create(&object("Secret", "on-demand").owned_by(&widget, true)).owner(), "a/app");
    scene.settle();
    assert_eq!(scene.writes(&audit).iter().filter(|call| call.resource == "roles").count(), 1);
    scene.assert_nothing_was_refused();

    bind(&lab, "narrow", "cluster-admin");
    lab.delete("/apis/apiregistration.k8s.io/v1/apiservices/v1.broken.example.com");
    scene.wait_owner("Secret", "unknown", "a/app");
    wait_eq("a second run's status", Some(0), || scene.earmark("backfill").output().code);
    assert_eq!([scene.get("Role", "powerful").owner(), scene.get("Ingress", "forbidden").owner()], ["a/app", "a/app"]);
}

#[test]
fn a_backfill_that_is_killed_half_way_is_finished_by_the_next() {
    const OBJECTS: usize = 120;
    let scene = Scene::without_server("killed", "");
    scene.own_app("a");
    for number in 0..OBJECTS {
        scene.create(&scene.of_app("Secret", &format!("s-{number}")));
    }
    let labelled = || scene.list("Secret").iter().filter(|secret| secret.owner() == "a/app").count();
    let first =
        scene.user.command(BINARY, "backfill -n killed --cluster-level-apis=false --writes-per-second 2").spawn();
    first.wait_until("some are labelled", || labelled() > 0);
    first.kill();
    assert!(labelled() < OBJECTS);

    let audit = scene.lab.audit();
    scene.earmark("backfill --cluster-level-apis=false").run();
    assert_eq!(labelled(), OBJECTS);
    assert!(
        !json!(scene.list("Secret")).to_string().contains(&format!("f:{GROUP}")),
        "no label is left in Earmark's fields"
    );
    let pages = audit
        .reads(scene.user.name())
        .into_iter()
        .filter(|call| call.resource == "secrets" && call.uri.contains("continue="));
    assert_ne!(pages.count(), 0);
}

#[test]
fn a_kind_is_listed_again_when_the_right_to_watch_it_comes_back() {
    let scene = Scene::without_server("unwatched", "");
    scene.own_app("a");
    scene.create(&scene.of_app("Service", "old"));
    let user = user_with(&scene.lab, "no-watch", &[("get list", "*"), ("watch", "namespaces configmaps secrets")]);
    scene.serve(|server| server.user(&user));
    scene.wait_log("services may not be watched");

    bind(&scene.lab, "no-watch", "cluster-admin");
    scene.set_owner("app", "b");
    scene.wait_owner("Service", "old", "b/app");
}
