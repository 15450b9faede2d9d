//! The owner is what today's cluster says. Only what outlives its application keeps one.

use serde_json::{Value, json};

use crate::{
    releases::secret,
    world::{
        GROUP, SERVICE, World, controlled, group, installed, labelled, namespace, object, owner_config_map, tracked,
    },
};

/// Only the first two speak of one application.
const SOURCES: [&str; 6] = ["values", "config-map", "helm-rule", "rule", "namespace", "default"];

fn world_with_only(source: &str, group: &str, objects: &[&Value]) -> World {
    let config = match source {
        "helm-rule" => json!({"rules": [{"helmReleaseName": "app", "supportGroup": group}]}),
        "rule" => json!({"rules": [{"namespace": "shop", "supportGroup": group}]}),
        "default" => json!({"default": group}),
        _ => json!({}),
    };
    let mut world = World::new(config, objects);
    match source {
        "values" => return world.with_values(group),
        "config-map" => world.add(&owner_config_map(group)),
        "namespace" => world.add(&namespace(group)),
        _ => {}
    }
    world
}

/// Each source with each that may take its place, and the group that must come of it.
fn successions() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    SOURCES.into_iter().enumerate().flat_map(|(first_place, first)| {
        let later = SOURCES.into_iter().chain(["none"]).enumerate();
        later.map(move |(place, then)| match then {
            _ if first_place < 2 && place >= 2 => (first, then, "old"),
            "none" => (first, then, ""),
            _ => (first, then, "new"),
        })
    })
}

#[test]
fn only_the_word_of_a_release_that_is_gone_is_kept_and_only_against_a_place() {
    for (first, then, expected) in successions() {
        let stored = world_with_only(first, "old", &[]).created(&installed(object("Secret", "a")));
        let world = world_with_only(then, "new", &[]);
        assert_eq!(group(&world.reconciled(&stored)), expected, "{first}, then {then}");
        assert_eq!(world.decide(&stored).ownership.is_orphaned(), expected == "old", "{first}, then {then}");
    }
}

#[test]
fn the_same_holds_below_a_custom_resource_that_is_not_labelled_itself() {
    let widget = installed(object("Widget", "a"));
    let pod = controlled(object("Pod", "a-0"), &widget);
    for (first, then, expected) in successions() {
        let stored = world_with_only(first, "old", &[&widget]).created(&pod);
        let after = world_with_only(then, "new", &[&widget]).reconciled(&stored);
        assert_eq!(group(&after), expected, "{first}, then {then}");
    }
}

#[test]
fn a_team_is_kept_when_it_came_through_an_unlabelled_object_whose_own_parent_is_gone() {
    let (space, config) = (namespace("landlord"), json!({"argocd": {"namespace": "shop"}}));
    for (top, middle) in [("Widget", "Widget"), ("ApplicationSet", "Application")] {
        let top = labelled(object(top, "top"), GROUP, "old");
        let (middle, child) = (controlled(object(middle, "app"), &top), object("Secret", "a"));
        let child = if middle["kind"] == "Widget" { controlled(child, &middle) } else { tracked(child, "app") };
        let stored = World::new(config.clone(), &[&top, &middle, &space]).created(&child);
        let after = World::new(config.clone(), &[&middle, &space]).reconciled(&stored);
        assert_eq!([group(&stored), group(&after)], ["old", "old"], "{middle}");
    }
}

