//! Immutable bytes, named by their SHA-256 and stored as they are.

mod batch;
#[cfg(feature = "s3")]
mod bucket;
mod directory;
mod remote;
mod stored;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use batch::Batch;
use directory::Directory;
use menba_model::{Code, Digest, Error, ErrorKind, IoContext, LedgerId, Result};
use menba_records::{Bytes, FileBytes, copy_and_hash, hash_stream};
use remote::{Remote, RemoteBytes};
pub use stored::Stored;
use stored::{broken, check, name_of};

/// The folder of empty files that name the ledgers that keep blobs in a store.
const CLAIMS: &str = "ledgers/";

#[derive(Clone)]
pub struct Blobs {
    /// The store itself, or the cache of a remote one.
    local: Directory,
    remote: Option<Arc<dyn Remote>>,
}

/// All that a store holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    /// The size of each blob.
    pub blobs: BTreeMap<Digest, u64>,
    /// The ledgers that have called [`Blobs::claim`].
    pub ledgers: Vec<LedgerId>,
}

impl Blobs {
    /// Blobs in a folder, which is made on the first write.
    pub fn directory(path: impl Into<PathBuf>) -> Self {
        Self {
            local: Directory::new(path.into()),
            remote: None,
        }
    }

    /// Blobs in a folder, or at an `s3://` URL with local copies in `cache`.
    ///
    /// S3 takes its keys, region and endpoint from the `AWS_*` variables in `environment`.
    pub fn at(
        location: &str,
        cache: &Path,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        match location.split_once("://") {
            None => Ok(Self::directory(location)),
            Some(("s3", _)) => Ok(Self {
                remote: Some(bucket(location, environment)?),
                ..Self::directory(cache)
            }),
            Some(_) => Err(Error::input(
                Code::BadBlobsUrl,
                "the blob store is neither a folder nor in S3",
            )
            .with_hint("give a path, or s3://BUCKET/PREFIX")),
        }
    }

    /// Whether the store itself, and not just its cache, has the blob.
    pub fn contains(&self, digest: Digest) -> Result<bool> {
        let size = match &self.remote {
            Some(remote) => remote.size(digest)?,
            None => self.local.size(digest)?,
        };
        Ok(size.is_some())
    }

    /// Opens a blob for reading in ranges. Nothing is hashed.
    pub fn open(&self, digest: Digest) -> Result<Bytes> {
        if self.local.size(digest)?.is_some() {
            return FileBytes::open(self.local.path(digest));
        }
        if let Some(remote) = &self.remote
            && let Some(size) = remote.size(digest)?
        {
            return Ok(RemoteBytes::open(
                remote,
                &self.local,
                Stored { digest, size },
            ));
        }
        Err(broken(digest, "is missing"))
    }

    /// Reads a whole blob and checks its digest.
    pub fn read(&self, digest: Digest) -> Result<Vec<u8>> {
        self.through_cache(digest, || {
            let mut bytes = Vec::new();
            self.stream(digest, &mut bytes, Path::new("memory"))
                .map(|_| bytes)
        })
    }

    /// Writes a blob to a file and checks its digest. On failure the file is removed.
    pub fn copy_to(&self, digest: Digest, path: &Path) -> Result<()> {
        self.through_cache(digest, || {
            let mut file = File::create(path).cannot("create", path)?;
            let copied = self.stream(digest, &mut file, path);
            if copied.is_err() {
                fs::remove_file(path).cannot("remove", path)?;
            }
            copied.map(drop)
        })
    }

    /// The local file that holds a blob, once its digest is checked. It must not be written.
    pub fn checked_path(&self, digest: Digest) -> Result<PathBuf> {
        self.through_cache(digest, || self.verify_local(digest))?;
        Ok(self.local.path(digest))
    }

    /// Hashes the store's own copy of a blob again, and gives its size.
    pub fn verify(&self, digest: Digest) -> Result<u64> {
        let cached = self.verify_local(digest);
        let Some(remote) = &self.remote else {
            return cached;
        };
        let nowhere = Path::new("nowhere");
        let size = check(digest, remote.download(digest, &mut io::sink(), nowhere)?)?;
        if cached.is_err() && self.local.size(digest)?.is_some() {
            remote::fetch(&**remote, &self.local, digest)?;
        }
        Ok(size)
    }

    /// Records that a ledger keeps blobs here, so that no other takes them for garbage.
    pub fn claim(&self, ledger: LedgerId) -> Result<()> {
        let name = format!("{CLAIMS}{ledger}");
        match &self.remote {
            Some(remote) => remote.touch(&name),
            None => self.local.touch(&name),
        }
    }

    /// Leaves out whatever is neither a blob nor a claim.
    pub fn list(&self) -> Result<Listing> {
        let names = self
            .remote
            .as_ref()
            .map_or_else(|| self.local.list(), |remote| remote.list());
        let mut listing = Listing::default();
        for (name, size) in names? {
            if let Some(ledger) = name.strip_prefix(CLAIMS) {
                listing.ledgers.extend(ledger.parse::<LedgerId>());
            } else if let Ok(digest) = name.replacen('/', "", 1).parse()
                && name == name_of(digest)
            {
                listing.blobs.insert(digest, size);
            }
        }
        Ok(listing)
    }

    /// Removes blobs and abandoned drafts. The collection shows that no one is writing any.
    pub fn remove(&self, digests: &[Digest], _alone: &crate::Collection) -> Result<()> {
        self.local.remove(digests)?;
        self.remote
            .as_ref()
            .map_or(Ok(()), |remote| remote.remove(digests))
    }

    /// What may keep a removed blob where menba cannot reach it, as a sentence each.
    pub fn beyond_removal(&self) -> Vec<String> {
        let versions = "earlier versions of objects, if the bucket keeps versions or replicas";
        Vec::from_iter(self.remote.as_ref().map(|_| versions.to_owned()))
    }

    /// Does `read` again after a fetch, if the cache's copy is missing or damaged.
    fn through_cache<T>(&self, digest: Digest, read: impl Fn() -> Result<T>) -> Result<T> {
        match (read(), &self.remote) {
            (Err(error), Some(remote)) if error.kind() == ErrorKind::Integrity => {
                remote::fetch(&**remote, &self.local, digest).and_then(|()| read())
            }
            (answer, _) => answer,
        }
    }

    fn stream(&self, digest: Digest, to: &mut dyn Write, name: &Path) -> Result<u64> {
        let (file, path) = self.local_file(digest)?;
        check(digest, copy_and_hash((file, &path), (to, name))?.into())
    }

    fn verify_local(&self, digest: Digest) -> Result<u64> {
        let (file, path) = self.local_file(digest)?;
        check(digest, hash_stream(file, path)?.into())
    }

    fn local_file(&self, digest: Digest) -> Result<(File, PathBuf)> {
        let path = self.local.path(digest);
        match File::open(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(broken(digest, "is missing"))
            }
            other => Ok((other.cannot("read", &path)?, path)),
        }
    }
}

#[cfg(feature = "s3")]
fn bucket(location: &str, environment: &BTreeMap<String, String>) -> Result<Arc<dyn Remote>> {
    Ok(Arc::new(bucket::Bucket::new(location, environment)?))
}

#[cfg(not(feature = "s3"))]
fn bucket(_location: &str, _environment: &BTreeMap<String, String>) -> Result<Arc<dyn Remote>> {
    Err(crate::not_built("S3"))
}
