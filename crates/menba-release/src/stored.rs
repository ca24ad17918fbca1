//! The blobs that candidates, approvals and releases need.

use menba_closure::graph::{BlobKind, BlobRef};
use menba_model::rows::{PublishedRelease, RegistryEntry};
use menba_model::{Digest, Error, Result};
use menba_store::Select;
use menba_workspace::Workspace;

use crate::frozen::{Contents, Frozen, SignedManifest, parse};
use crate::registry::Entry;

impl Frozen {
    /// Every blob that it needs, but the one that its row names.
    pub fn blobs(&self) -> Vec<BlobRef<'_>> {
        let Contents {
            format: _,
            graph,
            report,
            sealed,
            privacy: _,
            passed: _,
        } = &self.contents;
        let sealed = sealed.iter().flat_map(|sealed| sealed.blobs());
        let mut blobs = self.graph().blobs();
        blobs.extend(BlobKind::Document.of("graph and report", [*graph, *report]));
        blobs.extend(BlobKind::Bundled.of(self.name(), sealed));
        blobs
    }
}

/// The `manifest.json` of every approval.
pub fn approved_manifests(workspace: &Workspace) -> Result<Vec<Digest>> {
    let rows = workspace.ledger().select(Select::<RegistryEntry>::all())?;
    rows.iter()
        .map(|row| Ok(Entry::read(row)?.signed.manifest))
        .collect()
}

/// For each approval and each release: its name, and its manifests and signature if it is sound.
pub fn signed_blobs(workspace: &Workspace) -> Result<Vec<(String, Result<Vec<Digest>>)>> {
    // Releases first, since the approval of each was recorded before it.
    let releases = workspace
        .ledger()
        .select(Select::<PublishedRelease>::all())?;
    let mut approved = std::collections::HashSet::new();
    let mut found = Vec::new();
    for row in workspace.ledger().select(Select::<RegistryEntry>::all())? {
        let blobs = Entry::read(&row).map(|entry| {
            let SignedManifest {
                manifest,
                signature,
            } = entry.signed;
            approved.insert((
                entry.release.to_string(),
                entry.candidate,
                manifest,
                signature,
            ));
            vec![entry.audit_manifest, manifest, signature]
        });
        found.push((
            format!("the approval of `{}@{}`", row.name, row.version),
            blobs,
        ));
    }
    for row in releases {
        let name = format!("{}@{}", row.name, row.version);
        let blobs = parse("its row", row.details.as_bytes()).and_then(|signed| {
            let SignedManifest {
                manifest,
                signature,
            } = signed;
            match approved.contains(&(name.clone(), row.candidate_id, manifest, signature)) {
                true => Ok(vec![manifest, signature]),
                false => Err(Error::integrity(
                    "no approval is for this candidate and manifest",
                )),
            }
        });
        found.push((format!("the release `{name}`"), blobs));
    }
    Ok(found)
}
