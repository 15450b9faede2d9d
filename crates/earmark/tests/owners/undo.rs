//! Labels follow from today's cluster and today's configuration, so every change can be taken back.

use std::collections::BTreeMap;

use earmark_lab::wait_eq;
use serde_json::{Value, json};

use crate::{
    objects::{DATASOURCE, GROUP, LEDGER, Object, claim_spec, object},
    scene::{BINARY, Scene},
};

const HERE: &str = "--cluster-level-apis=false";
const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];
const WITH_CHILDREN: [&str; 6] = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision", "Pod"];

fn owners(scene: &Scene) -> BTreeMap<String, String> {
    let kinds = WITH_CHILDREN.into_iter().chain(["PersistentVolumeClaim"]);
    let of_kind =
        |kind| scene.list(kind).into_iter().map(move |item| (format!("{kind} {}", item.name()), item.owner()));
    kinds.flat_map(of_kind).collect()
}

/// A chart of one template, and the folder to give to Helm.
fn chart(scene: &Scene, template: &str) -> std::path::PathBuf {
    let folder = format!("chart-{}", scene.namespace);
    scene.lab.file(&format!("{folder}/templates/all.yaml"), template);
    let mut file = scene.lab.file(&format!("{folder}/Chart.yaml"), "{apiVersion: v2, name: chart, version: 0.1.0}");
    file.pop();
    file
}

fn workloads_template() -> String {
    WORKLOADS.map(|kind| object(kind, &kind.to_lowercase()).to_string()).join("\n---\n")
}

#[test]
fn reverting_a_rule_that_matched_too_much_returns_every_object() {
    let right = "{namespace: wrong-rule, name: ruled, supportGroup: ruled, service: own}";
    let scene = Scene::start("wrong-rule", &format!("rules: [{right}]"));
    for kind in WORKLOADS {
        scene.create(&scene.of_app(kind, &kind.to_lowercase()));
    }
    scene.create(&object("Deployment", "ruled"));
    // This claim's owner exists only in its ledger.
    let claims = json!([{"metadata": {"name": "data"}, "spec": claim_spec()}]);
    scene.create(&object("StatefulSet", "gone").labelled(GROUP, "own").with("/spec/volumeClaimTemplates", claims));
    scene.wait_count("Pod", 4);
    scene.lab.delete(&scene.path("StatefulSet", "gone"));
    scene.wait_count("Pod", 3);
    scene.wait_count("ControllerRevision", 2);
    scene.settle();
    let (before, pods) = (owners(&scene), scene.uids("Pod"));
    assert_eq!((&*before["Pod statefulset-0"], &*before["PersistentVolumeClaim data-gone-0"]), ("/", "own/"));

    let greedy =
        "{helmReleaseNamespace: '^wrong-rule$', supportGroup: greedy}, {namespace: wrong-rule, supportGroup: greedy}";
    scene.reconfigure(&format!("rules: [{greedy}, {right}]"));
    scene.wait_all(&WITH_CHILDREN, "greedy/");
    scene.reconfigure(&format!("rules: [{right}]"));
    wait_eq("the owners", before, || owners(&scene));
    let released = scene.get("DaemonSet", "daemonset");
    assert_eq!((released.annotation(LEDGER), released.annotation(DATASOURCE)), ("", ""));

    scene.label("Namespace", "wrong-rule", GROUP, Some("landlord"));
    scene.reconfigure("");
    scene.wait_all(&WITH_CHILDREN, "landlord/");
    assert_eq!((scene.get("PersistentVolumeClaim", "data-gone-0").owner(), scene.uids("Pod")), ("own/".into(), pods));
    scene.assert_nothing_was_refused();
}

#[test]
fn a_label_that_is_taken_off_a_namespace_leaves_its_objects_once_the_grace_has_passed() {
    let scene = Scene::start("grace", "grace: 1h, default: platform");
    scene.label("Namespace", "grace", GROUP, Some("wrong"));
    scene.create(&object("Deployment", "web"));
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "wrong/");
    scene.settle();

    let audit = scene.lab.audit();
    for team in [None, Some("wrong"), None] {
        scene.label("Namespace", "grace", GROUP, team);
        scene.settle();
    }
    assert_eq!(scene.writes(&audit), []);
    assert!(scene.earmark("explain deployment/web").run().contains("the server waits 1h"));

    scene.reconfigure("grace: 2s, default: platform");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "platform/");
    scene.label("Namespace", "grace", GROUP, Some("right"));
    scene.reconfigure("grace: 1s");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "right/");
    scene.label("Namespace", "grace", GROUP, None);
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "/");
}

#[test]
fn objects_that_another_release_or_application_takes_over_follow_it_to_a_weaker_source() {
    let scene = Scene::start("takeover", "argocd: {namespace: takeover}");
    scene.label("Namespace", "takeover", GROUP, Some("landlord"));
    let chart = chart(&scene, &workloads_template());
    scene.lab.helm("-n takeover install --set global.greenhouse.ownedBy=a first").arg(&chart).run();
    let pods = (scene.wait_count("Pod", 2), scene.uids("Pod")).1;
    scene.wait_all(&WITH_CHILDREN, "a/first");
    scene.lab.helm("-n takeover install --take-ownership second").arg(&chart).run();
    scene.wait_all(&WITH_CHILDREN, "landlord/");
    assert_eq!(scene.uids("Pod"), pods);

    let tracking =
        |application| json!({"argocd.argoproj.io/tracking-id": format!("{application}:/Service:takeover/web")});
    scene.create(&object("Application", "first").labelled(GROUP, "a"));
    assert_eq!(scene.create(&object("Service", "web").with("/metadata/annotations", tracking("first"))).owner(), "a/");
    scene.lab.patch(&scene.path("Service", "web"), &json!({"metadata": {"annotations": tracking("second")}}));
    scene.wait_owner("Service", "web", "landlord/");
}

