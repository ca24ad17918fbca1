//! What a reviewer reads: the queue of proposals, and each one's changes and evidence.

#![warn(missing_docs)]

use indexmap::IndexMap;
use menba_closure::Evidence;
use menba_model::rows::CurationAction;
use menba_model::vocabulary::ActionKind;
use menba_model::{ErrorKind, Id, Page, ProposalId, Result};
use menba_records::Row;
use menba_store::Select;
use menba_workspace::history::authority::Authority;
use serde::Serialize;

use crate::proposal::revision::Revision;
use crate::state::entries::{Action, Change};
use crate::{Curation, Proposal, ProposalStatus};

/// A page of proposals.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Proposals {
    /// How many there are, on all pages.
    pub count: u64,
    /// Newest first.
    pub proposals: Vec<Proposal>,
}

/// A proposal with its changes and evidence.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProposalDetail {
    /// The proposal.
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The actions in the page.
    pub changes: Vec<ProposedChange>,
    /// The evidence for those.
    pub evidence: Vec<CitedRecord>,
}

/// One action of a proposal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProposedChange {
    /// What it does.
    pub kind: ActionKind,
    /// The record's id.
    pub target: Id,
    /// The file that it corrects.
    pub file: String,
    /// The values of the record's key.
    pub key: Vec<String>,
    /// For `set`, as are `before` and `after`.
    pub field: Option<String>,
    /// The value that it replaces.
    pub before: Option<String>,
    /// The value that it sets.
    pub after: Option<String>,
    /// For `merge`: the key of the record that stays.
    pub into: Option<Vec<String>>,
    /// The record that is added, retired or merged.
    pub values: Option<IndexMap<String, Option<String>>>,
    /// The suggestion that it came from.
    pub candidate: Option<Id>,
    /// The ids of the records cited for this action alone.
    pub evidence: Vec<Id>,
}

/// A record that a proposal gives as evidence.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CitedRecord {
    /// The record's id.
    pub id: Id,
    /// The file that has it.
    pub file: String,
    /// Its number there.
    pub row: Row,
    /// The values of its key.
    pub key: Vec<String>,
    /// As they were when it was cited. Absent if its bytes are not retained.
    pub values: Option<IndexMap<String, Option<String>>>,
}

impl Curation<'_> {
    /// Lists the proposals, or those with one status.
    pub fn proposals(&self, status: Option<ProposalStatus>, page: Page) -> Result<Proposals> {
        let authority = Authority::load(self.workspace)?;
        let mut dossiers = self.dossiers(&mut self.ledger(), Select::all())?;
        dossiers.retain(|it| status.is_none_or(|status| it.status(&authority) == status));
        let shown = page.cut(&dossiers).map(|it| it.summary(&authority));
        Ok(Proposals {
            count: dossiers.len() as u64,
            proposals: shown.collect::<Result<_>>()?,
        })
    }

    /// The latest revision. The page moves through its actions.
    pub fn proposal(&self, id: ProposalId, page: Page) -> Result<ProposalDetail> {
        let dossier = self.dossier(&mut self.ledger(), id)?;
        let revision = &dossier.revision;
        let ordinals = page.cut(0..revision.row.action_count);
        let rows = revision
            .select_actions()
            .any_of(CurationAction::ORDINAL, ordinals);
        let mut cited: Vec<u32> = (0..revision.details.shared).collect();
        let mut changes = Vec::new();
        for row in self.ledger().select(rows)? {
            let action: Action = revision.action(&row)?;
            cited.extend(&action.evidence);
            changes.push(proposed(action, revision));
        }
        cited.sort_unstable();
        cited.dedup();
        Ok(ProposalDetail {
            proposal: dossier.summary(&Authority::load(self.workspace)?)?,
            changes,
            evidence: self.cited_records(revision, &cited)?,
        })
    }

    fn cited_records(&self, revision: &Revision, positions: &[u32]) -> Result<Vec<CitedRecord>> {
        let (evidence, details) = (self.workspace.evidence(), &revision.details);
        let mut shown = Vec::new();
        for file in &details.evidence_files {
            let cited = positions
                .iter()
                .filter_map(|it| details.evidence.get(*it as usize));
            let cited: Vec<_> = cited.filter(|item| item.file == file.name).collect();
            let rows: Vec<Row> = cited.iter().map(|item| item.row).collect();
            let mut records = match evidence.records(file, &rows) {
                Err(error) if error.kind() == ErrorKind::Unavailable => Vec::new(),
                records => records?,
            }
            .into_iter();
            shown.extend(cited.into_iter().map(|item| {
                CitedRecord {
                    id: item.id,
                    file: item.file.clone(),
                    row: item.row,
                    key: item.key.clone(),
                    values: (records.next().and_then(|record| record.content))
                        .map(|content| content.fields.into_iter().collect()),
                }
            }));
        }
        Ok(shown)
    }
}

fn proposed(action: Action, revision: &Revision) -> ProposedChange {
    let cited = action.evidence.iter();
    let cited = cited.filter_map(|position| revision.details.evidence.get(*position as usize));
    let mut shown = ProposedChange {
        kind: action.change.kind(),
        target: action.target,
        file: revision.file_of(&action.domain).into(),
        key: action.key,
        field: None,
        before: None,
        after: None,
        into: None,
        values: None,
        candidate: action.candidate,
        evidence: cited.map(|item| item.id).collect(),
    };
    match action.change {
        Change::Set {
            before,
            field,
            value,
            ..
        } => (shown.field, shown.before, shown.after) = (Some(field), before, value.text),
        Change::Add { key, values } => {
            let cells = key.into_iter().chain(values);
            shown.values = Some(cells.map(|(field, cell)| (field, cell.text)).collect());
        }
        Change::Retire { seen, .. } => shown.values = seen.map(IndexMap::from_iter),
        Change::Merge { into, seen } => {
            (shown.into, shown.values) = (Some(into.key), seen.map(IndexMap::from_iter));
        }
        Change::Restore => {}
    }
    shown
}
