//! Preprocessed lines as statements: the place in them that the two grammars share.

mod declaration;
mod statement;

use menba_model::Result;

pub(super) use self::statement::parse;
use super::ast::Line;
use crate::context::Context;
use crate::model::Place;

pub(super) struct Parser<'p, 'c> {
    pub cx: &'p Context<'c>,
    pub lines: std::iter::Peekable<std::vec::IntoIter<Line>>,
    pub place: Place,
}

/// A line in lower case and without spaces, so that `end note` is `endnote`.
pub(super) fn squeezed(text: &str) -> String {
    text.to_ascii_lowercase().split_whitespace().collect()
}

impl Parser<'_, '_> {
    pub fn brace_follows(&mut self) -> bool {
        self.lines.next_if(|line| line.text.trim() == "{").is_some()
    }

    /// The lines before the one that `is_end`, which `end` names in the error.
    pub fn text_until(
        &mut self,
        end: &str,
        mut is_end: impl FnMut(&str) -> bool,
    ) -> Result<String> {
        let mut text = Vec::new();
        for line in self.lines.by_ref() {
            if is_end(&squeezed(&line.text)) {
                return Ok(text.join("\n"));
            }
            text.push(line.text);
        }
        Err(self.cx.error(
            self.place,
            format!("this block is never closed with `{end}`"),
        ))
    }

    /// Passes over the braces that `first`, the rest of this line, leaves open.
    pub fn skip_braces(&mut self, first: &str) -> Result<String> {
        let balance =
            |text: &str| text.matches('{').count() as i64 - text.matches('}').count() as i64;
        let mut depth = balance(first);
        let mut skipped = first.to_owned();
        if depth > 0 {
            self.text_until("}", |line| {
                skipped.push_str(line);
                depth += balance(line);
                depth <= 0
            })?;
        }
        Ok(skipped)
    }
}
