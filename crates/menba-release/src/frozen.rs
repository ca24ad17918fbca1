//! Candidates and published releases, read back from the ledger.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use menba_closure::graph::Graph;
use menba_closure::{Bundle, MANIFEST, PrivacyNotes, Report, SIGNATURE, Sealed, Seen, Sink};
use menba_model::rows::{FreedCandidate, PublishedRelease, ReleaseCandidate};
use menba_model::{
    CandidateId, Code, Digest, Error, ReleaseName, Result, canonical, require_format,
};
use menba_records::{ByteSource, Bytes};
use menba_store::{Batch, Blobs, Select};
use menba_workspace::Workspace;
use menba_workspace::tombstones::Tombstones;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) const CANDIDATE_FORMAT: &str = "menba-candidate-v1";

/// The blob that `release_candidate` names.
#[derive(Serialize, Deserialize)]
pub(crate) struct Contents {
    pub format: String,
    pub graph: Digest,
    pub report: Digest,
    /// Absent if the candidate is blocked.
    pub sealed: Option<Sealed>,
    #[serde(default)]
    pub privacy: PrivacyNotes,
    /// Absent if the candidate is blocked, or of an earlier menba.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed: Option<Passed>,
}

/// How a candidate was judged, so that a later check can tell what still holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Passed {
    /// The digest of menba's version, its contract and the bundle format.
    pub judge: Digest,
    /// The root of the withdrawals that stood.
    pub withdrawals: Option<Digest>,
    pub seen: Seen,
}

/// The blobs of one version's signed manifest: the `details` of `published_release`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedManifest {
    pub manifest: Digest,
    pub signature: Digest,
}

/// A candidate, which may be blocked, and may have been published.
pub struct Frozen {
    id: CandidateId,
    graph: Graph,
    report: Report,
    pub(crate) contents: Contents,
    pub(crate) signed: Option<SignedManifest>,
}

impl Frozen {
    pub fn id(&self) -> CandidateId {
        self.id
    }

    /// The private graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The blob that its private graph was stored as.
    pub fn graph_blob(&self) -> Digest {
        self.contents.graph
    }

    /// The private closure report.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The digest of `manifest.json`, if this was read as a published release.
    pub fn manifest_digest(&self) -> Option<Digest> {
        self.signed.map(|signed| signed.manifest)
    }

