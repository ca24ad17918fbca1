//! Every data file that the ledger keeps, as graphs and as the distinct pieces of those.

use std::collections::{BTreeSet, HashMap, HashSet};

use menba_closure::graph::{File, Graph, Origin, Part, Source, SourceOrigin};
use menba_model::rows::{
    CoverageBinding, CurationProposal, SourceArtifact, SourceRelease, SourceSystem,
};
use menba_model::vocabulary::{EvidenceClass, MemberKind, Retention};
use menba_model::{ArtifactId, Digest, FileId, Result, canonical};
use menba_records::{Format, Profile, RecordSet, Row};
use menba_release::{Frozen, frozen};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recording::parse_column;
use serde::Deserialize;

use crate::upkeep::Roots;

/// Of the id of some parts of a file, which must not pass for the whole.
const PIECE: &str = "menba-file-piece-v1";

/// The same bytes, cut into the same records, whatever their key. A file that is a record is told
/// by its path too.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PieceKey(pub Digest, pub String);

impl PieceKey {
    pub fn of(file: &File, part: &Part) -> Self {
        let cut = match file.profile.format {
            Format::Files => part.path.clone(),
            _ => canonical::to_string(&Profile {
                key: Vec::new(),
                ..file.profile.clone()
            }),
        };
        Self(part.sha256, cut)
    }

    /// What comes before every piece of this blob.
    pub fn first_of(blob: Digest) -> Self {
        Self(blob, String::new())
    }
}

/// One part of a file, as a file.
pub(super) fn alone(file: &File, part: &Part) -> File {
    File {
        id: FileId::derived(PIECE, &(file.id, &part.path)),
        name: file.name.clone(),
        origin: file.origin.clone(),
        profile: file.profile.clone(),
        sha256: part.sha256,
        size: part.size,
        records: part.records,
        parts: vec![part.clone()],
        ..*file
    }
}

/// Each part of a file with its share of `rows`, numbered within it.
pub(super) fn by_part<'a>(
    file: &'a File,
    rows: &'a RecordSet,
) -> impl Iterator<Item = (&'a Part, RecordSet)> {
    let (mut rows, mut before): (_, Row) = (rows.iter().peekable(), 0);
    file.parts.iter().map(move |part| {
        let own = std::iter::from_fn(|| rows.next_if(|row| *row <= before + part.records));
        let own = own.map(|row| row - before).collect();
        before += part.records;
        (part, own)
    })
}

pub(super) struct Holdings {
    pub selections: Vec<Graph>,
    pub candidates: Vec<Frozen>,
    /// Files that no run accounts for: earlier captures, and what corrections cite.
    pub loose: Vec<Graph>,
}

impl Holdings {
    pub fn of(workspace: &Workspace, roots: &Roots, stored: &BTreeSet<Digest>) -> Result<Self> {
        let selections = roots.selections.iter();
        let candidates = roots.candidates.iter();
        let mut holdings = Self {
            selections: (selections.map(|row| workspace.load_graph(row.graph)))
                .collect::<Result<_>>()?,
            candidates: (candidates.map(|row| frozen(workspace, row.id))).collect::<Result<_>>()?,
            loose: Vec::new(),
        };
        holdings.loose = holdings.earlier_captures(workspace, stored)?;
        for row in (workspace.ledger()).select(Select::<CurationProposal>::all())? {
            let project = row.project.clone();
            let (_, files) = menba_curation::cited_files(workspace, row)?;
            holdings.loose.push(Graph {
                project,
                files,
                ..Graph::default()
            });
        }
        Ok(holdings)
    }

    /// Those with runs come first.
    pub fn graphs(&self) -> impl Iterator<Item = &Graph> {
        let candidates = self.candidates.iter().map(Frozen::graph);
        self.selections.iter().chain(candidates).chain(&self.loose)
    }

    /// A graph for each capture, with only the stored parts that no graph before it has.
    fn earlier_captures(
        &self,
        workspace: &Workspace,
        stored: &BTreeSet<Digest>,
    ) -> Result<Vec<Graph>> {
        #[derive(Deserialize)]
        struct Binding {
            artifact: ArtifactId,
            name: String,
            profile: Profile,
        }
        let (ledger, evidence) = (workspace.ledger(), workspace.evidence());
        let tombstones = workspace.tombstones()?;
        let systems = ledger.select(Select::<SourceSystem>::all())?;
        let systems: HashMap<_, _> = systems.iter().map(|row| (row.id, row)).collect();
        let releases = ledger.select(Select::<SourceRelease>::all())?;
        let system_of: HashMap<_, _> = releases.iter().map(|it| (it.id, it.system_id)).collect();
        let identity = |file: &File, part: &Part| {
            (
                file.name.clone(),
                file.profile.key.clone(),
                PieceKey::of(file, part),
            )
        };
        let files = self.graphs().flat_map(|graph| &graph.files);
        let parts = files.flat_map(|file| file.parts.iter().map(move |part| (file, part)));
        let mut seen: HashSet<_> = parts.map(|(file, part)| identity(file, part)).collect();
        let mut graphs = Vec::new();
        let sources = Select::all().eq(CoverageBinding::MEMBER_KIND, MemberKind::SourceRecord);
        for row in ledger.select(sources)? {
            let binding: Binding = parse_column(row.id, &row.details)?;
            let artifact = ledger.first(Select::all().eq(SourceArtifact::ID, binding.artifact))?;
            let Some(artifact) = artifact else { continue };
            let system = systems[&system_of[&artifact.release_id]];
            let class = EvidenceClass::Restricted;
            let mut file = File {
                id: FileId::derived(PIECE, &row.id),
                artifact: binding.artifact,
                name: binding.name,
                origin: Origin::Source(SourceOrigin {
                    source: artifact.release_id,
                    class,
                    retention: Retention::Retained,
                    private: Vec::new(),
                    license_field: None,
                }),
                profile: binding.profile,
                sha256: artifact.sha256,
                size: artifact.size,
                records: 0,
                parts: Vec::new(),
            };
            for mut part in parse_column::<Artifact>(artifact.id.into(), &artifact.parts)?.parts {
                let is_held = match tombstones.has(part.sha256) {
                    true => tombstones.reading(part.sha256, &file.profile).is_some(),
                    false => stored.contains(&part.sha256),
                };
                if is_held && seen.insert(identity(&file, &part)) {
                    part.records = evidence.open_kept(&alone(&file, &part))?.count()?;
                    file.records += part.records;
                    file.parts.push(part);
                }
            }
            if file.parts.is_empty() {
                continue;
            }
            file.sha256 = Part::root_of(&file.parts);
            let source = Source {
                inherits: Default::default(),
                id: artifact.release_id,
                class,
                system: Some(system.id),
                name: Some(system.system_key.clone()),
                url: None,
                version: None,
                license: None,
                attribution: None,
                commit: None,
                import: None,
            };
            graphs.push(Graph {
                project: system.project.clone(),
                sources: vec![source],
                files: vec![file],
                ..Graph::default()
            });
        }
        Ok(graphs)
    }
}
