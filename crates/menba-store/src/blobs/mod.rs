//! Immutable bytes, named by their SHA-256 and stored as they are.

mod batch;
mod directory;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use menba_model::{Digest, Error, Hasher, IoContext, Result};
use menba_records::{Bytes, FileBytes};

pub use batch::Batch;
use directory::Directory;

const CHUNK: usize = 128 << 10;

pub struct Blobs {
    local: Directory,
}

/// A blob's name and length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

impl Blobs {
    /// Blobs in a folder, which is made on the first write.
    pub fn directory(path: impl Into<PathBuf>) -> Self {
        Self {
            local: Directory::new(path.into()),
        }
    }

    /// Blobs in a folder, or at an `s3://` URL with local copies in `cache`.
    pub fn at(
        location: &str,
        _cache: &Path,
        _environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        if location.contains("://") {
            return Err(
                Error::input("unsupported", "this build of menba cannot use S3")
                    .with_hint("build it with `--features team`"),
            );
        }
        Ok(Self::directory(location))
    }

    pub fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch::new(self))
    }

    /// Stores one blob durably.
    pub fn put(&self, bytes: &[u8]) -> Result<Digest> {
        let batch = self.batch()?;
        let stored = batch.put_bytes(bytes)?;
        batch.commit().map(|()| stored.digest)
    }

    pub fn contains(&self, digest: Digest) -> Result<bool> {
        Ok(self.local.size(digest)?.is_some())
    }

    /// Opens a blob for reading in ranges. Nothing is hashed.
    pub fn open(&self, digest: Digest) -> Result<Bytes> {
        match self.local.size(digest)? {
            Some(_) => FileBytes::open(self.local.path(digest)),
            None => Err(broken(digest, "is missing")),
        }
    }

    /// Reads a whole blob and checks its digest.
    pub fn read(&self, digest: Digest) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream(digest, &mut bytes, Path::new("memory"))?;
        Ok(bytes)
    }

    /// Writes a blob to a file and checks its digest. On failure the file is removed.
    pub fn copy_to(&self, digest: Digest, path: &Path) -> Result<()> {
        let mut file = File::create(path).cannot("create", path)?;
        let copied = self.stream(digest, &mut file, path);
        if copied.is_err() {
            fs::remove_file(path).cannot("remove", path)?;
        }
        copied.map(drop)
    }

    /// Hashes a blob again, and gives its size.
    pub fn verify(&self, digest: Digest) -> Result<u64> {
        self.stream(digest, &mut io::sink(), Path::new("nowhere"))
    }

    fn stream(&self, digest: Digest, to: &mut dyn Write, name: &Path) -> Result<u64> {
        let bytes = self.open(digest)?;
        let found = pump(&mut bytes.reader()?, &self.local.path(digest), to, name)?;
        match found.digest == digest {
            true => Ok(found.size),
            false => Err(broken(digest, "is damaged")),
        }
    }
}

fn broken(digest: Digest, how: &str) -> Error {
    Error::integrity(format!("the stored blob {digest} {how}"))
        .with_hint("`menba fsck` lists all damage, and `menba restore` mends it from a backup")
}

/// Copies and hashes in one pass.
fn pump(
    from: &mut dyn Read,
    from_name: &Path,
    to: &mut dyn Write,
    to_name: &Path,
) -> Result<Stored> {
    let mut reader = BufReader::with_capacity(CHUNK, from);
    let (mut hasher, mut size) = (Hasher::new(), 0);
    loop {
        let chunk = match reader.fill_buf() {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            other => other.cannot("read", from_name)?,
        };
        let length = chunk.len();
        if length == 0 {
            return Ok(Stored {
                digest: hasher.finish(),
                size,
            });
        }
        hasher.update(chunk);
        to.write_all(chunk).cannot("write", to_name)?;
        size += length as u64;
        reader.consume(length);
    }
}
