//! The bytes that a path, a glob or a folder names, and their reading as records.

use menba_closure::graph::{File, Graph, Origin, Part};
use menba_model::{Digest, Error, Id, Result};
use menba_records::{Format, Row};
use menba_store::Batch;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::listing::{Listed, Shape};
use crate::evidence::LedgerEvidence;
use crate::pipeline::FileSpec;

/// Its parts are not indexed: they count no records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Artifact {
    pub path: String,
    pub shape: Shape,
    pub parts: Vec<Part>,
}

impl Shape {
    pub fn of(file: &FileSpec) -> Self {
        match (file.is_glob, file.profile.format) {
            (true, _) => Self::Glob,
            (false, Format::Files) => Self::Folder,
            (false, _) => Self::File,
        }
    }
}

impl Artifact {
    pub fn of(
        path: &str,
        shape: Shape,
        files: &[Listed],
        digest: impl Fn(&Listed) -> Result<Digest> + Sync,
    ) -> Result<Self> {
        let part = |file: &Listed| {
            let sha256 = digest(file)?;
            Ok(Part {
                path: file.path.clone(),
                sha256,
                size: file.metadata.len(),
                records: 0,
                index: None,
            })
        };
        Ok(Self {
            path: path.into(),
            shape,
            parts: files.par_iter().map(part).collect::<Result<_>>()?,
        })
    }

    pub fn sha256(&self) -> Digest {
        match (self.shape, self.parts.as_slice()) {
            (Shape::File, [part]) => part.sha256,
            (_, parts) => Part::root_of(parts),
        }
    }

    pub fn size(&self) -> u64 {
        self.parts.iter().map(|part| part.size).sum()
    }

    /// The node of this artifact read as `spec` says, with its records not yet counted.
    pub fn file(&self, id: Id, spec: &FileSpec, origin: Origin) -> File {
        File {
            id: File::id_of(id, &spec.profile),
            artifact: id,
            name: spec.name.clone(),
            origin,
            profile: spec.profile.clone(),
            sha256: self.sha256(),
            size: self.size(),
            records: 0,
            parts: self.parts.clone(),
        }
    }
}

/// Counts and indexes a file's records. A shard that `known` holds already is not read.
pub(crate) fn index(
    file: &mut File,
    known: &Graph,
    evidence: &LedgerEvidence,
    batch: &Batch<'_>,
) -> Result<()> {
    let alike = known
        .files
        .iter()
        .filter(|other| other.profile == file.profile);
    let indexed: std::collections::HashMap<Digest, &Part> = alike
        .flat_map(|other| &other.parts)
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
        let dataset = evidence.open(file)?;
        let index_shard = |&shard: &usize| {
            let index = dataset.index_shard(shard)?;
            let blob = index.blob.map(|blob| batch.put_bytes(&blob)).transpose()?;
            Ok((shard, index.records, blob.map(|stored| stored.digest)))
        };
        for (shard, records, index) in unknown
            .par_iter()
            .map(index_shard)
            .collect::<Result<Vec<_>>>()?
        {
            (file.parts[shard].records, file.parts[shard].index) = (records, index);
        }
        dataset.check_headers()?;
    }
    let records = file
        .parts
        .iter()
        .try_fold(0, |sum: Row, part| sum.checked_add(part.records));
    file.records = records.ok_or_else(|| {
        Error::input(
            "too_many_records",
            format!("`{}` has more than {} records", file.name, Row::MAX),
        )
        .with_hint("declare its shards as several files")
    })?;
    Ok(())
}
