//! One direction of a lineage table: (key, value) pairs in increasing order, in blocks of 512.
//!
//! A directory comes first, with an entry for each block: its first key and its least value
//! (`u32`s), the widths in bits of a key's step and of a value (a byte each), and the block's
//! offset from the directory's end (six bytes). A block holds, for each pair, the step from the key
//! before and the value's distance from the least. Everything is little-endian, low bits first.

use std::ops::Range;

use menba_model::Result;

use crate::io::paged::{Kind, Paged, little_endian};
use crate::{RecordSet, Row};

const BLOCK: u64 = 512;
const ENTRY: u64 = 16;
/// Blocks that a bulk read fetches at once.
const BATCH: u64 = 512;

type Pair = (Row, Row);

pub(super) fn write(pairs: &[Pair], payload: &mut Vec<u8>) {
    let directory = payload.len();
    let data = directory + pairs.len().div_ceil(BLOCK as usize) * ENTRY as usize;
    payload.resize(data, 0);
    for (number, block) in pairs.chunks(BLOCK as usize).enumerate() {
        let values = || block.iter().map(|pair| pair.1);
        let least = values().min().unwrap_or(0);
        let steps = block.windows(2).map(|two| two[1].0 - two[0].0);
        let key_bits = width(steps.max().unwrap_or(0));
        let value_bits = width(values().max().unwrap_or(0) - least);

        let offset = (payload.len() - data) as u64;
        let entry = &mut payload[directory + number * ENTRY as usize..][..ENTRY as usize];
        entry[..4].copy_from_slice(&block[0].0.to_le_bytes());
        entry[4..8].copy_from_slice(&least.to_le_bytes());
        entry[8..10].copy_from_slice(&[key_bits, value_bits]);
        entry[10..].copy_from_slice(&offset.to_le_bytes()[..6]);

        let (mut pending, mut filled) = (0_u64, 0);
        let mut previous = block[0].0;
        for &(key, value) in block {
            for (number, bits) in [(key - previous, key_bits), (value - least, value_bits)] {
                pending |= u64::from(number) << filled;
                filled += bits;
                if filled >= 32 {
                    payload.extend_from_slice(&(pending as u32).to_le_bytes());
                    pending >>= 32;
                    filled -= 32;
                }
            }
            previous = key;
        }
        payload.extend_from_slice(&pending.to_le_bytes()[..filled.div_ceil(8).into()]);
    }
}

fn width(number: u32) -> u8 {
    (u32::BITS - number.leading_zeros()) as u8
}

struct Entry {
    first_key: Row,
    least_value: Row,
    key_bits: usize,
    value_bits: usize,
    pairs: usize,
    offset: u64,
}

impl Entry {
    fn end(&self) -> u64 {
        self.offset + (self.pairs * (self.key_bits + self.value_bits)).div_ceil(8) as u64
    }

    /// `packed` is followed by eight spare bytes. `last` is the pair before the block.
    fn unpack(&self, packed: &[u8], last: &mut Pair, pairs: &mut Vec<Pair>) -> Result<()> {
        let mut position = 0;
        let mut take = |bits: usize| {
            let word = little_endian(&packed[position / 8..][..8]) >> (position % 8);
            position += bits;
            word & ((1 << bits) - 1)
        };
        pairs.clear();
        pairs.reserve(self.pairs);
        let mut key = u64::from(self.first_key);
        for _ in 0..self.pairs {
            key += take(self.key_bits);
            let value = u64::from(self.least_value) + take(self.value_bits);
            let pair = (key as Row, value as Row);
            if (key | value) > Row::MAX.into() || key == 0 || value == 0 || pair <= *last {
                return Err(KIND.damaged("its edges are not increasing rows"));
            }
            *last = pair;
            pairs.push(pair);
        }
        Ok(())
    }
}

pub(super) struct Listing {
    directory: u64,
    data: Range<u64>,
    count: u64,
}

impl Listing {
    pub fn new(extent: Range<u64>, count: u64) -> Result<Self> {
        let data = extent.start.saturating_add(count.div_ceil(BLOCK) * ENTRY);
        if data > extent.end {
            return Err(KIND.damaged("it is too short for its edges"));
        }
        Ok(Self {
            directory: extent.start,
            data: data..extent.end,
            count,
        })
    }

    /// The pairs that have one of these keys, in increasing order.
    pub fn selected(&self, paged: &Paged, keys: &RecordSet) -> Result<Vec<Pair>> {
        let mut all = Vec::new();
        self.select(paged, keys, |found| all.extend_from_slice(found))?;
        Ok(all)
    }

