//! A review is refused or answered, and the answer's patch applies, writes only valid labels, and
//! leaves nothing for a second invocation.
#![no_main]

use std::sync::LazyLock;

use earmark_core::{
    kind::Kind,
    label,
    owner::{self, Config, Manifests, Object, Projection, ReadAs, Settings},
};
use serde_json::{Value, json};

// The decoder is private to a crate that needs TLS and a runtime, so it is compiled here.
#[path = "../../crates/webhook/src"]
#[allow(dead_code, clippy::struct_field_names, reason = "there these are a public interface")]
mod webhook {
    pub mod limit;
    pub mod request;
    pub mod review;
}
use webhook::{
    limit,
    request::{Operation, Request},
    review,
};

struct Verdict {
    patch: Option<Vec<u8>>,
    warnings: Vec<String>,
}

/// One cluster, with a reconciler and without.
static CLUSTERS: LazyLock<[(Settings, Manifests); 2]> = LazyLock::new(|| {
    [true, false].map(|reconcile| {
        let config = json!({
            "reconcile": reconcile, "podTemplates": "always", "warnUnowned": true, "inherit": ["cost"], "aliases": {"old": "new"},
            "labels": {"group": "x/team", "service": "app", "datasource": "x/from"},
            "rules": [{"selector": {"matchLabels": {"tier": "db"}}, "supportGroup": "old", "service": "db"}],
        });
        let settings = serde_json::from_value::<Config>(config).unwrap().compile().unwrap();
        let mut facts = Manifests::default();
        for (api_version, kind, namespace, object) in [
            ("v1", "Namespace", "", json!({"metadata": {"name": "a", "labels": {"x/team": "n", "cost": "1"}}})),
            (
                "v1",
                "ConfigMap",
                "a",
                json!({"metadata": {"name": "owner-of-r"}, "data": {"support-group": "c", "service": "r"}}),
            ),
            (
                "apps/v1",
                "ReplicaSet",
                "a",
                json!({
                    "metadata": {"name": "p", "labels": {"x/team": "p"}},
                    "spec": {"selector": {"matchExpressions": [{"key": "cost", "operator": "DoesNotExist"}]}},
                }),
            ),
        ] {
            facts.add(&settings, &Kind::of(api_version, kind), namespace, &object.to_string()).unwrap();
        }
        (settings, facts)
    })
});

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let Ok(request) = review::decode::<Object<'_>>(body) else { return };
    _ = (request.field_manager(), request.user_in_group("system:nodes"));
    let Some(object) = &request.object else { return };
    // The API server sends what it has encoded itself: no key twice, and metadata as a map.
    let tree = review::decode::<Value>(body).ok().and_then(|request| request.object);
    let tree = tree.filter(|tree| tree["metadata"].is_object());
    for cluster in &*CLUSTERS {
        let Some(verdict) = admit(cluster, &request, object) else { continue };
        let answer: Value = serde_json::from_slice(&review::encode(&request.uid, &verdict)).unwrap();
        assert_eq!(answer["response"]["allowed"], true);
        if let Some(before) = &tree {
            check_patch(cluster, &request, before);
        }
    }
});

fn check_patch(cluster: &(Settings, Manifests), request: &Request<'_, Object<'_>>, before: &Value) {
    let before = &defaulted(request, before.clone());
    let patch = |object: &Value| {
        let json = object.to_string();
        admit(cluster, request, &serde_json::from_str(&json).ok()?)?.patch
    };
    let Some(first) = patch(before) else { return };
    let mut after = before.clone();
    json_patch::patch(&mut after, &serde_json::from_slice::<json_patch::Patch>(&first).unwrap())
        .expect("the patch applies");
    // An update only puts back what was stored, which the API server has checked.
    if request.operation == Operation::Create {
        for (key, value) in after["metadata"]["labels"].as_object().into_iter().flatten() {
            if before["metadata"]["labels"][key] != *value {
                label::Key::parse(key).unwrap();
                label::Value::parse(value.as_str().unwrap()).unwrap();
            }
        }
    }
    // Here an applier can declare a label that the object lacks. Once filled in, that is the applier's.
    let text = before.to_string();
    if !text.contains(r#""Apply""#) && !text.contains("last-applied-configuration") {
        let after = defaulted(request, after);
        assert_eq!(patch(&after).map(String::from_utf8), None, "{after}");
    }
}

/// Before each webhook, the API server gives a Job without labels those of its template.
fn defaulted(request: &Request<'_, Object<'_>>, mut object: Value) -> Value {
    let has_labels = object["metadata"]["labels"].as_object().is_some_and(|own| !own.is_empty());
    let of_template = object["spec"]["template"]["metadata"]["labels"].clone();
    if request.kind.kind == "Job" && !has_labels && of_template.is_object() {
        object["metadata"]["labels"] = of_template;
    }
    object
}

fn admit(
    (settings, facts): &(Settings, Manifests),
    request: &Request<'_, Object<'_>>,
    object: &Object<'_>,
) -> Option<Verdict> {
    let kind = Kind::new(&request.kind.group, &request.kind.kind);
    let read_as = ReadAs { kind: &kind, namespace: Some(&request.namespace), whole: true };
    let admission = match request.operation {
        Operation::Create => {
            owner::admit_create(settings, facts, &Projection::new(settings, read_as, object, None), "v1")
        }
        Operation::Update => {
            let old = Projection::new(settings, read_as, request.old_object.as_ref()?, None);
            let new = Projection::new(settings, read_as, object, Some(&old.record));
            owner::admit_update(settings, facts, &old.record, &new)
        }
        Operation::Other => return None,
    };
    let admission = admission.expect("every fact is at hand");
    Some(Verdict { patch: admission.patch, warnings: admission.warnings })
}
