//! Reads a run's outputs as records and evaluates its rules, as an extraction run of its own.

use std::sync::Arc;

use menba_closure::graph::{
    Account, BlobKind, File, Members, Origin, OutputOrigin, Run, RunInput, RunSeal,
};
use menba_model::rows::{IntakeDisposition, IntakePartition, Tombstone};
use menba_model::vocabulary::{
    Basis, Disposition, EndpointKind, MemberKind, Role, RunKind, TerminalStatus,
};
use menba_model::{AssertionId, Digest, FileId, Id, Result, RunId, canonical};
use menba_pipeline::Action;
use menba_store::{Batch, Select, Tx};
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::history::recording::{
    Consumed, Contract, Edge, Occurrence, record_file, record_members,
};
use menba_workspace::{Event, capture};
use serde_json::json;

use crate::memo::ValuesMemo;
use crate::recipe::Plan;
use crate::report::Selected;
use crate::runner::Runner;

impl Runner<'_> {
    pub(crate) fn account_for(&self, plan: &Plan<'_>, recorded: &RecordedRun) -> Result<Selected> {
        self.observer
            .phase(&plan.step.name, "accounting for records");
        let mut outputs = output_files(plan, recorded, &self.workspace.evidence())?;
        let contract = Contract::new(RunKind::Extraction, true, &plan.rules());
        let read = plan.inputs.iter().chain(&outputs).map(Consumed::from);
        let evaluation = Occurrence::begin(&self.pipeline.project, &plan.step.name, contract, read);
        let batch = self.workspace.blobs().batch()?;
        let (mut account, inputs) = match self.evaluate(plan, recorded, &mut outputs, &batch) {
            Ok(evaluated) => evaluated,
            Err(error) if error.code().blames_data() => {
                let details = json!({ "evaluates": recorded.row.id, "error": error.message() });
                self.workspace
                    .ledger()
                    .write(|tx| evaluation.record(tx, TerminalStatus::Failed, &[], &details))?;
                return Err(error);
            }
            Err(error) => return Err(error),
        };
        for file in &outputs {
            batch.resembles(capture::kin::replaced(
                self.known.file_named(&file.name),
                &file.parts,
            ));
        }
        let earlier = self
            .known
            .runs
            .iter()
            .filter(|run| run.step == plan.step.name);
        let tables = earlier
            .flat_map(Run::blobs)
            .filter(|it| it.kind == BlobKind::Members);
        batch.resembles(tables.map(|blob| blob.digest));
        batch.commit()?;
        account.evaluation = Some(evaluation.id);
        let tombstones = self.workspace.tombstones()?;
        self.workspace.ledger().write(|tx| {
            evaluation.record(
                tx,
                TerminalStatus::Succeeded,
                &[],
                &json!({ "evaluates": recorded.row.id, "faults": account.faults }),
            )?;
            outputs.iter().try_for_each(|file| record_file(tx, file))?;
            // A run that was given nothing withdrawn may make the very bytes that one did that was.
            let made = outputs
                .iter()
                .flat_map(File::blobs)
                .chain(recorded.details.blobs());
            let made = made.chain(plan.recipe.blobs()).map(|blob| blob.digest);
            let revived: Vec<_> = made.filter(|blob| tombstones.has(*blob)).collect();
            if !revived.is_empty() {
                tx.delete(Select::all().any_of(Tombstone::BLOB, revived))?;
            }
            cited_assertions(&account).try_for_each(|id| self.assertions.record(tx, id))?;
            record_account(tx, evaluation.id, &account, &plan.inputs)
        })?;
        let run = Run {
            id: recorded.row.id,
            step: plan.step.name.clone(),
            kind: recorded.row.kind,
            status: recorded.row.status,
            executor: recorded.row.executor,
            reuses: recorded.row.reuses_id,
            sandbox: recorded.row.sandbox,
            deterministic: plan.contract.deterministic,
            inputs,
            outputs: outputs.iter().map(|file| file.id).collect(),
            seal: Some(RunSeal {
                contract: recorded.row.contract_id,
                recipe: Some(plan.recipe.id(plan.step.kind)),
                environment: Contract::load(self.workspace, recorded.row.contract_id)?
                    .environment()?,
                execution: plan.execution(),
                rules: plan.rules_digest(),
                input_root: recorded.row.input_root,
                output_root: recorded.row.output_root,
                code: plan.recipe.code.values().map(|code| code.sha256).collect(),
                reports: recorded.details.reports.values().copied().collect(),
            }),
            account,
        };
        Ok(Selected { run, outputs })
    }

    fn evaluate(
        &self,
        plan: &Plan<'_>,
        recorded: &RecordedRun,
        outputs: &mut [File],
        batch: &Batch<'_>,
    ) -> Result<(Account, Vec<RunInput>)> {
        let evidence = self.workspace.evidence();
        let store = |blob: &[u8]| -> Result<Digest> { Ok(batch.put_bytes(blob)?.digest) };
        let mut made_outputs = Vec::new();
        for file in outputs {
            capture::index(file, self.known, &evidence, batch)?;
            made_outputs.push(menba_lineage::Output {
                dataset: Arc::new(evidence.open(file)?),
                file,
            });
        }
        let (mut read, mut inputs) = (Vec::new(), Vec::new());
        for file in &plan.inputs {
            let withheld = plan.withheld_from(file);
            let withdrawn = withheld
                .map(|withheld| withheld.by_withdrawal.clone())
                .unwrap_or_default();
            read.push(menba_lineage::Input {
                file,
                dataset: Arc::new(evidence.open(file)?),
                withdrawn,
            });
            let withheld = withheld
                .map(|withheld| menba_lineage::store_set(&store, &withheld.rows))
                .transpose()?;
            inputs.push(RunInput {
                file: file.id,
                withheld,
            });
        }
        let report = |(name, blob): (&String, &Digest)| {
            Ok(menba_lineage::Report {
                name: name.clone(),
                bytes: self.workspace.blobs().open(*blob)?,
            })
        };
        let evaluate = match plan.step.action {
            Action::Run(_) => menba_lineage::evaluate,
            Action::Curate { .. } => menba_curation::account,
        };
        let found = self.experiment(plan, recorded, &read, &made_outputs)?;
        let evaluation = evaluate(&menba_lineage::Job {
            found: &found,
            step: plan.step,
            inputs: &read,
            outputs: &made_outputs,
            reports: &recorded
                .details
                .reports
                .iter()
                .map(report)
                .collect::<Result<Vec<_>>>()?,
            assertion: &|name| Ok(self.assertions.named(name).map(|assertion| assertion.id)),
            store: &store,
            memo: Some(&ValuesMemo::new(self.workspace, !self.options.force)),
        })?;
        for warning in &evaluation.warnings {
            self.observer.event(Event::Warning {
                message: &warning.message,
                hint: Some(&warning.hint),
            });
        }
        Ok((evaluation.account, inputs))
    }
}

