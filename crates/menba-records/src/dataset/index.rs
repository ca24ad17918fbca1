//! The record index of one shard. Its layout is in `docs/formats.md`.
//!
//! An index only says where to look. What is read there is checked against a checksum, and a key is
//! compared with the record's own, so an answer is exact or it is an integrity error.

use std::ops::Range;

use menba_model::Result;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::fault::changed;
use crate::format::cursor::Cursor;
use crate::format::text::TextCursor;
use crate::io::entry_points::{EntryPoint, HISTORY};
use crate::io::paged::{self, Kind, Paged, little_endian};
use crate::{Bytes, Profile, Row};

/// Bundles hold indexes, and `verify` builds each again: other bytes need another version.
const KIND: Kind = Kind {
    tag: *b"mrix",
    version: 2,
    name: "record index",
};
const HEADER: usize = 40;
const BLOCK_ENTRY: usize = 32;
/// Version 1 has no lines.
const BLOCK_ENTRY_V1: usize = 24;
const POINT_ENTRY: usize = 16;
const KEY_ENTRY: usize = 5;
const KEYS_PER_BUCKET: usize = 32;
/// A block is a whole number of groups, and about `BLOCK_BYTES` long.
const GROUP: u32 = 8;
const BLOCK_BYTES: u64 = 4096;
const MAX_GROUPS: u64 = 8;

/// Consecutive records of a text format.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Records of earlier blocks that lie between `start` and this block's first.
    pub(crate) earlier: u32,
    /// The wrapping sum of its records' checksums.
    pub(crate) checksum: u32,
    /// The line on which its first record starts.
    pub(crate) line: Option<u64>,
}

/// `position` counts a shard's records from 0.
#[inline]
pub(crate) fn record_checksum(position: u32, cursor: &TextCursor<'_>) -> u32 {
    let context = cursor
        .context()
        .map_or(0, |context| xxh3_64(context.value.as_bytes()));
    xxh3_64_with_seed(cursor.text().as_bytes(), u64::from(position) ^ context) as u32
}

/// `None` if there is no key, or a part of it is null.
#[inline]
pub(crate) fn key_hash<'a>(key: impl Iterator<Item = Option<&'a str>>) -> Option<u64> {
    let mut hash = None;
    for value in key {
        hash = Some(xxh3_64_with_seed(value?.as_bytes(), hash.unwrap_or(0)));
    }
    hash
}

fn profile_hash(profile: &Profile) -> u64 {
    xxh3_64(&menba_model::canonical::to_vec(profile))
}

/// How a key's hash and its record's position share a bucket number and five bytes.
#[derive(Clone, Copy)]
struct KeyLayout {
    buckets: u32,
    position_bits: u32,
}

impl KeyLayout {
    fn new(records: Row, buckets: u32) -> Self {
        Self {
            buckets,
            position_bits: Row::BITS - records.leading_zeros(),
        }
    }

    fn bucket(self, hash: u64) -> usize {
        (((hash >> 32) * u64::from(self.buckets)) >> 32) as usize
    }

    fn entry(self, hash: u64, position: u32) -> u64 {
        (hash << self.position_bits | u64::from(position)) & ((1 << (8 * KEY_ENTRY)) - 1)
    }
}

/// Key hashes, in an order in which those that fit an entry of any index lie together.
pub(crate) struct KeyProbe {
    /// Each with its lowest bits moved to the top.
    sorted: Vec<u64>,
    /// How many of a hash's lowest bits every index holds.
    low_bits: u32,
}

impl KeyProbe {
    /// For shards of at most `records` records.
    pub(crate) fn new(mut hashes: Vec<u64>, records: Row) -> Self {
        let low_bits = (8 * KEY_ENTRY as u32 - KeyLayout::new(records, 0).position_bits).min(32);
        (hashes.iter_mut()).for_each(|hash| *hash = hash.rotate_right(low_bits));
        hashes.sort_unstable();
        Self {
            sorted: hashes,
            low_bits,
        }
    }

    fn fits(&self, keys: KeyLayout, bucket: usize, entry: u64) -> bool {
        let low = |hash: u64| hash & ((1 << self.low_bits) - 1);
        let wanted = (low(entry >> keys.position_bits), bucket);
        let place = |moved: &u64| {
            let hash = moved.rotate_left(self.low_bits);
            (low(hash), keys.bucket(hash))
        };
        self.sorted.binary_search_by_key(&wanted, place).is_ok()
    }
}

#[derive(Default)]
pub(crate) struct IndexBuilder {
    records: Row,
    groups: Vec<Block>,
    hashes: Vec<u64>,
    positions: Vec<u32>,
    pub(crate) entry_points: Vec<EntryPoint>,
}

impl IndexBuilder {
    pub(crate) fn records(&self) -> Row {
        self.records
    }

