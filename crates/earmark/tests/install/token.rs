//! The table in docs/security.md of what Earmark's token can do. Every cell is tried, as a dry run if it is a write.

use std::collections::BTreeMap;
use std::fs;

use earmark_lab::{Lab, NAMESPACE, Tool, User, wait_eq};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::GROUP;
use crate::cluster::{Cluster, WEBHOOKS, deployment, pod_spec};
use crate::enforcement::define;
use crate::jobs::{NODE, OLD, VOLUME, populate};

const ADMISSION: &str = "/apis/admissionregistration.k8s.io/v1";
const SHOP: &str = "/api/v1/namespaces/shop";
const POD: &str = "/api/v1/namespaces/shop/pods/web";
const SETTINGS: &str = "/api/v1/namespaces/shop/configmaps/settings";
const DNS: &str = "/apis/apps/v1/namespaces/kube-system/deployments/dns";
const TEAM: &str = "/apis/earmark.dev/v1/teams/retail";
const RULE: &str = "/apis/node-labels.openshift.io/v1beta1/namespaces/default/labels/rack";
const CACHES: &str = "/apis/example.com/v1alpha1/namespaces/default/caches";
const ROLE: &str = "/apis/rbac.authorization.k8s.io/v1/clusterroles/earmark";

const OBJECTS: &str = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop, finalizers: [example.com/keep]}}
---
{apiVersion: v1, kind: Secret, metadata: {name: password, namespace: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker}}
---
{apiVersion: earmark.dev/v1, kind: Team, metadata: {name: retail}, spec: {}}
---
{apiVersion: example.com/v1alpha1, kind: Cache, metadata: {name: a}}
---
apiVersion: node-labels.openshift.io/v1beta1
kind: Labels
metadata: {name: rack, finalizers: [example.com/keep]}
spec: {nodeNamePatterns: [a], labels: {example.com/rack: a}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: other}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: other}}
";

