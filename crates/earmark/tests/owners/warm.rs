//! What admission costs the API server.

use earmark_lab::{Lab, wait_eq, wait_until};
use serde_json::json;

use crate::{
    objects::{GROUP, Object, gzip, object, release_json, release_secret},
    scene::Scene,
};

#[test]
fn the_warm_path_makes_no_call_and_misses_are_shared() {
    let lab = Lab::builder().without_controller_manager().start();
    let scene =
        Scene::in_lab(&lab, "warm", "reconcile: false, rules: [{helmReleaseName: ruled, supportGroup: by-rule}]");
    scene.label("Namespace", "warm", GROUP, Some("by-namespace"));
    scene.create(&release_secret("valued", 1, &gzip(&release_json("by-values"))).labelled("status", "pending-install"));
    scene.own_app("by-map");
    let pod_of = |release: &str| {
        let deployment = scene.create(&object("Deployment", release).of_release("warm", release));
        object("Pod", "pod").owned_by(&scene.create(&object("ReplicaSet", release).owned_by(&deployment, true)), true)
    };
    let objects = [
        pod_of("valued"),
        pod_of("app"),
        pod_of("ruled"),
        pod_of("other"),
        object("Service", "s").of_release("warm", "valued"),
        object("Service", "s"),
    ];
    let groups = || objects.each_ref().map(|object| scene.admit(object).label(GROUP).to_owned());
    let expected = ["by-values", "by-map", "by-rule", "by-namespace", "by-values", "by-namespace"];

    let since_start = lab.audit();
    scene.serve(|server| server);
    wait_until("every source has been read once", || groups() == expected);
    scene.label("Secret", "sh.helm.release.v1.valued.v1", "status", Some("deployed"));
    let audit = lab.audit();
    for _ in 0..20 {
        assert_eq!(groups(), expected);
    }
    let calls =
        || audit.reads(scene.user.name()).into_iter().filter(|call| !call.resource.is_empty()).collect::<Vec<_>>();
    assert!(calls().is_empty() && audit.writes(scene.user.name()).is_empty(), "{:#?}", calls());
    assert_eq!(
        since_start
            .reads(scene.user.name())
            .iter()
            .filter(|call| call.verb == "get" && call.resource == "secrets")
            .count(),
        1
    );

    let kind = json!({"group": "", "version": "v1", "kind": "Service"});
    let request = json!({"uid": "1", "kind": kind, "namespace": "warm", "operation": "CREATE", "object": object("Service", "s").of_release("warm", "missing")});
    let review =
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string();
    std::thread::scope(|threads| {
        for _ in 0..16 {
            threads.spawn(|| assert_eq!(scene.server().post("/mutate-generic", review.as_bytes()).status, 200));
        }
    });
    let lists = calls().into_iter().filter(|call| call.resource == "secrets").count();
    assert!((1..8).contains(&lists), "{lists} lists for 16 reviews");
}

#[test]
fn siblings_follow_a_change_of_owner_or_configuration_in_the_middle_of_a_burst() {
    let scene = Scene::start("siblings", "reconcile: false");
    scene.own_app("first");
    let mut pod = object("Pod", "").owned_by(&scene.create(&scene.of_app("StatefulSet", "set")), true);
    pod["metadata"]["generateName"] = "set-".into();
    let expect = |group: &str| {
        wait_eq("the next Pod's group", group.to_owned(), || scene.admit(&pod).label(GROUP).to_owned());
        assert_eq!(scene.admit(&pod).label(GROUP), group);
    };
    expect("first");
    scene.set_owner("app", "second");
    expect("second");
    scene.reconfigure("reconcile: false, aliases: {second: third}");
    expect("third");
}
