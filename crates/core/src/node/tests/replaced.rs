//! Values of other writers that rules overwrite, and put back.

use super::{admission::admitted, *};
use crate::{ledger, node::withdraw};

fn setting(value: &str) -> Rules {
    let taints = json!([{"key": "t", "value": value, "effect": "NoSchedule"}]);
    rules(&[native("r", json!({"labels": {"a": value}, "annotations": {"a": value}, "taints": taints}))])
}

fn having(value: &str) -> Value {
    let mut node = node("n", json!({"a": value}));
    node["metadata"]["annotations"] = json!({"a": value});
    node["spec"]["taints"] = json!([{"key": "t", "value": value, "effect": "NoSchedule"}]);
    node
}

#[test]
fn the_first_value_is_back_after_a_revert_or_a_removal_however_often_the_rule_changed() {
    for history in [&["one"][..], &["one", "two", "three"], &["theirs"], &["theirs", "one"], &["one", "theirs"]] {
        let mut node = having("theirs");
        for value in history {
            settle(&setting(value), &mut node);
            assert_eq!(labels(&node)["a"], *value);
        }
        let (mut removed, before) = (node.clone(), record(&node));
        withdraw(&Config::default().compile().unwrap(), &before).apply(&before, &mut removed);
        settle(&rules(&[]), &mut node);
        assert_eq!([&node, &removed], [&having("theirs"); 2], "{history:?}");
    }
}

#[test]
fn the_last_value_that_someone_set_comes_back_and_deleting_the_key_forgets_nothing() {
    for (edit, expected) in [(json!("later"), "later"), (Value::Null, "theirs")] {
        let mut node = having("theirs");
        settle(&setting("one"), &mut node);
        json_patch::merge(&mut node, &json!({"metadata": {"labels": {"a": edit}}}));
        settle(&setting("one"), &mut node);
        assert_eq!(labels(&node)["a"], "one");
        settle(&rules(&[]), &mut node);
        assert_eq!(labels(&node)["a"], expected);
    }
}

#[test]
fn a_default_gives_way_to_the_value_that_another_rule_had_overwritten() {
    let absent = json!({"selector": {"matchExpressions": [{"key": "a", "operator": "DoesNotExist"}]}});
    let default = native("default", json!({"match": absent, "labels": {"a": "default"}}));
    let mut node = node("n", json!({"a": "theirs"}));
    settle(&rules(&[default.clone(), native("mistake", json!({"labels": {"a": "wrong"}}))]), &mut node);
    assert_ne!(labels(&node)["a"], "theirs");
    settle(&rules(&[default]), &mut node);
    assert_eq!(*labels(&node), json!({"a": "theirs"}));
}

#[test]
fn what_the_replaced_tools_wrote_is_adopted_and_goes_with_its_rule() {
    let mut node = node("n", json!({"agent": "p", "listed": "old", "by-hand": "theirs", "o.io/a": "1"}));
    node["metadata"]["annotations"] = json!({MANAGED: r#"["listed"]"#});
    let owner = owned(json!({"domain": "o.io"}));
    let pool = pool_set("p", json!({"listed": "new", "by-hand": "new"}));
    settle(&rules(&[pool, by_name("l", "n", json!({"o.io/a": "1"})), owner.clone()]), &mut node);
    settle(&rules(&[pool_set("p", json!({})), owner]), &mut node);
    assert_eq!(*labels(&node), json!({"agent": "p", "by-hand": "theirs"}));
}

fn with_ledger(mut node: Value, key: &str, replaced: &str) -> Value {
    let entry = json!({"replaced": replaced, "source": "NodeLabelRule r", "value": "ours"});
    let ledger = json!({"v": 1, "wrote": {"labels": {key: entry}}});
    node["metadata"]["annotations"] = json!({ledger::NODE: ledger.to_string()});
    node
}

#[test]
fn a_replaced_value_that_no_label_can_have_is_not_written() {
    let mut node = with_ledger(node("n", json!({"a": "ours"})), "a", "not valid");
    settle(&rules(&[]), &mut node);
    assert_eq!(record(&node).labels.len(), 0);
}

#[test]
fn a_kubelet_cannot_plant_a_value_for_a_label_that_it_may_not_set() {
    let key = "node-restriction.kubernetes.io/zone";
    let labelling = rules(&[native("r", json!({"labels": {key: "ours"}}))]);
    let brought = with_ledger(node("n", json!({})), key, "secure");
    // The second has registered while Earmark was down.
    for mut node in [admitted(&labelling, &brought, true), brought] {
        settle(&labelling, &mut node);
        settle(&rules(&[]), &mut node);
        assert_eq!(record(&node).labels.len(), 0);
    }
}
