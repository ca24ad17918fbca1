//! The ledger's copy of an imported bundle.

use menba_closure::{Bundle, graph};
use menba_model::Result;

use crate::Workspace;

/// The ledger's copy of the bundle that a source was imported from.
pub fn imported_bundle(workspace: &Workspace, source: &graph::Source) -> Result<Bundle> {
    let files = source.import.iter().flat_map(|import| &import.files);
    let (blobs, tombstones) = (workspace.blobs(), workspace.tombstones()?);
    let parts =
        files.map(|(path, digest)| Ok((path.clone(), tombstones.open(blobs, *digest, path)?)));
    Bundle::from_parts(parts.collect::<Result<_>>()?)
}