#[test]
fn no_owner_changes_in_a_namespace_that_is_being_deleted() {
    let mut space = namespace("landlord");
    space["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z".into();
    for source in ["values", "config-map"] {
        let stored = world_with_only(source, "old", &[]).created(&installed(object("Secret", "a")));
        // An earlier revision of the release is the last to go.
        let release = secret(1, json!({"info": {"status": "superseded"}, "config": {}}).to_string().as_bytes());
        assert_eq!(World::new(json!({}), &[&release, &space]).reconciled(&stored), stored, "{source}");
    }
}

#[test]
fn children_follow_a_parent_whose_hand_set_label_is_taken_away() {
    let widget = object("Widget", "a");
    let by_hand = labelled(widget.clone(), GROUP, "old");
    let pod = World::new(json!({}), &[&by_hand]).created(&controlled(object("Pod", "a-0"), &widget));
    assert_eq!(group(&pod), "old");
    assert_eq!(group(&World::new(json!({}), &[&widget, &namespace("new")]).reconciled(&pod)), "new");
}

#[test]
fn a_sticky_group_takes_its_service_from_its_own_source_and_not_from_a_weaker_one() {
    let (weaker, mut source) = (labelled(namespace("a"), SERVICE, "weaker"), owner_config_map("a"));
    let mut world = World::new(json!({"sticky": true}), &[&weaker, &source]);
    let stored = world.created(&installed(object("Secret", "a")));
    assert_eq!(world.reconciled(&stored), stored);

    source["data"]["service"] = "own".into();
    world.add(&source);
    assert_eq!(world.reconciled(&stored)["metadata"]["labels"][SERVICE], "own");
}

fn stateful_set_and_claim() -> (Value, Value) {
    let mut set = installed(object("StatefulSet", "db"));
    set["spec"] = json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}}]});
    let claim = object("PersistentVolumeClaim", "data-db-0");
    (set, labelled(claim, "app.kubernetes.io/instance", "app"))
}

#[test]
fn a_claim_whose_stateful_set_is_gone_keeps_its_team_against_any_source_that_says_less() {
    let (set, claim) = stateful_set_and_claim();
    let claim = labelled(claim, "app.kubernetes.io/instance", "");
    let scope = |source: &str| match source {
        "values" | "config-map" => 0,
        "helm-rule" => 1,
        "rule" | "namespace" => 2,
        _ => 3,
    };
    for (first, then) in
        SOURCES.into_iter().flat_map(|first| ["rule", "namespace", "default", "none"].map(|then| (first, then)))
    {
        let stored = world_with_only(first, "old", &[&set]).created(&claim);
        let expected = if scope(first) < scope(then) {
            "old"
        } else if then == "none" {
            ""
        } else {
            "new"
        };
        assert_eq!(group(&world_with_only(then, "new", &[]).reconciled(&stored)), expected, "{first}, then {then}");
    }
}

#[test]
fn a_claim_keeps_the_key_of_its_stateful_set_against_the_outdated_one_of_its_template() {
    let (set, claim) = stateful_set_and_claim();
    let world = |objects: &[&Value]| World::new(json!({"from": [{"label": "team"}]}), objects);
    let claim = world(&[&labelled(set, "team", "today")]).created(&labelled(claim, "team", "outdated"));
    assert_eq!([group(&claim), group(&world(&[]).reconciled(&claim))], ["today", "today"]);
}

#[test]
fn what_a_living_release_no_longer_says_is_taken_back_and_what_an_uninstalled_one_said_is_kept() {
    for (source, status, expected) in [
        ("values", "deployed", "space"),
        ("config-map", "deployed", "space"),
        ("config-map", "uninstalling", "old"),
        ("config-map", "uninstalled", "old"),
    ] {
        let stored = world_with_only(source, "old", &[]).created(&installed(object("Secret", "a")));
        let release = secret(2, json!({"info": {"status": status}, "config": {}}).to_string().as_bytes());
        let world = world_with_only("namespace", "space", &[&release]);
        assert_eq!(group(&world.reconciled(&stored)), expected, "{source}, {status}");
    }
}

#[test]
fn an_alias_renames_an_orphan_and_can_be_taken_back() {
    let stored = world_with_only("values", "old", &[]).created(&installed(object("Secret", "a")));
    let renaming = [
        World::new(json!({"aliases": {"old": "new"}}), &[]),
        World::with_teams(json!({}), &json!({"new": {"aliases": ["old"]}}), &[]),
    ];
    for world in renaming {
        let renamed = world.reconciled(&stored);
        assert_eq!((group(&renamed), &world.reconciled(&renamed)), ("new", &renamed));
        assert_eq!(group(&World::with_teams(json!({}), &json!({"old": {}}), &[]).reconciled(&renamed)), "old");
    }
}

