//! Lineage tables: which rows of an output come from which rows of an input.
//!
//! The payload is the number of edges and the length of the first listing (little-endian `u64`s),
//! then two [listings](listing) of the same edges: by output row, and by input row.

mod listing;

use std::fmt;
use std::io::{Read, Write};
use std::sync::Arc;

use menba_model::{Digest, Result};

use self::listing::{KIND, Listing};
use crate::io::paged::{self, Paged, little_endian};
use crate::logical::{self, Emit, Leaves};
use crate::{Bytes, RecordSet, Row};

const HEADER: usize = 16;

/// A set of (output row, input row) edges, read in place from its blob.
pub struct LineageTable {
    paged: Paged,
    by_output: Listing,
    by_input: Listing,
}

impl LineageTable {
    /// The profile of [`root`](Self::root).
    pub const PROFILE: &str = "menba-lineage-table-v1";

    /// Takes (output row, input row) pairs in any order; a repeated pair counts once. Rows are
    /// from 1: reading an edge with row 0 is an integrity error.
    pub fn from_pairs(pairs: impl IntoIterator<Item = (Row, Row)>) -> Self {
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_unstable_by_key(|&pair| as_number(pair));
        pairs.dedup();
        let mut payload = vec![0; HEADER];
        listing::write(&pairs, &mut payload);
        let first_length = (payload.len() - HEADER) as u64;
        payload[..8].copy_from_slice(&(pairs.len() as u64).to_le_bytes());
        payload[8..HEADER].copy_from_slice(&first_length.to_le_bytes());
        invert(&mut pairs);
        listing::write(&pairs, &mut payload);
        Self::open(Arc::new(paged::seal(KIND, &payload))).expect("a table just written opens")
    }

    /// Reads only the blob's first page. Damage elsewhere shows when that part is read.
    pub fn open(blob: Bytes) -> Result<Self> {
        let paged = Paged::open(KIND, blob)?;
        let header = paged.read(0, HEADER)?;
        let count = little_endian(&header[..8]);
        let middle = little_endian(&header[8..]).saturating_add(HEADER as u64);
        Ok(Self {
            by_output: Listing::new(HEADER as u64..middle, count)?,
            by_input: Listing::new(middle..paged.size(), count)?,
            paged,
        })
    }

    /// The ledger's packed copy. Equal tables give equal bytes.
    pub fn to_blob(&self) -> Result<Vec<u8>> {
        let stored = self.paged.stored();
        let mut blob = vec![0; stored.size() as usize];
        stored.read_at(0, &mut blob)?;
        Ok(blob)
    }

    /// The number of edges.
    pub fn count(&self) -> u64 {
        self.by_output.count()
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
        let mut inverse = self.by_input.pairs(&self.paged)?;
        invert(&mut inverse);
        if inverse != self.pairs()? {
            return Err(KIND.damaged("its two directions disagree"));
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
        self.collect(|(output, _)| output)
    }

    /// The input rows that have an edge.
    pub fn inputs(&self) -> Result<RecordSet> {
        self.collect(|(_, input)| input)
    }

    /// The input rows that these output rows come from.
    pub fn backward(&self, outputs: &RecordSet) -> Result<RecordSet> {
        self.image(&self.by_output, outputs)
    }

    /// The output rows that come from these input rows.
    pub fn forward(&self, inputs: &RecordSet) -> Result<RecordSet> {
        self.image(&self.by_input, inputs)
    }

    /// The edges of these output rows.
    pub fn restrict(&self, outputs: &RecordSet) -> Result<Self> {
        let mut pairs = Vec::new();
        self.by_output
            .select(&self.paged, outputs, |found| pairs.extend_from_slice(found))?;
        Ok(Self::from_pairs(pairs))
    }

    /// The edges from this table's outputs to the inputs of `earlier`, whose output is this
    /// table's input.
    pub fn compose(&self, earlier: &Self) -> Result<Self> {
        let mut onward = Vec::new();
        earlier
            .by_output
            .select(&earlier.paged, &self.inputs()?, |found| {
                onward.extend_from_slice(found);
            })?;
        let mut pairs = Vec::new();
        let mut reached = Vec::new();
        for edges in self.pairs()?.chunk_by(|a, b| a.0 == b.0) {
            for &(_, middle) in edges {
                let start = onward.partition_point(|edge| edge.0 < middle);
                let of_middle = onward[start..].iter().take_while(|edge| edge.0 == middle);
                reached.extend(of_middle.map(|edge| edge.1));
            }
            reached.sort_unstable();
            reached.dedup();
            pairs.extend(reached.drain(..).map(|input| (edges[0].0, input)));
        }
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

    fn collect(&self, side: impl Fn((Row, Row)) -> Row) -> Result<RecordSet> {
        let mut rows = RecordSet::new();
        self.by_output.scan(&self.paged, |pairs| {
            rows.extend(pairs.iter().copied().map(&side));
            Ok(())
        })?;
        Ok(rows)
    }

    fn image(&self, listing: &Listing, keys: &RecordSet) -> Result<RecordSet> {
        let mut rows = RecordSet::new();
        listing.select(&self.paged, keys, |pairs| {
            rows.extend(pairs.iter().map(|pair| pair.1));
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

fn invert(pairs: &mut [(Row, Row)]) {
    for pair in pairs.iter_mut() {
        *pair = (pair.1, pair.0);
    }
    pairs.sort_unstable_by_key(|&pair| as_number(pair));
}

#[cfg(test)]
mod tests;
