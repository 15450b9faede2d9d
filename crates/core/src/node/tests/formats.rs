//! The resources of node-label-operator and nodepool-labels-operator.

use super::*;

#[test]
fn a_label_from_labels_is_removed_only_if_it_is_owned() {
    let both = |name: &str, value: &str| json!({format!("owned.io/{name}"): value, format!("other.io/{name}"): value});
    let left = json!({"other.io/a": "1"});
    for (next, expected) in [
        (Some(by_name("r", "n1", both("a", "2"))), both("a", "2")),
        (Some(by_name("r", "n1", both("b", "1"))), json!({"other.io/a": "1", "other.io/b": "1", "owned.io/b": "1"})),
        (Some(by_name("r", "n1", json!({}))), left.clone()),
        (Some(by_name("r", "n2", both("a", "1"))), left.clone()),
        (None, left.clone()),
    ] {
        let owner = owned(json!({"domain": "owned.io"}));
        let mut node = node("n1", json!({}));
        settle(&rules(&[owner.clone(), by_name("r", "n1", both("a", "1"))]), &mut node);
        settle(&rules(&next.into_iter().chain([owner]).collect::<Vec<_>>()), &mut node);
        assert_eq!(*labels(&node), expected);
    }
}

#[test]
fn owned_labels_needs_both_its_domain_and_its_whole_name_to_match() {
    let all = json!({"a.io/rack": "", "a.io/racks": "", "b.io/rack": "", "x.a.io/rack": "", "rack": ""});
    for (spec, gone) in [
        (json!({"domain": "a.io"}), &["a.io/rack", "a.io/racks"][..]),
        (json!({"namePattern": "rack"}), &["a.io/rack", "b.io/rack", "x.a.io/rack"]),
        (json!({"domain": "a.io", "namePattern": "rack|row"}), &["a.io/rack"]),
        (json!({}), &[]),
        (json!({"namePattern": ".*"}), &[]),
        (json!({"namePattern": r"[\w.\-]+"}), &[]),
        (json!({"domain": "a.io", "namePattern": "*"}), &[]),
    ] {
        let decision = settle(&rules(&[owned(spec.clone())]), &mut node("n", all.clone()));
        assert_eq!(decision.labels.iter().map(|change| &*change.key).collect::<Vec<_>>(), gone, "{spec}");
        assert_eq!(problems(owned(spec)).is_empty(), !gone.is_empty());
    }
}

#[test]
fn a_label_that_the_old_operator_set_costs_no_write() {
    let rules = rules(&[by_name("r", "n", json!({"rack": "7"}))]);
    assert!(settle(&rules, &mut node("n", json!({"rack": "7"}))).is_empty());
}

#[test]
fn the_list_form_of_labels_is_refused_by_name() {
    assert!(problems(by_name("r", "n", json!(["a=b"])))[0].contains("must be a map"));
}

#[test]
fn the_old_formats_have_no_templates() {
    assert!(problems(by_name("r", "n", json!({"a": "${name}"})))[0].contains("not a valid label value"));
}

#[test]
fn what_the_old_pool_operator_listed_is_taken_over() {
    let mut node = node("n", json!({"agentpool": "web", "stale": "1", "tier": "old", "mine": "1"}));
    node["metadata"]["annotations"] = json!({MANAGED: r#"["tier","stale","agentpool"]"#});
    settle(&rules(&[pool_set("web", json!({"tier": "new", "empty": ""}))]), &mut node);
    assert_eq!(*labels(&node), json!({"agentpool": "web", "tier": "new", "empty": "", "mine": "1"}));
    assert_eq!(node["metadata"]["annotations"][MANAGED], r#"["empty","tier"]"#);

    settle(&rules(&[]), &mut node);
    assert_eq!(*labels(&node), json!({"agentpool": "web", "mine": "1"}));
    assert_eq!(node["metadata"]["annotations"], json!({MANAGED: "[]"}));
}

#[test]
fn a_node_that_never_had_pool_labels_gets_no_annotation() {
    let rules = rules(&[pool_set("web", json!({"a": "1"}))]);
    assert!(settle(&rules, &mut node("n", json!({"agentpool": "db"}))).is_empty());
}

#[test]
fn the_pool_is_the_first_label_that_has_a_value() {
    let rules = rules(&[pool_set("b", json!({"from": "b"})), pool_set("c", json!({"from": "c"}))]);
    let mut node = node("n", json!({"nodepool.banzaicloud.io/name": "", "karpenter.sh/nodepool": "b", "agent": "c"}));
    settle(&rules, &mut node);
    assert_eq!(labels(&node)["from"], "b");
}

#[test]
fn forbidden_domains_go_by_whole_dns_labels() {
    let set = pool_set(
        "p",
        json!({
            "node-role.kubernetes.io/a": "", "k8s.io/a": "", "notk8s.io/a": "", "a.io/k8s.io": "", "k8s.io": "",
        }),
    );
    let mut node = node("n", json!({"agent": "p"}));
    settle(&rules(std::slice::from_ref(&set)), &mut node);
    assert_eq!(*labels(&node), json!({"agent": "p", "notk8s.io/a": "", "a.io/k8s.io": "", "k8s.io": ""}));
    assert_eq!(problems(set).len(), 2);
}

#[test]
fn the_old_kinds_are_honoured_only_in_the_configured_namespaces() {
    let honoured = |namespaces: Option<&[&str]>| {
        let namespaces = namespaces.map(|names| names.iter().map(ToString::to_string).collect());
        let settings = Config { namespaces, ..Config::default() }.compile().unwrap();
        ["own", "default", "tenant"]
            .map(|namespace| settings.ignores(&RuleId::new(RuleKind::Labels, namespace, "r"), "own").is_none())
    };
    assert_eq!(honoured(None), [true, true, false]);
    assert_eq!(honoured(Some(&["tenant"])), [false, false, true]);
    assert_eq!(honoured(Some(&["*"])), [true; 3]);
    assert_eq!(honoured(Some(&[])), [false; 3]);
}

#[test]
fn a_bad_setting_is_named_by_its_key() {
    for (config, key) in [
        (json!({"poolLabels": ["a", "b c"]}), "nodes.poolLabels[1]"),
        (json!({"forbiddenDomains": ["*.k8s.io"]}), "nodes.forbiddenDomains[0]"),
        (json!({"namespaces": ["team-*"]}), "nodes.namespaces[0]"),
        (json!({"managedLabelsAnnotation": crate::ledger::NODE}), "nodes.managedLabelsAnnotation"),
    ] {
        assert_eq!(Config::deserialize(config).unwrap().compile().unwrap_err().key, key);
    }
}
