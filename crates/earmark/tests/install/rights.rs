//! The chart asks for no right that its features do not need.

use std::collections::BTreeSet;

use earmark_core::kind::BUILT_IN_GROUPS;
use earmark_core::owner::{CUSTOM_WORKLOADS, LABELLED};
use earmark_lab::{Run, Scratch};
use serde_json::{Value, json};

use crate::cluster::deployment;
use crate::options::{configuration, only, render};
use crate::{BINARY, GROUP};

/// Each `verb group/resource` that the main ClusterRole grants for all names.
fn rights(values: &str) -> BTreeSet<String> {
    let objects = render(values);
    let role = objects.iter().find(|object| object["kind"] == "ClusterRole" && object["metadata"]["name"] == "earmark");
    let mut rights = BTreeSet::new();
    for rule in role.unwrap()["rules"].as_array().unwrap().iter().filter(|rule| rule["resourceNames"].is_null()) {
        let words = |key: &str| rule[key].as_array().unwrap().iter().filter_map(Value::as_str);
        for (verb, group) in words("verbs").flat_map(|verb| words("apiGroups").map(move |group| (verb, group))) {
            rights.extend(words("resources").map(|resource| format!("{verb} {group}/{resource}")));
        }
    }
    rights
}

fn writes(values: &str) -> Vec<String> {
    let reads = |right: &String| ["get ", "list ", "watch "].iter().any(|verb| right.starts_with(verb));
    rights(values).into_iter().filter(|right| !reads(right)).collect()
}

#[test]
fn cloud_tags_alone_need_volumes_claims_and_events() {
    let values = "config: {owners: {enabled: false}, nodes: {enabled: false}, cloud: {provider: aws}}";
    assert_eq!(writes(values), ["create /events", "patch /persistentvolumes"]);
    assert!(rights(values).iter().all(|right| right.contains(" /persistentvolume") || right == "create /events"));
    assert!(writes(&values.replace("aws", "aws, nodes: {include: [team]}")).contains(&"patch /nodes".into()));
}

#[test]
fn snapshots_and_load_balancers_add_their_rights_only_when_they_are_included() {
    let with = |cloud: &str| rights(&format!("config: {{owners: {{enabled: false}}, cloud: {{provider: {cloud}}}}}"));
    let added = |cloud: &str| -> Vec<String> {
        let is_implied = |right: &String| right.starts_with("get ") || right.starts_with("list ");
        with(cloud).difference(&with("aws")).filter(|right| !is_implied(right)).cloned().collect()
    };
    let (snapshots, contents) =
        ("snapshot.storage.k8s.io/volumesnapshots", "snapshot.storage.k8s.io/volumesnapshotcontents");
    assert_eq!(
        added("aws, snapshots: {include: ['*']}"),
        [format!("patch {contents}"), format!("watch {contents}"), format!("watch {snapshots}")]
    );
    assert_eq!(
        added("aws, loadBalancers: {include: [team]}"),
        ["watch /services", "watch networking.k8s.io/ingresses"]
    );
    assert_eq!(added("azure, loadBalancers: {include: [team]}"), ["watch /services"]);
}

#[test]
fn node_labels_alone_need_no_wildcard_and_no_secret() {
    let rights = rights("config: {owners: {enabled: false}}");
    assert!(rights.contains("patch /nodes"));
    assert!(!rights.iter().any(|right| right.contains('*') || right.contains("secrets")), "{rights:?}");
}

#[test]
fn a_dry_run_may_patch_nothing_and_admission_alone_only_the_status_of_teams() {
    assert_eq!(writes("{dryRun: true, config: {cloud: {provider: aws}}}"), ["create /events"]);
    assert_eq!(
        writes("config: {owners: {reconcile: false}, nodes: {enabled: false}}"),
        ["create /events", "patch earmark.dev/teams/status"]
    );
}

/// Each `group/resource` in the rules of the owners' webhook.
fn admitted(values: &str) -> BTreeSet<String> {
    let objects = render(values);
    let webhooks = only(&objects, "MutatingWebhookConfiguration")["webhooks"].as_array().unwrap();
    assert_eq!(webhooks.iter().filter(|webhook| webhook["name"] != "nodes.earmark.dev").count(), 1);
    let mut admitted = BTreeSet::new();
    for rule in webhooks[0]["rules"].as_array().unwrap() {
        assert_eq!(rule["operations"], json!(["CREATE", "UPDATE"]));
        let (group, resources) = (rule["apiGroups"][0].as_str().unwrap(), rule["resources"].as_array().unwrap());
        admitted.extend(resources.iter().map(|resource| format!("{group}/{}", resource.as_str().unwrap())));
    }
    admitted
}

