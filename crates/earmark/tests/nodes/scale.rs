//! What a fleet costs, by the audit log. `EARMARK_TEST_NODES=5000` runs it at full size.

use std::{collections::BTreeSet, thread};

use earmark_core::node::RuleKind::{self, NodeLabelRule};
use earmark_lab::{Webhooks, wait_eq};
use serde_json::json;

use crate::cluster::{BINARY, CONFIG, Cluster, NODES};

const CLIENTS: usize = 4;

fn for_each_node(count: usize, action: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for client in 0..CLIENTS {
            let action = &action;
            scope.spawn(move || (client..count).step_by(CLIENTS).for_each(action));
        }
    });
}

#[test]
fn a_changed_rule_costs_one_patch_for_each_affected_node_and_heartbeats_cost_nothing() {
    let count = std::env::var("EARMARK_TEST_NODES").map_or(300, |count| count.parse().unwrap());
    let affected: BTreeSet<_> = (0..count).step_by(2).map(|index| format!("node-{index}")).collect();
    let cluster = Cluster::with(&RuleKind::ALL);
    for_each_node(count, |index| {
        cluster.add_node(&format!("node-{index}"), &json!({"agentpool": (["even", "odd"][index % 2])}));
    });
    let rule = |team: &str| {
        json!({
            "match": {"pools": ["even"]},
            "labels": {"team": team},
            "annotations": {"team": team},
            "taints": [{"key": "team", "value": team, "effect": "NoSchedule"}],
        })
    };
    cluster.set(NodeLabelRule, "all", &json!({"labels": {"fleet": "1"}}));
    cluster.set(NodeLabelRule, "even", &rule("a"));
    let server = cluster.earmark(BINARY).config(CONFIG).webhooks(Webhooks::None).start();
    let written = || server.metrics().count("earmark_writes_total", &[("component", "nodes"), ("outcome", "written")]);
    // One for each node, and a status for each rule.
    wait_eq("the writes at the start", count as u64 + 2, written);

    let audit = cluster.audit();
    cluster.set(NodeLabelRule, "even", &rule("b"));
    wait_eq("the writes for the change", (count + affected.len()) as u64 + 3, written);
    cluster.status("even", "Valid", affected.len());
    let patches: Vec<_> = audit.writes("earmark").into_iter().filter(|call| call.resource == "nodes").collect();
    assert_eq!(patches.len(), affected.len());
    assert_eq!(patches.into_iter().map(|call| call.name).collect::<BTreeSet<_>>(), affected);
    assert_eq!(cluster.list(&format!("{NODES}?labelSelector=team=b")).len(), affected.len());

    let audit = cluster.audit();
    for_each_node(count, |index| {
        let ready = json!({"type": "Ready", "status": "True", "lastHeartbeatTime": "2030-01-01T00:00:00Z"});
        cluster.patch(&format!("{NODES}/node-{index}/status"), &json!({"status": {"conditions": [ready]}}));
    });
    // The watch is in order, so once this is repaired every heartbeat has been seen.
    cluster.edit_node("node-1", &json!({"metadata": {"labels": {"fleet": null}}}));
    cluster.wait_labels("node-1", &json!({"agentpool": "odd", "fleet": "1"}));
    let calls = || {
        let calls = [audit.reads("earmark"), audit.writes("earmark")].concat();
        calls.into_iter().map(|call| format!("{} {} {}", call.verb, call.name, call.status)).collect::<Vec<_>>()
    };
    wait_eq("all that Earmark asked", ["patch node-1 200"], calls);
}
