//! Whose a label is: Earmark's, a copy of Earmark's, or a person's.

use earmark_core::{ledger, owner::Skip};
use serde_json::{Value, json};

use crate::world::{GROUP, SERVICE, World, controlled, group, labelled, labels, managed, namespace, object};

const LABEL: &[&str] = &["metadata", "labels", GROUP];
const IN_TEMPLATE: &[&str] = &["spec", "template", "metadata", "labels", GROUP];
const OWNERS: &[&str] = &["metadata", "ownerReferences"];

fn with_custom_resources(team: &str, objects: &[&Value]) -> World {
    World::new(json!({"customResources": ["example.com"]}), &[&[&namespace(team)], objects].concat())
}

/// What a controller makes for `parent`, with the team `a` as a label and in its template.
fn copy(kind: &str, parent: &Value, manager: (&str, &str)) -> Value {
    let mut child = labelled(controlled(object(kind, "child"), parent), GROUP, "a");
    if kind != "Pod" {
        child["spec"]["template"] = labelled(json!({}), GROUP, "a");
    }
    managed(child, manager, &[OWNERS, LABEL, IN_TEMPLATE])
}

#[test]
fn by_default_a_custom_resource_or_a_role_gets_no_label_and_still_passes_its_team_on() {
    for kind in ["Widget", "Role"] {
        let (parent, config) = (object(kind, "a"), json!({"rules": [{"kind": kind, "team": "ruled"}]}));
        let world = World::new(config, &[&parent]);
        assert_eq!([&world.created(&parent), &world.reconciled(&parent)], [&parent; 2]);
        assert_eq!(world.decide(&parent).skip, Some(Skip::KindNotLabelled));
        assert_eq!(group(&world.created(&controlled(object("Pod", "a"), &parent))), "ruled");
    }
}

#[test]
fn a_value_that_controllers_have_copied_down_through_templates_follows() {
    for operation in ["Update", "Apply"] {
        let widget = with_custom_resources("a", &[]).created(&object("Widget", "top"));
        let mut chain = vec![widget];
        for (kind, manager) in
            [("Deployment", ("operator", operation)), ("ReplicaSet", ("kube-controller-manager", "Update"))]
        {
            let world = with_custom_resources("a", &Vec::from_iter(&chain));
            chain.push(world.created(&copy(kind, chain.last().unwrap(), manager)));
        }
        // The resource follows too, or is of a kind that is no longer labelled and keeps its outdated label.
        for mut world in [with_custom_resources("b", &[]), World::new(json!({}), &[&namespace("b")])] {
            for stored in &chain {
                let followed = world.reconciled(stored);
                assert!(group(&followed) == "b" || stored["kind"] == "Widget", "{followed}");
                assert_eq!(followed["spec"], stored["spec"]);
                world.add(&followed);
            }
            assert_eq!(group(&world.created(&copy("Pod", &chain[2], ("kube-controller-manager", "Update")))), "b");
        }
    }
}

#[test]
fn an_outdated_copy_on_a_custom_resource_does_not_hold_back_what_is_below_it() {
    let world = |team, objects: &[&Value]| World::new(json!({}), &[&[&namespace(team)], objects].concat());
    let top = world("a", &[]).created(&object("Secret", "top"));
    let copied = copy("Widget", &top, ("operator", "Update"));
    let by_hand = managed(copied.clone(), ("k9s", "Update"), &[LABEL]);
    for (middle, expected) in [(copied, "b"), (by_hand, "a")] {
        let child = world("a", &[&top, &middle]).created(&controlled(object("Pod", "last"), &middle));
        let top = world("b", &[]).reconciled(&top);
        assert_eq!(group(&world("b", &[&top, &middle]).reconciled(&child)), expected);
    }
}

#[test]
fn a_label_that_a_person_set_on_a_child_stays_theirs_while_the_parent_has_the_same_team() {
    for kind in ["Widget", "StatefulSet"] {
        let child =
            managed(controlled(object("Pod", "child"), &object(kind, "top")), ("controller", "Update"), &[OWNERS]);
        let mut child = managed(labelled(child, GROUP, "a"), ("k9s", "Update"), &[LABEL]);
        for team in ["b", "a", "b"] {
            let parent = with_custom_resources(team, &[]).created(&object(kind, "top"));
            child = with_custom_resources(team, &[&parent]).reconciled(&child);
            assert_eq!(group(&child), "a", "{kind} of {team}");
        }
    }
}

#[test]
fn what_terraform_applies_back_is_an_echo_and_what_a_file_states_is_a_declaration() {
    const LEDGER: &[&str] = &["metadata", "annotations", ledger::OWNERS];
    let space = |team| labelled(namespace(team), SERVICE, team);
    let stored = World::new(json!({}), &[&space("a")]).created(&object("Secret", "a"));
    for (manager, paths, expected) in [
        ("Terraform", &[LABEL, LEDGER][..], "b"),
        ("Terraform", &[LABEL], "b"),
        ("Terraform", &[LABEL, LEDGER, OWNERS], "b"),
        ("our-terraform", &[LABEL, LEDGER], "b"),
        ("pipeline", &[LABEL], "a"),
        ("argocd-controller", &[LABEL, LEDGER], "a"),
    ] {
        let applied = managed(stored.clone(), (manager, "Apply"), paths);
        let after = World::new(json!({}), &[&space("b")]).reconciled(&applied);
        assert_eq!(labels(&after).get(GROUP).unwrap(), expected, "{manager}");
    }
}

#[test]
fn a_workload_with_an_owner_and_no_label_is_marked_for_the_policy_once() {
    let config = json!({"workloads": ["Widget.example.com"]});
    let mut job = object("Job", "a");
    job["spec"]["template"] = json!({});
    for workload in [object("Widget", "a"), job] {
        let world = World::new(config.clone(), &[&namespace("a")]);
        let created = world.created(&workload);
        assert_eq!(
            (&created["metadata"]["managedFields"][0]["manager"], group(&created)),
            (&json!("earmark-owned"), "")
        );
        assert_eq!(world.created(&created), created);
        assert_eq!(World::new(config.clone(), &[]).created(&workload), workload);
    }
}
