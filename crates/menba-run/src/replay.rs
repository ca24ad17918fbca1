//! `replay`: runs a release's steps again on the retained bytes, and compares.

#![warn(missing_docs)]

use std::path::Path;

use menba_closure::Evidence;
use menba_closure::graph::{BlobKind, File, Graph, Run};
use menba_model::{Digest, ReleaseName, Result, vocabulary};
use menba_records::{Dataset, FileBytes, Row, Shard, hash_file, path_from_text};
use menba_workspace::capture::JustHashed;
use menba_workspace::history::artifact::Artifact;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::listing::{Shape, is_litter};
use menba_workspace::{Event, Observer, Workspace};
use serde::Serialize;

use crate::action::Task;
use crate::environment::Environments;
use crate::foreach::{Unit, gather};
use crate::recorded::{recipe_of, withheld_in};
use crate::same_records::first_difference;
use crate::scratch::Scratch;

/// What `replay` found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Replay {
    /// As `NAME@VERSION`.
    pub release: String,
    /// Whether every output came out the same.
    pub reproduced: bool,
    /// In the order in which they ran.
    pub steps: Vec<ReplayedStep>,
    /// The first.
    pub difference: Option<Divergence>,
}

/// One step of a replay.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReplayedStep {
    /// The step's name.
    pub name: String,
    /// How it came out.
    pub status: ReplayStatus,
}

vocabulary! {
    ReplayStatus {
        Same = "same",
        Differs = "differs",
        /// An earlier step differs.
        Skipped = "skipped",
    }
}

/// Where a replay differs.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The step's name.
    pub step: String,
    /// The output that differs.
    pub file: Option<String>,
    /// The first record that differs.
    pub row: Option<Row>,
    /// The key of the released record at that row.
    pub key: Vec<String>,
    /// How it differs.
    pub cause: String,
}

/// Needs neither the project's data nor its code. Records nothing.
pub fn replay(
    workspace: &Workspace,
    release: &ReleaseName,
    graph: &Graph,
    observer: &dyn Observer,
) -> Result<Replay> {
    let _lock = workspace.lock(observer)?;
    observer.event(Event::Planned {
        tasks: graph.runs.len(),
    });
    let (mut steps, mut difference) = (Vec::new(), None);
    for run in &graph.runs {
        let mut status = ReplayStatus::Skipped;
        if difference.is_none() {
            observer.phase(&run.step, "replaying");
            difference = replay_run(workspace, graph, run, observer)
                .map_err(|error| error.at(format_args!("step `{}`", run.step)))?;
            if let Some(difference) = &mut difference {
                add_environment_changes(workspace, run, &mut difference.cause)?;
            }
            status = if difference.is_some() {
                ReplayStatus::Differs
            } else {
                ReplayStatus::Same
            };
        }
        observer.event(Event::Finished { task: &run.step });
        steps.push(ReplayedStep {
            name: run.step.clone(),
            status,
        });
    }
    Ok(Replay {
        release: release.to_string(),
        reproduced: difference.is_none(),
        steps,
        difference,
    })
}

fn add_environment_changes(workspace: &Workspace, run: &Run, cause: &mut String) -> Result<()> {
    if run.seal.as_ref().is_none_or(|it| it.environment.is_none()) {
        return Ok(());
    }
    let action = recipe_of(workspace, &RecordedRun::load(workspace, run.id)?)?.action;
    for change in Environments::load(workspace).changes(&action, run.reuses.unwrap_or(run.id))? {
        *cause += &format!("; {change}");
    }
    Ok(())
}

