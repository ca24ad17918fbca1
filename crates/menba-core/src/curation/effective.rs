//! The live state, and the state of a release: stored, or rebuilt from its chain of transactions.

use std::collections::HashMap;

use indexmap::IndexMap;
use menba_model::rows::{
    CurationDecision, CurationEffectiveState, CurationEvent, CurationProposal, CurationRelease,
    CurationTransaction, CurationTransactionAction,
};
use menba_model::vocabulary::{EndpointKind, EventKind};
use menba_model::{Digest, Error, ErrorKind, Id, Result, vocabulary};
use menba_store::{Select, Tx};
use rayon::prelude::*;
use serde::Serialize;

use super::apply::results_root;
use super::revision::Revision;
use super::state::{Entry, State, text_root};
use super::{Curation, Rows, Window, ordered_json};
use crate::ReleaseName;
use crate::recording::parse_column;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EffectiveState {
    /// Absent for the live state.
    pub release: Option<ReleaseName>,
    /// Equal states have equal roots.
    pub root: Digest,
    pub count: u64,
    /// By entity and key.
    pub records: Vec<CuratedRecord>,
}

vocabulary! {
    RecordStatus {
        Corrected = "corrected",
        Added = "added",
        Retired = "retired",
        Merged = "merged",
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CuratedRecord {
    pub id: Id,
    /// The namespace of its id.
    pub entity: String,
    pub key: Vec<String>,
    pub status: RecordStatus,
    /// The key of the record that it is merged into.
    pub into: Option<Vec<String>>,
    pub fields: IndexMap<String, CuratedField>,
    /// The last to change it.
    pub decision: Id,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CuratedField {
    /// What the reviewers saw upstream.
    pub upstream: Option<String>,
    pub value: Option<String>,
    pub decision: Id,
}

pub(super) fn damaged(what: impl std::fmt::Display) -> Error {
    Error::integrity(what.to_string()).with_hint("restore the ledger from a backup")
}

/// A state as it is stored and hashed.
pub(super) struct Generation {
    /// By target: its id, its domain and its entry.
    entries: Vec<(Id, String, String)>,
    pub root: Digest,
}

fn state_root<'a>(entries: impl Iterator<Item = &'a String>) -> Digest {
    text_root("menba-curation-state-v1", entries)
}

impl Generation {
    pub fn of(state: &State) -> Self {
        let entry = |(id, entry): (&Id, &Entry)| (*id, entry.domain.clone(), ordered_json(entry));
        let entries: Vec<_> = state.0.par_iter().map(entry).collect();
        let root = state_root(entries.iter().map(|(_, _, text)| text));
        Self { entries, root }
    }

    /// Replaces the stored state of these releases with this one, for `release`.
    pub fn swap_in(self, tx: &mut Tx<'_>, release: Id, replaces: Option<Id>) -> Result<()> {
        tx.delete(Select::all().any_of(CurationEffectiveState::RELEASE_ID, replaces))?;
        let row = |(target_id, domain, state)| CurationEffectiveState {
            release_id: release,
            domain,
            target_kind: EndpointKind::Entity,
            target_id,
            state,
        };
        tx.insert_all(&self.entries.into_iter().map(row).collect::<Vec<_>>())
    }
}

impl Curation<'_> {
    /// The applied transactions, in the order of their events.
    pub(super) fn applied(&self, from: &mut impl Rows) -> Result<Vec<CurationTransaction>> {
        let events = self.events(from, EventKind::Applied)?;
        transactions(
            from,
            &Vec::from_iter(events.iter().filter_map(|it| it.transaction_id)),
        )
    }

    /// Each target's entry as the last transaction on it left it.
    pub(super) fn live(&self, from: &mut impl Rows) -> Result<State> {
        let applied = self.applied(from)?;
        recorded(from, &applied)
    }

    /// The stored state if it has the release's root, and else the rebuilt one.
    pub(super) fn state_of(&self, release: &CurationRelease) -> Result<State> {
        let rows = Select::all().eq(CurationEffectiveState::RELEASE_ID, release.id);
        let mut rows = self.ledger().select(rows)?;
        rows.sort_unstable_by_key(|row| row.target_id);
        let (root, entries) = rayon::join(
            || state_root(rows.iter().map(|row| &row.state)),
            || parse_entries(release.id, rows.par_iter().map(|row| &row.state)),
        );
        if root != release.state_root {
            return Ok(self.rebuild(release)?.0);
        }
        Ok(State(
            entries?.into_iter().map(|it| (it.target, it)).collect(),
        ))
    }

    /// Replays the reviewed actions of the release and of all its ancestors.
    pub(super) fn rebuild(&self, release: &CurationRelease) -> Result<(State, Generation)> {
        let chain = transactions(&mut self.ledger(), &self.chain(release)?)?;
        let state = self.replay(&chain)?;
        let generation = Generation::of(&state);
        if generation.root != release.state_root {
            let (name, version) = (&release.name, &release.version);
            return Err(damaged(format_args!(
                "the transactions of `{name}@{version}` do not add up to its state root"
            )));
        }
        Ok((state, generation))
    }

    pub(super) fn replay(&self, transactions: &[CurationTransaction]) -> Result<State> {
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
    pub(super) fn revisions(
        &self,
        decisions: impl Iterator<Item = Id>,
    ) -> Result<HashMap<Id, Revision>> {
        let wanted: std::collections::HashSet<Id> = decisions.collect();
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
                revisions.insert(*decision, Revision::read(row, self.project.blobs())?);
            }
        }
        match wanted.iter().find(|id| !revisions.contains_key(id)) {
            Some(id) => Err(damaged(format_args!(
                "the ledger lacks the decision {id}, or its proposal"
            ))),
            None => Ok(revisions),
        }
    }

    /// What a release says of each record. With none: what all applied transactions say.
    pub fn state(&self, release: Option<&ReleaseName>, window: Window) -> Result<EffectiveState> {
        let (state, root) = match release {
            Some(name) => {
                let row = self.release_named(name)?;
                (self.state_of(&row)?, row.state_root)
            }
            None => {
                let state = self.live(&mut self.ledger())?;
                let root = Generation::of(&state).root;
                (state, root)
            }
        };
        let in_force =
            |it: &&Entry| it.added.is_some() || it.removed.is_some() || !it.corrections.is_empty();
        let mut entries: Vec<&Entry> = state.entries().filter(in_force).collect();
        entries.sort_unstable_by_key(|entry| (&entry.domain, &entry.key));
        Ok(EffectiveState {
            release: release.cloned(),
            root,
            count: entries.len() as u64,
            records: window.of(entries).map(curated).collect(),
        })
    }

    /// Rebuilds a release's state from its chain and, if it has the release's root, stores it anew.
    pub fn rebuild_state(&self, release: &ReleaseName) -> Result<()> {
        let row = self.release_named(release)?;
        let (_, generation) = self.rebuild(&row)?;
        (self.ledger()).write(|tx| generation.swap_in(tx, row.id, Some(row.id)))
    }

    /// The damage in the event chain, the live state and the releases.
    fn problems(&self) -> Result<Vec<Error>> {
        let live = || {
            let applied = self.applied(&mut self.ledger())?;
            require_parity(
                &self.replay(&applied)?,
                &recorded(&mut self.ledger(), &applied)?,
            )
        };
        let mut results = vec![self.log(Window::default()).map(drop), live()];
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
pub(crate) fn problems(project: &crate::Project) -> Result<Vec<Error>> {
    let first = Select::all().eq(CurationEvent::SEQUENCE, 1_u64);
    let mut problems = Vec::new();
    for event in project.ledger().select(first)? {
        problems.extend(Curation::of(project, &event.stream).problems()?);
    }
    Ok(problems)
}

pub(super) fn require_parity(replayed: &State, recorded: &State) -> Result<()> {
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

/// The state that the results of these transactions add up to.
pub(super) fn recorded(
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
        if root != transaction.result_root {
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

fn curated(entry: &Entry) -> CuratedRecord {
    let into = entry.removed.as_ref().and_then(|it| it.into.as_ref());
    let fields = entry.corrections.iter().map(|correction| {
        let field = CuratedField {
            upstream: correction.base.clone(),
            value: correction.value.text.clone(),
            decision: correction.grounds.decision,
        };
        (correction.field.clone(), field)
    });
    CuratedRecord {
        id: entry.target,
        entity: entry.domain.clone(),
        key: entry.key.clone(),
        status: match (into, &entry.removed, &entry.added) {
            (Some(_), _, _) => RecordStatus::Merged,
            (None, Some(_), _) => RecordStatus::Retired,
            (None, None, Some(_)) => RecordStatus::Added,
            (None, None, None) => RecordStatus::Corrected,
        },
        into: into.map(|survivor| survivor.key.clone()),
        fields: fields.collect(),
        decision: entry.decision,
    }
}
