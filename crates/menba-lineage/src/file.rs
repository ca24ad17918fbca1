//! A file of a run, and the numbers that its records had in the step's eyes.

use std::ops::Range;

use menba_closure::graph::File;
use menba_model::AssertionId;
use menba_records::{Dataset, RecordSet, Row};

/// A row as the step numbered it: from 1 in each shard, with withdrawn records left out.
///
/// Only [`StepFile::original`] makes a [`Row`] of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct StepRow(pub u64);

pub(crate) struct StepFile<'a> {
    pub file: &'a File,
    pub dataset: &'a Dataset,
    pub withdrawals: &'a [(AssertionId, RecordSet)],
    /// Every row but the withdrawn ones.
    pub given: RecordSet,
    /// The same rows in a list, if any was withdrawn.
    renumbered: Option<Vec<Row>>,
    /// How many given records come before each shard, and then how many there are.
    shard_starts: Vec<u64>,
}

impl<'a> StepFile<'a> {
    pub fn new(
        file: &'a File,
        dataset: &'a Dataset,
        withdrawals: &'a [(AssertionId, RecordSet)],
    ) -> Self {
        let mut given = RecordSet::all(file.records);
        for (_, rows) in withdrawals {
            given -= rows;
        }
        let mut shard_starts = vec![0];
        let mut last_row: Row = 0;
        for part in &file.parts {
            last_row = last_row.saturating_add(part.records);
            shard_starts.push(given.rank(last_row));
        }
        Self {
            file,
            dataset,
            withdrawals,
            renumbered: (given.count() < file.records.into()).then(|| given.iter().collect()),
            given,
            shard_starts,
        }
    }

    pub fn name(&self) -> &'a str {
        &self.file.name
    }

    /// How many records the step saw in a shard, or in the whole file.
    pub fn seen(&self, shard: Option<usize>) -> u64 {
        let places = self.places(shard);
        places.end - places.start
    }

    /// The row in the original file, if the step saw such a record.
    pub fn original(&self, shard: Option<usize>, StepRow(row): StepRow) -> Option<Row> {
        (1..=self.seen(shard))
            .contains(&row)
            .then(|| self.row_at(self.places(shard).start + row - 1))
    }

    /// The original row of each record that the step saw, in order.
    pub fn originals(&self, shard: Option<usize>) -> impl Iterator<Item = Row> {
        self.places(shard).map(|place| self.row_at(place))
    }

    /// The places, from 0, that a shard or the whole file takes among the given records.
    fn places(&self, shard: Option<usize>) -> Range<u64> {
        match (shard, &self.renumbered) {
            (Some(shard), _) => self.shard_starts[shard]..self.shard_starts[shard + 1],
            (None, Some(rows)) => 0..rows.len() as u64,
            (None, None) => 0..self.file.records.into(),
        }
    }

    /// The row, in the original file, of the given record at one of the [`places`](Self::places).
    fn row_at(&self, place: u64) -> Row {
        match &self.renumbered {
            Some(rows) => rows[place as usize],
            None => place as Row + 1,
        }
    }
}