/// Gives the folder with the outputs, or why the command failed.
fn perform<'a>(
    workspace: &'a Workspace,
    task: &Task<'_>,
    hashed: &'a JustHashed,
    observer: &dyn Observer,
) -> Result<Result<Scratch<'a>>> {
    if task.recipe.foreach().is_none() {
        let scratch = task.lay_out(workspace, hashed)?;
        let performed =
            task.perform(workspace, &scratch, &|blob| Ok(Digest::of(blob)), observer)?;
        return Ok(performed.failure.map_or(Ok(scratch), |it| Err(it.1)));
    }
    let units = Unit::all(task.step, task.recipe, task.inputs, task.withheld)?;
    let whole = Scratch::lay_out(workspace, hashed, task.recipe, &[], &[])?;
    let failure = gather(&units, &whole, |unit| {
        let withheld = unit.withheld();
        let own = Task {
            recipe: &unit.recipe,
            inputs: &unit.inputs,
            withheld: &Vec::from_iter(withheld.iter().map(|it| (&it.0, &it.1))),
            ..*task
        };
        let performed = perform(workspace, &own, hashed, observer)?;
        Ok(performed.map_err(|error| error.at(format_args!("on `{}`", unit.shard))))
    })?;
    Ok(failure.map_or(Ok(whole), Err))
}

fn replay_run(
    workspace: &Workspace,
    graph: &Graph,
    run: &Run,
    observer: &dyn Observer,
) -> Result<Option<Divergence>> {
    let tombstones = workspace.tombstones()?;
    for blob in graph
        .blobs_made_by(run)
        .filter(|it| it.kind != BlobKind::Report)
    {
        tombstones.require_kept(blob.digest, format_args!("some of `{}`", blob.of))?;
    }
    let recorded = RecordedRun::load(workspace, run.id)?;
    let recipe = recipe_of(workspace, &recorded)?;
    let evidence = workspace.evidence();
    let inputs: Vec<File> = run
        .inputs
        .iter()
        .filter_map(|input| graph.file(input.file))
        .cloned()
        .collect();
    let withheld = withheld_in(&recorded, &inputs, &evidence)?;
    let withheld: Vec<_> = withheld.iter().map(|(file, rows)| (file, rows)).collect();
    let nothing_hashed = JustHashed::default();
    let task = Task {
        step: &run.step,
        recipe: &recipe,
        inputs: &inputs,
        withheld: &withheld,
        hidden: &[],
    };
    let diverges = |cause: String| Divergence {
        step: run.step.clone(),
        file: None,
        row: None,
        key: Vec::new(),
        cause,
    };
    let performed = perform(workspace, &task, &nothing_hashed, observer)?;
    observer.check_cancelled()?;
    let scratch = match performed {
        Ok(scratch) => scratch,
        Err(error) => return Ok(Some(diverges(error.to_string()))),
    };
    for (id, released) in &recorded.artifacts {
        let listed = match scratch.output(&released.path, released.shape) {
            Err(error) if error.code().blames_data() => {
                return Ok(Some(diverges(error.to_string())));
            }
            listed => listed?,
        };
        let on_disk = |path: &str| scratch.work().join(path_from_text(path));
        let replayed = Artifact::of(&released.path, released.shape, &listed, |file| {
            hash_file(&on_disk(&file.path))
        })?;
        // A release may hold a desktop's litter, which is no longer listed.
        let mut released = released.clone();
        if released.shape != Shape::File {
            released
                .parts
                .retain(|part| !Path::new(&part.path).file_name().is_some_and(is_litter));
        }
        if replayed.sha256() == released.sha256() {
            continue;
        }
        let mut found = Divergence {
            file: Some(released.path.clone()),
            ..diverges("its records are the same, but its other bytes differ".into())
        };
        for file in graph.files.iter().filter(|file| file.artifact == *id) {
            let shards = listed.iter().map(|part| {
                Ok(Shard {
                    path: part.path.clone(),
                    bytes: FileBytes::open(on_disk(&part.path))?,
                    index: None,
                })
            });
            let replayed = Dataset::new(
                &file.name,
                file.profile.clone(),
                shards.collect::<Result<_>>()?,
            );
            if let Some((row, cause)) = first_difference(&*evidence.dataset(file)?, &replayed)? {
                let record = if row <= file.records {
                    evidence.records(file, &[row])?.pop()
                } else {
                    None
                };
                let key = record.map(|record| record.key).unwrap_or_default();
                found = Divergence {
                    file: Some(file.name.clone()),
                    row: Some(row),
                    key,
                    ..diverges(cause)
                };
                break;
            }
        }
        let mut files = graph.files.iter().filter(|file| file.artifact == *id);
        if found.row.is_some() || !files.any(|file| file.profile.has_unstable_bytes()) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}
