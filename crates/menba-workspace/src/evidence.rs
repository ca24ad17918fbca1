//! Reads a graph's records, sets and tables from the ledger's blobs.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use menba_closure::Evidence;
use menba_closure::graph::{File, Members, Part, Retention};
use menba_model::{Digest, Error, FileId, Result};
use menba_records::{
    Bytes, Dataset, FileBytes, LineageTable, Record, RecordSet, Row, Shard, hash_file,
    path_from_text,
};
use menba_store::Blobs;

pub struct LedgerEvidence {
    blobs: Blobs,
    /// Where a source that is not retained may still lie.
    root: PathBuf,
    sets: Opened<Digest, RecordSet>,
    tables: Opened<Digest, LineageTable>,
    datasets: Opened<FileId, Dataset>,
}

impl LedgerEvidence {
    pub fn new(blobs: Blobs, root: PathBuf) -> Self {
        Self {
            blobs,
            root,
            sets: Opened::new(),
            tables: Opened::new(),
            datasets: Opened::new(),
        }
    }

    /// The bytes of one part of a file.
    pub fn bytes(&self, part: &Part, retained: bool) -> Result<Bytes> {
        if retained {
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
        Err(Error::unavailable(format!(
            "`{}` is not retained, and the project does not hold it",
            part.path
        ))
        .with_hint(format!(
            "put the file whose SHA-256 is {} back at that path",
            part.sha256
        )))
    }

    /// Opens a file anew. Its parts need not be indexed yet.
    pub fn open(&self, file: &File) -> Result<Dataset> {
        let shard = |part: &Part| {
            Ok(Shard {
                path: part.path.clone(),
                bytes: self.bytes(part, is_retained(file))?,
                index: part.index.map(|index| self.blobs.open(index)).transpose()?,
            })
        };
        let shards = file.parts.iter().map(shard).collect::<Result<_>>()?;
        Ok(Dataset::new(&file.name, file.profile.clone(), shards))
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
        self.datasets.get(file.id, || self.open(file))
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
