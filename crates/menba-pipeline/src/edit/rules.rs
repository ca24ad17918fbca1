//! Rules, as a person would write them.

use indexmap::IndexMap;
use menba_model::vocabulary::Role;

use super::value::Value;
use crate::{Excluded, ExclusionRule, FromRule, RecordRule, Selector, Test};

impl From<&FromRule> for Value {
    fn from(rule: &FromRule) -> Self {
        match rule {
            FromRule::Records(rule) => rule.into(),
            FromRule::Whole => Self::text("whole"),
            FromRule::None => Self::text("none"),
        }
    }
}

impl From<&RecordRule> for Value {
    fn from(rule: &RecordRule) -> Self {
        let pairs = |pairs: &[(String, String)]| {
            Self::map(pairs.iter().map(|(own, other)| (own, Self::text(other))))
        };
        let mut entries = Vec::new();
        let mut is_optional = false;
        match &rule.by {
            Selector::Match {
                via,
                fields,
                many,
                optional,
            } => {
                entries.extend(via.as_ref().map(|via| ("via", Self::text(via))));
                entries.push(("match", pairs(fields)));
                entries.extend(many.map(|many| ("many", Self::text(many))));
                is_optional = *optional;
            }
            by => entries.push(("by", serialized(by))),
        }
        if !rule.copies.is_empty() {
            entries.push(("copies", pairs(&rule.copies)));
        }
        if !rule.spans.is_empty() {
            entries.push(("spans", pairs(&rule.spans)));
        }
        if !rule.comparisons.is_empty() {
            let comparisons = rule.comparisons.iter();
            let comparisons = comparisons.map(|(field, it)| (field, serialized(it)));
            entries.push(("as", Self::map(comparisons)));
        }
        if is_optional {
            entries.push(("optional", Self::Flag(true)));
        }
        if rule.role != Role::DirectSource {
            entries.push(("role", Self::text(rule.role)));
        }
        Self::map(entries)
    }
}

/// For what is written as it is serialized.
fn serialized(value: &impl serde::Serialize) -> Value {
    fn convert(json: &serde_json::Value) -> Value {
        use serde_json::Value as Json;
        match json {
            Json::String(text) => Value::text(text),
            Json::Array(items) => Value::List(items.iter().map(convert).collect()),
            Json::Object(map) => Value::map(map.iter().map(|(key, it)| (key, convert(it)))),
            other => Value::text(other),
        }
    }
    convert(&serde_json::json!(value))
}

impl From<&[ExclusionRule]> for Value {
    fn from(rules: &[ExclusionRule]) -> Self {
        Self::List(rules.iter().map(Self::from).collect()).on_lines()
    }
}

impl From<&ExclusionRule> for Value {
    fn from(rule: &ExclusionRule) -> Self {
        let mut similarity = None;
        let takes = match &rule.takes {
            Excluded::Where(tests) => ("where", by_field(tests)),
            Excluded::Same(fields) => ("same", Self::list(fields)),
            Excluded::Near { fields, percent } => {
                similarity = Some(("similarity", Self::text(format!("{percent}%"))));
                ("near", Self::list(fields))
            }
            Excluded::Rest(most) => ("rest", Self::text(most)),
        };
        let note = rule.note.as_ref().map(|note| ("note", Self::text(note)));
        let entries = [("reason", Self::text(rule.reason)), takes];
        Self::map(entries.into_iter().chain(similarity).chain(note))
    }
}

/// Two tests of one field, such as a lower and an upper bound, share its map.
fn by_field(tests: &[(String, Test)]) -> Value {
    let mut fields: IndexMap<&String, Value> = IndexMap::new();
    for (field, test) in tests {
        match (fields.get_mut(field), Value::from(test)) {
            (Some(Value::Map(earlier)), Value::Map(more)) => earlier.extend(more),
            (_, test) => drop(fields.insert(field, test)),
        }
    }
    Value::map(fields)
}

impl From<&Test> for Value {
    fn from(test: &Test) -> Self {
        let entry = match test {
            Test::OneOf(values) => return Self::one_or_list(values),
            Test::Not(test) => ("not", Self::from(&**test)),
            Test::Lt(bound) => ("lt", Self::text(bound)),
            Test::Gt(bound) => ("gt", Self::text(bound)),
            Test::Empty(empty) => ("empty", Self::Flag(*empty)),
            Test::Regex(pattern) => ("regex", Self::text(pattern)),
        };
        Self::map([entry])
    }
}
