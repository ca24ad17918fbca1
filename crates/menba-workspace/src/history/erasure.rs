//! Erasures as the ledger records them, and what an erasure asks of those who keep text.

#![warn(missing_docs)]

use menba_closure::graph::File;
use menba_model::rows::ProvenanceAssertion;
use menba_model::{AssertionId, Result};
use serde::{Deserialize, Serialize};

use crate::Workspace;
use crate::history::assertions::acts;
use crate::history::recording::parse_column;
use crate::tombstones::ERASURE_KIND;

/// What stands in the place of erased text.
pub const MARK: &str = "[erased]";

/// The payload of an erasure. It holds nothing of the records.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ErasureAct {
    /// The withdrawals whose records it erased.
    pub withdrawals: Vec<AssertionId>,
    /// When it was made.
    pub made: String,
}

/// One erasure of a project's history.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ErasureEntry {
    /// Its id.
    pub id: AssertionId,
    /// What it erased, and when.
    #[serde(flatten)]
    pub act: ErasureAct,
}

/// A project's erasures, oldest first.
pub fn erasures(workspace: &Workspace, project: &str) -> Result<Vec<ErasureEntry>> {
    let entry = |row: ProvenanceAssertion| {
        let act = parse_column(row.id.into(), &row.payload)?;
        Ok(ErasureEntry { id: row.id, act })
    };
    let rows = acts(workspace.ledger(), project, ERASURE_KIND)?.into_iter();
    let mut entries: Vec<ErasureEntry> = rows.map(entry).collect::<Result<_>>()?;
    entries.sort_by(|a, b| a.act.made.cmp(&b.act.made));
    Ok(entries)
}

/// The first erasure of a withdrawal's records, if there is one.
pub fn erasure_of(
    workspace: &Workspace,
    project: &str,
    withdrawal: AssertionId,
) -> Result<Option<AssertionId>> {
    let mut all = erasures(workspace, project)?.into_iter();
    Ok(all
        .find(|it| it.act.withdrawals.contains(&withdrawal))
        .map(|it| it.id))
}

/// Knows what an erasure seeks.
pub trait Redactor: Sync {
    /// Whether the text holds a withdrawn key or value.
    fn holds(&self, text: &str) -> bool;

    /// Whether the record with this key, in the file or entity `owner`, is erased for good.
    fn is_erased(&self, owner: &str, key: &[String]) -> Result<bool>;

    /// Replaces each path of a file's parts that is an erased record's key with [`MARK`].
    fn redact_paths(&self, file: &mut File);

    /// Replaces a text that holds a withdrawn key or value with [`MARK`].
    fn redact(&self, text: &mut String) {
        if self.holds(text) {
            *text = MARK.into();
        }
    }

    /// Whether a key must go: it is an erased record's, or it holds a withdrawn value.
    fn takes(&self, owner: &str, key: &[String]) -> Result<bool> {
        Ok(self.holds(&key.join(" ")) || self.is_erased(owner, key)?)
    }
}
