//! A Helm release, plain or gzipped, is decoded or refused, and reads as its values do.
#![no_main]

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD};
use earmark_core::owner::{Config, Release, Revision, Settings};
use serde_json::Value;

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let mut config = Config::default();
    config.helm.service_value = Some("global.service".into());
    config.compile().unwrap()
});

fn decode(stored: &[u8]) -> Option<Release> {
    let twice = STANDARD.encode(STANDARD.encode(stored));
    Release::decode(&SETTINGS, format!(r#"{{"data":{{"release":"{twice}"}}}}"#).as_bytes()).ok()
}

libfuzzer_sys::fuzz_target!(|stored: &[u8]| {
    _ = Release::decode(&SETTINGS, stored);
    _ = std::str::from_utf8(stored).map(Revision::of);
    if decode(stored).is_some()
        && let Ok(mut release) = serde_json::from_slice::<Value>(stored)
    {
        let values = release["config"].take();
        let alone = decode(format!(r#"{{"config":{values}}}"#).as_bytes());
        // A float need not survive being written to its last digit.
        let values = serde_json::from_str(&values.to_string()).unwrap();
        assert_eq!(alone, Some(Release::from_values(&SETTINGS, &[values])));
    }
});
