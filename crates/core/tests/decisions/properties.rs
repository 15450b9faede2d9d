//! What holds for owner labels on any object, in any world.

use earmark_core::{
    Map,
    kind::Kind,
    label, ledger,
    owner::{Fact, Occasion, well_known},
    plan::apply,
    selector::Selector,
};
use proptest::{collection::btree_map, option, prelude::*, sample::select};
use serde_json::{Value, json};

use crate::world::{
    DATASOURCE, GROUP, SERVICE, World, controlled, installed, labels, managed, object, owner_config_map,
};

const KEYS: &[&str] = &[GROUP, SERVICE, "cost", "other"];

/// Labels that are missing, null, empty or set by hand.
fn metadata() -> impl Strategy<Value = Value> {
    prop_oneof![
        1 => Just(json!({})),
        1 => Just(json!({"labels": null, "annotations": null})),
        3 => btree_map(select(KEYS), "[abc]?", 0..3).prop_map(|labels| json!({"labels": labels, "annotations": {}})),
    ]
}

/// An object as its user writes it. Jobs are left to the lab, as the API server defaults their labels.
fn manifest(kinds: &'static [&'static str], name: &'static str) -> impl Strategy<Value = Value> {
    let template = prop_oneof![
        1 => select(vec![json!({}), json!({"metadata": null})]),
        4 => metadata().prop_map(|metadata| json!({"metadata": metadata})),
    ];
    let requirement = (select(KEYS), select(&["In", "NotIn"][..]), "[ab]")
        .prop_map(|(key, operator, value)| json!({"key": key, "operator": operator, "values": [value]}));
    (select(kinds), metadata(), template, option::of(requirement), any::<bool>()).prop_map(
        move |(kind, metadata, template, requirement, by_helm)| {
            let mut manifest = object(kind, name);
            manifest["metadata"] = metadata;
            manifest["metadata"]["name"] = name.into();
            if let Some(path) = template_path(&manifest) {
                *path.iter().fold(&mut manifest, |value, field| &mut value[field]) = template;
                manifest["spec"]["selector"] = json!({"matchExpressions": Vec::from_iter(requirement)});
            }
            let template = [template_path(&manifest).unwrap_or_default(), &["metadata", "labels"]].concat();
            let own = labels(&manifest).into_iter().map(|(key, _)| (&["metadata", "labels"][..], key));
            let stated: Vec<_> =
                own.chain(template_labels(&manifest).into_iter().map(|(key, _)| (&*template, key))).collect();
            let paths: Vec<_> = stated.iter().map(|(path, key)| [*path, &[key.as_str()]].concat()).collect();
            let manifest =
                managed(manifest, ("kubectl-create", "Update"), &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
            if by_helm { installed(manifest) } else { manifest }
        },
    )
}

fn template_path(object: &Value) -> Option<&'static [&'static str]> {
    well_known::template_path(&Kind::of(object["apiVersion"].as_str()?, object["kind"].as_str()?))
}

fn template_labels(object: &Value) -> Map {
    let template = |path: &[&str]| labels(path.iter().fold(object, |value, field| &value[field]));
    template_path(object).map(template).unwrap_or_default()
}

/// The configuration and the sources at one time.
#[derive(Clone, Debug)]
struct Sources {
    config: Value,
    objects: Vec<Value>,
    values: Option<&'static str>,
    release_is_unknown: bool,
}

fn sources() -> impl Strategy<Value = Sources> {
    let group = || option::of(select(&["a", "b", "c", "", "not valid"][..]));
    let rules = proptest::sample::subsequence(
        vec![
            json!({"helmReleaseName": "app", "supportGroup": "b", "labels": {"cost": "a"}}),
            json!({"selector": {"matchLabels": {"other": "a"}}, "supportGroup": "c", "service": "b"}),
        ],
        0..=2,
    );
    let beyond_defaults = prop_oneof![
        2 => Just(json!({})),
        1 => Just(json!({"podTemplates": "always", "customResources": ["example.com"]})),
    ];
    let config =
        (rules, proptest::bool::weighted(0.2), any::<[bool; 2]>(), beyond_defaults).prop_map(|(rules, sticky, [renames, reconcile], mut config)| {
            let aliases = if renames { json!({"c": "a"}) } else { json!({}) };
            let usual = json!({"rules": rules, "sticky": sticky, "reconcile": reconcile, "aliases": aliases, "inherit": ["cost"]});
            json_patch::merge(&mut config, &usual);
            config
        });
    (config, manifest(&["Namespace"], "shop"), group(), group(), proptest::bool::weighted(0.15)).prop_map(
        |(config, namespace, stated, values, release_is_unknown)| {
            let objects = stated.map(owner_config_map).into_iter().chain([namespace]).collect();
            Sources { config, objects, values, release_is_unknown }
        },
    )
}

