//! The preprocessor's expressions, over integers, strings and JSON.

use menba_model::Result;
use serde_json::Value;

use super::Preprocessor;
use super::text::name;
use super::value::{flag, is_true, text_of};
use crate::diagnostic::excerpt;
use crate::notation::plantuml::cursor::Cursor;

/// With their precedence. A longer spelling comes before its prefix.
const OPERATORS: [(&str, u8); 12] = [
    ("||", 1),
    ("&&", 2),
    ("==", 3),
    ("!=", 3),
    ("<=", 4),
    (">=", 4),
    ("<", 4),
    (">", 4),
    ("+", 5),
    ("-", 5),
    ("*", 6),
    ("/", 6),
];
const BUILT_INS: &str = "\
    %true %false %not %boolval %intval %string %strlen %size %strpos %substr %upper %lower %splitstr %newline %n \
    %variable_exists %function_exists %get_variable_value %set_variable_value %json_key_exists %getenv";

pub(super) fn is_built_in(name: &str) -> bool {
    name.starts_with('%') && BUILT_INS.split(' ').any(|known| known == name)
}

fn apply(operator: &str, left: &Value, right: &Value) -> Option<Value> {
    let numbers = left.as_i64().zip(right.as_i64());
    let order = || numbers.map_or_else(|| text_of(left).cmp(&text_of(right)), |(a, b)| a.cmp(&b));
    Some(match (operator, numbers) {
        ("||", _) => flag(is_true(left) || is_true(right)),
        ("&&", _) => flag(is_true(left) && is_true(right)),
        ("==", _) => flag(order().is_eq()),
        ("!=", _) => flag(order().is_ne()),
        ("<=", _) => flag(order().is_le()),
        (">=", _) => flag(order().is_ge()),
        ("<", _) => flag(order().is_lt()),
        (">", _) => flag(order().is_gt()),
        ("+", None) => (text_of(left) + &text_of(right)).into(),
        ("+", Some((a, b))) => a.checked_add(b)?.into(),
        ("-", Some((a, b))) => a.checked_sub(b)?.into(),
        ("*", Some((a, b))) => a.checked_mul(b)?.into(),
        ("/", Some((a, b))) => a.checked_div(b)?.into(),
        _ => return None,
    })
}

impl Preprocessor<'_, '_> {
    /// `None` for a text that is not an expression, or that calls something unknown.
    pub(super) fn evaluate(&mut self, text: &str) -> Result<Option<Value>> {
        if text.trim_start().starts_with(['{', '[']) {
            return Ok(serde_json::from_str(text).ok());
        }
        let mut cursor = Cursor::new(text);
        Ok(self.binary(&mut cursor, 0)?.filter(|_| cursor.at_end()))
    }

    pub(super) fn value_or_warn(&mut self, text: &str) -> Result<Value> {
        Ok(self.evaluate(text)?.unwrap_or_else(|| {
            let message = format!(
                "the expression {} is not understood, and is taken as empty",
                excerpt(text.trim())
            );
            self.cx.warn(self.place, message);
            "".into()
        }))
    }

    fn binary(&mut self, cursor: &mut Cursor<'_>, above: u8) -> Result<Option<Value>> {
        let mut left = self.nested(|this| this.primary(cursor))?;
        while let Some(value) = &left {
            let next = OPERATORS
                .into_iter()
                .find(|(operator, _)| cursor.skip_space().rest.starts_with(operator));
            let Some((operator, precedence)) = next.filter(|(_, precedence)| *precedence > above)
            else {
                break;
            };
            cursor.eat(operator);
            let right = self.nested(|this| this.binary(cursor, precedence))?;
            left = right.and_then(|right| apply(operator, value, &right));
            self.charge(left.as_ref().and_then(Value::as_str).map_or(0, str::len))?;
        }
        Ok(left)
    }

    fn primary(&mut self, cursor: &mut Cursor<'_>) -> Result<Option<Value>> {
        cursor.skip_space();
        if let Some(text) = cursor
            .between("\"", "\"")
            .or_else(|| cursor.between("'", "'"))
        {
            return Ok(Some(text.into()));
        }
        if cursor.eat("(") {
            return Ok(self
                .binary(cursor, 0)?
                .filter(|_| cursor.skip_space().eat(")")));
        }
        let sign = if cursor.eat("-") { -1 } else { 1 };
        let word = name(cursor);
        if let Ok(number) = word.parse::<i64>() {
            return Ok(Some((sign * number).into()));
        }
        if word.is_empty() || sign < 0 {
            return Ok(None);
        }
        match cursor.arguments() {
            Some(arguments) => self.invoke(word, &arguments),
            // A word that is no variable stands for itself.
            None => Ok(self
                .read_variable(word, cursor)?
                .or_else(|| Some(word.into()))),
        }
    }

    pub(super) fn built_in(&mut self, name: &str, values: &[Value]) -> Result<Option<Value>> {
        let text = |index: usize| values.get(index).map(text_of).unwrap_or_default();
        let number = |index: usize| text(index).parse::<usize>().ok();
        Ok(Some(match (name, values.first()) {
            ("%true", _) => flag(true),
            ("%false", _) => flag(false),
            ("%not", Some(value)) => flag(!is_true(value)),
            ("%boolval", Some(value)) => {
                flag(is_true(value) && !matches!(text(0).as_str(), "false" | "0"))
            }
            ("%intval", _) => text(0).parse::<i64>().unwrap_or_default().into(),
            ("%string", _) => text(0).into(),
            ("%size", Some(Value::Array(items))) => items.len().into(),
            ("%size", Some(Value::Object(members))) => members.len().into(),
            ("%strlen" | "%size", _) => text(0).chars().count().into(),
            ("%strpos", _) => text(0)
                .split_once(&text(1))
                .map_or(-1, |(before, _)| before.chars().count() as i64)
                .into(),
            ("%substr", _) => {
                let (start, length) = (
                    number(1).unwrap_or_default(),
                    number(2).unwrap_or(usize::MAX),
                );
                text(0)
                    .chars()
                    .skip(start)
                    .take(length)
                    .collect::<String>()
                    .into()
            }
            ("%upper", _) => text(0).to_uppercase().into(),
            ("%lower", _) => text(0).to_lowercase().into(),
            ("%splitstr", _) => text(0).split(&text(1)).collect::<Vec<_>>().into(),
            ("%newline" | "%n", _) => "\\n".into(),
            ("%variable_exists", _) => flag(self.variable(&text(0)).is_some()),
            ("%function_exists", _) => flag(self.macros.contains_key(&text(0))),
            ("%get_variable_value", _) => self
                .variable(&text(0))
                .cloned()
                .unwrap_or_else(|| "".into()),
            ("%set_variable_value", _) => {
                self.scopes[0].insert(text(0), values.get(1).cloned().unwrap_or_default());
                "".into()
            }
            ("%json_key_exists", Some(value)) => flag(value.get(text(1)).is_some()),
            ("%getenv", _) => {
                self.cx.warn(
                    self.place,
                    "%getenv gives nothing, since a model may not read the environment",
                );
                "".into()
            }
            _ => return Ok(None),
        }))
    }
}
