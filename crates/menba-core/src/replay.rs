//! `replay`: runs a release's steps again on the retained bytes, and compares.

use std::sync::Arc;

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph, Run};
use menba_model::rows::ProcessContract;
use menba_model::vocabulary::TerminalStatus;
use menba_model::{Digest, Error, ErrorKind, Result, vocabulary};
use menba_records::{Dataset, FileBytes, RecordSet, Row, Shard, path_from_text};
use menba_store::Select;
use serde::Serialize;

use crate::capture::{Artifact, JustHashed, hash_file};
use crate::curation::step::{self, Outcome};
use crate::pipeline::Action;
use crate::progress::{Event, Observer};
use crate::recording::parse_column;
use crate::run::{Made, Recipe, Scratch};
use crate::{Project, ReleaseName};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Replay {
    pub release: String,
    pub reproduced: bool,
    pub steps: Vec<ReplayedStep>,
    /// The first.
    pub difference: Option<Divergence>,
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ReplayedStep {
    pub name: String,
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

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    pub step: String,
    pub file: Option<String>,
    pub row: Option<Row>,
    /// The key of the released record at that row.
    pub key: Vec<String>,
    pub cause: String,
}

impl Project {
    /// Needs neither the project's data nor its code. Records nothing.
    pub fn replay(&self, release: &ReleaseName, observer: &dyn Observer) -> Result<Replay> {
        let frozen = self.published(release)?;
        let graph = frozen.graph();
        let _lock = self.lock(observer)?;
        observer.event(Event::Planned {
            tasks: graph.runs.len(),
        });
        let (mut steps, mut difference) = (Vec::new(), None);
        for run in &graph.runs {
            let mut status = ReplayStatus::Skipped;
            if difference.is_none() {
                observer.phase(&run.step, "replaying");
                difference = self
                    .replay_run(graph, run, observer)
                    .map_err(|error| error.at(format_args!("step `{}`", run.step)))?;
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

    fn replay_run(
        &self,
        graph: &Graph,
        run: &Run,
        observer: &dyn Observer,
    ) -> Result<Option<Divergence>> {
        let made = Made::load(self, run.id)?;
        let contract = self
            .ledger()
            .first(Select::all().eq(ProcessContract::ID, made.row.contract_id))?;
        let contract = contract.ok_or_else(|| Error::integrity("the ledger lacks its contract"))?;
        let recipe: Recipe = parse_column(contract.id, &contract.definition)?;
        let evidence = self.evidence();
        let inputs: Vec<File> = run
            .inputs
            .iter()
            .filter_map(|input| graph.file(input.file))
            .cloned()
            .collect();
        let mut withheld: Vec<(File, Arc<RecordSet>)> = Vec::new();
        for (file, rows) in &made.details.withheld {
            // A reused run names the files of the real execution, which had the same bytes.
            let same_bytes = inputs.iter().filter(|input| {
                input
                    .parts
                    .iter()
                    .map(|part| &part.path)
                    .eq(file.parts.iter().map(|part| &part.path))
            });
            for input in same_bytes.take(1) {
                withheld.push((
                    File {
                        artifact: input.artifact,
                        ..file.clone()
                    },
                    evidence.set(rows)?,
                ));
            }
        }
        let withheld: Vec<_> = withheld
            .iter()
            .map(|(file, rows)| (file, &**rows))
            .collect();
        let nothing_hashed = JustHashed::default();
        let scratch = Scratch::lay_out(self, &nothing_hashed, &recipe, &inputs, &withheld)?;
        let diverges = |cause: String| Divergence {
            step: run.step.clone(),
            file: None,
            row: None,
            key: Vec::new(),
            cause,
        };
        match &recipe.action {
            Action::Run(execution) => {
                let outcome = scratch.execute(&run.step, execution, Vec::new(), observer)?;
                observer.check_cancelled()?;
                if outcome.status != TerminalStatus::Succeeded {
                    return Ok(Some(diverges(outcome.exit)));
                }
            }
            Action::Curate { binding, .. } => {
                let binding = binding
                    .as_ref()
                    .ok_or_else(|| Error::integrity("its contract names no curation release"))?;
                let rows = |input: &File| {
                    withheld
                        .iter()
                        .find(|(file, _)| file.name == input.name)
                        .map(|(_, rows)| (*rows).clone())
                };
                let inputs: Vec<_> = inputs
                    .iter()
                    .map(|input| (input, rows(input).unwrap_or_default()))
                    .collect();
                let to = scratch
                    .work()
                    .join(path_from_text(&made.artifacts[0].1.path));
                if let Outcome::Conflicts(error, _) =
                    step::execute(self, binding, &inputs, &to, &|blob| Ok(Digest::of(blob)))?
                {
                    return Ok(Some(diverges(error.to_string())));
                }
            }
        }
        for (id, released) in &made.artifacts {
            let listed = match scratch.output(&released.path, released.shape) {
                Err(error) if error.kind() == ErrorKind::Input => {
                    return Ok(Some(diverges(error.to_string())));
                }
                listed => listed?,
            };
            let on_disk = |path: &str| scratch.work().join(path_from_text(path));
            let replayed = Artifact::of(&released.path, released.shape, &listed, |file| {
                hash_file(&on_disk(&file.path))
            })?;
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
                if let Some((row, cause)) = first_difference(&*evidence.dataset(file)?, &replayed)?
                {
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
            return Ok(Some(found));
        }
        Ok(None)
    }
}

fn first_difference(released: &Dataset, replayed: &Dataset) -> Result<Option<(Row, String)>> {
    let witnesses = |dataset: &Dataset| {
        let mut witnesses: Vec<Digest> = Vec::new();
        let scanned = dataset.scan(&[], |record| {
            record.sha256().map(|witness| witnesses.push(witness))
        });
        (witnesses, scanned)
    };
    let ((then, scanned), (now, rescanned)) =
        rayon::join(|| witnesses(released), || witnesses(replayed));
    scanned?;
    let same = then
        .iter()
        .zip(&now)
        .take_while(|(then, now)| then == now)
        .count();
    let cause = match (then.get(same), now.get(same), rescanned) {
        (Some(_), Some(_), _) => "the record differs".into(),
        (_, None, Err(malformed)) => malformed.to_string(),
        (Some(_), None, Ok(_)) => "the replay ends before this record".into(),
        (None, Some(_), _) => "the replay has more records".into(),
        (None, None, Ok(_)) => return Ok(None),
    };
    Ok(Some((same as Row + 1, cause)))
}