/// In the order of their artifacts, which the run's output root covers.
fn output_files(
    plan: &Plan<'_>,
    recorded: &RecordedRun,
    evidence: &LedgerEvidence,
) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (id, artifact) in &recorded.artifacts {
        for output in plan
            .step
            .outputs
            .values()
            .filter(|output| output.file.path == artifact.path)
        {
            let origin = OutputOrigin {
                run: recorded.row.id,
                entity: output.entity.clone(),
                editorial: output.editorial.clone(),
            };
            let profile = artifact.reading(&output.file, |part| evidence.bytes(part, true))?;
            files.push(artifact.file(*id, &output.file.name, profile, Origin::Output(origin)));
        }
    }
    Ok(files)
}

pub fn cited_assertions(account: &Account) -> impl Iterator<Item = AssertionId> {
    let exclusions = account
        .partitions
        .iter()
        .flat_map(|partition| &partition.excluded);
    account
        .supports
        .iter()
        .map(|support| support.assertion)
        .chain(exclusions.filter_map(|exclusion| exclusion.assertion))
}

fn record_account(tx: &mut Tx<'_>, run: RunId, account: &Account, inputs: &[File]) -> Result<()> {
    let coverage = |file: FileId| (EndpointKind::CoverageBinding, file.into());
    let set =
        |tx: &mut Tx<'_>, members: &Members| record_members(tx, MemberKind::RecordSet, members);
    let table = |tx: &mut Tx<'_>, members: Option<&Members>| {
        members
            .map(|members| record_members(tx, MemberKind::LineagePair, members))
            .transpose()
    };
    for link in account
        .links
        .iter()
        .filter(|link| link.basis != Basis::None)
    {
        let edges = table(tx, link.edges.as_ref())?;
        Edge {
            role: link.role,
            from: coverage(link.input),
            to: coverage(link.output),
            run: Some(run),
            coverage: edges,
        }
        .record(tx, &json!({ "basis": link.basis, "copies": link.copies }))?;
    }
    for support in &account.supports {
        let (from, rows) = (
            (EndpointKind::Assertion, support.assertion.into()),
            Some(set(tx, &support.rows)?),
        );
        Edge {
            role: Role::DirectSource,
            from,
            to: coverage(support.output),
            run: Some(run),
            coverage: rows,
        }
        .record(tx, &json!({}))?;
    }
    for partition in &account.partitions {
        let id = Id::derived("menba-intake-partition-v1", &(run, partition.input));
        let universe = inputs
            .iter()
            .find(|file| file.id == partition.input)
            .expect("a partition is of an input");
        tx.insert(&IntakePartition {
            id,
            run_id: run,
            universe_id: universe.id.into(),
            universe_count: universe.records.into(),
            included_count: partition.included.count,
            excluded_count: partition
                .excluded
                .iter()
                .map(|exclusion| exclusion.rows.count)
                .sum(),
            disposition_count: partition.excluded.len() as u64 + 1,
        })?;
        for (ordinal, exclusion) in (0..).zip(
            [None]
                .into_iter()
                .chain(partition.excluded.iter().map(Some)),
        ) {
            let row = IntakeDisposition {
                id: Id::derived("menba-intake-disposition-v1", &(id, ordinal)),
                partition_id: id,
                ordinal,
                disposition: if exclusion.is_some() {
                    Disposition::Excluded
                } else {
                    Disposition::Included
                },
                reason: exclusion.map(|exclusion| exclusion.reason),
                coverage_id: set(
                    tx,
                    exclusion.map_or(&partition.included, |exclusion| &exclusion.rows),
                )?,
                representatives_id: table(
                    tx,
                    exclusion
                        .and_then(|exclusion| exclusion.of.as_ref())
                        .map(|of| &of.edges),
                )?,
                details: canonical::to_string(
                    &json!({ "note": exclusion.and_then(|exclusion| exclusion.note.as_ref()) }),
                ),
            };
            tx.insert(&row)?;
            if let Some(assertion) = exclusion.and_then(|exclusion| exclusion.assertion) {
                let (from, to) = (
                    (EndpointKind::Assertion, assertion.into()),
                    (EndpointKind::IntakeDisposition, row.id),
                );
                Edge {
                    role: Role::ExclusionBasis,
                    from,
                    to,
                    run: Some(run),
                    coverage: None,
                }
                .record(tx, &json!({}))?;
            }
        }
    }
    Ok(())
}
