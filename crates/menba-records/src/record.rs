//! One record, read out of its file.

#![warn(missing_docs)]

use menba_model::Digest;

/// A record's number in its file, from 1 and on through shards.
pub type Row = u32;

/// Each top-level field and its text, in the file's order. Null is `None`.
pub type Fields = Vec<(String, Option<String>)>;

/// One record of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// Its number there.
    pub row: Row,
    /// The values of the key's fields. Empty if the file has no key or the record lacks a value.
    pub key: Vec<String>,
    /// The size of the record's logical bytes.
    pub size: u64,
    /// The witness: the digest of the record's logical bytes.
    pub sha256: Digest,
    /// Absent where only the selector is known, or where a whole file is too large to hold.
    pub content: Option<Content>,
}

impl Record {
    /// A record of which a bundle shows no more than this. Its `size` and `sha256` are zeros.
    pub fn selector(row: Row, key: Vec<String>) -> Self {
        Self {
            row,
            key,
            size: 0,
            sha256: Digest::from_bytes([0; 32]),
            content: None,
        }
    }

    pub(crate) fn add_fields(&mut self, fields: &Fields) {
        if let Some(content) = &mut self.content {
            content.fields.extend_from_slice(fields);
        }
    }

    /// The digest of its logical bytes, unless it is only a [selector](Self::selector).
    pub fn witness(&self) -> Option<Digest> {
        Some(self.sha256).filter(|digest| *digest.as_bytes() != [0; 32])
    }
}

/// What a record holds.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Content {
    /// The logical bytes: in a text format, the record as written, without what separates records.
    pub bytes: Vec<u8>,
    /// Its top-level fields.
    pub fields: Fields,
}
