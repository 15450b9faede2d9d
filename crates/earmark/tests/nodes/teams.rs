//! Nodes whose Teams are mistaken, deleted and restored.

use earmark_cluster::crd;
use earmark_core::node::RuleKind::{NodeLabelRule, Team};
use earmark_lab::{stays_true, wait_eq};
use serde_json::json;

use crate::cluster::{BINARY, Cluster, LEDGER, path};

const TEAM: &str = "ccloud/support-group";

fn config(grace: &str) -> String {
    format!("owners: {{enabled: false, inherit: [cost], grace: {grace}}}")
}

#[test]
fn a_node_keeps_its_team_while_the_teams_are_away_and_gets_its_own_values_back_in_the_end() {
    let cluster = Cluster::with(&[NodeLabelRule, Team]);
    let theirs = json!({"agentpool": "gpu", "cost": "by-hand"});
    let ours = json!({"agentpool": "gpu", "cost": "4100", TEAM: "ads"});
    cluster.add_node("n", &theirs);
    let ads = json!({"labels": {"cost": "4100"}, "owns": [{"nodePool": "gpu"}]});
    cluster.set(Team, "ads", &ads);
    let server = cluster.serve(&config("1h"));
    cluster.wait_labels("n", &ours);

    let file = cluster.file("config.yaml", config("1h"));
    let run = |args: &str| cluster.earmark_command(BINARY, args).arg("--config").arg(&file).output().stdout;
    let unverified = || server.metrics().count("earmark_unverified_objects", &[("component", "nodes")]);
    stays_true(
        "the node keeps its team",
        || cluster.labels("n") == ours,
        || {
            cluster.delete(&crd::resource(Team).collection(""));
            assert!(cluster.warning("n", "Unverified").contains("there is no Team at all"));
            server.restart();
            wait_eq("the unverified nodes", 1, unverified);
            assert!(run("explain node/n").contains("label cost is kept, as there is no Team at all"));

            cluster.set(Team, "everything-else", &json!({"owns": [{"nodePool": ".*"}]}));
            wait_eq("the unverified nodes", 0, unverified);
            cluster.replan("n", NodeLabelRule);
            assert!(run("explain node/n").contains("only after owners.grace"));
            cluster.set(Team, "ads", &ads);
            cluster.delete(&path(Team, "everything-else"));
        },
    );

    server.write_config(&config("1s"));
    cluster.set(Team, "ads", &json!({"displayName": "Ads"}));
    cluster.wait_labels("n", &theirs);

    cluster.set(Team, "ads", &ads);
    cluster.wait_labels("n", &ours);
    server.stop();
    run("remove --nodes --yes");
    assert_eq!(cluster.labels("n"), theirs);
    assert!(cluster.node("n")["metadata"]["annotations"][LEDGER].is_null());
}
