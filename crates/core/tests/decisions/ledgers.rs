//! Ledgers that were copied, restored or edited.

use std::hash::{BuildHasher, RandomState};

use earmark_core::{ledger, owner::Occasion};
use serde_json::{Value, json};

use crate::world::{GROUP, World, controlled, group, installed, labelled, labels, namespace, object, owner_config_map};

fn with_ledger(mut object: Value, wrote: &Value) -> Value {
    let ledger = json!({"v": 1, "wrote": wrote}).to_string();
    object["metadata"]["annotations"][ledger::OWNERS] = ledger.into();
    object
}

#[test]
fn a_restored_ledger_writes_no_other_key_into_a_template() {
    let wrote = json!({"template": {"earlier": {"value": "old"}, "no key": {"value": "no value"}}});
    let mut deployment = with_ledger(object("Deployment", "a"), &wrote);
    deployment["spec"]["template"] = labelled(json!({}), "earlier", "by-hand");
    let created = World::new(json!({"podTemplates": "always"}), &[&namespace("a")]).created(&deployment);
    let expected = earmark_core::map([("earlier", "by-hand"), (GROUP, "a")]);
    assert_eq!(labels(&created["spec"]["template"]), expected);
}

#[test]
fn a_key_that_has_left_the_configuration_stays_in_a_template_that_is_replaced() {
    let mut manifest = object("Deployment", "a");
    manifest["spec"]["template"] = json!({});
    let namespace = labelled(namespace("a"), "cost", "1");
    let stored = World::new(json!({"inherit": ["cost"], "podTemplates": "always"}), &[&namespace]).created(&manifest);
    assert!(labels(&stored["spec"]["template"]).contains_key("cost"));
    let replaced = World::new(json!({}), &[&namespace]).updated(&stored, &manifest);
    assert_eq!(replaced["spec"], stored["spec"]);
}

#[test]
fn a_second_invocation_keeps_the_record_of_a_label_that_the_first_added_to_an_update() {
    let config = json!({"reconcile": false, "inherit": ["cost"]});
    let stored = World::new(config.clone(), &[&namespace("a")]).created(&object("Secret", "a"));
    let world = World::new(config, &[&labelled(namespace("a"), "cost", "1")]);
    let updated = world.updated(&stored, &stored);
    assert!(labels(&updated).contains_key("cost"));
    assert_eq!(world.updated(&stored, &updated), updated);
}

#[test]
fn an_edited_ledger_cannot_fill_the_annotations_of_its_object_or_of_a_child() {
    let wrote = json!({"labels": {GROUP: {"value": "a", "source": "s".repeat(200_000), "rank": 2}}});
    let set = with_ledger(labelled(object("ReplicaSet", "a"), GROUP, "a"), &wrote);
    let world = World::new(json!({"sticky": true}), &[&set]);
    for before in [controlled(object("Pod", "a-0"), &set), set] {
        let after = world.created(&before);
        assert_eq!(group(&after), "a");
        assert!(after.to_string().len() < before.to_string().len() + 4096);
    }
}

#[test]
fn recording_another_source_for_the_same_labels_is_no_repetition() {
    let (secret, hasher) = (installed(object("Secret", "a")), RandomState::new());
    let aim = |world: &World, object: &Value| {
        let writes = world.plan(object, Occasion::Reconcile);
        hasher.hash_one(writes.aim(&world.settings, &world.project(object).record))
    };
    let first = World::new(json!({}), &[&namespace("a")]);
    let stored = first.reconciled(&secret);
    assert_eq!(aim(&first, &secret), aim(&first, &stored));
    assert_ne!(aim(&first, &secret), aim(&World::new(json!({}), &[&owner_config_map("a")]), &stored));
}

#[test]
fn an_export_from_before_a_rename_does_not_bring_the_old_team_back() {
    let export = World::new(json!({}), &[&namespace("old")]).created(&object("Secret", "a"));
    let world = World::new(json!({}), &[&namespace("new")]);
    let stored = world.reconciled(&export);
    let replaced = world.updated(&stored, &export);
    assert_eq!((group(&replaced), &replaced["metadata"]["annotations"]), ("new", &stored["metadata"]["annotations"]));
    assert_eq!(group(&world.updated(&stored, &labelled(stored.clone(), GROUP, "old"))), "old");
}

#[test]
fn a_ledger_past_a_limit_is_reported_and_changes_no_label() {
    let world = World::new(json!({}), &[&namespace("new")]);
    let entries =
        |count: usize| (0..count).map(|number| (format!("k{number}"), json!({"value": ""}))).collect::<Value>();
    let long = json!({"labels": {GROUP: {"value": "old", "source": "s".repeat(17 << 10)}}});
    for (wrote, cause) in [(long, "larger than 16 KiB"), (json!({"labels": entries(257)}), "more than 256 entries")] {
        let forged = with_ledger(labelled(object("Secret", "a"), GROUP, "old"), &wrote);
        assert_eq!([world.created(&forged), world.reconciled(&forged)], [forged.clone(), forged.clone()]);
        assert!(world.decide(&forged).problems[0].message.contains(cause));
    }
}
