//! A proposal's latest revision with all that has been said of it.

#![warn(missing_docs)]

use std::collections::{BTreeMap, HashMap, HashSet};

use menba_closure::signature::PublicKey;
use menba_model::rows::{
    CurationDecision, CurationEvent, CurationProposal, CurationReview, CurationTransaction,
};
use menba_model::vocabulary::{
    ActionKind, AuthorityRole, DecisionOutcome, EventKind, ReviewVerdict, TransactionStatus,
};
use menba_model::{Code, DecisionId, Digest, Error, Id, ProposalId, Result, vocabulary};
use menba_store::Select;
use menba_workspace::history::authority::{Authority, Epochs};
use menba_workspace::history::recording::parse_column;
use serde::{Deserialize, Serialize};

use crate::Curation;
use crate::proposal::revision::Revision;
use crate::rows::Rows;

vocabulary! {
    /// Where a proposal's latest revision stands.
    ProposalStatus {
        /// It waits for reviews or for a decision. A new epoch reopens one that is not applied.
        Open = "open",
        Accepted = "accepted",
        Rejected = "rejected",
        Applied = "applied",
        Withdrawn = "withdrawn",
    }
}

/// A proposed correction, as it stands.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The proposal's id.
    pub id: ProposalId,
    /// From 1.
    pub revision: u64,
    /// How far it has come.
    pub status: ProposalStatus,
    /// Why it is proposed.
    pub reason: String,
    /// A member's name, or else the fingerprint of the key.
    pub author: String,
    /// When, in RFC 3339.
    pub time: String,
    /// The root that reviewers sign.
    pub root: Digest,
    /// How many actions it has.
    pub actions: u64,
    /// How many of each kind.
    pub counts: BTreeMap<ActionKind, u64>,
    /// The files that it corrects, before curation.
    pub files: Vec<String>,
    /// Those of this revision.
    pub reviews: Vec<Review>,
    /// How many approvals count now, or counted in its decision.
    pub approvals: u64,
    /// How many approvals it needs.
    pub quorum: u64,
    /// Absent until it is decided.
    pub decision: Option<Decision>,
    /// What `propose` or `revise` left out or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// One reviewer's signed verdict.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The review's id.
    pub id: Id,
    /// The proposal that was reviewed.
    pub proposal: ProposalId,
    /// The revision that was read.
    pub revision: u64,
    /// The member's name.
    pub reviewer: String,
    /// The fingerprint of the key that signed it.
    pub key: String,
    /// For or against.
    pub verdict: ReviewVerdict,
    /// What the reviewer wrote.
    pub comment: String,
    /// The authority's epoch at the time.
    pub epoch: u64,
    /// Whether it counts towards the quorum now.
    pub counts: bool,
    /// When, in RFC 3339.
    pub time: String,
}

