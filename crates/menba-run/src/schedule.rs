//! Runs each step once its inputs are there, independent ones in parallel.

use std::collections::HashMap;
use std::sync::mpsc;

use menba_closure::graph::Graph;
use menba_model::Result;
use menba_pipeline::Step;
use menba_workspace::Event;

use crate::report::{RunReport, Selected, StepReport};
use crate::runner::Runner;

impl Runner<'_> {
    /// Adds the run of each step that succeeds to `current`.
    pub(crate) fn run_steps(&self, steps: &[&Step], current: &mut Graph) -> Result<RunReport> {
        let jobs = self.options.jobs();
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
