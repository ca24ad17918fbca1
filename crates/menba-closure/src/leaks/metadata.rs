//! Walks the decoded text of a bundle's provenance metadata.

use std::io::{BufReader, Read};

use menba_model::{Error, Result};
use serde_json::Value;

use super::patterns::Text;
use crate::Bundle;
use crate::bundle::layout::{ATTESTATION, GRAPH, REPORT};

/// Members that hold a word of a closed vocabulary, or other text that only menba writes.
const FIXED: &[&str] = &[
    "basis",
    "class",
    "compression",
    "executor",
    "expect",
    "format",
    "limitations",
    "member_kind",
    "records",
    "result",
    "retention",
    "role",
    "sandbox",
    "status",
    "validator",
];

/// Members that name fields.
const SELECTORS: &[&str] = &[
    "columns",
    "copies",
    "elsewhere",
    "fields",
    "key",
    "keys",
    "license_field",
    "within",
];

/// Members that hold sentences or addresses.
const PROSE: &[&str] = &["attribution", "purpose", "reason", "url"];

/// Where a piece of text stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    part: &'a str,
    /// The kind and the name of the graph's node that holds it.
    node: Option<(&'a str, &'a str)>,
    /// The innermost member that holds it.
    member: &'a str,
}

impl Place<'_> {
    pub fn kind(&self) -> Text {
        match self.member {
            member if SELECTORS.contains(&member) => Text::Selector,
            member if PROSE.contains(&member) => Text::Prose,
            _ => Text::Name,
        }
    }

    /// Whether the text here is the same in any bundle, and so tells nothing of this one's data.
    pub fn is_fixed(&self) -> bool {
        [REPORT, ATTESTATION].contains(&self.part)
            || FIXED.contains(&self.member) && !matches!(self.node, Some(("terms", _)))
            || matches!((self.node, self.member), (Some(("run", _)), "kind"))
    }

    /// Names the place, but not by a name that is itself a secret.
    pub fn describe(&self, is_secret: impl Fn(&str) -> bool) -> String {
        let Self { part, member, .. } = self;
        match self.node {
            Some((kind, name)) if name.is_empty() || is_secret(name) => {
                format!("`{member}` of some {kind}")
            }
            Some((kind, name)) => format!("`{member}` of the {kind} `{name}`"),
            None => format!("`{member}` in `{part}`"),
        }
    }
}

/// Visits each string of each JSON part that is neither data nor records.
pub(super) fn visit(bundle: &Bundle, visitor: &mut dyn FnMut(Place<'_>, &str)) -> Result<()> {
    for entry in bundle.entries() {
        let part = entry.path.as_str();
        if part.starts_with("data/") || part.starts_with("evidence/") {
            continue;
        }
        if part.ends_with(".jsonl.zst") {
            bundle
                .parts
                .expand(part, |plain| visit_part(part, plain, visitor))?;
        } else if part.ends_with(".json") {
            visit_part(part, &mut bundle.expanded(part)?.as_slice(), visitor)?;
        }
    }
    Ok(())
}

fn visit_part(
    part: &str,
    plain: &mut dyn Read,
    visitor: &mut dyn FnMut(Place<'_>, &str),
) -> Result<()> {
    for value in serde_json::Deserializer::from_reader(BufReader::new(plain)).into_iter() {
        let value: Value =
            value.map_err(|cause| Error::integrity(format!("`{part}` is not JSON: {cause}")))?;
        let node = value
            .as_object()
            .filter(|_| part == GRAPH)
            .and_then(|line| {
                let (kind, node) = line.iter().next()?;
                let name = ["name", "step"]
                    .iter()
                    .find_map(|it| node.get(it)?.as_str());
                Some((kind.as_str(), name.unwrap_or_default()))
            });
        walk(
            &value,
            Place {
                part,
                node,
                member: "",
            },
            visitor,
        );
    }
    Ok(())
}

fn walk(value: &Value, place: Place<'_>, visitor: &mut dyn FnMut(Place<'_>, &str)) {
    match value {
        Value::String(text) => visitor(place, text),
        Value::Array(items) => items.iter().for_each(|item| walk(item, place, visitor)),
        Value::Object(members) => {
            for (member, value) in members {
                walk(value, Place { member, ..place }, visitor);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Visits the strings and member names inside `text`, if it is a JSON array, object or string.
pub(super) fn visit_nested(text: &str, visitor: &mut dyn FnMut(&str, Nested)) {
    fn strings(value: &Value, visitor: &mut dyn FnMut(&str, Nested)) {
        match value {
            Value::String(text) => visitor(text, Nested::Value),
            Value::Array(items) => items.iter().for_each(|item| strings(item, visitor)),
            Value::Object(members) => {
                for (name, member) in members {
                    visitor(name, Nested::Name);
                    strings(member, visitor);
                }
            }
            Value::Number(number) => visitor(&number.to_string(), Nested::Value),
            Value::Null | Value::Bool(_) => {}
        }
    }
    if text.starts_with(['[', '{', '"'])
        && let Ok(value) = serde_json::from_str(text)
    {
        strings(&value, visitor);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nested {
    Name,
    Value,
}
