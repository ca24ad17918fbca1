//! Compare and publish.

#![warn(missing_docs)]

use std::path::Path;

use menba_closure::graph::Graph;
use menba_closure::{BundleFormat, Finding, MANIFEST, PrivacyNotes, SIGNATURE};
use menba_model::rows::{PublicationAuthorization, PublishedRelease, RegistryEntry};
use menba_model::{CandidateId, Code, Digest, Error, ExplainedLimitation, ReleaseName, Result};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::authority::Authority;
use rayon::prelude::*;
use serde::Serialize;

use crate::approve::{
    approve, refusal, require_no_withdrawn_content, require_not_withdrawn, require_same_bytes,
    require_same_runs,
};
use crate::check::{STORED_ITEMS, check_cut};
use crate::claim::{Grounds, claim};
use crate::frozen::{
    Frozen, SignedManifest, claim_on, frozen, frozen_as, name_of, parse, versions_of,
};
use crate::registry::Entry;
use crate::stage::{Stage, is_free, sweep_beside, taken};
use crate::{Checked, Compatibility};

/// A published release.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Publication {
    /// Its name and version.
    pub release: ReleaseName,
    /// The candidate that it was.
    pub candidate: CandidateId,
    /// What this call did.
    pub status: PublicationStatus,
    /// The digest of `manifest.json`.
    pub manifest: Digest,
    /// The fingerprint of the key that signed it.
    pub key: String,
    /// What evidence shows, and what could not be searched.
    pub privacy: PrivacyNotes,
    /// What it has lost since the last version.
    pub compatibility: Compatibility,
    /// What the release says that it does not prove.
    pub limitations: Vec<ExplainedLimitation>,
}

menba_model::vocabulary! {
    #[non_exhaustive]
    PublicationStatus {
        /// This call claimed the version and wrote the folder.
        Published = "published",
        /// The version was claimed before, and this call wrote the folder.
        Completed = "completed",
        /// The folder already held this release.
        Confirmed = "confirmed",
    }
}

/// What came of checking, approving and publishing in one go.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Attempt {
    /// It passed, and is published.
    Published(Publication),
    /// It did not pass.
    Blocked(Checked),
}

/// Checks and approves, unless the version is published already, and then publishes.
pub fn approve_and_publish_cut(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
    graph: &Graph,
    findings: &[Finding],
) -> Result<Attempt> {
    if workspace
        .ledger()
        .count(claim_on(&graph.project, release))?
        == 0
    {
        let checked = check_cut(
            workspace,
            release.name(),
            graph,
            findings.to_vec(),
            STORED_ITEMS,
        )?;
        if !checked.publishable {
            return Ok(Attempt::Blocked(checked));
        }
        approve(workspace, release, checked.candidate)?;
    }
    publish_cut(workspace, release, out, graph, findings).map(Attempt::Published)
}

/// Publishes the approved candidate of this graph into the new folder `out`.
pub fn publish_cut(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
    graph: &Graph,
    findings: &[Finding],
) -> Result<Publication> {
    sweep_beside(out)?;
    // A round is lost only to another publication, so someone always gets on.
    loop {
        // Looked at first: a rival's folder appears after its claim.
        let free = is_free(out)?;
        if let Some(claim) = workspace
            .ledger()
            .first(claim_on(&graph.project, release))?
        {
            return repeat(workspace, &claim, out, graph, findings);
        }
        let (entry, frozen) = approved(workspace, release, graph, findings)?;
        if !free {
            return Err(taken(out));
        }
        let last = workspace
            .ledger()
            .first(versions_of(&graph.project, release.name()))?;
        let grounds = Grounds {
            key: entry.approver.fingerprint(),
            compatibility: compatibility(workspace, last.as_ref(), graph)?,
        };
        let stage = stage(workspace, &frozen, entry.signed, out)?;
        if let Some(claim) = claim(workspace, graph, &entry, &grounds, last.as_ref())? {
            // The folder comes last, so that a command which fails has left none.
            let done = publication(workspace, &claim, &frozen, PublicationStatus::Published)?;
            return reveal(workspace, stage, release, entry.signed, out).map(|()| done);
        }
    }
}

/// The registry's standing entry for exactly these runs, verified afresh.
pub fn approved(
    workspace: &Workspace,
    release: &ReleaseName,
    graph: &Graph,
    findings: &[Finding],
) -> Result<(Entry, Frozen)> {
    let select = Select::all()
        .eq(RegistryEntry::PROJECT, graph.project.as_str())
        .eq(RegistryEntry::NAME, release.name())
        .eq(RegistryEntry::VERSION, release.version())
        .descending(RegistryEntry::AUTHORITY_EPOCH);
    let rows = workspace.ledger().select(select)?;
    let name = release.name();
    let cure = format!(
        "run `menba check {name}` and `menba approve {release} --candidate ID`, or add `--approve`"
    );
    if rows.is_empty() {
        let message = format!("`{release}` is not approved");
        return Err(Error::refused(Code::NotApproved, message).with_hint(cure));
    }
    let authority = Authority::load(workspace)?;
    let entries = rows.iter().map(Entry::read).collect::<Result<Vec<_>>>()?;
    if (entries.iter()).all(|entry| entry.require_current(&authority).is_err()) {
        entries[0].require_current(&authority)?;
    }
    require_no_findings(workspace, graph, findings)?;
    let mut void = None;
    for entry in entries {
        let frozen = frozen(workspace, entry.candidate)?;
        if frozen.graph() != graph {
            continue;
        }
        if let Err(refusal) = entry.require_current(&authority) {
            void.get_or_insert(refusal);
            continue;
        }
        entry.verify(release, &frozen, &authority, workspace.blobs())?;
        return Ok((entry, frozen));
    }
    Err(void.unwrap_or_else(|| {
        let message =
            format!("the runs or the release have changed since `{release}` was approved");
        Error::refused(Code::Drift, message).with_hint(cure)
    }))
}

