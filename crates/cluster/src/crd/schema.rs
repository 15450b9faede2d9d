//! The parts that the schemas of Earmark's own kinds share.
//!
//! The limits on counts and lengths are what keeps the CEL rules within the API server's cost budget.

use serde_json::{Value, json};

const LONGEST_KEY: usize = 253 + 1 + 63;

/// A pattern for one word, in which a variable counts as a letter.
fn word(edge: &str, inner: &str, longest: &str, variable: Option<&str>) -> String {
    let or = variable.map(|variable| format!("|{variable}")).unwrap_or_default();
    format!("([{edge}]{or})(([{inner}]{or}){longest}([{edge}]{or}))?")
}

pub(super) fn name(variable: Option<&str>) -> String {
    word("A-Za-z0-9", r"-\w.", "{0,61}", variable)
}

fn key(variable: Option<&str>) -> String {
    let part = word("a-z0-9", "-a-z0-9", "*", variable);
    format!(r"^({part}(\.{part})*/)?{}$", name(variable))
}

pub(super) fn key_schema(variable: Option<&str>) -> Value {
    json!({"type": "string", "maxLength": LONGEST_KEY, "pattern": key(variable)})
}

fn plain_value() -> Value {
    json!({"type": "string", "pattern": format!("^({})?$", name(None))})
}

/// A rule that holds for every key of a map, and names the first for which it does not.
pub(super) fn every_key(condition: &str, otherwise: &str) -> Value {
    json!({
        "rule": format!("self.all(key, {condition})"),
        "message": format!("a key {otherwise}"),
        "messageExpression": format!("'%s {otherwise}'.format([self.filter(key, !({condition}))[0]])"),
    })
}

pub(super) fn valid_keys(variable: Option<&str>) -> Value {
    every_key(&format!("key.matches(r'{}')", key(variable)), "is not a valid key")
}

/// Server-side apply leaves null where it takes the last entry out of a map or a keyed list, and then validates that.
pub(super) fn emptiable(mut schema: Value) -> Value {
    schema["nullable"] = true.into();
    schema
}

/// A regular expression. One that does not compile makes the rule fail.
pub(super) fn pattern(example: &str) -> Value {
    json!({
        "type": "string",
        "minLength": 1,
        "maxLength": 1024,
        "x-kubernetes-validations": [{
            "rule": "''.matches(self) in [true, false]",
            "message": format!("must be a regular expression, such as {example}"),
        }],
    })
}

pub(super) fn selector(description: &str) -> Value {
    json!({
        "description": description,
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

/// The path of a field of the `Ready` condition, for a printer column.
pub(super) fn ready(field: &str) -> String {
    format!(r#".status.conditions[?(@.type=="Ready")].{field}"#)
}

/// A status with a `Ready` condition, which `ready` describes.
pub(super) fn status(ready: &str) -> Value {
    let text = json!({"type": "string"});
    let generation = json!({"description": "The generation that was judged.", "type": "integer", "format": "int64"});
    json!({
        "type": "object",
        "properties": {
            "observedGeneration": generation,
            "conditions": {
                "description": ready,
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
