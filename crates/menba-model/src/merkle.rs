//! Ordered roots: Merkle tree hashes as in RFC 6962, section 2.1.

use crate::{Digest, Hasher};

/// Computes a tree's root from a stream of leaves, in logarithmic memory.
#[derive(Default, Clone)]
pub struct MerkleTree {
    /// The roots of the complete subtrees so far, largest first.
    peaks: Vec<Digest>,
    leaves: u64,
}

impl MerkleTree {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn root_of(leaves: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Digest {
        let mut tree = Self::new();
        for leaf in leaves {
            tree.push(leaf.as_ref());
        }
        tree.root()
    }

    pub fn push(&mut self, leaf: &[u8]) {
        let mut hasher = Hasher::new();
        hasher.update(&[0]);
        hasher.update(leaf);
        let completed = self.peaks.len() - self.leaves.trailing_ones() as usize;
        let peak = self
            .peaks
            .drain(completed..)
            .rev()
            .fold(hasher.finish(), join);
        self.peaks.push(peak);
        self.leaves += 1;
    }

    pub fn root(&self) -> Digest {
        self.peaks
            .iter()
            .copied()
            .rev()
            .reduce(join)
            .unwrap_or_else(|| Digest::of(b""))
    }
}

fn join(right: Digest, left: Digest) -> Digest {
    let mut node = [1; 65];
    node[1..33].copy_from_slice(left.as_bytes());
    node[33..].copy_from_slice(right.as_bytes());
    Digest::of(&node)
}
