//! Labels follow from today's cluster and configuration, whatever came before. Only an orphan has a past.

use std::collections::BTreeMap;

use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::{select, subsequence},
};
use serde_json::{Value, json};

use crate::{
    releases::secret,
    world::{
        GROUP, SERVICE, World, controlled, group, installed, labelled, labels, namespace, object, owner_config_map,
        tracked,
    },
};

/// Every setting that decides a value, and the Teams. There is always a Team, as with none they cannot be seen.
fn configs() -> impl Strategy<Value = Value> {
    let rules = vec![
        json!({"helmReleaseName": "app", "supportGroup": "a", "service": "helm-rule", "labels": {"cost": "1"}}),
        json!({"supportGroup": "every-release"}),
        json!({"kind": "StatefulSet|Widget", "supportGroup": "b", "labels": {"cost": "2"}}),
        json!({"kind": "Pod|PersistentVolumeClaim", "supportGroup": "children", "service": "rule"}),
        json!({"namespace": "shop", "supportGroup": "c", "service": "shop"}),
    ];
    let aliases = select(vec![json!({}), json!({}), json!({"a": "b"}), json!({"b": "renamed", "c": "renamed"})]);
    let mostly = || proptest::bool::weighted(0.8);
    let from = subsequence(vec![json!({"label": "owner"}), json!({"label": "squad", "pattern": "the-(.+)"})], 0..=2);
    let default = option::weighted(0.3, select(&["a", "rest"][..]));
    (subsequence(rules, 0..=2), aliases, (from, default, teams()), [mostly(), mostly(), mostly(), mostly(), mostly()]).prop_map(
        |(rules, aliases, (from, default, teams), [from_namespace, from_deployer, read_secrets, usual_path, usual_key])| {
            json!({
                "inherit": ["cost"], "rules": rules, "aliases": aliases, "from": from, "default": default, "teams": teams,
                "fromNamespace": from_namespace, "fromDeployer": from_deployer, "argocd": {"namespace": "shop"},
                "helm": {
                    "readSecrets": read_secrets,
                    "groupValue": if usual_path { "team" } else { "tier" },
                    "groupKey": if usual_key { "support-group" } else { "tier" },
                },
            })
        },
    )
}

fn teams() -> impl Strategy<Value = BTreeMap<&'static str, Value>> {
    let teams = vec![
        ("a", json!({"labels": {"cost": "10"}, "owns": [{"helmRelease": "app", "service": "claimed"}]})),
        ("b", json!({"parent": "a", "owns": [{"kind": "Secret|PersistentVolumeClaim"}]})),
        ("c", json!({"owns": [{"namespace": "shop"}]})),
        ("merged", json!({"aliases": ["B", "c"], "labels": {"cost": "20"}})),
    ];
    subsequence(teams, 0..=2).prop_map(|teams| teams.into_iter().chain([("rest", json!({}))]).collect())
}

/// The sources in the cluster. The release and the Application are always there, and each source may say nothing.
fn sources() -> impl Strategy<Value = Vec<Value>> {
    let group = || option::weighted(0.4, select(&["a", "b", "c"][..]));
    [group(), group(), group(), group()].prop_map(|[values, config_map, application, space]| {
        let release = secret(1, json!({"config": {"team": values, "tier": "web"}}).to_string().as_bytes());
        let space = space.map(|group| labelled(labelled(namespace(group), SERVICE, "shop"), "cost", "3"));
        let space = space.or_else(|| config_map.map(|_| labelled(object("Namespace", "shop"), "squad", "the-c")));
        let application =
            application.into_iter().fold(object("Application", "store"), |it, group| labelled(it, GROUP, group));
        [Some(release), Some(application), config_map.map(self::config_map), space].into_iter().flatten().collect()
    })
}

fn config_map(team: &str) -> Value {
    let mut config_map = owner_config_map(team);
    config_map["data"]["tier"] = "web".into();
    config_map
}

