//! Blobs on a server, with verified copies in a local cache.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use menba_model::{Digest, IoContext, Result};
use menba_records::{ByteSource, Bytes, FileBytes};

use super::directory::Directory;
use super::stored::{Stored, broken};

/// A request takes about as long as sending this many bytes.
const REQUEST_COST: u64 = 256 << 10;

pub(super) trait Remote: Send + Sync {
    fn size(&self, digest: Digest) -> Result<Option<u64>>;
    fn range(&self, digest: Digest, range: Range<u64>) -> Result<Vec<u8>>;
    /// Gives the digest and size of what really came.
    fn download(&self, digest: Digest, to: &mut dyn Write, name: &Path) -> Result<Stored>;
    fn upload(&self, digests: &BTreeSet<Digest>, from: &Directory) -> Result<()>;
    /// Makes an empty object.
    fn touch(&self, name: &str) -> Result<()>;
    /// The name and size of every object.
    fn list(&self) -> Result<Vec<(String, u64)>>;
    fn remove(&self, digests: &[Digest]) -> Result<()>;
}

/// Brings a blob into the cache, or mends its copy there.
pub(super) fn fetch(remote: &dyn Remote, cache: &Directory, digest: Digest) -> Result<()> {
    let (mut file, draft) = cache.draft()?.into_parts();
    if remote.download(digest, &mut file, &draft)?.digest != digest {
        return Err(broken(digest, "is damaged"));
    }
    file.sync_all().cannot("write", &draft)?;
    cache.install(draft, digest)
}

/// Read in ranges, until that has cost as much as fetching the whole.
pub(super) struct RemoteBytes {
    remote: Arc<dyn Remote>,
    cache: Directory,
    stored: Stored,
    spent: AtomicU64,
    fetched: Mutex<Option<Bytes>>,
}

impl RemoteBytes {
    pub fn open(remote: &Arc<dyn Remote>, cache: &Directory, stored: Stored) -> Bytes {
        Arc::new(Self {
            remote: remote.clone(),
            cache: cache.clone(),
            stored,
            spent: AtomicU64::new(0),
            fetched: Mutex::new(None),
        })
    }

    fn whole(&self) -> Result<Bytes> {
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = &*fetched {
            return Ok(bytes.clone());
        }
        self.spent.store(self.stored.size, Ordering::Relaxed);
        let digest = self.stored.digest;
        if self.cache.size(digest)?.is_none() {
            fetch(&*self.remote, &self.cache, digest)?;
        }
        Ok(fetched
            .insert(FileBytes::open(self.cache.path(digest))?)
            .clone())
    }
}

impl ByteSource for RemoteBytes {
    fn size(&self) -> u64 {
        self.stored.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let length = buffer.len() as u64;
        let end = offset
            .checked_add(length)
            .filter(|end| *end <= self.stored.size);
        let end = end.ok_or_else(|| broken(self.stored.digest, "ends early"))?;
        if length == 0 {
            return Ok(());
        }
        let cost = REQUEST_COST + length;
        if self.spent.fetch_add(cost, Ordering::Relaxed) + cost >= self.stored.size {
            return self.whole()?.read_at(offset, buffer);
        }
        self.remote
            .range(self.stored.digest, offset..end)?
            .read_at(0, buffer)
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        let path = self.local_path()?;
        Ok(Box::new(File::open(&path).cannot("read", &path)?))
    }

    fn local_path(&self) -> Result<PathBuf> {
        self.whole()?.local_path()
    }
}
