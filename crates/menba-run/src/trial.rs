//! Tries the claims behind a release, once for each execution and set of rules.
//!
//! A candidate's id covers its verdicts, so the first verdict that is stored is the one that every
//! later `check` and `publish` uses, on any machine. Only a new execution, or other edges, get another.

use std::collections::HashSet;

use menba_closure::graph::{File, Graph, Run, Tested, Trial, Untested};
use menba_closure::{Evidence, Finding};
use menba_lineage::trial::{self, Claim, Trials, Verdict};
use menba_model::rows::TrialVerdict;
use menba_model::vocabulary::{Basis, BlockingSet, EvidenceClass};
use menba_model::{Digest, FileId, Result, canonical};
use menba_pipeline::{Action, Pipeline, Step, TrialMode};
use menba_store::Select;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::{Event, Observer, Workspace};

use crate::foreach::Added;
use crate::interrupted;
use crate::rerun::{Reruns, objection};

/// Gives a candidate's links their verdicts, and returns the contradictions.
///
/// Unless it `is_current`, no step is rerun, and a claim with no stored verdict stays untested.
/// Of a step with `foreach`, only the shards are tried that the `earlier` candidate did not have.
pub fn try_candidate(
    workspace: &Workspace,
    pipeline: &Pipeline,
    (graph, earlier): (&mut Graph, Option<&Graph>),
    is_current: bool,
    observer: &dyn Observer,
) -> Result<Vec<Finding>> {
    let court = Court {
        workspace,
        pipeline,
        graph,
        earlier,
        claimed: graph.claimed_files(),
        is_current,
        shows_values: !graph.files.iter().any(|file| is_private(graph, file)),
        observer,
    };
    let (mut runs, mut findings) = (Vec::new(), Vec::new());
    for run in &graph.runs {
        let tried = court.try_run(run, &mut findings);
        runs.push(tried.map_err(|error| error.at(format_args!("step `{}`", run.step)))?);
    }
    graph.runs = runs;
    Ok(findings)
}

/// Gives a selection's links the verdicts that `check` has stored.
pub fn recall_verdicts(workspace: &Workspace, graph: &mut Graph) -> Result<()> {
    let mut recalled = Vec::new();
    for (place, run) in graph.runs.iter().enumerate() {
        for output in run.outputs.iter().filter_map(|id| graph.file(*id)) {
            for key in [true, false].map(|is_asked| key_of(graph, run, output, is_asked)) {
                if let Some(verdict) = stored(workspace, key)? {
                    recalled.push((place, output.id, input_names(graph, run), verdict));
                    break;
                }
            }
        }
    }
    for (place, output, inputs, verdict) in recalled {
        apply(&mut graph.runs[place], output, &inputs, &|it| {
            verdict.on(it)
        });
    }
    Ok(())
}

/// The blobs of the verdicts on a graph's runs, but for contradictions, which quote records.
pub fn standing_verdicts(workspace: &Workspace, graph: &Graph) -> Result<Vec<Digest>> {
    let mut keys = Vec::new();
    for run in &graph.runs {
        for output in run.outputs.iter().filter_map(|id| graph.file(*id)) {
            keys.extend([true, false].map(|is_asked| key_of(graph, run, output, is_asked)));
        }
    }
    let mut blobs = Vec::new();
    for row in workspace
        .ledger()
        .select(Select::all().any_of(TrialVerdict::KEY, keys))?
    {
        if let Some(Verdict::Tried { .. }) = read(workspace, &row)? {
            blobs.push(row.verdict);
        }
    }
    Ok(blobs)
}

struct Court<'a> {
    workspace: &'a Workspace,
    pipeline: &'a Pipeline,
    graph: &'a Graph,
    earlier: Option<&'a Graph>,
    claimed: HashSet<FileId>,
    is_current: bool,
    /// An output may hold any value of any source, so one that is private hides them all.
    shows_values: bool,
    observer: &'a dyn Observer,
}