    /// Notes where the next record is. Comes before its [`Self::push`].
    #[inline]
    pub(crate) fn locate(&mut self, cursor: &TextCursor<'_>) {
        let Range { start, end } = cursor.offsets();
        let checksum = record_checksum(self.records, cursor);
        match self.groups.last_mut() {
            Some(group) if !self.records.is_multiple_of(GROUP) => {
                group.end = end;
                group.checksum = group.checksum.wrapping_add(checksum);
            }
            _ => {
                let (start, earlier) = cursor
                    .context()
                    .map_or((start, 0), |context| (context.start, context.earlier));
                self.groups.push(Block {
                    start,
                    end,
                    earlier,
                    checksum,
                    line: cursor.line(),
                });
            }
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, key: Option<u64>) {
        if let Some(hash) = key {
            self.hashes.push(hash);
            self.positions.push(self.records);
        }
        self.records += 1;
    }

    /// `checksum` covers what no block does: the column names, or a whole file that has no blocks.
    pub(crate) fn finish(self, profile: &Profile, size: u64, checksum: u64) -> Vec<u8> {
        let text = self.groups.last().map_or(0, |last| last.end);
        let groups = (BLOCK_BYTES * self.groups.len() as u64).checked_div(text);
        let groups = groups.map_or(0, |groups| groups.clamp(1, MAX_GROUPS) as u32);
        let keys = KeyLayout::new(
            self.records,
            self.hashes.len().div_ceil(KEYS_PER_BUCKET) as u32,
        );

        let mut payload = Vec::with_capacity(
            HEADER + self.groups.len() * BLOCK_ENTRY + self.hashes.len() * (KEY_ENTRY + 1),
        );
        for word in [
            self.records,
            groups * GROUP,
            keys.buckets,
            self.hashes.len() as u32,
        ] {
            payload.extend(word.to_le_bytes());
        }
        for word in [profile_hash(profile), size, checksum] {
            payload.extend(word.to_le_bytes());
        }
        for block in self.groups.chunks(groups.max(1) as usize) {
            let checksum = block
                .iter()
                .fold(0_u32, |sum, group| sum.wrapping_add(group.checksum));
            payload.extend(block[0].start.to_le_bytes());
            payload.extend(block[block.len() - 1].end.to_le_bytes());
            payload.extend(block[0].earlier.to_le_bytes());
            payload.extend(checksum.to_le_bytes());
            payload.extend(block[0].line.unwrap_or_default().to_le_bytes());
        }

        // A counting sort by bucket, which keeps each bucket in row order.
        let mut starts = vec![0_u32; keys.buckets as usize + 1];
        for &hash in &self.hashes {
            starts[keys.bucket(hash) + 1] += 1;
        }
        for bucket in 1..starts.len() {
            starts[bucket] += starts[bucket - 1];
        }
        payload.extend(starts.iter().flat_map(|start| start.to_le_bytes()));
        let entries = payload.len();
        payload.resize(entries + self.hashes.len() * KEY_ENTRY, 0);
        for (&hash, &position) in self.hashes.iter().zip(&self.positions) {
            let next = &mut starts[keys.bucket(hash)];
            let at = entries + *next as usize * KEY_ENTRY;
            payload[at..at + KEY_ENTRY]
                .copy_from_slice(&keys.entry(hash, position).to_le_bytes()[..KEY_ENTRY]);
            *next += 1;
        }

        for point in &self.entry_points {
            payload.extend([point.offset, point.bit].map(u64::to_le_bytes).concat());
        }
        for point in self.entry_points {
            payload.extend(point.history);
        }
        paged::seal(KIND, &payload)
    }
}

pub(crate) struct Index {
    paged: Paged,
    pub(crate) records: Row,
    /// Records to a block; 0 if there are no blocks.
    pub(crate) stride: u32,
    pub(crate) checksum: u64,
    /// How many it has, if the shard is gzip.
    pub(crate) entry_points: u32,
    keys: KeyLayout,
    keyed: u32,
}

impl Index {
    /// `size` is the shard's.
    pub(crate) fn open(blob: Bytes, profile: &Profile, size: u64) -> Result<Self> {
        let paged = Paged::open(KIND, blob)?;
        let header = paged.read(0, HEADER)?;
        let [records, stride, buckets, keyed] =
            [0, 4, 8, 12].map(|at| little_endian(&header[at..at + 4]) as u32);
        let [indexed_profile, indexed_size, checksum] =
            [16, 24, 32].map(|at| little_endian(&header[at..at + 8]));
        if indexed_profile != profile_hash(profile) {
            return Err(KIND.damaged("it was built with other options"));
        }
        if indexed_size != size {
            return Err(changed());
        }
        let mut index = Self {
            paged,
            records,
            stride,
            checksum,
            entry_points: 0,
            keys: KeyLayout::new(records, buckets),
            keyed,
        };
        let each = (POINT_ENTRY + HISTORY) as u64;
        match index.paged.size().checked_sub(index.points_offset()) {
            Some(rest) if rest.is_multiple_of(each) => index.entry_points = (rest / each) as u32,
            _ => return Err(KIND.damaged("its counts do not fit its size")),
        }
        Ok(index)
    }

