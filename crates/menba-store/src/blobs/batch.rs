//! Blobs that become durable together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use menba_model::{Digest, IoContext, Result};
use menba_records::{ByteSource, copy_and_hash, hash_stream};
use menba_system::{WritingBack, start_writeback};
use tempfile::TempPath;

use super::Blobs;
use super::background::Work;
use super::blob::Blob;
use super::objects::Copies;
use super::packing::{Packing, Trust, drop_plain};
use super::stored::{Object, PACK_FROM, Stored, check};

/// A file of this size goes to the disk while it is hashed. Smaller ones go faster together.
const LARGE: u64 = 8 << 20;

/// Each blob can be read as soon as it is put. No row may name it before [`Batch::commit`].
///
/// Putting a blob mends a damaged copy of it. Threads may share a batch.
#[must_use = "blobs are not durable until the batch is committed"]
pub struct Batch<'a> {
    blobs: &'a Blobs,
    put: Mutex<BTreeMap<Digest, (u64, Maker)>>,
    like: Mutex<BTreeSet<Digest>>,
    /// The packed blobs of another store, which are never plain here.
    copied: Mutex<Packing>,
}

/// What menba writes repeats from one version to the next, even where it is compressed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Maker {
    Menba,
    User,
}

impl Blobs {
    pub fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch {
            blobs: self,
            put: Mutex::default(),
            like: Mutex::default(),
            copied: Mutex::new(Packing::new(&self.objects)),
        })
    }

    /// Stores one blob durably.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let batch = self.batch()?;
        let stored = batch.put_bytes(bytes)?;
        batch.commit().map(|()| stored.digest)
    }
}

impl Batch<'_> {
    /// Names stored blobs with which those of the batch may have chunks in common, such as their
    /// earlier versions. No index of all chunks is kept, so only these are looked at.
    pub fn resembles(&self, blobs: impl IntoIterator<Item = Digest>) {
        held(&self.like).extend(blobs);
    }

    pub fn put_bytes(&self, bytes: &[u8]) -> Result<Stored> {
        self.put_reader(bytes, Path::new("memory"))
    }

    /// Hashes while it copies. Errors call the reader `name`.
    pub fn put_reader(&self, reader: impl Read, name: &Path) -> Result<Stored> {
        let (file, draft) = self.draft()?;
        let stored = copy_and_hash((reader, name), (WritingBack::new(file), &draft))?;
        self.install(draft, stored.into(), Maker::Menba)
    }

    /// Shares the file's blocks where the file system can.
    pub fn put_file(&self, path: &Path) -> Result<Stored> {
        let from = File::open(path).cannot("read", path)?;
        let (file, draft) = self.draft()?;
        let stored = match reflink(&from, &file) {
            true => hash_stream(file, path)?,
            false => copy_and_hash((from, path), (WritingBack::new(file), &draft))?,
        };
        self.install(draft, stored.into(), Maker::User)
    }

    /// Copies a blob of another store, checks its digest, and gives its size. It can be read
    /// after the commit.
    pub fn put_from(&self, source: &Blobs, digest: Digest) -> Result<u64> {
        let blob = Blob::open(&source.objects, digest, Copies::PassOver)?;
        if blob.recipe().is_some() {
            held(&self.copied).add(digest, &blob, Trust::None)?;
            return Ok(blob.size());
        }
        let (file, draft) = self.draft()?;
        let stored = copy_and_hash((blob.reader()?, &draft), (file, &draft))?.into();
        check(digest, stored)?;
        Ok(self.install(draft, stored, Maker::User)?.size)
    }

    /// Takes a scratch file away, without copying it if it can be renamed.
    pub fn adopt_file(&self, path: &Path) -> Result<Stored> {
        let metadata = path.symlink_metadata().cannot("read", path)?;
        let (_, draft) = self.draft()?;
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
        if metadata.len() >= LARGE {
            start_writeback(&file);
        }
        self.install(draft, hash_stream(file, path)?.into(), Maker::User)
    }

    /// Makes every blob of the batch durable.
    pub fn commit(self) -> Result<()> {
        let objects = &self.blobs.objects;
        drop_plain(objects, &held(&self.copied).commit()?)?;
        let put = held(&self.put);
        let large = put.iter().filter(|(_, (size, _))| *size >= PACK_FROM);
        let work = Work {
            blobs: large
                .map(|(blob, it)| (*blob, it.1 == Maker::Menba))
                .collect(),
            like: held(&self.like).iter().copied().collect(),
        };
        let mut plain: BTreeSet<Object> = put.keys().map(|it| Object::Plain(*it)).collect();
        if work.blobs.is_empty() {
            return objects.commit(&plain);
        }
        // A folder takes the plain bytes quickest. A server is sent only what it lacks.
        let work = match objects.remote() {
            Some(_) => Some(work),
            None => {
                objects.commit(&std::mem::take(&mut plain))?;
                self.blobs.background.take(objects, work)
            }
        };
        if let Some(work) = work {
            let packed = work.pack(objects, Default::default())?;
            packed
                .iter()
                .for_each(|it| _ = plain.remove(&Object::Plain(*it)));
            drop_plain(objects, &packed)?;
        }
        objects.commit(&plain)
    }

    fn draft(&self) -> Result<(File, TempPath)> {
        Ok(self.blobs.objects.local()?.draft()?.into_parts())
    }

    fn install(&self, draft: TempPath, stored: Stored, maker: Maker) -> Result<Stored> {
        (self.blobs.objects.local()?).install(draft, Object::Plain(stored.digest))?;
        held(&self.put).insert(stored.digest, (stored.size, maker));
        Ok(stored)
    }
}

fn held<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(target_os = "linux")]
fn reflink(from: &File, to: &File) -> bool {
    rustix::fs::ioctl_ficlone(to, from).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn reflink(_from: &File, _to: &File) -> bool {
    false
}
