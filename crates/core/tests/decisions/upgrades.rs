//! Ledgers that earlier releases wrote.

use earmark_core::ledger;
use serde_json::{Value, json};

use crate::releases::secret;
use crate::world::{
    DATASOURCE, GROUP, SERVICE, World, group, installed, labelled, namespace, object, owner_config_map,
};

fn as_released(object: Value, rank: u8, source: &str, labels: &[(&str, &str)]) -> Value {
    let mut object = labels.iter().fold(object, |object, (key, value)| labelled(object, key, value));
    let entry =
        |(key, value): &(&str, &str)| ((*key).to_owned(), json!({"rank": rank, "source": source, "value": value}));
    let ledger = json!({"v": 1, "wrote": {"labels": labels.iter().map(entry).collect::<serde_json::Map<_, _>>()}});
    object["metadata"]["annotations"][ledger::OWNERS] = ledger.to_string().into();
    object["metadata"]["annotations"][DATASOURCE] = source.into();
    object
}

#[test]
fn an_object_is_not_rewritten_only_to_add_the_newer_fields() {
    let stored =
        as_released(installed(object("Secret", "a")), 2, "helm-release-secret", &[(GROUP, "a"), (SERVICE, "app")]);
    for world in [World::new(json!({}), &[]).with_values("a"), World::new(json!({}), &[&namespace("weaker")])] {
        assert_eq!(world.reconciled(&stored), stored);
    }
}

#[test]
fn a_deleted_rule_is_withdrawn_but_a_claim_may_have_had_it_from_its_stateful_set() {
    let after = |kind, name| {
        let stored = as_released(object(kind, name), 7, "static-config", &[(GROUP, "ruled")]);
        group(&World::new(json!({"default": "next"}), &[]).reconciled(&stored)).to_owned()
    };
    assert_eq!([after("Secret", "a-0"), after("PersistentVolumeClaim", "data-db-0")], ["next", "ruled"]);
}

#[test]
fn an_object_that_another_release_has_taken_over_follows_that() {
    let world = World::new(json!({}), &[&namespace("second"), &secret(1, b"{}")]);
    for (rank, source) in [(2, "helm-release-secret"), (3, "owner-info")] {
        let taken =
            as_released(installed(object("Secret", "a")), rank, source, &[(GROUP, "first"), (SERVICE, "other")]);
        assert_eq!(group(&world.reconciled(&taken)), "second", "{source}");
    }
}

#[test]
fn the_fields_that_are_no_longer_read_are_carried_along() {
    let entry = json!({"by": "namespace", "config": "0a1b2c3d", "key": "4e5f6a7b", "rank": 8, "source": "namespace", "value": "a"});
    let wrote = json!({"displaced": {GROUP: {"rank": 2, "source": "helm-release-secret", "value": "b"}}, "labels": {GROUP: entry}});
    let mut stored = labelled(object("Secret", "a"), GROUP, "a");
    let ledger = json!({"v": 1, "wrote": wrote}).to_string();
    stored["metadata"]["annotations"] = json!({ledger::OWNERS: ledger, DATASOURCE: "namespace"});
    assert_eq!(World::new(json!({}), &[&namespace("a")]).reconciled(&stored), stored);
    let moved = World::new(json!({}), &[&namespace("c")]).reconciled(&stored);
    assert_eq!(moved["metadata"]["annotations"][ledger::OWNERS], ledger.replace(r#""value":"a""#, r#""value":"c""#));
}

#[test]
fn the_fields_that_a_rollback_left_outdated_are_not_believed() {
    let ruled =
        World::new(json!({"rules": [{"supportGroup": "ruled"}]}), &[]).created(&installed(object("Secret", "a")));
    let mut ledger: Value =
        serde_json::from_str(ruled["metadata"]["annotations"][ledger::OWNERS].as_str().unwrap()).unwrap();
    let entry = &mut ledger["wrote"]["labels"][GROUP];
    assert_eq!((&entry["by"], &entry["rank"]), (&json!("helm-rule"), &json!(4)));
    (entry["rank"], entry["source"], entry["value"]) = (3.into(), "owner-info".into(), "mapped".into());
    let mut stored = labelled(ruled, GROUP, "mapped");
    stored["metadata"]["annotations"][ledger::OWNERS] = ledger.to_string().into();
    assert_eq!(group(&World::new(json!({}), &[]).reconciled(&stored)), "mapped");
    assert_eq!(group(&World::new(json!({}), &[&owner_config_map("new")]).reconciled(&stored)), "new");
}
