//! Opens each scope as a view.

use std::collections::HashSet;
use std::path::Path;

use menba_closure::Bundle;
use menba_closure::graph::Graph;
use menba_model::vocabulary::RunKind;
use menba_model::{Code, Digest, FileId, ReleaseName, Result};
use menba_release::{Frozen, frozen, published};
use menba_workspace::Workspace;
use menba_workspace::capture::imported_bundle;
use menba_workspace::history::blockers::withdrawal_findings;
use menba_workspace::history::standing::Withdrawals;

use crate::query::envelope::{bundle_envelope, ledger_envelope};
use crate::query::scope::{Scope, ScopeInfo, WithdrawalNotice};
use crate::query::{ScopeKind, View};

impl View {
    /// Opens a bundle's folder. Each file is held to the manifest when it is first read, but the
    /// signature and the closure are left to `verify`.
    pub fn open_bundle(folder: &Path) -> Result<Self> {
        Self::of_bundle(Bundle::open(folder)?)
    }

    /// A graph of the ledger, with no notices and no imported bundles.
    pub(crate) fn of_selection(workspace: &Workspace, graph: &Graph) -> Self {
        let scope = ScopeInfo::new(ScopeKind::Workspace);
        let mut view = Self::new(graph.clone(), Box::new(workspace.evidence()), scope);
        view.roots = final_outputs(graph, &HashSet::new());
        view
    }

    pub fn of_bundle(bundle: Bundle) -> Result<Self> {
        let scope = ScopeInfo {
            release: bundle.release().map(str::to_owned),
            ..ScopeInfo::new(ScopeKind::Bundle)
        };
        let (report, envelope) = (bundle.report()?, bundle_envelope(&bundle)?);
        let mut view = Self::new(bundle.graph().clone(), Box::new(bundle), scope);
        view.report = Some(report);
        view.envelope = envelope;
        Ok(view)
    }
}

/// Opens the private audit view of a scope, which shows restricted evidence too.
pub fn view(workspace: &Workspace, scope: &Scope) -> Result<View> {
    match scope {
        Scope::Workspace => workspace_view(workspace, workspace.selection_digest()?),
        Scope::Selection(selection) => workspace_view(workspace, *selection),
        Scope::Candidate(candidate) => frozen_view(
            workspace,
            &frozen(workspace, *candidate)?,
            ScopeInfo::new(ScopeKind::Candidate),
        ),
        Scope::Release(name) => release_view(workspace, name, &published(workspace, name)?),
    }
}

/// Opens what the bundle of a published release shows, and no more.
pub fn public_view(workspace: &Workspace, release: &ReleaseName) -> Result<View> {
    View::of_bundle(published(workspace, release)?.bundle(workspace)?)
}

/// What the bundle of a release holds, or that of a candidate would. A blocked candidate has
/// none, and nor has a workspace: only `check` searches for leaks.
pub fn projection(workspace: &Workspace, scope: &Scope) -> Result<Bundle> {
    match scope {
        Scope::Release(name) => published(workspace, name)?.bundle(workspace),
        Scope::Candidate(candidate) => frozen(workspace, *candidate)?.bundle(workspace),
        Scope::Workspace | Scope::Selection(_) => Err(menba_model::Error::input(
            Code::NoScope,
            "a workspace has no public projection",
        )
        .with_hint("name a release or a candidate")),
    }
}

pub(super) fn release_view(
    workspace: &Workspace,
    name: &ReleaseName,
    frozen: &Frozen,
) -> Result<View> {
    let scope = ScopeInfo {
        release: Some(name.to_string()),
        ..ScopeInfo::new(ScopeKind::Release)
    };
    frozen_view(workspace, frozen, scope)
}

fn frozen_view(workspace: &Workspace, frozen: &Frozen, mut scope: ScopeInfo) -> Result<View> {
    scope.candidate = Some(frozen.id());
    let mut view = ledger_view(workspace, frozen.graph().clone(), scope)?;
    view.report = Some(frozen.report().clone());
    view.envelope = ledger_envelope(workspace, &view)?;
    Ok(view)
}

fn workspace_view(workspace: &Workspace, selection: Digest) -> Result<View> {
    let scope = ScopeInfo {
        selection: Some(selection),
        ..ScopeInfo::new(ScopeKind::Workspace)
    };
    let mut graph = workspace.load_graph(selection)?;
    menba_run::recall_verdicts(workspace, &mut graph)?;
    let mut view = ledger_view(workspace, graph, scope)?;
    // A pipeline file that is being edited must not keep the last run from answering.
    let releases = workspace
        .pipeline()
        .map(|it| it.releases)
        .unwrap_or_default();
    let released = releases.values().flat_map(|release| &release.outputs);
    view.roots = final_outputs(view.graph(), &released.map(String::as_str).collect());
    Ok(view)
}

fn ledger_view(workspace: &Workspace, graph: Graph, mut scope: ScopeInfo) -> Result<View> {
    let findings = match withdrawal_findings(workspace, &graph) {
        // While the pipeline file is being edited, the last run says which files there are.
        Err(error) if error.code() == Code::InvalidPipeline => {
            let last = workspace.last_selection()?.unwrap_or_default();
            let is_declared = |name: &str| last.file_named(name).is_some();
            let withdrawals = Withdrawals::among(workspace, &graph.project, is_declared)?;
            withdrawals.findings(&graph, &workspace.evidence())?
        }
        findings => findings?,
    };
    let findings = findings.into_iter();
    scope.withdrawals = findings
        .map(|finding| WithdrawalNotice {
            file: finding.file,
            count: finding.rows.map(|rows| rows.count()),
            cause: finding.cause,
        })
        .collect();
    let imports = graph
        .sources
        .iter()
        .filter(|source| source.import.is_some());
    let upstream = imports
        .map(|source| {
            (
                source.id,
                imported_bundle(workspace, source).and_then(View::of_bundle),
            )
        })
        .collect();
    let mut view = View::new(graph, Box::new(workspace.evidence()), scope);
    view.upstream = upstream;
    Ok(view)
}

/// The current outputs that a release names, or that no later step builds on.
fn final_outputs(graph: &Graph, released: &HashSet<&str>) -> Vec<FileId> {
    let builders = graph
        .runs
        .iter()
        .filter(|run| run.kind != RunKind::Validation);
    let inputs = builders.clone().flat_map(|run| &run.inputs);
    let read: HashSet<&str> = inputs
        .filter_map(|input| Some(graph.file(input.file)?.name.as_str()))
        .collect();
    let outputs = builders.flat_map(|run| &run.outputs);
    outputs
        .filter_map(|output| graph.file(*output))
        .filter(|file| {
            graph
                .file_named(&file.name)
                .is_some_and(|it| it.id == file.id)
        })
        .filter(|file| released.contains(&*file.name) || !read.contains(&*file.name))
        .map(|file| file.id)
        .collect()
}