#[test]
fn remove_takes_back_one_key_that_has_left_the_configuration() {
    let rule = |labels| format!("rules: [{{namespace: mistyped, supportGroup: a, labels: {labels}}}]");
    let scene = Scene::without_server("mistyped", &rule("{}"));
    scene.serve(|server| server);
    scene.reconfigure(&format!("podTemplates: true, inherit: [cots], {}", rule("{cots: '7'}")));
    wait_eq("a new object's label", "7", || scene.admit(&object("Secret", "s")).label("cots").to_owned());
    for kind in WORKLOADS {
        scene.create(&object(kind, &kind.to_lowercase()));
    }
    scene.create(&object("Secret", "by-hand").labelled("cots", "mine"));
    scene.wait_count("Pod", 2);
    scene.reconfigure(&rule("{}"));
    wait_eq("a new object's label", "", || scene.admit(&object("Secret", "s")).label("cots").to_owned());
    // This Pod has the key from its template, and no ledger entry for it.
    scene.kubectl("scale --replicas=2 statefulset/statefulset").run();
    scene.kubectl("scale --replicas=2 deployment/deployment").run();
    let pods = (scene.wait_count("Pod", 3), scene.uids("Pod")).1;

    scene.earmark("remove --key cots").args(HERE).run();
    scene.settle();
    for item in WITH_CHILDREN.into_iter().flat_map(|kind| scene.list(kind)) {
        assert_eq!((item.owner(), item.label("cots")), ("a/".into(), ""), "{}", item.name());
    }
    assert_eq!((scene.get("Secret", "by-hand").label("cots"), scene.uids("Pod")), ("mine", pods));

    scene.earmark("remove --key cots --templates").args(HERE).run();
    for item in WORKLOADS.into_iter().flat_map(|kind| scene.list(kind)) {
        let template = &item["spec"]["template"];
        assert_eq!((template.owner(), template.label("cots")), ("a/".into(), ""));
        assert!(!item.annotation(LEDGER).contains("cots"));
    }
    assert!(scene.earmark("remove --key a/b/c").fails().contains("not a valid label key"));
    assert!(scene.earmark("remove --key cots --cloud").fails().contains("--key cannot narrow --cloud"));
}

#[test]
fn remove_leaves_no_copy_on_a_replica_set_unless_the_template_needs_it() {
    let scene = Scene::without_server("leftovers", "podTemplates: true");
    scene.own_app("a");
    scene.create(&scene.of_app("Deployment", "earlier"));
    scene.serve(|server| server);
    scene.create(&scene.of_app("Deployment", "injected"));
    scene.wait_all(&["Deployment"], "a/app");
    let annotations = || {
        let sets = scene.list("ReplicaSet");
        let left = |set: &Value| {
            [LEDGER, "earmark.dev/applied-replicaset", DATASOURCE].map(|key| !set.annotation(key).is_empty())
        };
        sets.iter().map(left).collect::<Vec<_>>()
    };
    wait_eq("the annotations", [[true; 3]; 2], annotations);
    scene.kubectl("set image deployment/earlier main=example.com/main:2").run();
    wait_eq("the annotations", [[true; 3]; 3], annotations);
    scene.server().stop();

    scene.earmark("remove").args(HERE).run();
    wait_eq("the annotations", [[false; 3], [false; 3], [true, false, false]], annotations);
    scene.earmark("remove --templates").args(HERE).run();
    wait_eq("the annotations", [[false; 3]; 4], annotations);
}

#[test]
fn labels_that_a_helm_3_post_renderer_applied_are_the_releases_own() {
    let scene = Scene::start("rendering", "rules: [{namespace: rendering, supportGroup: a}]");
    let config = scene.lab.file("rendering-plan.yaml", "owners: {rules: [{namespace: rendering, supportGroup: a}]}");
    let mut helm = scene.lab.helm3("-n rendering install app").arg(chart(&scene, &workloads_template()));
    for argument in ["plan", "-f=-", "-o=yaml", "--namespace=rendering", &format!("--config={}", config.display())] {
        helm = helm.arg(format!("--post-renderer-args={argument}"));
    }
    helm.arg("--post-renderer").arg(BINARY).run();
    scene.wait_count("Pod", 2);
    scene.settle();
    scene.server().stop();

    scene.earmark("remove").args(HERE).run();
    scene.wait_all(&WITH_CHILDREN, "a/");
    let ledgers: Vec<Value> = WITH_CHILDREN.into_iter().flat_map(|kind| scene.list(kind)).collect();
    assert!(ledgers.iter().all(|item| item.annotation(LEDGER).is_empty()));
}
