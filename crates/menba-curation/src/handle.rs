//! The handle on which the protocol is called.

#![warn(missing_docs)]

use menba_store::Ledger;
use menba_workspace::Workspace;

/// The corrections of one project.
pub struct Curation<'a> {
    pub(crate) workspace: &'a Workspace,
    /// The project's name, which is also that of its event stream.
    pub(crate) name: String,
    /// The revision that the caller has read.
    pub(crate) read: Option<u64>,
}

impl<'a> Curation<'a> {
    /// The corrections of the project `name`.
    pub fn of(workspace: &'a Workspace, name: &str) -> Self {
        let name = name.into();
        let read = None;
        Self {
            workspace,
            name,
            read,
        }
    }

    /// Refuses, with `stale_revision`, to show or move a proposal whose latest revision is another.
    #[must_use]
    pub fn at_revision(self, read: Option<u64>) -> Self {
        Self { read, ..self }
    }

    pub(crate) fn ledger(&self) -> &'a Ledger {
        self.workspace.ledger()
    }
}
