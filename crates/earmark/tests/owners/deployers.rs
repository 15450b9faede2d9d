//! Argo CD, Flux and Helm's hooks, in those projects' own formats.

use serde_json::json;

use crate::{
    objects::{GROUP, Object, SERVICE, collection, gzip, object, owner_config_map, release_json, release_secret},
    scene::{Scene, shop},
};

const TRACKING: &str = "argocd.argoproj.io/tracking-id";

#[test]
fn argo_cd_gives_the_labels_that_someone_set_on_its_application() {
    let scene = Scene::start(
        "argo",
        "argocd: {namespace: argo}, customResources: [rbac.authorization.k8s.io], rules: [{argoApplication: 'remote-.*', supportGroup: far}]",
    );
    scene.create(&object("Application", "store").labelled(GROUP, "a").labelled(SERVICE, "store"));
    let tracked = |name: &str, id: &str| object("Deployment", name).annotated(TRACKING, id);
    scene.assert_explained(&scene.create(&tracked("web", "store:apps/Deployment:argo/web")), "a/store from argocd");
    scene.wait_all(&["ReplicaSet", "Pod"], "a/store");
    let owner = |id| scene.admit(&tracked("w", id)).owner();
    assert_eq!(owner("argo_store:apps/Deployment:argo/w"), "a/store");
    assert_eq!(owner("elsewhere_remote-1:apps/Deployment:argo/w"), "far/");
    let others = [
        "store:apps/Deployment:argo/web",
        "store:/Service:argo/w",
        "store:apps/Deployment:other/w",
        "x-remote-1:apps/Deployment:argo/w",
        "store",
    ];
    assert_eq!(others.map(owner), ["/"; 5]);

    let id = "store:rbac.authorization.k8s.io/ClusterRole:argo/argo:reader";
    scene.create(&object("ClusterRole", "argo:reader").annotated(TRACKING, id));
    scene.wait_owner("ClusterRole", "argo:reader", "a/store");
    scene.label("Application", "store", GROUP, Some("b"));
    scene.wait_all(&["Deployment", "Pod"], "b/store");

    scene.own_app("platform");
    assert_eq!(scene.create(&scene.of_app("Application", "bootstrapped")).owner(), "/");
    earmark_lab::wait_eq("the team of a chain", "platform/", || owner("bootstrapped:apps/Deployment:argo/w"));
    scene.label("Namespace", "argo", GROUP, Some("landlord"));
    scene.create(&object("Application", "unowned"));
    scene.assert_explained(
        &scene.create(&tracked("plain", "unowned:apps/Deployment:argo/plain")),
        "landlord/ from namespace",
    );
    scene.label("Namespace", "argo", GROUP, None);
    scene.wait_owner("Deployment", "plain", "/");

    let by_label = object("Secret", "by-label").labelled("app.kubernetes.io/instance", "store");
    assert_eq!(scene.create(&by_label).owner(), "/");
    scene.reconfigure("argocd: {namespace: argo, instanceLabel: app.kubernetes.io/instance}");
    scene.wait_owner("Secret", "by-label", "b/store");
}

#[test]
fn each_instance_of_argo_cd_is_known_by_its_installation_id() {
    let scene = Scene::start("instances", "argocd: {namespace: argo-one}");
    let install = |namespace: &str, id: &str, group| {
        scene.lab.namespace(namespace);
        let config_map = object("ConfigMap", "argocd-cm").with("/data/installationID", id);
        scene.lab.create(&collection("Application", namespace), &object("Application", "web").labelled(GROUP, group));
        scene.lab.create(&collection("ConfigMap", namespace), &config_map);
    };
    let tracked = |name: &str, installation: &str| {
        let secret = object("Secret", name).annotated(TRACKING, &format!("web:/Secret:instances/{name}"));
        secret.annotated("argocd.argoproj.io/installation-id", installation)
    };
    install("argo-one", "one", "first");
    scene.create(&tracked("first", "one"));
    scene.wait_owner("Secret", "first", "first/");
    assert_eq!(scene.create(&tracked("second", "two")).owner(), "/");

    install("argo-two", "two", "second");
    scene.wait_owner("Secret", "second", "second/");
    scene.assert_explained(&scene.create(&tracked("new", "two")), "second/ from argocd");
    install("argo-three", "two", "third");
    earmark_lab::wait_eq("the owner under an ambiguous id", "/", || scene.admit(&tracked("next", "two")).owner());
    assert_eq!(scene.get("Secret", "second").owner(), "second/");
}

#[test]
fn a_release_that_helm_stores_in_config_maps_gives_its_owner() {
    let scene = Scene::start("driver", "");
    scene.label("Namespace", "driver", GROUP, Some("landlord"));
    let helm = |group: &str| {
        let args = format!("-n driver upgrade --install --set global.greenhouse.ownedBy={group} shop");
        scene.lab.helm(&args).arg(shop()).env("HELM_DRIVER", "configmap").run();
    };
    helm("a");
    assert_eq!(scene.get("Deployment", "shop-web").owner(), "a/shop");
    scene.wait_owner("ConfigMap", "shop-schema", "a/shop");
    helm("b");
    scene.wait_all(&["Deployment", "StatefulSet", "Pod"], "b/shop");
    assert_eq!(scene.earmark("explain deployment/shop-web -o json").json()["orphaned"], false);
    for revision in ["sh.helm.release.v1.shop.v1", "sh.helm.release.v1.shop.v2"] {
        assert_eq!(scene.get("ConfigMap", revision).owner(), "/");
    }
}

