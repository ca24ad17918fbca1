//! Runs a recorded run's command again on some of its records, for a trial or an experiment.
//!
//! A rerun has a scratch folder of its own and a time limit, and records nothing. Unless the step
//! says `trial: on`, it is made only in a sandbox, and can open no socket that leads out of it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph, Run, Untested};
use menba_lineage::trial::{Given, Replica, Rerun};
use menba_model::vocabulary::TerminalStatus;
use menba_model::{Error, IoContext, Result, RunId};
use menba_pipeline::{Action, Pipeline, SandboxMode, Step, TrialMode};
use menba_records::{Dataset, FileBytes, Format, RecordSet, Shard, path_from_text};
use menba_workspace::capture::JustHashed;
use menba_workspace::evidence::LedgerEvidence;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::{Observer, Workspace};

use crate::foreach::{Unit, gather};
use crate::recipe::Recipe;
use crate::recorded::{recipe_of, withheld_in};
use crate::sandbox;
use crate::scratch::Scratch;

const QUICK: Duration = Duration::from_secs(5);
/// A rerun may take so many times as long as the recorded run, and always this long.
const SLOWER: u32 = 5;
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_AT_ONCE: usize = 8;

/// Use it under the project's lock, since a `run` clears scratch folders away.
pub struct Reruns<'a> {
    pub(crate) workspace: &'a Workspace,
    observer: &'a dyn Observer,
    step: String,
    /// The run that really executed the command.
    pub(crate) execution_run: RunId,
    recipe: Recipe,
    is_sealed: bool,
    pub(crate) inputs: Vec<File>,
    pub(crate) outputs: Vec<File>,
    withheld: Vec<(File, RecordSet)>,
    hidden: Vec<PathBuf>,
    recorded_time: Duration,
    evidence: LedgerEvidence,
    hashed: JustHashed,
    count: AtomicUsize,
}

/// Why a step is not to be rerun, if it is not.
pub(crate) fn objection(step: &Step) -> Option<Untested> {
    let Action::Run(execution) = &step.action else {
        return Some(Untested::TrialOff);
    };
    match step.trial {
        TrialMode::Off => Some(Untested::TrialOff),
        _ if !execution.deterministic => Some(Untested::Nondeterministic),
        TrialMode::Confined if execution.sandbox == SandboxMode::Off => Some(Untested::SandboxOff),
        TrialMode::Confined | TrialMode::On => None,
    }
}

impl<'a> Reruns<'a> {
    /// The inner error says why the step may not be rerun.
    pub fn of(
        workspace: &'a Workspace,
        pipeline: &Pipeline,
        graph: &Graph,
        run: &Run,
        observer: &'a dyn Observer,
    ) -> Result<Result<Self, Untested>> {
        let Some(step) = pipeline.steps.get(&run.step) else {
            return Ok(Err(Untested::NotTried));
        };
        let inputs = run.inputs.iter().filter_map(|it| graph.file(it.file));
        let outputs = run.outputs.iter().filter_map(|id| graph.file(*id));
        let files = [inputs.cloned().collect(), outputs.cloned().collect()];
        let recorded = RecordedRun::load(workspace, run.id)?;
        Self::new(workspace, pipeline, step, &recorded, files, observer)
    }

    pub(crate) fn new(
        workspace: &'a Workspace,
        pipeline: &Pipeline,
        step: &Step,
        recorded: &RecordedRun,
        [inputs, outputs]: [Vec<File>; 2],
        observer: &'a dyn Observer,
    ) -> Result<Result<Self, Untested>> {
        if let Some(why) = objection(step) {
            return Ok(Err(why));
        }
        let recipe = recipe_of(workspace, recorded)?;
        let Action::Run(execution) = &recipe.action else {
            return Ok(Err(Untested::NotTried));
        };
        let is_sealed = step.trial != TrialMode::On;
        if is_sealed && !sandbox::can_seal(execution) {
            return Ok(Err(Untested::NoSandbox));
        }
        let execution_run = recorded.row.reuses_id.unwrap_or(recorded.row.id);
        let real = RecordedRun::load(workspace, execution_run)?.row;
        let time = |text: &str| text.parse::<jiff::Timestamp>().ok();
        let times = time(&real.started).zip(time(&real.finished));
        let recorded_time = times.map(|(start, end)| end.duration_since(start).unsigned_abs());
        let recorded_time = recorded_time.unwrap_or_default();

        let evidence = workspace.evidence();
        let hashed = JustHashed::default();
        // Nothing that a rerun writes is kept, so it is not worth hashing its inputs each time.
        let parts = inputs.iter().flat_map(|input| &input.parts);
        parts.for_each(|part| hashed.vouch_for(part.sha256));
        Ok(Ok(Self {
            workspace,
            observer,
            step: step.name.clone(),
            execution_run,
            recipe,
            is_sealed,
            withheld: withheld_in(recorded, &inputs, &evidence)?,
            inputs,
            outputs,
            hidden: pipeline.data_paths(workspace.root()),
            recorded_time,
            evidence,
            hashed,
            count: AtomicUsize::new(0),
        }))
    }

