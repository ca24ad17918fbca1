//! The transaction that publishes.

use menba_closure::graph::Graph;
use menba_model::rows::{PublicationAuthorization, PublishedRelease};
use menba_model::{Id, Result, canonical};
use menba_store::{Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::history::authority::Authority;
use serde::{Deserialize, Serialize};

use crate::Compatibility;
use crate::approve::{require_no_withdrawn_content, require_not_withdrawn};
use crate::check::{attestation_id, report_id};
use crate::frozen::{claim_on, versions_of};
use crate::registry::Entry;

/// The `details` of `publication_authorization`.
#[derive(Serialize, Deserialize)]
pub struct Grounds {
    /// The fingerprint of the approver's key.
    pub key: String,
    pub compatibility: Compatibility,
}

/// Claims the entry's version, if all still holds that another process could have changed.
///
/// `None` if a rival has published since `last`, which the release was compared with.
pub fn claim(
    workspace: &Workspace,
    graph: &Graph,
    entry: &Entry,
    grounds: &Grounds,
    last: Option<&PublishedRelease>,
) -> Result<Option<PublishedRelease>> {
    let (project, release) = (&graph.project, &entry.release);
    workspace.ledger().write(|tx| {
        if tx.first(versions_of(project, release.name()))?.as_ref() != last
            || tx.count(claim_on(project, release))? > 0
        {
            return Ok(None);
        }
        entry.require_current(&Authority::current(tx)?)?;
        require_not_withdrawn(workspace, graph)?;
        require_no_withdrawn_content(
            workspace,
            &crate::frozen::frozen(workspace, entry.candidate)?,
        )?;
        insert_claim(tx, project, entry, grounds).map(Some)
    })
}

/// The schema refuses an authorization whose report is not clean or whose attestation failed.
pub(crate) fn authorize(
    tx: &mut Tx<'_>,
    entry: &Entry,
    grounds: &Grounds,
) -> Result<PublicationAuthorization> {
    let approval = serde_json::json!({ "approver": entry.approver, "entry_root": entry.root() });
    let approval_root = canonical::inventory_root("menba-approvals-v1", [approval]);
    let authorization_root = canonical::root(
        "menba-publication-authorization-v1",
        &serde_json::json!({
            "manifest_id": entry.manifest_id(),
            "manifest_root": entry.audit_manifest,
            "candidate_id": entry.candidate,
            "private_audit_root": entry.private_root,
            "public_projection_root": entry.public_root,
            "report_id": report_id(entry.candidate),
            "report_root": entry.report,
            "attestation_id": attestation_id(entry.candidate),
            "compatibility": grounds.compatibility,
            "contract_root": entry.contract,
            "authority_epoch": entry.epoch,
            "authority_root": entry.authority,
            "approval_root": approval_root,
            "registry_entry_root": entry.root(),
        }),
    );
    let authorization = PublicationAuthorization {
        id: Id::derived("menba-authorization-id-v1", &authorization_root),
        manifest_id: entry.manifest_id(),
        manifest_root: entry.audit_manifest,
        candidate_id: entry.candidate,
        private_audit_root: entry.private_root,
        public_projection_root: entry.public_root,
        report_id: report_id(entry.candidate),
        report_root: entry.report,
        attestation_id: attestation_id(entry.candidate),
        contract_root: entry.contract,
        authority_epoch: entry.epoch,
        authority_root: entry.authority,
        approval_root,
        registry_entry_root: entry.root(),
        authorization_root,
        details: canonical::to_string(grounds),
    };
    tx.insert(&authorization)?;
    Ok(authorization)
}

fn insert_claim(
    tx: &mut Tx<'_>,
    project: &str,
    entry: &Entry,
    grounds: &Grounds,
) -> Result<PublishedRelease> {
    let authorization = authorize(tx, entry, grounds)?;
    let claim = PublishedRelease {
        project: project.into(),
        name: entry.release.name().into(),
        version: entry.release.version().into(),
        ordinal: tx.count(Select::<PublishedRelease>::all())?,
        candidate_id: entry.candidate,
        manifest_id: authorization.manifest_id,
        authorization_id: authorization.id,
        published: jiff::Timestamp::now().to_string(),
        details: canonical::to_string(&entry.signed),
    };
    tx.insert(&claim)?;
    Ok(claim)
}