/// The outcome of a proposal's reviews.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Decision {
    /// The decision's id.
    pub id: DecisionId,
    /// The proposal that was decided.
    pub proposal: ProposalId,
    /// Its revision at the time.
    pub revision: u64,
    /// Accepted or rejected.
    pub outcome: DecisionOutcome,
    /// The members whose verdict it is.
    pub reviewers: Vec<String>,
    /// The authority's epoch at the time.
    pub epoch: u64,
    /// When, in RFC 3339.
    pub time: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ReviewDetails {
    pub comment: String,
    pub name: String,
    pub time: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DecisionDetails {
    pub reviewers: Vec<String>,
    pub time: String,
}

impl Decision {
    pub(crate) fn read(row: &CurationDecision) -> Result<Self> {
        let DecisionDetails { reviewers, time } = parse_column(row.id.into(), &row.details)?;
        Ok(Self {
            id: row.id,
            proposal: row.proposal_id,
            revision: row.revision,
            outcome: row.outcome,
            reviewers,
            epoch: row.authority_epoch,
            time,
        })
    }
}

pub(crate) struct Dossier {
    pub revision: Revision,
    /// The fingerprints of those who wrote any revision.
    authors: HashSet<String>,
    pub reviews: Vec<CurationReview>,
    /// Oldest first.
    decisions: Vec<CurationDecision>,
    pub applied: Option<CurationTransaction>,
    withdrawn: bool,
}

impl Curation<'_> {
    pub(crate) fn dossier(&self, from: &mut impl Rows, id: ProposalId) -> Result<Dossier> {
        let dossier = self
            .dossiers(from, Select::all().eq(CurationProposal::PROPOSAL_ID, id))?
            .pop();
        let dossier = dossier.ok_or_else(|| {
            Error::not_found(format!("this project has no proposal {id}"))
                .with_hint("`menba curate list` gives their ids")
        })?;
        dossier.require_latest(self.read)?;
        Ok(dossier)
    }

    /// Newest first.
    pub(crate) fn dossiers(
        &self,
        from: &mut impl Rows,
        select: Select<CurationProposal>,
    ) -> Result<Vec<Dossier>> {
        let rows = from.rows(select.eq(CurationProposal::PROJECT, self.name.as_str()))?;
        let mut dossiers = HashMap::new();
        for revisions in rows.chunk_by(|a, b| a.proposal_id == b.proposal_id) {
            let latest = revisions[revisions.len() - 1].clone();
            let key = (latest.proposal_id, latest.revision);
            let dossier = Dossier {
                revision: Revision::read(latest, self.workspace.blobs())?,
                authors: revisions.iter().map(|row| row.author.clone()).collect(),
                reviews: Vec::new(),
                decisions: Vec::new(),
                applied: None,
                withdrawn: false,
            };
            dossiers.insert(key, dossier);
        }
        let ids = || rows.iter().map(|row| row.proposal_id);
        for row in from.rows(Select::all().any_of(CurationReview::PROPOSAL_ID, ids()))? {
            let key = (row.proposal_id, row.revision);
            dossiers.entry(key).and_modify(|it| it.reviews.push(row));
        }
        let decisions = Select::all().any_of(CurationDecision::PROPOSAL_ID, ids());
        for row in from.rows(decisions.ascending(CurationDecision::AUTHORITY_EPOCH))? {
            let key = (row.proposal_id, row.revision);
            dossiers.entry(key).and_modify(|it| it.decisions.push(row));
        }
        let applied = Select::all().eq(CurationTransaction::STATUS, TransactionStatus::Applied);
        for row in from.rows(applied.any_of(CurationTransaction::PROPOSAL_ID, ids()))? {
            let key = (row.proposal_id, row.revision);
            dossiers.entry(key).and_modify(|it| it.applied = Some(row));
        }
        let withdrawals = self
            .stream()
            .eq(CurationEvent::KIND, EventKind::ProposalWithdrawn);
        for row in from.rows(withdrawals)? {
            if let Some(dossier) =
                (row.proposal_id.zip(row.revision)).and_then(|key| dossiers.get_mut(&key))
            {
                dossier.withdrawn = true;
            }
        }
        let mut dossiers: Vec<Dossier> = dossiers.into_values().collect();
        dossiers.sort_by(|a, b| b.revision.details.time.cmp(&a.revision.details.time));
        Ok(dossiers)
    }
}

impl Dossier {
    pub fn require_latest(&self, read: Option<u64>) -> Result<()> {
        let Some(read) = read.filter(|read| *read != self.revision.row.revision) else {
            return Ok(());
        };
        let message = format!(
            "revision {read} was read, and the latest is {}",
            self.revision
        );
        let id = self.revision.row.proposal_id;
        Err(Error::refused(Code::StaleRevision, message)
            .with_hint(format!("`menba curate show {id}` prints it")))
    }

    /// Whatever its epoch.
    pub fn last_decision(&self) -> Option<&CurationDecision> {
        self.decisions.last()
    }

    pub fn status(&self, authority: &Authority) -> ProposalStatus {
        match self.last_decision() {
            _ if self.withdrawn => ProposalStatus::Withdrawn,
            _ if self.applied.is_some() => ProposalStatus::Applied,
            Some(last) if last.outcome == DecisionOutcome::Rejected => ProposalStatus::Rejected,
            Some(last) if last.authority_epoch == authority.epoch => ProposalStatus::Accepted,
            _ => ProposalStatus::Open,
        }
    }

