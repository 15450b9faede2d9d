//! `owners.from` and `owners.default`.

use earmark_core::owner::Reason;
use serde_json::{Value, json};

use crate::world::{World, controlled, group, installed, labelled, namespace, object, owner_config_map, tracked};

fn config() -> Value {
    json!({
        "from": [{"label": "team"}, {"annotation": "acme.io/owner", "pattern": "group:default/(.+)"}],
        "argocd": {"namespace": "shop"},
    })
}

fn annotated(mut object: Value, owner: &str) -> Value {
    object["metadata"]["annotations"]["acme.io/owner"] = owner.into();
    object
}

#[test]
fn a_key_counts_on_the_object_its_deployer_and_its_namespace_in_that_order() {
    let space = annotated(object("Namespace", "shop"), "group:default/space\n");
    let application = labelled(object("Application", "store"), "team", "deployer");
    let world = World::new(config(), &[&space, &application]);
    let plain = annotated(object("Secret", "s"), "user:default/someone");
    let deployed = tracked(plain.clone(), "store");
    let own = labelled(deployed.clone(), "team", "own");
    assert_eq!(
        [plain, deployed, own].map(|one| group(&world.reconciled(&one)).to_owned()),
        ["space", "deployer", "own"]
    );
}

#[test]
fn the_objects_key_ranks_between_the_owner_config_map_and_the_helm_rules() {
    let mut config = config();
    config["rules"] = json!([{"helmReleaseName": "app", "team": "rule"}]);
    let secret = labelled(installed(object("Secret", "s")), "team", "own");
    assert_eq!(group(&World::new(config.clone(), &[]).reconciled(&secret)), "own");
    let described = World::new(config.clone(), &[&owner_config_map("info")]).reconciled(&secret);
    assert_eq!(group(&described), "info");
    assert_eq!(group(&World::new(config, &[]).reconciled(&described)), "own");
}

#[test]
fn a_pods_key_beats_a_parent_with_a_weaker_source_and_yields_to_any_other() {
    let (space, plain) = (namespace("space"), object("StatefulSet", "db"));
    let pod = labelled(controlled(object("Pod", "db-0"), &plain), "team", "template");
    let owner = |parent: &Value| group(&World::new(config(), &[&space, parent]).reconciled(&pod)).to_owned();
    assert_eq!(owner(&plain), "template");
    assert_eq!(owner(&labelled(plain.clone(), "team", "relabelled")), "relabelled");
}

#[test]
fn with_teams_a_value_goes_through_the_aliases_or_is_passed_over() {
    let space = labelled(object("Namespace", "shop"), "team", "Pay");
    let teams = json!({"payments": {"aliases": ["pay"]}});
    let (world, secret) =
        (World::with_teams(config(), &teams, &[&space]), labelled(object("Secret", "s"), "team", "x"));
    let owned = world.reconciled(&secret);
    assert_eq!((group(&owned), &owned["metadata"]["labels"]["team"]), ("payments", &json!("x")));
    let problem = &world.decide(&secret).problems[0];
    assert_eq!(problem.reason, Reason::NotATeam);
    assert_eq!(problem.message, r#"the label team of Secret shop/s is passed over: no Team goes by "x""#);

    let dissolved = World::with_teams(config(), &json!({"search": {}}), &[&space]);
    assert_eq!(group(&dissolved.reconciled(&owned)), "");
}

#[test]
fn a_key_that_is_taken_off_or_no_longer_read_takes_back_its_labels() {
    let (space, secret) = (labelled(object("Namespace", "shop"), "team", "a"), object("Secret", "s"));
    let owned = World::new(config(), &[&space]).reconciled(&secret);
    assert_eq!(group(&World::new(config(), &[&object("Namespace", "shop")]).reconciled(&owned)), "");
    let reverted = World::new(json!({}), &[&space]).reconciled(&owned);
    assert_eq!(group(&reverted), "");
}

#[test]
fn the_default_comes_after_every_source_of_a_child_and_after_a_kept_owner() {
    let config = json!({"default": "platform", "rules": [{"kind": "Pod", "name": "special", "team": "rule"}]});
    let mut world = World::new(config.clone(), &[]);
    let parent = world.reconciled(&object("StatefulSet", "db"));
    world.add(&parent);
    let owner = |name| group(&world.reconciled(&controlled(object("Pod", name), &parent))).to_owned();
    assert_eq!([group(&parent), &owner("db-0"), &owner("special")], ["platform", "platform", "rule"]);

    let earlier = World::new(config, &[]).with_values("released").reconciled(&installed(object("Secret", "s")));
    assert_eq!(group(&world.reconciled(&earlier)), "released");
    assert_eq!(group(&World::new(json!({}), &[]).reconciled(&parent)), "");
}
