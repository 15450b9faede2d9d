//! Labelling never restarts a Pod and never makes a write fail.

use earmark_lab::{wait_eq, wait_for};
use serde_json::{Value, json};

use crate::{
    objects::{GROUP, LEDGER, Object, SERVICE, object},
    scene::{Scene, shop},
};

fn wait_observed(scene: &Scene, kind: &str, name: &str) -> Value {
    wait_for("the controller has seen the change", || {
        let object = scene.get(kind, name);
        if object["status"]["observedGeneration"] == object["metadata"]["generation"] {
            Ok(object)
        } else {
            Err(object["status"].clone())
        }
    })
}

#[test]
fn re_apply_replace_scale_and_undo_make_no_further_replica_set() {
    let scene = Scene::start("kubectl", "podTemplates: true");
    scene.own_app("a");
    let manifest = scene.of_app("Deployment", "web").with("/spec/strategy/type", "Recreate").to_string();
    scene.kubectl("apply -f -").stdin(&manifest).run();
    let pods = (scene.wait_count("Pod", 1), scene.uids("Pod")).1;
    scene.set_owner("app", "b");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "b/app");

    for command in ["apply -f -", "replace -f -", "apply --server-side -f -", "scale --replicas=1 -f -"] {
        scene.kubectl(command).stdin(&manifest).run();
        let deployment = wait_observed(&scene, "Deployment", "web");
        assert_eq!(
            (deployment.owner(), deployment["spec"]["template"].owner()),
            ("b/app".into(), "a/app".into()),
            "{command}"
        );
        assert_eq!((scene.list("ReplicaSet").len(), scene.uids("Pod")), (1, pods.clone()), "{command}");
    }
    let replica_set = &scene.list("ReplicaSet")[0].clone().with("/apiVersion", "apps/v1").with("/kind", "ReplicaSet");
    let outdated = object("Pod", "new")
        .labelled("app", "web")
        .labelled(GROUP, "a")
        .labelled(SERVICE, "app")
        .owned_by(replica_set, true);
    assert_eq!(scene.admit(&outdated).attribution(), "b/app from owner-info");

    scene.kubectl("set image deployment/web main=example.com/main:2").run();
    scene.wait_count("ReplicaSet", 2);
    scene.set_owner("app", "c");
    scene.wait_all(&["Deployment", "ReplicaSet"], "c/app");
    scene.kubectl("rollout undo deployment/web").run();
    wait_eq("the revision", "3", || {
        scene.get("Deployment", "web").annotation("deployment.kubernetes.io/revision").to_owned()
    });
    let deployment = wait_observed(&scene, "Deployment", "web");
    assert_eq!(scene.list("ReplicaSet").len(), 2);
    assert_eq!(deployment.annotation("earmark.dev/applied-replicaset"), "");
    assert_eq!(deployment["spec"]["template"]["metadata"].get("annotations"), None);

    scene.set_owner("app", "d");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "d/app");
    scene.assert_nothing_was_refused();
}

#[test]
fn by_default_a_replacement_while_earmark_is_down_rolls_nothing() {
    let scene = Scene::start("replaced", "");
    scene.install_shop("a");
    scene.wait_all(&["Pod"], "a/shop");
    let children = || ["Pod", "ReplicaSet", "ControllerRevision"].map(|kind| scene.uids(kind));
    let before = children();
    scene.server().kill();
    scene.helm_shop("upgrade --server-side=false --force-replace --set global.greenhouse.ownedBy=b shop");
    assert_eq!(wait_observed(&scene, "Deployment", "shop-web").owner(), "/");
    wait_observed(&scene, "StatefulSet", "shop-database");
    scene.server().restart();
    scene.wait_all(&["Deployment", "StatefulSet", "Pod"], "b/shop");
    assert_eq!(children(), before);
}

