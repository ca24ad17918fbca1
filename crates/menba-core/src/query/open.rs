//! Opens each scope as a view.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use menba_closure::graph::Graph;
use menba_closure::{Bundle, Evidence};
use menba_model::vocabulary::RunKind;
use menba_model::{Code, Digest, FileId, ReleaseName, Result};
use menba_release::{Frozen, frozen, published};
use menba_workspace::Workspace;
use menba_workspace::capture::imported_bundle;
use menba_workspace::history::blockers::withdrawal_findings;
use menba_workspace::history::standing::Withdrawals;

use menba_model::rows::ProvenanceAssertion;
use menba_records::RecordSet;
use menba_store::Select;
use menba_workspace::history::retraction::{self, retraction_of};
use menba_workspace::tombstones::ERASURE_KIND;

use crate::query::concealed::StoredBundle;
use crate::query::envelope::{bundle_envelope, ledger_envelope};
use crate::query::scope::{Scope, ScopeInfo, WithdrawalNotice};
use crate::query::{ScopeKind, View};

impl View {
    /// Opens a bundle's folder. What is read is held to the manifest or to a checksum, but the
    /// signature and the closure are left to `verify`.
    pub fn open_bundle(folder: &Path) -> Result<Self> {
        Self::of_bundle(Bundle::open(folder)?.read_in_place())
    }

    /// A graph of the ledger, with no notices and no imported bundles.
    pub(crate) fn of_selection(workspace: &Workspace, graph: &Graph) -> Self {
        let scope = ScopeInfo::new(ScopeKind::Workspace);
        let mut view = Self::new(graph.clone(), Box::new(workspace.evidence()), scope);
        view.roots = final_outputs(graph, &HashSet::new());
        view
    }

    /// The public view of a bundle.
    pub fn of_bundle(bundle: Bundle) -> Result<Self> {
        Self::of_bundle_in(bundle, |bundle| Ok(Box::new(bundle)))
    }

    fn of_bundle_in(
        bundle: Bundle,
        evidence: impl FnOnce(Arc<Bundle>) -> Result<Box<dyn Evidence>>,
    ) -> Result<Self> {
        let scope = ScopeInfo {
            release: bundle.release().map(str::to_owned),
            ..ScopeInfo::new(ScopeKind::Bundle)
        };
        let (report, envelope) = (bundle.report()?, bundle_envelope(&bundle)?);
        let bundle = Arc::new(bundle);
        let mut view = Self::new(bundle.graph().clone(), evidence(bundle.clone())?, scope);
        view.bundle = Some(bundle);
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

/// Opens the workspace, with the outputs of the release that `other` is a version of, if it has that.
pub fn workspace_beside(workspace: &Workspace, other: &View) -> Result<View> {
    let mut view = view(workspace, &Scope::Workspace)?;
    let releases = workspace.pipeline()?.releases;
    let name = other.graph().release.as_ref().map(|release| &release.name);
    if let Some(release) = name.and_then(|name| releases.get(name)) {
        view.narrow_to(&release.outputs);
    }
    Ok(view)
}

/// Opens the audit view of a scope, without the withdrawn records and those made from them.
pub fn served_view(workspace: &Workspace, scope: &Scope) -> Result<View> {
    let mut view = view(workspace, scope)?;
    view.concealed = view.withdrawn_reach(&standing(workspace, view.graph())?)?;
    Ok(view)
}

/// Opens what the bundle of a published release shows, without what is withdrawn or retracted since.
pub fn public_view(workspace: &Workspace, release: &ReleaseName) -> Result<View> {
    let mut view = withdrawn_view(workspace, release, &published(workspace, release)?)?;
    if view.scope.retracted.is_some() {
        let files = view.graph().files.iter();
        view.concealed = files
            .map(|it| (it.id, RecordSet::all(it.records)))
            .collect();
    }
    Ok(view)
}

/// The public view of a release, which conceals the withdrawn records and those made from them.
pub fn withdrawn_view(workspace: &Workspace, name: &ReleaseName, frozen: &Frozen) -> Result<View> {
    let (graph, scope) = (frozen.graph(), ScopeInfo::new(ScopeKind::Release));
    let mut private = View::new(graph.clone(), Box::new(workspace.evidence()), scope);
    let reached = private.withdrawn_reach(&standing(workspace, graph)?)?;
    let mut view = View::of_bundle_in(frozen.bundle(workspace)?, |bundle| {
        Ok(Box::new(StoredBundle::new(
            bundle,
            workspace.evidence(),
            graph,
        )?))
    })?;
    view.conceal_as_in(graph, &reached)?;
    private.concealed = reached;
    view.private = Some(Box::new(private));
    view.scope.retracted = retraction_of(workspace, &graph.project, name)?.map(|it| it.made);
    Ok(view)
}

/// The withdrawals of a graph's project.
fn standing(workspace: &Workspace, graph: &Graph) -> Result<Withdrawals> {
    // While the pipeline file is being edited, the last run says which files there are.
    match workspace.pipeline_if_any() {
        Err(error) if error.code() == Code::InvalidPipeline => {
            let last = workspace.last_selection()?.unwrap_or_default();
            Withdrawals::among(workspace, &graph.project, |name| {
                last.file_named(name).is_some()
            })
        }
        pipeline => Withdrawals::load(workspace, &graph.project, pipeline?.as_ref()),
    }
}

/// How many erasures and retractions there are.
pub fn later_act_count(workspace: &Workspace) -> Result<u64> {
    let kinds = [ERASURE_KIND, retraction::KIND];
    (workspace.ledger()).count(Select::all().any_of(ProvenanceAssertion::KIND, kinds))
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
        retracted: retraction_of(workspace, &frozen.graph().project, name)?.map(|it| it.made),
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
