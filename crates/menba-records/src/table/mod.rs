//! Lineage tables: which rows of an output come from which rows of an input.
//!
//! The payload is the number of edges and the length of the first listing (little-endian `u64`s),
//! then two [listings](listing) of the same edges: by output row, and by input row.
//!
//! A table of groups has four listings: of each output row's groups and its inverse, then of each
//! group's input rows and its inverse. Before them stand the number of edges, and for each listing
//! its count and its length.

mod direction;
mod listing;

use std::fmt;
use std::io::{Read, Write};
use std::sync::Arc;

use menba_model::{Digest, Result};

pub use self::direction::of_key;
use self::direction::{Direction, expand};
use self::listing::{KIND, Listing};
use crate::io::paged::{self, Kind, Paged, little_endian};
use crate::logical::{self, Emit, Leaves};
use crate::{Bytes, RecordSet, Row};

const HEADER: usize = 16;
const GROUPS_HEADER: usize = 72;
const GROUPS: Kind = Kind {
    tag: *b"mGRP",
    ..KIND
};

/// A set of (output row, input row) edges, read in place from its blob.
pub struct LineageTable {
    paged: Paged,
    count: u64,
    by_output: Direction,
    by_input: Direction,
}

impl LineageTable {
    /// The profile of [`root`](Self::root).
    pub const PROFILE: &str = "menba-lineage-table-v1";

