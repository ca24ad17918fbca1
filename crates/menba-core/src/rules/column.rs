//! The values of one field, for every record of a file, in one allocation.

use std::fmt::Write;
use std::ops::Range;

use menba_records::Row;
use unicode_normalization::UnicodeNormalization;

use super::decimal::Decimal;
use crate::pipeline::Comparison;

const NULL: u64 = 1 << 63;

/// Cells are numbered from 1. A record has one cell, unless the column holds lists.
pub(super) struct Column {
    text: String,
    /// Where each cell ends in `text`, after a first 0. [`NULL`] marks a cell with no value.
    ends: Vec<u64>,
    /// How many records, from the first, have a list of one cell. In most files all do.
    single: usize,
    /// The last cell of those, and then of each later record's list.
    list_ends: Vec<usize>,
}

impl Column {
    pub fn new() -> Self {
        Self {
            text: String::new(),
            ends: vec![0],
            single: 0,
            list_ends: vec![0],
        }
    }

    /// Adds a cell, in a form that is the same for any two values that `comparison` calls equal.
    pub fn push(&mut self, value: Option<&str>, comparison: Option<Comparison>) {
        let Some(value) = value else {
            return self.ends.push(self.text.len() as u64 | NULL);
        };
        match comparison {
            None => self.text.push_str(value),
            Some(Comparison::Trim) => self.text.push_str(value.trim()),
            Some(Comparison::Nfc) => self.text.extend(value.nfc()),
            Some(Comparison::Casefold) => {
                self.text
                    .extend(caseless::Caseless::default_case_fold(value.chars()));
            }
            Some(Comparison::Number) => match Decimal::parse(value) {
                Some(number) => write!(self.text, "#{number}"),
                None if value.is_empty() => Ok(()),
                None => write!(self.text, "'{value}"),
            }
            .expect("writing to a string cannot fail"),
        }
        self.ends.push(self.text.len() as u64);
    }

    /// Makes the cells since the last list the next record's list.
    pub fn end_list(&mut self) {
        let last = self.ends.len() - 1;
        match self.list_ends.as_mut_slice() {
            [end] if last == *end + 1 => (self.single, *end) = (last, last),
            _ => self.list_ends.push(last),
        }
    }

    /// The cells of a record's list.
    #[inline]
    pub fn list(&self, row: Row) -> Range<usize> {
        match (row as usize).saturating_sub(self.single) {
            0 => row as usize..row as usize + 1,
            later => self.list_ends[later - 1] + 1..self.list_ends[later] + 1,
        }
    }

    #[inline]
    pub fn cell(&self, cell: usize) -> Option<&str> {
        let (start, end) = (self.ends[cell - 1] & !NULL, self.ends[cell]);
        (end & NULL == 0).then(|| &self.text[start as usize..end as usize])
    }

    /// A record's value, in a column that holds no lists.
    #[inline]
    pub fn value(&self, row: Row) -> Option<&str> {
        self.cell(row as usize)
    }
}
