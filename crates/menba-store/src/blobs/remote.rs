//! Objects on a server, read in ranges or through a copy in the cache.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use menba_model::{Error, IoContext, Result};
use menba_records::{ByteSource, Bytes, FileBytes};

use super::cache::Cache;
use super::directory::Directory;
use super::stored::{Object, Stored, check};

/// A request takes about as long as sending this many bytes.
const REQUEST_COST: u64 = 256 << 10;

pub(super) trait Remote: Send + Sync {
    fn size(&self, object: Object) -> Result<Option<u64>>;
    fn range(&self, object: Object, range: Range<u64>) -> Result<Vec<u8>>;
    /// Gives the digest and size of what really came. A missing object is an integrity error.
    fn download(&self, object: Object, to: &mut dyn Write, name: &Path) -> Result<Stored>;
    fn upload(&self, objects: &BTreeSet<Object>, from: &Directory) -> Result<()>;
    /// Makes an empty object.
    fn touch(&self, object: Object) -> Result<()>;
    fn list(&self) -> Result<Vec<(Object, u64)>>;
    fn remove(&self, objects: &[Object]) -> Result<()>;
}

/// Brings an object into the cache, or mends its copy there.
pub(super) fn fetch(remote: &dyn Remote, cache: &Directory, object: Object) -> Result<()> {
    let (mut file, draft) = cache.draft()?.into_parts();
    let came = remote.download(object, &mut file, &draft)?;
    if let Object::Plain(digest) = object {
        check(digest, came)?;
    }
    file.sync_all().cannot("write", &draft)?;
    cache.install(draft, object)
}

/// Read in ranges, until that has cost as much as fetching the whole into the cache.
pub(super) struct RemoteBytes {
    remote: Arc<dyn Remote>,
    cache: Option<Arc<Cache>>,
    object: Object,
    size: u64,
    spent: AtomicU64,
    fetched: Mutex<Option<Bytes>>,
}

impl RemoteBytes {
    pub fn open(
        remote: &Arc<dyn Remote>,
        cache: Option<Arc<Cache>>,
        object: Object,
        size: u64,
    ) -> Bytes {
        Arc::new(Self {
            remote: remote.clone(),
            cache,
            object,
            size,
            spent: AtomicU64::new(0),
            fetched: Mutex::new(None),
        })
    }

    fn whole(&self, cache: &Cache) -> Result<Bytes> {
        let mut fetched = self.fetched.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(bytes) = &*fetched {
            return Ok(bytes.clone());
        }
        self.spent.store(self.size, Ordering::Relaxed);
        let cache = cache.folder()?;
        if cache.size(self.object)?.is_none() {
            fetch(&*self.remote, cache, self.object)?;
        }
        let copy = FileBytes::open(cache.path(self.object))?;
        Ok(fetched.insert(copy).clone())
    }
}

impl ByteSource for RemoteBytes {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let length = buffer.len() as u64;
        let end = offset.checked_add(length).filter(|end| *end <= self.size);
        let end = end.ok_or_else(|| self.object.broken("ends early"))?;
        if length == 0 {
            return Ok(());
        }
        let cost = REQUEST_COST + length;
        if let Some(cache) = &self.cache
            && self.spent.fetch_add(cost, Ordering::Relaxed) + cost >= self.size
        {
            return self.whole(cache)?.read_at(offset, buffer);
        }
        let range = self.remote.range(self.object, offset..end)?;
        range.read_at(0, buffer)
    }

    fn reader(&self) -> Result<Box<dyn Read + Send + '_>> {
        let path = self.local_path()?;
        Ok(Box::new(File::open(&path).cannot("read", &path)?))
    }

    fn local_path(&self) -> Result<PathBuf> {
        let cache = self.cache.as_ref();
        let cache = cache.ok_or_else(|| Error::io("these bytes have no local copy"))?;
        self.whole(cache)?.local_path()
    }
}
