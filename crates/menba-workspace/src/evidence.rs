//! Reads a graph's records, sets and tables from the ledger's blobs.

use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use menba_closure::graph::{File, Members, Part, Retention};
use menba_closure::{Erased, Evidence};
use menba_model::{Digest, Error, FileId, Result};
use menba_records::{
    Bytes, Dataset, FileBytes, Format, LineageTable, Record, RecordSet, Row, Shard, hash_file,
    path_from_text,
};
use menba_store::Blobs;

use crate::tombstones::{Reading, Tombstones, erased};

pub struct LedgerEvidence {
    blobs: Blobs,
    /// Where a source that is not retained may still lie.
    root: PathBuf,
    /// A failure to read them is told when a record is asked for.
    tombstones: Result<Arc<Tombstones>>,
    sets: Opened<Digest, RecordSet>,
    tables: Opened<Digest, LineageTable>,
    datasets: Opened<FileId, Dataset>,
}

impl LedgerEvidence {
    pub fn new(blobs: Blobs, root: PathBuf, tombstones: Result<Arc<Tombstones>>) -> Self {
        Self {
            blobs,
            root,
            tombstones,
            sets: Opened::new(),
            tables: Opened::new(),
            datasets: Opened::new(),
        }
    }

    /// The same evidence, with nothing open yet.
    pub fn afresh(&self) -> Self {
        Self::new(
            self.blobs.clone(),
            self.root.clone(),
            self.tombstones.clone(),
        )
    }

    pub(crate) fn tombstones(&self) -> Result<&Tombstones> {
        self.tombstones.as_deref().map_err(Error::clone)
    }

    /// The bytes of one part of a file. Those of an erased part may still lie in the project.
    pub fn bytes(&self, part: &Part, retained: bool) -> Result<Bytes> {
        let tombstones = self.tombstones()?;
        if retained && (!tombstones.has(part.sha256) || self.blobs.contains(part.sha256)?) {
            let bytes = self
                .blobs
                .open(part.sha256)
                .map_err(|error| error.at(&part.path))?;
            if bytes.size() != part.size {
                return Err(Error::integrity(format!(
                    "the ledger's copy of `{}` is damaged",
                    part.path
                ))
                .with_hint("run `menba fsck`; `menba run --force` captures the file again"));
            }
            return Ok(bytes);
        }
        let path = self.root.join(path_from_text(&part.path));
        if path.is_file() && hash_file(&path)? == part.sha256 {
            return FileBytes::open(path);
        }
        tombstones.require_kept(part.sha256, format_args!("some of `{}`", part.path))?;
        Err(Error::unavailable(format!(
            "`{}` is not retained, and the project does not hold it",
            part.path
        ))
        .with_hint(format!(
            "put the file whose SHA-256 is {} back at that path",
            part.sha256
        )))
    }

    /// Opens a file anew, with all its records. Its parts need not be indexed yet.
    pub fn open(&self, file: &File) -> Result<Dataset> {
        let shards = file.parts.iter().map(|part| self.shard(file, part));
        Ok(Dataset::new(
            &file.name,
            file.profile.clone(),
            shards.collect::<Result<_>>()?,
        ))
    }

    fn shard(&self, file: &File, part: &Part) -> Result<Shard> {
        let tombstones = self.tombstones()?;
        let index = part.index.filter(|index| !tombstones.has(*index));
        Ok(Shard {
            path: part.path.clone(),
            bytes: self.bytes(part, is_retained(file))?,
            index: index.map(|index| self.blobs.open(index)).transpose()?,
        })
    }

    fn reading(&self, file: &File, part: &Part) -> Result<Option<&Reading>> {
        let reading = self.tombstones()?.reading(part.sha256, &file.profile);
        Ok(reading.filter(|_| is_retained(file)))
    }

