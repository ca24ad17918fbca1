//! Whether each record has a key of its own.

use menba_model::Result;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use super::Dataset;
use super::index::{KeyProbe, key_hash};
use crate::fault::in_file;
use crate::format::Family;
use crate::{RecordSet, Row};

/// Reading one record by its index costs about as much as scanning this many.
const READ_COST: usize = 256;

/// A key's hash and its row. At 128 bits, two keys do not share a hash by chance.
type Hashed = ([u32; 4], Row);

/// `None` if a part of the key is null.
#[inline]
fn whole_hash<'a>(
    key: impl Iterator<Item = Option<&'a str>>,
    joined: &mut Vec<u8>,
) -> Option<[u32; 4]> {
    joined.clear();
    for value in key {
        joined.extend_from_slice(value?.as_bytes());
        joined.push(0xff);
    }
    let hash = xxh3_128(joined);
    Some([0, 32, 64, 96].map(|shift| (hash >> shift) as u32))
}

/// Sorts the hashes.
fn repeated(hashes: &mut [Hashed]) -> impl Iterator<Item = Row> {
    hashes.par_sort_unstable_by_key(|it| it.0[0]);
    let near = hashes.chunk_by_mut(|a, b| a.0[0] == b.0[0]);
    let near = near.filter(|near| near.len() > 1);
    let same = near.flat_map(|near| {
        near.sort_unstable();
        near.chunk_by(|a, b| a.0 == b.0)
    });
    same.filter(|same| same.len() > 1).flatten().map(|it| it.1)
}

impl Dataset {
    /// The number of records, and every row whose key another row has too or that lacks a part of
    /// it. One pass, with no index.
    pub fn count_and_repeated_keys(&self) -> Result<(Row, RecordSet)> {
        let mut faulty = RecordSet::new();
        if self.key.is_empty() {
            return Ok((self.scan(&[], |_| Ok(()))?, faulty));
        }
        let (mut hashes, mut joined) = (Vec::new(), Vec::new());
        let count = self.scan(&self.key, |record| {
            match whole_hash(record.values.iter(), &mut joined) {
                Some(hash) => hashes.push((hash, record.row)),
                None => _ = faulty.insert(record.row),
            }
            Ok(())
        })?;
        faulty.extend(repeated(&mut hashes));
        Ok((count, faulty))
    }

    /// Whether each record of the shards that are not `known` has a whole key, which no other
    /// record has. Only those shards are scanned, and each must have as many records as is said.
    ///
    /// It is also false where the indexes of the known shards cannot tell.
    pub fn adds_only_new_keys(&self, known: &[bool], records: &[Row]) -> Result<bool> {
        if self.family() == Family::Whole || !self.gaps.rows.is_empty() {
            return Ok(false);
        }
        let (mut whole, mut indexed, mut joined) = (Vec::new(), Vec::new(), Vec::new());
        let mut are_whole = true;
        for shard in (0..self.shards.len()).filter(|&shard| !known[shard]) {
            let split = self.split(&self.key, shard);
            let count = self.only(shard..shard + 1).scan(&self.key, |record| {
                if !self.key.is_empty() {
                    let values = record.values.iter().enumerate();
                    let own = values.filter(|(slot, _)| split.own_slot(*slot).is_some());
                    match whole_hash(record.values.iter(), &mut joined)
                        .zip(key_hash(own.map(|it| it.1)))
                    {
                        Some((hash, as_indexed)) => {
                            whole.push((hash, record.row));
                            indexed.push(as_indexed);
                        }
                        None => are_whole = false,
                    }
                }
                Ok(())
            })?;
            are_whole &= count == records[shard];
        }
        if !are_whole || repeated(&mut whole).next().is_some() {
            return Ok(false);
        } else if whole.is_empty() {
            return Ok(true);
        }

        let probe = KeyProbe::new(indexed, records.iter().copied().max().unwrap_or(0));
        let mut suspects = Vec::new();
        for shard in (0..self.shards.len()).filter(|&shard| known[shard]) {
            let found = self.index(shard)?.resembling(&probe);
            let start = self.shard_rows(shard)?.start;
            let found = found.map_err(in_file(&self.shards[shard].path))?;
            suspects.extend(found.into_iter().map(|position| start + position));
        }
        if suspects.len().saturating_sub(1) * READ_COST > self.count()? as usize {
            return Ok(false);
        }
        for rows in suspects.chunks(64) {
            for record in self.records(rows)? {
                let key = record.key.iter().map(|value| Some(value.as_str()));
                let hash = whole_hash(key, &mut joined);
                if whole.binary_search_by_key(&hash, |it| Some(it.0)).is_ok() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }
}
