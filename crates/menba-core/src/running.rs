//! `run`, with the takedowns that come before and after it.

use menba_model::Result;
use menba_run::{RunOptions, RunReport};
use menba_workspace::{Event, Observer, Workspace};

use crate::takedown::{erase_returned, honour_notices};

pub(crate) fn run(
    workspace: &Workspace,
    options: &RunOptions,
    observer: &dyn Observer,
) -> Result<RunReport> {
    honour_notices(workspace, observer)?;
    let before = workspace.last_selection_digest()?;
    let report = menba_run::run(workspace, options, observer);
    // Also after a failure, which has captured the sources all the same.
    match erase_returned(workspace, before) {
        Ok(files) => files.iter().for_each(|file| {
            observer.event(Event::Warning {
                message: &format!(
                    "`{file}` has erased records again; the ledger keeps it without them"
                ),
                hint: Some("remove them from the file"),
            });
        }),
        Err(error) => observer.event(Event::Warning {
            message: &format!("the ledger may hold erased records again: {error}"),
            hint: Some("run `menba erase`"),
        }),
    }
    report
}
