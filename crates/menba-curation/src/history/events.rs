//! The hash-chained stream that orders all that happens to a project's corrections.

#![warn(missing_docs)]

use menba_closure::signature::PublicKey;
use menba_model::rows::CurationEvent;
use menba_model::vocabulary::EventKind;
use menba_model::{DecisionId, Digest, Error, Id, Page, ProposalId, Result, canonical};
use menba_store::{Select, Tx};
use menba_workspace::history::erasure::{MARK, Redactor};
use menba_workspace::history::recording::{now, parse_column};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Curation;
use crate::rows::Rows;

const PROFILE: &str = "menba-curation-event-v1";

/// A page of the history of curation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Events {
    /// How many events there are, on all pages.
    pub count: u64,
    /// The root of the last event, which binds all before it.
    pub head: Option<Digest>,
    /// Newest first.
    pub events: Vec<Event>,
}

/// One act of curation.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// The event's id.
    pub id: Id,
    /// From 1.
    pub sequence: u64,
    /// What sort of act it was.
    pub kind: EventKind,
    /// The proposal, review, decision, transaction or release.
    pub subject: Id,
    /// Of a proposal.
    pub revision: Option<u64>,
    /// The revision that supersedes it.
    pub successor: Option<u64>,
    /// The fingerprint of a key.
    pub actor: String,
    /// When, in RFC 3339.
    pub time: String,
    /// What happened, in words.
    pub summary: String,
    /// The root of the history up to it.
    pub root: Digest,
}

/// Each kind of event with its one subject. A proposal comes with its revision.
pub(crate) enum EventSubject {
    Submitted(ProposalId, u64),
    Withdrawn(ProposalId, u64),
    /// By the next revision.
    Superseded(ProposalId, u64),
    Reviewed(Id),
    Decided(DecisionId),
    Applied(Id),
    Failed(Id),
    Published(Id),
}

#[derive(Serialize, Deserialize)]
struct Payload {
    actor: String,
    /// The root of the subject.
    binds: Digest,
    summary: String,
    time: String,
}

/// A payload as it is stored.
#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    payload: Payload,
    /// The event's root since an erasure took its summary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    restated: Option<Digest>,
}

/// An event's actor, summary and time.
pub(crate) fn spoken(row: &CurationEvent) -> Result<(String, String, String)> {
    let Stored { payload, .. } = parse_column(row.id, &row.payload)?;
    Ok((payload.actor, payload.summary, payload.time))
}

/// The event without its summary, if that holds what is erased.
pub(crate) fn redact_event(
    mut row: CurationEvent,
    redactor: &dyn Redactor,
) -> Result<Option<CurationEvent>> {
    let Stored {
        mut payload,
        restated,
    } = parse_column(row.id, &row.payload)?;
    // A damaged event must stay so, for `fsck` to find.
    if !redactor.holds(&payload.summary) || root_of(&row, &payload) != restated.unwrap_or(row.root)
    {
        return Ok(None);
    }
    payload.summary = MARK.into();
    let restated = Some(root_of(&row, &payload));
    row.payload = canonical::to_string(&Stored { payload, restated });
    Ok(Some(row))
}

fn root_of(row: &CurationEvent, payload: &Payload) -> Digest {
    let subject = json!({
        "proposal_id": row.proposal_id,
        "revision": row.revision,
        "successor_proposal_id": row.successor_proposal_id,
        "successor_revision": row.successor_revision,
        "review_id": row.review_id,
        "decision_id": row.decision_id,
        "transaction_id": row.transaction_id,
        "release_id": row.release_id,
    });
    let event = json!({
        "stream": row.stream,
        "sequence": row.sequence,
        "previous_root": row.previous_root,
        "kind": row.kind,
        "subject": subject,
        "payload": payload,
    });
    canonical::root(PROFILE, &event)
}

