//! Blobs that become durable together.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use menba_model::{Digest, IoContext, Result};
use menba_records::{copy_and_hash, hash_stream};

use super::Blobs;
use super::stored::{Stored, check};

/// Each blob can be read as soon as it is put. No row may name it before [`Batch::commit`].
///
/// Putting a blob mends a damaged copy of it. Threads may share a batch.
#[must_use = "blobs are not durable until the batch is committed"]
pub struct Batch<'a> {
    blobs: &'a Blobs,
    digests: Mutex<BTreeSet<Digest>>,
}

impl Blobs {
    pub fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch::new(self))
    }

    /// Stores one blob durably.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let batch = self.batch()?;
        let stored = batch.put_bytes(bytes)?;
        batch.commit().map(|()| stored.digest)
    }
}

impl<'a> Batch<'a> {
    fn new(blobs: &'a Blobs) -> Self {
        Self {
            blobs,
            digests: Mutex::default(),
        }
    }

    pub fn put_bytes(&self, bytes: &[u8]) -> Result<Stored> {
        self.put_reader(bytes, Path::new("memory"))
    }

    /// Hashes while it copies. Errors call the reader `name`.
    pub fn put_reader(&self, reader: impl Read, name: &Path) -> Result<Stored> {
        let (file, draft) = self.blobs.local.draft()?.into_parts();
        let stored = Stored::from(copy_and_hash((reader, name), (file, &draft))?);
        self.blobs.local.install(draft, stored.digest)?;
        Ok(self.note(stored))
    }

    pub fn put_file(&self, path: &Path) -> Result<Stored> {
        self.put_reader(File::open(path).cannot("read", path)?, path)
    }

    /// Copies a blob of another store, checks its digest, and gives its size.
    pub fn put_from(&self, source: &Blobs, digest: Digest) -> Result<u64> {
        let (mut file, draft) = self.blobs.local.draft()?.into_parts();
        let size = match &source.remote {
            Some(remote) => check(digest, remote.download(digest, &mut file, &draft)?)?,
            None => source.stream(digest, &mut file, &draft)?,
        };
        self.blobs.local.install(draft, digest)?;
        Ok(self.note(Stored { digest, size }).size)
    }

    /// Takes a scratch file away, without copying it if it can be renamed.
    pub fn adopt_file(&self, path: &Path) -> Result<Stored> {
        let metadata = path.symlink_metadata().cannot("read", path)?;
        let draft = self.blobs.local.draft()?.into_temp_path();
        let read_only = draft.metadata().cannot("read", &draft)?.permissions();
        // A file with a second name could be changed through that name.
        let sole_name = metadata.is_file() && metadata.nlink() == 1;
        if !sole_name || fs::rename(path, &draft).is_err() {
            let stored = self.put_file(path)?;
            return fs::remove_file(path)
                .cannot("remove", path)
                .map(|()| stored);
        }
        fs::set_permissions(&draft, read_only).cannot("write", &draft)?;
        let file = File::open(&draft).cannot("read", path)?;
        let stored = Stored::from(hash_stream(file, path)?);
        self.blobs.local.install(draft, stored.digest)?;
        Ok(self.note(stored))
    }

    /// Makes every blob of the batch durable.
    pub fn commit(self) -> Result<()> {
        let digests = self
            .digests
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        self.blobs.local.sync(&digests)?;
        let remote = self.blobs.remote.as_ref();
        remote.map_or(Ok(()), |remote| remote.upload(&digests, &self.blobs.local))
    }

    fn note(&self, stored: Stored) -> Stored {
        let mut digests = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        digests.insert(stored.digest);
        stored
    }
}
