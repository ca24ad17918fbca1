//! `csv` and `tsv`.
//!
//! The `csv` crate forgives an unclosed quote, which silently swallows rows, and gives no spans of
//! cells, which rewriting needs. So the splitting is here, and tests hold it to that crate.

use std::ops::{ControlFlow, Range};

use menba_model::{Code, Error, Result};
use wide::u8x16;

use super::header::Diagnosis;
use super::{Span, Syntax, Window};
use crate::fault::{MAX_FIELDS, bad_profile, bad_record, on_line, positions, too_wide};
use crate::values::Values;
use crate::{Format, Profile};

#[derive(Clone, Copy)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    pub(crate) quotes: bool,
}

/// Why text is not a row.
pub(crate) enum Broken {
    /// The quote at this position is not closed in the text.
    Unclosed(usize),
    /// The cell that starts at `open` goes on, at `after`, past its closing quote.
    Stray { open: usize, after: usize },
    /// There are more than [`MAX_FIELDS`] cells.
    Wide,
}

impl Dialect {
    pub(crate) fn of(profile: &Profile) -> Result<Self> {
        let quotes = profile.format == Format::Csv;
        match profile.delimiter.unwrap_or(if quotes { ',' } else { '\t' }) {
            delimiter if delimiter.is_ascii() && !"\"\r\n".contains(delimiter) => Ok(Self {
                delimiter: delimiter as u8,
                quotes,
            }),
            other => Err(bad_profile(
                format!("{other:?} cannot be a delimiter"),
                "give `delimiter:` one ASCII character that is neither a quote nor a line break",
            )),
        }
    }

    /// Finds the cells, quotes included, of the row that `text` starts with. Gives the row's end
    /// and whether it has quotes.
    #[inline]
    pub(crate) fn split(
        self,
        text: &[u8],
        cells: &mut Vec<Range<usize>>,
    ) -> Result<(usize, bool), Broken> {
        cells.clear();
        let mut start = match self.split_plain(text, cells) {
            ControlFlow::Break(end) => return Ok((end, false)),
            ControlFlow::Continue(start) => start,
        };
        let mut quoted = false;
        loop {
            let end = if self.quotes && text.get(start) == Some(&b'"') {
                quoted = true;
                let after = closing_quote(text, start)? + 1;
                match text.get(after) {
                    None | Some(b'\n' | b'\r') => after,
                    Some(&next) if next == self.delimiter => after,
                    Some(_) => return Err(Broken::Stray { open: start, after }),
                }
            } else {
                let length = memchr::memchr3(self.delimiter, b'\n', b'\r', &text[start..]);
                length.map_or(text.len(), |length| start + length)
            };
            cells.push(start..end);
            if text.get(end) != Some(&self.delimiter) {
                return Ok((end, quoted));
            }
            if cells.len() == MAX_FIELDS {
                return Err(Broken::Wide);
            }
            start = end + 1;
        }
    }

    /// Takes cells, sixteen bytes at a time, up to the row's end or to the start of a cell that
    /// needs more care: one with a quote, or one that the end of the text may cut.
    #[inline]
    fn split_plain(self, text: &[u8], cells: &mut Vec<Range<usize>>) -> ControlFlow<usize, usize> {
        let quote = if self.quotes { b'"' } else { b'\n' };
        let [delimiter, quote, line_feed, carriage_return] =
            [self.delimiter, quote, b'\n', b'\r'].map(u8x16::splat);
        let mut start = 0;
        let (chunks, _) = text[..text.len().min(MAX_FIELDS - 1)].as_chunks::<16>();
        for (number, chunk) in chunks.iter().enumerate() {
            let bytes = u8x16::from_array(*chunk);
            let ends = bytes.simd_eq(line_feed) | bytes.simd_eq(carriage_return);
            let mut marks = (ends | bytes.simd_eq(delimiter) | bytes.simd_eq(quote)).to_bitmask();
            while marks != 0 {
                let at = number * 16 + marks.trailing_zeros() as usize;
                if text[at] == b'"' {
                    return ControlFlow::Continue(start);
                }
                cells.push(start..at);
                if text[at] != self.delimiter {
                    return ControlFlow::Break(at);
                }
                start = at + 1;
                marks &= marks - 1;
            }
        }
        ControlFlow::Continue(start)
    }

