//! Signed reviews, and the decision that a quorum of them makes.

#![warn(missing_docs)]

use menba_closure::signature::PublicKey;
use menba_closure::{graph, signature};
use menba_model::rows::{CurationDecision, CurationReview, ProvenanceAssertion};
use menba_model::vocabulary::{AuthorityRole, Channel, DecisionOutcome, ReviewVerdict};
use menba_model::{Code, DecisionId, Digest, Error, Id, ProposalId, Result, canonical};
use menba_workspace::history::assertions::declared_row;
use menba_workspace::history::authority::Authority;
use menba_workspace::history::decisions::{ASSERTION_KIND, assertion_id};
use menba_workspace::history::erasure::MARK;
use menba_workspace::history::recording::{now, parse_column};
use serde_json::json;

use crate::history::dossier::{DecisionDetails, Dossier, ReviewDetails};
use crate::history::events::EventSubject;
use crate::history::remarks::About;
use crate::{Curation, Decision, ProposalStatus, Review};

/// The SSHSIG namespace of a review.
pub const REVIEW_NAMESPACE: &str = "menba-review";
const REVIEW: &str = "menba-curation-review-v1";
const DECISION: &str = "menba-curation-decision-v1";
/// How much of a decision's evidence its node lists. The lineage holds all of it.
const LISTED_EVIDENCE: usize = 20;

/// A review that is yet to be signed.
#[derive(Debug, Clone)]
pub struct Ballot {
    /// The proposal that is reviewed.
    pub proposal: ProposalId,
    /// The revision that the reviewer has read. Default: the latest.
    pub revision: Option<u64>,
    /// The key that signs.
    pub reviewer: PublicKey,
    /// For or against.
    pub verdict: ReviewVerdict,
    /// What the reviewer wrote.
    pub comment: String,
}

fn signed_text(row: &CurationReview, comment: &str) -> Vec<u8> {
    let payload = json!({
        "proposal_id": row.proposal_id,
        "revision": row.revision,
        "payload_root": row.payload_root,
        "reviewer": row.reviewer,
        "verdict": row.verdict,
        "comment": comment,
        "authority_epoch": row.authority_epoch,
        "authority_root": row.authority_root,
    });
    canonical::envelope(REVIEW, &payload)
}

/// The ballot's row, with no signature yet, and the text to sign.
fn unsigned(
    ballot: &Ballot,
    dossier: &Dossier,
    authority: &Authority,
) -> Result<(CurationReview, Vec<u8>)> {
    let member = authority.require(&ballot.reviewer, AuthorityRole::Reviewer)?;
    let proposal = &dossier.revision.row;
    dossier.require_latest(ballot.revision)?;
    let mut row = CurationReview {
        id: proposal.revision_id,
        proposal_id: proposal.proposal_id,
        revision: proposal.revision,
        payload_root: proposal.payload_root,
        reviewer: ballot.reviewer.fingerprint(),
        verdict: ballot.verdict,
        authority_epoch: authority.epoch,
        authority_root: authority.root(),
        approval_root: proposal.payload_root,
        signature: String::new(),
        details: canonical::to_string(&ReviewDetails {
            comment: ballot.comment.clone(),
            name: member.name.clone(),
            time: now(),
        }),
    };
    let text = signed_text(&row, &ballot.comment);
    row.approval_root = Digest::of(&text);
    row.id = Id::derived(REVIEW, &row.approval_root);
    Ok((row, text))
}

