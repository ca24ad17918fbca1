//! The programs, packages and tools that a command ran with, and whether they are still the same.
//!
//! A contract holds their names and digests. Where they lie is this machine's business, so it is
//! kept apart, as a cache entry; a run that has lost its entry is stale.

mod footprint;
mod machine;
mod package;
mod survey;

use std::time::SystemTime;

pub(crate) use footprint::Footprint;
use machine::Machine;
use menba_model::rows::CacheEntry;
use menba_model::{Digest, Result, RunId, canonical};
use menba_pipeline::{Action, Execution};
use menba_store::{Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::capture::Digests;

use crate::sandbox::Accesses;

const CACHE: &str = "environment";
const DIGESTS: &str = "environment-digests-v1.json";
/// A system upgrade changes hundreds of files.
const MOST_NAMED: usize = 5;

pub(crate) struct Environments<'a> {
    workspace: &'a Workspace,
    digests: Digests,
}

impl<'a> Environments<'a> {
    pub fn load(workspace: &'a Workspace) -> Self {
        Self {
            workspace,
            digests: Digests::load_from(workspace.root(), DIGESTS),
        }
    }

    pub fn save(self) -> Result<()> {
        self.digests.save()
    }

    fn machine<'m>(&'m self, execution: &'m Execution) -> Machine<'m> {
        Machine::new(self.workspace, execution, &self.digests)
    }

    /// Of a command that has just ended. `used` is absent if it was not watched.
    pub fn survey(
        &self,
        execution: &Execution,
        used: Option<&Accesses>,
        started: SystemTime,
    ) -> Footprint {
        survey::survey(&self.machine(execution), used, started)
    }

    pub fn footprint(&self, run: RunId) -> Result<Option<Footprint>> {
        let entry = Select::all()
            .eq(CacheEntry::NAMESPACE, CACHE)
            .eq(CacheEntry::KEY, key(run));
        let entry = self.workspace.ledger().first(entry)?;
        Ok(entry.and_then(|entry| serde_json::from_str(&entry.value).ok()))
    }

    /// Why the action would not run now as it did in the real execution `run`. Empty if it would.
    pub fn changes(&self, action: &Action, run: RunId) -> Result<Vec<String>> {
        let Action::Run(execution) = action else {
            return Ok(Vec::new());
        };
        let Some(footprint) = self.footprint(run)? else {
            return Ok(vec![
                "the programs and packages that it ran with are not on record".into(),
            ]);
        };
        let mut changes = footprint.changes(&self.machine(execution));
        if changes.len() > MOST_NAMED + 1 {
            let more = changes.drain(MOST_NAMED..).count();
            changes.push(format!("{more} more parts of its environment changed"));
        }
        Ok(changes)
    }
}

pub(crate) fn remember(tx: &mut Tx<'_>, run: RunId, footprint: &Footprint) -> Result<()> {
    tx.put(&CacheEntry {
        namespace: CACHE.into(),
        key: key(run),
        run_id: None,
        value: canonical::to_string(footprint),
    })
}

fn key(run: RunId) -> Digest {
    canonical::root("menba-footprint-v1", &run)
}
