//! What each file of a bundle can hold of a record, for those who must erase one.

use menba_model::{Digest, IoContext, Result};

use super::layout::{self, Entry};
use super::nodes;
use crate::graph::Graph;

/// What a file of a bundle holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    /// A part of a released output, or its record index.
    Output,
    /// The cited records of one source file, whose id is in its path.
    Excerpt,
    /// The members of a corpus.
    Membership,
    /// The public graph, with the paths of the outputs' parts and the reasons of assertions.
    Graph,
    /// The path of every other file.
    Manifest,
    /// Row numbers, counts and digests.
    NoRecord,
    /// Prose, such as credits, which may quote a record.
    Text,
}

impl Holds {
    /// By its path in the bundle.
    pub fn at(path: &str) -> Self {
        match (path, path.split_once('/').map(|(folder, _)| folder)) {
            (_, Some("data")) => Self::Output,
            (_, Some("indexes")) if path.ends_with(layout::RECORD_INDEX) => Self::Output,
            (_, Some("evidence")) => Self::Excerpt,
            (layout::MEMBERSHIP, _) => Self::Membership,
            (layout::GRAPH, _) => Self::Graph,
            (layout::MANIFEST, _) => Self::Manifest,
            (layout::SIGNATURE | layout::REPORT | layout::ATTESTATION, _)
            | (_, Some("members" | "indexes")) => Self::NoRecord,
            _ => Self::Text,
        }
    }
}

/// The file of a bundle that holds this public graph, with its entry.
pub fn graph_file(graph: &Graph) -> Result<(Entry, Vec<u8>)> {
    let plain = nodes::write(graph);
    let bytes = zstd::encode_all(plain.as_slice(), 0).cannot("compress", layout::GRAPH)?;
    let entry = Entry {
        path: layout::GRAPH.into(),
        size: bytes.len() as u64,
        sha256: Digest::of(&bytes),
        expanded: Some(plain.len() as u64),
    };
    Ok((entry, bytes))
}
