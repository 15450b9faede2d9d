//! Each kind of link to a parent.

use earmark_lab::wait_eq;
use serde_json::json;

use crate::{
    objects::{GROUP, Object, claim_spec, object},
    scene::Scene,
};

#[test]
fn owner_references_are_followed_to_any_kind_and_checked_by_uid() {
    let scene = Scene::start("references", "");
    let owner = |kind, name, group| scene.create(&object(kind, name).labelled(GROUP, group));
    let child = || object("Secret", "child");
    let (unowned, first, second) =
        (scene.create(&object("Secret", "unowned")), owner("Secret", "first", "a"), owner("Secret", "second", "b"));
    assert_eq!(
        scene.admit(&child().owned_by(&unowned, false).owned_by(&first, false).owned_by(&second, false)).owner(),
        "a/"
    );
    assert_eq!(scene.admit(&child().owned_by(&first, false).owned_by(&second, true)).owner(), "b/");
    assert_eq!(scene.admit(&child().owned_by(&first.with("/metadata/uid", "another"), true)).owner(), "/");

    assert_eq!(scene.admit(&child().owned_by(&owner("ClusterRole", "references", "wide"), true)).owner(), "wide/");
    let widget = owner("Widget", "widget", "custom").with("/apiVersion", "example.com/v1alpha7");
    assert_eq!(scene.admit(&object("Pod", "pod").owned_by(&widget, true)).owner(), "custom/");
    let old = owner("Deployment", "old", "ancient").with("/apiVersion", "extensions/v1beta1");
    assert_eq!(scene.admit(&child().owned_by(&old, true)).owner(), "ancient/");
    scene.assert_nothing_was_refused();
}

#[test]
fn a_parent_in_a_group_that_is_not_read_is_passed_over_and_explain_names_the_value() {
    let scene = Scene::start("unread", "readGroups: []");
    scene.label("Namespace", "unread", GROUP, Some("landlord"));
    let (audit, widget) = (scene.lab.audit(), scene.create(&object("Widget", "operator").labelled(GROUP, "a")));
    assert_eq!(scene.create(&object("Pod", "operated").owned_by(&widget, true)).owner(), "landlord/");
    assert!(scene.earmark("explain pod/operated").run().contains("add example.com to the chart's readGroups"));
    assert!(audit.reads(scene.user.name()).iter().all(|call| call.resource != "widgets"));
    scene.reconfigure("readGroups: [example.com]");
    scene.wait_owner("Pod", "operated", "a/");
}

#[test]
fn annotations_and_fields_name_a_parent() {
    let scene = Scene::start("implied", "");
    for (kind, name) in [("Ingress", "web"), ("Certificate", "tls"), ("VerticalPodAutoscaler", "scaler")] {
        scene.create(&object(kind, name).labelled(GROUP, name));
    }
    let claimed = object("Secret", "claimed").annotated("vice-president/claimed-by-ingress", "implied/web");
    scene.assert_explained(&scene.create(&claimed), "web/ from parent-labels");
    let issued = object("Secret", "issued").annotated("cert-manager.io/certificate-name", "tls");
    scene.assert_explained(&scene.create(&issued), "tls/ from parent-labels");
    let checkpoint = object("VerticalPodAutoscalerCheckpoint", "scaler-main").with("/spec/vpaObjectName", "scaler");
    scene.assert_explained(&scene.create(&checkpoint), "scaler/ from parent-labels");
    for nonsense in ["", "web", "/", "../../x/y", "implied/a?b", "implied/.."] {
        assert_eq!(
            scene.admit(&object("Secret", "s").annotated("vice-president/claimed-by-ingress", nonsense)).owner(),
            "/"
        );
    }
}

#[test]
fn a_claim_belongs_to_the_stateful_set_that_has_its_template() {
    let scene = Scene::start("claims", "");
    for (name, template) in [("db-2", "wal-1"), ("1-db-2", "other"), ("2", "wal")] {
        let templates = json!([{"metadata": {"name": template}, "spec": claim_spec()}]);
        let set = object("StatefulSet", name).labelled(GROUP, &format!("of-{name}")).with("/spec/replicas", 0);
        scene.create(&set.with("/spec/volumeClaimTemplates", templates));
    }
    let owner = |name| scene.admit(&object("PersistentVolumeClaim", name)).owner();
    assert_eq!(
        ["wal-1-db-2-10", "wal-2-0", "wal-1-db-2", "wal-1-db-2-x", "data-db-2-0"].map(owner),
        ["of-db-2/", "of-2/", "/", "/", "/"]
    );
}

#[test]
fn a_volume_follows_its_claim_and_a_new_claim_replaces_the_old_labels() {
    let scene = Scene::start("volumes", "");
    scene.create(&object("PersistentVolume", "volumes"));
    let bind = |name: &str, group: Option<&str>| {
        let claim = object("PersistentVolumeClaim", name)
            .with("/spec/storageClassName", "volumes")
            .with("/spec/volumeName", "volumes");
        let claim = scene.create(&group.into_iter().fold(claim, |claim, group| claim.labelled(GROUP, group)));
        let reference = json!({"namespace": "volumes", "name": name, "uid": claim["metadata"]["uid"]});
        scene.lab.patch(&scene.path("PersistentVolume", "volumes"), &json!({"spec": {"claimRef": reference}}));
    };
    bind("first", Some("a"));
    scene.wait_owner("PersistentVolume", "volumes", "a/");
    scene.lab.delete(&scene.path("PersistentVolumeClaim", "first"));
    wait_eq("the volume's phase", "Released", || scene.get("PersistentVolume", "volumes")["status"]["phase"].clone());
    scene.settle();
    assert_eq!(scene.get("PersistentVolume", "volumes").owner(), "a/");

    bind("first", Some("b"));
    scene.wait_owner("PersistentVolume", "volumes", "b/");
    bind("unowned", None);
    scene.wait_owner("PersistentVolume", "volumes", "/");
}
