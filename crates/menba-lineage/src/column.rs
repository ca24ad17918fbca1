//! The values of one field, for every record of a file, in one allocation.

use std::ops::Range;

use menba_records::{Comparison, Row, Side};

const NULL: u32 = 1 << 31;

/// Rising offsets, each in four bytes with a mark for null. They wrap at `BITS` bits.
struct Ends<const BITS: u32 = 31> {
    low: Vec<u32>,
    /// The place of the first offset after each wrap.
    wraps: Vec<usize>,
}

impl<const BITS: u32> Ends<BITS> {
    /// Starts with a 0.
    fn with_capacity(cells: usize) -> Self {
        let mut low = Vec::with_capacity(cells + 1);
        low.push(0);
        let wraps = Vec::new();
        Self { low, wraps }
    }

    #[inline]
    fn push(&mut self, offset: usize, is_null: bool) {
        if self.wraps.len() < offset >> BITS {
            self.wraps.resize(offset >> BITS, self.low.len());
        }
        let low = (offset % (1 << BITS)) as u32;
        self.low.push(if is_null { low | NULL } else { low });
    }

    /// From the offset before `place` to its own.
    #[inline]
    fn span(&self, place: usize) -> Option<Range<usize>> {
        let offset = |place: usize| {
            let wraps = self.wraps.partition_point(|&wrap| wrap <= place);
            wraps << BITS | (self.low[place] & !NULL) as usize
        };
        (self.low[place] & NULL == 0).then(|| offset(place - 1)..offset(place))
    }
}

/// Cells are numbered from 1. A record has one cell, unless the column holds lists.
pub(crate) struct Column {
    text: String,
    /// Where each cell ends in `text`.
    ends: Ends,
    /// How many records, from the first, have a list of one cell. In most files all do.
    single: usize,
    /// The last cell of those, and then of each later record's list.
    list_ends: Vec<usize>,
}

impl Column {
    pub fn with_capacity(cells: usize) -> Self {
        Self {
            text: String::new(),
            ends: Ends::with_capacity(cells),
            single: 0,
            list_ends: vec![0],
        }
    }

    #[inline]
    pub fn push(&mut self, value: Option<&str>) {
        self.text.push_str(value.unwrap_or_default());
        self.ends.push(self.text.len(), value.is_none());
    }

    /// Adds a cell, in a form that is the same for any two values that compare equal.
    #[inline]
    pub fn push_as(&mut self, value: Option<&str>, form: Option<&(Comparison, Side)>) {
        let Some((comparison, side)) = form else {
            return self.push(value);
        };
        let is_set = comparison.write(*side, value, &mut self.text);
        self.ends.push(self.text.len(), !is_set);
    }

    /// Makes the cells since the last list the next record's list.
    pub fn end_list(&mut self) {
        let last = self.ends.low.len() - 1;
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
        self.ends.span(cell).map(|span| &self.text[span])
    }

    /// A record's value, in a column that holds no lists.
    #[inline]
    pub fn value(&self, row: Row) -> Option<&str> {
        self.cell(row as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offsets_come_back_whole_after_they_wrap() {
        let lengths = [Some(3), None, Some(5), None, Some(0), Some(20), Some(1)];
        let (mut ends, mut end, mut spans) = (Ends::<3>::with_capacity(0), 0, Vec::new());
        for length in lengths {
            spans.push(length.map(|length| end..end + length));
            end += length.unwrap_or(0);
            ends.push(end, length.is_none());
        }
        let found: Vec<_> = (1..=lengths.len()).map(|place| ends.span(place)).collect();
        assert_eq!(found, spans);
    }
}
