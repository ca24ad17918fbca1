//! The tombstones of the data files that lose records.

use std::collections::{BTreeMap, HashSet};

use menba_model::rows::Tombstone;
use menba_model::{AssertionId, Digest, Result, canonical};
use menba_records::{Format, RecordSet};
use menba_workspace::Workspace;
use menba_workspace::evidence::is_retained;
use menba_workspace::tombstones::Remains;
use rayon::prelude::*;

use super::holdings::PieceKey;
use super::reach::{Piece, Reach};
use super::remains::Rewriter;

/// The pieces of each blob that loses records.
pub(super) struct Graves<'a>(pub BTreeMap<Digest, Vec<&'a Piece>>);

impl Reach<'_> {
    /// Settles the blobs that several pieces share.
    pub(super) fn settle_shared_blobs(&mut self) {
        let is_whole = |piece: &Piece| piece.files[0].profile.format == Format::Files;
        let staying = |piece: &Piece| piece.rows.is_empty() && piece.erased.is_empty();
        // Two files of a folder may have the same bytes: the one that stays needs them.
        let needed = self
            .pieces
            .iter()
            .filter(|(_, it)| is_whole(it) && staying(it));
        self.spared = needed.map(|(key, _)| key.0).collect();
        let losing = self
            .pieces
            .iter()
            .filter(|(_, piece)| !piece.rows.is_empty());
        let formats: BTreeMap<Digest, Format> = losing
            .map(|(key, piece)| (key.0, piece.files[0].profile.format))
            .collect();
        for (PieceKey(blob, ..), piece) in &mut self.pieces {
            let file = &piece.files[0];
            // Read in another format, the withdrawn records cannot be told from the rest.
            if piece.rows.is_empty()
                && formats
                    .get(blob)
                    .is_some_and(|it| *it != file.profile.format)
            {
                piece.rows = &RecordSet::all(file.records) - &piece.erased;
                self.spared.remove(blob);
            }
        }
    }
}

impl<'a> Graves<'a> {
    pub fn of(reach: &'a Reach<'_>) -> Self {
        let stored = reach
            .pieces
            .iter()
            .filter(|(_, piece)| piece.files.iter().any(is_retained));
        let losing = stored.filter(|(_, piece)| !piece.rows.is_empty());
        let losing = losing.map(|(key, _)| key.0);
        let losing: HashSet<Digest> = losing.filter(|it| !reach.spared.contains(it)).collect();
        let mut graves = BTreeMap::<_, Vec<_>>::new();
        for (key, piece) in reach
            .pieces
            .iter()
            .filter(|(key, _)| losing.contains(&key.0))
        {
            graves.entry(key.0).or_default().push(piece);
        }
        Self(graves)
    }

    /// The data files and their indexes.
    pub fn blobs(&self) -> impl Iterator<Item = Digest> {
        let pieces = self.0.values().flatten();
        let indexes = pieces
            .flat_map(|it| &it.files)
            .filter_map(|it| it.parts[0].index);
        self.0.keys().copied().chain(indexes)
    }

    /// Stores what is left of each blob.
    pub fn dig(&self, rewriter: &Rewriter<'_>) -> Result<BTreeMap<Digest, Remains>> {
        let tombstones = rewriter.workspace.tombstones()?;
        let remains = self.0.par_iter().map(|(blob, pieces)| {
            let mut remains = Remains::default();
            for piece in pieces {
                for file in piece.files.iter().filter(|file| is_retained(file)) {
                    if remains.readings.iter().all(|it| it.profile != file.profile) {
                        let earlier = tombstones.reading(*blob, &file.profile);
                        remains
                            .readings
                            .push(rewriter.reading(piece, file, earlier)?);
                    }
                }
            }
            Ok((*blob, remains))
        });
        let mut all: BTreeMap<_, _> = remains.collect::<Result<_>>()?;
        for blob in self.blobs() {
            all.entry(blob).or_default();
        }
        Ok(all)
    }
}

/// Stores the remains of the graves and of these documents, and gives their tombstones.
pub(super) fn bury(
    workspace: &Workspace,
    reach: &Reach<'_>,
    documents: &BTreeMap<Digest, Option<Vec<u8>>>,
    erasure: AssertionId,
) -> Result<BTreeMap<Digest, Remains>> {
    let batch = workspace.blobs().batch()?;
    let mut all = Graves::of(reach).dig(&Rewriter {
        workspace,
        evidence: &workspace.evidence(),
        sought: &reach.sought,
        batch: &batch,
        erasure,
    })?;
    for (blob, redacted) in documents {
        let stored = redacted
            .as_ref()
            .map(|it| batch.put_bytes(it))
            .transpose()?;
        all.entry(*blob).or_default().redacted = stored.map(|it| it.digest);
    }
    batch.commit().map(|()| all)
}

pub(super) fn rows(all: &BTreeMap<Digest, Remains>, erasure_id: AssertionId) -> Vec<Tombstone> {
    let row = |(blob, remains): (&Digest, &Remains)| Tombstone {
        blob: *blob,
        erasure_id,
        remains: canonical::to_string(remains),
    };
    all.iter().map(row).collect()
}
