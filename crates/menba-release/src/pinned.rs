//! The ledger that a pipeline pins.

use menba_closure::Finding;
use menba_model::vocabulary::BlockingSet;
use menba_model::{Code, Error, LedgerId, Result};
use menba_workspace::Workspace;

/// Blocks any ledger but the one that the pipeline's `ledger` names.
pub fn wrong_ledger(workspace: &Workspace, pinned: Option<LedgerId>) -> Option<Finding> {
    let ours = workspace.ledger().id();
    let pinned = pinned.filter(|pinned| *pinned != ours)?;
    Some(Finding::new(
        BlockingSet::CountOrRootDisagreements,
        format!("`menba.yaml` pins the ledger {pinned}, and this is the ledger {ours}"),
        "point MENBA_LEDGER at the pinned ledger, or restore it into `.menba/`",
    ))
}

pub fn require_pinned_ledger(workspace: &Workspace) -> Result<()> {
    match wrong_ledger(workspace, workspace.pipeline()?.ledger) {
        Some(it) => Err(Error::refused(Code::WrongLedger, it.cause).with_hint(it.cure)),
        None => Ok(()),
    }
}
