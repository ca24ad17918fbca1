//! Carries out a step, and records the run with what it left.

use std::path::Path;
use std::time::SystemTime;

use menba_model::vocabulary::{ExecutorClass, TerminalStatus};
use menba_model::{Error, Result};
use menba_pipeline::{Action, SandboxMode};
use menba_records::path_from_text;
use menba_store::Batch;
use menba_workspace::capture::{JustHashed, kin};
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::{RecordedRun, RunDetails, record_run};
use menba_workspace::history::recording::Occurrence;
use menba_workspace::listing::Listed;
use serde_json::json;

use crate::action::Task;
use crate::interrupted::Marker;
use crate::recipe::{Plan, has_several_commands};
use crate::report::Failure;
use crate::runner::Runner;
use crate::schemas::Schemas;
use crate::scratch::Scratch;

impl Runner<'_> {
    pub(crate) fn execute(&self, plan: &Plan<'_>) -> Result<Result<RecordedRun, Failure>> {
        let (workspace, name) = (self.workspace, &plan.step.name);
        let (executor, phase) = match plan.recipe.action {
            Action::Run(_) => (ExecutorClass::Command, "running"),
            Action::Curate { .. } => {
                let project = &self.pipeline.project;
                menba_curation::binding_of(workspace, project, plan.step, &plan.inputs[0])?;
                (ExecutorClass::Builtin, "applying corrections")
            }
        };
        let execution = match &plan.recipe.action {
            Action::Run(execution) => Some(execution),
            Action::Curate { .. } => None,
        };
        self.observer.phase(name, "preparing");
        let withheld = plan.withheld.iter().map(|it| (&it.file, &it.rows));
        let task = Task {
            step: name,
            recipe: &plan.recipe,
            inputs: &plan.inputs,
            withheld: &Vec::from_iter(withheld),
            hidden: &self.pipeline.data_paths(workspace.root()),
        };
        let hashed = &self.capture.hashed;
        let mut scratch = task.lay_out(workspace, hashed)?;
        // A step that leaves the sandbox may need `sudo` or a debugger, which a watched one cannot use.
        scratch.watch = execution.is_some_and(|it| it.sandbox != SandboxMode::Off);
        let mut run = Occurrence {
            executor,
            ..self.begin(plan)
        };
        let marker = Marker::set(workspace, &run)?;
        self.observer.phase(name, phase);
        let batch = workspace.blobs().batch()?;
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let started = SystemTime::now();
        let performed = task.perform(workspace, &scratch, &store, self.observer);
        let performed = performed.inspect_err(|_| marker.clear())?;
        run.sandbox = performed.sandbox;

        self.observer.phase(name, "recording");
        let has_ended = !matches!(performed.failure, Some((TerminalStatus::Interrupted, _)));
        let footprint = execution.filter(|_| has_ended).map(|execution| {
            self.environments
                .survey(execution, performed.used.as_ref(), started)
        });
        if let Some(footprint) = &footprint {
            run.contract.definition["environment"] = json!(footprint.environment());
        }
        let collected = match performed.failure {
            Some((TerminalStatus::Failed, error))
                if performed.output.is_empty() && execution.is_some_and(has_several_commands) =>
            {
                let hint = "`run` stops at its first failed command, also in a pipe; write `|| true` after one that may fail";
                Err((TerminalStatus::Failed, error.with_hint(hint)))
            }
            Some(failure) => Err(failure),
            None => match collect(&scratch, plan, &batch, hashed) {
                Err(error) if error.code().blames_data() => Err((TerminalStatus::Failed, error)),
                collected => Ok(collected?),
            },
        };
        let recorded = match collected {
            Ok((outputs, mut details)) => {
                batch.resembles(kin::chunked(plan.inputs.iter().flat_map(|it| &it.parts)));
                for output in &outputs {
                    let mut declared = plan.step.outputs.values().map(|it| &it.file);
                    let declared = declared.find(|it| it.path == output.path);
                    let earlier = declared.and_then(|it| self.known.file_named(&it.name));
                    batch.resembles(kin::replaced(earlier, &output.parts));
                }
                batch.commit()?;
                details.varied = self.varied(plan, &outputs)?;
                let schemas = Schemas::of(workspace, plan.step, &plan.inputs, &outputs)?;
                run.contract.definition["schemas"] = json!(schemas);
                Ok(self.succeed(plan, &run, &outputs, &details, footprint.as_ref())?)
            }
            Err((status, error)) => Err(self.fail(&run, status, error, performed.output)?),
        };
        marker.clear();
        Ok(recorded)
    }

    /// Records a run that did not succeed.
    pub(crate) fn fail(
        &self,
        run: &Occurrence,
        status: TerminalStatus,
        error: Error,
        output: String,
    ) -> Result<Failure> {
        let details = RunDetails {
            error: Some(error.message().into()),
            ..RunDetails::default()
        };
        (self.workspace.ledger()).write(|tx| record_run(tx, run, status, &[], &details))?;
        Ok(Failure {
            run: run.id,
            sandbox: run.sandbox,
            error,
            output,
        })
    }
}

fn collect(
    scratch: &Scratch<'_>,
    plan: &Plan<'_>,
    batch: &Batch<'_>,
    hashed: &JustHashed,
) -> Result<(Vec<Artifact>, RunDetails)> {
    let take = |folder: &Path, file: &Listed| {
        let path = folder.join(path_from_text(&file.path));
        Ok(hashed.note(batch.adopt_file(&path)?))
    };
    let mut outputs = Vec::new();
    for (path, shape) in &plan.recipe.outputs {
        let files = scratch.output(path, *shape)?;
        let mut output = Artifact::of(path, *shape, &files, |file| take(&scratch.work(), file))?;
        for (part, file) in output.parts.iter_mut().zip(&files) {
            part.executable = file.is_executable();
        }
        outputs.push(output);
    }
    let mut details = RunDetails::default();
    for report in scratch.reports()? {
        details
            .reports
            .insert(report.path.clone(), take(&scratch.lineage(), &report)?);
    }
    details.withheld = plan.store_withheld(batch)?;
    Ok((outputs, details))
}
