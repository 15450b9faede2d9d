//! A workload that is deleted with `--cascade=orphan` and applied again keeps its Pods.

use earmark_lab::{wait_eq, wait_for};
use serde_json::Value;

use crate::{
    objects::{GROUP, Object},
    scene::Scene,
};

const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];

fn apply(scene: &Scene, manifests: &[Value]) -> Vec<Value> {
    let observed = |manifest: &Value| {
        scene.kubectl("apply -f -").stdin(manifest.to_string()).run();
        wait_for("the controller has seen it", || {
            let stored = scene.get(manifest["kind"].as_str().unwrap(), manifest.name());
            if stored["status"]["observedGeneration"].is_number() { Ok(stored) } else { Err(stored) }
        })
    };
    manifests.iter().map(observed).collect()
}

/// Checks that nothing rolls, and that the Pods and their revisions end up with `owner`.
fn recreate(scene: &Scene, manifests: &[Value], owner: &str) {
    let templates = || WORKLOADS.map(|kind| scene.list(kind).remove(0)["spec"]["template"].take());
    let children = || ["Pod", "ReplicaSet", "ControllerRevision"].map(|kind| scene.uids(kind));
    let before = (templates(), children());
    scene.kubectl("delete --cascade=orphan deployments,statefulsets,daemonsets --all").run();
    apply(scene, manifests);
    scene.wait_all(&["Pod", "ReplicaSet", "ControllerRevision"], owner);
    assert_eq!((templates(), children()), before);
}

fn manifests(scene: &Scene) -> [Value; 3] {
    WORKLOADS.map(|kind| scene.of_app(kind, &kind.to_lowercase()))
}

#[test]
fn a_workload_that_predates_earmark_gets_no_label_in_its_template() {
    let scene = Scene::without_server("predating", "podTemplates: always");
    scene.own_app("a");
    apply(&scene, &manifests(&scene));
    scene.wait_count("Pod", 2);
    scene.serve(|server| server);
    scene.wait_all(&["Pod", "ReplicaSet", "ControllerRevision"], "a/app");
    recreate(&scene, &manifests(&scene), "a/app");
    assert_eq!(scene.admit(&scene.of_app("StatefulSet", "other"))["spec"]["template"].owner(), "a/app");
}

#[test]
fn a_workload_gets_the_labels_of_its_revision_whatever_the_team_and_the_mode_are_now() {
    let scene = Scene::start("recreated", "podTemplates: true");
    scene.own_app("a");
    assert!(apply(&scene, &manifests(&scene)).iter().all(|stored| stored["spec"]["template"].owner() == "a/app"));
    scene.wait_count("Pod", 2);
    scene.set_owner("app", "b");
    scene.wait_all(&["Pod", "ReplicaSet", "ControllerRevision"], "b/app");
    recreate(&scene, &manifests(&scene), "b/app");

    scene.reconfigure("");
    wait_eq("a new template", "/", || scene.admit(&scene.of_app("StatefulSet", "other"))["spec"]["template"].owner());
    recreate(&scene, &manifests(&scene), "b/app");
    // The labels are still Earmark's, so a replacement keeps them, and a Pod's copy follows the team.
    let replaced = scene.kubectl("replace -o json -f -").stdin(manifests(&scene)[1].to_string()).json();
    assert_eq!(replaced["spec"]["template"].owner(), "a/app");
    scene.set_owner("app", "c");
    scene.wait_all(&["Pod"], "c/app");
    scene.assert_nothing_was_refused();
}

#[test]
fn a_label_that_the_earlier_manifest_had_is_not_put_back() {
    let scene = Scene::start("dropped", "podTemplates: true");
    scene.own_app("a");
    let mut earlier = manifests(&scene);
    for manifest in &mut earlier {
        manifest["spec"]["template"]["metadata"]["labels"][GROUP] = "mine".into();
    }
    apply(&scene, &earlier);
    scene.kubectl("delete --cascade=orphan deployments,statefulsets,daemonsets --all").run();
    assert_eq!(manifests(&scene).map(|manifest| scene.admit(&manifest)["spec"]["template"].owner()), ["/"; 3]);
}
