//! The ledger that a pipeline pins.

use menba_model::{Code, Error, Result};
use menba_workspace::Workspace;

/// Refuses any ledger but the one that the pipeline's `ledger` names.
pub fn require_pinned_ledger(workspace: &Workspace) -> Result<()> {
    let ours = workspace.ledger().id();
    match workspace.pipeline()?.ledger {
        Some(pinned) if pinned != ours => Err(Error::refused(
            Code::WrongLedger,
            format!("`menba.yaml` pins the ledger {pinned}, and this is the ledger {ours}"),
        )
        .with_hint("point MENBA_LEDGER at the pinned ledger, or restore it into `.menba/`")),
        _ => Ok(()),
    }
}
