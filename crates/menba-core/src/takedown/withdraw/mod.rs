//! Bars a source, or some of its records, from every later release.

mod captures;
mod request;

use menba_closure::graph::{File, Graph};
use menba_model::{AssertionId, Code, Error, Page, Result};
use menba_records::RecordSet;
use menba_release::all_published;
use menba_workspace::Workspace;
use menba_workspace::history::standing::Withdrawals;
use menba_workspace::history::withdrawal::{self, Draft, Lifted};
use serde::Serialize;

use self::captures::{Capture, Completion};
pub use self::request::Withdraw;
use self::request::{Asked, resolve};
use crate::query::{Reached, ReachedFile, View, count_current};

/// How to withdraw.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct WithdrawOptions {
    /// Answers as for a withdrawal, and records nothing.
    pub dry_run: bool,
    /// Leaves the known duplicates of the records where they are.
    pub keep_duplicates: bool,
}

/// What a withdrawal took.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Withdrawn {
    /// In a dry run, it names nothing.
    pub id: AssertionId,
    /// Whether nothing was recorded.
    pub dry_run: bool,
    /// The name of the source.
    pub source: String,
    /// The files that it takes records from.
    pub files: Vec<String>,
    /// How many records of the current capture it takes, duplicates included.
    pub records: u64,
    /// The known duplicates that go with them. At most 100 of each file are listed.
    pub duplicates: Vec<ReachedFile>,
    /// The keys that the current capture lacks. They are withdrawn too, should they come.
    pub missing: Vec<Vec<String>>,
    /// How many of the records' values are distinctive, so that the gate searches for them.
    pub distinctive_values: u64,
    /// The tests that the ledger and `menba.lock` hold as they were written.
    pub readable: Vec<String>,
    /// In a dry run: the output records that rest on what it takes.
    pub outputs: Vec<ReachedFile>,
    /// The published releases that read them. They stay as they are.
    pub releases: Vec<String>,
    /// The published releases whose capture of the file cannot be searched.
    pub unsearched: Vec<String>,
    /// For the user's eyes.
    pub warnings: Vec<String>,
}

/// The end of a withdrawal.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Lift {
    /// The act that ended it.
    #[serde(flatten)]
    pub act: Lifted,
    /// For the user's eyes.
    pub warnings: Vec<String>,
}

fn require_reason(reason: &str) -> Result<()> {
    if reason.trim().is_empty() {
        return Err(Error::input(Code::EmptyReason, "the reason is empty")
            .with_hint("say why, with `--reason`"));
    }
    Ok(())
}

/// Records a withdrawal. The next `run` hands the steps their inputs without those records.
pub fn withdraw(
    workspace: &Workspace,
    what: &Withdraw,
    reason: &str,
    options: &WithdrawOptions,
) -> Result<Withdrawn> {
    let graph = workspace.selection()?;
    let mut withdrawn = make(workspace, &graph, reason, options, |draft| {
        resolve(&graph, &workspace.evidence(), what, draft)
    })?;
    if let Withdraw::Where { rule, .. } = what {
        withdrawn.readable = rule.readable();
    }
    Ok(withdrawn)
}

/// Withdraws these rows of a source file of `graph`.
pub(crate) fn withdraw_rows(
    workspace: &Workspace,
    graph: &Graph,
    file: &File,
    rows: &RecordSet,
    reason: &str,
) -> Result<Withdrawn> {
    make(
        workspace,
        graph,
        reason,
        &WithdrawOptions::default(),
        |draft| {
            let source = withdrawal::source_name(graph, file).unwrap_or_default();
            draft.take_rows(source, &workspace.evidence().open(file)?, rows)?;
            Ok(Asked {
                source: source.into(),
                if_none: Some(Error::not_found(format!(
                    "`{}` has none of those rows",
                    file.name
                ))),
                ..Asked::default()
            })
        },
    )
}

fn make<'a>(
    workspace: &Workspace,
    graph: &'a Graph,
    reason: &str,
    options: &WithdrawOptions,
    ask: impl FnOnce(&mut Draft) -> Result<Asked<'a>>,
) -> Result<Withdrawn> {
    let _pin = match options.dry_run {
        true => None,
        false => Some(require_reason(reason).and_then(|()| workspace.pin())?),
    };
    let standing = Withdrawals::of_graph(workspace, graph)?;
    let mut draft = standing.draft(workspace);
    let asked = ask(&mut draft)?;

    let published = all_published(workspace)?;
    let releases = published
        .iter()
        .map(|(name, it)| Capture::new(Some(name.to_string()), it.graph()));
    let mut captures: Vec<_> = [Capture::new(None, graph)]
        .into_iter()
        .chain(releases)
        .collect();
    let mut completion = Completion {
        workspace,
        evidence: &workspace.evidence(),
        standing: &standing,
        draft: &mut draft,
    };
    completion.find(&mut captures, asked.known.as_ref())?;
    if let Some(error) = asked
        .if_none
        .filter(|_| captures.iter().all(|it| it.taken.is_empty()))
    {
        return Err(error);
    }
    let is_whole = completion.draft.is_whole();
    if !is_whole && !options.keep_duplicates && completion.take_duplicates(&mut captures)? {
        completion.find(&mut captures, asked.known.as_ref())?;
    }
    completion.remember(&mut captures)?;
    if is_whole {
        completion.leave_to_other_sources(&mut captures[0])?;
    }

    let withdrawal = draft.withdrawal();
    let (current, view) = (&captures[0], View::of_selection(workspace, graph));
    let names = |wanted: fn(&Capture<'_>) -> bool| {
        let releases = captures.iter().filter(|it| wanted(it));
        releases.filter_map(|it| it.release.clone()).collect()
    };
    let reaching = if options.dry_run {
        current.taken.clone()
    } else {
        Reached::new()
    };
    let mut withdrawn = Withdrawn {
        id: withdrawal.id(),
        dry_run: options.dry_run,
        source: asked.source,
        files: withdrawal.files(),
        records: count_current(graph, &current.taken),
        duplicates: view.listed_files(&current.duplicates, Page::default())?,
        missing: asked.missing,
        distinctive_values: draft.values() as u64,
        readable: Vec::new(),
        outputs: view.reached_files(reaching, Page::default())?,
        releases: names(|it| it.was_read),
        unsearched: names(|it| !it.is_searched),
        warnings: Vec::new(),
    };
    if !options.dry_run {
        let recorded = withdrawal::record(
            workspace,
            &graph.project,
            withdrawal,
            reason,
            withdrawn.records,
        )?;
        withdrawn.warnings.extend(recorded.warning);
    }
    Ok(withdrawn)
}

/// Ends a withdrawal. The next `run` hands the steps those records again.
pub fn lift(workspace: &Workspace, id: AssertionId, reason: &str) -> Result<Lift> {
    require_reason(reason)?;
    let _pin = workspace.pin()?;
    let (act, recorded) = withdrawal::lift(workspace, &workspace.pipeline()?.project, id, reason)?;
    Ok(Lift {
        act,
        warnings: recorded.warning.into_iter().collect(),
    })
}
