//! The configuration's keys and defaults.

use earmark_lab::{Run, Scratch};
use serde_json::Value;

use crate::{BINARY, RELEASES, lost};

fn show() -> Run {
    Run::new(BINARY).args("config show -o json")
}

fn with_booleans_inverted(value: Value) -> Value {
    match value {
        Value::Bool(on) => Value::Bool(!on),
        Value::Object(map) => map.into_iter().map(|(key, value)| (key, with_booleans_inverted(value))).collect(),
        other => other,
    }
}

#[test]
fn every_key_keeps_its_default() {
    for release in RELEASES {
        release.assert_kept(&release.json("recorded/defaults.json"), &show().json());
    }
}

#[test]
fn a_file_with_every_key_means_what_it_meant() {
    for release in RELEASES {
        let files = release.files_with_every_key.iter().map(|name| release.fixture(name));
        let show = files.fold(show(), |show, file| show.arg("--config").arg(file));
        release.assert_kept(&release.json("recorded/config.json"), &show.json());
    }
}

#[test]
fn what_a_release_printed_is_a_valid_file_and_every_boolean_takes_both_values() {
    for release in RELEASES {
        let (directory, printed) = (Scratch::create(), release.json("recorded/config.json"));
        for config in [printed.clone(), with_booleans_inverted(printed)] {
            let file = directory.write("config.json", config.to_string());
            // A default may give way, but a value that is written down still has to count.
            assert_eq!(lost(&config, &show().arg("--config").arg(file).json(), ""), [""; 0], "{}", release.commit);
        }
    }
}
