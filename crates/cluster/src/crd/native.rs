//! The schema of `NodeLabelRule`. It refuses what is wrong on every node and under every configuration.

use serde_json::{Value, json};

use super::schema::{self, emptiable, every_key, key_schema, name, pattern, ready, selector, valid_keys};

/// What may be in a key, and what may also be in a value.
const KEY_VARIABLE: &str = r"\$\{(name|pool)\}";
const VALUE_VARIABLE: &str = r"\$\{(name|pool|label:[-\w./]+)\}";

/// A rule and not a pattern, which the API server would print in full as its message.
fn templated_value() -> Value {
    json!({
        "type": "string",
        "maxLength": 512,
        "x-kubernetes-validations": [{
            "rule": format!("self.matches(r'^({})?$')", name(Some(VALUE_VARIABLE))),
            "message": "must be at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end; the variables are ${name}, ${pool} and ${label:KEY}",
        }],
    })
}

/// The fields that this kind's one version has to itself.
pub(super) fn version() -> Value {
    json!({
        "subresources": {"status": {}},
        "additionalPrinterColumns": [
            {"name": "Ready", "type": "string", "jsonPath": ready("status")},
            {"name": "Nodes", "type": "integer", "jsonPath": ".status.matchedNodes"},
            {"name": "Priority", "type": "integer", "jsonPath": ".spec.priority"},
            {"name": "Observed", "type": "integer", "jsonPath": ".status.observedGeneration"},
            {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
            {"name": "Message", "type": "string", "jsonPath": ready("message")},
        ],
        "schema": {"openAPIV3Schema": {
            "description": "Sets labels, annotations and taints on the nodes that it matches, and takes them back when it no longer does.",
            "type": "object",
            "required": ["spec"],
            "properties": {"spec": emptiable(spec()), "status": status()},
        }},
    })
}

fn spec() -> Value {
    json!({
        "type": "object",
        "properties": {
            "match": emptiable(matcher()),
            "priority": {
                "description": "Of two rules that set one key, the higher priority wins.",
                "type": "integer",
                "format": "int32",
                "default": 0,
            },
            "labels": emptiable(json!({
                "description": "Keys and values may hold ${name} and ${pool}, and values also ${label:KEY}.",
                "type": "object",
                "maxProperties": 256,
                "additionalProperties": templated_value(),
                "x-kubernetes-validations": [valid_keys(Some(KEY_VARIABLE))],
            })),
            "annotations": emptiable(json!({
                "description": "They take the same variables as labels. $${ stands for a plain ${.",
                "type": "object",
                "maxProperties": 64,
                "additionalProperties": {"type": "string", "maxLength": 32768},
                "x-kubernetes-validations": [
                    valid_keys(Some(KEY_VARIABLE)),
                    every_key("!key.startsWith('scheduler.alpha.kubernetes.io/')", "is refused, as a malformed value would stop nodes from joining"),
                    every_key("!key.startsWith('earmark.dev/applied')", "is where Earmark keeps a ledger"),
                ],
            })),
            "taints": emptiable(json!({
                "description": "They take the same variables as labels, and merge with the node's by key and effect.",
                "type": "array",
                "maxItems": 64,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["key", "effect"],
                "items": {
                    "type": "object",
                    "required": ["key", "effect"],
                    "properties": {
                        "key": key_schema(Some(KEY_VARIABLE)),
                        "value": templated_value(),
                        "effect": {
                            "description": "NoExecute evicts running Pods, so it needs the setting nodes.allowNoExecute.",
                            "type": "string",
                            "enum": ["NoSchedule", "PreferNoSchedule", "NoExecute"],
                        },
                    },
                },
            })),
        },
    })
}

fn matcher() -> Value {
    json!({
        "description": "Every field that is given must hold. With none, the rule is for all nodes.",
        "type": "object",
        "properties": {
            "names": {
                "description": "Regular expressions, of which one must match the node's whole name.",
                "type": "array",
                "minItems": 1,
                "maxItems": 1024,
                "items": pattern("gpu-.*"),
            },
            "pools": {
                "description": "Names, of which one must be the node's pool.",
                "type": "array",
                "minItems": 1,
                "items": {"type": "string", "pattern": format!("^{}$", name(None))},
            },
            "selector": selector("A label selector. It does not see the labels that rules wrote."),
        },
    })
}

fn status() -> Value {
    let mut status = schema::status(
        "Ready is False, with the reasons, when an entry is invalid, loses a conflict, or is refused by a node.",
    );
    status["properties"]["matchedNodes"] =
        json!({"description": "How many nodes the rule applies to.", "type": "integer"});
    status
}
