//! Signing a candidate into the registry.

#![warn(missing_docs)]

use std::collections::BTreeMap;

use menba_closure::graph::Graph;
use menba_closure::search_withdrawn;
use menba_model::vocabulary::AuthorityRole;
use menba_model::{CandidateId, Code, Digest, Error, Id, ReleaseName, Result};
use menba_workspace::history::authority::Authority;
use menba_workspace::history::blockers::withdrawal_findings;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::{Workspace, signing_key};
use serde::Serialize;

use crate::check::candidate_id;
use crate::frozen::{Frozen, Shelf, claim_on, frozen, frozen_as};
use crate::manifest::ManifestRows;
use crate::pinned::require_pinned_ledger;
use crate::registry::Entry;

/// An accepted entry of the registry.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Approval {
    /// The entry's id.
    pub id: Id,
    /// The version that is approved.
    pub release: ReleaseName,
    /// The candidate that is approved.
    pub candidate: CandidateId,
    /// The member's name.
    pub approver: String,
    /// The fingerprint of the approver's key.
    pub key: String,
    /// The approval is void once this epoch ends.
    pub epoch: u64,
    /// The digest of the `manifest.json` that would be published.
    pub manifest: Digest,
}

/// Signs a publishable candidate into the registry as this version, with the user's key.
pub fn approve(
    workspace: &Workspace,
    release: &ReleaseName,
    candidate: CandidateId,
) -> Result<Approval> {
    let _pin = workspace.pin()?;
    require_pinned_ledger(workspace)?;
    let frozen = frozen(workspace, candidate)?;
    let project = workspace.pipeline()?.project;
    if (frozen.name(), &frozen.graph().project) != (release.name(), &project) {
        let (name, of) = (frozen.name(), &frozen.graph().project);
        let message = format!("{candidate} is a candidate of `{name}` in the project `{of}`");
        return Err(Error::refused(Code::WrongRelease, message)
            .with_hint(format!("`menba check {}` prints the id", release.name())));
    }
    frozen.sealed()?;
    let key = signing_key(workspace.settings())?;
    let shelf = Shelf::new(workspace.blobs())?;
    let signature = Entry::store_manifests(release, &frozen, &key, &shelf)?;
    let rows = ManifestRows::new(&frozen, &shelf)?;
    shelf.commit()?;
    workspace.ledger().write(|tx| {
        let authority = Authority::current(tx)?;
        let approver = authority.require(&key.public_key(), AuthorityRole::Approver)?;
        require_not_withdrawn(workspace, frozen.graph())?;
        require_no_withdrawn_content(workspace, &frozen)?;
        if let Some(claim) = tx.first(claim_on(&project, release))? {
            require_same_runs(release, &frozen_as(workspace, &claim)?, frozen.graph())?;
        }
        let entry = Entry::of(release, &frozen, &authority, approver.key, signature)?;
        let row = entry.sign(&key)?;
        rows.ensure(tx, &entry)?;
        tx.ensure(&row)?;
        Ok(Approval {
            id: row.id,
            release: release.clone(),
            candidate,
            approver: approver.name.clone(),
            key: row.approver,
            epoch: authority.epoch,
            manifest: entry.signed.manifest,
        })
    })
}

/// Inside a transaction the answer cannot change, since a withdrawal is a write.
pub(crate) fn require_not_withdrawn(workspace: &Workspace, graph: &Graph) -> Result<()> {
    match withdrawal_findings(workspace, graph)?.into_iter().next() {
        Some(finding) => Err(refusal(Code::Withdrawn, "it reads withdrawn data", finding)),
        None => Ok(()),
    }
}

/// Searches a candidate again, if the withdrawals are not those under which it was checked.
pub(crate) fn require_no_withdrawn_content(workspace: &Workspace, frozen: &Frozen) -> Result<()> {
    let graph = frozen.graph();
    let withdrawals = Withdrawals::of_graph(workspace, graph)?;
    if candidate_id(frozen.contents.graph, &[], &withdrawals) == frozen.id() {
        return Ok(());
    }
    let mut findings = withdrawals.copies(graph, &workspace.evidence())?;
    let values = withdrawals.values()?;
    if !values.is_empty() {
        findings.extend(search_withdrawn(
            graph,
            &frozen.bundle(workspace)?,
            &values,
        )?);
    }
    match findings.into_iter().next() {
        Some(finding) => Err(refusal(Code::Withdrawn, "it holds withdrawn data", finding)),
        None => Ok(()),
    }
}

pub(crate) fn refusal(code: Code, what: &str, finding: menba_closure::Finding) -> Error {
    let file = finding.file.map(|name| format!("`{name}`: "));
    let message = format!("{what}: {}{}", file.unwrap_or_default(), finding.cause);
    Error::refused(code, message).with_hint(finding.cure)
}

pub(crate) fn require_same_runs(
    release: &ReleaseName,
    published: &Frozen,
    graph: &Graph,
) -> Result<()> {
    require_same(release, published.graph() == graph)
}

pub(crate) fn require_same_bytes(
    release: &ReleaseName,
    published: &Frozen,
    graph: &Graph,
) -> Result<()> {
    fn digests(graph: &Graph) -> BTreeMap<&String, Digest> {
        graph.files.iter().map(|it| (&it.name, it.sha256)).collect()
    }
    require_same(release, digests(published.graph()) == digests(graph))
}

fn require_same(release: &ReleaseName, is_same: bool) -> Result<()> {
    if is_same {
        return Ok(());
    }
    let message = format!("`{release}` is already published, with other content");
    Err(Error::refused(Code::VersionTaken, message)
        .with_hint("a published version never changes: choose a new one"))
}