impl Curation<'_> {
    pub(crate) fn stream(&self) -> Select<CurationEvent> {
        Select::all().eq(CurationEvent::STREAM, self.name.as_str())
    }

    /// The events of one kind, oldest first.
    pub(crate) fn events(
        &self,
        from: &mut impl Rows,
        kind: EventKind,
    ) -> Result<Vec<CurationEvent>> {
        let select = self.stream().eq(CurationEvent::KIND, kind);
        from.rows(select.ascending(CurationEvent::SEQUENCE))
    }

    pub(crate) fn announce(
        &self,
        tx: &mut Tx<'_>,
        happening: EventSubject,
        actor: &PublicKey,
        binds: Digest,
        summary: String,
    ) -> Result<()> {
        let last = tx.first(self.stream().descending(CurationEvent::SEQUENCE))?;
        let payload = Payload {
            actor: actor.fingerprint(),
            binds,
            summary,
            time: now(),
        };
        let mut row = CurationEvent {
            id: Id::fresh(),
            stream: self.name.clone(),
            sequence: last.as_ref().map_or(1, |last| last.sequence + 1),
            previous_sequence: last.as_ref().map(|last| last.sequence),
            previous_id: last.as_ref().map(|last| last.id),
            previous_root: last.as_ref().map(|last| last.root),
            kind: EventKind::ProposalSubmitted,
            proposal_id: None,
            revision: None,
            successor_proposal_id: None,
            successor_revision: None,
            review_id: None,
            decision_id: None,
            transaction_id: None,
            release_id: None,
            payload: canonical::to_string(&payload),
            root: binds,
        };
        let (kind, revision) = match happening {
            EventSubject::Submitted(id, revision) => {
                row.proposal_id = Some(id);
                (EventKind::ProposalSubmitted, Some(revision))
            }
            EventSubject::Withdrawn(id, revision) => {
                row.proposal_id = Some(id);
                (EventKind::ProposalWithdrawn, Some(revision))
            }
            EventSubject::Superseded(id, revision) => {
                (row.successor_proposal_id, row.successor_revision) =
                    (Some(id), Some(revision + 1));
                row.proposal_id = Some(id);
                (EventKind::ProposalSuperseded, Some(revision))
            }
            EventSubject::Reviewed(id) => {
                row.review_id = Some(id);
                (EventKind::ReviewRecorded, None)
            }
            EventSubject::Decided(id) => {
                row.decision_id = Some(id);
                (EventKind::DecisionRecorded, None)
            }
            EventSubject::Applied(id) => {
                row.transaction_id = Some(id);
                (EventKind::Applied, None)
            }
            EventSubject::Failed(id) => {
                row.transaction_id = Some(id);
                (EventKind::ApplicationFailed, None)
            }
            EventSubject::Published(id) => {
                row.release_id = Some(id);
                (EventKind::Published, None)
            }
        };

        (row.kind, row.revision) = (kind, revision);
        row.root = root_of(&row, &payload);
        row.id = Id::derived(PROFILE, &row.root);
        tx.insert(&row)
    }

    /// The project's events. The whole chain is checked, whatever the page.
    pub fn log(&self, page: Page) -> Result<Events> {
        let rows = self.stream().ascending(CurationEvent::SEQUENCE);
        let mut events: Vec<Event> = Vec::new();
        for (sequence, row) in (1..).zip(self.ledger().select(rows)?) {
            let Stored { payload, restated } = parse_column(row.id, &row.payload)?;
            let due = (
                sequence,
                events.last().map(|it| it.root),
                root_of(&row, &payload),
            );
            let subject = (row.proposal_id.map(Id::from).or(row.review_id))
                .or(row.decision_id.map(Id::from))
                .or(row.transaction_id.or(row.release_id))
                .filter(|_| {
                    (
                        row.sequence,
                        row.previous_root,
                        restated.unwrap_or(row.root),
                    ) == due
                });
            let subject = subject.ok_or_else(|| {
                Error::integrity(format!(
                    "the chain of curation events breaks at event {sequence}"
                ))
                .with_hint("restore the ledger from a backup")
            })?;
            events.push(Event {
                id: row.id,
                sequence,
                kind: row.kind,
                subject,
                revision: row.revision,
                successor: row.successor_revision,
                actor: payload.actor,
                time: payload.time,
                summary: payload.summary,
                root: row.root,
            });
        }
        Ok(Events {
            count: events.len() as u64,
            head: events.last().map(|event| event.root),
            events: page.cut(events.into_iter().rev()).collect(),
        })
    }
}
