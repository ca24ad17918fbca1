//! A successful run and its artifacts: found in the ledger, reused, or made by executing the step.

use std::collections::BTreeMap;
use std::path::Path;

use menba_closure::graph::{File, Members};
use menba_model::rows::{CacheEntry, DerivedArtifact, ProcessRun, ValidationAttestation};
use menba_model::vocabulary::{
    ExecutorClass, RunKind, SandboxLevel, TerminalStatus, ValidationResult,
};
use menba_model::{Code, Digest, Error, ErrorKind, Id, Result, canonical};
use menba_records::path_from_text;
use menba_store::{Batch, Select, Tx};
use serde::{Deserialize, Serialize};

use super::Runner;
use super::interrupted::Marker;
use super::recipe::Plan;
use super::scratch::Scratch;
use crate::Project;
use crate::capture::{Artifact, JustHashed, Listed};
use crate::pipeline::Execution;
use crate::recording::{Consumed, Occurrence, parse_column};
use crate::rules;

const CACHE: &str = "execution";

pub(crate) struct Made {
    pub row: ProcessRun,
    pub artifacts: Vec<(Id, Artifact)>,
    pub details: Details,
}

/// The `details` of a step's run.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Details {
    /// The blobs of the lineage report, by path.
    pub reports: BTreeMap<String, Digest>,
    /// The rows that the command was not given.
    pub withheld: Vec<(File, Members)>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// A run that did not succeed, and is on record.
pub(super) struct Failure {
    pub run: Id,
    pub sandbox: Option<SandboxLevel>,
    pub error: Error,
    pub output: String,
}

impl Made {
    pub fn load(project: &Project, run: Id) -> Result<Self> {
        let row = project
            .ledger()
            .first(Select::all().eq(ProcessRun::ID, run))?;
        let row = row.ok_or_else(|| {
            Error::integrity(format!("the ledger lacks the run {run}"))
                .with_hint("run `menba fsck`")
        })?;
        let outputs = Select::all()
            .eq(DerivedArtifact::RUN_ID, run)
            .ascending(DerivedArtifact::ORDINAL);
        let outputs = project.ledger().select(outputs)?;
        let artifacts = outputs
            .iter()
            .map(|output| Ok((output.id, parse_column(output.id, &output.parts)?)));
        Ok(Self {
            details: parse_column(run, &row.details)?,
            artifacts: artifacts.collect::<Result<_>>()?,
            row,
        })
    }