    pub fn scan(&self, paged: &Paged, visit: impl FnMut(&[Pair]) -> Result<()>) -> Result<()> {
        self.read(paged, 0..self.blocks(), visit)
    }

    pub fn pairs(&self, paged: &Paged) -> Result<Vec<Pair>> {
        let mut all = Vec::new();
        self.scan(paged, |pairs| {
            all.extend_from_slice(pairs);
            Ok(())
        })?;
        Ok(all)
    }

    pub fn values_of(&self, paged: &Paged, key: Row) -> Result<Vec<Row>> {
        let start = self.blocks_before(paged, key.into())?.saturating_sub(1);
        let mut end = self.blocks().min(start + 1);
        while end < self.blocks() && self.first_key(paged, end)? <= key.into() {
            end += 1;
        }
        let mut values = Vec::new();
        self.read(paged, start..end, |pairs| {
            let from_key = pairs[pairs.partition_point(|pair| pair.0 < key)..].iter();
            values.extend(from_key.take_while(|pair| pair.0 == key).map(|pair| pair.1));
            Ok(())
        })?;
        Ok(values)
    }

    /// Visits the pairs that have one of these keys, in increasing order.
    pub fn select(
        &self,
        paged: &Paged,
        keys: &RecordSet,
        mut visit: impl FnMut(&[Pair]),
    ) -> Result<()> {
        let mut found = Vec::new();
        // A look-up costs about as much as scanning eight blocks.
        if keys.count() * 8 < self.blocks() {
            for key in keys.iter() {
                found.extend(
                    self.values_of(paged, key)?
                        .iter()
                        .map(|&value| (key, value)),
                );
            }
            visit(&found);
            return Ok(());
        }
        self.scan(paged, |pairs| {
            found.clear();
            found.extend(pairs.iter().filter(|pair| keys.contains(pair.0)));
            visit(&found);
            Ok(())
        })
    }

    fn blocks(&self) -> u64 {
        self.count.div_ceil(BLOCK)
    }

    fn first_key(&self, paged: &Paged, block: u64) -> Result<u64> {
        let bytes = paged.read(self.directory + block * ENTRY, 4)?;
        Ok(little_endian(&bytes))
    }

    /// How many blocks start with a key below `key`.
    fn blocks_before(&self, paged: &Paged, key: u64) -> Result<u64> {
        let (mut low, mut high) = (0, self.blocks());
        while low < high {
            let middle = low.midpoint(high);
            if self.first_key(paged, middle)? < key {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        Ok(low)
    }

    fn read(
        &self,
        paged: &Paged,
        blocks: Range<u64>,
        mut visit: impl FnMut(&[Pair]) -> Result<()>,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        let mut last = (0, 0);
        for first in blocks.clone().step_by(BATCH as usize) {
            let entries = self.entries(paged, first..blocks.end.min(first + BATCH))?;
            let (start, end) = (entries[0].offset, entries[entries.len() - 1].end());
            let mut packed = paged.read(self.data.start + start, (end - start) as usize)?;
            packed.extend([0; 8]);
            for entry in &entries {
                let block = &packed[(entry.offset - start) as usize..];
                entry.unpack(block, &mut last, &mut pairs)?;
                visit(&pairs)?;
            }
        }
        Ok(())
    }

    /// Entries whose blocks follow one another inside the listing.
    fn entries(&self, paged: &Paged, blocks: Range<u64>) -> Result<Vec<Entry>> {
        let length = (blocks.end - blocks.start) * ENTRY;
        let bytes = paged.read(self.directory + blocks.start * ENTRY, length as usize)?;
        let mut entries: Vec<Entry> = Vec::new();
        for (number, bytes) in blocks.zip(bytes.chunks(ENTRY as usize)) {
            let entry = Entry {
                first_key: little_endian(&bytes[..4]) as Row,
                least_value: little_endian(&bytes[4..8]) as Row,
                key_bits: bytes[8].into(),
                value_bits: bytes[9].into(),
                pairs: BLOCK.min(self.count - number * BLOCK) as usize,
                offset: little_endian(&bytes[10..]),
            };
            if entry.key_bits.max(entry.value_bits) > 32
                || entry.end() > self.data.end - self.data.start
                || entries
                    .last()
                    .is_some_and(|last| last.end() != entry.offset)
            {
                return Err(KIND.damaged("its directory does not fit its blocks"));
            }
            entries.push(entry);
        }
        Ok(entries)
    }
}

pub(super) const KIND: Kind = Kind {
    tag: *b"mLIN",
    version: 1,
    name: "lineage table",
};
