//! The records that curation treats differently in two releases.

use menba_closure::graph::Run;
use menba_model::Result;
use menba_model::vocabulary::RunKind;

use crate::query::View;
use crate::query::diff::step::{StepDiff, carry_over};
use crate::query::walk::Reached;

/// The records of `view` that rest on a decision as they do not in `other`, or that `other` retires.
pub(super) fn rows(view: &View, other: &View, steps: &[StepDiff]) -> Result<Reached> {
    // A bundle does not say which curation release a step applied.
    let differs = |run: &&Run| {
        run.kind == RunKind::Curation
            && (run.seal.is_none() || steps.iter().any(|step| step.step == run.step))
    };
    let theirs = || other.graph().runs.iter().filter(differs);
    let mut seeds = Reached::new();
    for run in view.graph().runs.iter().filter(differs) {
        for support in &run.account.supports {
            let mut rows = (*view.evidence().set(&support.rows)?).clone();
            let twins = theirs().flat_map(|run| &run.account.supports);
            let mut same = Reached::new();
            for twin in twins
                .filter(|it| (it.assertion, &it.fields) == (support.assertion, &support.fields))
            {
                let rows = other.evidence().set(&twin.rows)?;
                carry_over(view, other, twin.output, &rows, &mut same)?;
            }
            rows -= &same.remove(&support.output).unwrap_or_default();
            *seeds.entry(support.output).or_default() |= &rows;
        }
    }
    for run in theirs() {
        let outputs = run.outputs.iter().filter_map(|id| other.graph().file(*id));
        for partition in &run.account.partitions {
            let input = other.file_by_id(partition.input)?;
            // Before the step was there, its input may have had its output's name.
            let ours = view.counterpart(input);
            let Some(ours) = ours.or_else(|| outputs.clone().find_map(|it| view.counterpart(it)))
            else {
                continue;
            };
            for exclusion in &partition.excluded {
                let assertion = exclusion
                    .assertion
                    .and_then(|id| other.graph().assertion(id));
                if assertion.is_some_and(|it| {
                    it.kind == menba_workspace::history::decisions::ASSERTION_KIND
                }) {
                    let rows = other.evidence().set(&exclusion.rows)?;
                    let rows = view.same_rows(ours, other, input, &rows)?;
                    *seeds.entry(ours.id).or_default() |= &rows.unwrap_or_default();
                }
            }
        }
    }
    Ok(seeds)
}
