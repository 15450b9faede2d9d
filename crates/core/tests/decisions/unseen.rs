//! What cannot be seen changes nothing, and what may be back in a moment is a loss that has to wait.

use earmark_core::owner::{Fact, Kept, Occasion, Unseen};
use serde_json::{Value, json};

use crate::world::{GROUP, World, controlled, group, installed, labelled, namespace, object, owner_config_map};

#[test]
fn a_broken_source_keeps_what_it_gave() {
    let (space, secret) = (namespace("space"), installed(object("Secret", "a")));
    let mut corrupt = World::new(json!({}), &[&space]);
    corrupt.release = Some(Fact::Broken("corrupt".into()));
    let by_values = || World::new(json!({}), &[&space]).with_values("old");
    for (healthy, broken) in [
        (by_values(), corrupt),
        (by_values(), World::new(json!({}), &[&space]).with_values("not valid")),
        (World::new(json!({}), &[&owner_config_map("old")]), World::new(json!({}), &[&space, &owner_config_map("")])),
    ] {
        let stored = healthy.created(&secret);
        assert_eq!((group(&stored), &broken.reconciled(&stored)), ("old", &stored));
        assert_eq!(broken.decide(&stored).ownership.kept, Some(Kept::Unseen(Unseen::Broken)));
    }
}

#[test]
fn without_teams_the_children_of_a_claimed_custom_resource_do_not_fall_to_the_default() {
    let (config, widget) = (json!({"default": "platform"}), object("Widget", "db"));
    let claimed = World::with_teams(config.clone(), &json!({"data": {"owns": [{"kind": "Widget"}]}}), &[&widget]);
    let claim = claimed.created(&controlled(object("PersistentVolumeClaim", "db"), &widget));
    for teams in [Value::Null, json!({})] {
        let blind = World::with_teams(config.clone(), &teams, &[&widget]);
        assert_eq!((group(&claim), &blind.reconciled(&claim)), ("data", &claim));
        assert_eq!(blind.decide(&claim).ownership.kept, Some(Kept::Unseen(Unseen::Teams)));
    }
}

#[test]
fn without_the_configuration_a_new_word_of_the_same_source_or_of_a_person_still_counts() {
    let set = object("StatefulSet", "db");
    let pod = World::new(json!({}), &[&namespace("old"), &set]).created(&controlled(object("Pod", "db-0"), &set));
    for (objects, expected) in [
        ([namespace("new"), set.clone()], "new"),
        ([namespace("old"), labelled(set.clone(), GROUP, "by-hand")], "by-hand"),
        ([object("Namespace", "shop"), set], "old"),
    ] {
        let mut unconfigured = World::new(json!({}), &Vec::from_iter(&objects));
        unconfigured.settings.is_complete = false;
        assert_eq!(group(&unconfigured.reconciled(&pod)), expected);
    }
}

#[test]
fn only_a_loss_waits() {
    let config = json!({"inherit": ["cost"], "default": "platform"});
    let world = |teams: Value, space: &Value| World::with_teams(config.clone(), &teams, &[space]);
    let (plain, space) = (object("Namespace", "shop"), namespace("b"));
    let claiming = json!({"owns": [{"namespace": "shop"}]});
    let funded = json!({"b": {"labels": {"cost": "1"}}});
    let cases = vec![
        (world(json!({}), &space), world(json!({}), &plain), true),
        (world(json!({}), &space), World::new(json!({}), &[]), true),
        (world(json!({}), &space), world(json!({}), &namespace("c")), false),
        (world(json!({}), &plain), World::new(json!({}), &[]), false),
        (world(json!({"a": claiming}), &space), world(json!({"b": {}}), &space), true),
        (world(json!({"a": claiming}), &space), world(json!({"a": {}, "b": claiming}), &space), false),
        (world(json!({"a": claiming}), &space), world(json!({"b": {"aliases": ["a"]}}), &space), false),
        (world(funded.clone(), &space), world(json!({"a": {}}), &space), true),
        (world(funded, &space), world(json!({"b": {"labels": {"cost": "2"}}}), &space), false),
    ];
    for (before, after, is_loss) in cases {
        let stored = before.created(&object("Secret", "s"));
        let writes = after.plan(&stored, Occasion::Reconcile);
        assert!(!writes.labels.is_empty());
        assert_eq!(
            writes.are_a_loss(&after.settings, &after.project(&stored).record, &after.decide(&stored)),
            is_loss,
            "{writes:?}"
        );
    }

    // A cost centre waits beside a team that was set by hand, unless that has only just replaced Earmark's.
    let (before, after) = (world(json!({}), &labelled(space.clone(), "cost", "1")), world(json!({}), &space));
    let own = before.created(&labelled(object("Secret", "s"), GROUP, "b"));
    let replaced = labelled(before.created(&object("Secret", "s")), GROUP, "c");
    for (stored, is_loss) in [(own, true), (replaced, false)] {
        let writes = after.plan(&stored, Occasion::Reconcile);
        assert_eq!(writes.labels.len(), 1);
        assert_eq!(writes.are_a_loss(&after.settings, &after.project(&stored).record, &after.decide(&stored)), is_loss);
    }
}