    fn is_stored(&self, project: &Project) -> Result<bool> {
        let parts = self
            .artifacts
            .iter()
            .flat_map(|(_, artifact)| &artifact.parts);
        for blob in parts
            .map(|part| &part.sha256)
            .chain(self.details.reports.values())
        {
            if !project.blobs().contains(*blob)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Runner<'_> {
    pub(super) fn begin(&self, plan: &Plan<'_>) -> Occurrence {
        let inputs = plan.inputs.iter().map(Consumed::from);
        Occurrence::begin(
            &self.pipeline.project,
            &plan.step.name,
            plan.contract.clone(),
            inputs,
        )
    }

    /// Takes over an earlier execution of a deterministic step on the same bytes, by anyone.
    pub(super) fn reuse(&self, plan: &Plan<'_>) -> Result<Option<Made>> {
        let cached = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, plan.execution());
        let Some(real) = self
            .project
            .ledger()
            .first(cached)?
            .and_then(|entry| entry.run_id)
        else {
            return Ok(None);
        };
        let real = Made::load(self.project, real)?;
        if !real.is_stored(self.project)? {
            return Ok(None);
        }
        let run = Occurrence {
            executor: ExecutorClass::Reused,
            reuses: Some(real.row.id),
            sandbox: real.row.sandbox,
            ..self.begin(plan)
        };
        if (run.input_root(), &run.label, &run.project)
            == (real.row.input_root, &real.row.step, &real.row.project)
        {
            return Ok(Some(real));
        }
        let outputs: Vec<Artifact> = real
            .artifacts
            .into_iter()
            .map(|(_, artifact)| artifact)
            .collect();
        self.project
            .ledger()
            .write(|tx| record(tx, &run, TerminalStatus::Succeeded, &outputs, &real.details))?;
        Made::load(self.project, run.id).map(Some)
    }

    pub(super) fn execute(
        &self,
        plan: &Plan<'_>,
        execution: &Execution,
    ) -> Result<Result<Made, Failure>> {
        let name = &plan.step.name;
        self.observer.phase(name, "preparing");
        let withheld: Vec<_> = plan
            .withheld
            .iter()
            .map(|withheld| (&withheld.file, &withheld.rows))
            .collect();
        let hashed = &self.capture.hashed;
        let scratch =
            Scratch::lay_out(self.project, hashed, &plan.recipe, &plan.inputs, &withheld)?;
        let mut run = Occurrence {
            executor: ExecutorClass::Command,
            ..self.begin(plan)
        };
        let marker = Marker::set(self.project, &run)?;
        self.observer.phase(name, "running");
        let outcome = scratch.execute(
            name,
            execution,
            self.pipeline.data_paths(self.project.root()),
            self.observer,
        );
        let outcome = outcome.inspect_err(|_| marker.clear())?;
        run.sandbox = Some(outcome.level);

        self.observer.phase(name, "recording");
        let batch = self.project.blobs().batch()?;
        let (status_on_error, collected) = match outcome.status {
            TerminalStatus::Succeeded => (
                TerminalStatus::Failed,
                collect(&scratch, plan, &batch, hashed),
            ),
            status => (status, Err(Error::input(Code::StepFailed, outcome.exit))),
        };
        let made = match collected {
            Ok((outputs, details)) => {
                batch.commit()?;
                Ok(self.succeed(plan, &run, &outputs, &details)?)
            }
            Err(error) if error.kind() == ErrorKind::Input => {
                let details = Details {
                    error: Some(error.message().into()),
                    ..Details::default()
                };
                self.project
                    .ledger()
                    .write(|tx| record(tx, &run, status_on_error, &[], &details))?;
                Err(Failure {
                    run: run.id,
                    sandbox: run.sandbox,
                    error,
                    output: outcome.tail,
                })
            }
            Err(error) => return Err(error),
        };
        marker.clear();
        Ok(made)
    }

    /// Records an execution whose blobs are stored, so that it can be reused.
    pub(super) fn succeed(
        &self,
        plan: &Plan<'_>,
        run: &Occurrence,
        outputs: &[Artifact],
        details: &Details,
    ) -> Result<Made> {
        self.project.ledger().write(|tx| {
            record(tx, run, TerminalStatus::Succeeded, outputs, details)?;
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key: plan.execution(),
                run_id: Some(run.id),
                value: "null".into(),
            })
        })?;
        Made::load(self.project, run.id)
    }
}

fn collect(
    scratch: &Scratch<'_>,
    plan: &Plan<'_>,
    batch: &Batch<'_>,
    hashed: &JustHashed,
) -> Result<(Vec<Artifact>, Details)> {
    let take = |folder: &Path, file: &Listed| {
        let path = folder.join(path_from_text(&file.path));
        Ok(hashed.note(batch.adopt_file(&path)?))
    };
    let mut outputs = Vec::new();
    for (path, shape) in &plan.recipe.outputs {
        outputs.push(Artifact::of(
            path,
            *shape,
            &scratch.output(path, *shape)?,
            |file| take(&scratch.work(), file),
        )?);
    }
    let mut details = Details::default();
    for report in scratch.reports()? {
        details
            .reports
            .insert(report.path.clone(), take(&scratch.lineage(), &report)?);
    }
    for withheld in &plan.withheld {
        let rows = rules::store_set(&|blob| Ok(batch.put_bytes(blob)?.digest), &withheld.rows)?;
        details.withheld.push((withheld.file.clone(), rows));
    }
    Ok((outputs, details))
}

/// Records a step's run and, for a validation that came to a verdict, its attestations.
pub(super) fn record(
    tx: &mut Tx<'_>,
    run: &Occurrence,
    status: TerminalStatus,
    outputs: &[Artifact],
    details: &Details,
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
        tx.insert(&ValidationAttestation {
            id: Id::derived("menba-step-attestation-v1", &result_root),
            run_id: Some(run.id),
            subject_kind: subject.kind,
            subject_id: subject.id,
            subject_root: subject.sha256,
            policy_root: run.contract.root(),
            validator: run.label.clone(),
            result,
            result_root,
            details: "{}".into(),
        })?;
    }
    Ok(())
}
