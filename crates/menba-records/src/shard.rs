//! One file of a dataset.

use crate::Bytes;

/// One file on disk.
#[derive(Clone)]
pub struct Shard {
    /// From the project's root, as [`path_to_text`](crate::path_to_text) writes it.
    pub path: String,
    pub bytes: Bytes,
    /// The blob that [`Dataset::index_shard`] gave for these bytes and this profile.
    pub index: Option<Bytes>,
}