    /// Appends the value of a cell.
    #[inline]
    pub(crate) fn unquote(self, cell: &str, out: &mut String) {
        if !(self.quotes && cell.starts_with('"')) {
            return out.push_str(cell);
        }
        let mut rest = &cell[1..cell.len() - 1];
        while let Some(quote) = memchr::memchr(b'"', rest.as_bytes()) {
            out.push_str(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        out.push_str(rest);
    }

    pub(crate) fn values(self, row: &str, cells: &[Range<usize>]) -> Vec<String> {
        let value = |cell: &Range<usize>| {
            let mut value = String::new();
            self.unquote(&row[cell.clone()], &mut value);
            value
        };
        cells.iter().map(value).collect()
    }
}

#[inline]
fn closing_quote(text: &[u8], open: usize) -> Result<usize, Broken> {
    let mut at = open + 1;
    loop {
        at += memchr::memchr(b'"', &text[at..]).ok_or(Broken::Unclosed(open))?;
        if text.get(at + 1) != Some(&b'"') {
            return Ok(at);
        }
        at += 2;
    }
}

pub(crate) struct Delimited {
    dialect: Dialect,
    diagnosis: Diagnosis,
    /// `None` until the header is read, and in a file that has no lines.
    columns: Option<Vec<String>>,
    selected: Vec<usize>,
    cells: Vec<Range<usize>>,
    first: bool,
}

impl Delimited {
    pub(crate) fn new(profile: &Profile, columns: Option<&[String]>) -> Result<Self> {
        let dialect = Dialect::of(profile)?;
        Ok(Self {
            dialect,
            diagnosis: Diagnosis::new(profile, dialect),
            columns: profile.columns.as_deref().or(columns).map(<[_]>::to_vec),
            selected: Vec::new(),
            cells: Vec::new(),
            first: true,
        })
    }

    #[inline]
    fn next_row(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        loop {
            let (end, quoted) = match self
                .dialect
                .split(window.rest().as_bytes(), &mut self.cells)
            {
                Ok(row) => row,
                Err(Broken::Unclosed(open)) => {
                    let line = window.line_at(open);
                    match window.more() {
                        Ok(true) => continue,
                        Ok(false) => return Err(unclosed(line, "")),
                        Err(error) if error.code() == Code::LimitExceeded => {
                            return Err(unclosed(line, " within the limit of 64 MiB for a record"));
                        }
                        Err(error) => return Err(error),
                    }
                }
                Err(Broken::Stray { open, after }) => return Err(self.stray(window, open, after)),
                Err(Broken::Wide) => return Err(on_line(too_wide(), window.line())),
            };
            match window.ending_at(end) {
                None => drop(window.more()?),
                Some(0) if end == 0 => return Ok(None),
                Some(ending) if end == 0 => drop(window.take_one_line(0, ending)),
                Some(ending) if quoted => {
                    let span = window.take(end);
                    window.take_one_line(0, ending);
                    return Ok(Some(span));
                }
                Some(ending) => return Ok(Some(window.take_one_line(end, ending))),
            }
        }
    }

    fn stray(&self, window: &Window<'_>, open: usize, after: usize) -> Error {
        let (opened, closed) = (window.line_at(open), window.line_at(after));
        if opened != closed {
            return unclosed(
                opened,
                &format!(" properly: the next one is on line {closed}"),
            );
        }
        let next: String = window.rest()[after..].chars().take(1).collect();
        let cure = self.diagnosis.other_delimiter(&next);
        let cure = cure.unwrap_or_else(|| "double each quote inside a quoted field".into());
        on_line(
            bad_record(format!("{next:?} follows a closing quote"), cure),
            opened,
        )
    }
}

fn unclosed(line: u64, how: &str) -> Error {
    let cure = "close the quote, and double each quote inside a quoted field; \
                if the file has no quoting, use `format: tsv` with its `delimiter:`";
    on_line(
        bad_record(format!("a quote is not closed{how}"), cure),
        line,
    )
}

impl Syntax for Delimited {
    fn begin(&mut self, window: &mut Window<'_>) -> Result<()> {
        if let Some(columns) = &self.columns {
            return self.diagnosis.check_declared(columns);
        }
        let Some(span) = self.next_row(window)? else {
            return Ok(());
        };
        let names = self.dialect.values(window.text(&span), &self.cells);
        let checked = self.diagnosis.check_header(&names, span.line, window);
        checked.map_err(|error| on_line(error, span.line))?;
        self.columns = Some(names);
        Ok(())
    }

    fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    fn select(&mut self, fields: &[String], window: &Window<'_>) -> Result<()> {
        if let Some(columns) = &self.columns {
            let explain = |error| self.diagnosis.missing_field(error, fields, columns, window);
            self.selected = positions(fields, columns).map_err(explain)?;
        }
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        let Some(span) = self.next_row(window)? else {
            return Ok(None);
        };
        let columns = self.columns.as_deref().unwrap_or_default();
        if self.cells.len() != columns.len() {
            let first = self.first.then_some(span.line);
            let error = self
                .diagnosis
                .ragged(columns, window.text(&span), self.cells.len(), first);
            return Err(on_line(error, span.line));
        }
        self.first = false;
        Ok(Some(span))
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        values.reset(self.selected.len());
        for (slot, &column) in self.selected.iter().enumerate() {
            values.write(slot, |out| {
                self.dialect
                    .unquote(&record[self.cells[column].clone()], out);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        let mut value = String::new();
        for (name, cell) in self.columns.iter().flatten().zip(&self.cells) {
            let cell = &record[cell.clone()];
            if cell.starts_with('"') {
                value.clear();
                self.dialect.unquote(cell, &mut value);
                visit(name, Some(&value));
            } else {
                visit(name, Some(cell));
            }
        }
        Ok(())
    }
}
