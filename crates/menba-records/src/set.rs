//! Sets of records of one file.

use std::fmt;
use std::io::{Read, Write};
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use menba_model::{Digest, Result};
use roaring::RoaringBitmap;

use crate::io::paged::{self, Kind, Paged};
use crate::logical::{self, Emit, Leaves};
use crate::{Bytes, Row};

const KIND: Kind = Kind {
    tag: *b"mSET",
    version: 1,
    name: "record set",
};

/// Rows of one file. `|`, `&` and `-` on references are union, intersection and difference.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RecordSet(RoaringBitmap);

impl RecordSet {
    /// The profile of [`root`](Self::root).
    pub const PROFILE: &str = "menba-record-set-v1";

    pub fn new() -> Self {
        Self::default()
    }

    /// Every row of a file of `records` records.
    pub fn all(records: Row) -> Self {
        let mut rows = RoaringBitmap::new();
        rows.insert_range(1..=records);
        Self(rows)
    }

    /// The rows from the first to the last of each pair.
    pub fn from_stretches(stretches: impl IntoIterator<Item = (Row, Row)>) -> Self {
        let mut rows = RoaringBitmap::new();
        for (first, last) in stretches {
            rows.insert_range(first..=last);
        }
        Self(rows)
    }

    /// The first and last row of each stretch of consecutive rows.
    pub fn stretches(&self) -> Vec<(Row, Row)> {
        let mut stretches: Vec<(Row, Row)> = Vec::new();
        for row in self.iter() {
            match stretches.last_mut() {
                Some((_, last)) if *last + 1 == row => *last = row,
                _ => stretches.push((row, row)),
            }
        }
        stretches
    }

    pub fn count(&self) -> u64 {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, row: Row) -> bool {
        self.0.contains(row)
    }

    /// Returns whether the row is new.
    pub fn insert(&mut self, row: Row) -> bool {
        self.0.insert(row)
    }

    /// Returns whether the row was there.
    pub fn remove(&mut self, row: Row) -> bool {
        self.0.remove(row)
    }

    pub fn first(&self) -> Option<Row> {
        self.0.min()
    }

    pub fn last(&self) -> Option<Row> {
        self.0.max()
    }

    /// How many of its rows are at most `row`.
    pub fn rank(&self, row: Row) -> u64 {
        self.0.rank(row)
    }

    /// In increasing order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Row> + Clone + '_ {
        self.0.iter()
    }

    /// The rows from `first` on.
    pub fn iter_from(&self, first: Row) -> impl Iterator<Item = Row> + '_ {
        self.0.range(first..)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.is_disjoint(&other.0)
    }

    /// The root of its logical content.
    pub fn root(&self) -> Digest {
        logical::root(Self::PROFILE, self.count(), |emit| self.leaves(emit))
            .expect("hashing memory cannot fail")
    }

    /// The ledger's packed copy. Equal sets give equal bytes.
    pub fn to_blob(&self) -> Vec<u8> {
        let mut rows = self.0.clone();
        // Which containers are runs would otherwise depend on how the set was built.
        rows.remove_run_compression();
        rows.optimize();
        let mut payload = Vec::with_capacity(rows.serialized_size());
        rows.serialize_into(&mut payload)
            .expect("writing to memory cannot fail");
        paged::seal(KIND, &payload)
    }

    pub fn from_blob(blob: Bytes) -> Result<Self> {
        let paged = Paged::open(KIND, blob)?;
        let payload = paged.read(0, paged.size() as usize)?;
        let mut rest = payload.as_slice();
        let rows = RoaringBitmap::deserialize_from(&mut rest)
            .map_err(|cause| KIND.damaged(&cause.to_string()).caused_by(cause))?;
        rows.internal_validate()
            .map_err(|cause| KIND.damaged(cause))?;
        if !rest.is_empty() || rows.contains(0) {
            return Err(KIND.damaged("it is not a set of rows"));
        }
        Ok(Self(rows))
    }

    /// Writes each row as a big-endian `u32`, in increasing order.
    pub fn write_logical(&self, writer: impl Write) -> Result<()> {
        logical::write(writer, |emit| self.leaves(emit))
    }

    /// Reads what [`write_logical`](Self::write_logical) writes, to the end of the stream, and
    /// refuses anything else.
    pub fn read_logical(reader: impl Read) -> Result<Self> {
        let mut set = Self::new();
        logical::read(reader, |rows| {
            set.extend(rows.iter().map(|row| Row::from_be_bytes(*row)));
        })?;
        Ok(set)
    }

    fn leaves(&self, emit: Emit<'_>) -> Result<()> {
        let mut leaves = Leaves::new(emit);
        for row in self.iter() {
            leaves.push(row.to_be_bytes())?;
        }
        leaves.finish()
    }
}

impl fmt::Debug for RecordSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromIterator<Row> for RecordSet {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        Self(rows.into_iter().collect())
    }
}

impl Extend<Row> for RecordSet {
    fn extend<I: IntoIterator<Item = Row>>(&mut self, rows: I) {
        self.0.extend(rows);
    }
}

macro_rules! operator {
    ($name:ident $method:ident $assign_name:ident $assign_method:ident) => {
        impl $name for &RecordSet {
            type Output = RecordSet;

            fn $method(self, other: Self) -> RecordSet {
                RecordSet((&self.0).$method(&other.0))
            }
        }

        impl $assign_name<&RecordSet> for RecordSet {
            fn $assign_method(&mut self, other: &RecordSet) {
                self.0.$assign_method(&other.0);
            }
        }
    };
}

operator!(BitOr bitor BitOrAssign bitor_assign);
operator!(BitAnd bitand BitAndAssign bitand_assign);
operator!(Sub sub SubAssign sub_assign);
