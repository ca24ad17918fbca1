//! Evaluates a step's `from` and `excluded` rules on the exact bytes of one run.
//!
//! The reports are parsed first, since they decide which fields are needed. Then each file is
//! scanned once, and everything else works on the values in memory. Rows are always those of the
//! original files; only [`StepFile`] knows how the step, given no withdrawn records, numbered them.

mod column;
mod decimal;
mod duplicates;
mod file;
mod filter;
mod index;
mod intake;
mod join;
mod links;
mod outcome;
mod report;
mod suggest;
#[cfg(test)]
mod tests;
mod values;

use std::sync::Arc;

use menba_closure::graph::{Account, File, Members};
use menba_model::{Digest, Error, Id, Result};
use menba_records::{Bytes, Dataset, LineageTable, RecordSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::file::StepFile;
use self::outcome::Outcome;
use self::report::Reported;
use self::values::{Needs, Values};
use crate::pipeline::Step;

/// Changes whenever the same rules could give another account of the same bytes.
pub(crate) const VERSION: &str = "menba-rules-v1";

/// Puts a blob in the ledger.
pub(crate) type Store<'a> = &'a dyn Fn(&[u8]) -> Result<Digest>;

/// One run of a step. Files are found by name.
pub(crate) struct Job<'a> {
    pub step: &'a Step,
    pub inputs: &'a [Input<'a>],
    pub outputs: &'a [Output<'a>],
    pub reports: &'a [Report],
    /// The assertion of that name, if there is one.
    pub assertion: &'a dyn Fn(&str) -> Result<Option<Id>>,
    pub store: Store<'a>,
}

pub(crate) struct Input<'a> {
    pub file: &'a File,
    /// The original, with its withdrawn records.
    pub dataset: Arc<Dataset>,
    /// Each withdrawal's assertion, and the rows that it kept from the step.
    pub withdrawn: Vec<(Id, RecordSet)>,
}

pub(crate) struct Output<'a> {
    pub file: &'a File,
    pub dataset: Arc<Dataset>,
}

/// A file that the step left in `$MENBA_LINEAGE`.
pub(crate) struct Report {
    /// Its path in that folder.
    pub name: String,
    pub bytes: Bytes,
}

#[derive(Debug)]
pub(crate) struct Evaluation {
    pub account: Account,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Warning {
    pub message: String,
    /// May hold several lines of YAML.
    pub hint: String,
}

/// What the rules are judged on. Files go by their place in `files`: inputs, then outputs.
struct Facts<'a> {
    step: &'a Step,
    files: &'a [StepFile<'a>],
    values: Vec<Values>,
    reported: Reported,
}

/// A broken rule is part of the answer. An error is a file or a report that cannot be read.
pub(crate) fn evaluate(job: &Job<'_>) -> Result<Evaluation> {
    let step = job.step;
    let files = step_files(job)?;
    let mut needs = Needs::of_rules(step);
    let report = report::read(job, &files)?;
    report.add_needs(&mut needs);
    let values: Vec<_> = (&files, needs)
        .into_par_iter()
        .map(|(file, needs)| Values::load(file, needs))
        .collect();
    let values = values.into_iter().collect::<Result<Vec<_>>>()?;
    let facts = Facts {
        step,
        files: &files,
        reported: report.resolve(&values)?,
        values,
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

fn step_files<'a>(job: &Job<'a>) -> Result<Vec<StepFile<'a>>> {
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

pub(crate) fn store_set(store: Store<'_>, rows: &RecordSet) -> Result<Members> {
    Ok(Members {
        count: rows.count(),
        root: rows.root(),
        blob: Some(store(&rows.to_blob())?),
    })
}

pub(crate) fn store_table(store: Store<'_>, table: &LineageTable) -> Result<Members> {
    let blob = table.to_blob()?;
    let mut root = None;
    let stored = rayon::in_place_scope(|scope| {
        scope.spawn(|_| root = Some(table.root()));
        store(&blob)
    });
    Ok(Members {
        count: table.count(),
        root: root.expect("a scope waits for its tasks")?,
        blob: Some(stored?),
    })
}