#[test]
fn an_undo_while_earmark_is_down_is_repaired_without_a_fight() {
    let scene = Scene::start("undo", "");
    scene.own_app("a");
    scene.create(&scene.of_app("Deployment", "web").with("/spec/replicas", 0));
    scene.wait_count("ReplicaSet", 1);
    scene.kubectl("set image deployment/web main=example.com/main:2").run();
    scene.wait_count("ReplicaSet", 2);
    scene.set_owner("app", "b");
    scene.wait_all(&["Deployment", "ReplicaSet"], "b/app");
    scene.server().kill();
    scene.kubectl("rollout undo deployment/web").run();
    assert_ne!(scene.get("Deployment", "web").annotation("earmark.dev/applied-replicaset"), "");

    scene.server().restart();
    wait_eq("the stray ledger", "", || {
        scene.get("Deployment", "web").annotation("earmark.dev/applied-replicaset").to_owned()
    });
    scene.settle();
    scene.set_owner("app", "c");
    scene.wait_all(&["Deployment", "ReplicaSet"], "c/app");
    assert_eq!(scene.list("ReplicaSet").len(), 2);
}

#[test]
fn helm_upgrade_and_rollback_keep_the_pods_with_either_helm() {
    let scene = Scene::start("rollback", "");
    for (release, pods) in [("four", 3), ("three", 6)] {
        let helm = |args: &str| {
            if release == "four" { scene.lab.helm(args) } else { scene.lab.helm3(args) }.args("-n rollback")
        };
        helm(&format!("install --set global.greenhouse.ownedBy=a {release}")).arg(shop()).run();
        scene.wait_count("Pod", pods);
        let before = ["Pod", "ReplicaSet", "ControllerRevision"].map(|kind| scene.uids(kind));
        let pod = format!("{release}-database-0");
        helm(&format!("upgrade --set global.greenhouse.ownedBy=b {release}")).arg(shop()).run();
        scene.wait_owner("Pod", &pod, &format!("b/{release}"));
        helm(&format!("rollback {release} 1")).run();
        scene.wait_owner("Pod", &pod, &format!("a/{release}"));
        wait_observed(&scene, "Deployment", &format!("{release}-web"));
        wait_observed(&scene, "StatefulSet", &format!("{release}-database"));
        assert_eq!(["Pod", "ReplicaSet", "ControllerRevision"].map(|kind| scene.uids(kind)), before);
    }
    scene.assert_nothing_was_refused();
}

#[test]
fn a_job_keeps_the_labels_that_the_api_server_gives_it_and_can_be_updated() {
    let scene =
        Scene::start("jobs", "podTemplates: true, rules: [{namespace: jobs, kind: Job|CronJob, supportGroup: a}]");
    let bare = object("Job", "bare");
    for job in [bare.clone(), object("Job", "templated").with("/spec/template/metadata/labels/app", "x")] {
        let name = job.name();
        let created = scene.create(&job);
        assert_eq!(created.attribution(), "a/ from static-config");
        assert_eq!(created["metadata"]["labels"], created["spec"]["template"]["metadata"]["labels"]);
        assert_eq!(created.label("batch.kubernetes.io/job-name"), name);
        assert_eq!(created.label("batch.kubernetes.io/controller-uid"), created["metadata"]["uid"]);
    }
    scene.create(&object("CronJob", "cron"));
    let from_cron_job = scene.kubectl("create job manual --from=cronjob/cron -o json").json();
    assert_eq!((from_cron_job.label(GROUP), from_cron_job.label("batch.kubernetes.io/job-name")), ("a", "manual"));

    scene.reconfigure("podTemplates: false, rules: [{namespace: jobs, kind: Job|CronJob, supportGroup: b}]");
    scene.wait_all(&["Job", "Pod"], "b/");
    let mut dropped =
        scene.get("Job", "bare").with("/spec/parallelism", 2).with("/metadata/resourceVersion", Value::Null);
    dropped["spec"]["template"]["metadata"]["labels"].as_object_mut().unwrap().remove(GROUP);
    assert_eq!(scene.lab.replace(&scene.path("Job", "bare"), &dropped)["spec"]["template"].owner(), "a/");

    let late = scene.create(&object("Job", "late"));
    assert_eq!((late.label("batch.kubernetes.io/job-name"), late["spec"]["template"].label(GROUP)), ("late", ""));
    scene.wait_owner("Job", "late", "b/");
    scene.assert_nothing_was_refused();
}

