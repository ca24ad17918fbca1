//! Warnings and errors that name a line of an input.

use std::fmt;
use std::path::Path;

use menba_model::{Code, Error};
use serde::Serialize;

/// Something in an input that is not in the output, or that may not mean what it seems to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    pub file: String,
    pub line: u32,
    pub message: String,
}

impl Warning {
    pub(crate) fn new(file: &Path, line: u32, message: impl Into<String>) -> Self {
        Self {
            file: file.display().to_string(),
            line,
            message: message.into(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

pub(crate) fn malformed(file: &Path, line: u32, cause: impl fmt::Display) -> Error {
    Error::input(
        Code::BadModel,
        format!("{}:{line}: {cause}", file.display()),
    )
    .with_hint("mend the file at that line")
}

pub(crate) fn past_limit(file: &Path, line: u32, cause: impl fmt::Display) -> Error {
    Error::input(
        Code::LimitExceeded,
        format!("{}:{line}: {cause}", file.display()),
    )
    .with_hint("look for something there that refers to itself, or split the model")
}

/// The start of a long text, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}

pub(crate) fn too_deep(file: &std::path::Path, line: u32) -> menba_model::Error {
    let cause = format!("nesting is deeper than the limit of {}", crate::MAX_DEPTH);
    crate::diagnostic::past_limit(file, line, cause)
}
