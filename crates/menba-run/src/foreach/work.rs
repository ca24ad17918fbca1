//! Runs one shard, here or from a ticket, and remembers what it wrote.

#![warn(missing_docs)]

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use menba_closure::graph::Part;
use menba_model::rows::CacheEntry;
use menba_model::vocabulary::{SandboxLevel, TerminalStatus};
use menba_model::{Code, Digest, Error, Result, RunId, canonical, require_format};
use menba_pipeline::{Action, SandboxMode};
use menba_records::path_from_text;
use menba_store::Select;
use menba_workspace::capture::{JustHashed, kin};
use menba_workspace::{Observer, Workspace};
use serde::{Deserialize, Serialize};

use super::unit::Unit;
use crate::action::{Performed, Task};
use crate::environment::{self, Environments};

const CACHE: &str = "shard";
const TICKET: &str = "menba-ticket-v1";

/// What a shard's run left. It holds no path of data, which might be a withdrawn record's key.
#[derive(Serialize, Deserialize)]
pub(super) struct Done {
    /// In the order of the unit's outputs: the bytes, their length, and whether it is a program.
    pub outputs: Vec<(Digest, u64, bool)>,
    pub reports: BTreeMap<String, Digest>,
    pub sandbox: Option<SandboxLevel>,
    /// Where the programs and packages that it ran with are on record.
    pub environment: RunId,
}

pub(super) struct Worker<'a> {
    pub workspace: &'a Workspace,
    pub hashed: &'a JustHashed,
    pub environments: &'a Environments<'a>,
    pub hidden: &'a [PathBuf],
    pub observer: &'a dyn Observer,
}

impl Done {
    /// What these units have left, by their keys.
    pub fn recall(workspace: &Workspace, keys: &[Digest]) -> Result<BTreeMap<Digest, Self>> {
        let entries = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .any_of(CacheEntry::KEY, keys.iter().copied());
        let entries = workspace.ledger().select(entries)?.into_iter();
        let read = |it: CacheEntry| Some((it.key, serde_json::from_str(&it.value).ok()?));
        Ok(entries.filter_map(read).collect())
    }

    /// `gc` and `erase` may have removed what it left.
    pub fn is_stored(&self, workspace: &Workspace) -> Result<bool> {
        let outputs = self.outputs.iter().map(|output| &output.0);
        for blob in outputs.chain(self.reports.values()) {
            if !workspace.blobs().contains(*blob)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn parts(&self, unit: &Unit) -> impl Iterator<Item = Part> {
        let part = |(path, output): (&String, &(Digest, u64, bool))| Part {
            path: path.clone(),
            sha256: output.0,
            size: output.1,
            records: 0,
            index: None,
            executable: output.2,
        };
        unit.recipe.outputs.keys().zip(&self.outputs).map(part)
    }
}

impl Worker<'_> {
    /// `like` are blobs that the outputs may resemble, beside the inputs.
    pub fn run(&self, unit: &Unit, like: Vec<Digest>) -> Result<Result<Done, Performed>> {
        let Action::Run(execution) = &unit.recipe.action else {
            return Err(Error::integrity("a shard has no command"));
        };
        let (workspace, withheld) = (self.workspace, unit.withheld());
        let task = Task {
            step: &unit.step,
            recipe: &unit.recipe,
            inputs: &unit.inputs,
            withheld: &Vec::from_iter(withheld.iter().map(|it| (&it.0, &it.1))),
            hidden: self.hidden,
        };
        let mut scratch = task.lay_out(workspace, self.hashed)?;
        scratch.watch = execution.sandbox != SandboxMode::Off;
        let (batch, started) = (workspace.blobs().batch()?, SystemTime::now());
        let store = |blob: &[u8]| Ok(batch.put_bytes(blob)?.digest);
        let mut performed = task.perform(workspace, &scratch, &store, self.observer)?;
        if performed.failure.is_some() {
            return Ok(Err(performed));
        }
        let footprint = (self.environments).survey(execution, performed.used.as_ref(), started);
        let mut done = Done {
            outputs: Vec::new(),
            reports: BTreeMap::new(),
            sandbox: performed.sandbox,
            environment: RunId::derived("menba-shard-environment-v1", &footprint),
        };
        let mut collect = || -> Result<()> {
            for (path, shape) in &unit.recipe.outputs {
                let file = scratch.output(path, *shape)?.remove(0);
                let stored = batch.adopt_file(&scratch.work().join(path_from_text(path)))?;
                let digest = self.hashed.note(stored);
                done.outputs
                    .push((digest, stored.size, file.is_executable()));
            }
            for report in scratch.reports()? {
                let stored =
                    batch.adopt_file(&scratch.lineage().join(path_from_text(&report.path)));
                done.reports.insert(report.path, stored?.digest);
            }
            Ok(())
        };
        match collect() {
            Err(error) if error.code().blames_data() => {
                performed.failure = Some((TerminalStatus::Failed, error));
                return Ok(Err(performed));
            }
            collected => collected?,
        }
        batch.resembles(kin::chunked(unit.inputs.iter().flat_map(|it| &it.parts)).chain(like));
        batch.commit()?;
        workspace.ledger().write(|tx| {
            environment::remember(tx, done.environment, &footprint)?;
            tx.put(&CacheEntry {
                namespace: CACHE.into(),
                key: unit.key(),
                run_id: None,
                value: canonical::to_string(&done),
            })
        })?;
        Ok(Ok(done))
    }
}

#[derive(Serialize, Deserialize)]
struct Ticket<U> {
    format: String,
    unit: U,
}

pub(super) fn ticket(unit: &Unit) -> Vec<u8> {
    let format = TICKET.to_owned();
    canonical::to_vec(&Ticket { format, unit })
}

/// What `work` did.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Worked {
    /// The step's name.
    pub step: String,
    /// The shard's path.
    pub shard: String,
    /// Why its command failed.
    pub failure: Option<Error>,
    /// The end of what a failed command printed.
    pub log: Option<String>,
}

/// Runs the shard of a ticket that `run` handed out. Needs only the ledger.
pub fn work(workspace: &Workspace, ticket: Digest, observer: &dyn Observer) -> Result<Worked> {
    let _pin = workspace.pin()?;
    let unknown = || {
        Error::input(Code::NotFound, format!("this ledger has no ticket {ticket}")).with_hint(
            "give the worker the same MENBA_LEDGER and MENBA_BLOBS; after `gc`, hand the shards out again",
        )
    };
    if !workspace.blobs().contains(ticket)? {
        return Err(unknown());
    }
    let bytes = workspace.blobs().read(ticket)?;
    let Ticket { format, unit }: Ticket<serde_json::Value> =
        serde_json::from_slice(&bytes).map_err(|_| unknown())?;
    require_format(&format, TICKET)?;
    let unit: Unit = serde_json::from_value(unit).map_err(|_| unknown())?;
    let (pipeline, environments) = (workspace.pipeline_if_any()?, Environments::load(workspace));
    let hidden = pipeline.map(|it| it.data_paths(workspace.root()));
    let worker = Worker {
        workspace,
        hashed: &JustHashed::default(),
        environments: &environments,
        hidden: &hidden.unwrap_or_default(),
        observer,
    };
    let failed = worker.run(&unit, Vec::new())?.err();
    environments.save()?;
    Ok(Worked {
        step: unit.step,
        shard: unit.shard,
        log: failed.as_ref().map(|it| it.output.clone()),
        failure: failed.and_then(|it| it.failure).map(|it| it.1),
    })
}
