//! Which blobs a ledger needs, and which it only mentions.

use std::collections::{BTreeMap, HashSet};

use menba_closure::graph::Graph;
use menba_model::rows::{
    CoverageBinding, DerivedArtifact, EvidenceEdge, ReleaseCandidate, SourceArtifact, SourceRecord,
    TABLES, Table, Value, WorkspaceSelection,
};
use menba_model::vocabulary::{MemberKind, Role};
use menba_model::{ArtifactId, Digest, Error, ErrorKind, Result};
use menba_release::{frozen, signed_blobs};
use menba_store::{Listing, Select};
use menba_workspace::Workspace;
use menba_workspace::evidence::is_retained;

/// What must be in the blob store.
#[derive(Default)]
pub(super) struct Needs {
    /// Each blob, with the first thing that needs it.
    pub blobs: BTreeMap<Digest, String>,
    /// What could not be read, so that its needs are unknown.
    pub unreadable: Vec<Error>,
}

impl Needs {
    /// The needs of every candidate, approval and release, and of these selections.
    pub fn of(workspace: &Workspace, selections: &[WorkspaceSelection]) -> Result<Self> {
        let mut needs = Self::default();
        for (release, blobs) in signed_blobs(workspace)? {
            needs.add(
                &release,
                blobs.map(|blobs| blobs.into_iter().map(|blob| (blob, "manifest".into()))),
            )?;
        }
        for row in workspace
            .ledger()
            .select(Select::<ReleaseCandidate>::all())?
        {
            let blobs = frozen(workspace, row.id).map(|frozen| {
                let own = frozen.blobs().into_iter().chain([row.blob]);
                let own = own.map(|blob| (blob, "frozen parts".to_owned()));
                blobs_of(frozen.graph()).into_iter().chain(own)
            });
            needs.add(
                &format!("the candidate {} of `{}`", row.id, row.name),
                blobs,
            )?;
        }
        for row in selections {
            let graph = workspace.load_graph(row.graph);
            let blobs = graph.map(|graph| {
                blobs_of(&graph)
                    .into_iter()
                    .chain([(row.graph, "graph".into())])
            });
            needs.add(&format!("the last run of `{}`", row.project), blobs)?;
        }
        let dependencies =
            Select::all().eq(CoverageBinding::MEMBER_KIND, MemberKind::ReleaseManifest);
        let lists = workspace
            .ledger()
            .select(dependencies)?
            .into_iter()
            .filter_map(|row| row.membership_blob);
        needs.add(
            "a manifest",
            Ok(lists.map(|blob| (blob, "dependencies".into()))),
        )?;
        Ok(needs)
    }

    fn add(
        &mut self,
        owner: &str,
        blobs: Result<impl Iterator<Item = (Digest, String)>>,
    ) -> Result<()> {
        match blobs {
            Ok(blobs) => {
                for (blob, part) in blobs {
                    self.blobs
                        .entry(blob)
                        .or_insert_with(|| format!("{owner}: {part}"));
                }
            }
            Err(error) if error.kind() == ErrorKind::Integrity => {
                self.unreadable.push(error.at(owner))
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Fails if anything could not be read.
    pub fn known(self) -> Result<BTreeMap<Digest, String>> {
        self.unreadable
            .into_iter()
            .next()
            .map_or(Ok(self.blobs), Err)
    }
}

/// Each blob that a graph names, with what it holds.
fn blobs_of(graph: &Graph) -> Vec<(Digest, String)> {
    let mut blobs = Vec::new();
    for file in &graph.files {
        for part in &file.parts {
            blobs.extend(is_retained(file).then(|| (part.sha256, format!("`{}`", part.path))));
            blobs.extend(
                part.index
                    .map(|index| (index, format!("the index of `{}`", part.path))),
            );
        }
    }
    for run in &graph.runs {
        let sealed = run
            .seal
            .iter()
            .flat_map(|seal| seal.code.iter().chain(&seal.reports));
        blobs.extend(sealed.map(|blob| (*blob, format!("the code or report of `{}`", run.step))));
    }
    for import in graph
        .sources
        .iter()
        .filter_map(|source| source.import.as_ref())
    {
        blobs.extend(
            import
                .files
                .values()
                .map(|blob| (*blob, format!("the bundle `{}`", import.release))),
        );
    }
    blobs.extend(graph.member_blobs().map(|blob| (blob, "lineage".into())));
    blobs
}

/// Gathers stored blobs by their digests, wherever in a row or a JSON blob those stand.
///
/// Erring toward keeping, it needs no knowledge of what a column's JSON means.
pub(super) struct Mentions<'a> {
    workspace: &'a Workspace,
    stored: &'a Listing,
    pub found: HashSet<Digest>,
}

impl<'a> Mentions<'a> {
    pub fn new(
        workspace: &'a Workspace,
        stored: &'a Listing,
        needed: impl IntoIterator<Item = Digest>,
    ) -> Self {
        Self {
            workspace,
            stored,
            found: needed.into_iter().collect(),
        }
    }

    pub fn add_tables(&mut self, wanted: impl Fn(&Table) -> bool) -> Result<()> {
        let mut documents = Vec::new();
        for table in TABLES.iter().filter(|table| wanted(table)) {
            self.workspace.ledger().scan(table, |row| {
                for value in row {
                    let Value::Text(text) = value else { continue };
                    let new = self.add_text(text.as_bytes());
                    // A correction may keep a graph of its own, which names more blobs.
                    if table.name.starts_with("curation_") {
                        documents.extend(new);
                    }
                }
                Ok(())
            })?;
        }
        while let Some(digest) = documents.pop() {
            let (blob, mut first) = (self.workspace.blobs().open(digest)?, [0]);
            if blob.size() > 0
                && blob
                    .read_at(0, &mut first)
                    .map(|()| b"{[".contains(&first[0]))?
            {
                documents.extend(self.add_text(&self.workspace.blobs().read(digest)?));
            }
        }
        Ok(())
    }

    /// Adds the files that a correction or a lone record cites.
    pub fn add_cited(&mut self) -> Result<()> {
        let ledger = self.workspace.ledger();
        let edges = ledger.select(Select::all().eq(EvidenceEdge::ROLE, Role::CurationBasis))?;
        let starts = edges.iter().map(|edge| edge.from_id);
        let mut cited: HashSet<_> = starts.map(ArtifactId::from_untyped).collect();
        cited.extend(
            ledger
                .select(Select::<SourceRecord>::all())?
                .iter()
                .map(|record| record.artifact_id),
        );
        let ids = || cited.iter().copied();
        for artifact in ledger.select(Select::all().any_of(SourceArtifact::ID, ids()))? {
            self.add_text(artifact.parts.as_bytes());
        }
        for artifact in ledger.select(Select::all().any_of(DerivedArtifact::ID, ids()))? {
            self.add_text(artifact.parts.as_bytes());
        }
        Ok(())
    }

    /// Gives the blobs that were not found before.
    pub fn add_text(&mut self, text: &[u8]) -> Vec<Digest> {
        let stored = digests_in(text).filter(|digest| self.stored.blobs.contains_key(digest));
        stored.filter(|digest| self.found.insert(*digest)).collect()
    }
}

pub(super) fn digests_in(text: &[u8]) -> impl Iterator<Item = Digest> {
    let words = text
        .split(|byte| !byte.is_ascii_hexdigit())
        .filter(|word| word.len() == 64);
    words.filter_map(|word| str::from_utf8(word).ok()?.parse().ok())
}
