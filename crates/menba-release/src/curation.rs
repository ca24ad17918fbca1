//! A curation release takes the same gate, and claims a row of its own in place of a folder.

use menba_closure::Finding;
use menba_closure::graph::Graph;
use menba_model::rows::PublicationAuthorization;
use menba_model::{Code, Error, ReleaseName, Result};
use menba_store::Tx;
use menba_workspace::Workspace;
use menba_workspace::history::authority::Authority;

use crate::approve::{approve, require_not_withdrawn};
use crate::check::{STORED_ITEMS, check_cut};
use crate::claim::{Grounds, authorize};
use crate::publish::approved;
use crate::{Checked, Compatibility};

/// Its name in the registry, which no release of `menba.yaml` can have.
pub fn curation_gate_name(release: &ReleaseName) -> String {
    format!("curation:{}", release.name())
}

/// Checks and approves the candidate, then calls `claim` in the transaction that authorizes it.
pub fn authorize_curation<T>(
    workspace: &Workspace,
    release: &ReleaseName,
    graph: &Graph,
    findings: Vec<Finding>,
    claim: impl FnOnce(&mut Tx<'_>, &PublicationAuthorization) -> Result<T>,
) -> Result<T> {
    let name = curation_gate_name(release);
    let checked = check_cut(workspace, &name, graph, findings, STORED_ITEMS)?;
    if !checked.publishable {
        return Err(blocked(release, &checked));
    }
    let registered = ReleaseName::new(&name, release.version())?;
    approve(workspace, &registered, checked.candidate)?;
    let (entry, _) = approved(workspace, &registered, graph, &[])?;
    let grounds = Grounds {
        key: entry.approver.fingerprint(),
        compatibility: Compatibility::evaluate(None, graph, &workspace.evidence())?,
    };
    workspace.ledger().write(|tx| {
        entry.require_current(&Authority::current(tx)?)?;
        require_not_withdrawn(workspace, graph)?;
        let authorization = authorize(tx, &entry, &grounds)?;
        claim(tx, &authorization)
    })
}

fn blocked(release: &ReleaseName, checked: &Checked) -> Error {
    let (mut message, mut cures) = (
        format!("the curation release `{release}` is blocked"),
        Vec::new(),
    );
    for (set, blocking) in &checked.blocking {
        for item in &blocking.items {
            message += &format!("\n  {set}: {}", item.cause);
            cures.push(item.cure.as_str());
        }
    }
    cures.dedup();
    Error::refused(Code::Blocked, message).with_hint(cures.join("\n"))
}
