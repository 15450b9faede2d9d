//! What a tenant can write to make Earmark use memory.

use serde_json::{Value, json};

pub const CLAIMS: usize = 10;

/// A Team whose claims are all regular expressions.
pub fn team(number: usize) -> Value {
    let owns = (0..CLAIMS).map(|claim| json!({"namespace": format!("team-{number}-app-{claim}-(dev|prod)-.*")}));
    let spec = json!({"contacts": [{"type": "slack", "value": "#team"}], "owns": owns.collect::<Vec<_>>()});
    json!({"apiVersion": "earmark.dev/v1", "kind": "Team", "metadata": {"name": format!("team-{number}")}, "spec": spec})
}

/// Annotations of 200 KB.
pub fn dashboard(_: usize) -> Value {
    json!({"example.com/dashboard": "x".repeat(200_000)})
}

/// Annotations with a ledger of 245 KB, which would take a hundred times that as a tree of JSON values.
pub fn forged_ledger(number: usize) -> Value {
    let ledger = json!({"v": 1, "number": number, "forged": vec![json!({"": 0}); 35_000]});
    json!({"earmark.dev/applied": ledger.to_string()})
}
