//! The transaction that applies an accepted decision to the live state, whole or not at all.

#![warn(missing_docs)]

use menba_closure::Evidence;
use menba_closure::signature::PublicKey;
use menba_model::rows::{CurationDecision, CurationTransaction, CurationTransactionAction};
use menba_model::vocabulary::{DecisionOutcome, TransactionStatus};
use menba_model::{Code, DecisionId, Digest, Error, ErrorKind, Id, ProposalId, Result, canonical};
use menba_store::Tx;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::recording::now;
use serde::Serialize;
use serde_json::json;

use crate::history::dossier::Dossier;
use crate::history::events::EventSubject;
use crate::proposal::revision::{Revision, expectation_root};
use crate::protocol::review::tally;
use crate::state::conflict;
use crate::state::entries::{Action, State, ordered_json, results_root};
use crate::state::upstream::{Upstream, file_now, require_curable};
use crate::state::wording::describe;
use crate::{Curation, ProposalStatus};

const NAMED: usize = 5;

/// The application of a decided proposal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Transaction {
    /// The transaction's id.
    pub id: Id,
    /// The proposal.
    pub proposal: ProposalId,
    /// Its revision.
    pub revision: u64,
    /// The decision that allowed it.
    pub decision: DecisionId,
    /// How it ended.
    pub status: TransactionStatus,
    /// How many actions it has.
    pub actions: u64,
    /// It was applied before, and this call changed nothing.
    pub repeated: bool,
}

impl Transaction {
    fn of(row: &CurationTransaction, repeated: bool) -> Self {
        Self {
            id: row.id,
            proposal: row.proposal_id,
            revision: row.revision,
            decision: row.decision_id,
            status: row.status,
            actions: row.action_count,
            repeated,
        }
    }
}

