//! Operators and controllers that compare, copy or forward labels.

use serde_json::{Value, json};

use crate::{
    objects::{GROUP, Object, collection, definition, object, owner_config_map},
    scene::{Scene, define},
};

#[test]
fn a_template_is_labelled_only_for_a_creator_that_is_known_to_tolerate_it() {
    let scene = Scene::start("creators", "podTemplates: true, podTemplateManagers: [pulumi]");
    scene.own_app("a");
    let create = |kind, query: &str| {
        scene
            .lab
            .create(&format!("{}?{query}", collection(kind, "creators")), &scene.of_app(kind, &kind.to_lowercase()))
    };
    let injected =
        |kind, manager| create(kind, &format!("dryRun=All&fieldManager={manager}"))["spec"]["template"].owner();
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        for manager in ["helm", "kubectl", "argocd-controller", "kustomize-controller", "helm-controller", "pulumi"] {
            assert_eq!(injected(kind, manager), "a/app", "{kind} by {manager}");
        }
        assert_eq!(injected(kind, "helm-operator"), "/");
        // Most operators name no field manager, so their user agent counts.
        let created = create(kind, "");
        assert_eq!(created.owner(), "a/app");
        assert_eq!(created["spec"]["template"]["metadata"]["labels"], json!({"app": created.name()}));
    }
    scene.wait_count("Pod", 2);
    scene.wait_all(&["Pod"], "a/app");

    scene.reconfigure("podTemplates: always");
    let path = format!("{}?dryRun=All", collection("StatefulSet", "creators"));
    earmark_lab::wait_eq("an operator's template", "a/app", || {
        scene.lab.create(&path, &scene.of_app("StatefulSet", "other"))["spec"]["template"].owner()
    });
}

#[test]
fn a_template_that_a_controller_copies_from_a_deployment_follows_the_team() {
    let scene = Scene::start("copies", "podTemplates: true");
    scene.own_app("a");
    scene.label("Namespace", "copies", GROUP, Some("landlord"));
    let deployment = scene.create(&scene.of_app("Deployment", "web").with("/spec/replicas", 0));
    let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    // The second Rollout is in no release, so the Deployment's source is the stronger.
    for rollout in [scene.of_app("Widget", "installed"), object("Widget", "plain")] {
        let rollout = scene.create(&rollout.with("/spec/workloadRef", reference.clone()));
        let template = deployment["spec"]["template"].clone().labelled("app", rollout.name());
        let copy =
            object("ReplicaSet", rollout.name()).with("/metadata/labels", template["metadata"]["labels"].clone());
        scene.create(&copy.with("/spec/template", template).owned_by(&rollout, true));
    }
    scene.wait_count("Pod", 2);
    let pods = scene.uids("Pod");
    scene.set_owner("app", "b");
    scene.wait_all(&["ReplicaSet", "Pod"], "b/app");
    assert_eq!(scene.uids("Pod"), pods);

    let set = scene.get("ReplicaSet", "plain");
    let next = object("Pod", "next").with("/metadata/labels", set["spec"]["template"]["metadata"]["labels"].clone());
    assert_eq!((next.owner(), scene.admit(&next.owned_by(&set, true)).owner()), ("a/app".into(), "b/app".into()));
}

/// One sync of an operator that gives its Deployment, and the template of that, all the labels of its resource.
fn operate(scene: &Scene) {
    let widget = scene.get("Widget", "database");
    let mut deployment = object("Deployment", "operated").owned_by(&widget, true);
    for (key, value) in widget["metadata"]["labels"].as_object().unwrap() {
        deployment["metadata"]["labels"][key] = value.clone();
        deployment["spec"]["template"]["metadata"]["labels"][key] = value.clone();
    }
    scene
        .kubectl("apply --server-side --force-conflicts --field-manager=operator -f -")
        .stdin(deployment.to_string())
        .run();
}