#[test]
fn a_chart_that_argo_cd_renders_is_found_by_its_instance_label() {
    let scene = Scene::start("rendered", "rules: [{helmReleaseNamespace: '^rendered$', supportGroup: ruled}]");
    let rendered = |instance| {
        object("Service", "web")
            .labelled("app.kubernetes.io/managed-by", "Helm")
            .labelled("app.kubernetes.io/instance", instance)
    };
    assert_eq!(scene.admit(&rendered("no-release")).owner(), "/");
    scene.create(&owner_config_map("owner-of-store", "a", "store"));
    scene.assert_explained(&scene.create(&rendered("store")), "a/store from owner-info");
}

#[test]
fn flux_says_where_the_release_is_stored_and_gives_its_own_labels() {
    let scene = Scene::start("flux", "");
    for namespace in ["flux-system", "flux-storage"] {
        scene.lab.namespace(namespace);
    }
    let elsewhere = |namespace: &str, object: serde_json::Value| {
        scene.lab.create(&collection(object["kind"].as_str().unwrap(), namespace), &object)
    };
    let deployed = |name| {
        let object = object("Service", name).of_release("flux", name);
        object.labelled("helm.toolkit.fluxcd.io/name", name).labelled("helm.toolkit.fluxcd.io/namespace", "flux-system")
    };
    elsewhere("flux-system", object("HelmRelease", "beside"));
    elsewhere("flux-system", release_secret("beside", 1, &gzip(&release_json("a"))));
    scene.assert_explained(&scene.create(&deployed("beside")), "a/beside from helm-release-secret");

    elsewhere("flux-system", object("HelmRelease", "stored").with("/spec/storageNamespace", "flux-storage"));
    elsewhere("flux-storage", release_secret("stored", 1, &gzip(&release_json("b"))));
    scene.assert_explained(&scene.create(&deployed("stored")), "b/stored from helm-release-secret");

    elsewhere("flux-system", object("HelmRelease", "labelled").labelled(GROUP, "c"));
    scene.assert_explained(&scene.create(&deployed("labelled")), "c/ from flux");
}

#[test]
fn a_hook_is_found_by_kind_name_and_namespace_in_the_releases() {
    let scene = Scene::start("hooks", "customResources: [rbac.authorization.k8s.io]");
    scene.lab.namespace("hooks-home");
    let hook = |kind, name: &str, manifest: &str| json!({"kind": kind, "name": name, "manifest": manifest, "events": ["pre-install"]});
    let hooks = [
        hook("Job", "there", "metadata:\n  namespace: hooks\n"),
        hook("Job", "home", "metadata: {}"),
        hook("ClusterRole", "hooks-wide", ""),
    ];
    let release = json!({"config": {"global": {"greenhouse": {"ownedBy": "a"}}}, "hooks": hooks});
    scene.lab.create(
        "/api/v1/namespaces/hooks-home/secrets",
        &release_secret("store", 1, &gzip(release.to_string().as_bytes())),
    );

    let hook = |kind, name| object(kind, name).annotated("helm.sh/hook", "pre-install");
    for (kind, name) in [("Job", "there"), ("ClusterRole", "hooks-wide")] {
        scene.create(&hook(kind, name));
        scene.wait_owner(kind, name, "a/store");
    }
    assert_eq!([hook("Job", "home"), hook("Pod", "there")].map(|hook| scene.admit(&hook).owner()), ["/", "/"]);
}

#[test]
fn general_rules_aliases_and_inherited_keys_follow_the_configuration() {
    let selecting = |key: &str| {
        format!(
            "{{namespace: general, kind: Secret, selector: {{matchLabels: {{{key}: db}}}}, supportGroup: data, labels: {{cost-center: '42'}}}}"
        )
    };
    let scene = Scene::start("general", &format!("inherit: [cost-center], rules: [{}]", selecting("tier")));
    scene.lab.patch(
        &scene.path("Namespace", "general"),
        &json!({"metadata": {"labels": {GROUP: "old", "cost-center": "7", "other": "x"}}}),
    );
    scene.create(&object("Deployment", "web").labelled(SERVICE, "web"));
    scene.wait_all(&["Deployment", "Pod"], "old/web");
    let pod = scene.list("Pod").remove(0);
    assert_eq!((pod.label("cost-center"), pod.label("other")), ("7", ""));
    let selected = scene.create(&object("Secret", "selected").labelled("tier", "db"));
    assert_eq!((selected.label(GROUP), selected.label("cost-center")), ("data", "42"));
    assert_eq!(scene.create(&object("Secret", "later").labelled("layer", "db")).label(GROUP), "old");

    scene.reconfigure(&format!(
        "inherit: [cost-center], aliases: {{old: newer, newer: newest}}, rules: [{}]",
        selecting("layer")
    ));
    scene.wait_owner("Secret", "later", "data/");
    scene.wait_all(&["Deployment", "Pod"], "newest/web");
    assert_eq!(scene.get("Namespace", "general").label(GROUP), "old");
    scene.label("Namespace", "general", "cost-center", None);
    earmark_lab::wait_eq("the Pod's cost centre", "", || scene.get("Pod", pod.name()).label("cost-center").to_owned());
}