    /// Takes (output row, input row) pairs in any order; a repeated pair counts once. Rows are
    /// from 1: reading an edge with row 0 is an integrity error.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (Row, Row)>) -> Self {
        let mut pairs = sorted(pairs.into_iter().collect());
        let mut payload = vec![0; HEADER];
        listing::write(&pairs, &mut payload);
        let first_length = (payload.len() - HEADER) as u64;
        payload[..8].copy_from_slice(&(pairs.len() as u64).to_le_bytes());
        payload[8..HEADER].copy_from_slice(&first_length.to_le_bytes());
        invert(&mut pairs);
        listing::write(&pairs, &mut payload);
        drop(pairs);
        Self::open(Arc::new(paged::seal(KIND, &payload))).expect("a table just written opens")
    }

    /// Pairs each output row with every input row of its groups, and stores no such pair. Takes
    /// (output row, group) and (group, input row). Groups are numbered from 1, and share no row.
    pub fn from_groups(groups: Vec<(Row, Row)>, members: Vec<(Row, Row)>) -> Self {
        let (mut groups, mut members) = (sorted(groups), sorted(members));
        groups.retain(|it| !of_key(&members, it.1).is_empty());
        let used: RecordSet = groups.iter().map(|it| it.1).collect();
        members.retain(|it| used.contains(it.0));
        let mut header = vec![count_of(&groups, &members)];
        let mut payload = vec![0; GROUPS_HEADER];
        for mut pairs in [groups, members] {
            for _ in 0..2 {
                let start = payload.len();
                listing::write(&pairs, &mut payload);
                header.extend([pairs.len(), payload.len() - start].map(|it| it as u64));
                invert(&mut pairs);
            }
        }
        payload.splice(
            ..GROUPS_HEADER,
            header.iter().flat_map(|it| it.to_le_bytes()),
        );
        Self::open(Arc::new(paged::seal(GROUPS, &payload))).expect("a table just written opens")
    }

    /// Reads only the blob's first page. Damage elsewhere shows when that part is read.
    pub fn open(blob: Bytes) -> Result<Self> {
        let mut tag = [0; 4];
        if blob.read_at(0, &mut tag).is_ok() && tag == GROUPS.tag {
            return Self::open_groups(Paged::open(GROUPS, blob)?);
        }
        let paged = Paged::open(KIND, blob)?;
        let header = paged.read(0, HEADER)?;
        let count = little_endian(&header[..8]);
        let middle = little_endian(&header[8..]).saturating_add(HEADER as u64);
        Ok(Self {
            count,
            by_output: Direction::Listed(Listing::new(HEADER as u64..middle, count)?),
            by_input: Direction::Listed(Listing::new(middle..paged.size(), count)?),
            paged,
        })
    }

    fn open_groups(paged: Paged) -> Result<Self> {
        let header = paged.read(0, GROUPS_HEADER)?;
        let mut numbers = header.chunks(8).map(little_endian);
        let mut number = || numbers.next().unwrap_or_default();
        let (count, mut end) = (number(), GROUPS_HEADER as u64);
        let mut listing = || {
            let (count, start) = (number(), end);
            end = end.saturating_add(number());
            Listing::new(start..end, count)
        };
        let (of_output, outputs, inputs, of_input) =
            (listing()?, listing()?, listing()?, listing()?);
        let grouped = |groups, members| Direction::Grouped { groups, members };
        Ok(Self {
            paged,
            count,
            by_output: grouped(of_output, inputs),
            by_input: grouped(of_input, outputs),
        })
    }

    /// The ledger's packed copy. Equal tables give equal bytes.
    pub fn to_blob(&self) -> Result<Vec<u8>> {
        let stored = self.paged.stored();
        let mut blob = vec![0; stored.size() as usize];
        stored.read_at(0, &mut blob)?;
        Ok(blob)
    }

    /// Whether it is stored as groups, so that an equal table may have other bytes.
    pub fn is_grouped(&self) -> bool {
        matches!(self.by_output, Direction::Grouped { .. })
    }

    /// The number of edges.
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count() == 0
    }

    /// The root of its logical content.
    pub fn root(&self) -> Result<Digest> {
        logical::root(Self::PROFILE, self.count(), |emit| self.leaves(emit))
    }

    /// Reads the whole blob, and checks that both directions hold the edges that the root covers.
    pub fn verify(&self) -> Result<()> {
        let agree = |forward: &Listing, backward: &Listing| {
            let (pairs, mut inverse) = (forward.pairs(&self.paged)?, backward.pairs(&self.paged)?);
            invert(&mut inverse);
            match inverse == pairs {
                true => Ok(pairs),
                false => Err(KIND.damaged("its two directions disagree")),
            }
        };
        let first = agree(self.by_output.first(), self.by_input.last())?;
        if let Direction::Grouped { members, .. } = &self.by_output
            && count_of(&first, &agree(members, self.by_input.first())?) != self.count
        {
            return Err(KIND.damaged("its groups do not fit its count"));
        }
        Ok(())
    }

    /// The input rows of one output row, in increasing order.
    pub fn inputs_of(&self, output: Row) -> Result<Vec<Row>> {
        self.by_output.values_of(&self.paged, output)
    }

    /// The output rows of one input row, in increasing order.
    pub fn outputs_of(&self, input: Row) -> Result<Vec<Row>> {
        self.by_input.values_of(&self.paged, input)
    }

    /// Every (output row, input row), in increasing order.
    pub fn pairs(&self) -> Result<Vec<(Row, Row)>> {
        self.by_output.pairs(&self.paged)
    }

    /// The output rows that have an edge.
    pub fn outputs(&self) -> Result<RecordSet> {
        self.keys(&self.by_output)
    }

    /// The input rows that have an edge.
    pub fn inputs(&self) -> Result<RecordSet> {
        self.keys(&self.by_input)
    }

    /// The input rows that these output rows come from.
    pub fn backward(&self, outputs: &RecordSet) -> Result<RecordSet> {
        self.by_output.image(&self.paged, outputs)
    }

    /// The output rows that come from these input rows.
    pub fn forward(&self, inputs: &RecordSet) -> Result<RecordSet> {
        self.by_input.image(&self.paged, inputs)
    }

    /// The edges of these output rows.
    pub fn restrict(&self, outputs: &RecordSet) -> Result<Self> {
        let own = self.by_output.first().selected(&self.paged, outputs)?;
        Ok(match &self.by_output {
            Direction::Listed(_) => Self::from_pairs(own),
            Direction::Grouped { members, .. } => {
                Self::from_groups(own, members.pairs(&self.paged)?)
            }
        })
    }

    /// The edges from this table's outputs to the inputs of `earlier`, whose output is this
    /// table's input.
    pub fn compose(&self, earlier: &Self) -> Result<Self> {
        let onward = earlier.by_output.select(&earlier.paged, &self.inputs()?)?;
        let mut pairs = Vec::new();
        expand(&self.pairs()?, &onward, |found| {
            pairs.extend_from_slice(found);
            Ok(())
        })?;
        Ok(Self::from_pairs(pairs))
    }

    /// Writes each edge as two big-endian `u32`s, the output row first, in increasing order.
    pub fn write_logical(&self, writer: impl Write) -> Result<()> {
        logical::write(writer, |emit| self.leaves(emit))
    }

    /// Reads what [`write_logical`](Self::write_logical) writes, to the end of the stream, and
    /// refuses anything else.
    pub fn read_logical(reader: impl Read) -> Result<Self> {
        let mut pairs = Vec::new();
        logical::read(reader, |edges| {
            let numbers = edges.iter().map(|edge| u64::from_be_bytes(*edge));
            pairs.extend(numbers.map(|number| ((number >> 32) as Row, number as Row)));
        })?;
        Ok(Self::from_pairs(pairs))
    }

    fn leaves(&self, emit: Emit<'_>) -> Result<()> {
        let mut leaves = Leaves::new(emit);
        self.by_output.scan(&self.paged, |pairs| {
            pairs
                .iter()
                .try_for_each(|&pair| leaves.push(as_number(pair).to_be_bytes()))
        })?;
        leaves.finish()
    }

    fn keys(&self, direction: &Direction) -> Result<RecordSet> {
        let mut rows = RecordSet::new();
        direction.first().scan(&self.paged, |pairs| {
            rows.extend(pairs.iter().map(|pair| pair.0));
            Ok(())
        })?;
        Ok(rows)
    }
}

impl fmt::Debug for LineageTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LineageTable({} edges)", self.count())
    }
}

fn as_number((high, low): (Row, Row)) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn sorted(mut pairs: Vec<(Row, Row)>) -> Vec<(Row, Row)> {
    pairs.sort_unstable_by_key(|&pair| as_number(pair));
    pairs.dedup();
    pairs
}

/// How many edges sorted groups stand for.
fn count_of(groups: &[(Row, Row)], members: &[(Row, Row)]) -> u64 {
    let sizes = groups.iter().map(|it| of_key(members, it.1).len() as u64);
    sizes.sum()
}

fn invert(pairs: &mut [(Row, Row)]) {
    for pair in pairs.iter_mut() {
        *pair = (pair.1, pair.0);
    }
    pairs.sort_unstable_by_key(|&pair| as_number(pair));
}

#[cfg(test)]
mod tests;
