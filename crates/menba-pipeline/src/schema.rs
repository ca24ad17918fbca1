//! The JSON Schema of `menba.yaml`, for editors. The parser alone decides what is valid.

#![warn(missing_docs)]

use serde_json::{Map, Value, json};

use crate::keys::{Key, Keys};
use crate::{comparison, pipeline, release, rule, source, step};

/// Each map, under the name by which others refer to it.
static DEFINITIONS: &[(&str, &Keys)] = &[
    ("source", &source::SOURCE),
    ("source_file", &source::SOURCE_FILE),
    ("step", &step::STEP),
    ("curate", &step::CURATE),
    ("limits", &step::LIMITS),
    ("output", &step::OUTPUT),
    ("from_rule", &rule::FROM_RULE),
    ("computed", &comparison::COMPUTED),
    ("exclusion", &rule::EXCLUSION),
    ("test", &rule::TEST),
    ("release", &release::RELEASE),
    ("accepted", &release::ACCEPTED),
    ("fixture", &release::FIXTURE),
    ("cleared", &release::CLEARED),
    ("assertion", &pipeline::ASSERTION),
];

/// The JSON Schema (draft 7) of `menba.yaml`.
pub fn pipeline_schema() -> Value {
    let mut schema = object(&pipeline::TOP);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("menba.yaml");
    let definitions = DEFINITIONS.iter().map(|(name, keys)| (*name, object(keys)));
    schema["definitions"] = definitions.collect();
    // An editor's YAML parser types a scalar that menba reads as text.
    schema["definitions"]["text"] = json!({ "type": ["string", "number", "boolean"] });
    schema
}

/// A map that needs no key may be left empty.
fn object(keys: &Keys) -> Value {
    let described = |key: &Key| {
        let mut schema = (key.shape)();
        // Draft 7 ignores what stands beside a `$ref`.
        if schema.get("$ref").is_some() {
            schema = json!({ "allOf": [schema] });
        }
        schema["description"] = json!(key.meaning);
        (key.name.to_owned(), schema)
    };
    json!({
        "type": if keys.required.is_empty() { json!(["object", "null"]) } else { json!("object") },
        "required": keys.required,
        "properties": keys.all().map(described).collect::<Map<_, _>>(),
        "additionalProperties": false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_has_a_definition() {
        let schema = pipeline_schema();
        let text = schema.to_string();
        for rest in text.split("#/definitions/").skip(1) {
            let name = rest.split('"').next().unwrap();
            assert!(schema["definitions"].get(name).is_some(), "{name}");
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