    /// The public projection. A blocked candidate has none.
    pub fn bundle(&self, workspace: &Workspace) -> Result<Bundle> {
        match self.signed {
            Some(signed) => Bundle::from_parts(self.files(workspace, signed)?),
            None => self.sealed()?.bundle(&Shelf::with_remains(workspace)?),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.graph.release.as_ref().map_or("", |it| &it.name)
    }

    pub(crate) fn sealed(&self) -> Result<&Sealed> {
        self.contents.sealed.as_ref().ok_or_else(|| {
            let sets = self.report.blocking.iter().filter(|(_, it)| it.count > 0);
            let sets: Vec<&str> = sets.map(|(set, _)| set.as_str()).collect();
            let message = format!(
                "the candidate {} is blocked by {}",
                self.id,
                sets.join(", ")
            );
            Error::refused(Code::Blocked, message)
                .with_hint(format!("`menba check {}` says what to change", self.name()))
        })
    }

    /// The path and digest of each file of the bundle.
    pub(crate) fn listing(&self, signed: SignedManifest) -> Result<Vec<(&str, Digest)>> {
        let entries = self.sealed()?.entries.iter();
        let listed = entries.map(|entry| (entry.path.as_str(), entry.sha256));
        let own = [(MANIFEST, signed.manifest), (SIGNATURE, signed.signature)];
        Ok(listed.chain(own).collect())
    }

    fn files(
        &self,
        workspace: &Workspace,
        signed: SignedManifest,
    ) -> Result<BTreeMap<String, Bytes>> {
        let (blobs, tombstones) = (workspace.blobs(), workspace.tombstones()?);
        let open = |(path, digest): (&str, Digest)| {
            Ok((path.into(), tombstones.open(blobs, digest, path)?))
        };
        self.listing(signed)?.into_iter().map(open).collect()
    }
}

pub fn frozen(workspace: &Workspace, candidate: CandidateId) -> Result<Frozen> {
    find_frozen(workspace, candidate)?.ok_or_else(|| {
        Error::not_found(format!("this ledger has no candidate {candidate}"))
            .with_hint("`menba check NAME` freezes one and prints its id")
    })
}

pub(crate) fn find_frozen(workspace: &Workspace, id: CandidateId) -> Result<Option<Frozen>> {
    let select = Select::all().eq(ReleaseCandidate::ID, id);
    let Some(row) = workspace.ledger().first(select)? else {
        return Ok(None);
    };
    if is_freed(workspace, id)? {
        let message =
            format!("the candidate {id} was blocked or superseded, and is no longer kept");
        return Err(Error::not_found(message)
            .with_hint(format!("`menba check {}` freezes a new one", row.name)));
    }
    let contents: Contents = parse("a candidate", &workspace.read_document(row.blob)?)?;
    require_format(&contents.format, CANDIDATE_FORMAT)?;
    Ok(Some(Frozen {
        id,
        graph: workspace.load_graph(contents.graph)?,
        report: parse(
            "a closure report",
            &workspace.blobs().read(contents.report)?,
        )?,
        contents,
        signed: None,
    }))
}

fn is_freed(workspace: &Workspace, id: CandidateId) -> Result<bool> {
    let freed = Select::all().eq(FreedCandidate::CANDIDATE_ID, id);
    Ok(workspace.ledger().count(freed)? > 0)
}

/// The id that stands for `id` now. A freed candidate's row stays, so its id is not used again.
pub(crate) fn unfreed(workspace: &Workspace, mut id: CandidateId) -> Result<CandidateId> {
    while is_freed(workspace, id)? {
        id = CandidateId::derived("menba-candidate-again-v1", &id);
    }
    Ok(id)
}

pub fn published(workspace: &Workspace, release: &ReleaseName) -> Result<Frozen> {
    let project = workspace.pipeline()?.project;
    if let Some(row) = workspace.ledger().first(claim_on(&project, release))? {
        return frozen_as(workspace, &row);
    }
    let versions = workspace
        .ledger()
        .select(versions_of(&project, release.name()))?;
    let versions: Vec<&str> = versions.iter().map(|row| row.version.as_str()).collect();
    let hint = if versions.is_empty() {
        format!("`menba publish {release} --out DIR --approve` publishes it")
    } else {
        format!("the published versions are {}", versions.join(", "))
    };
    Err(Error::not_found(format!("`{release}` is not published")).with_hint(hint))
}

/// This project's releases, in the order of their publication.
pub fn all_published(workspace: &Workspace) -> Result<Vec<(ReleaseName, Frozen)>> {
    let select = Select::all()
        .eq(PublishedRelease::PROJECT, workspace.pipeline()?.project)
        .ascending(PublishedRelease::ORDINAL);
    let read = |row: &PublishedRelease| Ok((name_of(row)?, frozen_as(workspace, row)?));
    workspace
        .ledger()
        .select(select)?
        .iter()
        .map(read)
        .collect()
}

pub(crate) fn frozen_as(workspace: &Workspace, row: &PublishedRelease) -> Result<Frozen> {
    Ok(Frozen {
        signed: Some(parse("a published release", row.details.as_bytes())?),
        ..frozen(workspace, row.candidate_id)?
    })
}

pub(crate) fn name_of(row: &PublishedRelease) -> Result<ReleaseName> {
    ReleaseName::new(&row.name, &row.version)
}

/// A release's published versions, the newest first.
pub(crate) fn versions_of(project: &str, name: &str) -> Select<PublishedRelease> {
    Select::all()
        .eq(PublishedRelease::PROJECT, project)
        .eq(PublishedRelease::NAME, name)
        .descending(PublishedRelease::ORDINAL)
}

pub(crate) fn claim_on(project: &str, release: &ReleaseName) -> Select<PublishedRelease> {
    versions_of(project, release.name()).eq(PublishedRelease::VERSION, release.version())
}

/// Reads what menba itself stored, so that any fault in it is damage.
pub(crate) fn parse<T: DeserializeOwned>(what: &str, bytes: &[u8]) -> Result<T> {
    canonical::parse(bytes).map_err(|cause| {
        Error::integrity(format!("the ledger cannot read {what}: {cause}")).caused_by(cause)
    })
}

/// The blob store, as the validator sees it.
pub(crate) struct Shelf<'a> {
    blobs: &'a Blobs,
    batch: Batch<'a>,
    tombstones: Arc<Tombstones>,
}

impl<'a> Shelf<'a> {
    pub fn new(blobs: &'a Blobs) -> Result<Self> {
        let batch = blobs.batch()?;
        Ok(Self {
            blobs,
            batch,
            tombstones: Arc::default(),
        })
    }

    /// For reading what was stored before, some of which may be erased.
    pub fn with_remains(workspace: &'a Workspace) -> Result<Self> {
        Ok(Self {
            tombstones: workspace.tombstones()?,
            ..Self::new(workspace.blobs())?
        })
    }

    /// Lets the parts share chunks with those of the release's newest version.
    pub fn follows(&self, workspace: &Workspace, project: &str, release: &str) -> Result<()> {
        let newest = workspace.ledger().first(versions_of(project, release))?;
        // One that cannot be read costs only room.
        if let Some(newest) = newest.and_then(|row| frozen_as(workspace, &row).ok()) {
            self.resembles(&newest);
        }
        Ok(())
    }

    /// Lets the parts share chunks with those of a candidate.
    pub fn resembles(&self, earlier: &Frozen) {
        let sealed = earlier.contents.sealed.iter();
        self.batch.resembles(sealed.flat_map(Sealed::blobs));
    }

    /// Makes all that was put durable.
    pub fn commit(self) -> Result<()> {
        self.batch.commit()
    }
}

impl Sink for Shelf<'_> {
    fn put(&self, bytes: &dyn ByteSource) -> Result<Digest> {
        let name = Path::new("a part of the candidate");
        Ok(self.batch.put_reader(bytes.reader()?, name)?.digest)
    }

    fn get(&self, digest: Digest) -> Result<Bytes> {
        self.tombstones
            .open(self.blobs, digest, "a part of the bundle")
    }
}
