//! Brings one step up to date, doing the least work that gets there.

use menba_closure::graph::{Graph, Run};
use menba_model::{ErrorKind, Result};

use super::account::cited_assertions;
use super::made::{Failure, Made};
use super::recipe::{Plan, Recipe};
use super::report::{StepReport, StepStatus};
use super::{Runner, Selected, place};
use crate::assertions::Assertions;
use crate::pipeline::{Action, Step};
use crate::withdraw::Withdrawals;

/// The current run of a step in a selection.
pub(crate) fn selected_run<'a>(graph: &'a Graph, step: &str) -> Option<&'a Run> {
    graph.runs.iter().rfind(|run| run.step == step)
}

/// Whether each assertion that a run cites still stands as it did.
pub(crate) fn assertions_stand(
    run: &Run,
    assertions: &Assertions,
    withdrawals: &Withdrawals,
) -> bool {
    cited_assertions(&run.account)
        .all(|id| assertions.with_id(id).is_some() || withdrawals.assertion(id).is_some())
}

impl Runner<'_> {
    /// `current` holds the step's inputs.
    pub(super) fn advance(
        &self,
        step: &Step,
        current: &Graph,
    ) -> Result<(StepReport, Option<Selected>)> {
        let batch = self.project.blobs().batch()?;
        let recipe = Recipe::of(self.project.root(), step, |file| {
            self.capture.store(file, &batch)
        })?;
        batch.commit()?;
        let plan = Plan::of(
            step,
            recipe,
            current,
            &self.withdrawals,
            &self.project.evidence(),
        )?;

        let same_work = (plan.execution(), self.begin(&plan).input_root());
        let fresh = selected_run(self.known, &step.name).filter(|run| {
            run.seal
                .as_ref()
                .is_some_and(|seal| (seal.execution, seal.input_root) == same_work)
        });
        let (status, made) = match fresh {
            Some(run) => (StepStatus::Fresh, Made::load(self.project, run.id)?),
            None => match self.make(&plan)? {
                Ok(made) => made,
                Err(failure) => return Ok((StepReport::failed(step, failure), None)),
            },
        };

        let artifacts = || made.artifacts.iter().map(|(_, artifact)| artifact);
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
            None => self.account_for(&plan, &made).or_else(|error| {
                if error.kind() == ErrorKind::Input
                    && status != StepStatus::Fresh
                    && !made.artifacts.is_empty()
                {
                    let kept = place::keep_rejected(self.project, artifacts())?;
                    self.observer.warn(&format!(
                        "the outputs of `{}` are not accepted; to look at them, see `{kept}`",
                        step.name
                    ));
                }
                Err(error)
            })?,
        };
        let hashed = &self.capture.hashed;
        let placed = place::place(
            self.project,
            artifacts(),
            &self.earlier,
            self.digests,
            hashed,
            self.observer,
        )?;
        let mut report = StepReport::done(step, status, &selected);
        report.rules_evaluated = accounted.is_none();
        report.restored = placed && status == StepStatus::Fresh;
        Ok((report, Some(selected)))
    }

    fn make(&self, plan: &Plan<'_>) -> Result<Result<(StepStatus, Made), Failure>> {
        if plan.contract.deterministic
            && !self.options.force
            && let Some(made) = self.reuse(plan)?
        {
            return Ok(Ok((StepStatus::Reused, made)));
        }
        match &plan.recipe.action {
            Action::Run(execution) => Ok(self
                .execute(plan, execution)?
                .map(|made| (StepStatus::Ran, made))),
            Action::Curate { .. } => Ok(self.curate(plan)?.map(|made| (StepStatus::Ran, made))),
        }
    }
}
