//! The charts and the manifests, installed in a lab, with the binary run as they say.

#![expect(clippy::unwrap_used, clippy::panic, reason = "these are tests")]

mod cluster;
mod crds;
mod enforcement;
mod generated;
mod jobs;
mod lifecycle;
mod options;
mod pod;
mod rights;

const BINARY: &str = env!("CARGO_BIN_EXE_earmark");
const GROUP: &str = "ccloud/support-group";

/// The objects of a multi-document YAML text.
fn documents(yaml: &str) -> Vec<serde_json::Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}
