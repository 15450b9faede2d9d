//! Several clusters, and those that answer in part or not at all.

use std::{fs, path::PathBuf};

use earmark_lab::{Port, Run};
use serde_json::{Value, json};

use crate::scene::{BINARY, LAB, report, rows};

/// `east` and `west` are both the lab. Nothing listens for `down`.
fn kubeconfig(closed: &Port) -> PathBuf {
    let mut config: Value = serde_json::from_slice(&fs::read(LAB.kubeconfig()).unwrap()).unwrap();
    let mut down = config["clusters"][0].clone();
    down["name"] = "down".into();
    down["cluster"]["server"] = format!("https://{closed}").into();
    config["clusters"].as_array_mut().unwrap().push(down);
    let context = |(name, cluster)| json!({"name": name, "context": {"cluster": cluster, "user": "lab"}});
    config["contexts"] = json!([("east", "lab"), ("west", "lab"), ("down", "down")].map(context));
    LAB.file(&format!("kubeconfig-{}", closed.address().port()), config.to_string())
}

fn with_contexts(args: &str, closed: &Port) -> Run {
    report("-n shop --kubeconfig").arg(kubeconfig(closed)).args(args)
}

#[test]
fn a_cluster_that_cannot_be_reached_is_named_and_the_others_are_reported() {
    let closed = Port::reserve();
    let contexts = "--context down --context east --context typo --context west --context east";
    let output = with_contexts(contexts, &closed).args("-o json").output();
    assert_eq!(output.code, Some(1));
    assert!(output.stderr.contains("error: cluster down: the API server cannot be reached"), "{output:?}");

    let both: Value = serde_json::from_str(&output.stdout).unwrap();
    let one = report("-n shop -o json").json()["total"].as_u64().unwrap();
    assert_eq!(both["total"], one);
    assert!(output.stderr.contains("west is the same cluster as east"), "{output:?}");
    assert_eq!(rows(&both["clusters"], "name total"), [format!("east {one}")]);
    assert_eq!(rows(&both["orphanedObjects"], "cluster")[..2], ["east", "east"]);
    assert_eq!(rows(&both["failures"], "cluster"), ["down", "typo"]);

    let page = with_contexts("--context down --context east -o html", &closed).output().stdout;
    assert!(page.contains("<li>cluster down: the API server cannot be reached"), "{page}");
}

#[test]
fn diff_forecasts_each_cluster_and_names_one_that_is_down() {
    let closed = Port::reserve();
    let diff = LAB.command(BINARY, "diff -o json --context west --context down --context east --config - --kubeconfig");
    let output = diff.arg(kubeconfig(&closed)).stdin("owners: {default: platform}").output();
    let found: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.code, rows(&found["clusters"], "name")), (Some(1), vec!["east".into(), "west".into()]));
    assert!(rows(&found["clusters"][1]["diff"]["moves"], "to").contains(&"platform".into()), "{found:#}");
    assert!(found["failures"][0].as_str().unwrap().starts_with("cluster down: "), "{found:#}");
}

#[test]
fn without_any_cluster_there_are_no_figures() {
    let closed = Port::reserve();
    let down = with_contexts("--context down -o json", &closed).output();
    assert_eq!((down.code, down.stdout.as_str()), (Some(1), ""));
    let typo = with_contexts("--context typo", &closed).output();
    assert!(typo.code == Some(2) && typo.stderr.contains("typo"), "{typo:?}");
}

#[test]
fn a_forbidden_kind_is_named_and_the_rest_is_counted() {
    // The role is in a namespace that the other tests leave out.
    LAB.kubectl("-n recipes create role configs --verb get,list,watch --resource configmaps").run();
    LAB.kubectl("-n recipes create rolebinding configs --role configs --user guest").run();
    LAB.kubectl("-n recipes create configmap mine").run();
    LAB.kubectl("-n recipes label configmap mine ccloud/support-group=guests").run();
    let guest = LAB.user("guest");
    earmark_lab::wait_until("the binding holds", || {
        guest.request("GET", "/api/v1/namespaces/recipes/configmaps", &Value::Null).is_success()
    });

    let output = guest.command(BINARY, "report -n recipes -o json --config -").stdin("{}").output();
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(output.code, Some(1));
    assert_eq!(rows(&report["kinds"], "name"), ["ConfigMap"]);
    assert!(rows(&report["groups"], "name owned").contains(&"guests 1".into()), "{report:#}");
    assert!(rows(&report["failures"], "subject").contains(&"pods".into()), "{report:#}");
}
