//! Releases that their publishers have taken back.

#![warn(missing_docs)]

use menba_model::rows::ProvenanceAssertion;
use menba_model::vocabulary::{AuthorityRole, Channel};
use menba_model::{AssertionId, Code, Error, ReleaseName, Result};
use serde::{Deserialize, Serialize};

use crate::history::assertions::{acts, declared_row};
use crate::history::authority::Authority;
use crate::history::recording::{now, parse_column};
use crate::{Workspace, signing_key};

/// The kind of a retraction's assertion.
pub const KIND: &str = "retraction";

#[derive(Serialize, Deserialize)]
struct Act {
    release: ReleaseName,
    made: String,
}

/// The act that took a release back.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Retraction {
    /// Its id.
    pub id: AssertionId,
    /// The release.
    pub release: ReleaseName,
    /// Why. It stays private.
    pub reason: String,
    /// When it was made.
    pub made: String,
}

fn read(row: ProvenanceAssertion) -> Result<Retraction> {
    let Act { release, made } = parse_column(row.id.into(), &row.payload)?;
    Ok(Retraction {
        id: row.id,
        release,
        reason: row.reason,
        made,
    })
}

/// A project's retractions, in no order.
pub fn retractions(workspace: &Workspace, project: &str) -> Result<Vec<Retraction>> {
    let rows = acts(workspace.ledger(), project, KIND)?;
    rows.into_iter().map(read).collect()
}

/// The retraction of one release, if there is one.
pub fn retraction_of(
    workspace: &Workspace,
    project: &str,
    release: &ReleaseName,
) -> Result<Option<Retraction>> {
    let mut all = retractions(workspace, project)?.into_iter();
    Ok(all.find(|retraction| retraction.release == *release))
}

/// Records that a published release is taken back. Only an approver may. A repeat adds nothing.
pub fn retract(
    workspace: &Workspace,
    project: &str,
    release: &ReleaseName,
    reason: &str,
) -> Result<Retraction> {
    if reason.trim().is_empty() {
        return Err(Error::input(Code::EmptyReason, "the reason is empty")
            .with_hint("say why, with `--reason`"));
    }
    let key = signing_key(workspace.settings())?.public_key();
    let act = Act {
        release: release.clone(),
        made: now(),
    };
    let row = ProvenanceAssertion {
        id: AssertionId::fresh(),
        author: Some(key.fingerprint()),
        channel: Channel::Interactive,
        ..declared_row(project, KIND, reason, &act)
    };
    workspace.ledger().write(|tx| {
        Authority::current(tx)?.require(&key, AuthorityRole::Approver)?;
        match retraction_of(workspace, project, release)? {
            Some(earlier) => Ok(earlier),
            None => tx.insert(&row).and_then(|()| read(row.clone())),
        }
    })
}
