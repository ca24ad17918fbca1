//! Cuts a release's graph from the workspace, and hands it to the gate.

use std::path::Path;

use menba_closure::Finding;
use menba_closure::graph::Graph;
use menba_model::{ReleaseName, Result};
use menba_release::{
    Attempt, Checked, Publication, approve_and_publish_cut, check_cut, last_passed, publish_cut,
    require_pinned_ledger,
};
use menba_run::{pipeline_with_imports, try_candidate};
use menba_workspace::{Observer, Workspace};

use crate::candidate::cut_candidate;
use crate::takedown::require_not_retracted;

/// Which of the files and blobs that a candidate vouches for are hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hashing {
    All,
    /// All but the unchanged shards of the release's last candidate that passed.
    Changed,
}

/// A candidate with the verdicts of its trials. One that is out of date is not worth a rerun.
pub(crate) fn tried_candidate(
    workspace: &Workspace,
    name: &str,
    hashing: Hashing,
    observer: &dyn Observer,
) -> Result<(Graph, Vec<Finding>)> {
    let pipeline = pipeline_with_imports(workspace)?;
    let earlier = last_passed(workspace, &pipeline.project, name)?;
    let trusted = earlier.as_ref().filter(|_| hashing == Hashing::Changed);
    let (mut graph, mut findings) = cut_candidate(workspace, name, trusted)?;
    let (graphs, is_current) = ((&mut graph, earlier.as_ref()), findings.is_empty());
    findings.extend(try_candidate(
        workspace, &pipeline, graphs, is_current, observer,
    )?);
    Ok((graph, findings))
}

pub(crate) fn check(
    workspace: &Workspace,
    name: &str,
    limit: usize,
    observer: &dyn Observer,
) -> Result<Checked> {
    let _pin = workspace.pin()?;
    let (graph, findings) = tried_candidate(workspace, name, Hashing::Changed, observer)?;
    check_cut(workspace, name, &graph, findings, limit)
}

pub(crate) fn publish(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
    observer: &dyn Observer,
) -> Result<Publication> {
    let _pin = workspace.pin()?;
    require_pinned_ledger(workspace)?;
    require_not_retracted(workspace, release)?;
    let (graph, findings) = tried_candidate(workspace, release.name(), Hashing::All, observer)?;
    publish_cut(workspace, release, out, &graph, &findings)
}

pub(crate) fn approve_and_publish(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
    observer: &dyn Observer,
) -> Result<Attempt> {
    let _pin = workspace.pin()?;
    require_pinned_ledger(workspace)?;
    require_not_retracted(workspace, release)?;
    let (graph, findings) = tried_candidate(workspace, release.name(), Hashing::All, observer)?;
    approve_and_publish_cut(workspace, release, out, &graph, &findings)
}
