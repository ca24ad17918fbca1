//! A blob's name, and the check of its bytes against it.

use menba_model::{Digest, Error, Result};

/// A blob's name and length.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stored {
    pub digest: Digest,
    pub size: u64,
}

impl From<(Digest, u64)> for Stored {
    fn from((digest, size): (Digest, u64)) -> Self {
        Self { digest, size }
    }
}

pub(super) fn name_of(digest: Digest) -> String {
    let mut name = digest.to_string();
    name.insert(2, '/');
    name
}

pub(super) fn check(digest: Digest, found: Stored) -> Result<u64> {
    match found.digest == digest {
        true => Ok(found.size),
        false => Err(broken(digest, "is damaged")),
    }
}

pub(super) fn broken(digest: Digest, how: &str) -> Error {
    Error::integrity(format!("the stored blob {digest} {how}"))
        .with_hint("`menba fsck` lists all damage, and `menba restore` mends it from a backup")
}
