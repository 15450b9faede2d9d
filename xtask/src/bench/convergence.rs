//! How long a change takes to reach everything, beside what the write limit allows.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use earmark_lab::{Earmark, Lab, wait_until};
use serde_json::json;

use super::{
    cluster::{APPLICATION_SIZE, GROUP, Release, in_parallel},
    real, row,
};

const OBJECTS: usize = 1000;
const NODES: usize = 5000;
/// Four times the default, which keeps the run short and makes the target harder.
const LIMIT: u32 = 200;
const REST: Duration = Duration::from_secs(20);
const RULES: &str = "/apis/earmark.dev/v1/nodelabelrules";

pub fn run(binary: &Path) {
    let lab = Lab::builder().without_controller_manager().start();
    lab.apply(&lab.earmark_command(binary, "crds").run());
    lab.wait_for_crds();
    let rule = |team| json!({"apiVersion": "earmark.dev/v1", "kind": "NodeLabelRule", "metadata": {"name": "all"}, "spec": {"labels": {"team": team}}});
    lab.create(RULES, &rule("old"));
    lab.namespace("bench");
    let release = Release { lab: &lab, namespace: "bench".into(), name: "shop".into() };
    release.store(1, "old");
    let server = lab.earmark(binary).config(&json!({"writesPerSecond": LIMIT}).to_string()).start();
    in_parallel(OBJECTS / APPLICATION_SIZE, |number| release.add_application(&format!("part-{number}")));
    in_parallel(NODES, |number| {
        drop(lab.create("/api/v1/nodes", &json!({"metadata": {"name": format!("node-{number}")}})))
    });

    let none_with = |collection: &str, selector: &str| {
        lab.list(&format!("{collection}?limit=1&labelSelector={selector}")).is_empty()
    };
    let renamed = || {
        ["pods", "configmaps", "serviceaccounts"]
            .iter()
            .all(|plural| none_with(&format!("/api/v1/namespaces/bench/{plural}"), &format!("{GROUP}!=new")))
    };
    follow(&server, "A team renamed, 1,000 objects", OBJECTS, || release.store(2, "new"), renamed);
    let change = || drop(lab.patch(&format!("{RULES}/all"), &rule("new")));
    follow(&server, "A rule changed, 5,000 nodes", NODES, change, || none_with("/api/v1/nodes", "team!=new"));

    thread::sleep(Duration::from_secs(3));
    let audit = lab.audit();
    thread::sleep(REST);
    let (writes, reads) = (audit.writes("earmark").len(), audit.reads("earmark").len());
    row(
        &format!("API calls in {} s at rest", REST.as_secs()),
        format!("{writes} writes, {reads} reads"),
        "",
        "0 writes",
        writes == 0,
    );
}

fn follow(server: &Earmark, measure: &str, objects: usize, change: impl FnOnce(), is_done: impl Fn() -> bool) {
    let patches = || server.metrics().count("earmark_writes_total", &[]);
    let is_idle = || server.metrics().count("earmark_queue_depth", &[]) == 0;
    thread::sleep(Duration::from_secs(2));
    wait_until("the queues are empty", is_idle);
    let (before, began) = (patches(), Instant::now());
    change();
    // The metrics are cheap to ask, and the API server is not.
    wait_until("the change has reached everything", || patches() - before >= objects as u64 && is_idle() && is_done());
    let (seconds, patches) = (began.elapsed().as_secs_f64(), patches() - before);
    let allowed = real(patches) / f64::from(LIMIT);
    row(
        measure,
        format!("{seconds:.1} s, {:.2} ×", seconds / allowed),
        format!("{patches} patches at {LIMIT} a second: {allowed:.1} s"),
        "≤ 1.2 ×",
        seconds <= 1.2 * allowed,
    );
}
