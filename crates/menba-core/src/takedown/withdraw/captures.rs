//! Completes a withdrawal from every capture that has its records: their duplicates, their
//! fingerprints, and the releases that read them.

use std::collections::HashSet;

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph};
use menba_model::{Code, ErrorKind, FileId, Result};
use menba_records::RecordSet;
use menba_workspace::Workspace;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::history::withdrawal::{Draft, source_name};

use crate::query::{Reached, known_duplicates};

/// The current selection, or a published release.
pub(super) struct Capture<'a> {
    pub release: Option<String>,
    pub graph: &'a Graph,
    pub taken: Reached,
    /// Those of `taken` that were not asked for.
    pub duplicates: Reached,
    pub was_read: bool,
    pub is_searched: bool,
}

impl<'a> Capture<'a> {
    pub fn new(release: Option<String>, graph: &'a Graph) -> Self {
        Self {
            release,
            graph,
            taken: Reached::new(),
            duplicates: Reached::new(),
            was_read: false,
            is_searched: true,
        }
    }

    /// What an old release lacks must not hold up a takedown.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        match work(self) {
            Err(error)
                if error.kind() == ErrorKind::Unavailable
                    || self.release.is_some()
                        && (error.kind() == ErrorKind::Integrity
                            || error.code() == Code::UnknownField) =>
            {
                self.is_searched = false;
                Ok(())
            }
            done => done,
        }
    }

    fn find(&mut self, only: &Withdrawals, evidence: &dyn Evidence) -> Result<()> {
        self.attempt(|capture| {
            for file in &capture.graph.files {
                let rows = only.all_in_file(capture.graph, file, evidence)?;
                if !rows.is_empty() {
                    capture.taken.insert(file.id, rows);
                }
            }
            capture.was_read = !only.findings(capture.graph, evidence)?.is_empty();
            Ok(())
        })
    }
}

fn in_order<'a, 'b>(
    graph: &'a Graph,
    rows: &'b Reached,
) -> impl Iterator<Item = (&'a File, &'b RecordSet)> {
    graph
        .files
        .iter()
        .filter_map(|file| Some((file, rows.get(&file.id)?)))
}

pub(super) struct Completion<'a> {
    pub workspace: &'a Workspace,
    pub evidence: &'a dyn Evidence,
    pub standing: &'a Withdrawals,
    pub draft: &'a mut Draft,
}

impl Completion<'_> {
    /// `known` has the rows of the first take in one file.
    pub fn find(
        &self,
        captures: &mut [Capture<'_>],
        known: Option<&(&File, RecordSet)>,
    ) -> Result<()> {
        let only = Withdrawals::only(self.workspace, self.draft.withdrawal());
        if let Some((file, rows)) = known {
            only.know_first_take(file, rows.clone());
        }
        captures
            .iter_mut()
            .try_for_each(|capture| capture.find(&only, self.evidence))
    }

    /// Says whether there were any.
    pub fn take_duplicates(&mut self, captures: &mut [Capture<'_>]) -> Result<bool> {
        let mut done = Reached::new();
        for capture in captures {
            capture.attempt(|capture| {
                capture.duplicates =
                    known_duplicates(capture.graph, self.evidence, &capture.taken)?;
                for (file, rows) in in_order(capture.graph, &capture.duplicates) {
                    let done = done.entry(file.id).or_default();
                    let new = rows - done;
                    if let Some(source) =
                        source_name(capture.graph, file).filter(|_| !new.is_empty())
                    {
                        self.draft
                            .take_rows(source, &*self.evidence.dataset(file)?, &new)?;
                        *done |= &new;
                    }
                }
                Ok(())
            })?;
        }
        Ok(!done.is_empty())
    }

    /// A whole source or file goes for its terms and not for what it says, so what other sources
    /// hold already stays theirs.
    pub fn leave_to_other_sources(&mut self, current: &mut Capture<'_>) -> Result<()> {
        let graph = current.graph;
        for file in &graph.files {
            let source = file
                .as_source()
                .and_then(|origin| graph.source(origin.source));
            if source.is_some_and(|it| it.import.is_none()) && !current.taken.contains_key(&file.id)
            {
                current.attempt(|_| {
                    let dataset = self.evidence.dataset(file)?;
                    let earlier = self.standing.all_in_file(graph, file, self.evidence)?;
                    self.draft.forget_records(&dataset, &earlier)?;
                    self.draft.forget_common(&dataset, &earlier)
                })?;
            }
        }
        Ok(())
    }

    /// A value is common if a capture that has it in a withdrawn record has it in another too.
    pub fn remember(&mut self, captures: &mut [Capture<'_>]) -> Result<()> {
        let mut seen: HashSet<FileId> = HashSet::new();
        let mut with_new_values = HashSet::new();
        for capture in captures.iter_mut() {
            capture.attempt(|capture| {
                for (file, rows) in in_order(capture.graph, &capture.taken) {
                    if seen.insert(file.id)
                        && (self.draft.remember(&*self.evidence.dataset(file)?, rows)?
                            || capture.release.is_none())
                    {
                        with_new_values.insert(file.id);
                    }
                }
                Ok(())
            })?;
        }
        for capture in captures {
            capture.attempt(|capture| {
                for (file, rows) in in_order(capture.graph, &capture.taken) {
                    if with_new_values.remove(&file.id) {
                        let earlier =
                            self.standing
                                .all_in_file(capture.graph, file, self.evidence)?;
                        self.draft
                            .forget_common(&*self.evidence.dataset(file)?, &(rows | &earlier))?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
