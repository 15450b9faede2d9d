//! What the chart has to know of the kinds that Earmark labels and reads.

use std::collections::BTreeSet;

use earmark_core::kind::Kind;
use earmark_core::ledger;
use earmark_core::{
    kind::BUILT_IN_GROUPS,
    owner::{CUSTOM_WORKLOADS, LABELLED, well_known},
};
use serde_json::{Value, json};

/// The chart's `files/kinds.yaml`, from which it makes the webhook's rules, the policies and the rights.
pub fn for_the_chart() -> String {
    let mut kinds = vec![];
    for (group, names) in LABELLED {
        for (name, resource) in *names {
            let kind = Kind::new(group, name);
            kinds.push(entry(&kind, resource, true, well_known::is_workload(&kind)));
        }
    }
    for kind in &CUSTOM_WORKLOADS {
        kinds.push(entry(kind, &format!("{}s", kind.name.to_lowercase()), false, true));
    }
    let deployers: BTreeSet<_> = well_known::DEPLOYERS.iter().map(|kind| kind.group.to_string()).collect();
    let lists = [
        ("kinds", kinds),
        ("builtInGroups", BUILT_IN_GROUPS.map(Value::from).into()),
        ("deployerGroups", deployers.into_iter().map(Value::from).collect()),
        ("ledgers", [ledger::OWNERS, ledger::REPLICA_SET, ledger::NODE, ledger::TAGS].map(Value::from).into()),
    ];
    let mut lines = vec![];
    for (key, items) in lists {
        lines.push(format!("{key}:\n"));
        lines.extend(items.iter().map(|item| format!("  - {item}\n")));
    }
    lines.concat()
}

fn entry(kind: &Kind, resource: &str, labelled: bool, workload: bool) -> Value {
    json!({"group": &*kind.group, "kind": &*kind.name, "labelled": labelled, "resource": resource, "workload": workload})
}
