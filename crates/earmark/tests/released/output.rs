//! What the commands print for programs, and what `remove` does with the release's ledgers.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cluster::{Cluster, TEAM};
use crate::{RELEASES, Release};

/// None of the commands writes. Each runs with a renamed team, so that there are changes to show. A line that starts with
/// `stranger:` runs as a user without rights, which fills the lists of failures.
fn outputs<'a>(cluster: &Cluster, lines: impl Iterator<Item = &'a String>) -> Value {
    let renamed = cluster.lab.file("renamed.yaml", "owners: {aliases: {sales: billing}}");
    let stranger = cluster.lab.user("stranger");
    let output = |line: &str| {
        let (user, args) = line.strip_prefix("stranger: ").map_or((&*cluster.lab, line), |args| (&stranger, args));
        let command = cluster.command(user, args).args("-o json --config").arg(&renamed);
        let output = command.current_dir(cluster.release.fixture("given")).output();
        let printed: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{line}: {output:?}"));
        json!({"status": output.code, "printed": printed})
    };
    lines.map(|line| (line, output(line))).collect()
}

/// The path of every key, and the type of every value that is not null: `.groups[].name` and `.groups[].name: string`.
fn keys(value: &Value, path: &str) -> BTreeSet<String> {
    let mut found = match value {
        Value::Object(map) => map.iter().flat_map(|(key, value)| keys(value, &format!("{path}.{key}"))).collect(),
        Value::Array(items) => items.iter().flat_map(|item| keys(item, &format!("{path}[]"))).collect(),
        Value::String(_) => [format!("{path}: string")].into(),
        Value::Number(_) => [format!("{path}: number")].into(),
        Value::Bool(_) => [format!("{path}: boolean")].into(),
        Value::Null => BTreeSet::new(),
    };
    found.insert(path.to_owned());
    found
}

fn shapes(outputs: &Value) -> Value {
    let shape = |output: &Value| json!({"status": output["status"], "keys": keys(&output["printed"], "")});
    outputs.as_object().unwrap().iter().map(|(line, output)| (line, shape(output))).collect()
}

#[test]
fn the_commands_keep_their_json_and_csv_and_remove_takes_back_all_that_a_release_wrote() {
    for release in RELEASES {
        let cluster = Cluster::restore(release);
        prints_what_it_printed(release, &cluster);
        takes_everything_back(&cluster);
    }
}

fn prints_what_it_printed(release: Release, cluster: &Cluster) {
    let recorded = release.json("recorded/output.json");
    release.assert_kept(&shapes(&recorded), &shapes(&outputs(cluster, recorded.as_object().unwrap().keys())));

    let released = release.text("recorded/report.csv");
    let today = cluster.command(&cluster.lab, "report -n shop -o csv").run();
    let columns = |csv: &str| csv.lines().next().unwrap().split(',').map(String::from).collect::<Vec<_>>();
    assert!(columns(&today).starts_with(&columns(&released)), "new columns go at the end: {:?}", columns(&today));
}

fn takes_everything_back(cluster: &Cluster) {
    cluster.command(&cluster.lab, "remove --yes --custom-resources --templates --nodes --cloud").run();
    assert_eq!(cluster.cloud.tags("vol-01"), json!({"backup": "daily"}));
    assert_eq!(cluster.cloud.tags("i-01"), json!({"Name": "gpu-1"}));
    let node = cluster.get("nodes/gpu-1");
    assert_eq!(node["metadata"]["labels"], json!({"example.com/pool": "training", "kubernetes.io/os": "linux"}));
    assert_eq!(node["metadata"]["annotations"]["example.com/description"], Value::Null);
    assert!(!node["spec"]["taints"].to_string().contains("example.com/gpu"), "{node:#}");
    assert_eq!(cluster.get("deployments/web")["spec"]["template"]["metadata"]["labels"], json!({"app": "web"}));

    for path in &cluster.paths {
        let metadata = cluster.lab.get(path)["metadata"].take();
        // A ReplicaSet's copy of its Deployment's ledger is the controller's to remove.
        let owners = if path.contains("/replicasets/") { "applied-replicaset" } else { "applied" };
        for ledger in [owners, "applied-node", "applied-tags"] {
            assert_eq!(metadata["annotations"][format!("earmark.dev/{ledger}")], Value::Null, "{path}");
        }
        let is_set_by_hand =
            ["/namespaces/shop", "/by-hand", "/applications/site"].iter().any(|end| path.ends_with(end));
        assert_eq!(metadata["labels"][TEAM].is_string(), is_set_by_hand, "{path}");
    }
}
