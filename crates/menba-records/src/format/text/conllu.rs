//! CoNLL-U, by sentence or by token.

use std::ops::Range;

use menba_model::Result;

use super::syntax::{Context, Syntax};
use crate::fault::{bad_record, on_line, positions};
use crate::io::copier::Copier;
use crate::io::window::{Span, Window};
use crate::values::Values;
use crate::{Profile, RecordSet, Row, Unit};

const COLUMNS: usize = 10;
const TOKEN_FIELDS: [&str; COLUMNS + 1] = [
    "id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc", "sent_id",
];

pub(crate) fn syntax(profile: &Profile) -> Box<dyn Syntax> {
    match profile.records.unwrap_or(Unit::Sentence) {
        Unit::Sentence => Box::<Sentences>::default(),
        Unit::Token => Box::<Tokens>::default(),
    }
}

/// The name and value of a `# name = value` comment.
fn comment(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.strip_prefix('#')?.split_once('=')?;
    Some((name.trim(), value.strip_prefix(' ').unwrap_or(value)))
}

fn is_blank(line: &str) -> bool {
    line.trim_ascii_start().is_empty()
}

fn check_token(text: &str, line: u64) -> Result<()> {
    match memchr::memchr_iter(b'\t', text.as_bytes()).count() + 1 {
        COLUMNS => Ok(()),
        count => Err(on_line(
            bad_record(
                format!("a token line has ten columns, and this has {count}"),
                "separate the columns with tabs, and write `_` for an empty one",
            ),
            line,
        )),
    }
}

/// Copies all but the tokens in `drop` and their sentences' comments, which repeat the words.
pub(crate) fn drop_tokens(
    mut window: Window<'_>,
    copier: &mut Copier<'_>,
    mut row: Row,
    drop: &RecordSet,
) -> Result<()> {
    let (mut lines, mut affected) = (Vec::<Range<u64>>::new(), false);
    loop {
        let span = window.next_line()?;
        let text = span.as_ref().map_or("", |span| window.text(span));
        let line = span
            .as_ref()
            .map(|span| window.offsets(span).start..window.offset());
        if is_blank(text) {
            for line in lines.drain(..).filter(|_| affected) {
                copier.copy_to(line.start)?;
                copier.skip_to(line.end)?;
            }
            affected = false;
            if span.is_none() {
                return Ok(());
            }
        } else if text.starts_with('#') {
            lines.extend(line.filter(|_| !is_structure(text)));
        } else {
            affected |= drop.contains(row);
            lines.extend(line.filter(|_| drop.contains(row)));
            row += 1;
        }
    }
}

/// Whether a comment only names its sentence or starts a document or a paragraph.
fn is_structure(line: &str) -> bool {
    let name = comment(line).map_or(line[1..].trim_ascii(), |(name, _)| name);
    matches!(
        name,
        "sent_id" | "newdoc" | "newdoc id" | "newpar" | "newpar id"
    )
}

#[derive(Default)]
struct Sentences {
    selected: Vec<String>,
    seen: Vec<bool>,
}

fn lines(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split(['\n', '\r']).filter(|line| !line.is_empty())
}

impl Syntax for Sentences {
    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.selected = fields.to_vec();
        self.seen = vec![false; fields.len()];
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        let (mut length, mut start, mut line) = (0, 0, window.line());
        let mut has_token = false;
        loop {
            let next = window.peek_line(start)?;
            let text = next.map_or("", |(end, _)| &window.rest()[start..end]);
            let (end, ending) = next.unwrap_or((start, 0));
            if !is_blank(text) {
                if !text.starts_with('#') {
                    check_token(text, line)?;
                    has_token = true;
                }
                (length, start) = (end, end + ending);
            } else {
                // Comments with no token below them are no sentence.
                let span = window.take(length);
                window.take(end + ending - length);
                if has_token || next.is_none() {
                    return Ok(has_token.then_some(span));
                }
                (length, start) = (0, 0);
            }
            line += 1;
        }
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        values.reset(self.selected.len());
        for (slot, field) in self.selected.iter().enumerate() {
            if let Some((_, value)) = lines(record)
                .filter_map(comment)
                .find(|(name, _)| name == field)
            {
                values.set(slot, value);
                self.seen[slot] = true;
            }
        }
        Ok(())
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        lines(record)
            .filter_map(comment)
            .for_each(|(name, value)| visit(name, Some(value)));
        Ok(())
    }

    fn each_value(&self, record: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        for line in lines(record) {
            match comment(line) {
                Some((name, value)) => visit(name, value),
                None if line.starts_with('#') => visit("", line),
                None => TOKEN_FIELDS
                    .iter()
                    .zip(line.split('\t'))
                    .for_each(|(name, text)| visit(name, text)),
            }
        }
        Ok(())
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.seen[slot]
    }
}

#[derive(Default)]
struct Tokens {
    selected: Vec<usize>,
    sent_id: String,
    /// The offset of the sentence's `sent_id` comment, and the tokens since.
    comment: Option<(u64, u32)>,
}

impl Tokens {
    fn sent_id(&self) -> Option<&str> {
        self.comment.map(|_| self.sent_id.as_str())
    }
}

impl Syntax for Tokens {
    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.selected = positions(fields, &TOKEN_FIELDS)?;
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        while let Some(span) = window.next_line()? {
            let text = window.text(&span);
            if is_blank(text) {
                self.comment = None;
            } else if !text.starts_with('#') {
                check_token(text, span.line)?;
                if let Some((_, tokens)) = &mut self.comment {
                    *tokens += 1;
                }
                return Ok(Some(span));
            } else if let (Some(("sent_id", value)), None | Some((_, 1..))) =
                (comment(text), self.comment)
            {
                value.clone_into(&mut self.sent_id);
                self.comment = Some((window.offsets(&span).start, 0));
            }
        }
        Ok(None)
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        values.reset(self.selected.len());
        for (slot, &column) in self.selected.iter().enumerate() {
            let value = if column == COLUMNS {
                self.sent_id()
            } else {
                record.split('\t').nth(column)
            };
            if let Some(value) = value {
                values.set(slot, value);
            }
        }
        Ok(())
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        let texts = record.split('\t').chain(self.sent_id());
        TOKEN_FIELDS
            .iter()
            .zip(texts)
            .for_each(|(name, text)| visit(name, Some(text)));
        Ok(())
    }

    fn context(&self) -> Option<Context<'_>> {
        let (start, tokens) = self.comment?;
        Some(Context {
            start,
            earlier: tokens.saturating_sub(1),
            value: &self.sent_id,
        })
    }
}
