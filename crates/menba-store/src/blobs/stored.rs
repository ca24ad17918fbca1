//! The names of a store's objects, and the check of a blob's bytes against its name.

use menba_model::{Digest, Error, Id, LedgerId, Result};

/// A smaller blob is stored as it is: it would save little, and take two objects.
pub const PACK_FROM: u64 = 64 << 10;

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

/// One file of a folder, or one object of a bucket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Object {
    /// A blob's bytes as they are.
    Plain(Digest),
    /// Where the chunks of a blob lie.
    Recipe(Digest),
    /// Compressed chunks, of any blobs. It never changes.
    Pack(Id),
    /// Empty. It says that this ledger keeps blobs here.
    Claim(LedgerId),
}

impl Object {
    pub fn name(self) -> String {
        match self {
            Self::Plain(digest) => {
                let mut name = digest.to_string();
                name.insert(2, '/');
                name
            }
            Self::Recipe(digest) => format!("recipes/{digest}"),
            Self::Pack(id) => format!("packs/{id}"),
            Self::Claim(ledger) => format!("ledgers/{ledger}"),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let object = match name.split_once('/')? {
            ("recipes", digest) => Self::Recipe(digest.parse().ok()?),
            ("packs", id) => Self::Pack(id.parse().ok()?),
            ("ledgers", id) => Self::Claim(id.parse().ok()?),
            (start, rest) => Self::Plain([start, rest].concat().parse().ok()?),
        };
        (object.name() == name).then_some(object)
    }

    pub fn broken(self, how: &str) -> Error {
        let what = match self {
            Self::Plain(digest) | Self::Recipe(digest) => format!("blob {digest}"),
            Self::Pack(_) | Self::Claim(_) => format!("file {}", self.name()),
        };
        Error::integrity(format!("the stored {what} {how}"))
            .with_hint("`menba fsck` lists all damage, and `menba restore` mends it from a backup")
    }
}

pub(super) fn check(digest: Digest, found: Stored) -> Result<u64> {
    match found.digest == digest {
        true => Ok(found.size),
        false => Err(broken(digest, "is damaged")),
    }
}

pub(super) fn broken(digest: Digest, how: &str) -> Error {
    Object::Plain(digest).broken(how)
}
