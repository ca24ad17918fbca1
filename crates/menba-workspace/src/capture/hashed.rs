//! The blobs that the command in progress has hashed on their way into the store.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use menba_model::{Digest, IoContext, Result};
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

    /// The store's own file.
    pub fn path(&self, blobs: &Blobs, digest: Digest) -> Result<PathBuf> {
        match self.has(digest) {
            true => blobs.open(digest)?.local_path(),
            false => blobs.checked_path(digest),
        }
    }

    pub fn copy(&self, blobs: &Blobs, digest: Digest, to: &Path) -> Result<()> {
        if !self.has(digest) {
            return blobs.copy_to(digest, to);
        }
        let blob = self.path(blobs, digest)?;
        let mut from = File::open(&blob).cannot("read", &blob)?;
        let mut file = File::create(to).cannot("create", to)?;
        // Between two files the kernel copies, or shares their blocks where it can.
        io::copy(&mut from, &mut file).map(drop).cannot("write", to)
    }
}
