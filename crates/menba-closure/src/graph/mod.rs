//! The provenance graph as it is stored, validated, projected and queried.
//!
//! One type serves the private audit and the public projection, so one validator and one query
//! engine serve both. A field marked *private* is absent from the projection. Bulk members (sets
//! of records, tables of edges) are named by count and root, and read through `Evidence`.

mod account;
mod blobs;
mod environment;
mod members;
mod public;
mod release;
mod spans;
mod trial;
mod uses;

use std::collections::BTreeMap;

pub use menba_model::vocabulary::Retention;
use menba_model::vocabulary::{
    EvidenceClass, ExecutorClass, RunKind, SandboxLevel, TerminalStatus,
};
use menba_model::{
    ArtifactId, AssertionId, Code, DecisionId, Digest, Error, FileId, Id, ProposalId, Result,
    RunId, SourceId,
};
use menba_records::{Profile, Row};
use serde::{Deserialize, Serialize};

pub use self::account::*;
pub use self::blobs::{BlobKind, BlobRef};
pub use self::environment::{Component, ComponentKind, Environment};
pub use self::members::Members;
pub use self::public::*;
pub use self::release::*;
pub use self::spans::Spans;
pub use self::trial::*;
pub(crate) use self::uses::{Bulk, Nodes, Uses};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Graph {
    pub project: String,
    pub sources: Vec<Source>,
    pub files: Vec<File>,
    /// In dependency order.
    pub runs: Vec<Run>,
    pub assertions: Vec<Assertion>,
    /// Present in a candidate, absent in a workspace's selection.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Release>,
    /// Present in the public projection alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disclosure: Option<Disclosure>,
    /// *Private.* In a candidate: the project's other files that have `private` or `public` fields.
    /// Only `check` reads them, so nothing keeps their bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beside: Vec<File>,
}

impl Graph {
    pub fn source(&self, id: SourceId) -> Option<&Source> {
        self.sources.iter().find(|source| source.id == id)
    }

    pub fn file(&self, id: FileId) -> Option<&File> {
        self.files.iter().find(|file| file.id == id)
    }

    /// Its files, and those [beside](Self::beside) it.
    pub(crate) fn all_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().chain(&self.beside)
    }

    /// Whether anyone can look the file's source up. If not, the digest of a record would let a
    /// reader confirm a guess at its fields.
    pub(crate) fn has_address(&self, file: &File) -> bool {
        let source = file.as_source().and_then(|it| self.source(it.source));
        source.is_some_and(|source| source.url.is_some())
    }

    pub(crate) fn privacy(&self) -> Option<&Privacy> {
        self.release.as_ref()?.privacy.as_ref()
    }

    pub fn private_fields<'a>(&'a self, file: &'a File) -> &'a [String] {
        let of_output = || self.privacy()?.private.get(&file.name);
        let fields = file.as_source().map(|it| &it.private).or_else(of_output);
        fields.map_or(&[], Vec::as_slice)
    }

    pub(crate) fn public_fields(&self, file: &File) -> &[String] {
        let fields = self.privacy().and_then(|it| it.public.get(&file.name));
        fields.map_or(&[], Vec::as_slice)
    }

    pub fn file_named(&self, name: &str) -> Option<&File> {
        self.files.iter().find(|file| file.name == name)
    }

    pub fn run(&self, id: RunId) -> Option<&Run> {
        self.runs.iter().find(|run| run.id == id)
    }

    pub fn assertion(&self, id: AssertionId) -> Option<&Assertion> {
        self.assertions.iter().find(|assertion| assertion.id == id)
    }
}

/// One captured state of a source system, with its declared rights.
///
/// A restricted source shows only a random `id`, its `class` and its `attribution`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The source release.
    pub id: SourceId,
    pub class: EvidenceClass,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<Id>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A locator with no credentials in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// An SPDX expression. Absent is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attribution: Option<String>,
    /// The git commit of a source that the project owns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<Import>,
    /// *Private.* Names the earlier output whose bytes it has, and whose terms `license` includes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherits: Option<String>,
}

/// The verified bundle that a source is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Import {
    /// `NAME@VERSION`.
    pub release: String,
    /// The digest of its `manifest.json`.
    pub manifest: Digest,
    /// *Private.* The import run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// *Private.* The blob of each of the bundle's files, by its path.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Digest>,
}

/// An artifact read as records. Two tables of one database are two files of one artifact.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// The coverage binding of all its records: see [`File::id_of`].
    pub id: FileId,
    /// The source artifact or derived artifact that holds the bytes.
    pub artifact: ArtifactId,
    /// As the pipeline names it: a path, a glob or a folder, perhaps with `#table`.
    pub name: String,
    pub origin: Origin,
    pub profile: Profile,
    /// The digest of the one part; for a glob or a folder, the root of the parts.
    pub sha256: Digest,
    pub size: u64,
    pub records: Row,
    /// The file itself, its shards, or a folder's files, in path order. Public for a released output.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

impl File {
    pub fn id_of(artifact: ArtifactId, profile: &Profile) -> FileId {
        FileId::derived(
            "menba-file-v1",
            &(artifact, profile.selector_profile(), profile),
        )
    }

