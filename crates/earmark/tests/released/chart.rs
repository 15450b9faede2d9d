//! The chart's values, and what they render.

use std::collections::BTreeSet;
use std::path::Path;

use earmark_lab::{Run, Tool};
use serde_json::{Value, json};
use xtask::workspace::root;

use crate::{RELEASES, Release};

fn template(chart: &Path) -> Run {
    Run::new(Tool::HELM_4.path()).args("template earmark --namespace earmark-system").arg(chart)
}

fn defaults(chart: &Path) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(chart.join("values.yaml")).unwrap()).unwrap()
}

/// The texts and numbers in `values` that are long enough not to turn up by chance.
fn distinctive(values: &Value) -> BTreeSet<String> {
    match values {
        Value::Object(map) => map.values().flat_map(distinctive).collect(),
        Value::Array(items) => items.iter().flat_map(distinctive).collect(),
        Value::String(text) if text.len() > 4 => [text.clone()].into(),
        Value::Number(number) if number.to_string().len() > 4 => [number.to_string()].into(),
        _ => BTreeSet::new(),
    }
}

/// For each object: which of the values arrive in it, and the fields that an upgrade or other programs depend on.
fn summary(rendered: &str, values: &BTreeSet<String>) -> Value {
    let objects: Vec<Value> = serde_saphyr::from_multiple(rendered).unwrap();
    let entry = |object: &Value| {
        let (kind, spec) = (object["kind"].as_str().unwrap(), &object["spec"]);
        let container = &spec["template"]["spec"]["containers"][0];
        let mut summary = match kind {
            "Deployment" => json!({
                "selector": spec["selector"],
                "replicas": spec["replicas"],
                "hostNetwork": spec["template"]["spec"]["hostNetwork"],
                "args": container["args"],
                "ports": container["ports"],
                "probes": [container["livenessProbe"]["httpGet"], container["readinessProbe"]["httpGet"]],
            }),
            "Service" => json!({"ports": spec["ports"]}),
            "ServiceMonitor" => json!({"endpoints": spec["endpoints"]}),
            "ValidatingAdmissionPolicyBinding" => json!({"actions": spec["validationActions"]}),
            "MutatingWebhookConfiguration" => {
                let route = |webhook: &Value| json!({"name": webhook["name"], "clientConfig": webhook["clientConfig"]});
                json!({"webhooks": object["webhooks"].as_array().unwrap().iter().map(route).collect::<Value>()})
            }
            _ => json!({}),
        };
        let text = object.to_string();
        for value in values.iter().filter(|value| kind != "CustomResourceDefinition" && text.contains(*value)) {
            summary["has"][value] = json!(true);
        }
        (format!("{kind} {}", object["metadata"]["name"].as_str().unwrap()), summary)
    };
    objects.iter().map(entry).collect()
}

/// A case is `defaults`, or what is set on top of `given/values.yaml` and `recorded/config.json`.
fn summaries<'a>(release: Release, chart: &Path, cases: impl Iterator<Item = &'a String>) -> Value {
    // That a value is gone is the other test's finding.
    let known = defaults(chart);
    let still_known = |mut values: Value| {
        values
            .as_object_mut()
            .unwrap()
            .retain(|key, _| known.get(key).is_some() || ["enabled", "global"].contains(&&**key));
        values.to_string()
    };
    let mut values: Value = serde_saphyr::from_str(&release.text("given/values.yaml")).unwrap();
    let mut markers = distinctive(&values);
    markers.extend(["example.com/team", "role/existing", "sha256:0123", "8000-000000000002"].map(String::from));
    values["config"] = release.json("recorded/config.json");

    let of_case = |case: &String| {
        let helm = template(chart).args("--values -");
        if case == "defaults" {
            summary(&helm.stdin(still_known(release.json("recorded/values.json"))).run(), &BTreeSet::new())
        } else {
            summary(&helm.arg("--set").arg(case).stdin(still_known(values.clone())).run(), &markers)
        }
    };
    cases.map(|case| (case, of_case(case))).collect()
}

#[test]
fn every_value_keeps_its_default() {
    for release in RELEASES {
        release.assert_kept(&release.json("recorded/values.json"), &defaults(&root().join("charts/earmark")));
    }
}

#[test]
fn every_value_is_accepted_and_reaches_the_objects_that_it_reached() {
    for release in RELEASES {
        let recorded = release.json("recorded/chart.json");
        let today = summaries(release, &root().join("charts/earmark"), recorded.as_object().unwrap().keys());
        release.assert_kept(&recorded, &today);
    }
}
