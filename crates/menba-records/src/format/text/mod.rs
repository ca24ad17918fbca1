//! Formats in which each record is a span of text.

mod conllu;
mod delimited;
mod dialect;
mod header;
mod json_array;
mod lines;
mod reading;
mod syntax;
mod yaml;

use std::ops::Range;

use menba_model::Result;

pub(crate) use self::conllu::drop_tokens;
pub(crate) use self::dialect::Dialect;
pub(crate) use self::reading::settle;
use self::syntax::{Context, Syntax};
use super::cursor::Cursor;
use crate::fault::{MAX_RECORD_BYTES, bad_profile, on_line, too_large};
use crate::io::window::{Span, Window};
use crate::values::Values;
use crate::{ByteSource, Format, Profile};

pub(crate) struct TextCursor<'a> {
    window: Window<'a>,
    syntax: Box<dyn Syntax>,
    span: Span,
}

impl<'a> TextCursor<'a> {
    pub(crate) fn open(profile: &Profile, bytes: &'a dyn ByteSource) -> Result<Self> {
        let mut cursor = Self::resume(profile, None, Window::open(profile, bytes)?)?;
        for _ in 0..profile.skip.unwrap_or(0) {
            if cursor.window.next_line()?.is_none() {
                break;
            }
        }
        cursor.syntax.begin(&mut cursor.window)?;
        Ok(cursor)
    }

    /// A cursor over text that starts at a record.
    pub(crate) fn resume(
        profile: &Profile,
        columns: Option<&[String]>,
        window: Window<'a>,
    ) -> Result<Self> {
        let syntax: Box<dyn Syntax> = match profile.format {
            Format::Csv | Format::Tsv => Box::new(delimited::Delimited::new(profile, columns)?),
            Format::Jsonl => Box::<lines::JsonLines>::default(),
            Format::Lines => Box::<lines::Lines>::default(),
            Format::Json => Box::new(json_array::JsonArray::new(profile)?),
            Format::Yaml => Box::<yaml::Yaml>::default(),
            Format::Conllu => conllu::syntax(profile),
            other => {
                return Err(bad_profile(
                    format!("{other} is not a format of text records"),
                    "correct `format:`",
                ));
            }
        };
        Ok(Self {
            window,
            syntax,
            span: Span::default(),
        })
    }

    /// Moves to the next record without looking inside it.
    #[inline]
    pub(crate) fn step(&mut self) -> Result<bool> {
        let Some(span) = self.syntax.next(&mut self.window)? else {
            return Ok(false);
        };
        if span.range.len() > MAX_RECORD_BYTES {
            return Err(on_line(too_large(), span.line));
        }
        self.span = span;
        Ok(true)
    }

    #[inline]
    pub(crate) fn extract(&mut self, values: &mut Values) -> Result<()> {
        let record = self.window.text(&self.span);
        self.syntax
            .extract(record, values)
            .map_err(|error| on_line(error, self.span.line))
    }

    #[inline]
    pub(crate) fn text(&self) -> &str {
        self.window.text(&self.span)
    }

    pub(crate) fn offsets(&self) -> Range<u64> {
        self.window.offsets(&self.span)
    }

    /// Says on which line of its file the current record starts.
    pub(crate) fn place_on_line(&mut self, line: u64) {
        self.window.place_on_line(&mut self.span, line);
    }

    pub(crate) fn context(&self) -> Option<Context<'_>> {
        self.syntax.context()
    }

    pub(crate) fn window(&self) -> &Window<'a> {
        &self.window
    }
}

impl Cursor for TextCursor<'_> {
    fn columns(&self) -> Option<&[String]> {
        self.syntax.columns()
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        self.syntax.select(fields, &self.window)
    }

    #[inline]
    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        let found = self.step()?;
        if found {
            self.extract(values)?;
        }
        Ok(found)
    }

    fn line(&self) -> Option<u64> {
        Some(self.span.line)
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.syntax.has_seen(slot)
    }

    fn bytes(&self) -> Result<&[u8]> {
        Ok(self.text().as_bytes())
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        self.syntax.each_field(self.text(), visit)
    }

    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.syntax.each_value(self.text(), visit)
    }
}
