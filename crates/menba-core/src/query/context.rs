//! Fields in `context`, which depend on every record of an input and cite none.

use menba_closure::graph::{Link, Run};
use menba_model::Result;
use menba_records::RecordSet;
use serde::Serialize;

use crate::query::View;
use crate::query::walk::{Reached, add_new};

/// Fields of a record that also depend on all of `file`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DependsOnAll {
    /// The fields in `context`.
    pub fields: Vec<String>,
    /// The input that they depend on.
    pub file: String,
}

/// Fields of every record of `file` that the records in question may change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Influence {
    /// The step that writes them.
    pub step: String,
    /// The output that has them.
    pub file: String,
    /// The fields in `context`.
    pub fields: Vec<String>,
}

impl View {
    pub(super) fn context_of(&self, link: &Link) -> Result<Option<DependsOnAll>> {
        let file = &self.file_by_id(link.input)?.name;
        Ok((!link.context.is_empty()).then(|| DependsOnAll {
            fields: link.context.clone(),
            file: file.clone(),
        }))
    }

    /// The context fields that some of the `reached` records were given to.
    pub(super) fn influences(&self, reached: &Reached) -> Result<Vec<Influence>> {
        let mut influences = Vec::new();
        for (run, link) in self.context_links() {
            if self.feeds(run, link, reached)? {
                let influence = Influence {
                    step: run.step.clone(),
                    file: self.file_by_id(link.output)?.name.clone(),
                    fields: link.context.clone(),
                };
                add_new(&mut influences, [influence]);
            }
        }
        Ok(influences)
    }

    /// As [`Self::forward`], and on through every record that has a field in `context`.
    pub(super) fn forward_in_context(&self, mut reached: Reached) -> Result<Reached> {
        reached = self.forward(reached)?;
        for (run, link) in self.context_links() {
            if self.feeds(run, link, &reached)? {
                let all = RecordSet::all(self.file_by_id(link.output)?.records);
                reached.insert(link.output, all);
                reached = self.forward(reached)?;
            }
        }
        Ok(reached)
    }

    /// In dependency order.
    fn context_links(&self) -> impl Iterator<Item = (&Run, &Link)> {
        let runs = self.graph().runs.iter();
        let links = runs.flat_map(|run| run.account.links.iter().map(move |link| (run, link)));
        links.filter(|(_, link)| !link.context.is_empty())
    }

    fn feeds(&self, run: &Run, link: &Link, reached: &Reached) -> Result<bool> {
        let given = reached.get(&link.input);
        let given = given.map(|rows| self.given(run, link.input, rows));
        Ok(given.transpose()?.is_some_and(|rows| !rows.is_empty()))
    }
}
