//! An ordinary update of a labelled object under the chart's webhooks, beside the same with no webhook.

use std::{path::Path, time::Instant};

use anyhow::ensure;
use earmark_lab::Lab;
use serde_json::json;

use super::{
    cluster::{self, GROUP, Release},
    median, row,
};

const ROUNDS: usize = 600;

pub fn run(binary: &Path) -> anyhow::Result<()> {
    let lab = Lab::builder().without_controller_manager().start();
    let pod = cluster::sample_pod(&lab, "earmark");
    let server = lab.earmark(binary).config(&cluster::only_owners_in("earmark").to_string()).start();
    lab.patch("/api/v1/namespaces/earmark", &json!({"metadata": {"labels": {GROUP: "landlord"}}}));
    lab.namespace("none");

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
    for (what, plural, object) in objects {
        let mut stored = lab.create(&format!("/api/v1/namespaces/earmark/{plural}"), &object);
        ensure!(stored["metadata"]["labels"][GROUP].is_string(), "{what} was not labelled");
        // The other side is the same object, labels and all, in a namespace that no webhook covers.
        (stored["metadata"]["namespace"], stored["metadata"]["resourceVersion"]) = ("none".into(), "".into());
        lab.create(&format!("/api/v1/namespaces/none/{plural}"), &stored);
        let name = stored["metadata"]["name"].as_str().unwrap_or_default();

        let calls = || server.metrics().count("earmark_admissions_total", &[]);
        let (before, mut times) = (calls(), [Vec::new(), Vec::new()]);
        for round in 0..ROUNDS {
            let change = json!({"metadata": {"annotations": {"round": round.to_string()}}});
            for side in [round % 2, 1 - round % 2] {
                let began = Instant::now();
                lab.patch(&format!("/api/v1/namespaces/{}/{plural}/{name}", ["none", "earmark"][side]), &change);
                times[side].push(began.elapsed().as_secs_f64() * 1e3);
            }
        }
        let ([none, ours], calls) = (times.map(median), calls() - before);
        row(
            &format!("An update of {what}, median"),
            format!("{ours:.2} ms, {:.2} ×, {calls} calls", ours / none),
            format!("no webhook: {none:.2} ms"),
            "≤ 1.05 ×, no call",
            ours <= 1.05 * none && calls == 0,
        );
    }
    Ok(())
}
