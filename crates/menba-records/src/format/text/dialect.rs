//! Splitting a row of `csv` or `tsv` into cells.
//!
//! The `csv` crate forgives an unclosed quote, which silently swallows rows, and gives no spans of
//! cells, which rewriting needs. So the splitting is here, and tests hold it to that crate.

use std::ops::{ControlFlow, Range};

use menba_model::Result;
use wide::u8x16;

use crate::fault::{MAX_FIELDS, bad_profile};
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
