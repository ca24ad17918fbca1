//! The values of one field, for every record of a file, in one allocation.

use std::fmt::Write;
use std::ops::Range;

use menba_records::{Comparison, Row, Side};
use xxhash_rust::xxh3::xxh3_128;

const NULL: u32 = 1 << 31;
/// The longest value that a short cell holds as it is. A digest is longer, so the two never meet.
const SHORT: usize = 32;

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

    /// Makes room for about so many times the text that it holds, so that it need not be moved.
    pub fn expect_times(&mut self, times: usize) {
        self.text.reserve_exact(self.text.len() * times / 16 * 17);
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

    /// As [`Self::push_as`], with a long value as its digest. At 128 bits, no two share one by chance.
    #[inline]
    pub fn push_short(&mut self, value: Option<&str>, form: Option<&(Comparison, Side)>) {
        let start = self.text.len();
        let is_set = match form {
            Some((comparison, side)) => comparison.write(*side, value, &mut self.text),
            None if value.is_none_or(|it| it.len() <= SHORT) => return self.push(value),
            None => true,
        };
        let text = form.map_or(value.unwrap_or_default(), |_| &self.text[start..]);
        if text.len() > SHORT {
            let digest = xxh3_128(text.as_bytes());
            self.text.truncate(start);
            write!(self.text, "#{digest:032x}").expect("a string takes any text");
        }
        self.ends.push(self.text.len(), !is_set);
    }

    /// Each cell is its length, or a mark for null, and its text. A list begins with its length.
    pub fn write_to(&self, records: Row, has_lists: bool, bytes: &mut Vec<u8>) {
        for row in 1..=records {
            let cells = match has_lists {
                true => self.list(row),
                false => row as usize..row as usize + 1,
            };
            if has_lists {
                bytes.extend((cells.len() as u32).to_le_bytes());
            }
            for value in cells.map(|cell| self.cell(cell)) {
                bytes.extend(value.map_or(NULL, |it| it.len() as u32).to_le_bytes());
                bytes.extend_from_slice(value.unwrap_or_default().as_bytes());
            }
        }
    }

    /// Takes what [`Self::write_to`] wrote from the start of `bytes`.
    pub fn append_from(&mut self, records: Row, has_lists: bool, bytes: &mut &[u8]) -> Option<()> {
        let number =
            |bytes: &mut &[u8]| Some(u32::from_le_bytes(*bytes.split_off(..4)?.as_array()?));
        for _ in 0..records {
            for _ in 0..if has_lists { number(bytes)? } else { 1 } {
                self.push(match number(bytes)? {
                    NULL => None,
                    length => Some(str::from_utf8(bytes.split_off(..length as usize)?).ok()?),
                });
            }
            if has_lists {
                self.end_list();
            }
        }
        Some(())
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
