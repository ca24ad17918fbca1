//! All that has been said and done about a proposal, through every revision.

#![warn(missing_docs)]

use menba_closure::signature::PublicKey;
use menba_model::rows::{CurationDecision, CurationEvent, CurationReview, CurationTransaction};
use menba_model::vocabulary::{EventKind, TransactionStatus};
use menba_model::{AssertionId, ProposalId, Result};
use menba_store::Select;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::recording::parse_column;
use serde::{Deserialize, Serialize};

use crate::history::dossier::ReviewDetails;
use crate::history::events::spoken;
use crate::history::remarks::About;
use crate::{Curation, Decision};

/// One entry of a proposal's thread.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ThreadEntry {
    /// `proposed`, `commented`, `approved` or `rejected` (a review), `decided`, `conflict`,
    /// `applied` or `withdrawn`.
    pub act: &'static str,
    /// The revision that it is about.
    pub revision: u64,
    /// A member's name, or else the fingerprint of a key. Empty where no one person acts.
    pub who: String,
    /// The reason, the comment, the outcome or the conflict.
    pub text: String,
    /// When, in RFC 3339.
    pub time: String,
}

/// A comment that is on record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comment {
    /// The comment's id.
    pub id: AssertionId,
    /// The revision that it is about.
    pub revision: u64,
}

#[derive(Deserialize)]
struct Attempt {
    time: String,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

impl Curation<'_> {
    /// Adds to the thread of a proposal, whatever its status. It is no verdict, and is not signed.
    pub fn comment(&self, id: ProposalId, text: &str, author: &PublicKey) -> Result<Comment> {
        self.ledger().write(|tx| {
            let dossier = self.dossier(tx, id)?;
            dossier.require_party(author, &Authority::current(tx)?)?;
            let revision = dossier.revision.row.revision;
            let id = self.remark(tx, About::Revision(id, revision), text, author)?;
            Ok(Comment { id, revision })
        })
    }

    /// Oldest first.
    pub(crate) fn thread(&self, id: ProposalId, authority: &Authority) -> Result<Vec<ThreadEntry>> {
        let (ledger, mut thread) = (self.ledger(), Vec::new());
        let mut add = |act, revision, who: &str, text, time| {
            let member = authority
                .members
                .iter()
                .find(|it| it.key.fingerprint() == who);
            let who = member.map_or(who, |member| &member.name).into();
            thread.push(ThreadEntry {
                act,
                revision,
                who,
                text,
                time,
            });
        };
        for row in ledger.select(self.stream().eq(CurationEvent::PROPOSAL_ID, Some(id)))? {
            let (revision, (actor, summary, time)) = (row.revision.unwrap_or(1), spoken(&row)?);
            match row.kind {
                EventKind::ProposalSubmitted => add("proposed", revision, &actor, summary, time),
                EventKind::ProposalWithdrawn => add("withdrawn", revision, &actor, "".into(), time),
                _ => {}
            }
        }
        for row in ledger.select(Select::all().eq(CurationReview::PROPOSAL_ID, id))? {
            let ReviewDetails {
                comment,
                name,
                time,
            } = parse_column(row.id, &row.details)?;
            add(row.verdict.as_str(), row.revision, &name, comment, time);
        }
        for row in ledger.select(Select::all().eq(CurationDecision::PROPOSAL_ID, id))? {
            let Decision {
                outcome,
                reviewers,
                time,
                ..
            } = Decision::read(&row)?;
            let text = format!("{outcome} by {}", reviewers.join(", "));
            add("decided", row.revision, "", text, time);
        }
        for row in ledger.select(Select::all().eq(CurationTransaction::PROPOSAL_ID, id))? {
            let Attempt { time, error } = parse_column(row.id, &row.details)?;
            let is_applied = row.status == TransactionStatus::Applied;
            let text = error.map(|error| error.message).unwrap_or_default();
            add(
                if is_applied { "applied" } else { "conflict" },
                row.revision,
                "",
                text,
                time,
            );
        }
        for remark in self.remarks()? {
            if let About::Revision(proposal, revision) = remark.about
                && proposal == id
            {
                add(
                    "commented",
                    revision,
                    &remark.author,
                    remark.text,
                    remark.time,
                );
            }
        }
        thread.sort_by(|one, other| (one.revision, &one.time).cmp(&(other.revision, &other.time)));
        Ok(thread)
    }
}
