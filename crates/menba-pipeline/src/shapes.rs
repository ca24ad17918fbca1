//! The shapes of values, as JSON Schema gives them.

use std::fmt::Display;

use serde_json::{Value, json};

pub(crate) fn defined(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

pub(crate) fn text() -> Value {
    defined("text")
}

pub(crate) fn flag() -> Value {
    json!({ "type": "boolean" })
}

pub(crate) fn words(words: &[impl Display]) -> Value {
    json!({ "enum": words.iter().map(ToString::to_string).collect::<Vec<_>>() })
}

pub(crate) fn map_of(value: Value) -> Value {
    json!({ "type": ["object", "null"], "additionalProperties": value })
}

/// One item needs no brackets.
pub(crate) fn list_of(item: Value) -> Value {
    json!({ "anyOf": [{ "type": "array", "items": item }, item] })
}

pub(crate) fn either(first: Value, second: Value) -> Value {
    json!({ "anyOf": [first, second] })
}
