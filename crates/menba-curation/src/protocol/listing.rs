//! What a reviewer reads: the queue of proposals, and each one's changes and evidence.

#![warn(missing_docs)]

use indexmap::IndexMap;
use menba_closure::Evidence;
use menba_model::rows::CurationAction;
use menba_model::vocabulary::ActionKind;
use menba_model::{ErrorKind, Id, Page, ProposalId, Result};
use menba_records::{Row, folded, holds_folded};
use menba_store::Select;
use menba_workspace::history::authority::Epochs;
use serde::Serialize;

use crate::proposal::revision::Revision;
use crate::state::entries::{Action, Change};
use crate::{Curation, Proposal, ProposalStatus, ThreadEntry};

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
    /// How many of its actions pass the filter, on all pages.
    pub matching: u64,
    /// The actions in the page.
    pub changes: Vec<ProposedChange>,
    /// The evidence for those.
    pub evidence: Vec<CitedRecord>,
    /// All that has been said and done about any of its revisions, oldest first.
    pub thread: Vec<ThreadEntry>,
}

/// Which of a proposal's actions to list: those that pass every test that is given.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ChangeFilter {
    /// Those with this text in their key, field or values, whatever its case and accents.
    pub text: Option<String>,
    /// Those of this kind.
    pub kind: Option<ActionKind>,
}

/// One action of a proposal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ProposedChange {
    /// Its place in the revision, from 0.
    pub ordinal: u64,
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
        let epochs = Epochs::load(self.workspace)?;
        let mut dossiers = self.dossiers(&mut self.ledger(), Select::all())?;
        dossiers.retain(|it| status.is_none_or(|status| it.status(epochs.current()) == status));
        let shown = page.cut(&dossiers).map(|it| it.summary(&epochs));
        Ok(Proposals {
            count: dossiers.len() as u64,
            proposals: shown.collect::<Result<_>>()?,
        })
    }

    /// The latest revision. The page moves through its actions.
    pub fn proposal(&self, id: ProposalId, page: Page) -> Result<ProposalDetail> {
        self.proposal_where(id, &ChangeFilter::default(), page)
    }

    /// As [`Self::proposal`], with only some of its actions.
    pub fn proposal_where(
        &self,
        id: ProposalId,
        filter: &ChangeFilter,
        page: Page,
    ) -> Result<ProposalDetail> {
        let (dossier, epochs) = (
            self.dossier(&mut self.ledger(), id)?,
            Epochs::load(self.workspace)?,
        );
        let revision = &dossier.revision;
        let mut matching = Vec::from_iter(0..revision.row.action_count);
        if *filter != ChangeFilter::default() {
            let sought = folded(filter.text.as_deref().unwrap_or_default());
            let actions = (0..).zip(revision.actions(&mut self.ledger())?);
            matching = actions
                .map(|(ordinal, (_, action))| proposed(ordinal, action, revision))
                .filter(|it| filter.kind.is_none_or(|kind| kind == it.kind) && it.holds(&sought))
                .map(|change| change.ordinal)
                .collect();
        }
        let ordinals = page.cut(matching.iter().copied());
        let rows = revision
            .select_actions()
            .any_of(CurationAction::ORDINAL, ordinals);
        let mut cited: Vec<u32> = (0..revision.details.shared).collect();
        let mut changes = Vec::new();
        for row in self.ledger().select(rows)? {
            let action: Action = revision.action(&row)?;
            cited.extend(&action.evidence);
            changes.push(proposed(row.ordinal, action, revision));
        }
        cited.sort_unstable();
        cited.dedup();
        Ok(ProposalDetail {
            proposal: dossier.summary(&epochs)?,
            matching: matching.len() as u64,
            thread: self.thread(id, epochs.current())?,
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

impl ProposedChange {
    fn holds(&self, sought: &[u8]) -> bool {
        let own = [&self.field, &self.before, &self.after].into_iter();
        let values = own
            .chain(self.values.iter().flat_map(IndexMap::values))
            .flatten();
        let mut texts = values.chain(&self.key).chain(self.into.iter().flatten());
        texts.any(|text| holds_folded(text, sought))
    }
}

fn proposed(ordinal: u64, action: Action, revision: &Revision) -> ProposedChange {
    let cited = action.evidence.iter();
    let cited = cited.filter_map(|position| revision.details.evidence.get(*position as usize));
    let mut shown = ProposedChange {
        ordinal,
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
