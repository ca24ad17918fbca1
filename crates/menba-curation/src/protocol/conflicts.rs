//! The applied corrections that the last run's files no longer agree with.

#![warn(missing_docs)]

use std::collections::{BTreeSet, HashMap};

use menba_closure::Evidence;
use menba_model::rows::CurationDecision;
use menba_model::{Page, ProposalId, Result};
use menba_store::Select;
use menba_workspace::history::standing::Withdrawals;
use serde::Serialize;

use crate::Curation;
use crate::state::conflict;
use crate::state::upstream::{Upstream, file_now, require_curable};

/// A page of conflicts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Conflicts {
    /// How many there are, on all pages.
    pub count: u64,
    /// By file.
    pub conflicts: Vec<OpenConflict>,
}

/// One correction whose record upstream has changed since it was reviewed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct OpenConflict {
    /// The proposal that made the correction. `revise` restates it.
    pub proposal: Option<ProposalId>,
    /// The file, before curation.
    pub file: String,
    /// The values of the record's key.
    pub key: Vec<String>,
    /// What has changed, in words.
    pub cause: String,
    /// If it is about one value: its field.
    pub field: Option<String>,
    /// What upstream has there now.
    pub before: Option<String>,
    /// The correction.
    pub after: Option<String>,
}

impl Curation<'_> {
    /// Compares the live state with the files of the last run, as the `curate` step would.
    pub fn conflicts(&self, page: Page) -> Result<Conflicts> {
        let (state, pipeline) = (self.live(&mut self.ledger())?, self.workspace.pipeline()?);
        let selection = self.workspace.last_selection()?.unwrap_or_default();
        let withdrawals = Withdrawals::load(self.workspace, &self.name, Some(&pipeline))?;
        let decisions = self.ledger().select(Select::<CurationDecision>::all())?;
        let proposals: HashMap<_, _> = decisions.iter().map(|it| (it.id, it.proposal_id)).collect();
        let (evidence, mut all) = (self.workspace.evidence(), Vec::new());
        for domain in BTreeSet::from_iter(state.entries().map(|entry| &entry.domain)) {
            let file = file_now(&pipeline, domain).and_then(|name| selection.file_named(name));
            let Some(file) = file else { continue };
            require_curable(file)?;
            let entries = state.entries().filter(|entry| entry.domain == *domain);
            let mut upstream = Upstream::new(&file.profile.key);
            entries
                .clone()
                .for_each(|entry| conflict::ask(&mut upstream, entry));
            upstream.scan(&*evidence.dataset(file)?)?;
            let taken = withdrawals.in_file(&selection, file, &evidence)?;
            let withheld = taken.iter().flat_map(|(_, rows)| rows.iter()).collect();
            let mut found = Vec::new();
            for entry in entries.filter(|entry| !upstream.is_among(&entry.key, &withheld)) {
                conflict::judge(entry, &upstream, &mut found);
            }
            all.extend(found.into_iter().map(|it| {
                let now = |field| upstream.get(&it.entry.key)?.value(field).map(String::from);
                OpenConflict {
                    proposal: proposals.get(&it.decision).copied(),
                    file: file.name.clone(),
                    key: it.entry.key.clone(),
                    field: it.correction.map(|it| it.field.clone()),
                    before: it.correction.and_then(|it| now(&it.field)),
                    after: it.correction.and_then(|it| it.value.text.clone()),
                    cause: it.cause,
                }
            }));
        }
        Ok(Conflicts {
            count: all.len() as u64,
            conflicts: page.cut(all).collect(),
        })
    }
}