/// Parents come before their children. The first two are the StatefulSet and its Pod.
fn objects() -> Vec<Value> {
    let mut set = labelled(installed(object("StatefulSet", "db")), "owner", "b");
    set["spec"] = json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}}]});
    let widget = installed(object("Widget", "operator"));
    vec![
        set.clone(),
        controlled(object("Pod", "db-0"), &set),
        object("PersistentVolumeClaim", "data-db-0"),
        widget.clone(),
        controlled(object("Pod", "operated"), &widget),
        object("Secret", "plain"),
        labelled(controlled(object("Pod", "keyed"), &widget), "owner", "c"),
        installed(object("Secret", "installed")),
        tracked(object("Secret", "tracked"), "store"),
        labelled(installed(object("Secret", "by-hand")), GROUP, "a"),
    ]
}

fn world(config: &Value, sources: &[Value]) -> World {
    let mut config = config.clone();
    let teams = config.as_object_mut().unwrap().remove("teams").unwrap();
    World::with_teams(config, &teams, &Vec::from_iter(sources))
}

/// Reconciles each object, and checks that a second round finds nothing to do.
fn settle(mut world: World, objects: &mut [Value]) -> World {
    for object in objects.iter_mut() {
        *object = world.reconciled(object);
        world.add(object);
    }
    for object in objects.iter() {
        assert_eq!(&world.reconciled(object), object);
    }
    world
}

fn settled(config: &Value, sources: &[Value]) -> Vec<Value> {
    let mut objects = objects();
    settle(world(config, sources), &mut objects);
    objects
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_history_ends_with_the_labels_of_a_fresh_cluster(history in vec((configs(), sources()), 2..5)) {
        let mut objects = objects();
        for (config, mut sources) in history {
            // Where Secrets are not read, a release is known by its ConfigMap alone, and lives as long as that.
            if config["helm"]["readSecrets"] == false {
                sources.insert(0, config_map("a"));
            }
            let (config, sources) = (&config, &sources);
            settle(world(config, sources), &mut objects);
            for (object, fresh) in objects.iter().zip(settled(config, sources)) {
                prop_assert_eq!(labels(object), labels(&fresh), "\n{}\n{}", object, fresh);
            }
        }
    }

    #[test]
    fn after_an_uninstall_each_object_is_an_orphan_with_its_team_or_as_in_a_fresh_cluster(config in configs(), mut sources in sources()) {
        let before = settled(&config, &sources).split_off(2);
        sources.retain(|source| source["kind"] == "Namespace");
        let (mut after, mut fresh) = (before.clone(), objects().split_off(2));
        let gone = settle(world(&config, &sources), &mut after);
        settle(world(&config, &sources), &mut fresh);
        for ((before, after), fresh) in before.iter().zip(&after).zip(&fresh) {
            let expected = if gone.decide(after).ownership.is_orphaned() { before } else { fresh };
            prop_assert_eq!(group(after), group(expected), "\n{}\n{}", before, after);
            prop_assert!(group(before).is_empty() || !group(after).is_empty(), "{} lost its team", before);
        }
    }

    #[test]
    fn no_label_changes_while_the_teams_or_the_configuration_cannot_be_seen(config in configs(), sources in sources()) {
        let before = settled(&config, &sources);
        let mut without_teams = config.clone();
        without_teams["teams"] = json!({});
        let mut unconfigured = World::with_teams(json!({}), &config["teams"], &Vec::from_iter(&sources));
        unconfigured.settings.is_complete = false;
        for blind in [world(&without_teams, &sources), unconfigured] {
            let (is_complete, mut after) = (blind.settings.is_complete, before.clone());
            settle(blind, &mut after);
            for (before, after) in before.iter().zip(&after) {
                // Without the configuration a command still adds what is missing.
                prop_assert!(!is_complete || group(after) == group(before), "\n{}\n{}", before, after);
                for (key, value) in labels(before) {
                    prop_assert_eq!(labels(after).get(&key).cloned(), Some(value), "\n{}\n{}", before, after);
                }
            }
        }
    }
}
