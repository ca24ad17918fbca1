//! What a question is answered for.

use std::fmt;

use menba_closure::graph::Run;
use menba_model::{CandidateId, Digest, ReleaseName, RunId};
use serde::Serialize;

/// A state of a ledger. There is no "latest": each but the workspace names exact runs for good.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The runs that the last `run` in this folder selected.
    Workspace,
    /// The runs that a workspace once selected, by [`ScopeInfo::selection`].
    Selection(Digest),
    Candidate(CandidateId),
    Release(ReleaseName),
}

menba_model::vocabulary! {
    #[non_exhaustive]
    ScopeKind {
        Workspace = "workspace",
        Candidate = "candidate",
        Release = "release",
        /// The public projection of a release.
        Bundle = "bundle",
    }
}

/// Names the scope of an answer.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ScopeInfo {
    pub kind: ScopeKind,
    pub project: String,
    /// `NAME@VERSION`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<CandidateId>,
    /// The lasting name of a workspace's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Digest>,
    /// In dependency order.
    pub runs: Vec<RunRef>,
    /// Withdrawn records that these runs read. Only a ledger knows of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawals: Vec<WithdrawalNotice>,
    /// When the release was retracted, if it was. Only a ledger knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retracted: Option<String>,
}

impl ScopeInfo {
    pub(super) fn new(kind: ScopeKind) -> Self {
        Self {
            kind,
            project: String::new(),
            release: None,
            candidate: None,
            selection: None,
            runs: Vec::new(),
            withdrawals: Vec::new(),
            retracted: None,
        }
    }
}

impl fmt::Display for ScopeInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, &self.release, self.candidate) {
            (ScopeKind::Bundle, Some(release), _) => write!(f, "the bundle of {release}"),
            (_, Some(release), _) => write!(f, "the release {release}"),
            (_, None, Some(candidate)) => write!(f, "the candidate {candidate}"),
            (kind, None, None) => write!(f, "the {kind}"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunRef {
    pub id: RunId,
    pub step: String,
}

impl From<&Run> for RunRef {
    fn from(run: &Run) -> Self {
        Self {
            id: run.id,
            step: run.step.clone(),
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WithdrawalNotice {
    pub file: Option<String>,
    /// How many of its records. Absent if the file cannot be searched.
    pub count: Option<u64>,
    pub cause: String,
}
