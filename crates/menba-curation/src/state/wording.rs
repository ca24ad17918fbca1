//! Records and values in messages.

use menba_model::Error;

/// Names a record in a message.
pub(crate) fn describe(file: &str, key: &[String]) -> String {
    format!("`{file}`, key {}", quote_key(key))
}

pub(crate) fn quote_key(key: &[String]) -> String {
    let parts: Vec<String> = key.iter().map(|part| quote(Some(part))).collect();
    parts.join(", ")
}

pub(crate) fn quote(value: Option<&str>) -> String {
    const LONGEST: usize = 200;
    match value {
        None => "null".into(),
        Some(text) if text.chars().nth(LONGEST).is_some() => format!("\"{text:.LONGEST$}...\""),
        Some(text) => format!("\"{text}\""),
    }
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::integrity(what.to_string()).with_hint("restore the ledger from a backup")
}
