//! Immutable bytes, named by their SHA-256. Large ones are stored in shared, compressed chunks.

#[cfg(feature = "s3")]
mod aws;
mod background;
mod batch;
mod blob;
#[cfg(feature = "s3")]
mod bucket;
mod cache;
mod collect;
mod directory;
mod objects;
mod packing;
mod packs;
mod recipe;
mod remote;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use background::Background;
pub use background::Deferral;
pub use batch::Batch;
use blob::Blob;
use cache::Cache;
use collect::Remainder;
use directory::Directory;
use menba_model::{Code, Digest, Error, ErrorKind, IoContext, LedgerId, Result};
use menba_records::{ByteSource, Bytes, copy_and_hash, hash_file, hash_stream};
use objects::{Copies, Objects, Place};
use remote::Remote;
use stored::{Object, broken, check};
pub use stored::{PACK_FROM, Stored};

use crate::Collection;

#[derive(Clone)]
pub struct Blobs {
    objects: Objects,
    background: Arc<Background>,
}

/// All that a store holds.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Listing {
    pub blobs: BTreeSet<Digest>,
    /// The ledgers that have called [`Blobs::claim`].
    pub ledgers: Vec<LedgerId>,
}

/// The bytes that a store takes before and after a removal.
#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    pub before: u64,
    pub after: u64,
}

impl Blobs {
    /// Blobs in a folder, which is made on the first write.
    pub fn directory(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let cache = path.join("cache");
        Self::new(Place::Folder(Directory::new(path)), cache)
    }

    /// Blobs in a folder or at an `s3://` URL, with local copies in `cache`.
    ///
    /// S3 takes its keys, region and endpoint as AWS's tools would with this `environment`.
    pub fn at(
        location: impl AsRef<Path>,
        cache: &Path,
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let location = location.as_ref();
        let text = location.to_string_lossy();
        let place = match text.split_once("://") {
            None => Place::Folder(Directory::new(location.into())),
            Some(("s3", _)) => Place::Remote(bucket(&text, environment)?),
            Some(_) => {
                let message = "the blob store is neither a folder nor in S3";
                return Err(Error::input(Code::BadBlobsUrl, message)
                    .with_hint("give a path, or s3://BUCKET/PREFIX"));
            }
        };
        Ok(Self::new(place, cache.into()))
    }

    fn new(place: Place, cache: PathBuf) -> Self {
        let cache = Arc::new(Cache::new(cache));
        Self {
            objects: Objects { place, cache },
            background: Arc::default(),
        }
    }

    /// How many bytes of copies stay once the last handle is dropped. By default, none.
    #[must_use]
    pub fn keeping(self, bytes: u64) -> Self {
        self.objects.cache.bound.store(bytes, Ordering::Relaxed);
        self
    }

    /// Hold it only while `gc` is kept away, since new blobs share the chunks of stored ones.
    pub fn defer_packing(&self) -> Deferral {
        self.background.defer()
    }

    /// Whether the store itself, and not just its cache, has the blob.
    pub fn contains(&self, digest: Digest) -> Result<bool> {
        let has = |object| Ok::<_, Error>(self.objects.size(object)?.is_some());
        Ok(has(Object::Plain(digest))? || has(Object::Recipe(digest))?)
    }

