//! Hashes everything again.

use menba_model::{Digest, ErrorKind, Result};
use menba_workspace::Workspace;
use rayon::prelude::*;
use serde::Serialize;

use crate::upkeep::references::{Need, References};
use crate::upkeep::roots::Roots;

/// What `fsck` found.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// Whether there is no damage.
    pub intact: bool,
    /// How many blobs were hashed.
    pub blobs: usize,
    /// The size, unpacked, of those that are whole.
    pub bytes: u64,
    /// Each fault.
    pub damage: Vec<Damage>,
    /// How many erased blobs are stored all the same. It is no damage: `erase` removes them.
    pub unerased: usize,
}

/// One fault in a ledger.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Damage {
    /// Absent for damage to rows.
    pub blob: Option<Digest>,
    /// What is wrong, and where.
    pub message: String,
}

/// Checks the database, the roots and signatures in its rows, and every blob. Changes nothing.
pub fn fsck(workspace: &Workspace) -> Result<Inspection> {
    let _pin = workspace.ledger().pin()?;
    let mut in_rows = workspace.ledger().self_check()?;
    in_rows.extend(super::rows::disagreements(workspace)?);
    in_rows.extend(
        menba_curation::problems(workspace)?
            .iter()
            .map(ToString::to_string),
    );
    // Rows before blobs: whatever a row names was stored before it.
    let needs = References::of(workspace, &Roots::all(workspace)?)?;
    in_rows.extend(needs.unreadable.iter().map(ToString::to_string));
    let stored = workspace.blobs().list()?.blobs;

    let mut damage: Vec<_> = in_rows
        .into_iter()
        .map(|message| Damage {
            blob: None,
            message,
        })
        .collect();
    let mut blame = |blob: Digest, how: &str| {
        let owner = needs
            .blobs
            .get(&blob)
            .map_or(String::new(), |it| format!("{it}: "));
        damage.push(Damage {
            blob: Some(blob),
            message: format!("{owner}the stored blob {blob} is {how}"),
        });
    };
    for (blob, reference) in &needs.blobs {
        if reference.need == Need::Required && !stored.contains(blob) {
            blame(*blob, "missing");
        }
    }
    let tombstones = workspace.tombstones()?;
    let unerased = tombstones.blobs().filter(|it| stored.contains(it)).count();
    let hashed = stored
        .par_iter()
        .map(|blob| match workspace.blobs().verify(*blob) {
            Err(error) if error.kind() == ErrorKind::Integrity => Ok((*blob, None)),
            size => Ok((*blob, Some(size?))),
        });
    let mut bytes = 0;
    for (blob, size) in hashed.collect::<Result<Vec<_>>>()? {
        match size {
            Some(size) => bytes += size,
            None => blame(blob, "damaged"),
        }
    }
    Ok(Inspection {
        intact: damage.is_empty(),
        blobs: stored.len(),
        bytes,
        damage,
        unerased,
    })
}
