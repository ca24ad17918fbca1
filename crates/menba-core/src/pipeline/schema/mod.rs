//! The JSON Schema of `menba.yaml`, for editors. The parser alone decides what is valid.

mod definitions;

use std::fmt::Display;

use serde_json::{Map, Value, json};

use super::FORMAT_VERSION;
use definitions::{releases, rules, sources, steps};

/// A key, its description and the schema of its value.
type Property = (&'static str, &'static str, Value);

/// The JSON Schema (draft 7) of `menba.yaml`.
pub fn pipeline_schema() -> Value {
    let mut schema = object(
        &["menba", "project"],
        [
            (
                "menba",
                "The version of this format.",
                json!({ "const": FORMAT_VERSION }),
            ),
            ("project", "The namespace of stable ids.", text()),
            (
                "ledger",
                "The id of the only ledger that may approve and publish.",
                text(),
            ),
            (
                "sources",
                "Source systems, by name.",
                map_of(defined("source")),
            ),
            ("steps", "Steps, by name.", map_of(defined("step"))),
            ("releases", "Releases, by name.", map_of(defined("release"))),
            (
                "assertions",
                "Version-controlled statements, by name.",
                map_of(defined("assertion")),
            ),
        ],
    );
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("menba.yaml");
    let definitions = [sources(), steps(), rules(), releases()]
        .into_iter()
        .flatten();
    schema["definitions"] = definitions.collect();
    // An editor's YAML parser types a scalar that menba reads as text.
    schema["definitions"]["text"] = json!({ "type": ["string", "number", "boolean"] });
    schema
}

/// A map that needs no key may be left empty.
fn object(required: &[&str], properties: impl IntoIterator<Item = Property>) -> Value {
    // Draft 7 ignores what stands beside a `$ref`.
    let described = |(key, description, schema): Property| {
        let mut schema = if schema.get("$ref").is_some() {
            json!({ "allOf": [schema] })
        } else {
            schema
        };
        schema["description"] = json!(description);
        (key.to_owned(), schema)
    };
    json!({
        "type": if required.is_empty() { json!(["object", "null"]) } else { json!("object") },
        "required": required,
        "properties": properties.into_iter().map(described).collect::<Map<_, _>>(),
        "additionalProperties": false,
    })
}

fn defined(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn text() -> Value {
    defined("text")
}

fn flag() -> Value {
    json!({ "type": "boolean" })
}

fn words(words: &[impl Display]) -> Value {
    json!({ "enum": words.iter().map(ToString::to_string).collect::<Vec<_>>() })
}

fn map_of(value: Value) -> Value {
    json!({ "type": ["object", "null"], "additionalProperties": value })
}

/// One item needs no brackets.
fn list_of(item: Value) -> Value {
    json!({ "anyOf": [{ "type": "array", "items": item }, item] })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::keys;
    use super::*;

    #[test]
    fn has_exactly_the_keys_of_the_parser() {
        let schema = pipeline_schema();
        let defined = [
            ("source", &keys::SOURCE),
            ("source_file", &keys::SOURCE_FILE),
            ("step", &keys::STEP),
            ("curate", &keys::CURATE),
            ("limits", &keys::LIMITS),
            ("output", &keys::OUTPUT),
            ("from_rule", &keys::FROM_RULE),
            ("exclusion", &keys::EXCLUSION),
            ("test", &keys::TEST),
            ("release", &keys::RELEASE),
            ("accepted", &keys::ACCEPTED),
            ("fixture", &keys::FIXTURE),
            ("cleared", &keys::CLEARED),
            ("assertion", &keys::ASSERTION),
        ];
        assert_eq!(
            schema["definitions"].as_object().unwrap().len(),
            defined.len() + 1
        );
        let maps = defined.map(|(name, keys)| (&schema["definitions"][name], keys));
        for (map, keys) in maps.into_iter().chain([(&schema, &keys::TOP)]) {
            let properties = map["properties"]
                .as_object()
                .unwrap()
                .keys()
                .map(String::as_str);
            assert_eq!(
                properties.collect::<BTreeSet<_>>(),
                keys.names().collect(),
                "{}",
                keys.of
            );
        }
    }

    #[test]
    fn the_copy_in_the_docs_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/menba.schema.json");
        let copy: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        assert!(
            copy == pipeline_schema(),
            "run `menba schema > docs/menba.schema.json`"
        );
    }
}