impl Sources {
    fn world(&self) -> World {
        let mut world = World::new(self.config.clone(), &Vec::from_iter(&self.objects));
        world.release = self.release_is_unknown.then(|| Fact::Unknown("timed out".into()));
        self.values.into_iter().fold(world, World::with_values)
    }
}

/// An object that may have a controller, and two states of the world.
#[derive(Clone, Debug)]
struct Case {
    earlier: Sources,
    now: Sources,
    parent: Option<Value>,
    manifest: Value,
}

fn cases() -> impl Strategy<Value = Case> {
    let parent = option::of(manifest(&["Deployment", "StatefulSet", "Widget"], "parent"));
    let kinds = &["Pod", "Secret", "Deployment", "ReplicaSet", "CronJob"];
    (sources(), sources(), parent, manifest(kinds, "a")).prop_map(|(earlier, now, parent, manifest)| {
        let manifest = parent.iter().fold(manifest, controlled);
        Case { earlier, now, parent, manifest }
    })
}

impl Case {
    /// The world as it is now, and the object as it was admitted earlier.
    fn stage(&self) -> (World, Value) {
        let (mut earlier, mut now) = (self.earlier.world(), self.now.world());
        if let Some(parent) = &self.parent {
            let parent = earlier.created(parent);
            earlier.add(&parent);
            now.add(&parent);
        }
        (now, earlier.created(&self.manifest))
    }

    /// Each state of the object before and after a write of Earmark's.
    fn steps(&self) -> [(Value, Value); 5] {
        let ((world, stored), manifest) = (self.stage(), &self.manifest);
        [
            (manifest.clone(), world.created(manifest)),
            (manifest.clone(), world.reconciled(manifest)),
            (manifest.clone(), stored.clone()),
            (stored.clone(), world.created(&stored)),
            (stored.clone(), world.reconciled(&stored)),
        ]
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_second_admission_or_reconciliation_changes_nothing(case in cases()) {
        let (world, stored) = case.stage();
        for object in [&case.manifest, &stored] {
            let created = world.created(object);
            prop_assert_eq!(&world.created(&created), &created);
            let reconciled = world.reconciled(object);
            prop_assert_eq!(&world.reconciled(&reconciled), &reconciled);
        }
        let updated = world.updated(&stored, &case.manifest);
        prop_assert_eq!(world.updated(&stored, &updated), updated);
    }

    #[test]
    fn a_label_that_the_user_wrote_is_never_touched(case in cases()) {
        for (_, after) in case.steps() {
            for read in [labels, template_labels] {
                let after = read(&after);
                prop_assert!(read(&case.manifest).iter().all(|(key, value)| after.get(key) == Some(value)));
            }
        }
    }

    #[test]
    fn only_valid_managed_labels_are_written_and_selectors_go_on_matching(case in cases()) {
        let selector = |object: &Value| {
            serde_json::from_value::<Selector>(object["spec"]["selector"].clone()).unwrap_or_default()
        };
        for (before, after) in case.steps() {
            let controllers = case.parent.as_ref().map(selector).unwrap_or_default();
            for (before, after, selector) in [
                (labels(&before), labels(&after), controllers),
                (template_labels(&before), template_labels(&after), selector(&before)),
            ] {
                prop_assert!(selector.matches(&after) || !selector.matches(&before));
                for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
                    prop_assert!([GROUP, SERVICE, "cost"].contains(&&**key));
                    prop_assert!(!value.is_empty() && label::Value::parse(value).is_ok());
                }
            }
            for key in after["metadata"]["annotations"].as_object().into_iter().flat_map(|map| map.keys()) {
                let is_ours = key == DATASOURCE || key.starts_with(ledger::OWNERS);
                prop_assert!(is_ours || after["metadata"]["annotations"][key] == before["metadata"]["annotations"][key]);
            }
        }
    }

    #[test]
    fn the_patch_of_an_admission_gives_the_plan(case in cases()) {
        let (world, stored) = case.stage();
        for object in [&case.manifest, &stored] {
            let (writes, created) = (world.plan(object, Occasion::Create), world.created(object));
            prop_assert_eq!(labels(&created), apply(&labels(object), &writes.labels));
            prop_assert_eq!(template_labels(&created), apply(&template_labels(object), &writes.template));
            let planned = writes.applied_to(&world.settings, &world.project(object).record);
            prop_assert_eq!(&world.project(&created).record.marks.labels, &planned.marks.labels);
        }
    }

    #[test]
    fn neither_a_replacement_nor_the_reconciler_changes_a_stored_template(case in cases()) {
        let (world, stored) = case.stage();
        let reconciled = world.reconciled(&stored);
        prop_assert_eq!(&reconciled["spec"], &stored["spec"]);
        let replaced = world.updated(&reconciled, &case.manifest);
        prop_assert_eq!(template_labels(&replaced), template_labels(&stored));
    }
}
