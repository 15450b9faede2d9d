//! What holds for any rules on any node. Few keys and values, so that they collide often.

use proptest::{
    collection::{btree_map, vec},
    option,
    prelude::*,
    sample::select,
    test_runner::RngSeed,
};

use super::{admission::admitted, *};
use crate::{label, node::keys};

const KEYS: &[&str] =
    &["a", "b", "o.io/a", "o.io/b", "agent", "agentpool", "kubernetes.io/os", "node-role.kubernetes.io/p"];
const VALUES: &[&str] = &["", "p", "q"];

fn map(keys: Vec<&'static str>, values: Vec<&'static str>) -> impl Strategy<Value = Value> {
    btree_map(select(keys), select(values), 0..4).prop_map(|map| json!(map))
}

fn entries() -> impl Strategy<Value = Value> {
    let values = [VALUES, VALUES, &["${pool}", "${label:a}", "${label:o.io/a}", "not valid"]].concat();
    map([KEYS, KEYS, &["${pool}", "not valid"]].concat(), values)
}

fn object() -> impl Strategy<Value = Object> {
    let name = || select(&["p", "q", "r"][..]);
    let pattern = || select(&["n", "n", ".*", "m", "*"][..]);
    let requirement = (select(KEYS), 0..4_usize).prop_map(|(key, index)| {
        let operator = ["In", "NotIn", "Exists", "DoesNotExist"][index];
        json!({"matchExpressions": [{"key": key, "operator": operator, "values": (index < 2).then_some(["p"])}]})
    });
    let matcher = (option::weighted(0.3, pattern()), option::weighted(0.2, name()), option::of(requirement))
        .prop_map(|(names, pools, selector)| {
            json!({"names": names.map(|one| [one]), "pools": pools.map(|one| [one]), "selector": selector})
        });
    let taint = (select(&["a", "b"][..]), select(VALUES))
        .prop_map(|(key, value)| json!({"key": key, "value": value, "effect": "NoSchedule"}));
    let plain = || map(KEYS.to_vec(), VALUES.to_vec());
    prop_oneof![
        3 => (name(), matcher, -1..2, entries(), vec(taint, 0..3)).prop_map(|(name, matcher, priority, labels, taints)| {
            native(name, json!({"match": matcher, "priority": priority, "labels": labels, "taints": taints}))
        }),
        1 => (name(), plain()).prop_map(|(pool, labels)| pool_set(pool, labels)),
        1 => (name(), pattern(), plain()).prop_map(|(name, pattern, labels)| by_name(name, pattern, labels)),
        1 => Just(owned(json!({"domain": "o.io"}))),
    ]
}

fn objects() -> impl Strategy<Value = Vec<Object>> {
    vec(object(), 0..6)
        .prop_map(|objects| objects.into_iter().collect::<std::collections::BTreeMap<_, _>>().into_iter().collect())
}

/// A node that earlier rules labelled, and that someone has edited since.
fn used_node() -> impl Strategy<Value = Value> {
    let labels = || map(KEYS.to_vec(), VALUES.to_vec());
    (labels(), objects(), option::of(labels())).prop_map(|(labels, earlier, edits)| {
        let mut manifest = node("n", labels);
        manifest["metadata"]["labels"]["foreign.io/a"] = "1".into();
        manifest["spec"]["taints"] = json!([{"key": "a", "effect": "PreferNoSchedule"}]);
        let node = record(&manifest);
        decide(&rules(&earlier), &node).apply(&node, &mut manifest);
        json_patch::merge(&mut manifest["metadata"]["labels"], &edits.unwrap_or_else(|| json!({})));
        manifest
    })
}

fn listings() -> impl Strategy<Value = [Listing; 5]> {
    let one = prop_oneof![10 => Just(Listing::Complete), 1 => Just(Listing::Absent), 1 => Just(Listing::Unfinished)];
    proptest::array::uniform5(one)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn planning_twice_changes_nothing(mut objects in objects(), listings in listings(), mut node in used_node()) {
        objects.retain(|(id, _)| listings[id.kind as usize] != Listing::Absent);
        settle(&rules_with(&objects, &Config::default(), |kind| listings[kind as usize]), &mut node);
    }

    #[test]
    fn the_order_of_rules_does_not_matter(
        (objects, shuffled) in objects().prop_flat_map(|all| (Just(all.clone()), Just(all).prop_shuffle())),
        node in used_node(),
    ) {
        prop_assert_eq!(decide(&rules(&objects), &record(&node)), decide(&rules(&shuffled), &record(&node)));
    }

    #[test]
    fn nothing_foreign_is_touched_and_all_that_is_written_is_valid(objects in objects(), mut node in used_node()) {
        let before = record(&node);
        let decision = settle(&rules(&objects), &mut node);
        let after = record(&node);
        for change in &decision.labels {
            prop_assert!(change.from.is_none() || change.key != "kubernetes.io/os");
            let was_ours = before.annotations.values().any(|record| record.contains(&format!("{:?}", change.key)));
            prop_assert!(change.to.is_some() || was_ours || change.key.starts_with("o.io/"));
        }
        prop_assert_eq!(&labels(&node)["foreign.io/a"], "1");
        prop_assert_eq!(after.taints.first(), before.taints.first());
        prop_assert_eq!(after.taint_map().len(), after.taints.len());
        for (key, value) in after.labels.iter() {
            prop_assert!(label::Key::parse(key).is_ok() && label::Value::parse(value).is_ok());
        }
    }

    /// `Labels` and `OwnedLabels` are left out, as their format says that a label stays, or goes whoever set it.
    #[test]
    fn after_any_rules_and_then_none_the_node_is_as_it_was(
        history in vec(objects(), 1..4), theirs in map(KEYS.to_vec(), VALUES.to_vec()),
    ) {
        let mut node = node("n", theirs.clone());
        for mut objects in history.into_iter().chain([Vec::new()]) {
            objects.retain(|(id, _)| !matches!(id.kind, RuleKind::Labels | RuleKind::OwnedLabels));
            settle(&rules(&objects), &mut node);
        }
        let mut left = record(&node).labels;
        left.retain(|key, _| !keys::is_kept_by_kubernetes(key) || theirs.get(key.as_str()).is_some());
        prop_assert_eq!(left, record(&super::node("n", theirs)).labels);
    }

    #[test]
    fn both_kinds_of_patch_give_the_plan(objects in objects(), node in used_node()) {
        let (rules, mut planned, mut merged) = (rules(&objects), node.clone(), node.clone());
        json_patch::merge(&mut merged, &settle(&rules, &mut planned).merge_patch(&record(&node)));
        prop_assert_eq!(record(&merged), record(&planned));
        prop_assert_eq!(record(&admitted(&rules, &node, false)), record(&planned));
    }

    #[test]
    fn a_kubelet_can_join_and_a_second_invocation_changes_nothing(
        objects in objects(), brought in map(KEYS[..7].to_vec(), VALUES.to_vec()),
    ) {
        let rules = rules(&objects);
        let once = admitted(&rules, &node("n", brought), true);
        prop_assert!(record(&once).labels.keys().all(|key| keys::kubelet_may_set(key)));
        prop_assert_eq!(&admitted(&rules, &once, true), &once);
    }
}
