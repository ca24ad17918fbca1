//! Takes withdrawn keys and values out of the history of corrections.
//!
//! No root changes, since reviewers signed them. A row that loses text notes the root that it has
//! now, as `restated`, and is held to that.

use std::collections::{HashMap, HashSet};

use menba_model::rows::{
    CurationAction, CurationCandidate, CurationEffectiveState, CurationEvent, CurationProposal,
    CurationRelease, CurationReview, CurationTransaction, CurationTransactionAction,
};
use menba_model::{Id, ProposalId, Result, canonical};
use menba_store::{Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::history::erasure::{MARK, Redactor};
use menba_workspace::history::recording::parse_column;
use serde_json::Value;

use crate::Curation;
use crate::history::dossier::ReviewDetails;
use crate::history::events::redact_event;
use crate::history::generation::Generation;
use crate::history::releases::ReleaseDetails;
use crate::proposal::revision::Revision;
use crate::proposal::suggest::redact_candidate;
use crate::rows::Rows;
use crate::state::entries::{Action, Cell, Change, State, ordered_json, results_root};

/// The rows of corrections as an erasure leaves them.
#[derive(Default)]
pub struct Redactions {
    candidates: Vec<CurationCandidate>,
    proposals: Vec<CurationProposal>,
    /// The lists of evidence that `proposals` name.
    documents: Vec<Vec<u8>>,
    actions: Vec<CurationAction>,
    reviews: Vec<CurationReview>,
    transactions: Vec<CurationTransaction>,
    results: Vec<CurationTransactionAction>,
    releases: Vec<CurationRelease>,
    states: Vec<(Id, Generation)>,
    events: Vec<CurationEvent>,
    /// The records whose corrections go.
    targets: HashSet<Id>,
}

/// The actions of each revision, by proposal and revision.
type Actions = HashMap<(ProposalId, u64), Vec<Action>>;

impl Redactions {
    /// Changes nothing. To [apply](Self::apply) it, make it while a transaction keeps writers out.
    pub fn of(workspace: &Workspace, project: &str, redactor: &dyn Redactor) -> Result<Self> {
        let (curation, mut redactions) = (Curation::of(workspace, project), Self::default());
        let ledger = workspace.ledger();
        for row in ledger.select(Select::all().eq(CurationCandidate::PROJECT, project))? {
            redactions
                .candidates
                .extend(redact_candidate(row, redactor)?);
        }
        for row in ledger.select(curation.stream())? {
            redactions.events.extend(redact_event(row, redactor)?);
        }
        let proposals = ledger.select(Select::all().eq(CurationProposal::PROJECT, project))?;
        let ids = proposals.iter().map(|row| row.proposal_id);
        for mut row in ledger.select(Select::all().any_of(CurationReview::PROPOSAL_ID, ids))? {
            let mut details: ReviewDetails = parse_column(row.id, &row.details)?;
            if redactor.holds(&details.comment) {
                details.comment = MARK.into();
                row.details = canonical::to_string(&details);
                redactions.reviews.push(row);
            }
        }
        let actions = redactions.add_revisions(workspace, proposals, redactor)?;
        redactions.add_transactions(&curation, &actions, redactor)?;
        if !redactions.actions.is_empty() {
            redactions.add_releases(&curation, &actions)?;
        }
        Ok(redactions)
    }

    /// How many rows change.
    pub fn rows(&self) -> usize {
        let history = self.proposals.len() + self.actions.len() + self.reviews.len();
        let outcome = self.transactions.len() + self.results.len() + self.releases.len();
        history + outcome + self.candidates.len() + self.events.len()
    }

    /// How many records lose their corrections.
    pub fn records(&self) -> usize {
        self.targets.len()
    }

    /// Writes the rows.
    pub fn apply(self, workspace: &Workspace, tx: &mut Tx<'_>) -> Result<()> {
        for document in &self.documents {
            workspace.blobs().put(document)?;
        }
        tx.redact(&self.candidates)?;
        tx.redact(&self.proposals)?;
        tx.redact(&self.actions)?;
        tx.redact(&self.reviews)?;
        tx.redact(&self.transactions)?;
        tx.redact(&self.results)?;
        tx.redact(&self.releases)?;
        tx.redact(&self.events)?;
        let mut states = self.states.into_iter();
        states.try_for_each(|(release, state)| state.swap_in(tx, release, Some(release)))
    }

    fn add_revisions(
        &mut self,
        workspace: &Workspace,
        rows: Vec<CurationProposal>,
        redactor: &dyn Redactor,
    ) -> Result<Actions> {
        let mut revisions = Vec::new();
        for row in rows {
            let revision = Revision::read(row, workspace.blobs())?;
            let actions = revision.actions(&mut workspace.ledger())?;
            for (_, action) in actions.iter().filter(|(_, it)| !it.key.is_empty()) {
                if redactor.takes(&action.domain, &action.key)?
                    || writes_withdrawn(action, redactor)
                {
                    self.targets.insert(action.target);
                }
            }
            revisions.push((revision, actions));
        }
        let mut all = Actions::new();
        for (mut revision, actions) in revisions {
            let stored = workspace.ledger().rows(revision.select_actions())?;
            let (before, mut redacted) = (self.actions.len(), Vec::new());
            for (mut row, (_, mut action)) in stored.into_iter().zip(actions) {
                self.redact_action(&mut action, redactor)?;
                let payload = ordered_json(&action);
                if payload != row.payload {
                    row.payload = payload;
                    revision.restate_action(&row);
                    self.actions.push(row);
                }
                redacted.push(action);
            }
            all.insert((revision.row.proposal_id, revision.row.revision), redacted);
            let was = revision.row.clone();
            self.documents.extend(revision.redact(redactor)?);
            if self.actions.len() > before || revision.row != was {
                self.proposals.push(revision.row);
            }
        }
        Ok(all)
    }

    /// The action keeps its kind and its effect on the entry's shape, so that the history replays.
    fn redact_action(&self, action: &mut Action, redactor: &dyn Redactor) -> Result<()> {
        let is_erased = self.targets.contains(&action.target);
        let redact = |text: &mut Option<String>| match text {
            Some(_) if is_erased => *text = None,
            Some(text) => redactor.redact(text),
            None => {}
        };
        let redact_seen = |seen: &mut Option<menba_records::Fields>| {
            seen.iter_mut().flatten().for_each(|(_, text)| redact(text));
        };
        if is_erased {
            action.key.clear();
        }
        match &mut action.change {
            Change::Set {
                base,
                before,
                field: _,
                upstream: _,
                value,
            } => {
                let takes_back = value.text == *base;
                redact(base);
                redact(before);
                if takes_back {
                    value.text.clone_from(base);
                    value.json &= !is_erased;
                } else if is_erased {
                    *value = Cell::text(MARK);
                }
            }
            Change::Add { key, values } if is_erased => {
                (key.iter_mut().chain(values)).for_each(|(_, cell)| *cell = Cell::text(MARK));
            }
            Change::Add { .. } | Change::Restore => {}
            Change::Retire { reason: _, seen } => redact_seen(seen),
            Change::Merge { into, seen } => {
                redact_seen(seen);
                if redactor.takes(&action.domain, &into.key)? {
                    into.key.fill(MARK.into());
                }
            }
        }
        Ok(())
    }

    fn add_transactions(
        &mut self,
        curation: &Curation<'_>,
        actions: &Actions,
        redactor: &dyn Redactor,
    ) -> Result<()> {
        let mut ledger = curation.ledger();
        let ours = Select::all().eq(CurationTransaction::PROJECT, curation.name.as_str());
        for mut row in ledger.select(ours)? {
            let mut details: Value = parse_column(row.id, &row.details)?;
            // A refusal names the records that had changed, by keys of any length.
            let proposed = &actions[&(row.proposal_id, row.revision)];
            let names_erased = proposed.iter().any(|it| self.targets.contains(&it.target));
            if let Some(Value::String(message)) = details.pointer_mut("/error/message")
                && message != MARK
                && (names_erased || redactor.holds(message))
            {
                *message = MARK.into();
                row.details = canonical::to_string(&details);
                self.transactions.push(row);
            }
        }
        if self.actions.is_empty() {
            return Ok(());
        }
        let mut state = State::default();
        for mut row in curation.applied(&mut ledger)? {
            let results = Select::all().eq(CurationTransactionAction::TRANSACTION_ID, row.id);
            let (mut results, before) = (ledger.select(results)?, self.results.len());
            for (result, action) in results
                .iter_mut()
                .zip(&actions[&(row.proposal_id, row.revision)])
            {
                let entry = ordered_json(state.apply(action, row.decision_id)?);
                if entry != result.result {
                    result.result = entry;
                    self.results.push(result.clone());
                }
            }
            if self.results.len() > before {
                let mut details: Value = parse_column(row.id, &row.details)?;
                details["restated"] = results_root(results.iter().map(|it| &it.result))
                    .to_string()
                    .into();
                row.details = canonical::to_string(&details);
                self.transactions.push(row);
            }
        }
        Ok(())
    }

    fn add_releases(&mut self, curation: &Curation<'_>, actions: &Actions) -> Result<()> {
        let mut ledger = curation.ledger();
        let applied = curation.applied(&mut ledger)?;
        let applied: HashMap<_, _> = applied.iter().map(|row| (row.id, row)).collect();
        for mut release in ledger.select(curation.releases())? {
            let mut state = State::default();
            for transaction in curation
                .chain(&release)?
                .iter()
                .filter_map(|it| applied.get(it))
            {
                for action in &actions[&(transaction.proposal_id, transaction.revision)] {
                    state.apply(action, transaction.decision_id)?;
                }
            }
            let (generation, mut details) = (Generation::of(&state), ReleaseDetails::of(&release)?);
            if generation.root == details.restated.unwrap_or(release.state_root) {
                continue;
            }
            details.restated = Some(generation.root);
            release.details = canonical::to_string(&details);
            if ledger.count(Select::all().eq(CurationEffectiveState::RELEASE_ID, release.id))? > 0 {
                self.states.push((release.id, generation));
            }
            self.releases.push(release);
        }
        Ok(())
    }
}

/// Whether the action would put a withdrawn value into a file.
fn writes_withdrawn(action: &Action, redactor: &dyn Redactor) -> bool {
    let holds = |cell: &Cell| cell.text.as_deref().is_some_and(|it| redactor.holds(it));
    match &action.change {
        Change::Set { base, value, .. } => value.text != *base && holds(value),
        Change::Add { key, values } => key.iter().chain(values).any(|(_, cell)| holds(cell)),
        Change::Retire { .. } | Change::Restore | Change::Merge { .. } => false,
    }
}
