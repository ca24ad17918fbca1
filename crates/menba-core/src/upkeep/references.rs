//! The one list of the blobs that a ledger names, for `gc`, `backup`, `fsck` and `erase`.

use std::collections::{BTreeMap, HashSet};

use menba_closure::graph::{BlobKind, BlobRef, Fault};
use menba_model::rows::{
    CoverageBinding, CurationProposal, DerivedArtifact, ProcessContract, ProcessRun, Row,
    SourceArtifact, Tombstone, TrialVerdict,
};
use menba_model::vocabulary::{MemberKind, Retention, RunKind};
use menba_model::{Digest, Error, ErrorKind, Result};
use menba_release::{frozen, signed_blobs};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::RunDetails;
use menba_workspace::history::recording::parse_column;
use menba_workspace::history::withdrawal::fingerprint_blobs;
use menba_workspace::tombstones::Remains;
use serde::Deserialize;

use crate::upkeep::roots::Roots;

/// How much depends on a blob, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Need {
    /// A run can make it again.
    Reproducible,
    /// An earlier capture of a source, which may exist nowhere else.
    Capture,
    /// History: `gc` keeps it, though nothing breaks without it.
    History,
    /// The ledger is damaged without it.
    Required,
}

pub(crate) struct Reference {
    pub need: Need,
    pub kind: BlobKind,
    /// The first of the things that need it most.
    owner: String,
    /// The path or step within that.
    of: String,
}

pub(crate) struct References<'a> {
    workspace: &'a Workspace,
    /// An erased blob is not among them.
    pub blobs: BTreeMap<Digest, Reference>,
    /// What could not be read, so that its blobs are unknown.
    pub unreadable: Vec<Error>,
}

impl<'a> References<'a> {
    pub fn of(workspace: &'a Workspace, roots: &Roots) -> Result<Self> {
        let mut list = Self {
            workspace,
            blobs: BTreeMap::new(),
            unreadable: Vec::new(),
        };
        list.add_roots(roots)?;
        list.add_captures()?;
        list.add_runs()?;
        list.add_corrections()?;
        list.add_withdrawals()?;
        list.replace_erased()?;
        Ok(list)
    }

    /// Fails if anything could not be read.
    pub fn known(self) -> Result<BTreeMap<Digest, Reference>> {
        let first = self.unreadable.into_iter().next();
        first.map_or(Ok(self.blobs), Err)
    }

