//! A Pod's creation from end to end, beside Kubernetes' built-in mutating policy.

use std::{path::Path, time::Instant};

use anyhow::ensure;
use earmark_lab::{Lab, wait_until};
use serde_json::{Value, json};

use super::{
    cluster::{self, GROUP},
    median, row,
};

const ROUNDS: usize = 1500;
const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1beta1";

pub fn run(binary: &Path) -> anyhow::Result<()> {
    let lab = Lab::builder()
        .without_controller_manager()
        .api_server_flag("--feature-gates=MutatingAdmissionPolicy=true")
        .api_server_flag("--runtime-config=admissionregistration.k8s.io/v1beta1=true")
        .start();
    let sides =
        ["none", "earmark", "apply", "json-patch"].map(|namespace| (namespace, cluster::sample_pod(&lab, namespace)));
    let labels = format!("{{'{GROUP}': 'payments', 'ccloud/service': 'storefront'}}");
    let apply = format!("Object{{metadata: Object.metadata{{labels: {labels}}}}}");
    add_policy(&lab, "apply", &json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": apply}}));
    let add = |key: &str, value: &str| {
        format!("JSONPatch{{op: 'add', path: '/metadata/labels/ccloud~1{key}', value: '{value}'}}")
    };
    let patch = format!("[{}, {}]", add("support-group", "payments"), add("service", "storefront"));
    add_policy(&lab, "json-patch", &json!({"patchType": "JSONPatch", "jsonPatch": {"expression": patch}}));
    let _earmark = lab.earmark(binary).config(&cluster::only_owners_in("earmark").to_string()).start();

    let create = |(namespace, pod): &(&str, Value)| {
        let began = Instant::now();
        let reply = lab.request("POST", &format!("/api/v1/namespaces/{namespace}/pods?dryRun=All"), pod);
        let is_as_expected =
            reply.is_success() && (reply.body["metadata"]["labels"][GROUP] == "payments") == (*namespace != "none");
        is_as_expected.then(|| began.elapsed().as_secs_f64() * 1e3)
    };
    wait_until("both policies are in force", || sides.iter().all(|side| create(side).is_some()));
    let mut times: [Vec<f64>; 4] = Default::default();
    for _ in 0..ROUNDS {
        sides.iter().zip(&mut times).for_each(|(side, times)| times.extend(create(side)));
    }
    ensure!(times.iter().all(|times| times.len() == ROUNDS), "some Pods were refused or not labelled");
    let [none, ours, apply, json_patch] = times.map(median);
    let reference =
        format!("built-in policy: {apply:.2} ms, or {json_patch:.2} ms as a JSON patch; no mutation: {none:.2} ms");
    row("Pod creation, median", format!("{ours:.2} ms"), reference, "≤ the policy", ours <= apply);
    Ok(())
}

/// A policy that sets two constant labels on the Pods of one namespace.
fn add_policy(lab: &Lab, namespace: &str, mutation: &Value) {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]});
    let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": namespace}});
    let spec = json!({
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": selector},
        "failurePolicy": "Ignore", "reinvocationPolicy": "IfNeeded", "mutations": [mutation],
    });
    let metadata = json!({"name": namespace});
    lab.create(&format!("{POLICIES}/mutatingadmissionpolicies"), &json!({"metadata": metadata, "spec": spec}));
    lab.create(
        &format!("{POLICIES}/mutatingadmissionpolicybindings"),
        &json!({"metadata": metadata, "spec": {"policyName": namespace}}),
    );
}