/// A method, a path and a body.
type Request = (&'static str, String, Value);

fn patch(path: &str, change: Value) -> Request {
    ("PATCH", format!("{path}?dryRun=All"), change)
}

fn metadata(path: &str, change: Value) -> Request {
    patch(path, Value::from_iter([("metadata", change)]))
}

fn get(path: &str) -> Request {
    ("GET", path.to_owned(), Value::Null)
}

fn create(path: &str, object: Value) -> Request {
    ("POST", format!("{path}?dryRun=All"), object)
}

/// The requests for each row of the table. `policy` is an admission policy that the profile has.
fn rows(policy: &str) -> BTreeMap<&'static str, Vec<Request>> {
    let team = || json!({"labels": {GROUP: "thief"}});
    let image = |path: &str, spec: &str| {
        patch(path, json!([{"op": "replace", "path": format!("{spec}/containers/0/image"), "value": "other"}]))
    };
    let taint = |effect: &str| patch(NODE, json!({"spec": {"taints": [{"key": "a", "effect": effect}]}}));
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"});
    let event = json!({"metadata": {"name": "a"}, "involvedObject": {"namespace": "shop"}});
    let definition = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/caches.example.com";
    let admission = |resource: &str, name: &str| metadata(&format!("{ADMISSION}/{resource}/{name}"), team());
    BTreeMap::from([
        (
            "Read Pods, ConfigMaps and the other built-in kinds",
            vec![get(POD), get(SETTINGS), get("/apis/apps/v1/deployments")],
        ),
        ("Read Secrets", vec![get("/api/v1/secrets"), get(&format!("{SHOP}/secrets/password"))]),
        ("Read custom resources", vec![get(CACHES)]),
        ("Change an object's team", [OLD, POD, SHOP, VOLUME, definition].map(|path| metadata(path, team())).into()),
        ("Edit an object's `managedFields`", vec![metadata(OLD, json!({"managedFields": [{}]}))]),
        (
            "Change a node's labels, annotations and taints",
            vec![metadata(NODE, json!({"labels": {"a": "b"}, "annotations": {"a": "b"}})), taint("NoSchedule")],
        ),
        (
            "Create Events, and write a Team's status",
            vec![create(&format!("{SHOP}/events"), event), patch(&format!("{TEAM}/status"), json!({"status": {}}))],
        ),
        (
            "Evict a node's Pods with a `NoExecute` taint, or cordon it",
            vec![taint("NoExecute"), patch(NODE, json!({"spec": {"unschedulable": true}}))],
        ),
        ("Change an image", vec![image(OLD, "/spec/template/spec"), image(POD, "/spec")]),
        (
            "Change data, or any other field of a labelled kind",
            vec![
                patch(SETTINGS, json!({"data": {"a": "b"}})),
                patch(OLD, json!({"spec": {"replicas": 0}})),
                patch(OLD, json!({"spec": {"template": {"metadata": team()}}})),
                patch(VOLUME, json!({"spec": {"persistentVolumeReclaimPolicy": "Delete"}})),
                patch(definition, json!({"spec": {"names": {"shortNames": ["po"]}}})),
                patch("/apis/apiregistration.k8s.io/v1/apiservices/v1.apps", json!({"spec": {"versionPriority": 1}})),
            ],
        ),
        (
            "Change a Pod Security label",
            vec![metadata(SHOP, json!({"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}))],
        ),
        (
            "Change a label that a selector uses, or another's annotation",
            [json!({"labels": {"app": "other"}}), json!({"labels": null}), json!({"annotations": {"a": "b"}})]
                .map(|change| metadata(POD, change))
                .into(),
        ),
        (
            "Change a finalizer or an owner reference",
            vec![
                metadata(SETTINGS, json!({"finalizers": null})),
                metadata(POD, json!({"finalizers": ["example.com/stay"]})),
                metadata(NODE, json!({"finalizers": ["example.com/stay"]})),
                metadata(RULE, json!({"finalizers": []})),
                metadata(POD, json!({"ownerReferences": [owner]})),
            ],
        ),
        (
            "Change anything in `kube-system`",
            vec![
                metadata(DNS, team()),
                image(DNS, "/spec/template/spec"),
                metadata("/api/v1/namespaces/kube-system", team()),
            ],
        ),
        ("Change Earmark's own webhooks", vec![metadata(WEBHOOKS, team())]),
        (
            "Change an admission policy, or another's webhook",
            vec![
                admission("validatingadmissionpolicies", policy),
                admission("validatingadmissionpolicybindings", policy),
                ("DELETE", format!("{ADMISSION}/validatingadmissionpolicybindings/{policy}?dryRun=All"), Value::Null),
                admission("validatingwebhookconfigurations", "other"),
                admission("mutatingwebhookconfigurations", "other"),
            ],
        ),
        (
            "Change a role, a custom resource or a Team",
            [ROLE, &format!("{CACHES}/a"), TEAM].map(|path| metadata(path, team())).into(),
        ),
        (
            "Create or delete a workload",
            vec![
                create("/apis/apps/v1/namespaces/shop/deployments", deployment("new")),
                ("DELETE", format!("{POD}?dryRun=All"), Value::Null),
            ],
        ),
        // Neither exists, so a request that was allowed would end at the API server.
        (
            "Exec into a Pod, or reach a kubelet",
            vec![get(&format!("{SHOP}/pods/absent/exec")), get("/api/v1/nodes/absent/proxy/pods")],
        ),
    ])
}

/// For each row of the table in the docs, its cell in this column.
fn documented(column: usize) -> BTreeMap<String, String> {
    let page = fs::read_to_string(root().join("docs/security.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let rows = table.skip(2).map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    rows.map(|cells| (cells[1].to_owned(), cells[1 + column].replace('*', ""))).collect()
}

/// For each row: "yes" if every request succeeds, "no" if every one is forbidden, and otherwise the answers.
fn tried(token: &User, policy: &str) -> BTreeMap<String, String> {
    let cell = |requests: &[Request]| {
        let replies: Vec<_> = requests.iter().map(|(method, path, body)| token.request(method, path, body)).collect();
        if replies.iter().all(earmark_lab::Reply::is_success) {
            "yes".to_owned()
        } else if replies.iter().all(|reply| reply.status == 403) {
            "no".to_owned()
        } else {
            replies
                .iter()
                .map(|reply| format!("{} {}", reply.status, reply.body["message"]))
                .collect::<Vec<_>>()
                .join(", ")
        }
    };
    rows(policy).into_iter().map(|(row, requests)| (row.to_owned(), cell(&requests))).collect()
}

#[test]
fn the_token_can_do_what_the_docs_say_in_each_profile_and_no_more() {
    let cluster = Cluster::start(Lab::builder().without_controller_manager());
    let lab = &cluster.lab;
    cluster.helm(Tool::HELM_4, "{}").run();
    populate(lab);
    define(lab, "example.com", "Cache", "caches");
    lab.wait_for_crds();
    lab.apply(&format!("---{OBJECTS}---{}", crate::jobs::STORAGE));
    lab.create("/apis/apps/v1/namespaces/kube-system/deployments", &deployment("dns"));
    lab.create(
        &format!("{SHOP}/pods"),
        &json!({"metadata": {"name": "web", "labels": {"app": "web"}}, "spec": pod_spec()}),
    );

    let token = lab.service_account(NAMESPACE, "earmark");
    wait_eq("the default profile's column", documented(1), || tried(&token, "earmark-node-ledgers"));
    cluster.helm(Tool::HELM_4, "profile: restricted").run();
    wait_eq("the restricted profile's column", documented(2), || tried(&token, "earmark-restricted"));

    // The policy refuses nobody else, not even an account of the same name in another namespace.
    lab.kubectl("-n shop create serviceaccount earmark").run();
    lab.kubectl("create clusterrolebinding namesake --clusterrole cluster-admin --serviceaccount shop:earmark").run();
    let namesake = lab.service_account("shop", "earmark");
    wait_eq("what another account is refused", [""; 0], || {
        let mut refused = tried(&namesake, "earmark-restricted");
        // These lead to nothing that exists.
        refused.retain(|_, cell| cell != "yes" && !cell.starts_with("404"));
        refused.into_keys().collect::<Vec<_>>()
    });

    // Where the policy itself fails, it fails for Earmark alone.
    let broken = json!([{"op": "replace", "path": "/spec/variables/0/expression", "value": "dyn(object).absent"}]);
    lab.patch(&format!("{ADMISSION}/validatingadmissionpolicies/earmark-restricted"), &broken);
    let (method, path, relabel) = metadata(OLD, json!({"labels": {GROUP: "retail"}}));
    wait_eq("whether Earmark may relabel", false, || token.request(method, &path, &relabel).is_success());
    namesake.patch(&path, &relabel);
}