impl Curation<'_> {
    /// The bytes that the reviewer signs, in [`REVIEW_NAMESPACE`]. They hold no time.
    pub fn text_to_sign(&self, ballot: &Ballot) -> Result<Vec<u8>> {
        let dossier = self.dossier(&mut self.ledger(), ballot.proposal)?;
        Ok(unsigned(ballot, &dossier, &Authority::load(self.workspace)?)?.1)
    }

    /// Records a review, given the armoured SSHSIG of [`text_to_sign`](Self::text_to_sign).
    ///
    /// A reviewer may reject after approving, but not the reverse. Repeating a verdict adds only
    /// its comment, if that is new, to the thread.
    pub fn review(&self, ballot: &Ballot, signature: &[u8]) -> Result<Review> {
        self.ledger().write(|tx| {
            let (mut dossier, authority) =
                (self.dossier(tx, ballot.proposal)?, Authority::current(tx)?);
            let (mut row, text) = unsigned(ballot, &dossier, &authority)?;
            if signature::verify(REVIEW_NAMESPACE, &text, signature).ok() != Some(ballot.reviewer) {
                let message = format!(
                    "the signature is not that of {} on this verdict, {} and epoch {}",
                    row.reviewer, dossier.revision, authority.epoch
                );
                return Err(
                    Error::refused(Code::BadSignature, message).with_hint(format!(
                        "sign the current text, in the namespace `{REVIEW_NAMESPACE}`"
                    )),
                );
            }
            let given = |verdict| {
                let this = (&row.reviewer, row.authority_epoch, verdict);
                let mut reviews = dossier.reviews.iter();
                reviews.find(|it| (&it.reviewer, it.authority_epoch, it.verdict) == this)
            };
            if row.verdict == ReviewVerdict::Approved && given(ReviewVerdict::Rejected).is_some() {
                let message = format!("this key has rejected {}", dossier.revision);
                return Err(
                    Error::refused(Code::AlreadyReviewed, message).with_hint(format!(
                        "`menba curate revise {}` starts a new round",
                        ballot.proposal
                    )),
                );
            }
            if let Some(same) = given(row.verdict) {
                let review = dossier.review(same, &authority)?;
                let about = About::Revision(ballot.proposal, row.revision);
                if review.comment != ballot.comment && !ballot.comment.trim().is_empty() {
                    self.remark(tx, about, &ballot.comment, &ballot.reviewer)?;
                }
                return Ok(review);
            }
            match dossier.status(&authority) {
                ProposalStatus::Open => {}
                status => return Err(dossier.refusal(status)),
            }
            row.signature = String::from_utf8_lossy(signature).into();
            tx.insert(&row)?;
            dossier.reviews.push(row.clone());
            let review = dossier.review(&row, &authority)?;
            let summary = format!("{} {} {}", review.reviewer, row.verdict, dossier.revision);
            self.announce(
                tx,
                EventSubject::Reviewed(row.id),
                &ballot.reviewer,
                row.approval_root,
                summary,
            )?;
            Ok(review)
        })
    }

    /// Accepts or rejects the latest revision. If both sides have a quorum, it is rejected.
    ///
    /// Short of a quorum it refuses, and records nothing. Repeating it gives the same decision.
    pub fn decide(&self, id: ProposalId, actor: &PublicKey) -> Result<Decision> {
        self.ledger().write(|tx| {
            let (dossier, authority) = (self.dossier(tx, id)?, Authority::current(tx)?);
            dossier.require_party(actor, &authority)?;
            match (dossier.status(&authority), dossier.last_decision()) {
                (ProposalStatus::Open, _) => {}
                (status @ ProposalStatus::Withdrawn, _) | (status, None) => {
                    return Err(dossier.refusal(status));
                }
                (_, Some(decided)) => return Decision::read(decided),
            }
            let row = tally(&dossier, &authority)?;
            let decision = Decision::read(&row)?;
            tx.insert(&row)?;
            if row.outcome == DecisionOutcome::Accepted {
                tx.insert(&assertion_row(&dossier, &decision))?;
            }
            let summary = format!("{} is {}", dossier.revision, row.outcome);
            self.announce(
                tx,
                EventSubject::Decided(row.id),
                actor,
                row.decision_root,
                summary,
            )?;
            Ok(decision)
        })
    }
}

