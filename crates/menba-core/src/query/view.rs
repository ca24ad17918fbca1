//! One graph with its evidence, open for questions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use menba_closure::graph::{File, Graph, Run, Source};
use menba_closure::{Bundle, Evidence, Report};
use menba_model::{Error, FileId, Id, Result, RunId, SourceId, nearest};

use menba_records::RecordSet;

use crate::query::node::RecordIds;
use crate::query::search_text::SearchTexts;
use crate::query::{Node, RunRef, ScopeInfo};

/// A scope that is open for questions. Share it between threads and requests: it never changes,
/// and it keeps the indexes that it has opened.
pub struct View {
    graph: Graph,
    evidence: Box<dyn Evidence>,
    pub(super) scope: ScopeInfo,
    pub(super) report: Option<Report>,
    /// Where paths end: the released outputs, or in a workspace those that could be.
    pub(super) roots: Vec<FileId>,
    /// The bundles that sources were imported from, by source. Damage is told when one is needed.
    pub(super) upstream: HashMap<SourceId, Result<View>>,
    /// The attestations and the manifest, which a graph cannot hold since they vouch for it.
    pub(super) envelope: Vec<Node>,
    /// The withdrawn records that it does not show.
    pub(super) concealed: HashMap<FileId, RecordSet>,
    /// In a public view: the bundle that it reads.
    pub(super) bundle: Option<Arc<Bundle>>,
    /// In a ledger's public view: the audit view of the same release.
    pub(super) private: Option<Box<View>>,
    pub(super) searched: SearchTexts,
    pub(super) record_ids: OnceLock<RecordIds>,
    pub(super) indexing: Mutex<()>,
}

impl View {
    pub(super) fn new(graph: Graph, evidence: Box<dyn Evidence>, mut scope: ScopeInfo) -> Self {
        scope.project.clone_from(&graph.project);
        scope.runs = graph.runs.iter().map(RunRef::from).collect();
        let roots = graph.release.iter().flat_map(|release| &release.outputs);
        Self {
            roots: roots.copied().collect(),
            graph,
            evidence,
            scope,
            report: None,
            upstream: HashMap::new(),
            envelope: Vec::new(),
            concealed: HashMap::new(),
            bundle: None,
            private: None,
            searched: SearchTexts::default(),
            record_ids: OnceLock::new(),
            indexing: Mutex::new(()),
        }
    }

    /// The graph that is asked.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// Its sets, tables and records.
    pub fn evidence(&self) -> &dyn Evidence {
        &*self.evidence
    }

    /// Which scope it is.
    pub fn scope(&self) -> &ScopeInfo {
        &self.scope
    }

    /// The released outputs, or in a workspace those that could be.
    pub fn roots(&self) -> &[FileId] {
        &self.roots
    }

    /// The file with this name. The error names the nearest one in this scope.
    pub fn file(&self, name: &str) -> Result<&File> {
        let name = &*menba_pipeline::plain_name(name);
        self.graph.file_named(name).ok_or_else(|| {
            let error = Error::not_found(format!("{} has no file `{name}`", self.scope));
            let names = self.graph.files.iter().map(|file| file.name.as_str());
            let holds_it = |file: &&File| file.parts.iter().any(|part| part.path == name);
            let whole = self.graph.files.iter().find(holds_it);
            match whole.map(|file| &*file.name).or(nearest(name, names)) {
                Some(nearest) => error.with_hint(format!("the nearest is `{nearest}`")),
                None => error.with_hint("declare it in menba.yaml, then run `menba run`"),
            }
        })
    }

    pub(super) fn is_public(&self) -> bool {
        self.graph.disclosure.is_some()
    }

    pub(super) fn is_released(&self, file: &File) -> bool {
        let release = self.graph.release.as_ref();
        release.is_some_and(|release| release.outputs.contains(&file.id))
    }

    pub(super) fn file_by_id(&self, id: FileId) -> Result<&File> {
        self.graph
            .file(id)
            .ok_or_else(|| self.dangling("file", id.into()))
    }

    pub(super) fn run_by_id(&self, id: RunId) -> Result<&Run> {
        self.graph
            .run(id)
            .ok_or_else(|| self.dangling("run", id.into()))
    }

    pub(super) fn source_of(&self, file: &File) -> Option<&Source> {
        self.graph.source(file.as_source()?.source)
    }

    /// The released output of another bundle that an imported file is.
    pub(super) fn upstream_of(&self, file: &File) -> Result<Option<(&View, &File)>> {
        let imported = file.as_source().map(|origin| origin.source);
        let Some(opened) = imported.and_then(|source| self.upstream.get(&source)) else {
            return Ok(None);
        };
        let view = match opened {
            // The path ends here once the bundle's own graph is erased.
            Err(error) if error.kind() == menba_model::ErrorKind::Unavailable => return Ok(None),
            opened => opened.as_ref().map_err(Error::clone)?,
        };
        let original = view.graph.files.iter().find(|other| {
            let [ours, theirs] = [file, other].map(|it| it.parts.iter().map(|part| part.sha256));
            view.is_released(other) && other.profile == file.profile && ours.eq(theirs)
        });
        Ok(original.map(|original| (view, original)))
    }

    pub(super) fn dangling(&self, kind: &str, id: Id) -> Error {
        Error::integrity(format!(
            "{} names the {kind} {id}, and lacks it",
            self.scope
        ))
        .with_hint("run `menba verify` on a bundle, or `menba fsck` on a ledger")
    }
}
