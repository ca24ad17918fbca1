//! Cuts a release's graph from the workspace, and hands it to the gate.

use std::path::Path;

use menba_model::{ReleaseName, Result};
use menba_release::{
    Attempt, Checked, Publication, approve_and_publish_cut, check_cut, publish_cut,
    require_pinned_ledger,
};
use menba_workspace::Workspace;

use crate::candidate::cut_candidate;

pub(crate) fn check(workspace: &Workspace, name: &str, limit: usize) -> Result<Checked> {
    let _pin = workspace.pin()?;
    let (graph, findings) = cut_candidate(workspace, name)?;
    check_cut(workspace, name, &graph, findings, limit)
}

pub(crate) fn publish(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
) -> Result<Publication> {
    let _pin = workspace.pin()?;
    require_pinned_ledger(workspace)?;
    let (graph, findings) = cut_candidate(workspace, release.name())?;
    publish_cut(workspace, release, out, &graph, &findings)
}

pub(crate) fn approve_and_publish(
    workspace: &Workspace,
    release: &ReleaseName,
    out: &Path,
) -> Result<Attempt> {
    let _pin = workspace.pin()?;
    require_pinned_ledger(workspace)?;
    let (graph, findings) = cut_candidate(workspace, release.name())?;
    approve_and_publish_cut(workspace, release, out, &graph, &findings)
}
