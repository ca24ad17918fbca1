//! `run`: captures sources and brings steps up to date, independent ones in parallel.

mod account;
mod curate;
mod foreign;
mod interrupted;
mod made;
mod place;
mod recipe;
mod report;
mod scratch;
mod selection;
mod step;

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::mpsc;

use menba_closure::graph::{File, Graph, Run};
use menba_model::{Error, Result};

pub(crate) use made::Made;
pub(crate) use place::Difference;
pub(crate) use recipe::{Plan, Recipe};
pub use report::{OutputReport, RunReport, StepReport, StepStatus};
pub(crate) use scratch::Scratch;
pub(crate) use step::{assertions_stand, selected_run};

use self::foreign::EarlierOutputs;
use crate::Project;
use crate::assertions::Assertions;
use crate::capture::{self, Capture, Digests};
use crate::pipeline::{Pipeline, Provider, Source, Step};
use crate::progress::{Event, Observer};
use crate::withdraw::Withdrawals;

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RunOptions {
    /// These steps and those that they depend on. Empty is all.
    pub steps: Vec<String>,
    /// Trust nothing that is remembered: capture and execute everything again.
    pub force: bool,
    /// Download again the files that have a `fetch` and are there already.
    pub fetch: bool,
    /// How many steps may run at once. Default: the number of cores, and at least two.
    pub jobs: Option<NonZeroUsize>,
}

struct Runner<'a> {
    project: &'a Project,
    pipeline: &'a Pipeline,
    options: &'a RunOptions,
    observer: &'a dyn Observer,
    /// The previous selection, or nothing under `force`.
    known: &'a Graph,
    earlier: EarlierOutputs<'a>,
    digests: &'a Digests,
    capture: Capture<'a>,
    assertions: Assertions,
    withdrawals: Withdrawals,
}

/// A step's run and its output files.
struct Selected {
    run: Run,
    outputs: Vec<File>,
}

impl Project {
    /// Captures the sources and runs what is stale. A second call in the same folder waits.
    ///
    /// A command that fails is in the report. A malformed output or lineage report is an error; the
    /// steps that it does not touch are still run and kept.
    pub fn run(&self, options: &RunOptions, observer: &dyn Observer) -> Result<RunReport> {
        let _lock = self.lock(observer)?;
        let _pin = self.pin()?;
        let pipeline = self.pipeline_with_imports()?;
        pipeline.check_real_places(self.root())?;
        let steps = with_upstream(&pipeline, &options.steps)?;
        let withdrawals = Withdrawals::load(self, &pipeline.project, Some(&pipeline))?;
        for warning in pipeline
            .warnings
            .iter()
            .cloned()
            .chain(withdrawals.warnings(&pipeline))
        {
            observer.warn(&warning);
        }
        interrupted::recover(self)?;
        let previous = match self.last_selection() {
            // Under `force`, a damaged selection is simply replaced.
            Err(_) if options.force => None,
            stored => stored?,
        };
        let previous = previous
            .filter(|graph| graph.project == pipeline.project)
            .unwrap_or_default();
        let earlier = EarlierOutputs::of(&previous);
        for step in &steps {
            earlier.refuse_repositories(self.root(), step)?;
        }
        let nothing = Graph::default();
        let (known, digests) = if options.force {
            (&nothing, Digests::empty(self.root()))
        } else {
            (&previous, Digests::load(self.root()))
        };
        let runner = Runner {
            project: self,
            pipeline: &pipeline,
            options,
            observer,
            known,
            earlier,
            digests: &digests,
            capture: Capture::new(self, known, &digests, observer),
            assertions: Assertions::load(self, &pipeline)?,
            withdrawals,
        };
        let mut current = runner.capture_sources(&steps)?;
        let report = runner.run_steps(&steps, &mut current);
        let selection = runner.selection(current, &previous);
        if selection != previous || options.force {
            self.select(&selection)?;
        }
        digests.save()?;
        report
    }
}

