//! A team passes through a chain of deployers.

use serde_json::{Value, json};

use crate::world::{GROUP, SERVICE, World, controlled, group, labelled, labels, namespace, object, tracked};

fn by_flux(object: Value, prefix: &str, name: &str) -> Value {
    let object = labelled(object, &format!("{prefix}.toolkit.fluxcd.io/name"), name);
    labelled(object, &format!("{prefix}.toolkit.fluxcd.io/namespace"), "shop")
}

fn world(config: &Value, objects: &[&Value]) -> World {
    let mut config = config.clone();
    config["argocd"] = json!({"namespace": "shop"});
    World::new(config, objects)
}

/// The top of each chain, the deployer in between, and an object that this deploys.
fn chains() -> [[Value; 3]; 2] {
    let set = object("ApplicationSet", "set");
    [
        [
            object("Kustomization", "all"),
            by_flux(object("HelmRelease", "chart"), "kustomize", "all"),
            by_flux(object("Secret", "s"), "helm", "chart"),
        ],
        [set.clone(), controlled(object("Application", "store"), &set), tracked(object("Secret", "s"), "store")],
    ]
}

#[test]
fn the_nearest_deployer_with_a_team_gives_it_and_its_service_stays_behind() {
    for [top, between, secret] in chains() {
        let top = labelled(labelled(top, GROUP, "top"), SERVICE, "all");
        let owned = world(&json!({}), &[&top, &between, &namespace("space")]).created(&secret);
        assert_eq!((group(&owned), labels(&owned).get(SERVICE)), ("top", None));
        assert_eq!(group(&world(&json!({}), &[&top, &labelled(between, GROUP, "near")]).reconciled(&owned)), "near");
    }
}

#[test]
fn a_deployer_passes_on_no_team_that_it_has_from_a_place() {
    let config = json!({"rules": [{"kind": "Kustomization|HelmRelease|Application.*", "team": "platform"}]});
    for [top, between, secret] in chains() {
        assert_eq!(group(&world(&config, &[&top, &between]).created(&secret)), "");
    }
}

#[test]
fn a_label_that_is_taken_off_a_deployer_is_taken_back_and_one_whose_deployer_is_gone_is_kept() {
    let ([top, between, secret], space) = (chains()[0].clone(), namespace("space"));
    let owned = world(&json!({}), &[&labelled(top.clone(), GROUP, "top"), &between]).created(&secret);
    let after = |objects: &[&Value]| group(&world(&json!({}), objects).reconciled(&owned)).to_owned();
    assert_eq!(after(&[&space, &top, &between]), "space");
    assert_eq!(after(&[&space, &between]), "top");
    assert_eq!(after(&[&space, &top]), "top");
    assert_eq!(after(&[&space]), "top");
}

#[test]
fn a_parent_or_deployer_in_a_group_that_is_not_read_is_passed_over() {
    let (widget, application) =
        (labelled(object("Widget", "w"), GROUP, "a"), labelled(object("Application", "store"), GROUP, "b"));
    let mut narrowed = world(&json!({"readGroups": []}), &[&widget, &application, &namespace("space")]);
    narrowed.unreadable = Some("Widget");
    for child in [controlled(object("Pod", "p"), &widget), tracked(object("Secret", "s"), "store")] {
        assert_eq!(group(&narrowed.created(&child)), "space");
    }
}
