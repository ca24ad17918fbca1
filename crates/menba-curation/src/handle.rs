//! The handle on which the protocol is called.

#![warn(missing_docs)]

use menba_store::Ledger;
use menba_workspace::Workspace;

/// The corrections of one project.
pub struct Curation<'a> {
    pub(crate) workspace: &'a Workspace,
    /// The project's name, which is also that of its event stream.
    pub(crate) name: String,
}

impl<'a> Curation<'a> {
    /// The corrections of the project `name`.
    pub fn of(workspace: &'a Workspace, name: &str) -> Self {
        let name = name.into();
        Self { workspace, name }
    }

    pub(crate) fn ledger(&self) -> &'a Ledger {
        self.workspace.ledger()
    }
}