    /// How long the recorded run took.
    pub fn recorded_time(&self) -> Duration {
        self.recorded_time
    }

    /// How many reruns there have been.
    pub fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }

    /// Gives the folder with the outputs.
    fn run(
        &self,
        (recipe, inputs, withheld): (&Recipe, &[File], &[(File, RecordSet)]),
        given: &Given,
    ) -> Result<Result<Scratch<'_>, Untested>> {
        let Action::Run(mut execution) = recipe.action.clone() else {
            return Ok(Err(Untested::NotTried));
        };
        let limit = &mut execution.limits.time_ms;
        let most = (self.recorded_time * SLOWER).max(PATIENCE).as_millis() as u64;
        *limit = Some(limit.map_or(most, |own| own.min(most)));
        let scratch = match self.lay_out((recipe, inputs, withheld), given) {
            // Some files cannot be cut, such as one in an encoding that does not round-trip.
            Err(error) if error.code().blames_data() => return Ok(Err(Untested::StepFailed)),
            scratch => scratch?,
        };
        let (hidden, cancel) = (self.hidden.clone(), self.observer.cancelled());
        let outcome = scratch.execute(&execution, hidden, self.is_sealed, cancel, &|_| {})?;
        self.observer.check_cancelled()?;
        Ok(match outcome.status {
            TerminalStatus::Succeeded => Ok(scratch),
            TerminalStatus::TimedOut => Err(Untested::TimedOut),
            _ => Err(Untested::StepFailed),
        })
    }

    /// Runs only the shards of which a record is given, and at least one.
    fn run_shards(&self, sharded: &String, given: &Given) -> Result<Result<Scratch<'_>, Untested>> {
        let withheld = Vec::from_iter(self.withheld.iter().map(|it| (&it.0, &it.1)));
        let mut units = Unit::all(&self.step, &self.recipe, &self.inputs, &withheld)?;
        if let Some(rows) = given.get(sharded) {
            let mut is_kept = rows.is_empty();
            units.retain(|unit| std::mem::take(&mut is_kept) || !unit.own_rows(rows).is_empty());
        }
        let whole = Scratch::lay_out(self.workspace, &self.hashed, &self.recipe, &[], &[])?;
        let failure = gather(&units, &whole, |unit| {
            let mut given = given.clone();
            if let Some(rows) = given.get_mut(sharded) {
                *rows = unit.own_rows(rows);
            }
            self.run((&unit.recipe, &unit.inputs, &unit.withheld()), &given)
        })?;
        Ok(failure.map_or(Ok(whole), Err))
    }

    fn lay_out(
        &self,
        (recipe, inputs, withheld): (&Recipe, &[File], &[(File, RecordSet)]),
        given: &Given,
    ) -> Result<Scratch<'_>> {
        let mut left_out: Vec<(&File, RecordSet)> = Vec::new();
        for input in inputs {
            let rows = given.get(&input.name);
            left_out.extend(rows.map(|rows| (input, &RecordSet::all(input.records) - rows)));
        }
        for (file, rows) in withheld {
            let table = |file: &File| (file.artifact, file.profile.within.clone());
            if !left_out.iter().any(|(own, _)| table(own) == table(file)) {
                left_out.push((file, rows.clone()));
            }
        }
        // A file that is cut once is written straight from the ledger, with no copy of the whole.
        let cuts = |file: &File| {
            let same = left_out.iter().filter(|it| it.0.artifact == file.artifact);
            same.count()
        };
        let (direct, copied): (Vec<_>, Vec<_>) =
            (left_out.iter().map(|(file, rows)| (*file, rows)))
                .partition(|(file, _)| given.contains_key(&file.name) && cuts(file) == 1);
        let mut inputs = inputs.to_vec();
        inputs.retain(|input| !direct.iter().any(|it| it.0.artifact == input.artifact));
        let (folders, direct): (Vec<_>, Vec<_>) =
            (direct.into_iter()).partition(|(file, _)| file.profile.format == Format::Files);
        for (folder, rows) in folders {
            let (mut folder, mut row) = (folder.clone(), 1..);
            folder
                .parts
                .retain(|_| row.next().is_some_and(|row| !rows.contains(row)));
            inputs.push(folder);
        }
        let mut scratch = Scratch::lay_out(self.workspace, &self.hashed, recipe, &inputs, &copied)?;
        for (file, rows) in direct {
            let dataset = self.evidence.dataset(file)?;
            for (shard, part) in file.parts.iter().enumerate() {
                scratch.add_input(&part.path, |to| match file.profile.format {
                    Format::Opaque if rows.contains(shard as u32 + 1) => {
                        fs::write(to, "").cannot("write", to)
                    }
                    _ => dataset.write_without(shard, rows, to),
                })?;
            }
        }
        Ok(scratch)
    }

    fn written(&self, scratch: &Scratch<'_>) -> Result<Vec<Dataset>> {
        let mut datasets = Vec::new();
        for (path, shape) in &self.recipe.outputs {
            let listed = match scratch.output(path, *shape) {
                Err(error) if error.code().blames_data() => continue,
                listed => listed?,
            };
            let is_there = |file: &&File| {
                let within = file.name.strip_prefix(path.as_str());
                within.is_some_and(|within| within.is_empty() || within.starts_with(['#', '@']))
            };
            for file in self.outputs.iter().filter(is_there) {
                let shards = listed.iter().map(|part| {
                    Ok(Shard {
                        path: part.path.clone(),
                        bytes: FileBytes::open(scratch.work().join(path_from_text(&part.path)))?,
                        index: None,
                    })
                });
                let shards = shards.collect::<Result<_>>()?;
                datasets.push(Dataset::new(&file.name, file.profile.clone(), shards));
            }
        }
        Ok(datasets)
    }

    /// The run's files, as trials read them.
    pub(crate) fn sides(
        &self,
    ) -> Result<(
        Vec<menba_lineage::Input<'_>>,
        Vec<menba_lineage::Output<'_>>,
    )> {
        let open = |file| -> Result<Arc<Dataset>> { self.evidence.dataset(file) };
        let mut inputs = Vec::new();
        for file in &self.inputs {
            let is_own = |(other, _): &&(File, _)| {
                (other.artifact, &other.profile.within) == (file.artifact, &file.profile.within)
            };
            // A trial asks only which rows are withdrawn, and not by what.
            let withdrawn = self.withheld.iter().filter(is_own);
            let withdrawn = withdrawn.map(|it| (menba_model::AssertionId::fresh(), it.1.clone()));
            inputs.push(menba_lineage::Input {
                file,
                dataset: open(file)?,
                withdrawn: withdrawn.collect(),
            });
        }
        let output = |file| open(file).map(|dataset| menba_lineage::Output { file, dataset });
        let outputs = self.outputs.iter().map(output);
        Ok((inputs, outputs.collect::<Result<_, Error>>()?))
    }
}

impl Rerun for Reruns<'_> {
    fn rerun(&self, given: &Given, purpose: &str) -> Result<Result<Replica, Untested>> {
        self.observer.check_cancelled()?;
        self.observer.phase(&self.step, purpose);
        self.count.fetch_add(1, Ordering::Relaxed);
        let ran = match self.recipe.foreach() {
            Some((_, foreach)) => self.run_shards(&foreach.input, given)?,
            None => self.run((&self.recipe, &self.inputs, &self.withheld), given)?,
        };
        Ok(match ran {
            Ok(scratch) => Ok(Replica {
                outputs: self.written(&scratch)?,
                keep: Box::new(scratch.into_folder()),
            }),
            Err(why) => Err(why),
        })
    }

    fn at_once(&self) -> usize {
        let cores = std::thread::available_parallelism();
        cores.map_or(2, |cores| cores.get().clamp(2, MOST_AT_ONCE))
    }

    fn is_quick(&self) -> bool {
        // The recorded time of shards is only that of those that were new.
        self.recorded_time <= QUICK && self.recipe.foreach().is_none()
    }
}
