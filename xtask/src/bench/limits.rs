//! What tenants can write: many patterns, large objects and forged ledgers.

use std::{path::Path, thread, time::Instant};

use earmark_lab::{Earmark, Lab, Run, Scratch, Webhooks, wait_until};
use serde_json::{Value, json};

use super::{
    SETTLING,
    cluster::{GROUP, in_parallel},
    review::cpu_seconds,
    row,
    scale::mebibytes,
};
use crate::hostile::{CLAIMS, dashboard, forged_ledger, team};

const TEAMS: usize = 2000;
const PATH: &str = "/apis/earmark.dev/v1/teams";

pub fn run(binary: &Path) -> anyhow::Result<()> {
    patterns(binary)?;
    commands(binary);
    dashboards(binary);
    forged_ledgers(binary);
    Ok(())
}

fn serve(lab: &Lab, binary: &Path) -> Earmark {
    lab.earmark(binary).config("writesPerSecond: 500").webhooks(Webhooks::None).start()
}

fn patterns(binary: &Path) -> anyhow::Result<()> {
    let lab = Lab::builder().without_controller_manager().start();
    lab.apply(&lab.earmark_command(binary, "crds").run());
    lab.wait_for_crds();
    in_parallel(TEAMS, |number| drop(lab.create(PATH, &team(number))));
    let server = serve(&lab, binary);
    let wait_for_status = |name: &str| {
        wait_until("the Team has its status", || {
            let team = lab.get(&format!("{PATH}/{name}"));
            team["status"]["observedGeneration"] == team["metadata"]["generation"]
        });
    };
    (0..TEAMS).step_by(50).for_each(|number| wait_for_status(&format!("team-{number}")));
    thread::sleep(SETTLING);

    let before = cpu_seconds(&server.process())?;
    lab.patch(&format!("{PATH}/team-0"), &json!({"spec": {"displayName": "Edited"}}));
    wait_for_status("team-0");
    thread::sleep(SETTLING);
    let (seconds, memory) = (cpu_seconds(&server.process())? - before, mebibytes(server.process().peak_rss()));
    row(
        "2,000 Teams of 10 regular expressions: peak memory; CPU for one edit",
        format!("{memory:.0} MiB; {seconds:.1} s"),
        "",
        "≤ 128 MiB; ≤ 2 s",
        memory <= 128.0 && seconds <= 2.0,
    );
    Ok(())
}

fn commands(binary: &Path) {
    let catalogue = |number: usize| {
        let entity = |kind: &str, name: String, spec: Value| json!({"apiVersion": "backstage.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        let owner = format!("team-{number}");
        let components = (0..CLAIMS).map(|at| entity("Component", format!("{owner}-{at}"), json!({"owner": owner})));
        components.chain([entity("Group", owner.clone(), json!({}))]).collect()
    };
    compare(binary, "import backstage", catalogue);
    compare(binary, "routes", |number| vec![team(number)]);
}

/// Runs a command on the documents of a tenth of the teams, and of all.
fn compare(binary: &Path, command: &str, documents_of: impl Fn(usize) -> Vec<Value>) {
    let files = Scratch::create();
    let [few, many] = [TEAMS / 10, TEAMS].map(|teams| {
        let documents: Vec<_> = (0..teams).flat_map(&documents_of).map(|document| document.to_string()).collect();
        let (file, began) = (files.write("input.yaml", documents.join("\n---\n")), Instant::now());
        Run::new(binary).args(command).arg("-f").arg(file).run();
        began.elapsed().as_secs_f64()
    });
    let (measure, ratio) = (format!("`{command}`, 20,000 claims"), many / few);
    row(&measure, format!("{many:.2} s, {ratio:.1} ×"), format!("2,000 claims: {few:.2} s"), "≤ 15 ×", ratio <= 15.0);
}

/// The peak memory of a server that starts beside ConfigMaps with these annotations, listed after small ones.
fn start_beside(binary: &Path, count: usize, annotations: impl Fn(usize) -> Value + Sync) -> f64 {
    const SMALL: usize = 32;
    let lab = Lab::builder().without_controller_manager().start();
    let path = "/api/v1/namespaces/bench/configmaps";
    lab.create("/api/v1/namespaces", &json!({"metadata": {"name": "bench", "labels": {GROUP: "payments"}}}));
    in_parallel(SMALL + count, |number| {
        let annotations = if number < SMALL { json!({}) } else { annotations(number) };
        lab.create(path, &json!({"metadata": {"name": format!("map-{number:04}"), "annotations": annotations}}));
    });
    let server = serve(&lab, binary);
    thread::sleep(SETTLING);
    wait_until("the leader has looked at everything", || server.metrics().count("earmark_queue_depth", &[]) == 0);
    mebibytes(server.process().peak_rss())
}

fn dashboards(binary: &Path) {
    let memory = start_beside(binary, 500, dashboard);
    let measure = "A start beside 500 ConfigMaps with 200 KB of annotations each";
    row(measure, format!("{memory:.0} MiB"), "", "≤ 96 MiB", memory <= 96.0);
}

fn forged_ledgers(binary: &Path) {
    let memory = start_beside(binary, 100, forged_ledger);
    row("100 objects with a forged ledger of 245 KB", format!("{memory:.0} MiB"), "", "≤ 64 MiB", memory <= 64.0);
}
