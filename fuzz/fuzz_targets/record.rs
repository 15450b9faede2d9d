//! What is kept of an object is small, however large the object is.
//!
//! A fuzzer's inputs are short, so each is blown up: `@` becomes a long text, and what is between `<` and `>` is repeated.
#![no_main]

use std::sync::LazyLock;

use earmark_core::{
    kind::Kind,
    owner::{Config, Projection, ReadAs, Settings},
    tag,
};
use serde_json::json;

/// About what etcd stores.
const LARGEST_OBJECT: usize = 1536 << 10;
/// The length of what `Debug` prints stands in for the memory.
const LARGEST_RECORD: usize = 128 << 10;

static SETTINGS: LazyLock<(Settings, tag::Settings)> = LazyLock::new(|| {
    let owners = json!({"labels": {"group": "team", "datasource": "from"}, "from": [{"annotation": "owner"}]});
    let cloud = json!({"provider": "mock", "loadBalancers": {"include": ["team"]}});
    (
        serde_json::from_value::<Config>(owners).unwrap().compile().unwrap(),
        serde_json::from_value::<tag::Config>(cloud).unwrap().compile(&["team"]).unwrap(),
    )
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some((kind, fields)) = text.split_once('\n') else { return };
    let (Some((api_version, kind)), Some(fields)) = (kind.split_once(' '), blown_up(fields)) else { return };
    // The API server bounds the fields that come first here, and the labels. A second `name` does not parse.
    let json = format!(
        r#"{{"metadata":{{"name":"a","namespace":"a","uid":"1","resourceVersion":"1","creationTimestamp":"",{fields}"#
    );
    let Ok(tree) = serde_json::from_str::<serde_json::Value>(&json) else { return };
    let labels = tree["metadata"]["labels"].as_object().into_iter().flatten();
    if labels.into_iter().any(|(key, value)| key.len() + value.to_string().len() > 382) {
        return;
    }
    let (owners, cloud) = &*SETTINGS;
    let read_as = ReadAs { kind: &Kind::of(api_version, kind), namespace: None, whole: true };
    let reader = || serde_json::Deserializer::from_str(&json);
    for kept in [
        format!("{:?}", Projection::parse(owners, read_as, &json).ok()),
        format!("{:?}", tag::Claimant::claim(&mut reader(), cloud).ok()),
        format!("{:?}", tag::Claimant::snapshot(&mut reader(), cloud).ok()),
        format!("{:?}", tag::ExposedObject::read(tag::Exposure::Ingress, &mut reader(), cloud).ok()),
    ] {
        assert!(kept.len() <= LARGEST_RECORD, "{} bytes are kept", kept.len());
    }
});

fn blown_up(text: &str) -> Option<String> {
    let mut large = String::new();
    for (place, part) in text.split(['<', '>']).enumerate() {
        let times = if place % 2 == 1 { 3000 } else { 1 };
        let part = part.replace('@', &"x".repeat(if times == 1 { 150_000 } else { 200 }));
        if large.len() + part.len() * times > LARGEST_OBJECT {
            return None;
        }
        // A `#` counts, so that repeated keys differ.
        (0..times).for_each(|number| large.push_str(&part.replace('#', &number.to_string())));
    }
    Some(large)
}