impl Curation<'_> {
    /// Applies a proposal's accepted revision. Repeating it gives the same transaction.
    ///
    /// # Errors
    ///
    /// `stale_epoch` or `stale_state` if the authority, a target or an upstream value has changed
    /// since. The attempt is recorded as `application_failed`, and the state is as it was.
    pub fn apply(&self, id: ProposalId, actor: &PublicKey) -> Result<Transaction> {
        self.ledger().write(|tx| {
            let (dossier, authority) = (self.dossier(tx, id)?, Authority::current(tx)?);
            dossier.require_party(actor, &authority)?;
            if let Some(applied) = &dossier.applied {
                return Ok(Ok(Transaction::of(applied, true)));
            }
            let status = dossier.status(&authority);
            let decision = dossier.last_decision().filter(|decision| {
                decision.outcome == DecisionOutcome::Accepted && status != ProposalStatus::Withdrawn
            });
            let decision = decision.ok_or_else(|| dossier.refusal(status))?;
            let (results, failure) = match self.attempt(tx, &dossier, decision, &authority) {
                Ok(results) => (results, None),
                Err(error) if error.kind() == ErrorKind::Refused => (Vec::new(), Some(error)),
                Err(error) => return Err(error),
            };
            let row = self.record(tx, &dossier.revision, decision, results, failure.as_ref())?;
            let (happening, summary) = match &failure {
                None => (EventSubject::Applied(row.id), dossier.revision.to_string()),
                Some(error) => (
                    EventSubject::Failed(row.id),
                    format!("{}: {}", dossier.revision, error.code()),
                ),
            };
            self.announce(tx, happening, actor, row.result_root, summary)?;
            Ok(failure.map_or_else(|| Ok(Transaction::of(&row, false)), Err))
        })?
    }

    /// Each action's root with the entry that it leaves. It writes nothing.
    fn attempt(
        &self,
        tx: &mut Tx<'_>,
        dossier: &Dossier,
        decision: &CurationDecision,
        authority: &Authority,
    ) -> Result<Vec<(Digest, String)>> {
        let revision = &dossier.revision;
        if decision.authority_epoch != authority.epoch {
            let (then, now) = (decision.authority_epoch, authority.epoch);
            let message = format!(
                "{revision} was accepted in authority epoch {then}, and this is epoch {now}"
            );
            return Err(Error::refused(Code::StaleEpoch, message)
                .with_hint("have it reviewed and decided again"));
        }
        if tally(dossier, authority).ok().map(|it| it.decision_root) != Some(decision.decision_root)
        {
            let message =
                format!("the decision on {revision} is not what its signed reviews add up to");
            return Err(Error::integrity(message).with_hint("restore the ledger from a backup"));
        }
        let (actions, mut state) = (revision.actions(tx)?, self.live(tx)?);
        let last_change = |action: &Action| state.get(action.target).map(|entry| entry.decision);
        let found = actions.iter().map(|(_, it)| (it.target, last_change(it)));
        if expectation_root(found) != revision.row.expected_state_root {
            let moved = actions.iter().filter(|(_, it)| it.prior != last_change(it));
            let moved = moved.map(|(_, it)| {
                let record = describe(revision.file_of(&it.domain), &it.key);
                format!("{record}: another proposal has changed it")
            });
            return Err(stale(revision, moved));
        }
        let broken = |error: Error| stale(revision, [error.to_string()].into_iter());
        let mut results = Vec::with_capacity(actions.len());
        for (root, action) in actions {
            let entry = state.apply(&action, decision.id).map_err(broken)?;
            results.push((root, ordered_json(entry)));
        }
        state.survivors().map_err(broken)?;
        self.require_upstream_as_seen(revision, &state, decision.id)?;
        Ok(results)
    }

    /// Compares with this folder's last run, if it has one. The `curate` step compares in any case.
    fn require_upstream_as_seen(
        &self,
        revision: &Revision,
        state: &State,
        decision: DecisionId,
    ) -> Result<()> {
        let Some(selection) = self.workspace.last_selection()? else {
            return Ok(());
        };
        let pipeline = self.workspace.pipeline()?;
        for seen in &revision.details.files {
            let file =
                file_now(&pipeline, &seen.domain).and_then(|name| selection.file_named(name));
            let Some(file) = file.filter(|file| file.id != seen.id) else {
                continue;
            };
            let entries = state
                .entries()
                .filter(|it| it.decision == decision && it.domain == seen.domain);
            let mut upstream = Upstream::new(&file.profile.key);
            entries
                .clone()
                .for_each(|entry| conflict::ask(&mut upstream, entry));
            let dataset = self.workspace.evidence().dataset(file)?;
            match require_curable(file).and_then(|()| upstream.scan(&dataset)) {
                Err(error) if error.code().blames_data() => {
                    return Err(stale(revision, [error.to_string()].into_iter()));
                }
                scanned => scanned?,
            }
            let mut conflicts = Vec::new();
            entries.for_each(|entry| _ = conflict::judge(entry, &upstream, &mut conflicts));
            conflicts.retain(|conflict| conflict.decision == decision);
            if !conflicts.is_empty() {
                return Err(stale(
                    revision,
                    conflicts.iter().map(|it| it.describe(&file.name)),
                ));
            }
        }
        Ok(())
    }

    fn record(
        &self,
        tx: &mut Tx<'_>,
        revision: &Revision,
        decision: &CurationDecision,
        results: Vec<(Digest, String)>,
        failure: Option<&Error>,
    ) -> Result<CurationTransaction> {
        let (proposal_id, number) = (decision.proposal_id, decision.revision);
        let once = json!({ "proposal_id": proposal_id, "revision": number });
        let row = CurationTransaction {
            id: Id::fresh(),
            project: self.name.clone(),
            decision_id: decision.id,
            decision_root: decision.decision_root,
            proposal_id,
            revision: number,
            authority_epoch: decision.authority_epoch,
            status: failure.map_or(TransactionStatus::Applied, |_| {
                TransactionStatus::ApplicationFailed
            }),
            expected_state_root: revision.row.expected_state_root,
            idempotency_root: (failure.is_none())
                .then(|| canonical::root("menba-curation-idempotency-v1", &once)),
            action_count: results.len() as u64,
            result_root: results_root(results.iter().map(|(_, result)| result)),
            details: canonical::to_string(&json!({ "time": now(), "error": failure })),
        };
        tx.insert(&row)?;
        let member = |(ordinal, (action_root, result))| CurationTransactionAction {
            transaction_id: row.id,
            ordinal,
            proposal_id,
            revision: number,
            action_root,
            result,
        };
        tx.insert_all(&(0..).zip(results).map(member).collect::<Vec<_>>())?;
        Ok(row)
    }
}

fn stale(revision: &Revision, mut causes: impl Iterator<Item = String>) -> Error {
    let mut named: Vec<String> = causes.by_ref().take(NAMED).collect();
    named.extend(
        Some(causes.count())
            .filter(|more| *more > 0)
            .map(|more| format!("and {more} more")),
    );
    let message = format!(
        "{revision} was reviewed on a state that has changed, and nothing is applied: {}",
        named.join("; ")
    );
    Error::refused(Code::StaleState, message).with_hint(format!(
        "`menba curate revise {}` restates it on the present values, for a new review",
        revision.row.proposal_id
    ))
}