fn require_no_findings(workspace: &Workspace, graph: &Graph, findings: &[Finding]) -> Result<()> {
    let Some(finding) = findings.first() else {
        return Ok(());
    };
    require_not_withdrawn(workspace, graph)?;
    let what = "the project has changed since it was approved";
    Err(refusal(Code::Drift, what, finding.clone()))
}

/// The claim stands whatever became of its approver, but withdrawn data gets no new copy.
fn repeat(
    workspace: &Workspace,
    claim: &PublishedRelease,
    out: &Path,
    graph: &Graph,
    findings: &[Finding],
) -> Result<Publication> {
    let (release, frozen) = (name_of(claim)?, frozen_as(workspace, claim)?);
    let signed = parse("a published release", claim.details.as_bytes())?;
    if frozen.bundle(workspace)?.format() == BundleFormat::CURRENT {
        require_same_runs(&release, &frozen, graph)?;
        require_no_findings(workspace, graph, findings)?;
    } else {
        // This menba cuts another graph from the same runs, and may find them stale.
        require_same_bytes(&release, &frozen, graph)?;
        require_not_withdrawn(workspace, frozen.graph())?;
    }
    if is_free(out)? {
        require_no_withdrawn_content(workspace, &frozen)?;
        let done = publication(workspace, claim, &frozen, PublicationStatus::Completed)?;
        let stage = stage(workspace, &frozen, signed, out)?;
        reveal(workspace, stage, &release, signed, out).map(|()| done)
    } else if holds(out, signed) {
        publication(workspace, claim, &frozen, PublicationStatus::Confirmed)
    } else {
        Err(taken(out))
    }
}

fn compatibility(
    workspace: &Workspace,
    last: Option<&PublishedRelease>,
    next: &Graph,
) -> Result<Compatibility> {
    let Some(last) = last else {
        return Compatibility::evaluate(None, next, &workspace.evidence());
    };
    let (name, previous) = (name_of(last)?, frozen_as(workspace, last)?);
    Compatibility::evaluate(Some((name, previous.graph())), next, &workspace.evidence())
}

/// Writes all but the signature, so that what a crash leaves behind does not verify.
fn stage(
    workspace: &Workspace,
    frozen: &Frozen,
    signed: SignedManifest,
    out: &Path,
) -> Result<Stage> {
    let stage = Stage::beside(out, 0o777)?;
    let files = frozen.listing(signed)?.into_par_iter();
    files
        .filter(|(path, _)| *path != SIGNATURE)
        .try_for_each(|(path, digest)| copy(workspace, &stage, path, digest))?;
    Ok(stage)
}

fn copy(workspace: &Workspace, stage: &Stage, path: &str, digest: Digest) -> Result<()> {
    if stage.write(path, &workspace.blobs().open(digest)?)? == digest {
        return Ok(());
    }
    let message = format!("the ledger's copy of `{path}` is damaged");
    Err(Error::integrity(message).with_hint("`menba fsck` lists the damage"))
}

fn reveal(
    workspace: &Workspace,
    stage: Stage,
    release: &ReleaseName,
    signed: SignedManifest,
    out: &Path,
) -> Result<()> {
    let finish = || {
        copy(workspace, &stage, SIGNATURE, signed.signature)?;
        // A rival that publishes the same release into the same folder does no harm.
        let in_place = stage.finish()? || holds(out, signed);
        in_place.then_some(()).ok_or_else(|| taken(out))
    };
    finish().map_err(|error| {
        error
            .at(format_args!(
                "`{release}` is published, but its folder is not written"
            ))
            .with_hint("repeat the command, if need be with another `--out`")
    })
}

fn publication(
    workspace: &Workspace,
    claim: &PublishedRelease,
    frozen: &Frozen,
    status: PublicationStatus,
) -> Result<Publication> {
    let select = Select::all().eq(PublicationAuthorization::ID, claim.authorization_id);
    let details = workspace.ledger().first(select)?.map(|row| row.details);
    let grounds: Grounds = parse("an authorization", details.unwrap_or_default().as_bytes())?;
    let signed: SignedManifest = parse("a published release", claim.details.as_bytes())?;
    Ok(Publication {
        release: name_of(claim)?,
        candidate: claim.candidate_id,
        status,
        manifest: signed.manifest,
        key: grounds.key,
        privacy: frozen.contents.privacy.clone(),
        compatibility: grounds.compatibility,
        limitations: ExplainedLimitation::all_of(&frozen.report().limitations),
    })
}

/// Whether a folder is this very bundle, whole.
fn holds(folder: &Path, signed: SignedManifest) -> bool {
    let is = |name: &str, digest: Digest| {
        std::fs::read(folder.join(name)).is_ok_and(|bytes| Digest::of(&bytes) == digest)
    };
    is(MANIFEST, signed.manifest)
        && is(SIGNATURE, signed.signature)
        && menba_closure::verify(folder, None).is_ok_and(|verdict| verdict.valid)
}