    /// Why a proposal of this status cannot be acted on as asked.
    pub fn refusal(&self, status: ProposalStatus) -> Error {
        let id = self.revision.row.proposal_id;
        let (code, hint) = match status {
            ProposalStatus::Open => (
                Code::NotAccepted,
                format!("have it reviewed, and run `menba curate decide {id}`"),
            ),
            ProposalStatus::Accepted => (
                Code::AlreadyDecided,
                format!("`menba curate apply {id}` applies it"),
            ),
            ProposalStatus::Rejected => (
                Code::Rejected,
                format!("`menba curate revise {id} FILE` reopens it"),
            ),
            ProposalStatus::Applied => (
                Code::AlreadyApplied,
                "propose a correction that takes it back".into(),
            ),
            ProposalStatus::Withdrawn => (Code::ProposalWithdrawn, "make a new proposal".into()),
        };
        Error::refused(code, format!("{} is {status}", self.revision)).with_hint(hint)
    }

    /// Only its authors and the ledger's members move a proposal on.
    pub fn require_party(&self, actor: &PublicKey, authority: &Authority) -> Result<()> {
        let key = actor.fingerprint();
        if self.authors.contains(&key) || authority.members.iter().any(|it| it.key == *actor) {
            return Ok(());
        }
        let message = format!("the key {key} neither wrote this proposal nor holds a role");
        Err(Error::refused(Code::NotAuthorized, message)
            .with_hint("an admin grants one with `menba authority add NAME KEYFILE --role ROLE`"))
    }

    /// The reviews that count, one for each reviewer. A rejection overrides its giver's approval.
    pub fn counted(&self, authority: &Authority) -> Vec<&CurationReview> {
        let reviewers = authority.holders(AuthorityRole::Reviewer);
        let mut keys: Vec<String> = reviewers.map(|member| member.key.fingerprint()).collect();
        keys.retain(|key| authority.quorum == 1 || !self.authors.contains(key));
        keys.sort();
        let verdict_of = |key: &String| {
            let given = self.reviews.iter().filter(|review| {
                (&review.reviewer, review.authority_epoch) == (key, authority.epoch)
            });
            given.max_by_key(|review| review.verdict == ReviewVerdict::Rejected)
        };
        keys.iter().filter_map(verdict_of).collect()
    }

    pub fn review(&self, row: &CurationReview, authority: &Authority) -> Result<Review> {
        let details: ReviewDetails = parse_column(row.id, &row.details)?;
        Ok(Review {
            id: row.id,
            proposal: row.proposal_id,
            revision: row.revision,
            reviewer: details.name,
            key: row.reviewer.clone(),
            verdict: row.verdict,
            comment: details.comment,
            epoch: row.authority_epoch,
            counts: self.counted(authority).contains(&row),
            time: details.time,
        })
    }

    /// A decision that stands is counted as it was in its own.
    pub fn summary(&self, epochs: &Epochs) -> Result<Proposal> {
        let authority = epochs.current();
        let (Revision { row, details }, status) = (&self.revision, self.status(authority));
        let decision = self
            .last_decision()
            .filter(|_| status != ProposalStatus::Open);
        let judge = decision.map_or(authority, |it| epochs.at(it.authority_epoch));
        let reviews = self.reviews.iter().map(|row| self.review(row, judge));
        let mut reviews: Vec<Review> = reviews.collect::<Result<_>>()?;
        reviews.sort_by(|a, b| a.time.cmp(&b.time));
        let approves = |it: &&Review| it.counts && it.verdict == ReviewVerdict::Approved;
        let member = authority
            .members
            .iter()
            .find(|it| it.key.fingerprint() == row.author);
        Ok(Proposal {
            id: row.proposal_id,
            revision: row.revision,
            status,
            reason: row.reason.clone(),
            author: member.map_or(&row.author, |member| &member.name).clone(),
            time: details.time.clone(),
            root: row.payload_root,
            actions: row.action_count,
            counts: details.counts.clone(),
            files: details.files.iter().map(|file| file.name.clone()).collect(),
            approvals: reviews.iter().filter(approves).count() as u64,
            reviews,
            quorum: judge.quorum,
            decision: decision.map(Decision::read).transpose()?,
            notes: Vec::new(),
        })
    }
}