/// The named steps and all that they depend on, in dependency order. No names mean every step.
pub(crate) fn with_upstream<'a>(pipeline: &'a Pipeline, names: &[String]) -> Result<Vec<&'a Step>> {
    if let Some(unknown) = names
        .iter()
        .find(|name| !pipeline.steps.contains_key(*name))
    {
        let known: Vec<&str> = pipeline.steps.keys().map(String::as_str).collect();
        return Err(
            Error::not_found(format!("menba.yaml has no step `{unknown}`"))
                .with_hint(format!("its steps are: {}", known.join(", "))),
        );
    }
    let mut wanted: HashSet<&String> = names.iter().collect();
    for step in pipeline.steps.values().rev() {
        if wanted.contains(&step.name) {
            wanted.extend(&step.upstream);
        }
    }
    Ok(pipeline
        .steps
        .values()
        .filter(|step| names.is_empty() || wanted.contains(&step.name))
        .collect())
}

pub(crate) fn reads_source(steps: &[&Step], source: &Source) -> bool {
    let mut inputs = steps.iter().flat_map(|step| &step.inputs);
    inputs.any(|input| matches!(&input.provider, Provider::Source(name) if *name == source.name))
}

impl Runner<'_> {
    fn capture_sources(&self, steps: &[&Step]) -> Result<Graph> {
        let name = &self.pipeline.project;
        let is_needed =
            |source: &&Source| self.options.steps.is_empty() || reads_source(steps, source);
        let sources: Vec<&Source> = self.pipeline.sources.values().filter(is_needed).collect();
        self.observer.event(Event::Planned {
            tasks: sources.len() + steps.len(),
        });
        let mut current = Graph {
            project: name.clone(),
            ..Graph::default()
        };
        for source in sources {
            capture::acquire(
                self.project,
                name,
                source,
                self.options.fetch,
                self.observer,
            )?;
            for release in self.capture.source(name, source)? {
                current.sources.push(release.node);
                current.files.extend(release.files);
            }
            self.observer.event(Event::Finished { task: &source.name });
        }
        Ok(current)
    }

    /// Adds the run of each step that succeeds to `current`.
    fn run_steps(&self, steps: &[&Step], current: &mut Graph) -> Result<RunReport> {
        let cores = std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
        let jobs = self.options.jobs.map_or(cores, NonZeroUsize::get);
        let mut waiting = steps.to_vec();
        let mut reports = HashMap::new();
        let mut done: HashMap<&str, Selected> = HashMap::new();
        let mut first_error = None;
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let mut running = 0;
            loop {
                let is_ready = |step: &&Step| {
                    step.upstream
                        .iter()
                        .all(|name| done.contains_key(name.as_str()))
                };
                while running < jobs
                    && self.observer.check_cancelled().is_ok()
                    && let Some(ready) = waiting.iter().position(is_ready)
                {
                    let step = waiting.remove(ready);
                    let (inputs, sender) = (inputs_of(step, current, &done), sender.clone());
                    scope.spawn(move || {
                        // A panic must reach the loop below, or it would wait for ever.
                        let advance = std::panic::AssertUnwindSafe(|| self.advance(step, &inputs));
                        sender
                            .send((step, std::panic::catch_unwind(advance)))
                            .is_ok()
                    });
                    running += 1;
                }
                if running == 0 {
                    break;
                }
                let (step, outcome) = receiver.recv().expect("this thread holds a sender");
                running -= 1;
                self.observer.event(Event::Finished { task: &step.name });
                match outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    Ok((report, selected)) => {
                        reports.insert(&step.name, report);
                        done.extend(selected.map(|selected| (step.name.as_str(), selected)));
                    }
                    Err(error) => {
                        _ = first_error
                            .get_or_insert(error.at(format_args!("step `{}`", step.name)))
                    }
                }
            }
        });
        for Selected { run, outputs } in steps
            .iter()
            .filter_map(|step| done.remove(step.name.as_str()))
        {
            current.runs.push(run);
            current.files.extend(outputs);
        }
        let report = |step: &&Step| {
            reports
                .remove(&step.name)
                .unwrap_or_else(|| StepReport::skipped(step))
        };
        first_error.map_or_else(
            || {
                Ok(RunReport {
                    steps: steps.iter().map(report).collect(),
                })
            },
            Err,
        )
    }
}

/// The sources, and the outputs of the steps that this one reads.
fn inputs_of(step: &Step, sources: &Graph, done: &HashMap<&str, Selected>) -> Graph {
    let mut graph = sources.clone();
    graph.files.extend(
        step.upstream
            .iter()
            .flat_map(|name| done[name.as_str()].outputs.clone()),
    );
    graph
}
