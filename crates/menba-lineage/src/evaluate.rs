//! Judges all the rules of one run.

use menba_model::{Error, Result};
use rayon::prelude::*;

use crate::facts::Facts;
use crate::file::StepFile;
use crate::job::{Evaluation, Job};
use crate::outcome::Outcome;
use crate::values::{Needs, Values};
use crate::{intake, links, report};

/// A broken rule is part of the answer. An error is a file or a report that cannot be read.
pub fn evaluate(job: &Job<'_>) -> Result<Evaluation> {
    let step = job.step;
    let files = step_files(job)?;
    let mut needs = Needs::of_rules(step);
    let report = report::read(job, &files)?;
    report.add_needs(&mut needs);
    let memo = job.memo;
    let values: Vec<_> = (&files, needs)
        .into_par_iter()
        .map(|(file, needs)| Values::load(file, needs, memo))
        .collect();
    let values = values.into_iter().collect::<Result<Vec<_>>>()?;
    let facts = Facts {
        step,
        files: &files,
        reported: report.resolve(&values)?,
        values,
        found: job.found,
    };

    let mut outcome = Outcome::new(job.store);
    for (file, values) in files.iter().zip(&facts.values) {
        for field in &values.never_set {
            outcome.warn(
                format!("no record of `{}` has a value in `{field}`", file.name()),
                "check the field's name in the step's rules; letter case counts",
            );
        }
    }
    let cited = links::account_for_outputs(&facts, &mut outcome)?;
    intake::account_for_inputs(&facts, &cited, &mut outcome)?;
    Ok(outcome.finish())
}

pub(crate) fn step_files<'a>(job: &Job<'a>) -> Result<Vec<StepFile<'a>>> {
    let absent = |name: &str| {
        let step = &job.step.name;
        Error::integrity(format!("the run of `{step}` has no file `{name}`"))
    };
    let inputs = job.step.inputs.iter().map(|declared| {
        let name = &declared.name;
        let input = job.inputs.iter().find(|input| input.file.name == *name);
        let input = input.ok_or_else(|| absent(name))?;
        Ok(StepFile::new(input.file, &input.dataset, &input.withdrawn))
    });
    let outputs = job.step.outputs.keys().map(|name| {
        let output = job.outputs.iter().find(|output| output.file.name == *name);
        let output = output.ok_or_else(|| absent(name))?;
        Ok(StepFile::new(output.file, &output.dataset, &[]))
    });
    inputs.chain(outputs).collect()
}
