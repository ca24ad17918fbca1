//! Runs the shards of a step that have not run yet, and records all of them as one run.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};

use menba_closure::graph::Part;
use menba_model::vocabulary::{ExecutorClass, SandboxLevel, TerminalStatus};
use menba_model::{Digest, Result};
use menba_workspace::capture::kin;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::RunDetails;
use menba_workspace::history::recording::Occurrence;
use serde_json::json;

use super::gather::side_by_side;
use super::unit::Unit;
use super::work::{Done, Worker, ticket};
use crate::action::Performed;
use crate::environment::Footprint;
use crate::interrupted::Marker;
use crate::recipe::Plan;
use crate::report::{HandedOut, Shards, StepStatus};
use crate::runner::{Made, Runner};
use crate::schemas::Schemas;

impl Runner<'_> {
    pub(crate) fn execute_shards(&self, plan: &Plan<'_>) -> Result<Made> {
        let withheld = Vec::from_iter(plan.withheld.iter().map(|it| (&it.file, &it.rows)));
        let units = Unit::all(&plan.step.name, &plan.recipe, &plan.inputs, &withheld)?;
        let mut done = self.done_before(&units)?;
        let pending = Vec::from_iter((0..units.len()).filter(|it| done[*it].is_none()));
        if self.options.hand_out && !pending.is_empty() {
            return self.hand_out(pending.iter().map(|it| &units[*it]));
        }
        let mut run = Occurrence {
            executor: ExecutorClass::Command,
            ..self.begin(plan)
        };
        let marker = Marker::set(self.workspace, &run)?;
        let answers = self.run_units(plan, &units, &pending);
        let mut failed = Vec::new();
        for (number, answer) in pending.iter().zip(answers) {
            match answer? {
                Some(Ok(own)) => done[*number] = Some(own),
                Some(Err(performed)) => failed.push((&units[*number].shard, performed)),
                None => {}
            }
        }
        let shards = Shards {
            ran: pending.iter().filter(|it| done[**it].is_some()).count(),
            reused: units.len() - pending.len(),
            failed: failed.iter().map(|it| it.0.clone()).collect(),
        };
        if let Some((shard, performed)) = failed.into_iter().next() {
            run.sandbox = performed.sandbox;
            let (status, error) = performed.failure.expect("it failed");
            let error = match shards.failed.len() - 1 {
                0 => error.at(format_args!("on `{shard}`")),
                more => error.at(format_args!("on {more} more, and first on `{shard}`")),
            };
            let failure = self.fail(&run, status, error, performed.output)?;
            marker.clear();
            return Ok(Made::Failed(failure, Some(shards)));
        }
        self.observer.check_cancelled()?;

        let done = Vec::from_iter(done.into_iter().flatten());
        // The run is as confined as its least confined shard.
        let levels = [SandboxLevel::None, SandboxLevel::Files, SandboxLevel::Full];
        run.sandbox =
            (levels.into_iter()).find(|it| done.iter().any(|own| own.sandbox == Some(*it)));
        let environments = BTreeSet::from_iter(done.iter().map(|it| it.environment));
        let footprints = environments
            .iter()
            .map(|it| self.environments.footprint(*it));
        let footprint = Footprint::union(
            footprints
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten(),
        );
        let (outputs, mut details) = assemble(plan, &units, &done);
        let batch = self.workspace.blobs().batch()?;
        details.withheld = plan.store_withheld(&batch)?;
        batch.commit()?;
        details.varied = self.varied(plan, &outputs)?;
        run.contract.definition["environment"] = json!(footprint.environment());
        let schemas = Schemas::of(self.workspace, plan.step, &plan.inputs, &outputs)?;
        run.contract.definition["schemas"] = json!(schemas);
        let recorded = self.succeed(plan, &run, &outputs, &details, Some(&footprint))?;
        marker.clear();
        Ok(Made::Recorded(
            StepStatus::Ran,
            Box::new(recorded),
            Some(shards),
        ))
    }

    /// For each unit, what it left when it last ran with today's programs and packages.
    fn done_before(&self, units: &[Unit]) -> Result<Vec<Option<Done>>> {
        let keys = Vec::from_iter(units.iter().map(Unit::key));
        let mut known = match self.options.force {
            true => BTreeMap::new(),
            false => Done::recall(self.workspace, &keys)?,
        };
        let mut stands = HashMap::new();
        let mut usable = |(unit, key): (&Unit, &Digest)| {
            let Some(done) = known.remove(key) else {
                return Ok(None);
            };
            let stands = match stands.entry(done.environment) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => {
                    let changes =
                        (self.environments).changes(&unit.recipe.action, done.environment);
                    *unknown.insert(changes?.is_empty())
                }
            };
            Ok((stands && done.is_stored(self.workspace)?).then_some(done))
        };
        units.iter().zip(&keys).map(&mut usable).collect()
    }

    /// A failure stops no other shard. One that an interrupt kept from starting has no answer.
    fn run_units(
        &self,
        plan: &Plan<'_>,
        units: &[Unit],
        pending: &[usize],
    ) -> Vec<Result<Option<Result<Done, Performed>>>> {
        let worker = Worker {
            workspace: self.workspace,
            hashed: &self.capture.hashed,
            environments: self.environments,
            hidden: &self.pipeline.data_paths(self.workspace.root()),
            observer: self.observer,
        };
        let earlier = plan
            .step
            .outputs
            .keys()
            .filter_map(|it| self.known.file_named(it));
        let earlier: HashMap<&String, &Part> =
            (earlier.flat_map(|it| &it.parts).map(|it| (&it.path, it))).collect();
        let started = AtomicUsize::new(0);
        side_by_side(pending, self.options.jobs(), |number| {
            if self.observer.check_cancelled().is_err() {
                return Ok(None);
            }
            let (unit, count) = (&units[*number], started.fetch_add(1, Ordering::Relaxed) + 1);
            let phase = format!("running shard {count} of {}", pending.len());
            self.observer.phase(&plan.step.name, &phase);
            let like = unit
                .recipe
                .outputs
                .keys()
                .filter_map(|it| earlier.get(it).copied());
            let answer = worker.run(unit, kin::chunked(like).collect())?;
            let is_interrupted =
                |it: &Performed| matches!(it.failure, Some((TerminalStatus::Interrupted, _)));
            Ok(Some(answer).filter(|it| !it.as_ref().is_err_and(is_interrupted) || count == 1))
        })
    }

    fn hand_out<'a>(&self, units: impl Iterator<Item = &'a Unit>) -> Result<Made> {
        let batch = self.workspace.blobs().batch()?;
        let tickets = units.map(|unit| {
            Ok(HandedOut {
                shard: unit.shard.clone(),
                ticket: batch.put_bytes(&ticket(unit))?.digest,
            })
        });
        let tickets = tickets.collect::<Result<_>>()?;
        batch.commit().map(|()| Made::HandedOut(tickets))
    }
}

/// A report's folder is the number of its shard, by which its rows are then counted.
fn assemble(plan: &Plan<'_>, units: &[Unit], done: &[Done]) -> (Vec<Artifact>, RunDetails) {
    let (mut made, mut details) = (HashMap::new(), RunDetails::default());
    for (number, (unit, done)) in units.iter().zip(done).enumerate() {
        made.extend(done.parts(unit).map(|part| (part.path.clone(), part)));
        let reports = done.reports.iter();
        (details.reports).extend(reports.map(|(name, blob)| (format!("{number}/{name}"), *blob)));
    }
    let outputs = plan.recipe.outputs.iter().map(|(glob, shape)| {
        let path_for = |unit: &Unit| plan.step.foreach()?.output_of(glob, &unit.shard);
        let paths: BTreeSet<String> = units.iter().filter_map(path_for).collect();
        Artifact {
            path: glob.clone(),
            shape: *shape,
            parts: paths.iter().filter_map(|it| made.remove(it)).collect(),
        }
    });
    (outputs.collect(), details)
}