#[test]
fn a_key_that_leaves_the_configuration_leaves_the_objects_but_an_orphan_keeps_its_team() {
    let space = labelled(namespace("a"), "cost", "1");
    let stored = World::new(json!({"inherit": ["cost"]}), &[&space]).created(&object("Secret", "a"));
    assert_eq!(World::new(json!({}), &[&space]).reconciled(&stored)["metadata"]["labels"], json!({GROUP: "a"}));

    let orphan = world_with_only("values", "old", &[]).created(&installed(object("Secret", "a")));
    let mut renamed_keys = World::new(json!({}), &[]);
    (renamed_keys.settings.group, renamed_keys.settings.service) = ("team".into(), "part".into());
    assert_eq!(group(&renamed_keys.reconciled(&orphan)), "old");
}

#[test]
fn a_claim_that_is_older_than_its_stateful_set_follows_it() {
    let (set, claim) = stateful_set_and_claim();
    let claim = world_with_only("config-map", "old", &[]).created(&claim);
    assert_eq!(group(&claim), "old");
    let world = world_with_only("values", "new", &[&set, &owner_config_map("old")]);
    assert_eq!(group(&world.reconciled(&claim)), "new");
}

#[test]
fn the_pods_of_an_unlabelled_custom_resource_follow_it_into_another_release() {
    let mut widget = installed(object("Widget", "a"));
    let pod = world_with_only("values", "old", &[&widget]).created(&controlled(object("Pod", "a-0"), &widget));
    widget["metadata"]["annotations"]["meta.helm.sh/release-name"] = "second".into();
    assert_eq!(group(&world_with_only("namespace", "new", &[&widget]).reconciled(&pod)), "new");
}

#[test]
fn sticky_keeps_the_value_of_a_deleted_rule() {
    let stored = world_with_only("rule", "old", &[]).created(&object("Secret", "a"));
    assert_eq!(World::new(json!({"sticky": true}), &[&namespace("new")]).reconciled(&stored), stored);
}

#[test]
fn a_new_pod_does_not_keep_from_its_template_an_owner_that_its_workload_has_lost() {
    let mut set = installed(object("StatefulSet", "db"));
    set["spec"]["template"] = json!({});
    let mut set = World::new(json!({"podTemplates": "always"}), &[]).with_values("old").created(&set);
    set["metadata"]["annotations"]["meta.helm.sh/release-name"] = "unowned".into();
    let set = World::new(json!({}), &[]).reconciled(&set);
    assert_eq!((group(&set), group(&set["spec"]["template"])), ("", "old"));
    let pod = controlled(labelled(object("Pod", "db-0"), GROUP, "old"), &set);
    assert_eq!(group(&World::new(json!({}), &[&set]).created(&pod)), "");
}

#[test]
fn a_snapshot_is_of_the_claim_that_it_was_taken_from_and_not_of_a_later_namesake() {
    let claim = |team: &str, created: &str| {
        let mut claim = labelled(object("PersistentVolumeClaim", "data"), GROUP, team);
        claim["metadata"]["creationTimestamp"] = created.into();
        claim
    };
    let mut snapshot = object("VolumeSnapshot", "nightly");
    snapshot["spec"] = json!({"source": {"persistentVolumeClaimName": "data"}});
    snapshot["status"] = json!({"creationTime": "2026-02-01T00:00:00Z"});
    let schedule = object("Widget", "schedule");
    let before = World::new(json!({}), &[&claim("payments", "2026-01-01T00:00:00Z"), &schedule]);
    let after = World::new(json!({}), &[&claim("search", "2026-09-01T00:00:00Z"), &schedule]);
    for snapshot in [controlled(snapshot.clone(), &schedule), snapshot] {
        let labelled = before.reconciled(&snapshot);
        let teams =
            [&labelled, &after.reconciled(&labelled), &after.reconciled(&snapshot)].map(|one| group(one).to_owned());
        assert_eq!(teams, ["payments", "payments", ""]);
    }
}
