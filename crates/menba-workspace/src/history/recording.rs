//! Writes contracts, runs, edges and coverage as ledger rows.

use std::collections::HashSet;

use menba_closure::graph::{Environment, File, Members, Origin, RunSeal};
use menba_model::rows::{
    CoverageBinding, DerivedArtifact, EvidenceEdge, ProcessContract, ProcessRun, ProcessRunInput,
    ProcessRunOutput,
};
use menba_model::vocabulary::{
    EndpointKind, ExecutorClass, MemberKind, Role, RunKind, SandboxLevel, TerminalStatus,
};
use menba_model::{ArtifactId, Digest, Error, Id, Result, RunId, canonical};
use menba_store::{Select, Tx};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Workspace;
use crate::history::artifact::Artifact;

/// A time that sorts as text.
pub fn now() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}

/// Reads a JSON column.
pub fn parse_column<T: DeserializeOwned>(owner: Id, json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|cause| {
        Error::integrity(format!("the ledger's row {owner} is unreadable: {cause}"))
            .with_hint("run `menba fsck`")
            .caused_by(cause)
    })
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Contract {
    pub kind: RunKind,
    pub deterministic: bool,
    pub definition: Value,
}

impl Contract {
    pub fn new(kind: RunKind, deterministic: bool, definition: &impl Serialize) -> Self {
        let definition = serde_json::to_value(definition).expect("definitions have text keys");
        Self {
            kind,
            deterministic,
            definition,
        }
    }

    pub fn load(workspace: &Workspace, id: Id) -> Result<Self> {
        let row = workspace
            .ledger()
            .first(Select::all().eq(ProcessContract::ID, id))?;
        let row = row.ok_or_else(|| {
            Error::integrity(format!("the ledger lacks the contract {id}"))
                .with_hint("run `menba fsck`")
        })?;
        Ok(Self {
            kind: row.kind,
            deterministic: row.deterministic,
            definition: parse_column(id, &row.definition)?,
        })
    }

    /// Absent unless a command ran under it.
    pub fn environment(&self) -> Result<Option<Environment>> {
        parse_column(self.id(), &self.definition["environment"].to_string())
    }

    pub fn root(&self) -> Digest {
        canonical::root("menba-process-contract-v1", self)
    }

    pub fn id(&self) -> Id {
        Id::derived("menba-process-contract-v1", &self.root())
    }
}

/// What a run read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Consumed {
    pub kind: EndpointKind,
    pub id: ArtifactId,
    pub sha256: Digest,
}

impl From<&File> for Consumed {
    fn from(file: &File) -> Self {
        let kind = match file.origin {
            Origin::Source(_) => EndpointKind::SourceArtifact,
            Origin::Output(_) => EndpointKind::DerivedArtifact,
        };
        Self {
            kind,
            id: file.artifact,
            sha256: file.sha256,
        }
    }
}

/// A run that has begun. [`Occurrence::record`] ends it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Occurrence {
    pub id: RunId,
    pub project: String,
    /// The step or the source that it serves.
    pub label: String,
    pub contract: Contract,
    pub executor: ExecutorClass,
    pub reuses: Option<RunId>,
    pub sandbox: Option<SandboxLevel>,
    pub inputs: Vec<Consumed>,
    pub started: String,
}

impl Occurrence {
    /// A run that menba carries out itself.
    pub fn begin(
        project: &str,
        label: &str,
        contract: Contract,
        inputs: impl IntoIterator<Item = Consumed>,
    ) -> Self {
        let mut seen = HashSet::new();
        Self {
            id: RunId::fresh(),
            project: project.into(),
            label: label.into(),
            contract,
            executor: ExecutorClass::Builtin,
            reuses: None,
            sandbox: None,
            inputs: inputs
                .into_iter()
                .filter(|input| seen.insert(input.id))
                .collect(),
            started: now(),
        }
    }

    pub fn input_root(&self) -> Digest {
        RunSeal::root_of(self.inputs.iter().map(|input| (input.id, input.sha256)))
    }

