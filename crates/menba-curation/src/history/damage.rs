//! Checks the stored corrections against themselves.

use menba_model::rows::CurationEvent;
use menba_model::{Error, ErrorKind, Page, Result};
use menba_store::Select;
use menba_workspace::Workspace;

use crate::Curation;
use crate::history::replay::{recorded, require_parity};

impl Curation<'_> {
    /// The damage in the event chain, the live state and the releases.
    fn problems(&self) -> Result<Vec<Error>> {
        let live = || {
            let applied = self.applied(&mut self.ledger())?;
            require_parity(
                &self.replay(&applied)?,
                &recorded(&mut self.ledger(), &applied)?,
            )
        };
        let mut results = vec![self.log(Page::ALL).map(drop), live()];
        for release in self.ledger().select(self.releases())? {
            results.push(self.rebuild(&release).map(drop));
        }
        let problems = results.into_iter().filter_map(Result::err);
        problems
            .map(|error| {
                if error.kind() == ErrorKind::Integrity {
                    Ok(error)
                } else {
                    Err(error)
                }
            })
            .collect()
    }
}

/// The damage to the corrections of every project in the ledger.
pub fn problems(project: &Workspace) -> Result<Vec<Error>> {
    let first = Select::all().eq(CurationEvent::SEQUENCE, 1_u64);
    let mut problems = Vec::new();
    for event in project.ledger().select(first)? {
        problems.extend(Curation::of(project, &event.stream).problems()?);
    }
    Ok(problems)
}
