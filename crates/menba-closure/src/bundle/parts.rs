//! Listed files, each held to its entry when it is first used.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use menba_model::{Digest, Error, IoContext, Result};
use menba_records::{Bytes, FileBytes, LineageTable, RecordSet, hash_stream, path_to_text};
use walkdir::WalkDir;

use super::layout::{self, DOCUMENT_LIMIT, Entry, LARGE_FILE};
use crate::graph::{Bulk, Members};

/// The files under a folder, by path. Nothing else is ever opened, so no path can leave it.
pub(crate) fn read_folder(root: &Path) -> Result<BTreeMap<String, Bytes>> {
    let mut files = BTreeMap::new();
    for found in WalkDir::new(root).min_depth(1) {
        let found = found.map_err(io::Error::from).cannot("read", root)?;
        let path = path_to_text(found.path().strip_prefix(root).unwrap_or(found.path()));
        let kind = found.file_type();
        if kind.is_file() {
            files.insert(path, FileBytes::open(found.path())?);
        } else if kind.is_symlink() {
            return Err(Error::integrity(format!("`{path}` is a symbolic link")));
        } else if !kind.is_dir() {
            return Err(Error::integrity(format!("`{path}` is not a regular file")));
        }
    }
    Ok(files)
}

pub(crate) fn read_document(path: &str, bytes: &Bytes) -> Result<Vec<u8>> {
    let mut document = Vec::new();
    check_document_size(path, bytes.size())?;
    bytes
        .reader()?
        .take(bytes.size())
        .read_to_end(&mut document)
        .cannot("read", path)?;
    Ok(document)
}

fn check_document_size(path: &str, size: u64) -> Result<()> {
    if size > DOCUMENT_LIMIT {
        let limit = DOCUMENT_LIMIT >> 20;
        return Err(Error::integrity(format!(
            "`{path}` is past the limit of {limit} MiB"
        )));
    }
    Ok(())
}

/// Values that are computed once each, while other keys stay usable.
pub(crate) struct Cache<K, V>(Mutex<HashMap<K, Arc<Mutex<Option<V>>>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + std::hash::Hash, V: Clone> Cache<K, V> {
    /// A failure is not kept, so a passing fault of the disk does not last.
    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = {
            let mut slots = self
                .0
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner());
            Arc::clone(slots.entry(key).or_default())
        };
        let mut slot = slot.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some(value) = &*slot {
            return Ok(value.clone());
        }
        Ok(slot.insert(compute()?).clone())
    }
}

pub(crate) struct Parts {
    entries: Vec<Entry>,
    /// For each entry: its bytes, if they are there, and whether they have been hashed.
    stored: Vec<(Option<Bytes>, OnceLock<()>)>,
    sets: Cache<(u64, Digest), Arc<RecordSet>>,
    tables: Cache<(u64, Digest), Arc<LineageTable>>,
    /// Whether large files are read in place, through their indexes.
    pub in_place: bool,
}

impl Parts {
    pub fn new(entries: Vec<Entry>, files: &BTreeMap<String, Bytes>) -> Result<Self> {
        layout::check_paths(&entries)?;
        let stored = entries
            .iter()
            .map(|entry| (files.get(&entry.path).cloned(), OnceLock::new()));
        Ok(Self {
            stored: stored.collect(),
            entries,
            sets: Cache::default(),
            tables: Cache::default(),
            in_place: false,
        })
    }

