//! Hands one recorded run to inference.

use std::time::Duration;

use menba_closure::Evidence;
use menba_closure::graph::{Graph, Run, Untested};
use menba_lineage::infer::{Inferred, Lab, infer};
use menba_lineage::trial::{Found, Rerun, Trials};
use menba_lineage::{Input, Job, Output, Report};
use menba_model::{AssertionId, Digest, Error, Result};
use menba_pipeline::{Action, Command, Pipeline, Step};
use menba_workspace::history::assertions::Assertions;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::{Event, Observer, Workspace};

use crate::recorded::recipe_of;
use crate::rerun::Reruns;

const SLOW: Duration = Duration::from_secs(60);
/// Larger files under `code` are lock files and data, and no scripts.
const MOST_CODE: usize = 256 << 10;

struct Sandboxed<'a> {
    step: &'a str,
    reruns: Result<Reruns<'a>, Untested>,
    observer: &'a dyn Observer,
}

impl Sandboxed<'_> {
    /// No run of an experiment has more records than the recorded run had.
    fn estimate(&self, runs: usize) -> Duration {
        let time = |it: &Reruns<'_>| it.recorded_time() * runs.div_ceil(it.at_once()) as u32;
        self.reruns.as_ref().map(time).unwrap_or_default()
    }
}

impl Lab for Sandboxed<'_> {
    fn reruns(&self) -> Result<&dyn Rerun, String> {
        match &self.reruns {
            Ok(reruns) => Ok(reruns),
            Err(why) => Err(why.explain().to_owned()),
        }
    }

    fn find_edges(&self, trials: &Trials<'_>, step: &Step) -> Result<Vec<Found>> {
        match &self.reruns {
            Ok(reruns) => reruns.find_edges(trials, step),
            Err(why) => Ok(crate::experiment::all_failed(step, *why)),
        }
    }

    fn is_slow(&self, runs: usize) -> bool {
        self.estimate(runs) > SLOW
    }

    fn announce(&self, output: &str, input: &str, runs: usize) {
        let time = match self.estimate(runs).as_secs() + 1 {
            seconds @ ..120 => format!("{seconds} s"),
            seconds => format!("{} min", seconds.div_ceil(60)),
        };
        let step = self.step;
        let message = &format!(
            "{step}: no rule fits `{output}` from `{input}`, so an experiment follows: {runs} runs, about {time}"
        );
        self.observer.event(Event::Note { message });
    }

    fn progress(&self, phase: &str) -> Result<()> {
        self.observer.phase(self.step, phase);
        self.observer.check_cancelled()
    }
}

/// What `step` lacks, by its selected `run`, and how many reruns that took.
pub(super) fn study(
    workspace: &Workspace,
    (pipeline, step): (&Pipeline, &Step),
    (graph, run): (&Graph, &Run),
    observer: &dyn Observer,
) -> Result<(Inferred, usize)> {
    let evidence = workspace.evidence();
    let file = |id| {
        let absent = || Error::integrity(format!("the run of `{}` lacks a file", step.name));
        graph.file(id).ok_or_else(absent)
    };
    let mut inputs = Vec::new();
    for input in &run.inputs {
        // Inference asks only which rows are withdrawn, and not by what.
        let withheld = input.withheld.as_ref().map(|rows| evidence.set(rows));
        let withdrawn = withheld
            .transpose()?
            .map(|rows| (AssertionId::fresh(), (*rows).clone()));
        let file = file(input.file)?;
        inputs.push(Input {
            file,
            dataset: evidence.dataset(file)?,
            withdrawn: withdrawn.into_iter().collect(),
        });
    }
    let output = |&id| {
        let file = file(id)?;
        evidence
            .dataset(file)
            .map(|dataset| Output { file, dataset })
    };
    let outputs = run.outputs.iter().map(output).collect::<Result<Vec<_>>>()?;
    let recorded = RecordedRun::load(workspace, run.id)?;
    let report = |(name, blob): (&String, &Digest)| {
        let (name, bytes) = (name.clone(), workspace.blobs().open(*blob)?);
        Ok(Report { name, bytes })
    };
    let reports = recorded.details.reports.iter().map(report);
    let assertions = Assertions::load(workspace, pipeline)?;
    let job = Job {
        memo: None,
        step,
        inputs: &inputs,
        outputs: &outputs,
        reports: &reports.collect::<Result<Vec<_>>>()?,
        found: &[],
        assertion: &|name| Ok(assertions.named(name).map(|assertion| assertion.id)),
        store: &|blob| Ok(Digest::of(blob)),
    };
    let lab = Sandboxed {
        step: &step.name,
        reruns: Reruns::of(workspace, pipeline, graph, run, observer)?,
        observer,
    };
    let inferred = infer(&job, &code_of(workspace, &recorded)?, &lab)?;
    Ok((inferred, lab.reruns.map_or(0, |reruns| reruns.count())))
}

/// The run's command, variables and scripts, as one text.
fn code_of(workspace: &Workspace, recorded: &RecordedRun) -> Result<String> {
    let recipe = recipe_of(workspace, recorded)?;
    let Action::Run(execution) = recipe.action else {
        return Ok(String::new());
    };
    let mut texts = match execution.command {
        Command::Shell(line) => vec![line],
        Command::Argv(words) => words,
    };
    texts.extend(execution.env.into_values());
    let mut room = MOST_CODE;
    for (_, code) in recipe.code.iter().filter(|it| !it.0.contains("lock")) {
        let size = workspace.blobs().open(code.sha256)?.size();
        if let Some(left) = room.checked_sub(size as usize) {
            texts.extend(String::from_utf8(workspace.blobs().read(code.sha256)?));
            room = left;
        }
    }
    Ok(texts.join("\n"))
}
