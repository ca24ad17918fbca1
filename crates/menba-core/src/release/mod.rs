//! The gate: `check` freezes a candidate, `approve` signs it into the registry, and `publish`
//! claims its name and version and writes its bundle.
//!
//! 1. A candidate's id is a function of its private graph, so the same runs give the same one.
//! 2. The registry is the ledger's own. Nothing that a caller hands in can stand for an entry.
//! 3. The transaction that inserts `published_release` is the moment of publication. All that
//!    another process could change is checked again inside it.

mod approve;
mod audit;
mod check;
mod claim;
mod compatibility;
mod curation;
mod frozen;
mod manifest;
mod name;
mod publish;
mod registry;
mod stage;
mod stored;
#[cfg(test)]
mod tests;

use menba_model::{Code, Error, Result};

pub use approve::Approval;
pub use check::Checked;
pub use compatibility::{Compatibility, OutputChange};
pub(crate) use curation::curation_gate_name;
pub(crate) use frozen::Frozen;
pub(crate) use manifest::member_root;
pub use name::ReleaseName;
pub use publish::{Attempt, Publication, PublicationStatus};

use crate::Project;

pub(crate) fn require_format(found: &str, known: &str) -> Result<()> {
    if found == known {
        return Ok(());
    }
    let message = format!("the ledger holds `{found}`, and this menba reads `{known}`");
    Err(Error::input(Code::UnknownFormat, message).with_hint("upgrade menba"))
}

impl Project {
    /// Refuses any ledger but the one that the pipeline's `ledger` names.
    fn require_pinned_ledger(&self) -> Result<()> {
        let ours = self.ledger().id();
        match self.pipeline()?.ledger {
            Some(pinned) if pinned != ours => Err(Error::refused(
                Code::WrongLedger,
                format!("`menba.yaml` pins the ledger {pinned}, and this is the ledger {ours}"),
            )
            .with_hint("point MENBA_LEDGER at the pinned ledger, or restore it into `.menba/`")),
            _ => Ok(()),
        }
    }
}
