//! Teams from files, as `report -f` and `diff -f` lay them over the cluster's.

use earmark_lab::{Run, wait_until};
use serde_json::{Value, json};

use crate::{BINARY, assert_says, scene::start_lab};

fn team(name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "earmark.dev/v1", "kind": "Team", "metadata": {"name": name}, "spec": spec})
}

#[test]
fn report_takes_teams_from_files_with_nothing_installed() {
    let lab = start_lab();
    lab.namespace("drafted");
    lab.create("/api/v1/namespaces/drafted/configmaps", &json!({"metadata": {"name": "app"}}));
    let report = |file: &Value| lab.earmark_command(BINARY, "report -n drafted -o json -f -").stdin(file.to_string());
    assert_eq!(lab.earmark_command(BINARY, "report -n drafted -o json").json()["unowned"], 1);
    let found = report(&team("retail", &json!({"displayName": "Retail", "owns": [{"namespace": "drafted"}]}))).json();
    assert_eq!((&found["unowned"], &found["pending"]), (&json!(0), &json!(1)));
    assert_eq!((&found["teams"][0]["name"], &found["teams"][0]["displayName"]), (&json!("retail"), &json!("Retail")));

    assert_says(&report(&team("ads", &json!({"owns": [{"namespace": "("}]}))).fails(), &["the Team ads is invalid"]);
    let rule = json!({"apiVersion": "earmark.dev/v1", "kind": "NodeLabelRule", "metadata": {"name": "a"}, "spec": {}});
    assert_says(&report(&rule).fails(), &["the files hold no Team"]);
}

#[test]
fn a_team_that_cannot_be_read_keeps_its_objects_beside_those_of_the_files() {
    const FINANCE: &str = "/apis/earmark.dev/v1/teams/finance";
    let lab = start_lab();
    lab.apply(&Run::new(BINARY).args("crds").run());
    lab.namespace("books");
    lab.apply(&team("finance", &json!({"owns": [{"namespace": "books"}]})).to_string());
    lab.earmark_command(BINARY, "backfill").run();

    // A later release's CRD may take what this one cannot read.
    let anything = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let change = json!([{"op": "replace", "path": "/spec/versions/0/schema/openAPIV3Schema", "value": anything}]);
    lab.patch("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/teams.earmark.dev", &change);
    wait_until("the new schema counts", || {
        lab.request("PATCH", FINANCE, &json!({"spec": {"owns": "books"}})).is_success()
    });

    let moves = |flags: &str| {
        let diff = lab.earmark_command(BINARY, "diff -o json -f -").args(flags);
        diff.stdin(team("ads", &json!({})).to_string()).json()["moves"].take()
    };
    assert_eq!(moves(""), json!([]));
    assert_eq!(moves("--prune")[0]["from"], "finance");
}
