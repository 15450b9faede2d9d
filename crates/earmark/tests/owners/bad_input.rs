//! What is broken is reported and passed over, and the user's write goes through.

use earmark_lab::Lab;
use serde_json::json;

use crate::{
    objects::{GROUP, LEDGER, Object, gzip, object, owner_config_map, release_json, release_secret},
    scene::Scene,
};

#[test]
fn a_broken_source_is_named_and_the_next_one_counts() {
    let scene = Scene::start("broken", "rules: [{helmReleaseNamespace: '^broken$', supportGroup: fallback}]");
    let mut huge = br#"{"manifest":""#.to_vec();
    huge.resize(65 << 20, b'a');
    let sources = [
        (release_secret("invalid", 1, &release_json("Team A!")), "invalid", "is not a valid label value"),
        (release_secret("corrupt", 1, b"\x1f\x8bpassword"), "corrupt", "Helm release broken/corrupt is passed over"),
        (release_secret("huge", 1, &gzip(&huge)), "huge", "more than 64 MiB"),
        (object("ConfigMap", "owner-of-keyless"), "keyless", "ConfigMap broken/owner-of-keyless is passed over"),
        (owner_config_map("owner-of-long", &"a".repeat(64), ""), "long", "longer than 63"),
    ];
    for (source, release, report) in sources {
        scene.create(&source);
        scene.create(&object("Service", release).of_release("broken", release));
        scene.wait_owner("Service", release, "fallback/");
        scene.wait_log(report);
    }
    scene.create(&owner_config_map("owner-of-app", "a", "not a value"));
    assert_eq!(scene.create(&scene.of_app("Service", "half")).owner(), "a/");
    assert!(!scene.server().logs().contains("password"));
    assert!(scene.server().metrics().count("earmark_errors_total", &[("reason", "BrokenSource")]) >= 5);
    scene.assert_nothing_was_refused();
}

#[test]
fn a_small_secret_with_a_huge_hook_costs_little_memory() {
    let scene = Scene::start("huge-hook", "");
    let manifest = format!("data: {{script: {}}}\nmetadata:\n  namespace: huge-hook\n", "a".repeat(60 << 20));
    let hooks = json!([{"kind": "ConfigMap", "name": "script", "manifest": manifest}]);
    let release = json!({"config": {"global": {"greenhouse": {"ownedBy": "a"}}}, "hooks": hooks});
    let packed = gzip(release.to_string().as_bytes());
    scene.settle();
    let before = scene.server().process().peak_rss();
    scene.create(&release_secret("big", 1, &packed));
    scene.create(&object("ConfigMap", "script").annotated("helm.sh/hook", "pre-install"));
    scene.wait_owner("ConfigMap", "script", "a/big");
    let growth = scene.server().process().peak_rss() - before;
    assert!(growth < 30 << 20, "{growth} bytes");
}

#[test]
fn a_cycle_a_long_chain_and_a_missing_parent_are_reported() {
    // The garbage collector would delete what has a missing owner.
    let lab = Lab::builder().without_controller_manager().start();
    let scene = Scene::in_lab(&lab, "cycles", "rules: [{name: 'ruled-.*', supportGroup: fallback}]");
    scene.serve(|server| server);
    // A Job's Pods outlive it for a moment, and its controller may even create one more. That is no fault.
    let job = scene.create(&object("Job", "job").labelled(GROUP, "a"));
    scene.create(&object("Pod", "waiting").owned_by(&job, true));
    lab.delete(&format!("{}?propagationPolicy=Background", scene.path("Job", "job")));
    scene.settle();
    scene.create(&object("Pod", "late").owned_by(&job, true));
    scene.settle();
    assert!(!scene.server().logs().contains("is named as an owner"));

    let first = scene.create(&object("Secret", "first"));
    let second = scene.create(&object("Secret", "second").owned_by(&first, true));
    lab.replace(&scene.path("Secret", "first"), &first.clone().owned_by(&second, true));
    scene.wait_log("form a cycle");
    assert_eq!(scene.create(&object("Secret", "ruled-a").owned_by(&first, true)).owner(), "fallback/");

    let gone = first.with("/metadata/name", "gone");
    assert_eq!(scene.create(&object("Secret", "ruled-b").owned_by(&gone, true)).owner(), "fallback/");
    scene.wait_log("Secret cycles/gone is named as an owner and does not exist");
    let unserved = gone.with("/apiVersion", "nowhere.example.com/v1");
    assert_eq!(scene.create(&object("Secret", "ruled-c").owned_by(&unserved, true)).owner(), "fallback/");

    let root = scene.create(&object("Secret", "root").labelled(GROUP, "a"));
    (0..20)
        .fold(root, |parent, depth| scene.create(&object("Secret", &format!("link-{depth}")).owned_by(&parent, true)));
    scene.wait_log("nested too deeply");
    scene.assert_nothing_was_refused();
}

#[test]
fn an_object_at_the_limits_is_admitted_unlabelled_and_reported() {
    let scene = Scene::start("limits", "customResources: [example.com]");
    scene.own_app("a");
    let annotated = |name, size| scene.create(&scene.of_app("Secret", name).annotated("a", &"\"".repeat(size)));
    assert_eq!(annotated("fits", 250 << 10).owner(), "a/app");
    assert_eq!(annotated("full", (256 << 10) - 100).owner(), "/");
    scene.wait_log("Secret limits/full is not labelled");

    let large = scene.create(&scene.of_app("Widget", "large").with("/spec/blob", "a".repeat((1536 << 10) - 900)));
    assert_eq!(large.owner(), "/");
    scene.wait_log("Widget limits/large is not labelled");
    scene.settle();
    assert_eq!(scene.get("Secret", "full").owner(), "/");
    scene.assert_nothing_was_refused();
}

#[test]
fn a_ledger_of_a_later_release_stops_writes_and_one_that_does_not_parse_is_replaced() {
    let scene = Scene::start("ledgers", "");
    scene.own_app("a");
    let with_ledger = |name, ledger: &str| scene.create(&scene.of_app("Secret", name).annotated(LEDGER, ledger));
    assert_eq!(with_ledger("later", r#"{"v":2}"#).owner(), "/");
    assert_eq!(with_ledger("garbage", "{{").owner(), "a/app");
    with_ledger("extended", r#"{"v":1,"later":{"a":[1]}}"#);

    scene.set_owner("app", "b");
    scene.wait_owner("Secret", "extended", "b/app");
    let entry = |value| json!({"by": "owner-config-map", "deployer": "ledgers/app", "rank": 3, "source": "owner-info", "value": value});
    let expected =
        json!({"later": {"a": [1]}, "v": 1, "wrote": {"labels": {"ccloud/service": entry("app"), GROUP: entry("b")}}});
    assert_eq!(scene.get("Secret", "extended").annotation(LEDGER), expected.to_string());
    scene.wait_log("format version 2");
    assert_eq!(scene.get("Secret", "later").owner(), "/");
}
