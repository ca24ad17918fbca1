//! The private audit of a published release.

use std::path::Path;

use menba_model::rows::PublishedRelease;
use menba_model::{CandidateId, Error, ReleaseName, Result};
use menba_store::Select;
use menba_workspace::Workspace;
use rayon::prelude::*;

use crate::frozen::{Shelf, name_of, published};
use crate::stage::{Stage, is_free, taken};

/// Writes a new folder that `verify --audit` checks against the release's bundle.
///
/// It holds restricted records, so only its owner may read it.
pub fn export_audit(workspace: &Workspace, release: &ReleaseName, out: &Path) -> Result<()> {
    let frozen = published(workspace, release)?;
    let tombstones = workspace.tombstones()?;
    // An auditor computes the roots again, over every byte of the graph and of the bundle.
    for blob in frozen
        .sealed()?
        .blobs()
        .into_iter()
        .chain([frozen.graph_blob()])
    {
        tombstones.require_kept(blob, format_args!("some of `{release}`"))?;
    }
    if !is_free(out)? {
        return Err(taken(out));
    }
    let files = menba_closure::audit_parts(
        frozen.graph(),
        &workspace.evidence(),
        frozen.sealed()?,
        &Shelf::new(workspace.blobs())?,
        &release.to_string(),
    )?;
    let stage = Stage::beside(out, 0o700)?;
    let files = files.par_iter();
    files.try_for_each(|(path, bytes)| stage.write(path, bytes).map(drop))?;
    stage.finish()?.then_some(()).ok_or_else(|| taken(out))
}

/// The one version as which a candidate was published.
pub fn release_of(workspace: &Workspace, candidate: CandidateId) -> Result<ReleaseName> {
    let select = Select::all().eq(PublishedRelease::CANDIDATE_ID, candidate);
    match workspace.ledger().select(select)?.as_slice() {
        [claim] => name_of(claim),
        claims => {
            let message = format!("{candidate} is published as {} versions", claims.len());
            Err(Error::not_found(message).with_hint("name one with `--release NAME@VERSION`"))
        }
    }
}
