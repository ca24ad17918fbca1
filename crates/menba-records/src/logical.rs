//! The logical content of sets and tables: fixed-width members in strictly increasing order.
//!
//! A member is one row or a pair of rows, each a big-endian `u32`. Roots and bundles use this form,
//! so neither depends on how the ledger packs it.

use std::io::{Read, Write};

use menba_model::{Digest, Error, IoContext, MerkleTree, Result, canonical};

const MEMBERS_PER_LEAF: usize = 4096;

/// Gathers members into leaves, and hands each on.
pub(crate) struct Leaves<const WIDTH: usize, F> {
    leaf: Vec<u8>,
    emit: F,
}

impl<const WIDTH: usize, F: FnMut(&[u8]) -> Result<()>> Leaves<WIDTH, F> {
    pub fn new(emit: F) -> Self {
        let leaf = Vec::new();
        Self { leaf, emit }
    }

    #[inline]
    pub fn push(&mut self, member: [u8; WIDTH]) -> Result<()> {
        self.leaf.extend_from_slice(&member);
        if self.leaf.len() == WIDTH * MEMBERS_PER_LEAF {
            (self.emit)(&self.leaf)?;
            self.leaf.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.leaf.is_empty() {
            return Ok(());
        }
        (self.emit)(&self.leaf)
    }
}

pub(crate) type Emit<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub(crate) fn root(
    profile: &str,
    count: u64,
    leaves: impl FnOnce(Emit<'_>) -> Result<()>,
) -> Result<Digest> {
    let mut tree = MerkleTree::new();
    leaves(&mut |leaf| {
        tree.push(leaf);
        Ok(())
    })?;
    Ok(canonical::counted_root(profile, count, tree.root()))
}

pub(crate) fn write(
    mut writer: impl Write,
    leaves: impl FnOnce(Emit<'_>) -> Result<()>,
) -> Result<()> {
    leaves(&mut |leaf| writer.write_all(leaf).cannot("write", "a list of rows"))
}

/// Reads members to the end of the stream, a leaf at a time.
pub(crate) fn read<const WIDTH: usize>(
    mut reader: impl Read,
    mut visit: impl FnMut(&[[u8; WIDTH]]),
) -> Result<()> {
    let refuse = |cause: &str| Err(Error::integrity(format!("a list of rows {cause}")));
    let mut leaf = Vec::new();
    let mut previous = [0; WIDTH];
    loop {
        leaf.clear();
        let mut limited = reader.by_ref().take((WIDTH * MEMBERS_PER_LEAF) as u64);
        limited
            .read_to_end(&mut leaf)
            .cannot("read", "a list of rows")?;
        let (members, rest) = leaf.as_chunks::<WIDTH>();
        if !rest.is_empty() {
            return refuse("ends inside a member");
        }
        if members.is_empty() {
            return Ok(());
        }
        for member in members {
            if member.as_chunks::<4>().0.contains(&[0; 4]) {
                return refuse("holds row 0");
            }
            if *member <= previous {
                return refuse("is not strictly increasing");
            }
            previous = *member;
        }
        visit(members);
    }
}