#[test]
fn only_the_pod_template_of_a_workload_without_a_controller_is_written() {
    let scene = Scene::start("templates", "podTemplates: true");
    scene.own_app("a");
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let (admitted, sent) = (scene.admit(&scene.of_app(kind, "w")), object(kind, "w"));
        assert_eq!(admitted["spec"]["template"].owner(), "a/app");
        assert_eq!(admitted["spec"]["selector"], sent["spec"]["selector"]);
    }
    assert_eq!(scene.admit(&scene.of_app("CronJob", "c"))["spec"]["jobTemplate"]["spec"]["template"].owner(), "a/app");

    let widget = scene.create(&scene.of_app("Widget", "operator"));
    for workload in [object("Deployment", "w").owned_by(&widget, true), scene.of_app("ReplicaSet", "w")] {
        let admitted = scene.admit(&workload);
        assert_eq!((admitted.owner(), admitted["spec"]["template"].owner()), ("a/app".into(), "/".into()));
    }

    let mut by_hand = scene.of_app("Deployment", "by-hand");
    by_hand["spec"]["template"] = by_hand["spec"]["template"].take().labelled(GROUP, "a");
    scene.create(&by_hand);
    scene.wait_all(&["Pod"], "a/app");
    scene.set_owner("app", "b");
    scene.wait_owner("Deployment", "by-hand", "b/app");
    scene.settle();
    assert_eq!(scene.list("Pod")[0].label(GROUP), "a", "the template's own value is the Pods' own");
}

#[test]
fn a_label_that_a_selector_rules_out_is_not_written() {
    let scene = Scene::start("selectors", "podTemplates: true");
    scene.own_app("a");
    let not_in = json!([{"key": GROUP, "operator": "NotIn", "values": ["a"]}]);
    let created =
        scene.create(&scene.of_app("Deployment", "web").with("/spec/selector/matchExpressions", not_in.clone()));
    assert_eq!(created["spec"]["template"].owner(), "/");
    let pod = scene.wait_count("Pod", 1).remove(0);
    scene.wait_log("a selector would no longer match");

    let widget = scene.create(&scene.of_app("Widget", "custom").with("/spec/selector/matchExpressions", not_in));
    assert_eq!(scene.admit(&object("Pod", "custom").owned_by(&widget, true)).owner(), "/");

    scene.settle();
    assert_eq!((scene.list("Pod").len(), scene.get("Pod", pod.name()).owner()), (1, "/".into()));
    scene.set_owner("app", "b");
    scene.wait_owner("Pod", pod.name(), "b/app");
    scene.set_owner("app", "a");
    scene.wait_owner("ConfigMap", "owner-of-app", "a/app");
    scene.settle();
    assert_eq!((scene.list("Pod").len(), scene.get("Pod", pod.name()).owner()), (1, "b/app".into()));
    scene.assert_nothing_was_refused();
}

#[test]
fn an_update_gains_labels_only_where_there_is_no_reconciler() {
    let scene = Scene::without_server("updates", "reconcile: false");
    scene.own_app("a");
    for (kind, name) in [("Deployment", "web"), ("Widget", "never-reconciled")] {
        scene.create(&scene.of_app(kind, name));
    }
    scene.serve(|server| server);
    let updated = scene.label("Deployment", "web", "touched", Some("yes"));
    assert_eq!((updated.owner(), updated["spec"]["template"].owner()), ("a/app".into(), "/".into()));

    scene.reconfigure("reconcile: true");
    scene.wait_log("reloaded the configuration");
    scene.settle();
    let updated = scene.label("Widget", "never-reconciled", "touched", Some("yes"));
    assert_eq!((updated.owner(), updated.annotation(LEDGER)), ("/".into(), ""));
}

#[test]
fn an_injected_label_is_carried_forward_after_its_key_has_left_the_configuration() {
    let scene = Scene::start(
        "forgotten",
        "podTemplates: true, inherit: [cost], rules: [{namespace: forgotten, supportGroup: a, labels: {cost: '7'}}]",
    );
    let manifest = object("Deployment", "web").with("/spec/replicas", 0);
    assert_eq!(scene.create(&manifest)["spec"]["template"].label("cost"), "7");
    scene.reconfigure("rules: [{namespace: forgotten, kind: Deployment, supportGroup: b}]");
    scene.wait_owner("Deployment", "web", "b/");
    let replace = |manifest: &Value| scene.kubectl("replace -o json -f -").stdin(manifest.to_string()).json();
    let replaced = replace(&manifest);
    assert_eq!((replaced.label("cost"), replaced["spec"]["template"].label("cost")), ("", "7"));
    let own = replace(&manifest.labelled("cost", "8").with("/spec/template/metadata/labels/cost", "9"));
    assert_eq!((own.label("cost"), own["spec"]["template"].label("cost")), ("8", "9"));
}
