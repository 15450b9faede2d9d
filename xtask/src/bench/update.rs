//! An ordinary update of a labelled object under the chart's webhooks, beside the same under the cheapest webhook that
//! looks into an update, and under none.

use std::{path::Path, time::Instant};

use anyhow::ensure;
use earmark_lab::Lab;
use serde_json::{Value, json};

use super::{
    cluster::{self, GROUP, Release},
    median, row,
};

const ROUNDS: usize = 600;
const SIDES: [&str; 3] = ["none", "reference", "earmark"];

pub fn run(binary: &Path) -> anyhow::Result<()> {
    let lab = Lab::builder().without_controller_manager().start();
    let pod = cluster::sample_pod(&lab, "earmark");
    let server = lab.earmark(binary).config(&cluster::only_owners_in("earmark").to_string()).start();
    lab.patch("/api/v1/namespaces/earmark", &json!({"metadata": {"labels": {GROUP: "landlord"}}}));
    lab.namespace("none");
    lab.namespace("reference");
    lab.apply(&reference_webhook(&server.webhook_address().to_string()).to_string());

    let metadata = Release { lab: &lab, namespace: "earmark".into(), name: "storefront".into() }.metadata("sample");
    let objects = [
        ("a labelled Pod", "pods", pod),
        ("a labelled ConfigMap", "configmaps", json!({"metadata": metadata, "data": {"a": "x".repeat(1024)}})),
        ("a labelled Secret of 200 KB", "secrets", json!({"metadata": metadata, "data": {"a": "AAAA".repeat(66_667)}})),
        (
            "a ConfigMap with a team and no service",
            "configmaps",
            json!({"metadata": {"name": "plain"}, "data": {"a": "x".repeat(1024)}}),
        ),
    ];
    let calls = || server.metrics().count("earmark_admissions_total", &[]);
    for (what, plural, object) in objects {
        let mut stored = lab.create(&format!("/api/v1/namespaces/earmark/{plural}"), &object);
        ensure!(stored["metadata"]["labels"][GROUP].is_string(), "{what} was not labelled");
        // The other sides are the same object, labels and all.
        for namespace in &SIDES[..2] {
            (stored["metadata"]["namespace"], stored["metadata"]["resourceVersion"]) = ((*namespace).into(), "".into());
            lab.create(&format!("/api/v1/namespaces/{namespace}/{plural}"), &stored);
        }
        let name = stored["metadata"]["name"].as_str().unwrap_or_default();
        let before = calls();
        let [none, reference, ours] = medians(|namespace, round| {
            let change = json!({"metadata": {"annotations": {"round": round.to_string()}}});
            lab.patch(&format!("/api/v1/namespaces/{namespace}/{plural}/{name}"), &change);
        });
        let calls = calls() - before;
        row(
            &format!("An update of {what}, median"),
            format!("{ours:.2} ms, {:.2} ×, {calls} calls", ours / reference),
            format!("one small match condition: {reference:.2} ms; no webhook: {none:.2} ms"),
            "≤ 1.05 ×, no call",
            ours <= 1.05 * reference && calls == 0,
        );
    }

    let before = calls();
    let [none, _, ours] = medians(|namespace, round| {
        let roles = format!("/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}/roles");
        lab.create(&roles, &json!({"metadata": {"name": format!("role-{round}")}}));
    });
    let calls = calls() - before;
    row(
        "The creation of a Role, which is not labelled, median",
        format!("{ours:.2} ms, {:.2} ×, {calls} calls", ours / none),
        format!("no webhook: {none:.2} ms"),
        "1.0 ×, no call",
        ours < 1.05 * none && calls == 0,
    );
    Ok(())
}

/// The milliseconds that `write` takes in each namespace. The sides take turns at going first.
fn medians(write: impl Fn(&str, usize)) -> [f64; 3] {
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for side in (round..round + SIDES.len()).map(|turn| turn % SIDES.len()) {
            let began = Instant::now();
            write(SIDES[side], round);
            times[side].push(began.elapsed().as_secs_f64() * 1e3);
        }
    }
    times.map(median)
}

/// Its condition never holds, so it is never called.
fn reference_webhook(address: &str) -> Value {
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods", "configmaps", "secrets"], "operations": ["UPDATE"]});
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "reference"},
        "webhooks": [{
            "name": "reference.example.com", "clientConfig": {"url": format!("https://{address}/")}, "rules": [rule],
            "admissionReviewVersions": ["v1"], "failurePolicy": "Ignore", "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "reference"}},
            "matchConditions": [{"name": "small", "expression": "object.metadata.name != oldObject.metadata.name"}],
        }],
    })
}
