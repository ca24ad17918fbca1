//! The live state, and the state of a release: stored, or rebuilt from its chain of transactions.

use std::collections::HashMap;

use menba_model::rows::{
    CurationDecision, CurationEffectiveState, CurationProposal, CurationRelease,
    CurationTransaction, CurationTransactionAction,
};
use menba_model::vocabulary::EventKind;
use menba_model::{DecisionId, Id, ReleaseName, Result};
use menba_store::Select;
use menba_workspace::history::recording::parse_column;
use rayon::prelude::*;

use crate::Curation;
use crate::history::generation::{Generation, state_root};
use crate::history::releases::root_now;
use crate::proposal::revision::Revision;
use crate::rows::Rows;
use crate::state::entries::{Entry, State, results_root};
use crate::state::wording::damaged;

impl Curation<'_> {
    /// The applied transactions, in the order of their events.
    pub(crate) fn applied(&self, from: &mut impl Rows) -> Result<Vec<CurationTransaction>> {
        let events = self.events(from, EventKind::Applied)?;
        transactions(
            from,
            &Vec::from_iter(events.iter().filter_map(|it| it.transaction_id)),
        )
    }

    /// Each target's entry as the last transaction on it left it.
    pub(crate) fn live(&self, from: &mut impl Rows) -> Result<State> {
        let applied = self.applied(from)?;
        recorded(from, &applied)
    }

    /// The stored state if it has the release's root, and else the rebuilt one.
    pub(crate) fn state_of(&self, release: &CurationRelease) -> Result<State> {
        let rows = Select::all().eq(CurationEffectiveState::RELEASE_ID, release.id);
        let mut rows = self.ledger().select(rows)?;
        rows.sort_unstable_by_key(|row| row.target_id);
        let (root, entries) = rayon::join(
            || state_root(rows.iter().map(|row| &row.state)),
            || parse_entries(release.id, rows.par_iter().map(|row| &row.state)),
        );
        if root != root_now(release)? {
            return Ok(self.rebuild(release)?.0);
        }
        Ok(State(
            entries?.into_iter().map(|it| (it.target, it)).collect(),
        ))
    }

    /// Replays the reviewed actions of the release and of all its ancestors.
    pub(crate) fn rebuild(&self, release: &CurationRelease) -> Result<(State, Generation)> {
        let chain = transactions(&mut self.ledger(), &self.chain(release)?)?;
        let state = self.replay(&chain)?;
        let generation = Generation::of(&state);
        if generation.root != root_now(release)? {
            let (name, version) = (&release.name, &release.version);
            return Err(damaged(format_args!(
                "the transactions of `{name}@{version}` do not add up to its state root"
            )));
        }
        Ok((state, generation))
    }

    pub(crate) fn replay(&self, transactions: &[CurationTransaction]) -> Result<State> {
        let revisions = self.revisions(transactions.iter().map(|it| it.decision_id))?;
        let mut state = State::default();
        for CurationTransaction {
            id, decision_id, ..
        } in transactions
        {
            for (_, action) in revisions[decision_id].actions(&mut self.ledger())? {
                (state.apply(&action, *decision_id))
                    .map_err(|error| damaged(error.at(format_args!("the transaction {id}"))))?;
            }
        }
        Ok(state)
    }

    /// The revision that each of these decisions is on.
    pub(crate) fn revisions(
        &self,
        decisions: impl Iterator<Item = DecisionId>,
    ) -> Result<HashMap<DecisionId, Revision>> {
        let wanted: std::collections::HashSet<DecisionId> = decisions.collect();
        let decisions = Select::all().any_of(CurationDecision::ID, wanted.iter().copied());
        let decisions = self.ledger().select(decisions)?;
        let decided: HashMap<_, _> = decisions
            .iter()
            .map(|it| (it.payload_root, it.id))
            .collect();
        let proposals = decisions.iter().map(|decision| decision.proposal_id);
        let mut revisions = HashMap::new();
        for row in self
            .ledger()
            .select(Select::all().any_of(CurationProposal::PROPOSAL_ID, proposals))?
        {
            if let Some(decision) = decided.get(&row.payload_root) {
                revisions.insert(*decision, Revision::read(row, self.workspace.blobs())?);
            }
        }
        match wanted.iter().find(|id| !revisions.contains_key(id)) {
            Some(id) => Err(damaged(format_args!(
                "the ledger lacks the decision {id}, or its proposal"
            ))),
            None => Ok(revisions),
        }
    }

    /// Rebuilds a release's state from its chain and, if it has the release's root, stores it anew.
    pub fn rebuild_state(&self, release: &ReleaseName) -> Result<()> {
        let row = self.release_named(release)?;
        let (_, generation) = self.rebuild(&row)?;
        (self.ledger()).write(|tx| generation.swap_in(tx, row.id, Some(row.id)))
    }
}

pub(crate) fn require_parity(replayed: &State, recorded: &State) -> Result<()> {
    (replayed == recorded).then_some(()).ok_or_else(|| {
        damaged(
            "the reviewed actions do not add up to the results that their transactions recorded",
        )
    })
}

fn parse_entries<'a>(
    owner: Id,
    texts: impl ParallelIterator<Item = &'a String>,
) -> Result<Vec<Entry>> {
    texts.map(|text| parse_column(owner, text)).collect()
}

/// These transactions, in this order.
fn transactions(from: &mut impl Rows, ids: &[Id]) -> Result<Vec<CurationTransaction>> {
    let rows = from.rows(Select::all().any_of(CurationTransaction::ID, ids.iter().copied()))?;
    let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
    let row = |id| {
        rows.remove(id)
            .ok_or_else(|| damaged(format_args!("the ledger lacks the transaction {id}")))
    };
    ids.iter().map(row).collect()
}

/// Of a transaction's `details`: the root of its results since an erasure.
#[derive(serde::Deserialize)]
struct Restated {
    restated: Option<menba_model::Digest>,
}

/// The state that the results of these transactions add up to.
pub(crate) fn recorded(
    from: &mut impl Rows,
    transactions: &[CurationTransaction],
) -> Result<State> {
    let ids = transactions.iter().map(|transaction| transaction.id);
    let rows = from.rows(Select::all().any_of(CurationTransactionAction::TRANSACTION_ID, ids))?;
    let results = rows.chunk_by(|a, b| a.transaction_id == b.transaction_id);
    let results: HashMap<Id, _> = results.map(|rows| (rows[0].transaction_id, rows)).collect();
    let mut state = State::default();
    for transaction in transactions {
        let (id, rows) = (
            transaction.id,
            results.get(&transaction.id).copied().unwrap_or_default(),
        );
        let (root, entries) = rayon::join(
            || results_root(rows.iter().map(|row| &row.result)),
            || parse_entries(id, rows.par_iter().map(|row| &row.result)),
        );
        let Restated { restated } = parse_column(id, &transaction.details)?;
        if root != restated.unwrap_or(transaction.result_root) {
            return Err(damaged(format_args!(
                "the results of the transaction {id} do not have its root"
            )));
        }
        state
            .0
            .extend(entries?.into_iter().map(|it| (it.target, it)));
    }
    Ok(state)
}
