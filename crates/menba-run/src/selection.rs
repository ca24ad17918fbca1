//! Joins what a `run` brought up to date with what it left as it was.
//!
//! A step that got no new run keeps its earlier one, with the inputs that it really read. So an
//! older occurrence may stand beside the current one: a current file comes first, a current run last.

use std::collections::{HashMap, HashSet};

use menba_closure::graph::{File, Graph, Run};
use menba_model::{AssertionId, FileId, RunId, dependency_order};

use crate::account::cited_assertions;
use crate::runner::Runner;
use crate::step::selected_run;

impl Runner<'_> {
    pub(crate) fn selection(&self, mut graph: Graph, previous: &Graph) -> Graph {
        let left = self
            .pipeline
            .steps
            .keys()
            .filter(|step| selected_run(&graph, step).is_none());
        let left: HashSet<RunId> = left
            .filter_map(|step| selected_run(previous, step))
            .map(|run| run.id)
            .collect();
        let kept = runs_to_keep(&graph, previous, &left);

        let is_uncaptured = |file: &&File| {
            self.pipeline.source_file(&file.name).is_some()
                && file.as_source().is_some()
                && graph.file_named(&file.name).is_none()
        };
        let uncaptured: Vec<&File> = previous.files.iter().filter(is_uncaptured).collect();
        let used = kept.iter().rev().flat_map(|run| {
            run.outputs
                .iter()
                .copied()
                .chain(run.inputs.iter().map(|input| input.file))
        });
        for file in uncaptured
            .into_iter()
            .chain(used.filter_map(|id| previous.file(id)))
        {
            if graph.file(file.id).is_none() {
                let source = file
                    .as_source()
                    .filter(|origin| graph.source(origin.source).is_none());
                graph.sources.extend(
                    source
                        .and_then(|origin| previous.source(origin.source))
                        .cloned(),
                );
                graph.files.push(file.clone());
            }
        }

        let (left, superseded): (Vec<Run>, Vec<Run>) = kept
            .into_iter()
            .cloned()
            .partition(|run| left.contains(&run.id));
        graph.runs = in_dependency_order(
            superseded
                .into_iter()
                .chain(graph.runs)
                .chain(left)
                .collect(),
        );

        let mut cited: Vec<AssertionId> = graph
            .runs
            .iter()
            .flat_map(|run| cited_assertions(&run.account))
            .collect();
        cited.sort_unstable();
        cited.dedup();
        let assertion = |id| {
            self.assertions
                .with_id(id)
                .or(previous.assertion(id))
                .cloned()
                .or_else(|| self.withdrawals.assertion(id))
        };
        graph.assertions = cited.into_iter().filter_map(assertion).collect();
        graph
    }
}

/// The runs that were left, and the earlier runs that they read.
///
/// A run is lost if the outputs that it read are now cut into other records; the next `run` reuses it.
fn runs_to_keep<'a>(current: &Graph, previous: &'a Graph, left: &HashSet<RunId>) -> Vec<&'a Run> {
    let inputs = |run: &'a Run| {
        run.inputs
            .iter()
            .filter_map(|input| previous.file(input.file))
    };
    let mut wanted = left.clone();
    for run in previous.runs.iter().rev() {
        if wanted.contains(&run.id) && current.run(run.id).is_none() {
            wanted.extend(
                inputs(run)
                    .filter_map(File::as_output)
                    .map(|output| output.run),
            );
        }
    }
    let mut made: HashSet<FileId> = current
        .runs
        .iter()
        .flat_map(|run| run.outputs.iter().copied())
        .collect();
    let mut kept = Vec::new();
    for run in previous
        .runs
        .iter()
        .filter(|run| wanted.contains(&run.id) && current.run(run.id).is_none())
    {
        if inputs(run).all(|file| file.as_source().is_some() || made.contains(&file.id)) {
            made.extend(&run.outputs);
            kept.push(run);
        }
    }
    kept
}

/// Keeps the given order, except that a run follows the runs that it read.
fn in_dependency_order(mut waiting: Vec<Run>) -> Vec<Run> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let mut order = dependency_order(waiting.len(), needs(&waiting));
        // No run is dropped: the first one that waits opens a cycle.
        if order.is_empty() {
            order.push(0);
        }
        let mut runs: Vec<Option<Run>> = waiting.into_iter().map(Some).collect();
        ordered.extend(order.into_iter().filter_map(|index| runs[index].take()));
        waiting = runs.into_iter().flatten().collect();
    }
    ordered
}

/// Each run's position, with that of a run that it read or of the one before it of its step.
fn needs(runs: &[Run]) -> Vec<(usize, usize)> {
    let mut makers: HashMap<FileId, Vec<usize>> = HashMap::new();
    for (position, run) in runs.iter().enumerate() {
        for &file in &run.outputs {
            makers.entry(file).or_default().push(position);
        }
    }
    let (mut needs, mut latest) = (Vec::new(), HashMap::new());
    for (position, run) in runs.iter().enumerate() {
        let read = run
            .inputs
            .iter()
            .filter_map(|input| makers.get(&input.file));
        let earlier = read
            .flatten()
            .copied()
            .chain(latest.insert(&run.step, position));
        needs.extend(earlier.map(|earlier| (position, earlier)));
    }
    needs
}