    /// The id of one of its records: an entity id in an output, a source record's id in a source.
    pub fn record_id(&self, project: &str, record: &menba_records::Record) -> Id {
        match &self.origin {
            Origin::Source(_) => Id::derived(
                "menba-source-record-v1",
                &(self.id, record.row, record.sha256),
            ),
            Origin::Output(output) if record.key.is_empty() => {
                Id::of_keyless_entity(project, &output.entity, record.sha256)
            }
            Origin::Output(output) => Id::of_entity(project, &output.entity, &record.key),
        }
    }

    /// The same file, but for the list of its parts.
    #[must_use]
    pub fn with_parts(&self, parts: Vec<Part>) -> Self {
        Self {
            name: self.name.clone(),
            origin: self.origin.clone(),
            profile: self.profile.clone(),
            parts,
            ..*self
        }
    }

    pub fn as_source(&self) -> Option<&SourceOrigin> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            Origin::Output(_) => None,
        }
    }

    pub fn as_output(&self) -> Option<&OutputOrigin> {
        match &self.origin {
            Origin::Source(_) => None,
            Origin::Output(output) => Some(output),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Source(SourceOrigin),
    Output(OutputOrigin),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceOrigin {
    pub source: SourceId,
    /// The source's class, or `restricted` if the file has `private` fields.
    pub class: EvidenceClass,
    pub retention: Retention,
    /// *Private.* Fields whose values may not become public.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub private: Vec<String>,
    /// The field that holds each record's own licence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license_field: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutputOrigin {
    pub run: RunId,
    /// The namespace of its records' ids.
    pub entity: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editorial: Option<Editorial>,
}

/// Where an assertion or a curation decision may stand in for a source.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Editorial {
    Records,
    Fields(Vec<String>),
}

/// One file on disk. Its `sha256` is also the name of its blob.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// From the project's root, as `path_to_text` writes it.
    pub path: String,
    pub sha256: Digest,
    pub size: u64,
    pub records: Row,
    /// *Private.* The blob of its record index. `files` and `opaque` need none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index: Option<Digest>,
    /// *Private.* Whether a step made it a program.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
}

impl Part {
    /// The digest of a glob or a folder.
    pub fn root_of(parts: &[Self]) -> Digest {
        let members = parts
            .iter()
            .map(|part| (&part.path, part.size, part.sha256));
        menba_model::canonical::inventory_root("menba-parts-v1", members)
    }
}

/// A step's selected run, with the account of its records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Run {
    pub id: RunId,
    pub step: String,
    pub kind: RunKind,
    pub status: TerminalStatus,
    pub executor: ExecutorClass,
    /// The real execution, if the executor is `reused`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reuses: Option<RunId>,
    /// What confined the real execution. Absent if menba itself did the work.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<SandboxLevel>,
    pub deterministic: bool,
    pub inputs: Vec<RunInput>,
    /// Files.
    pub outputs: Vec<FileId>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<RunSeal>,
    pub account: Account,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunInput {
    pub file: FileId,
    /// Withdrawn records that the step was not given. The others keep their numbers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<Members>,
}

/// What the ledger's row binds of a run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunSeal {
    pub contract: Id,
    /// Read it through [`RunSeal::recipe`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe: Option<Id>,
    /// As the contract has it. Absent where menba did the work, or did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<Environment>,
    /// The root of the recipe, the inputs' bytes and the withheld rows.
    pub execution: Digest,
    /// The root of the step's `from` and `excluded` rules alone.
    pub rules: Digest,
    /// [`RunSeal::root_of`] the inputs' artifacts.
    pub input_root: Digest,
    /// [`RunSeal::root_of`] the outputs' artifacts.
    pub output_root: Digest,
    /// The blobs of the step's code, for a replay.
    pub code: Vec<Digest>,
    /// The blobs of the step's lineage report, so that its rules can be evaluated again.
    pub reports: Vec<Digest>,
}

impl RunSeal {
    /// Names the command, code and settings: the contract without its environment and schemas.
    pub fn recipe(&self) -> Id {
        self.recipe.unwrap_or(self.contract)
    }

    /// The root of `(artifact, sha256)` pairs, each artifact once, in order of first appearance.
    pub fn root_of(artifacts: impl IntoIterator<Item = (ArtifactId, Digest)>) -> Digest {
        let mut seen = std::collections::HashSet::new();
        let distinct = artifacts
            .into_iter()
            .filter(|(artifact, _)| seen.insert(*artifact));
        menba_model::canonical::inventory_root("menba-run-inventory-v1", distinct)
    }
}

/// A statement by a person or the project. It is never source bytes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    /// The projection has a random id, since this one would confirm a guess at the statement.
    pub id: AssertionId,
    pub kind: String,
    pub reason: String,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// *Private.*
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// *Private.* The curation decision that it stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Decision>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub id: DecisionId,
    pub proposal: ProposalId,
    pub revision: u64,
    /// The members who approved it.
    pub reviewers: Vec<String>,
    pub evidence_count: u64,
    /// The first of the records that the proposal cites, where they were at the time.
    pub evidence: Vec<DecisionEvidence>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DecisionEvidence {
    pub file: String,
    pub row: Row,
    pub key: Vec<String>,
}

pub(crate) fn release_of(graph: &Graph) -> Result<&Release> {
    let release = graph.release.as_ref();
    release.ok_or_else(|| {
        Error::input(
            Code::NoRelease,
            "this graph is not the candidate of a release",
        )
    })
}
