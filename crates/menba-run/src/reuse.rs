//! Remembers executions, so that the same work is done once.

use menba_model::Result;
use menba_model::rows::CacheEntry;
use menba_model::vocabulary::{ExecutorClass, TerminalStatus};
use menba_store::Select;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::{RecordedRun, RunDetails, record_run};
use menba_workspace::history::recording::Occurrence;

use crate::recipe::Plan;
use crate::runner::Runner;

const CACHE: &str = "execution";

impl Runner<'_> {
    /// Takes over an earlier execution of a deterministic step on the same bytes, by anyone.
    pub(crate) fn reuse(&self, plan: &Plan<'_>) -> Result<Option<RecordedRun>> {
        let cached = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, plan.execution());
        let Some(real) = self
            .workspace
            .ledger()
            .first(cached)?
            .and_then(|entry| entry.run_id)
        else {
            return Ok(None);
        };
        let real = RecordedRun::load(self.workspace, real)?;
        if !real.is_stored(self.workspace)? {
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
        self.workspace
            .ledger()
            .write(|tx| record_run(tx, &run, TerminalStatus::Succeeded, &outputs, &real.details))?;
        RecordedRun::load(self.workspace, run.id).map(Some)
    }

    /// Records an execution whose blobs are stored, so that it can be reused.
    pub(crate) fn succeed(
        &self,
        plan: &Plan<'_>,
        run: &Occurrence,
        outputs: &[Artifact],
        details: &RunDetails,
    ) -> Result<RecordedRun> {
        self.workspace.ledger().write(|tx| {
            record_run(tx, run, TerminalStatus::Succeeded, outputs, details)?;
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key: plan.execution(),
                run_id: Some(run.id),
                value: "null".into(),
            })
        })?;
        RecordedRun::load(self.workspace, run.id)
    }
}