impl Court<'_> {
    fn try_run(&self, run: &Run, findings: &mut Vec<Finding>) -> Result<Run> {
        let outputs = run.outputs.iter().filter(|id| self.claimed.contains(id));
        let outputs: Vec<&File> = outputs.filter_map(|id| self.graph.file(*id)).collect();
        let mut tried = run.clone();
        let step = self.pipeline.steps.get(&run.step);
        if let Some(step) = step.filter(|step| matches!(step.action, Action::Run(_))) {
            findings.extend(self.other_bytes(run, &outputs)?);
            let inputs = input_names(self.graph, run);
            for output in outputs.iter().filter(|it| has_claim(run, it)) {
                let verdict = self.verdict(step, run, output)?;
                match &verdict {
                    Ok(Verdict::Contradicted(found)) => {
                        let declared = step.outputs.get(&output.name);
                        let context = declared.map_or(&[][..], |it| &it.context);
                        let shown = self.shows_values;
                        findings.extend(found.findings(&run.step, &output.name, context, shown));
                    }
                    Ok(Verdict::Tried { reorders, .. }) => tried.deterministic &= !reorders,
                    Err(_) => {}
                }
                apply(&mut tried, output.id, &inputs, &|input| match &verdict {
                    Ok(verdict) => verdict.on(input),
                    Err(why) => Some(Trial::untested(*why)),
                });
            }
        }
        let outputs: Vec<FileId> = outputs.iter().map(|output| output.id).collect();
        tried.account.tested = Tested::of(&tried.account, &outputs);
        Ok(tried)
    }

    /// What an execution saw when it found the outputs of an earlier one on the same bytes.
    fn other_bytes(&self, run: &Run, outputs: &[&File]) -> Result<Vec<Finding>> {
        if !self.is_current {
            return Ok(Vec::new());
        }
        let recorded = RecordedRun::load(self.workspace, run.id)?;
        let varied = recorded.artifacts.iter();
        let varied = varied.filter(|(_, it)| recorded.details.varied.contains(&it.path));
        let used = varied.filter(|(id, _)| outputs.iter().any(|output| output.artifact == *id));
        let (step, set) = (&run.step, BlockingSet::IncompleteRuns);
        let cause = format!(
            "`{step}` is not deterministic: two runs on the same inputs and code gave other bytes"
        );
        let finding = |path| Finding::new(set, &cause, varied_cure(step)).in_file(path);
        Ok(used.map(|(_, artifact)| finding(&artifact.path)).collect())
    }

    /// The inner error is why there was no trial, and is not stored.
    fn verdict(&self, step: &Step, run: &Run, output: &File) -> Result<Result<Verdict, Untested>> {
        if let Some(why) = objection(step) {
            return Ok(Err(why));
        } else if run.account.faults.iter().any(|it| it.file == output.id) {
            return Ok(Err(Untested::BrokenRules));
        }
        let key = key_of(self.graph, run, output, step.trial == TrialMode::On);
        if let Some(verdict) = stored(self.workspace, key)? {
            return Ok(Ok(verdict));
        } else if !self.is_current {
            return Ok(Err(Untested::NotTried));
        }
        let _lock = self.workspace.lock(self.observer)?;
        if let Some(verdict) = stored(self.workspace, key)? {
            return Ok(Ok(verdict));
        }
        interrupted::clear_scratch(self.workspace)?;
        let reruns = Reruns::of(
            self.workspace,
            self.pipeline,
            self.graph,
            run,
            self.observer,
        );
        let reruns = match reruns? {
            Ok(reruns) => reruns,
            Err(why) => return Ok(Err(why)),
        };
        self.observer.event(Event::Planned { tasks: 1 });
        let evidence = self.workspace.evidence();
        let claim = Claim::of(
            step,
            &run.account,
            &Vec::from_iter(&reruns.inputs),
            output,
            &|edges| evidence.table(edges),
            &|rows| evidence.set(rows),
        )?;
        let (inputs, outputs) = reruns.sides()?;
        let trials = Trials::new(&inputs, &outputs, &reruns);
        let added = (self.earlier).and_then(|it| Added::since(it, step, (self.graph, run, output)));
        let of_added = match added {
            Some(added) => {
                let (input, rows) = &added.input;
                added.on_all(trials.try_part(&claim, &added.output, (input, rows))?)
            }
            None => None,
        };
        let mut verdict = of_added.map_or_else(|| trials.try_claim(&claim), Ok)?;
        self.observer.event(Event::Finished { task: &step.name });
        if let Verdict::Contradicted(found) = &mut verdict {
            found.changes.retain(|_| self.shows_values);
        }
        store(self.workspace, key, verdict).map(Ok)
    }
}