    fn add<'b>(&mut self, need: Need, owner: &str, blobs: impl IntoIterator<Item = BlobRef<'b>>) {
        for blob in blobs {
            if self.blobs.get(&blob.digest).is_none_or(|it| it.need < need) {
                let reference = Reference {
                    need,
                    kind: blob.kind,
                    owner: owner.into(),
                    of: blob.of.into(),
                };
                self.blobs.insert(blob.digest, reference);
            }
        }
    }

    /// Notes damage, and goes on.
    fn readable<T>(&mut self, owner: &str, read: Result<T>) -> Result<Option<T>> {
        match read {
            Err(error) if error.kind() == ErrorKind::Integrity => {
                self.unreadable.push(error.at(owner));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// Visits each row of a table, without holding them all.
    fn each<R: Row>(&mut self, visit: impl Fn(&mut Self, R) -> Result<()>) -> Result<()> {
        let owner = format!("`{}`", R::TABLE.name);
        self.workspace.ledger().scan(R::TABLE, |values| {
            let visited = R::from_values(values).and_then(|row| visit(self, row));
            self.readable(&owner, visited).map(drop)
        })
    }

    fn add_roots(&mut self, roots: &Roots) -> Result<()> {
        for (owner, blobs) in signed_blobs(self.workspace)? {
            let blobs = self.readable(&owner, blobs)?.unwrap_or_default();
            self.add(
                Need::Required,
                &owner,
                BlobKind::Bundled.of("manifest", blobs),
            );
        }
        for row in &roots.candidates {
            let owner = format!("the candidate {} of `{}`", row.id, row.name);
            if let Some(frozen) = self.readable(&owner, frozen(self.workspace, row.id))? {
                self.add(
                    Need::Required,
                    &owner,
                    BlobKind::Document.of("contents", [row.blob]),
                );
                self.add(Need::Required, &owner, frozen.blobs());
            }
        }
        for row in &roots.selections {
            let owner = format!("the last run of `{}`", row.project);
            if let Some(graph) = self.readable(&owner, self.workspace.load_graph(row.graph))? {
                self.add(Need::Required, &owner, graph.blobs());
                // An approved candidate's id covers its verdicts, and a new trial might differ.
                let verdicts = menba_run::standing_verdicts(self.workspace, &graph);
                let verdicts = self.readable(&owner, verdicts)?.unwrap_or_default();
                self.add(
                    Need::History,
                    &owner,
                    BlobKind::Document.of("a trial", verdicts),
                );
                self.add(
                    Need::Required,
                    &owner,
                    BlobKind::Document.of("graph", [row.graph]),
                );
            }
        }
        Ok(())
    }

    fn add_captures(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct ImportDefinition {
            files: BTreeMap<String, Digest>,
        }
        // The import run has every file of a bundle, also of one that no step reads.
        self.each(|list, row: ProcessContract| {
            if row.kind == RunKind::Import {
                let ImportDefinition { files } = parse_column(row.id, &row.definition)?;
                for (path, blob) in &files {
                    list.add(
                        Need::Capture,
                        "an import",
                        BlobKind::Bundled.of(path, [*blob]),
                    );
                }
            }
            Ok(())
        })?;
        self.each(|list, row: SourceArtifact| {
            if row.retention == Retention::Retained {
                let artifact: Artifact = parse_column(row.id.into(), &row.parts)?;
                list.add(Need::Capture, "a capture", artifact.blobs());
            }
            Ok(())
        })
    }

    fn add_runs(&mut self) -> Result<()> {
        #[derive(Deserialize)]
        struct EvaluationDetails {
            #[serde(default)]
            faults: Vec<Fault>,
        }
        #[derive(Deserialize)]
        struct FileDetails {
            #[serde(default)]
            indexes: Vec<Digest>,
        }
        const OWNER: &str = "an earlier run";
        self.each(|list, row: ProcessContract| {
            let recipe = menba_run::Recipe::in_contract(&row)?;
            list.add(
                Need::History,
                OWNER,
                recipe.iter().flat_map(|it| it.blobs()),
            );
            Ok(())
        })?;
        self.each(|list, row: ProcessRun| {
            let details: RunDetails = parse_column(row.id.into(), &row.details)?;
            list.add(Need::Reproducible, OWNER, details.blobs());
            let EvaluationDetails { faults } = parse_column(row.id.into(), &row.details)?;
            let sets = faults.iter().filter_map(|fault| fault.rows.blob);
            list.add(
                Need::Reproducible,
                OWNER,
                BlobKind::Members.of(&row.step, sets),
            );
            Ok(())
        })?;
        self.each(|list, row: DerivedArtifact| {
            let artifact: Artifact = parse_column(row.id.into(), &row.parts)?;
            list.add(Need::Reproducible, OWNER, artifact.blobs());
            Ok(())
        })?;
        self.each(|list, row: CoverageBinding| {
            let FileDetails { indexes } = parse_column(row.id, &row.details)?;
            list.add(
                Need::Reproducible,
                OWNER,
                BlobKind::Index.of("a file", indexes),
            );
            if row.member_kind == MemberKind::ReleaseManifest {
                let blob = BlobKind::Document.of("dependencies", row.membership_blob);
                list.add(Need::Required, "a manifest", blob);
            } else {
                let blob = BlobKind::Members.of("a step", row.membership_blob);
                list.add(Need::Reproducible, OWNER, blob);
            }
            Ok(())
        })?;
        self.each(|list, TrialVerdict { key: _, verdict }| {
            list.add(
                Need::Reproducible,
                OWNER,
                BlobKind::Report.of("a trial", [verdict]),
            );
            Ok(())
        })
    }

    fn add_corrections(&mut self) -> Result<()> {
        for row in (self.workspace.ledger()).select(Select::<CurationProposal>::all())? {
            let owner = format!("the proposal {}", row.proposal_id);
            let cited = menba_curation::cited_files(self.workspace, row);
            if let Some((list, files)) = self.readable(&owner, cited)? {
                self.add(
                    Need::Required,
                    &owner,
                    BlobKind::Document.of("evidence", list),
                );
                self.add(
                    Need::History,
                    &owner,
                    files.iter().flat_map(|file| file.blobs()),
                );
            }
        }
        Ok(())
    }

    fn add_withdrawals(&mut self) -> Result<()> {
        let blobs = self.readable("a withdrawal", fingerprint_blobs(self.workspace))?;
        for (withdrawal, blob) in blobs.unwrap_or_default() {
            let blob = BlobKind::Document.of("fingerprints", [blob]);
            self.add(
                Need::Required,
                &format!("the withdrawal {withdrawal}"),
                blob,
            );
        }
        Ok(())
    }

    /// What is left of an erased blob is needed as much as the blob was.
    fn replace_erased(&mut self) -> Result<()> {
        let mut erased = HashSet::new();
        for row in (self.workspace.ledger()).select(Select::<Tombstone>::all())? {
            let remains = parse_column::<Remains>(row.erasure_id.into(), &row.remains);
            let remains = self.readable("a tombstone", remains)?.unwrap_or_default();
            if let Some(Reference { need, owner, .. }) = self.blobs.get(&row.blob) {
                self.add(*need, &owner.clone(), remains.blobs());
            }
            erased.insert(row.blob);
        }
        self.blobs.retain(|digest, _| !erased.contains(digest));
        Ok(())
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { owner, of, .. } = self;
        match self.kind {
            BlobKind::Data | BlobKind::Bundled => write!(f, "{owner}: `{of}`"),
            BlobKind::Index => write!(f, "{owner}: the index of `{of}`"),
            BlobKind::Members => write!(f, "{owner}: the lineage of `{of}`"),
            BlobKind::Code => write!(f, "{owner}: the code of `{of}`"),
            BlobKind::Report => write!(f, "{owner}: the report of `{of}`"),
            BlobKind::Document => write!(f, "{owner}: its {of}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use menba_model::rows::{Storage, TABLES};

    /// Each column that can name a blob, and that this file reads.
    const READ: &str = "
        coverage_binding.details coverage_binding.membership_blob curation_proposal.details
        derived_artifact.parts process_contract.definition process_run.details
        provenance_assertion.payload published_release.details registry_entry.entry release_candidate.blob
        source_artifact.parts tombstone.remains trial_verdict.verdict
        workspace_selection.graph";
    /// Each that names none, or only those that another names too.
    const NAMES_NO_BLOB: &str = "
        access_token.details authority_epoch.details authority_epoch.snapshot cache_entry.value
        curation_action.payload curation_candidate.payload curation_decision.details
        curation_effective_state.state curation_event.payload curation_release.details
        curation_review.details curation_transaction.details curation_transaction_action.result
        evidence_edge.details intake_disposition.details
        provenance_closure_report.blocking provenance_release_manifest.details
        publication_authorization.details registry_entry.details source_record.selector
        source_release.details validation_attestation.details";

    #[test]
    fn every_column_that_can_name_a_blob_is_judged() {
        let mut judged: Vec<_> = [READ, NAMES_NO_BLOB]
            .map(str::split_whitespace)
            .into_iter()
            .flatten()
            .collect();
        let mut columns = Vec::new();
        for table in TABLES {
            for (column, storage) in table.columns {
                if matches!(storage, Storage::Json | Storage::Blob) {
                    columns.push(format!("{}.{column}", table.name));
                }
            }
        }
        judged.sort_unstable();
        columns.sort_unstable();
        assert_eq!(columns, judged);
    }
}