#[test]
fn by_default_an_operator_has_no_label_to_copy_and_its_pods_follow_the_team_without_a_restart() {
    let scene = Scene::start("copying", "");
    scene.own_app("a");
    let widget = scene.create(&scene.of_app("Widget", "database"));
    operate(&scene);
    scene.wait_all(&["Deployment", "Pod"], "a/app");
    let pods = scene.uids("Pod");
    scene.set_owner("app", "b");
    scene.wait_all(&["Deployment", "ReplicaSet", "Pod"], "b/app");
    scene.settle();

    let audit = scene.lab.audit();
    operate(&scene);
    scene.settle();
    assert_eq!((scene.writes(&audit), scene.uids("Pod"), scene.get("Widget", "database")), (vec![], pods, widget));
    let explained = scene.earmark("explain widget/database -o json").json();
    assert_eq!((&explained["group"], &explained["pending"]), (&json!("b"), &json!([])));
    let report = scene.earmark("report -o json").json();
    assert!(!report.to_string().contains(r#""state":"pending""#), "{report:#}");
}

#[test]
fn a_label_that_an_operator_copied_into_a_template_follows_and_a_persons_on_a_child_stays() {
    let scene = Scene::start("copied", "customResources: [example.com]");
    scene.own_app("a");
    let widget = scene.create(&scene.of_app("Widget", "database"));
    operate(&scene);
    assert_eq!(scene.get("Deployment", "operated")["spec"]["template"].owner(), "a/app");
    scene.wait_all(&["Pod"], "a/app");
    scene.lab.create(&collection("Secret", "copied"), &object("Secret", "child").owned_by(&widget, true));
    scene.kubectl(&format!("label --overwrite secret/child {GROUP}=b")).run();

    for team in ["b", "c"] {
        scene.set_owner("app", team);
        scene.wait_all(&["Widget", "Deployment", "ReplicaSet", "Pod"], &format!("{team}/app"));
        scene.settle();
    }
    assert_eq!(scene.get("Secret", "child").label(GROUP), "b");
    scene.kubectl("scale deployment/operated --replicas=2").run();
    assert!(scene.wait_count("Pod", 2).iter().all(|pod| pod.owner() == "c/app"));

    // The resource keeps the label that it has once its group is taken out, until that is removed.
    scene.reconfigure("");
    earmark_lab::wait_eq("a new resource's owner", "/", || scene.admit(&scene.of_app("Widget", "new")).owner());
    scene.set_owner("app", "d");
    scene.wait_all(&["Deployment", "Pod"], "d/app");
    let narrowed = |args| scene.earmark(args).args("--config -").stdin("owners: {customResources: []}").run();
    assert!(narrowed("explain widget/database").contains("remove --stale"));
    narrowed("remove --stale --yes --cluster-level-apis=false");
    assert_eq!([scene.get("Widget", "database").owner(), scene.get("Deployment", "operated").owner()], ["/", "d/app"]);
}

#[test]
fn what_terraform_applies_back_is_still_earmarks() {
    let scene = Scene::start("terraform", "");
    for manager in ["Terraform", "infra"] {
        let name = manager.to_lowercase();
        let release = |object: Value| object.of_release("terraform", &name);
        scene.create(&owner_config_map(&format!("owner-of-{name}"), "a", "app"));
        // Its `kubernetes_manifest` sends the live labels and annotations with each update.
        let apply = |live: &Value, data: &str| {
            let mut manifest = release(object("ConfigMap", &name)).with("/data/key", data);
            for field in ["labels", "annotations"].into_iter().filter(|field| live["metadata"][field].is_object()) {
                manifest["metadata"][field] = live["metadata"][field].clone();
            }
            scene
                .kubectl(&format!("apply --server-side --field-manager={manager} -f -"))
                .stdin(manifest.to_string())
                .run();
        };
        apply(&Value::Null, "first");
        for team in ["b", "c"] {
            // A saved plan is applied after the team has changed.
            let planned = scene.get("ConfigMap", &name);
            scene.set_owner(&name, team);
            scene.wait_owner("ConfigMap", &name, &format!("{team}/app"));
            scene.settle();
            apply(&planned, team);
            scene.wait_owner("ConfigMap", &name, &format!("{team}/app"));
            scene.settle();
        }
        scene
            .lab
            .patch(&scene.path("ConfigMap", &format!("owner-of-{name}")), &json!({"data": {"service": "renamed"}}));
        scene.wait_owner("ConfigMap", &name, "c/renamed");
    }
    scene.assert_nothing_was_refused();
}

#[test]
fn a_resource_of_config_connector_gets_no_label_that_google_cloud_would_refuse() {
    let rule = "{namespace: connector, supportGroup: Team.A, labels: {cost: EU.7, tier: gold, Unit: x}}";
    let scene = Scene::without_server(
        "connector",
        &format!("customResources: [storage.cnrm.cloud.google.com], inherit: [cost, tier, Unit], rules: [{rule}]"),
    );
    define(&scene.lab, &definition("StorageBucket", "storage.cnrm.cloud.google.com", "v1beta1"));
    scene.serve(|server| server);
    let bucket = json!({"apiVersion": "storage.cnrm.cloud.google.com/v1beta1", "kind": "StorageBucket", "metadata": {"name": "b"}});
    let created: Value =
        scene.lab.create("/apis/storage.cnrm.cloud.google.com/v1beta1/namespaces/connector/storagebuckets", &bucket);
    assert_eq!(created["metadata"]["labels"], json!({GROUP: "Team.A", "tier": "gold"}));
    scene.wait_log("does not get cost=EU.7: Config Connector would send it");
    assert_eq!(scene.admit(&object("Secret", "s")).label("cost"), "EU.7");
}