    /// For files whose entries were made from their bytes just now.
    #[must_use]
    pub fn just_hashed(self) -> Self {
        (self.stored.iter()).for_each(|(_, hashed)| *hashed.get_or_init(|| ()));
        self
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn position(&self, path: &str) -> Result<usize> {
        self.entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path))
            .map_err(|_| Error::integrity(format!("`{path}` is needed, and is not listed")))
    }

    pub fn entry(&self, path: &str) -> Result<&Entry> {
        Ok(&self.entries[self.position(path)?])
    }

    pub fn has(&self, path: &str) -> bool {
        self.position(path).is_ok()
    }

    pub fn get(&self, path: &str) -> Result<Bytes> {
        let (position, bytes) = (self.position(path)?, self.unhashed(path)?);
        let (entry, (_, hashed)) = (&self.entries[position], &self.stored[position]);
        if hashed.get().is_none() {
            if hash_stream(bytes.reader()?, path)?.0 != entry.sha256 {
                return Err(Error::integrity(format!(
                    "`{path}` has changed: its SHA-256 is not {}",
                    entry.sha256
                )));
            }
            hashed.get_or_init(|| ());
        }
        Ok(bytes)
    }

    /// Holds a file to its size alone, for a reader that checks each piece against a checksum.
    pub fn unhashed(&self, path: &str) -> Result<Bytes> {
        let position = self.position(path)?;
        let (entry, (bytes, hashed)) = (&self.entries[position], &self.stored[position]);
        let Some(bytes) = bytes else {
            return Err(Error::integrity(format!("`{path}` is missing")));
        };
        if hashed.get().is_none() && bytes.size() != entry.size {
            // Bytes that cannot be had say why.
            bytes.reader()?;
            return Err(Error::integrity(format!(
                "`{path}` has changed: it has {} bytes, not {}",
                bytes.size(),
                entry.size
            )));
        }
        Ok(Arc::clone(bytes))
    }

    /// A file that has checksums of its own. It is not hashed if it is large and read in place.
    pub fn checksummed(&self, path: &str) -> Result<Bytes> {
        match self.in_place && self.entry(path)?.size >= LARGE_FILE {
            true => self.unhashed(path),
            false => self.get(path),
        }
    }

    /// An index, if there is one and it is to be used. Each of its pages has a checksum.
    pub fn index(&self, path: &str) -> Result<Option<Bytes>> {
        let is_used = self.in_place && self.has(path);
        is_used.then(|| self.unhashed(path)).transpose()
    }

    /// Streams the plain bytes of a compressed part, which must be exactly as many as declared.
    pub fn expand<T>(
        &self,
        path: &str,
        read: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let damaged =
            |cause: &dyn std::fmt::Display| Error::integrity(format!("`{path}`: {cause}"));
        let declared = self.entry(path)?.expanded;
        let declared = declared.ok_or_else(|| damaged(&"its expanded size is not declared"))?;
        let bytes = self.get(path)?;
        let decoder = zstd::Decoder::new(bytes.reader()?).cannot("read", path)?;
        let mut plain = decoder.take(declared);
        let value = read(&mut plain).map_err(|cause| damaged(&cause))?;
        let is_short = plain.limit() > 0;
        if plain
            .into_inner()
            .read(&mut [0])
            .map_err(|cause| damaged(&cause))?
            > 0
        {
            return Err(damaged(&format_args!(
                "it is larger than its declared {declared} bytes"
            )));
        }
        if is_short {
            return Err(damaged(&format_args!(
                "it is smaller than its declared {declared} bytes"
            )));
        }
        Ok(value)
    }

    /// The plain bytes of a small part.
    pub fn document(&self, path: &str) -> Result<Vec<u8>> {
        let Some(size) = self.entry(path)?.expanded else {
            return read_document(path, &self.get(path)?);
        };
        check_document_size(path, size)?;
        // Parsed JSON takes many times its size, so a small file may not ask for much.
        if size > self.entry(path)?.size.saturating_mul(32).max(16 << 20) {
            return Err(Error::integrity(format!(
                "`{path}` is past the limit of 32 times its stored size"
            )));
        }
        self.expand(path, |plain| {
            let mut document = Vec::new();
            plain.read_to_end(&mut document).cannot("expand", path)?;
            Ok(document)
        })
    }

    pub fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.sets.get((members.count, members.root), || {
            if let Some(packed) = self.index(&layout::packed_path(Bulk::Set, members))? {
                return RecordSet::from_blob(packed).map(Arc::new);
            }
            let path = layout::bulk_path(Bulk::Set, members);
            self.expand(&path, |plain| RecordSet::read_logical(plain))
                .map(Arc::new)
        })
    }

    pub fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.tables.get((members.count, members.root), || {
            if let Some(packed) = self.index(&layout::packed_path(Bulk::Table, members))? {
                return LineageTable::open(packed).map(Arc::new);
            }
            let path = layout::bulk_path(Bulk::Table, members);
            self.expand(&path, |plain| LineageTable::read_logical(plain))
                .map(Arc::new)
        })
    }
}
