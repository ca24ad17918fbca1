//! `log`: the ledger's runs, publications and withdrawals, newest first.

use menba_model::rows::{ProcessRun, PublishedRelease};
use menba_model::vocabulary::{ExecutorClass, RunKind, SandboxLevel, TerminalStatus};
use menba_model::{CandidateId, Result, RunId};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::erasure::{ErasureEntry, erasures};
use menba_workspace::history::recording::parse_column;
use menba_workspace::history::retraction::{Retraction, retractions};
use menba_workspace::history::standing::{WithdrawalEntry, Withdrawals};
use serde::{Deserialize, Serialize};

/// What a ledger has on record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Log {
    /// How many runs there are in all.
    pub count: u64,
    /// The runs of steps.
    pub runs: Vec<RunEntry>,
    /// The publications.
    pub releases: Vec<ReleaseEntry>,
    /// The withdrawals.
    pub withdrawals: Vec<WithdrawalEntry>,
    /// Oldest first.
    pub erasures: Vec<ErasureEntry>,
    /// In no order.
    pub retractions: Vec<Retraction>,
}

/// One run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RunEntry {
    /// The run's id.
    pub id: RunId,
    /// The step, or the source that was fetched or imported.
    pub step: String,
    /// What sort of work it was.
    pub kind: RunKind,
    /// How it ended.
    pub status: TerminalStatus,
    /// Who did the work.
    pub executor: ExecutorClass,
    /// The execution that stands in for it.
    pub reuses: Option<RunId>,
    /// The run whose rules this one evaluated.
    pub evaluates: Option<RunId>,
    /// What confined it.
    pub sandbox: Option<SandboxLevel>,
    /// When it began, in RFC 3339.
    pub started: String,
    /// When it ended, in RFC 3339.
    pub finished: String,
    /// Why it failed.
    pub error: Option<String>,
}

/// One publication.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReleaseEntry {
    /// As `NAME@VERSION`.
    pub release: String,
    /// The candidate that was published.
    pub candidate: CandidateId,
    /// When, in RFC 3339.
    pub published: String,
}

#[derive(Deserialize)]
struct LoggedDetails {
    evaluates: Option<RunId>,
    error: Option<String>,
}

/// The project's history, with at most `limit` runs. 0 is all.
pub fn log(workspace: &Workspace, limit: usize) -> Result<Log> {
    let pipeline = workspace.pipeline()?;
    let project = pipeline.project.as_str();
    let runs = || Select::all().eq(ProcessRun::PROJECT, project);
    let newest = runs().descending(ProcessRun::STARTED);
    let rows = workspace.ledger().select(if limit == 0 {
        newest
    } else {
        newest.limit(limit as _)
    })?;
    let published = Select::all()
        .eq(PublishedRelease::PROJECT, project)
        .descending(PublishedRelease::ORDINAL);
    let release = |row: PublishedRelease| ReleaseEntry {
        release: format!("{}@{}", row.name, row.version),
        candidate: row.candidate_id,
        published: row.published,
    };
    Ok(Log {
        count: workspace.ledger().count(runs())?,
        runs: rows.into_iter().map(run_entry).collect::<Result<_>>()?,
        releases: workspace
            .ledger()
            .select(published)?
            .into_iter()
            .map(release)
            .collect(),
        erasures: erasures(workspace, project)?,
        retractions: retractions(workspace, project)?,
        withdrawals: Withdrawals::load(workspace, project, Some(&pipeline))?
            .entries()
            .rev()
            .collect(),
    })
}

fn run_entry(row: ProcessRun) -> Result<RunEntry> {
    let LoggedDetails { evaluates, error } = parse_column(row.id.into(), &row.details)?;
    Ok(RunEntry {
        id: row.id,
        step: row.step,
        kind: row.kind,
        status: row.status,
        executor: row.executor,
        reuses: row.reuses_id,
        evaluates,
        sandbox: row.sandbox,
        started: row.started,
        finished: row.finished,
        error,
    })
}
