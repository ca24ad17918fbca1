//! Runs of a source file's shards whose evidence shares no frame with that of the others.

use std::ops::Range;

use menba_records::{RecordSet, Row};

use crate::graph::{File, Part};

/// A smaller shard would not fill a few frames.
const LARGE: u64 = 64 << 10;
/// About so many small shards form a section.
const SMALL_TOGETHER: u8 = 64;

pub(crate) struct Section {
    pub shards: Range<usize>,
    /// How many records the shards before it have.
    pub before: Row,
    pub records: Row,
}

impl Section {
    /// A shard's own content says whether a section ends with it, so a new one moves no other end.
    pub fn all(file: &File) -> Vec<Self> {
        let is_last =
            |it: &Part| it.size >= LARGE || it.sha256.as_bytes()[0].is_multiple_of(SMALL_TOGETHER);
        let (mut first, mut before): (usize, Row) = (0, 0);
        let section = |parts: &[Part]| {
            let records = parts.iter().map(|part| part.records);
            let section = Self {
                shards: first..first + parts.len(),
                before,
                records: records.fold(0, Row::saturating_add),
            };
            (first, before) = (section.shards.end, before.saturating_add(section.records));
            section
        };
        file.parts.split_inclusive(is_last).map(section).collect()
    }

    /// Those of these rows that it holds.
    pub fn among(&self, rows: &RecordSet) -> RecordSet {
        let own = (self.records > 0).then(|| (self.before + 1, self.before + self.records));
        rows & &RecordSet::from_stretches(own)
    }

    /// The same, as stretches that count from its own start.
    pub fn places_of(&self, rows: &RecordSet) -> Vec<(Row, Row)> {
        let moved = |(first, last)| (first - self.before, last - self.before);
        self.among(rows)
            .stretches()
            .into_iter()
            .map(moved)
            .collect()
    }
}
