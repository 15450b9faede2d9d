//! The reconciler: what admission missed, and what changes afterwards.

use earmark_lab::{Webhooks, wait_eq, wait_until};
use serde_json::{Value, json};

use crate::{
    objects::{DATASOURCE, GROUP, LEDGER, Object, SERVICE, definition, object},
    scene::{SHOP_KINDS, Scene, define},
};

/// Waits until Earmark's entry in `managedFields` owns no label and no annotation.
fn wait_released(scene: &Scene, kind: &str, name: &str) {
    let expected = vec![json!({"f:metadata": {"f:annotations": {}}})];
    wait_eq("Earmark's fields", expected, || {
        let entries = scene.get(kind, name)["metadata"]["managedFields"].as_array().cloned().unwrap_or_default();
        entries
            .into_iter()
            .filter(|entry| entry["manager"] == "earmark")
            .map(|entry| entry["fieldsV1"].clone())
            .collect::<Vec<_>>()
    });
}

#[test]
fn a_running_cluster_is_labelled_follows_a_rename_and_comes_to_rest() {
    let scene = Scene::without_server("running", "");
    scene.install_shop("a");
    let pods = scene.uids("Pod");
    scene.label("Service", "shop-web", GROUP, Some("by-hand"));
    let kinds: Vec<_> = SHOP_KINDS.into_iter().filter(|kind| *kind != "Service").collect();
    scene.serve(|server| server);
    scene.wait_all(&kinds, "a/shop");

    scene.helm_shop("upgrade --set global.greenhouse.ownedBy=b shop");
    scene.wait_all(&kinds, "b/shop");
    assert_eq!(scene.get("Service", "shop-web").attribution(), "by-hand/ from ");
    assert_eq!((scene.uids("Pod"), scene.list("ReplicaSet").len()), (pods, 1));
    let counted =
        || scene.server().metrics().count("earmark_objects", &[("kind", "Pod"), ("group", "b"), ("state", "owned")]);
    wait_eq("the Pods that the metrics count", 3, counted);

    let audit = scene.lab.audit();
    scene.server().restart();
    scene.settle();
    assert!(scene.writes(&audit).is_empty(), "{:#?}", scene.writes(&audit));

    scene.label("Namespace", "running", GROUP, Some("landlord"));
    scene.lab.helm("-n running uninstall shop").run();
    scene.wait_count("Pod", 0);
    scene.settle();
    assert_eq!(
        scene.get("PersistentVolumeClaim", "data-shop-database-0").attribution(),
        "b/shop from helm-release-secret"
    );
    assert_eq!(scene.earmark("explain pvc data-shop-database-0 -o json").json()["orphaned"], true);
    scene.assert_nothing_was_refused();
}

#[test]
fn a_later_server_side_apply_meets_no_conflict_and_wins() {
    let scene = Scene::without_server("apply", "rules: [{namespace: apply, supportGroup: a, service: s}]");
    let manifest = |name: &str| {
        if name.starts_with("bare") { object("ServiceAccount", name) } else { object("Service", name) }
    };
    scene.create(&manifest("bare-reconciled"));
    scene.create(&manifest("reconciled"));
    scene.serve(|server| server);
    scene.create(&manifest("bare-admitted"));
    scene.kubectl("apply --server-side -f -").stdin(manifest("admitted").to_string()).run();

    let names = ["bare-reconciled", "reconciled", "bare-admitted", "admitted"];
    for (name, group) in names.into_iter().zip(["mine", "mine", "mine", "a"]) {
        let kind = manifest(name)["kind"].as_str().unwrap().to_owned();
        scene.wait_owner(&kind, name, "a/s");
        wait_released(&scene, &kind, name);
        scene.kubectl("apply --server-side -f -").stdin(manifest(name).labelled(GROUP, group).to_string()).run();
    }
    scene.create(&object("Secret", "client-side"));
    scene.kubectl("apply -f -").stdin(object("Secret", "client-side").labelled(GROUP, "a").to_string()).run();

    scene.reconfigure("rules: [{namespace: apply, supportGroup: b, service: s}]");
    scene.wait_owner("ServiceAccount", "default", "b/s");
    for (kind, name, attribution) in [
        ("ServiceAccount", "bare-reconciled", "mine/ from "),
        ("ServiceAccount", "bare-admitted", "mine/ from "),
        ("Service", "reconciled", "mine/ from "),
        ("Service", "admitted", "a/ from "),
        ("Secret", "client-side", "a/ from "),
    ] {
        wait_eq(name, attribution, || scene.get(kind, name).attribution());
    }
    scene.assert_nothing_was_refused();
}

#[test]
fn a_helm_4_upgrade_that_sets_the_label_wins() {
    let scene = Scene::without_server("helm-four", "");
    let chart = scene.lab.file("labelling/Chart.yaml", "{apiVersion: v2, name: labelling, version: 0.1.0}");
    let template = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  labels: {{ toJson .Values.labels }}\n";
    scene.lab.file("labelling/templates/secret.yaml", template);
    let helm = |labels: Value| {
        let run = scene.lab.helm("-n helm-four upgrade --install --set global.greenhouse.ownedBy=a app");
        run.arg(chart.parent().unwrap()).arg("--set-json").arg(format!("labels={labels}")).run();
    };
    helm(json!({}));
    scene.serve(|server| server);
    scene.wait_owner("Secret", "s", "a/app");
    wait_released(&scene, "Secret", "s");
    helm(json!({GROUP: "mine"}));
    scene.wait_owner("Secret", "s", "mine/");
    scene.assert_nothing_was_refused();
}