    pub fn record(
        &self,
        tx: &mut Tx<'_>,
        status: TerminalStatus,
        outputs: &[Artifact],
        details: &impl Serialize,
    ) -> Result<()> {
        let contract = &self.contract;
        tx.ensure(&ProcessContract {
            id: contract.id(),
            kind: contract.kind,
            deterministic: contract.deterministic,
            definition: canonical::to_string(&contract.definition),
            root: contract.root(),
        })?;
        let artifacts: Vec<DerivedArtifact> = (0..)
            .zip(outputs)
            .map(|(ordinal, output)| self.artifact(ordinal, output))
            .collect();
        tx.insert(&ProcessRun {
            id: self.id,
            project: self.project.clone(),
            step: self.label.clone(),
            contract_id: contract.id(),
            kind: contract.kind,
            executor: self.executor,
            reuses_id: self.reuses,
            sandbox: self.sandbox,
            status,
            input_count: self.inputs.len() as u64,
            input_root: self.input_root(),
            output_count: artifacts.len() as u64,
            output_root: RunSeal::root_of(
                artifacts
                    .iter()
                    .map(|artifact| (artifact.id, artifact.sha256)),
            ),
            started: self.started.clone(),
            finished: now(),
            details: canonical::to_string(details),
        })?;
        let role = match contract.kind {
            RunKind::Validation => Role::ValidationSubject,
            _ => Role::TransformationInput,
        };
        for (ordinal, input) in (0..).zip(&self.inputs) {
            tx.insert(&ProcessRunInput {
                run_id: self.id,
                ordinal,
                role,
                endpoint_kind: input.kind,
                endpoint_id: input.id.into(),
                sha256: input.sha256,
            })?;
        }
        for artifact in &artifacts {
            tx.insert(artifact)?;
            tx.insert(&ProcessRunOutput {
                run_id: self.id,
                ordinal: artifact.ordinal,
                output_role: artifact.output_role.clone(),
                artifact_id: artifact.id,
            })?;
        }
        Ok(())
    }

    fn artifact(&self, ordinal: u64, output: &Artifact) -> DerivedArtifact {
        let sha256 = output.sha256();
        DerivedArtifact {
            id: ArtifactId::derived(
                "menba-derived-artifact-v1",
                &(self.id, &output.path, ordinal, sha256),
            ),
            run_id: self.id,
            output_role: output.path.clone(),
            ordinal,
            size: output.size(),
            sha256,
            parts: canonical::to_string(output),
        }
    }
}

/// Binds all the records of a file, under the file's own id.
pub fn record_file(tx: &mut Tx<'_>, file: &File) -> Result<()> {
    let indexes: Vec<Digest> = file.parts.iter().filter_map(|part| part.index).collect();
    tx.ensure(&CoverageBinding {
        id: file.id.into(),
        member_kind: match file.origin {
            Origin::Source(_) => MemberKind::SourceRecord,
            Origin::Output(_) => MemberKind::Entity,
        },
        membership_profile: file.profile.selector_profile(),
        member_count: file.records.into(),
        membership_root: canonical::root("menba-file-members-v1", &(file.sha256, &file.profile, file.records)),
        membership_blob: None,
        details: canonical::to_string(
            &json!({ "artifact": file.artifact, "name": file.name, "profile": file.profile, "indexes": indexes }),
        ),
    })
}

/// Binds a record set or a lineage table, and gives the binding's id.
pub fn record_members(tx: &mut Tx<'_>, kind: MemberKind, members: &Members) -> Result<Id> {
    let id = Id::derived(
        "menba-coverage-binding-v1",
        &(kind, members.count, members.root),
    );
    let profile = if kind == MemberKind::LineagePair {
        "menba-lineage-table-v1"
    } else {
        "menba-record-set-v1"
    };
    tx.ensure(&CoverageBinding {
        id,
        member_kind: kind,
        membership_profile: profile.into(),
        member_count: members.count,
        membership_root: members.root,
        membership_blob: members.blob,
        details: "{}".into(),
    })?;
    Ok(id)
}

pub struct Edge {
    pub role: Role,
    pub from: (EndpointKind, Id),
    pub to: (EndpointKind, Id),
    pub run: Option<RunId>,
    pub coverage: Option<Id>,
}

impl Edge {
    pub fn record(&self, tx: &mut Tx<'_>, details: &Value) -> Result<()> {
        tx.ensure(&EvidenceEdge {
            id: Id::derived(
                "menba-evidence-edge-v1",
                &(self.role, self.from.1, self.to.1, self.run, self.coverage),
            ),
            role: self.role,
            from_kind: self.from.0,
            from_id: self.from.1,
            to_kind: self.to.0,
            to_id: self.to.1,
            run_id: self.run,
            coverage_id: self.coverage,
            details: canonical::to_string(details),
        })
    }
}
