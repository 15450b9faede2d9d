//! The CRDs' names and fields. That the released rules are still valid is tested by restoring them in a cluster.

use earmark_lab::Run;
use serde_json::Value;

use crate::{BINARY, RELEASES};

/// These may be reworded or relaxed.
const NOT_PINNED: [&str; 10] = [
    "description",
    "maxItems",
    "maxLength",
    "maxProperties",
    "minItems",
    "minLength",
    "pattern",
    "required",
    "storage",
    "x-kubernetes-validations",
];

fn pinned(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(pinned).collect(),
        Value::Object(map) => {
            let kept = map.into_iter().filter(|(key, _)| !NOT_PINNED.contains(&key.as_str()));
            kept.map(|(key, value)| (key, pinned(value))).collect()
        }
        other => other,
    }
}

fn by_name(yaml: &str) -> Value {
    let definitions: Vec<Value> = serde_saphyr::from_multiple(yaml).unwrap();
    definitions.into_iter().map(|crd| (crd["metadata"]["name"].as_str().unwrap().to_owned(), crd)).collect()
}

#[test]
fn every_crd_keeps_its_names_versions_columns_and_fields() {
    let today = by_name(&Run::new(BINARY).args("crds").run());
    for release in RELEASES {
        release.assert_kept(&pinned(by_name(&release.text("recorded/crds.yaml"))), &today);
    }
}
