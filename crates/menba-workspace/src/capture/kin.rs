//! The stored blobs with which new ones are likely to have chunks in common.

use std::collections::HashSet;

use menba_closure::graph::{File, Part};
use menba_model::Digest;
use menba_store::PACK_FROM;

/// The bytes and the indexes of the parts that are large enough to have chunks.
pub fn chunked<'a>(parts: impl IntoIterator<Item = &'a Part>) -> impl Iterator<Item = Digest> {
    let large = parts.into_iter().filter(|part| part.size >= PACK_FROM);
    large.flat_map(Part::blobs).map(|blob| blob.digest)
}

/// Those of the parts of a file's earlier version that it no longer has.
pub fn replaced(earlier: Option<&File>, now: &[Part]) -> Vec<Digest> {
    let kept: HashSet<Digest> = now.iter().map(|part| part.sha256).collect();
    let parts = earlier.into_iter().flat_map(|file| &file.parts);
    chunked(parts.filter(|part| !kept.contains(&part.sha256))).collect()
}