fn patched(values: &str) -> BTreeSet<String> {
    rights(values).iter().filter_map(|right| right.strip_prefix("patch ")).map(str::to_owned).collect()
}

#[test]
fn by_default_one_list_gives_the_webhook_and_the_patches_and_a_wildcard_is_only_listed_and_watched() {
    let labelled =
        LABELLED.iter().flat_map(|(group, kinds)| kinds.iter().map(move |kind| format!("{group}/{}", kind.1)));
    let labelled: BTreeSet<_> = labelled.collect();
    let others =
        ["/nodes", "earmark.dev/nodelabelrules/status", "earmark.dev/teams/status", "node-labels.openshift.io/labels"];
    assert_eq!(patched("{}"), &labelled | &others.map(String::from).into());
    let admitted = admitted("{}");
    assert!(admitted.is_superset(&labelled) && admitted.contains("argoproj.io/rollouts"), "{admitted:?}");
    assert_eq!(admitted.len(), labelled.len() + CUSTOM_WORKLOADS.len());

    let is_wide = |right: &String| right.contains('*') || right.matches('/').count() > 1;
    let wide: Vec<_> = rights("{}").into_iter().filter(is_wide).collect();
    assert_eq!(
        wide,
        ["list */*", "patch earmark.dev/nodelabelrules/status", "patch earmark.dev/teams/status", "watch */*"]
    );
}

#[test]
fn custom_resources_add_their_groups_to_the_webhook_and_the_patches() {
    let named = "config: {owners: {customResources: [example.com]}}";
    let everything = "config: {owners: {customResources: ['*']}}";
    for resources in [admitted, patched] {
        assert_eq!(&resources(named) - &resources("{}"), ["example.com/*".to_owned()].into());
        assert!(resources(everything).contains("*/*"));
        let narrowed = resources(&format!("apiGroups: ['', example.com]\n{everything}"));
        assert_eq!(narrowed.iter().filter(|resource| resource.contains('*')).collect::<Vec<_>>(), ["example.com/*"]);
    }
}

#[test]
fn api_groups_narrow_the_webhook_and_the_rights_together() {
    let values = "{apiGroups: [batch], config: {nodes: {enabled: false}}}";
    assert_eq!(
        writes(values),
        ["create /events", "patch batch/cronjobs", "patch batch/jobs", "patch earmark.dev/teams/status"]
    );
    assert_eq!(Vec::from_iter(admitted(values)), ["batch/cronjobs", "batch/jobs"]);
    assert!(!rights(values).iter().any(|right| right.contains(" */") || right.contains("pods")));
}

#[test]
fn the_server_reads_just_the_custom_groups_that_it_may_list() {
    for values in [
        "{}",
        "readGroups: [example.com]",
        "config: {owners: {readGroups: [example.com]}}",
        "profile: restricted",
        "{profile: restricted, readGroups: [example.com], apiGroups: ['', apps, example.org]}",
        "{apiGroups: [apps, example.org], readGroups: [example.com]}",
        "{apiGroups: [apps], config: {owners: {fromDeployer: false}}}",
    ] {
        let is_custom = |group: &&str| !BUILT_IN_GROUPS.contains(group);
        let (rights, config) = (rights(values), configuration(&render(values)));
        let listed = rights.iter().filter_map(|right| right.strip_prefix("list ")?.strip_suffix("/*"));
        let read = config["owners"]["readGroups"].as_array().unwrap().iter().filter_map(Value::as_str);
        assert_eq!(listed.filter(is_custom).collect::<BTreeSet<_>>(), read.filter(is_custom).collect(), "{values}");
    }
}

#[test]
fn a_source_outside_the_api_groups_gives_its_owner_and_is_not_labelled_itself() {
    let config = render("apiGroups: [apps]").into_iter().find(|object| object["kind"] == "ConfigMap").unwrap();
    let files = Scratch::create();
    let config = files.write("config.yaml", config["data"]["config.yaml"].as_str().unwrap());
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "owner-of-shop"}, "data": {"support-group": "retail"}},
        deployment("web"),
    ]});
    let plan = Run::new(BINARY).args("plan -f - -o json --release shop -n shop --config").arg(config);
    let planned = plan.stdin(objects.to_string()).json();
    assert_eq!(planned["items"][0]["metadata"]["labels"][GROUP], Value::Null);
    assert_eq!(planned["items"][1]["metadata"]["labels"][GROUP], "retail");
}
