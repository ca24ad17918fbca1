//! What a question is answered for, and how each such scope is opened.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use menba_closure::Bundle;
use menba_closure::graph::{Graph, Run};
use menba_model::vocabulary::RunKind;
use menba_model::{Code, Digest, Id, Result};
use serde::Serialize;

use super::View;
use super::history::bundle_envelope;
use crate::release::Frozen;
use crate::{Project, ReleaseName};

/// A state of a ledger. There is no "latest": each but the workspace names exact runs for good.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scope {
    /// The runs that the last `run` in this folder selected.
    Workspace,
    /// The runs that a workspace once selected, by [`ScopeInfo::selection`].
    Selection(Digest),
    Candidate(Id),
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
    pub candidate: Option<Id>,
    /// The lasting name of a workspace's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selection: Option<Digest>,
    /// In dependency order.
    pub runs: Vec<RunRef>,
    /// Withdrawn records that these runs read. Only a ledger knows of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawals: Vec<WithdrawalNotice>,
}

impl ScopeInfo {
    fn new(kind: ScopeKind) -> Self {
        Self {
            kind,
            project: String::new(),
            release: None,
            candidate: None,
            selection: None,
            runs: Vec::new(),
            withdrawals: Vec::new(),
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
    pub id: Id,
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

impl View {
    /// Opens a bundle's folder. Each file is held to the manifest when it is first read, but the
    /// signature and the closure are left to `verify`.
    pub fn open_bundle(folder: &Path) -> Result<Self> {
        Self::of_bundle(Bundle::open(folder)?)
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

impl Project {
    /// Opens the private audit view of a scope, which shows restricted evidence too.
    pub fn view(&self, scope: &Scope) -> Result<View> {
        match scope {
            Scope::Workspace => self.workspace_view(self.selection_digest()?),
            Scope::Selection(selection) => self.workspace_view(*selection),
            Scope::Candidate(candidate) => self.frozen_view(
                &self.frozen(*candidate)?,
                ScopeInfo::new(ScopeKind::Candidate),
            ),
            Scope::Release(name) => self.release_view(name, &self.published(name)?),
        }
    }

    /// Opens what the bundle of a published release shows, and no more.
    pub fn public_view(&self, release: &ReleaseName) -> Result<View> {
        View::of_bundle(self.published(release)?.bundle(self)?)
    }

    /// What the bundle of a release holds, or that of a candidate would. A blocked candidate has
    /// none, and nor has a workspace: only `check` searches for leaks.
    pub fn projection(&self, scope: &Scope) -> Result<Bundle> {
        match scope {
            Scope::Release(name) => self.published(name)?.bundle(self),
            Scope::Candidate(candidate) => self.frozen(*candidate)?.bundle(self),
            Scope::Workspace | Scope::Selection(_) => Err(menba_model::Error::input(
                Code::NoScope,
                "a workspace has no public projection",
            )
            .with_hint("name a release or a candidate")),
        }
    }

    pub(super) fn release_view(&self, name: &ReleaseName, frozen: &Frozen) -> Result<View> {
        let scope = ScopeInfo {
            release: Some(name.to_string()),
            ..ScopeInfo::new(ScopeKind::Release)
        };
        self.frozen_view(frozen, scope)
    }

    fn frozen_view(&self, frozen: &Frozen, mut scope: ScopeInfo) -> Result<View> {
        scope.candidate = Some(frozen.id());
        let mut view = self.ledger_view(frozen.graph().clone(), scope)?;
        view.report = Some(frozen.report().clone());
        view.envelope = self.ledger_envelope(&view)?;
        Ok(view)
    }

    fn workspace_view(&self, selection: Digest) -> Result<View> {
        let scope = ScopeInfo {
            selection: Some(selection),
            ..ScopeInfo::new(ScopeKind::Workspace)
        };
        let mut view = self.ledger_view(self.load_graph(selection)?, scope)?;
        // A pipeline file that is being edited must not keep the last run from answering.
        let releases = self.pipeline().map(|it| it.releases).unwrap_or_default();
        let released = releases.values().flat_map(|release| &release.outputs);
        view.roots = final_outputs(view.graph(), &released.map(String::as_str).collect());
        Ok(view)
    }

    fn ledger_view(&self, graph: Graph, mut scope: ScopeInfo) -> Result<View> {
        let findings = self.withdrawal_findings(&graph)?.into_iter();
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
                    self.imported_bundle(source).and_then(View::of_bundle),
                )
            })
            .collect();
        let mut view = View::new(graph, Box::new(self.evidence()), scope);
        view.upstream = upstream;
        Ok(view)
    }
}

/// The current outputs that a release names, or that no later step builds on.
fn final_outputs(graph: &Graph, released: &HashSet<&str>) -> Vec<Id> {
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
