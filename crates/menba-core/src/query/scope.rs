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
    /// A candidate that `check` froze.
    Candidate(CandidateId),
    /// A published release.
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
    /// Which sort of scope it is.
    pub kind: ScopeKind,
    /// The project's name.
    pub project: String,
    /// `NAME@VERSION`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub release: Option<String>,
    /// The candidate, if it is one or was published from one.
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

/// A run in a scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RunRef {
    /// The run's id.
    pub id: RunId,
    /// The name of its step.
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

/// Says that records of a scope have been withdrawn since.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WithdrawalNotice {
    /// The file that had them.
    pub file: Option<String>,
    /// How many of its records. Absent if the file cannot be searched.
    pub count: Option<u64>,
    /// What happened, in words.
    pub cause: String,
}