    /// Whether this menba would build the same. Only then does it have lines.
    pub(crate) fn is_current(&self) -> bool {
        self.paged.version() == KIND.version
    }

    fn block_entry(&self) -> usize {
        match self.is_current() {
            true => BLOCK_ENTRY,
            false => BLOCK_ENTRY_V1,
        }
    }

    fn buckets_offset(&self) -> u64 {
        let blocks = if self.stride == 0 {
            0
        } else {
            self.records.div_ceil(self.stride)
        };
        HEADER as u64 + u64::from(blocks) * self.block_entry() as u64
    }

    fn entries_offset(&self) -> u64 {
        self.buckets_offset() + (u64::from(self.keys.buckets) + 1) * 4
    }

    fn points_offset(&self) -> u64 {
        self.entries_offset() + u64::from(self.keyed) * KEY_ENTRY as u64
    }

    /// The last one at or before this offset.
    pub(crate) fn entry_point_before(&self, offset: u64) -> Result<EntryPoint> {
        let length = self.entry_points as usize * POINT_ENTRY;
        let entries = self.paged.read(self.points_offset(), length)?;
        let (entries, _) = entries.as_chunks::<POINT_ENTRY>();
        let number = entries
            .iter()
            .rposition(|it| little_endian(&it[..8]) <= offset);
        let number = number.ok_or_else(|| KIND.damaged("no entry point is at the start"))?;
        let history = self.points_offset() + (length + number * HISTORY) as u64;
        Ok(EntryPoint {
            offset: little_endian(&entries[number][..8]),
            bit: little_endian(&entries[number][8..]),
            history: self.paged.read(history, HISTORY)?,
        })
    }

    pub(crate) fn block(&self, number: u32) -> Result<Block> {
        let entry = self.paged.read(
            HEADER as u64 + u64::from(number) * self.block_entry() as u64,
            self.block_entry(),
        )?;
        Ok(Block {
            start: little_endian(&entry[..8]),
            end: little_endian(&entry[8..16]),
            earlier: little_endian(&entry[16..20]) as u32,
            checksum: little_endian(&entry[20..24]) as u32,
            line: self.is_current().then(|| little_endian(&entry[24..])),
        })
    }

    /// The positions of all records that have one of these key hashes, and rarely of some others.
    pub(crate) fn resembling(&self, probe: &KeyProbe) -> Result<Vec<u32>> {
        let length = self.points_offset() - self.buckets_offset();
        let keys = self.paged.read(self.buckets_offset(), length as usize)?;
        let (starts, entries) = keys.split_at((self.keys.buckets as usize + 1) * 4);
        let ends = starts.chunks(4).skip(1).map(little_endian);
        let mut ends = ends.enumerate().peekable();
        let mut positions = Vec::new();
        for (place, entry) in (0..).zip(entries.chunks(KEY_ENTRY).map(little_endian)) {
            while ends.next_if(|(_, end)| *end <= place).is_some() {}
            let past = || KIND.damaged("a key lies in no bucket");
            if probe.fits(self.keys, ends.peek().ok_or_else(past)?.0, entry) {
                positions.push((entry & ((1 << self.keys.position_bits) - 1)) as u32);
            }
        }
        Ok(positions)
    }

    /// The positions, in order, of all records with this key hash and rarely of some others.
    pub(crate) fn candidates(&self, hash: u64) -> Result<Vec<u32>> {
        if self.keys.buckets == 0 {
            return Ok(Vec::new());
        }
        let bounds = self
            .paged
            .read(self.buckets_offset() + self.keys.bucket(hash) as u64 * 4, 8)?;
        let (start, end) = (little_endian(&bounds[..4]), little_endian(&bounds[4..]));
        let count = end
            .checked_sub(start)
            .ok_or_else(|| KIND.damaged("a bucket ends before it starts"))?;
        let entries = self.paged.read(
            self.entries_offset() + start * KEY_ENTRY as u64,
            count as usize * KEY_ENTRY,
        )?;
        let wanted = self.keys.entry(hash, 0);
        let differences = entries
            .chunks(KEY_ENTRY)
            .map(|entry| little_endian(entry) ^ wanted);
        let hits = differences.filter(|difference| difference >> self.keys.position_bits == 0);
        let positions: Vec<u32> = hits.map(|position| position as u32).collect();
        if !positions.is_sorted_by(|a, b| a < b)
            || positions.last().is_some_and(|&last| last >= self.records)
        {
            return Err(KIND.damaged("a bucket names records that are not there"));
        }
        Ok(positions)
    }
}
