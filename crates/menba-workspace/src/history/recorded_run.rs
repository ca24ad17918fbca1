//! A step's run and its artifacts, as the ledger has them.

use std::collections::BTreeMap;

use menba_closure::graph::{BlobKind, BlobRef, File, Members};
use menba_model::rows::{DerivedArtifact, ProcessRun, ValidationAttestation};
use menba_model::vocabulary::{EndpointKind, Role, RunKind, TerminalStatus, ValidationResult};
use menba_model::{ArtifactId, Digest, Error, Id, Result, RunId, canonical};
use menba_store::{Select, Tx};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Workspace;
use crate::history::artifact::Artifact;
use crate::history::recording::{Edge, Occurrence, parse_column};

pub struct RecordedRun {
    pub row: ProcessRun,
    pub artifacts: Vec<(ArtifactId, Artifact)>,
    pub details: RunDetails,
}

/// The `details` of a step's run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunDetails {
    /// The blobs of the lineage report, by path.
    pub reports: BTreeMap<String, Digest>,
    /// The rows that the command was not given.
    pub withheld: Vec<(File, Members)>,
    /// The outputs whose bytes differ from those of the execution before, on the same bytes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub varied: Vec<String>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl RunDetails {
    /// Its reports, and its sets of withheld rows. The files of those are its inputs' to name.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let Self {
            reports,
            withheld,
            varied: _,
            error: _,
        } = self;
        let reports = reports.iter();
        let sets = withheld.iter();
        (reports.flat_map(|(path, blob)| BlobKind::Report.of(path, [*blob])))
            .chain(sets.flat_map(|(file, rows)| BlobKind::Members.of(&file.name, rows.blob)))
    }
}

impl RecordedRun {
    pub fn load(workspace: &Workspace, run: RunId) -> Result<Self> {
        let row = workspace
            .ledger()
            .first(Select::all().eq(ProcessRun::ID, run))?;
        let row = row.ok_or_else(|| {
            Error::integrity(format!("the ledger lacks the run {run}"))
                .with_hint("run `menba fsck`")
        })?;
        let outputs = Select::all()
            .eq(DerivedArtifact::RUN_ID, run)
            .ascending(DerivedArtifact::ORDINAL);
        let outputs = workspace.ledger().select(outputs)?;
        let artifacts = outputs
            .iter()
            .map(|output| Ok((output.id, parse_column(output.id.into(), &output.parts)?)));
        Ok(Self {
            details: parse_column(run.into(), &row.details)?,
            artifacts: artifacts.collect::<Result<_>>()?,
            row,
        })
    }

    /// What the run left.
    pub fn blobs(&self) -> impl Iterator<Item = BlobRef<'_>> {
        let outputs = self.artifacts.iter().flat_map(|(_, it)| it.blobs());
        outputs.chain(self.details.blobs())
    }

    pub fn is_stored(&self, workspace: &Workspace) -> Result<bool> {
        for blob in self.blobs() {
            if !workspace.blobs().contains(blob.digest)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Records a step's run and, for a validation that came to a verdict, its attestations.
pub fn record_run(
    tx: &mut Tx<'_>,
    run: &Occurrence,
    status: TerminalStatus,
    outputs: &[Artifact],
    details: &RunDetails,
) -> Result<()> {
    run.record(tx, status, outputs, details)?;
    let result = match (run.contract.kind, status) {
        (RunKind::Validation, TerminalStatus::Succeeded) => ValidationResult::Passed,
        (RunKind::Validation, TerminalStatus::Failed) => ValidationResult::Failed,
        _ => return Ok(()),
    };
    for subject in &run.inputs {
        let result_root = canonical::root(
            "menba-step-attestation-v1",
            &(run.id, subject.id, subject.sha256, result),
        );
        let id = Id::derived("menba-step-attestation-v1", &result_root);
        tx.insert(&ValidationAttestation {
            id,
            run_id: Some(run.id),
            subject_kind: subject.kind,
            subject_id: subject.id.into(),
            subject_root: subject.sha256,
            policy_root: run.contract.root(),
            validator: run.label.clone(),
            result,
            result_root,
            details: "{}".into(),
        })?;
        let edge = Edge {
            role: Role::ValidationResult,
            from: (EndpointKind::ProcessRun, run.id.into()),
            to: (EndpointKind::ValidationAttestation, id),
            run: None,
            coverage: None,
        };
        edge.record(tx, &json!({ "result": result }))?;
    }
    Ok(())
}