/// The decision that the reviews make, each checked against its signature.
pub(crate) fn tally(dossier: &Dossier, authority: &Authority) -> Result<CurationDecision> {
    let (proposal, counted) = (&dossier.revision.row, dossier.counted(authority));
    let (mut approvers, mut rejecters) = (Vec::new(), Vec::new());
    for review in &counted {
        let details: ReviewDetails = parse_column(review.id, &review.details)?;
        let text = signed_text(review, &details.comment);
        let signer = signature::verify(REVIEW_NAMESPACE, &text, review.signature.as_bytes());
        let binds = (
            review.approval_root,
            review.payload_root,
            review.authority_root,
        ) == (Digest::of(&text), proposal.payload_root, authority.root());
        let signer = signer
            .ok()
            .filter(|key| binds && key.fingerprint() == review.reviewer);
        let signer = signer.ok_or_else(|| {
            if details.comment == MARK {
                let message = format!(
                    "an erasure took the signed comment of the review {}",
                    review.id
                );
                return Error::refused(Code::StaleRevision, message).with_hint(format!(
                    "`menba curate revise {}` starts a new round",
                    review.proposal_id
                ));
            }
            Error::integrity(format!(
                "the review {} is not what its reviewer signed",
                review.id
            ))
            .with_hint("restore the ledger from a backup")
        })?;
        let name = authority
            .require(&signer, AuthorityRole::Reviewer)?
            .name
            .clone();
        match review.verdict {
            ReviewVerdict::Approved => approvers.push(name),
            ReviewVerdict::Rejected => rejecters.push(name),
        }
    }
    let (outcome, mut reviewers) = if rejecters.len() as u64 >= authority.quorum {
        (DecisionOutcome::Rejected, rejecters)
    } else if approvers.len() as u64 >= authority.quorum {
        (DecisionOutcome::Accepted, approvers)
    } else {
        let message = format!(
            "{} is short of the quorum of {}: {} approve, {} reject, and {} of its reviews do not count",
            dossier.revision,
            authority.quorum,
            approvers.len(),
            rejecters.len(),
            dossier.reviews.len() - counted.len(),
        );
        return Err(Error::refused(Code::NoQuorum, message).with_hint(format!(
            "a reviewer runs `menba curate review {} --approve`; a new revision or epoch voids \
             reviews, and an author's does not count in a quorum above 1",
            proposal.proposal_id
        )));
    };
    reviewers.sort();
    let roots = counted.iter().map(|review| [review.approval_root]);
    let review_root = canonical::inventory_root("menba-curation-reviews-v1", roots);
    let payload = json!({
        "proposal_id": proposal.proposal_id,
        "revision": proposal.revision,
        "payload_root": proposal.payload_root,
        "outcome": outcome,
        "authority_epoch": authority.epoch,
        "authority_root": authority.root(),
        "review_root": review_root,
    });
    let (decision_root, time) = (canonical::root(DECISION, &payload), now());
    Ok(CurationDecision {
        id: DecisionId::derived(DECISION, &decision_root),
        proposal_id: proposal.proposal_id,
        revision: proposal.revision,
        payload_root: proposal.payload_root,
        outcome,
        authority_epoch: authority.epoch,
        authority_root: authority.root(),
        review_count: counted.len() as u64,
        review_root,
        decision_root,
        details: canonical::to_string(&DecisionDetails { reviewers, time }),
    })
}

fn assertion_row(dossier: &Dossier, decision: &Decision) -> ProvenanceAssertion {
    let (row, evidence) = (&dossier.revision.row, &dossier.revision.details.evidence);
    let cited = evidence
        .iter()
        .take(LISTED_EVIDENCE)
        .map(|item| graph::DecisionEvidence {
            file: item.file.clone(),
            row: item.row,
            key: item.key.clone(),
        });
    let node = graph::Decision {
        id: decision.id,
        proposal: row.proposal_id,
        revision: row.revision,
        reviewers: decision.reviewers.clone(),
        evidence_count: evidence.len() as u64,
        evidence: cited.collect(),
    };
    ProvenanceAssertion {
        id: assertion_id(decision.id),
        author: Some(row.author.clone()),
        channel: Channel::Interactive,
        ..declared_row(&row.project, ASSERTION_KIND, &row.reason, &node)
    }
}
