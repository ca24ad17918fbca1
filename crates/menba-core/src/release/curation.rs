//! A curation release takes the same gate, and claims a row of its own in place of a folder.

use menba_closure::Finding;
use menba_closure::graph::Graph;
use menba_model::rows::PublicationAuthorization;
use menba_model::{Code, Error, Result};
use menba_store::Tx;

use super::check::STORED_ITEMS;
use super::claim::{Grounds, authorize};
use super::{Checked, Compatibility, ReleaseName};
use crate::{Authority, Project};

/// Its name in the registry, which no release of `menba.yaml` can have.
pub(crate) fn curation_gate_name(release: &ReleaseName) -> String {
    format!("curation:{}", release.name())
}

impl Project {
    /// Checks and approves the candidate, then calls `claim` in the transaction that authorizes it.
    pub(crate) fn authorize_curation<T>(
        &self,
        release: &ReleaseName,
        graph: &Graph,
        findings: Vec<Finding>,
        claim: impl FnOnce(&mut Tx<'_>, &PublicationAuthorization) -> Result<T>,
    ) -> Result<T> {
        let name = curation_gate_name(release);
        let checked = self.check_cut(&name, graph, findings, STORED_ITEMS)?;
        if !checked.publishable {
            return Err(blocked(release, &checked));
        }
        let registered = format!("{name}@{}", release.version()).parse()?;
        self.approve(&registered, checked.candidate)?;
        let (entry, _) = self.approved(&registered, graph, &[])?;
        let grounds = Grounds {
            key: entry.approver.fingerprint(),
            compatibility: Compatibility::evaluate(None, graph, &self.evidence())?,
        };
        self.ledger().write(|tx| {
            entry.require_current(&Authority::current(tx)?)?;
            self.require_not_withdrawn(graph)?;
            let authorization = authorize(tx, &entry, &grounds)?;
            claim(tx, &authorization)
        })
    }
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