pub(crate) fn varied_cure(step: &str) -> String {
    format!(
        "make it repeatable, or add `deterministic: false` to the step `{step}`; \
         if only a tool has changed, repeat `menba run --force`"
    )
}

fn has_claim(run: &Run, output: &File) -> bool {
    let mut links = run.account.links.iter();
    output.records > 0 && links.any(|link| link.output == output.id && is_claim(link.basis))
}

fn is_claim(basis: Basis) -> bool {
    match basis {
        Basis::Match | Basis::Position | Basis::Reported | Basis::Experiment | Basis::None => true,
        Basis::Whole | Basis::Undeclared | Basis::Curation => false,
    }
}

fn is_private(graph: &Graph, file: &File) -> bool {
    file.as_source().is_some_and(|origin| {
        let source = graph.source(origin.source).map(|source| source.class);
        !origin.private.is_empty()
            || [Some(origin.class), source].contains(&Some(EvidenceClass::Restricted))
    })
}

fn input_names(graph: &Graph, run: &Run) -> Vec<(FileId, String)> {
    let inputs = run.inputs.iter().filter_map(|input| graph.file(input.file));
    inputs.map(|file| (file.id, file.name.clone())).collect()
}

fn apply(
    run: &mut Run,
    output: FileId,
    inputs: &[(FileId, String)],
    trial: &dyn Fn(&str) -> Option<Trial>,
) {
    for link in &mut run.account.links {
        let input = inputs.iter().find(|(id, _)| *id == link.input);
        if let Some((_, input)) = input.filter(|_| link.output == output && is_claim(link.basis)) {
            link.trial = trial(input);
        }
    }
}

/// Covers all that a trial reads, and nothing that differs where an execution is reused.
fn key_of(graph: &Graph, run: &Run, output: &File, is_asked: bool) -> Digest {
    let named = |id| graph.file(id).map(|file| (&file.name, &file.profile));
    let links = run.account.links.iter().filter(|it| it.output == output.id);
    let links = links.map(|link| {
        let edges = link.edges.map(|edges| edges.root);
        (named(link.input), link.basis, edges, &link.context)
    });
    let partitions = run.account.partitions.iter().map(|partition| {
        let excluded = partition.excluded.iter().map(|it| it.rows.root);
        (named(partition.input), Vec::from_iter(excluded))
    });
    let claim = (Vec::from_iter(links), Vec::from_iter(partitions));
    let execution = run.reuses.unwrap_or(run.id);
    canonical::root(
        trial::VERSION,
        &(execution, named(output.id), claim, is_asked),
    )
}

fn stored(workspace: &Workspace, key: Digest) -> Result<Option<Verdict>> {
    let row = Select::all().eq(TrialVerdict::KEY, key);
    let row = workspace.ledger().first(row)?;
    row.map_or(Ok(None), |row| read(workspace, &row))
}

fn read(workspace: &Workspace, row: &TrialVerdict) -> Result<Option<Verdict>> {
    if !workspace.blobs().contains(row.verdict)? {
        return Ok(None);
    }
    canonical::parse(&workspace.blobs().read(row.verdict)?).map(Some)
}

/// Gives the verdict that stands: of two checkouts that race, the first.
fn store(workspace: &Workspace, key: Digest, verdict: Verdict) -> Result<Verdict> {
    let blobs = workspace.blobs();
    let row = TrialVerdict {
        key,
        verdict: blobs.put(&canonical::to_vec(&verdict))?,
    };
    workspace.ledger().write(|tx| {
        let earlier = tx.select(Select::all().eq(TrialVerdict::KEY, key))?;
        match earlier.first() {
            Some(earlier) if blobs.contains(earlier.verdict)? => Ok(()),
            _ => tx.put(&row),
        }
    })?;
    Ok(stored(workspace, key)?.unwrap_or(verdict))
}
