//! Teams that cannot be seen.

use earmark_lab::{Action, stays_true, wait_until};
use serde_json::json;

use crate::{
    BINARY, TEAMS,
    scene::{COST, Scene, install_crds},
};

/// A Deployment and a node of the Team `payments`, beside a Team that is listed before it.
fn populate(scene: &Scene) -> [String; 2] {
    let name = scene.namespace;
    scene.team("ads", &json!({}));
    scene.team("payments", &json!({"labels": {COST: "4100"}, "owns": [{"namespace": name}, {"nodePool": name}]}));
    [scene.deployment(&json!({"name": "web"})), scene.node(name)]
}

fn wait_owned(scene: &Scene, paths: &[String], owner: &str) {
    for path in paths {
        scene.wait_owner(path, owner);
    }
}

fn are_owned(scene: &Scene, paths: &[String]) -> bool {
    paths.iter().all(|path| scene.owner(path) == "payments/4100")
}

#[test]
fn deleting_the_crd_and_installing_it_anew_changes_nothing() {
    let scene = Scene::new("uninstalled", "");
    let paths = populate(&scene);
    let server = scene.server().start();
    wait_owned(&scene, &paths, "payments/4100");
    let (lab, changes) = (scene.lab.clone(), || server.logs().matches("a CRD changed").count());
    let delete = || {
        lab.kubectl("delete crd teams.earmark.dev").run();
        wait_until("the server has noticed", || server.logs().contains("state=Absent"));
    };

    stays_true(
        "the labels stay",
        || are_owned(&scene, &paths),
        || {
            delete();
            let before = changes();
            install_crds(&lab);
            wait_until("the server has noticed", || changes() > before);
        },
    );
    scene.team("ads", &json!({}));
    scene.wait_status("ads", "Valid");
    scene.settle(&server);
    assert!(are_owned(&scene, &paths));

    delete();
    server.restart();
    scene.settle(&server);
    assert!(are_owned(&scene, &paths));
    assert_eq!(scene.command("backfill --dry-run -o json --cluster-level-apis=false").json()["totals"]["removed"], 0);

    install_crds(&lab);
    scene.team(
        "payments",
        &json!({"labels": {COST: "4200"}, "owns": [{"namespace": "unin.*"}, {"nodePool": "unin.*"}]}),
    );
    wait_owned(&scene, &paths, "payments/4200");
}

#[test]
fn deleting_every_team_and_restoring_them_one_by_one_writes_nothing_and_is_told() {
    let scene = Scene::new("restored", "grace: 1h, default: platform, from: [{label: team}]");
    let [web, _] = populate(&scene);
    scene.team("payments", &json!({"aliases": ["pay"], "labels": {COST: "4100"}, "owns": [{"namespace": "restored"}]}));
    let paths = [
        web,
        scene.deployment(&json!({"name": "aliased", "labels": {"team": "pay"}})),
        scene.deployment(&json!({"name": "no-team", "labels": {"team": "backend"}})),
    ];
    let server = scene.server().start();
    wait_owned(&scene, &paths, "payments/4100");
    let (saved, versions) = (scene.lab.get(&format!("{TEAMS}/payments")), || {
        paths.each_ref().map(|path| scene.lab.get(path)["metadata"]["resourceVersion"].take())
    });
    scene.settle(&server);
    let before = versions();

    scene.lab.kubectl("delete teams --all").run();
    server.restart();
    let unverified = || server.metrics().count("earmark_unverified_objects", &[("component", "owners")]);
    wait_until("the metric counts them", || unverified() >= 3);
    let events = "/api/v1/namespaces/restored/events?fieldSelector=reason=SourceUnseen,type=Warning";
    wait_until("there is a Warning", || !scene.lab.list(events).is_empty());
    assert!(scene.command("explain deployment/web").run().contains("there is none or they cannot be listed"));

    scene.team("ads", &json!({}));
    scene.wait_status("ads", "Valid");
    scene.settle(&server);
    scene.team("payments", &saved["spec"]);
    scene.wait_status("payments", "Valid");
    wait_until("all is verified again", || unverified() == 0);
    assert_eq!(versions(), before);
}

#[test]
fn a_list_that_does_not_end_or_is_forbidden_changes_nothing() {
    let scene = Scene::new("unlisted", "");
    let paths = populate(&scene);
    let gateway = scene.lab.gateway(scene.lab.earmark_user());
    let server = scene.server().user(gateway.user()).start();
    wait_owned(&scene, &paths, "payments/4100");

    gateway.intercept(|request| match request.verb {
        _ if request.resource != "teams" => Action::Pass,
        "list" if !request.parameters.contains_key("continue") => Action::PageSize(1),
        _ => Action::fail(500, "etcd is busy"),
    });
    let wait_for_lists = || {
        let before = gateway.exchanges("list", "teams").len();
        wait_until("several lists have broken off", || gateway.exchanges("list", "teams").len() >= before + 6);
    };
    gateway.end_watches("teams");
    wait_for_lists();
    scene.settle(&server);
    assert!(are_owned(&scene, &paths));
    server.restart();
    wait_for_lists();
    assert!(are_owned(&scene, &paths));

    gateway
        .intercept(|request| if request.resource == "teams" { Action::fail(403, "forbidden") } else { Action::Pass });
    scene.settle(&server);
    assert!(are_owned(&scene, &paths));
    let backfill = scene.configured(gateway.user().command(BINARY, "backfill")).output();
    assert!(backfill.code == Some(0) && backfill.stderr.contains("going on without the Teams"), "{}", backfill.stderr);
    assert!(are_owned(&scene, &paths));

    gateway.pass_all();
    scene.lab.delete(&format!("{TEAMS}/payments"));
    server.restart();
    scene.wait_owner(&paths[0], "/");
}

#[test]
fn a_team_that_selects_by_a_new_key_takes_effect_although_one_kind_cannot_be_listed() {
    let scene = Scene::new("unwarmed", "");
    scene.team("ads", &json!({}));
    scene.deployment(&json!({"name": "web"}));
    let secrets = "/api/v1/namespaces/unwarmed/secrets";
    scene.lab.create(secrets, &json!({"metadata": {"name": "key", "labels": {"new-key": "ads"}}}));
    let gateway = scene.lab.gateway(scene.lab.earmark_user());
    let _server = scene.server().user(gateway.user()).start();

    gateway.intercept(|request| {
        if request.resource == "deployments" { Action::fail(500, "the kind is broken") } else { Action::Pass }
    });
    gateway.end_watches("deployments");
    scene.team("ads", &json!({"owns": [{"selector": {"matchLabels": {"new-key": "ads"}}}]}));
    scene.wait_owner(&format!("{secrets}/key"), "ads/");
}
