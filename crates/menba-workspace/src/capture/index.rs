//! Counts and indexes the records of a file.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{File, Graph, Part};
use menba_model::{Code, Digest, Error, Result};
use menba_records::{Compression, Dataset, Row};
use menba_store::Batch;
use rayon::prelude::*;

use crate::evidence::{LedgerEvidence, is_retained};

/// Counts and indexes a file's records. A shard that `known` holds already is not read.
pub fn index(
    file: &mut File,
    known: &Graph,
    evidence: &LedgerEvidence,
    batch: &Batch<'_>,
) -> Result<()> {
    let is_gzip = file.profile.compression == Some(Compression::Gzip);
    let alike = known
        .files
        .iter()
        .filter(|other| other.profile == file.profile)
        // The index of a retained gzip shard holds some of its text.
        .filter(|other| is_retained(file) || !is_retained(other) || !is_gzip);
    // An output that is made again after an erasure needs its index again. A source's stays erased.
    let (tombstones, is_source) = (evidence.tombstones()?, file.as_source().is_some());
    let indexed: HashMap<Digest, &Part> = alike
        .flat_map(|other| &other.parts)
        .filter(|part| is_source || !tombstones.has_any(part.blobs()))
        .map(|part| (part.sha256, part))
        .collect();
    let mut unknown = Vec::new();
    for (shard, part) in file.parts.iter_mut().enumerate() {
        match indexed.get(&part.sha256) {
            Some(earlier) => (part.records, part.index) = (earlier.records, earlier.index),
            None => unknown.push(shard),
        }
    }
    if !unknown.is_empty() {
        let dataset = open_shards(file, &unknown, evidence)?;
        let index_shard = |(place, &shard): (usize, &usize)| {
            let index = match is_retained(file) {
                true => dataset.index_retained_shard(place)?,
                false => dataset.index_shard(place)?,
            };
            let blob = index.blob.map(|blob| batch.put_bytes(&blob)).transpose()?;
            Ok((shard, index.records, blob.map(|stored| stored.digest)))
        };
        for (shard, records, index) in unknown
            .par_iter()
            .enumerate()
            .map(index_shard)
            .collect::<Result<Vec<_>>>()?
        {
            (file.parts[shard].records, file.parts[shard].index) = (records, index);
        }
    }
    check_headers(file, known, evidence)?;
    let records = file
        .parts
        .iter()
        .try_fold(0, |sum: Row, part| sum.checked_add(part.records));
    file.records = records.ok_or_else(|| {
        Error::input(
            Code::TooManyRecords,
            format!("`{}` has more than {} records", file.name, Row::MAX),
        )
        .with_hint("declare its shards as several files")
    })?;
    Ok(())
}

/// Of the shards that this file had before, which agreed then, one speaks for all.
fn check_headers(file: &File, known: &Graph, evidence: &LedgerEvidence) -> Result<()> {
    let earlier = known.file_named(&file.name);
    let earlier = earlier.filter(|earlier| earlier.profile == file.profile);
    let agreed: HashSet<Digest> = earlier
        .iter()
        .flat_map(|earlier| earlier.parts.iter().map(|part| part.sha256))
        .collect();
    let is_new = |part: &Part| !agreed.contains(&part.sha256);
    if file.parts.len() < 2 || !file.parts.iter().any(is_new) {
        return Ok(());
    }
    // A shard with no records may have no header either.
    let can_speak = |part: &Part| !is_new(part) && part.records > 0;
    let speaker = file.parts.iter().position(can_speak);
    let compared: Vec<usize> = (0..file.parts.len())
        .filter(|&shard| is_new(&file.parts[shard]) || speaker.is_none_or(|it| it == shard))
        .collect();
    open_shards(file, &compared, evidence)?.check_headers()
}

fn open_shards(file: &File, shards: &[usize], evidence: &LedgerEvidence) -> Result<Dataset> {
    let parts = shards.iter().map(|&shard| file.parts[shard].clone());
    evidence.open(&file.with_parts(parts.collect()))
}
