//! The ledger's rows for the manifest of one version.

use indexmap::IndexSet;
use menba_closure::Sink;
use menba_model::rows::{CoverageBinding, ProvenanceManifestMember, ProvenanceReleaseManifest};
use menba_model::vocabulary::{EndpointKind, MemberKind};
use menba_model::{Digest, Id, Result, canonical};
use menba_store::{Select, Tx};

use crate::check::policy_root;
use crate::frozen::Frozen;
use crate::registry::Entry;

const DEPENDENCIES: &str = "menba-historical-manifests-v1";

pub(crate) struct ManifestRows {
    members: IndexSet<(EndpointKind, Id)>,
    dependencies: CoverageBinding,
    policy_root: Digest,
}

impl ManifestRows {
    /// Puts the list of the release's dependencies in `sink`.
    pub fn new(frozen: &Frozen, sink: &dyn Sink) -> Result<Self> {
        let graph = frozen.graph();
        let sources = graph.sources.iter();
        let artifacts = graph.files.iter().map(|file| match file.as_source() {
            Some(_) => (EndpointKind::SourceArtifact, file.artifact.into()),
            None => (EndpointKind::DerivedArtifact, file.artifact.into()),
        });
        let members = (sources.map(|source| (EndpointKind::SourceRelease, source.id.into())))
            .chain(artifacts)
            .chain((graph.runs.iter()).map(|run| (EndpointKind::ProcessRun, run.id.into())))
            .chain((graph.assertions.iter()).map(|it| (EndpointKind::Assertion, it.id.into())))
            .collect();
        let depends = graph.release.as_ref().map_or(&[][..], |it| &it.depends);
        let root = canonical::inventory_root(DEPENDENCIES, depends);
        Ok(Self {
            members,
            dependencies: CoverageBinding {
                id: Id::derived(DEPENDENCIES, &root),
                member_kind: MemberKind::ReleaseManifest,
                membership_profile: DEPENDENCIES.into(),
                member_count: depends.len() as u64,
                membership_root: root,
                membership_blob: Some(sink.put(&canonical::to_vec(&depends))?),
                details: "{}".into(),
            },
            policy_root: policy_root(frozen.report()),
        })
    }

    /// Inserts the rows, unless another approval of the same version and candidate has.
    pub fn ensure(&self, tx: &mut Tx<'_>, entry: &Entry) -> Result<()> {
        let id = entry.manifest_id();
        if tx.count(Select::all().eq(ProvenanceReleaseManifest::ID, id))? > 0 {
            return Ok(());
        }
        tx.ensure(&self.dependencies)?;
        tx.insert(&ProvenanceReleaseManifest {
            id,
            candidate_id: entry.candidate,
            private_audit_root: entry.private_root,
            public_projection_root: entry.public_root,
            policy_root: self.policy_root,
            member_count: self.members.len() as u64,
            member_root: member_root(self.members.iter().copied()),
            dependencies_id: self.dependencies.id,
            dependency_count: self.dependencies.member_count,
            historical_dependency_root: self.dependencies.membership_root,
            manifest_root: entry.audit_manifest,
            public_manifest_sha256: entry.signed.manifest,
            details: canonical::to_string(&serde_json::json!({ "release": entry.release })),
        })?;
        let row = |(ordinal, &(endpoint_kind, endpoint_id))| ProvenanceManifestMember {
            manifest_id: id,
            ordinal,
            endpoint_kind,
            endpoint_id,
        };
        tx.insert_all(&(0..).zip(&self.members).map(row).collect::<Vec<_>>())
    }
}

pub fn member_root(members: impl IntoIterator<Item = (EndpointKind, Id)>) -> Digest {
    let member = |(kind, id)| serde_json::json!({ "endpoint_kind": kind, "endpoint_id": id });
    canonical::inventory_root("menba-manifest-members-v1", members.into_iter().map(member))
}
