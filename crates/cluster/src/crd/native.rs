//! The schema of `NodeLabelRule`. It refuses what is wrong on every node and under every configuration.
//!
//! The limits on counts and lengths are what keeps the CEL rules within the API server's cost budget.

use serde_json::{Value, json};

/// What may be in a key, and what may also be in a value.
const KEY_VARIABLE: &str = r"\$\{(name|pool)\}";
const VALUE_VARIABLE: &str = r"\$\{(name|pool|label:[-\w./]+)\}";
const LONGEST_KEY: usize = 253 + 1 + 63;

/// A pattern for one word, in which a variable counts as a letter.
fn word(edge: &str, inner: &str, longest: &str, variable: Option<&str>) -> String {
    let or = variable.map(|variable| format!("|{variable}")).unwrap_or_default();
    format!("([{edge}]{or})(([{inner}]{or}){longest}([{edge}]{or}))?")
}

fn name(variable: Option<&str>) -> String {
    word("A-Za-z0-9", r"-\w.", "{0,61}", variable)
}

fn key(variable: Option<&str>) -> String {
    let part = word("a-z0-9", "-a-z0-9", "*", variable);
    format!(r"^({part}(\.{part})*/)?{}$", name(variable))
}

fn key_schema(variable: Option<&str>) -> Value {
    json!({"type": "string", "maxLength": LONGEST_KEY, "pattern": key(variable)})
}

fn plain_value() -> Value {
    json!({"type": "string", "pattern": format!("^({})?$", name(None))})
}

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

/// A rule that holds for every key of a map, and names the first for which it does not.
fn every_key(condition: &str, otherwise: &str) -> Value {
    json!({
        "rule": format!("self.all(key, {condition})"),
        "message": format!("a key {otherwise}"),
        "messageExpression": format!("'%s {otherwise}'.format([self.filter(key, !({condition}))[0]])"),
    })
}

fn valid_keys(variable: Option<&str>) -> Value {
    every_key(&format!("key.matches(r'{}')", key(variable)), "is not a valid key")
}

/// The fields that this kind's one version has to itself.
pub(super) fn version() -> Value {
    let ready = |field: &str| format!(r#".status.conditions[?(@.type=="Ready")].{field}"#);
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
            "properties": {"spec": spec(), "status": status()},
        }},
    })
}

fn spec() -> Value {
    json!({
        "type": "object",
        "properties": {
            "match": matcher(),
            "priority": {
                "description": "Of two rules that set one key, the higher priority wins.",
                "type": "integer",
                "format": "int32",
                "default": 0,
            },
            "labels": {
                "description": "Keys and values may hold ${name} and ${pool}, and values also ${label:KEY}.",
                "type": "object",
                "maxProperties": 256,
                "additionalProperties": templated_value(),
                "x-kubernetes-validations": [valid_keys(Some(KEY_VARIABLE))],
            },
            "annotations": {
                "description": "They take the same variables as labels. $${ stands for a plain ${.",
                "type": "object",
                "maxProperties": 64,
                "additionalProperties": {"type": "string", "maxLength": 32768},
                "x-kubernetes-validations": [
                    valid_keys(Some(KEY_VARIABLE)),
                    every_key("!key.startsWith('scheduler.alpha.kubernetes.io/')", "is refused, as a malformed value would stop nodes from joining"),
                    every_key("!key.startsWith('earmark.dev/applied')", "is where Earmark keeps a ledger"),
                ],
            },
            "taints": {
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
            },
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
                "items": {
                    "type": "string",
                    "minLength": 1,
                    "maxLength": 1024,
                    // A pattern that does not compile makes the rule fail.
                    "x-kubernetes-validations": [{
                        "rule": "''.matches(self) in [true, false]",
                        "message": "must be a regular expression, such as gpu-.*",
                    }],
                },
            },
            "pools": {
                "description": "Names, of which one must be the node's pool.",
                "type": "array",
                "minItems": 1,
                "items": {"type": "string", "pattern": format!("^{}$", name(None))},
            },
            "selector": selector(),
        },
    })
}

fn selector() -> Value {
    json!({
        "description": "A label selector. It does not see the labels that rules wrote.",
        "type": "object",
        "x-kubernetes-map-type": "atomic",
        "properties": {
            "matchLabels": {
                "type": "object",
                "maxProperties": 64,
                "additionalProperties": plain_value(),
                "x-kubernetes-validations": [valid_keys(None)],
            },
            "matchExpressions": {
                "type": "array",
                "maxItems": 64,
                "items": {
                    "type": "object",
                    "required": ["key", "operator"],
                    "properties": {
                        "key": key_schema(None),
                        "operator": {"type": "string", "enum": ["In", "NotIn", "Exists", "DoesNotExist"]},
                        "values": {"type": "array", "items": plain_value()},
                    },
                    "x-kubernetes-validations": [{
                        "rule": "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
                        "message": "In and NotIn need values, and Exists and DoesNotExist take none",
                    }],
                },
            },
        },
    })
}

fn status() -> Value {
    let text = json!({"type": "string"});
    let generation = json!({"description": "The generation that was judged.", "type": "integer", "format": "int64"});
    json!({
        "type": "object",
        "properties": {
            "observedGeneration": generation,
            "matchedNodes": {"description": "How many nodes the rule applies to.", "type": "integer"},
            "conditions": {
                "description": "Ready is False, with the reasons, when an entry is invalid, loses a conflict, or is refused by a node.",
                "type": "array",
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["type"],
                "items": {
                    "type": "object",
                    "required": ["type", "status"],
                    "properties": {
                        "type": text,
                        "status": {"type": "string", "enum": ["True", "False", "Unknown"]},
                        "reason": text,
                        "message": text,
                        "observedGeneration": generation,
                        "lastTransitionTime": {"type": "string", "format": "date-time"},
                    },
                },
            },
        },
    })
}
