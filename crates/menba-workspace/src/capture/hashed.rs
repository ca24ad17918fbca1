//! The blobs that the command in progress has hashed on their way into the store.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use menba_model::{Digest, Result};
use menba_store::{Blobs, Stored};

/// These are handed out with no second hash. Any other blob may have lain on the disk for years,
/// and is checked first.
#[derive(Default)]
pub struct JustHashed(Mutex<HashSet<Digest>>);

impl JustHashed {
    pub fn note(&self, stored: Stored) -> Digest {
        let mut digests = self.0.lock().expect("no holder panics");
        digests.insert(stored.digest);
        stored.digest
    }

    /// Spares a blob its check, where nothing is kept of what is made from it.
    pub fn vouch_for(&self, digest: Digest) {
        self.0.lock().expect("no holder panics").insert(digest);
    }

    fn has(&self, digest: Digest) -> bool {
        self.0.lock().expect("no holder panics").contains(&digest)
    }

    /// A file that must not be written.
    pub fn path(&self, blobs: &Blobs, digest: Digest) -> Result<PathBuf> {
        match self.has(digest) {
            true => blobs.open(digest)?.local_path(),
            false => blobs.checked_path(digest),
        }
    }

    pub fn copy(&self, blobs: &Blobs, digest: Digest, to: &Path) -> Result<()> {
        match self.has(digest) {
            true => blobs.copy_unchecked(digest, to),
            false => blobs.copy_to(digest, to),
        }
    }
}