    /// Opens a file anew, with gaps where its records are erased.
    pub fn open_kept(&self, file: &File) -> Result<Dataset> {
        let (mut profile, mut columns, mut shards) = (&file.profile, None, Vec::new());
        for part in &file.parts {
            let Some(reading) = self.reading(file, part)? else {
                shards.push(self.shard(file, part)?);
                continue;
            };
            let Some(rest) = &reading.rest else { continue };
            if rest.profile != file.profile && file.parts.len() > 1 {
                return Err(erased(
                    format_args!("some of `{}`", part.path),
                    reading.gaps[0].erasure,
                ));
            }
            (profile, columns) = (&rest.profile, rest.columns.clone());
            shards.push(Shard {
                path: part.path.clone(),
                bytes: self
                    .blobs
                    .open(rest.blob)
                    .map_err(|error| error.at(&part.path))?,
                index: rest.index.map(|index| self.blobs.open(index)).transpose()?,
            });
        }
        let gaps = (self.erased(file)?.iter()).fold(RecordSet::new(), |all, it| &all | &it.rows);
        Ok(Dataset::new(&file.name, profile.clone(), shards).with_gaps(gaps, columns))
    }

    /// For a step that is denied the `withheld` rows, among them all that the file has lost: the
    /// copies that the erasure left, and the rest of those rows as the copies number them.
    pub fn stand_in(&self, file: &File, withheld: &RecordSet) -> Result<Option<(File, RecordSet)>> {
        let gaps = (self.erased(file)?.iter()).fold(RecordSet::new(), |all, it| &all | &it.rows);
        if gaps.is_empty() || !gaps.is_subset(withheld) {
            return Ok(None);
        }
        let mut parts = Vec::new();
        for part in &file.parts {
            match self.reading(file, part)? {
                None => parts.push(part.clone()),
                Some(_) if file.profile.format == Format::Files => {}
                Some(reading) => {
                    let Some(copy) = reading.copy else {
                        return Ok(None);
                    };
                    parts.push(Part {
                        path: part.path.clone(),
                        sha256: copy,
                        size: self.blobs.open(copy)?.size(),
                        records: part.records - reading.erased().count() as Row,
                        index: None,
                        executable: part.executable,
                    });
                }
            }
        }
        let rows = (withheld - &gaps)
            .iter()
            .map(|row| row - gaps.rank(row) as Row)
            .collect();
        Ok(Some((file.with_parts(parts), rows)))
    }

    fn packed(&self, members: &Members) -> Result<Bytes> {
        let missing = || {
            Error::integrity(format!(
                "the ledger names no blob for the members {}",
                members.root
            ))
        };
        self.blobs.open(members.blob.ok_or_else(missing)?)
    }
}

pub fn is_retained(file: &File) -> bool {
    file.as_source()
        .is_none_or(|source| source.retention == Retention::Retained)
}

impl Evidence for LedgerEvidence {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.sets
            .get(members.root, || RecordSet::from_blob(self.packed(members)?))
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.tables
            .get(members.root, || LineageTable::open(self.packed(members)?))
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        self.dataset(file)?.records(rows)
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        self.dataset(file)?.find(key)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        self.datasets.get(file.id, || self.open_kept(file))
    }

    fn shards(&self, file: &File, shards: Range<usize>) -> Result<Dataset> {
        self.open_kept(&file.with_parts(file.parts[shards].to_vec()))
    }

    fn erased(&self, file: &File) -> Result<Vec<Erased>> {
        let (mut all, mut before) = (Vec::<Erased>::new(), 0);
        let mut places = HashMap::new();
        for part in &file.parts {
            for gap in self.reading(file, part)?.iter().flat_map(|it| &it.gaps) {
                let (erasure, withdrawal) = (gap.erasure, gap.withdrawal);
                let place = *places.entry((erasure, withdrawal)).or_insert(all.len());
                if place == all.len() {
                    let rows = RecordSet::new();
                    all.push(Erased {
                        rows,
                        erasure,
                        withdrawal,
                    });
                }
                let rows = gap
                    .rows
                    .iter()
                    .map(|(first, last)| (first + before, last + before));
                all[place].rows |= &RecordSet::from_stretches(rows);
            }
            before += part.records;
        }
        Ok(all)
    }
}

struct Opened<K, V>(RwLock<HashMap<K, Arc<V>>>);

impl<K: Eq + Hash, V> Opened<K, V> {
    fn new() -> Self {
        Self(RwLock::default())
    }

    fn get(&self, key: K, open: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        if let Some(value) = self.0.read().expect("no holder panics").get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(open()?);
        Ok(self
            .0
            .write()
            .expect("no holder panics")
            .entry(key)
            .or_insert(value)
            .clone())
    }
}
