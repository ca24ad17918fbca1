//! The ranges of an input's text that the text of an output's records is taken from.

use std::ops::Range;
use std::sync::Arc;

use menba_model::{Error, Result};

use crate::{LineageTable, RecordSet, Row};

/// Positions count characters from 0.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub output: Row,
    pub input: Row,
    /// In the input's text. Never empty.
    pub range: Range<u32>,
    /// Where those characters begin in the output's text.
    pub offset: u32,
}

/// The spans of one pair of fields. They are numbered from 1, and kept in lineage tables, which
/// makes them as quick to look up and as easy to verify as any edge.
#[derive(Clone)]
pub struct SpanTable {
    /// (output row, span).
    pub records: Arc<LineageTable>,
    /// (span, input row).
    pub cited: Arc<LineageTable>,
    /// (span, start + 1) and (span, end + 1).
    pub bounds: Arc<LineageTable>,
    /// (span, offset), unless that is 0.
    pub offsets: Arc<LineageTable>,
}

fn malformed() -> Error {
    Error::integrity("a span lacks its record or its bounds")
}

impl SpanTable {
    pub fn of(mut spans: Vec<Span>) -> Self {
        spans.sort_unstable_by_key(|it| (it.output, it.offset, it.input, it.range.start));
        let numbered = || (1..).zip(&spans);
        let bounds =
            numbered().flat_map(|(n, it)| [(n, it.range.start + 1), (n, it.range.end + 1)]);
        let offsets = numbered().map(|(n, it)| (n, it.offset));
        Self {
            records: LineageTable::from_pairs(numbered().map(|(n, it)| (it.output, n))).into(),
            cited: LineageTable::from_pairs(numbered().map(|(n, it)| (n, it.input))).into(),
            bounds: LineageTable::from_pairs(bounds).into(),
            offsets: LineageTable::from_pairs(offsets.filter(|it| it.1 > 0)).into(),
        }
    }

    fn span(&self, number: Row) -> Result<Span> {
        let (records, cited) = (
            self.records.outputs_of(number)?,
            self.cited.inputs_of(number)?,
        );
        match (
            &records[..],
            &cited[..],
            &self.bounds.inputs_of(number)?[..],
        ) {
            (&[output], &[input], &[start, end]) => Ok(Span {
                output,
                input,
                range: start - 1..end - 1,
                offset: self.offsets.inputs_of(number)?.pop().unwrap_or(0),
            }),
            _ => Err(malformed()),
        }
    }

    /// In the order of the output's text.
    pub fn of_output(&self, row: Row) -> Result<Vec<Span>> {
        let numbers = self.records.inputs_of(row)?.into_iter();
        numbers.map(|number| self.span(number)).collect()
    }

    pub fn of_input(&self, row: Row) -> Result<Vec<Span>> {
        let numbers = self.cited.outputs_of(row)?.into_iter();
        numbers.map(|number| self.span(number)).collect()
    }

    /// In the order of the output's rows.
    pub fn all(&self) -> Result<Vec<Span>> {
        let (records, cited) = (self.records.pairs()?, self.cited.pairs()?);
        let (bounds, offsets) = (self.bounds.pairs()?, self.offsets.pairs()?);
        if cited.len() != records.len() || bounds.len() != 2 * records.len() {
            return Err(malformed());
        }
        let mut offsets = offsets.into_iter().peekable();
        let rows = records.into_iter().zip(cited).zip(bounds.as_chunks().0);
        rows.map(|(((output, number), cited), [start, end])| {
            let offset = offsets.next_if(|it| it.0 == number);
            let span = Span {
                output,
                input: cited.1,
                range: start.1 - 1..end.1 - 1,
                offset: offset.map_or(0, |it| it.1),
            };
            let is_one = [cited.0, start.0, end.0] == [number; 3];
            is_one.then_some(span).ok_or_else(malformed)
        })
        .collect()
    }

    /// The spans of these output rows.
    pub fn restrict(&self, outputs: &RecordSet) -> Result<Self> {
        if self.records.outputs()?.is_subset(outputs) {
            return Ok(self.clone());
        }
        let mut spans = self.all()?;
        spans.retain(|span| outputs.contains(span.output));
        Ok(Self::of(spans))
    }
}

/// A text whose positions count characters.
pub struct Characters<'a> {
    text: &'a str,
    /// The byte at which each character begins, and the text's end. Empty for ASCII.
    starts: Vec<u32>,
}

impl<'a> Characters<'a> {
    pub fn of(text: &'a str) -> Self {
        let starts = text.char_indices().map(|it| it.0).chain([text.len()]);
        let starts = (!text.is_ascii()).then(|| starts.map(|at| at as u32).collect());
        Self {
            text,
            starts: starts.unwrap_or_default(),
        }
    }

    pub fn count(&self) -> u32 {
        self.position(self.text.len())
    }

    /// Of the character that begins at this byte.
    pub fn position(&self, byte: usize) -> u32 {
        match self.starts.is_empty() {
            true => byte as u32,
            false => self.starts.partition_point(|at| (*at as usize) < byte) as u32,
        }
    }

    /// `None` if it reaches past the end.
    pub fn get(&self, range: &Range<u32>) -> Option<&'a str> {
        let byte = |position: u32| match self.starts.is_empty() {
            true => Some(position as usize),
            false => self.starts.get(position as usize).map(|at| *at as usize),
        };
        self.text.get(byte(range.start)?..byte(range.end)?)
    }
}