#[test]
fn a_crash_between_the_two_patches_loses_nothing() {
    let scene = Scene::without_server("second-patch", "");
    scene.own_app("a");
    scene.create(&scene.of_app("Secret", "s"));
    let entry = |value| json!({"rank": 3, "source": "owner-info", "value": value});
    let ledger = json!({"v": 1, "wrote": {"labels": {SERVICE: entry("app"), GROUP: entry("a")}}}).to_string();
    let first = json!({"metadata": {"labels": {GROUP: "a", SERVICE: "app"}, "annotations": {DATASOURCE: "owner-info", LEDGER: ledger}}});
    scene.lab.patch(&format!("{}?fieldManager=earmark", scene.path("Secret", "s")), &first);
    scene.serve(|server| server);
    wait_released(&scene, "Secret", "s");
}

#[test]
fn something_that_keeps_stripping_a_label_is_reported_and_not_fought() {
    let scene = Scene::without_server("fight", "");
    scene.own_app("a");
    scene.create(&scene.of_app("Secret", "contested"));
    scene.serve(|server| server.webhooks(Webhooks::None));
    let audit = scene.lab.audit();
    wait_until("Earmark gives way", || {
        if scene.get("Secret", "contested").label(GROUP) == "a" {
            scene.label("Secret", "contested", GROUP, None);
        }
        scene.server().logs().contains("keeps reverting")
    });
    let events = || scene.lab.list("/api/v1/namespaces/fight/events?fieldSelector=reason=Reverted").len();
    wait_eq("the Events", 1, events);
    scene.settle();
    let patches =
        scene.writes(&audit).into_iter().filter(|call| call.name == "contested" && call.status == 200).count();
    assert!(patches <= 8, "{patches} patches");

    scene.set_owner("app", "b");
    scene.wait_owner("Secret", "contested", "b/app");
    assert_eq!((events(), scene.server().logs().matches("keeps reverting").count()), (1, 1));
}

#[test]
fn sticky_labels_stay_and_gaps_are_filled() {
    let scene = Scene::start("sticky", "sticky: true, excludeKinds: [ClusterRole, PersistentVolume]");
    let gap = scene.create(&scene.of_app("Secret", "gap"));
    assert_eq!(gap.owner(), "/");
    scene.own_app("a");
    scene.wait_owner("Secret", "gap", "a/app");
    scene.set_owner("app", "b");
    wait_eq("a new object's owner", "b/app", || scene.admit(&scene.of_app("Secret", "new")).owner());
    scene.settle();
    assert_eq!(scene.get("Secret", "gap").owner(), "a/app");
    assert_eq!(scene.admit(&object("Secret", "child").owned_by(&gap, true)).owner(), "a/app");
}

#[test]
fn a_dry_run_changes_nothing_and_logs_what_it_would() {
    let scene = Scene::without_server("dry-run", "");
    let audit = scene.lab.audit();
    scene.serve(|server| server.args("--dry-run"));
    scene.own_app("a");
    assert_eq!(scene.create(&scene.of_app("Secret", "s")).owner(), "/");
    scene.wait_log("/api/v1/namespaces/dry-run/secrets/s");
    assert_eq!((scene.get("Secret", "s").owner(), audit.writes(scene.user.name()).len()), ("/".into(), 0));
}

#[test]
fn custom_resources_are_resolved_through_and_patched_only_where_allowed() {
    let scene = Scene::start("custom", "customResources: [late.example.com]");
    let widget = scene.create(&scene.of_app("Widget", "operator"));
    scene.create(&object("Pod", "operated").owned_by(&widget, true));
    define(&scene.lab, &definition("Gadget", "late.example.com", "v1"));
    scene.create(&scene.of_app("Gadget", "late"));
    scene.own_app("a");
    scene.wait_owner("Pod", "operated", "a/app");
    scene.wait_owner("Gadget", "late", "a/app");
    assert_eq!(scene.get("Widget", "operator").owner(), "/");

    scene.lab.delete("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.late.example.com");
    scene.set_owner("app", "b");
    scene.wait_owner("Pod", "operated", "b/app");
    scene.earmark("backfill --custom-resources --cluster-level-apis=false").output();
    assert_eq!(scene.get("Widget", "operator").owner(), "b/app");
}

#[test]
fn the_labels_of_owner_label_injector_are_adopted_if_they_equal_their_source() {
    let scene = Scene::without_server("adoption", "");
    scene.own_app("a");
    let injected = |object: Value, group| object.labelled(GROUP, group).labelled(SERVICE, "app");
    let mut deployment = injected(scene.of_app("Deployment", "web"), "a").annotated(DATASOURCE, "");
    deployment["spec"]["template"] = injected(deployment["spec"]["template"].take(), "a");
    scene.create(&deployment);
    scene.create(&injected(scene.of_app("Secret", "corrected"), "other").annotated(DATASOURCE, "owner-info"));
    scene.create(&injected(scene.of_app("Secret", "by-hand"), "a"));
    let pods = (scene.wait_count("Pod", 1), scene.uids("Pod")).1;

    scene.serve(|server| server);
    wait_eq("the datasource", "a/app from owner-info", || scene.get("Deployment", "web").attribution());
    scene.wait_log("Secret adoption/corrected: ccloud/support-group=other has a datasource annotation");
    scene.set_owner("app", "b");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "b/app");
    let replaced = scene.kubectl("replace -o json -f -").stdin(scene.of_app("Deployment", "web").to_string()).json();
    assert_eq!(replaced["spec"]["template"].owner(), "a/app");
    scene.settle();
    assert_eq!(
        (scene.get("Secret", "corrected").owner(), scene.get("Secret", "by-hand").owner()),
        ("other/app".into(), "a/app".into())
    );
    assert_eq!(scene.uids("Pod"), pods);
}
