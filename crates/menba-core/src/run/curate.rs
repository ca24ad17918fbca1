//! Carries out a `curate` step, and records its run.

use menba_closure::graph::File;
use menba_model::vocabulary::TerminalStatus;
use menba_model::{ErrorKind, IoContext, Result};
use menba_records::RecordSet;

use super::Runner;
use super::made::{Details, Failure, Made, record};
use super::recipe::Plan;
use super::scratch::PREFIX;
use crate::capture::Artifact;
use crate::curation::step::{self, Outcome};
use crate::rules;

impl Runner<'_> {
    pub(super) fn curate(&self, plan: &Plan<'_>) -> Result<Result<Made, Failure>> {
        let (project, path) = (self.project, &plan.step.outputs[0].file.path);
        let binding =
            step::binding_of(project, &self.pipeline.project, plan.step, &plan.inputs[0])?;
        self.observer.phase(&plan.step.name, "applying corrections");
        let run = self.begin(plan);
        let withheld = |file| plan.withheld_from(file).map(|it| it.rows.clone());
        let inputs = plan
            .inputs
            .iter()
            .map(|file| (file, withheld(file).unwrap_or_default()));
        let inputs: Vec<(&File, RecordSet)> = inputs.collect();
        let parent = project.scratch_folder()?;
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(&parent);
        let folder = folder.cannot("write to", &parent)?;
        let (written, batch) = (folder.path().join("output"), project.blobs().batch()?);
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let outcome = match step::execute(project, binding, &inputs, &written, &store) {
            Err(error) if error.kind() == ErrorKind::Input => {
                Outcome::Conflicts(error, String::new())
            }
            outcome => outcome?,
        };
        let mut details = Details::default();
        let report = match outcome {
            Outcome::Written(report) => report,
            Outcome::Conflicts(error, output) => {
                details.error = Some(error.message().into());
                let failed = TerminalStatus::Failed;
                project
                    .ledger()
                    .write(|tx| record(tx, &run, failed, &[], &details))?;
                let (run, sandbox) = (run.id, None);
                return Ok(Err(Failure {
                    run,
                    sandbox,
                    error,
                    output,
                }));
            }
        };
        details.reports.insert("curation".into(), store(&report)?);
        for withheld in &plan.withheld {
            let rows = rules::store_set(&store, &withheld.rows)?;
            details.withheld.push((withheld.file.clone(), rows));
        }
        let stored = batch.adopt_file(&written)?;
        batch.commit()?;
        let output = Artifact::stored(path, stored);
        self.succeed(plan, &run, &[output], &details).map(Ok)
    }
}
