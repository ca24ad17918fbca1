//! Brings one step up to date, doing the least work that gets there.

use menba_closure::graph::{Graph, Run};
use menba_model::Result;
use menba_pipeline::Step;
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::history::standing::Withdrawals;

use crate::account::cited_assertions;
use crate::place;
use crate::recipe::{Plan, Recipe};
use crate::report::{Selected, StepReport, StepStatus};
use crate::runner::{Made, Runner};

/// The current run of a step in a selection.
pub fn selected_run<'a>(graph: &'a Graph, step: &str) -> Option<&'a Run> {
    graph.runs.iter().rfind(|run| run.step == step)
}

/// Whether each assertion that a run cites still stands as it did.
pub fn assertions_stand(run: &Run, assertions: &Assertions, withdrawals: &Withdrawals) -> bool {
    cited_assertions(&run.account)
        .all(|id| assertions.with_id(id).is_some() || withdrawals.assertion(id).is_some())
}

impl Runner<'_> {
    /// `current` holds the step's inputs.
    pub(crate) fn advance(
        &self,
        step: &Step,
        current: &Graph,
    ) -> Result<(StepReport, Option<Selected>)> {
        let batch = self.workspace.blobs().batch()?;
        let recipe = Recipe::of(self.workspace.root(), step, |file| {
            self.capture.store(file, &batch)
        })?;
        batch.commit()?;
        let plan = Plan::of(
            step,
            recipe,
            current,
            &self.withdrawals,
            &self.workspace.evidence(),
        )?;

        let same_work = (plan.execution(), self.begin(&plan).input_root());
        let fresh = selected_run(self.known, &step.name).filter(|run| {
            run.seal
                .as_ref()
                .is_some_and(|seal| (seal.execution, seal.input_root) == same_work)
        });
        let tombstones = self.workspace.tombstones()?;
        let fresh = fresh.filter(|run| !tombstones.has_any(self.known.blobs_made_by(run)));
        let fresh = match fresh {
            Some(run) if self.has_environment_of(&plan, run.reuses.unwrap_or(run.id))? => Some(run),
            _ => None,
        };
        let (status, recorded, shards) = match fresh {
            Some(run) => (
                StepStatus::Fresh,
                RecordedRun::load(self.workspace, run.id)?,
                None,
            ),
            None => match self.make(&plan)? {
                Made::Recorded(status, recorded, shards) => (status, *recorded, shards),
                Made::Failed(failure, shards) => {
                    let report = StepReport::failed(step, failure);
                    return Ok((StepReport { shards, ..report }, None));
                }
                Made::HandedOut(tickets) => {
                    let mut report = StepReport::skipped(step);
                    (report.status, report.tickets) = (StepStatus::Waiting, tickets);
                    return Ok((report, None));
                }
            },
        };

        let artifacts = || recorded.artifacts.iter().map(|(_, artifact)| artifact);
        let accounted = fresh.filter(|run| {
            plan.has_rules_of(run, self.known)
                && assertions_stand(run, &self.assertions, &self.withdrawals)
        });
        let selected = match accounted {
            Some(run) => {
                let outputs = run
                    .outputs
                    .iter()
                    .filter_map(|id| self.known.file(*id))
                    .cloned()
                    .collect();
                Selected {
                    run: run.clone(),
                    outputs,
                }
            }
            None => self.account_for(&plan, &recorded).or_else(|error| {
                if error.code().blames_data()
                    && status != StepStatus::Fresh
                    && !recorded.artifacts.is_empty()
                {
                    let kept = place::keep_rejected(self.workspace, artifacts())?;
                    self.observer.warn(&format!(
                        "the outputs of `{}` are not accepted; to look at them, see `{kept}`",
                        step.name
                    ));
                }
                Err(error)
            })?,
        };
        let hashed = &self.capture.hashed;
        let superseded = step.outputs.values().filter(|it| it.is_superseded);
        let superseded = Vec::from_iter(superseded.map(|it| &it.file.path));
        let placed = place::place(
            self.workspace,
            artifacts().filter(|artifact| !superseded.contains(&&artifact.path)),
            &self.earlier,
            self.digests,
            hashed,
            self.observer,
        )?;
        let mut report = StepReport::done(step, status, &selected);
        report.shards = shards;
        report.rules_evaluated = accounted.is_none();
        report.restored = placed && status == StepStatus::Fresh;
        Ok((report, Some(selected)))
    }

    fn make(&self, plan: &Plan<'_>) -> Result<Made> {
        if plan.contract.deterministic
            && !self.options.force
            && let Some(recorded) = self.reuse(plan)?
        {
            return Ok(Made::Recorded(StepStatus::Reused, Box::new(recorded), None));
        }
        if plan.recipe.foreach().is_some() {
            return self.execute_shards(plan);
        }
        Ok(match self.execute(plan)? {
            Ok(recorded) => Made::Recorded(StepStatus::Ran, Box::new(recorded), None),
            Err(failure) => Made::Failed(failure, None),
        })
    }
}