    /// Opens a blob for reading in ranges. Nothing is hashed.
    pub fn open(&self, digest: Digest) -> Result<Bytes> {
        Ok(Arc::new(Blob::open(&self.objects, digest, Copies::Use)?))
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

    /// As [`Self::copy_to`], for a blob that need not be hashed again.
    pub fn copy_unchecked(&self, digest: Digest, path: &Path) -> Result<()> {
        let mut file = File::create(path).cannot("create", path)?;
        let copied = match File::open(self.objects.local()?.path(Object::Plain(digest))) {
            // Between two files the kernel copies, or shares their blocks where it can.
            Ok(mut plain) => io::copy(&mut plain, &mut file),
            Err(_) => {
                let blob = self.open(digest)?;
                let mut reader = io::BufReader::with_capacity(256 << 10, blob.reader()?);
                io::copy(&mut reader, &mut file)
            }
        };
        copied.map(drop).cannot("write", path)
    }

    /// A local file that holds a blob, once its digest is checked. It must not be written, and
    /// stays for as long as these `Blobs` do.
    pub fn checked_path(&self, digest: Digest) -> Result<PathBuf> {
        self.through_cache(digest, || {
            let blob = Blob::open(&self.objects, digest, Copies::Use)?;
            let path = blob.local_path()?;
            match blob.recipe().is_some() || hash_file(&path)? == digest {
                true => Ok(path),
                false => Err(broken(digest, "is damaged")),
            }
        })
    }

    /// Hashes the store's own copy of a blob again, and gives its size.
    pub fn verify(&self, digest: Digest) -> Result<u64> {
        let blob = Blob::open(&self.objects, digest, Copies::PassOver)?;
        blob.recipe().map(|recipe| recipe.all()).transpose()?;
        let object = Object::Plain(digest);
        let size = check(digest, hash_stream(blob.reader()?, object.name())?.into())?;
        // Reads in ranges hash nothing, so they must not meet a damaged copy.
        if self.objects.remote().is_some() {
            let (cache, copy) = (self.objects.local()?, self.objects.local()?.path(object));
            if copy.exists() && hash_file(&copy)? != digest {
                cache.remove(&[object])?;
            }
        }
        Ok(size)
    }

    /// As [`Self::verify`], but of a packed blob only the recipe is read. Whoever reads its chunks
    /// later holds each to a checksum.
    pub fn verify_unless_packed(&self, digest: Digest) -> Result<u64> {
        match Blob::open(&self.objects, digest, Copies::PassOver)?.recipe() {
            Some(recipe) => recipe.all().map(|_| recipe.size),
            None => self.verify(digest),
        }
    }

    /// Records that a ledger keeps blobs here, so that no other takes them for garbage.
    pub fn claim(&self, ledger: LedgerId) -> Result<()> {
        let claim = Object::Claim(ledger);
        match &self.objects.place {
            Place::Remote(remote) => remote.touch(claim),
            Place::Folder(folder) => folder.touch(claim),
        }
    }

    pub fn list(&self) -> Result<Listing> {
        let mut listing = Listing::default();
        for (object, _) in self.objects.list()? {
            match object {
                Object::Plain(digest) | Object::Recipe(digest) => _ = listing.blobs.insert(digest),
                Object::Claim(ledger) => listing.ledgers.push(ledger),
                Object::Pack(_) => {}
            }
        }
        Ok(listing)
    }

    /// The room that the store takes, and would take after [`Self::remove`].
    pub fn sizes_without(&self, digests: &[Digest]) -> Result<Sizes> {
        let remainder = Remainder::without(&self.objects, &digests.iter().copied().collect())?;
        Ok(Sizes {
            before: remainder.bytes_before,
            after: remainder.bytes_after,
        })
    }

    /// Removes blobs, each chunk that no other blob holds, abandoned drafts, and all local copies.
    /// The collection shows that no one is writing any.
    pub fn remove(&self, digests: &[Digest], _alone: &Collection) -> Result<()> {
        let remainder = Remainder::without(&self.objects, &digests.iter().copied().collect())?;
        remainder.leave(&self.objects)?;
        if let Place::Folder(folder) = &self.objects.place {
            folder.remove_drafts()?;
        }
        self.objects.cache.clear()
    }

    /// Packs the large blobs that an earlier menba or a killed command left plain.
    pub fn repack(&self, _alone: &Collection) -> Result<()> {
        collect::repack(&self.objects)
    }

    /// What may keep a removed blob where menba cannot reach it, as a sentence each.
    pub fn beyond_removal(&self) -> Vec<String> {
        let versions = "earlier versions of objects, if the bucket keeps versions or replicas";
        Vec::from_iter(self.objects.remote().map(|_| versions.to_owned()))
    }

    /// Does `read` again if a damaged copy in the cache was to blame.
    fn through_cache<T>(&self, digest: Digest, read: impl Fn() -> Result<T>) -> Result<T> {
        match read() {
            Err(error)
                if error.kind() == ErrorKind::Integrity && self.objects.remote().is_some() =>
            {
                self.objects.local()?.remove(&[Object::Plain(digest)])?;
                read()
            }
            answer => answer,
        }
    }

    fn stream(&self, digest: Digest, to: &mut dyn Write, name: &Path) -> Result<u64> {
        let (blob, from) = (self.open(digest)?, Object::Plain(digest).name());
        let copied = copy_and_hash((blob.reader()?, from.as_ref()), (to, name))?;
        check(digest, copied.into())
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
