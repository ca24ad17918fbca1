//! Removes the blobs that nothing needs. Rows of history always stay.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use menba_model::rows::{
    CacheEntry, CoverageBinding, DerivedArtifact, IntakeDisposition, ProcessRun, ProcessRunInput,
    Row, SourceArtifact, SourceRelease, Table, TrialVerdict, WorkspaceSelection,
};
use menba_model::{Code, Digest, Error, IoContext, Result, RunId};
use menba_store::{Listing, Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::state_folder::STATE_FOLDER;
use serde::Serialize;

use crate::upkeep::needs::{Mentions, Needs, digests_in};

/// The tables whose blobs can be made again, and so are kept only while something needs them.
const REPRODUCIBLE: [&Table; 8] = [
    ProcessRun::TABLE,
    ProcessRunInput::TABLE,
    DerivedArtifact::TABLE,
    CoverageBinding::TABLE,
    IntakeDisposition::TABLE,
    CacheEntry::TABLE,
    TrialVerdict::TABLE,
    WorkspaceSelection::TABLE,
];
const CAPTURES: [&Table; 2] = [SourceRelease::TABLE, SourceArtifact::TABLE];

#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct GcOptions {
    /// Count, and remove nothing.
    pub dry_run: bool,
    /// Also remove earlier captures of sources, which may exist nowhere else.
    pub old_sources: bool,
    /// Forget what other checkouts of a team ledger last ran.
    pub other_checkouts: bool,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Collected {
    pub dry_run: bool,
    pub removed: usize,
    pub removed_bytes: u64,
    pub kept: usize,
    pub kept_bytes: u64,
}

/// Refuses while another command writes, if another ledger shares the blobs, or on damage that
/// hides what is needed.
pub fn gc(workspace: &Workspace, options: GcOptions) -> Result<Collected> {
    let alone = (!options.dry_run)
        .then(|| workspace.ledger().begin_collection())
        .transpose()?;
    let stored = workspace.blobs().list()?;
    if let Some(other) = stored
        .ledgers
        .iter()
        .find(|id| **id != workspace.ledger().id())
    {
        let message =
            format!("the ledger {other} keeps its blobs in the same place, so nothing was removed");
        return Err(Error::refused(Code::SharedBlobs, message).with_hint(format!(
            "give each ledger its own MENBA_BLOBS; if that ledger is gone, delete `ledgers/{other}` there"
        )));
    }
    let mine = workspace.checkout()?;
    let (selections, forgotten): (Vec<_>, Vec<_>) = (workspace.ledger().select(Select::all())?)
        .into_iter()
        .partition(|row: &WorkspaceSelection| !options.other_checkouts || row.workspace == mine);
    let keep = to_keep(workspace, &stored, &selections, options)?;
    let (kept, garbage): (BTreeMap<_, _>, BTreeMap<_, _>) = stored
        .blobs
        .into_iter()
        .partition(|(digest, _)| keep.contains(digest));
    if let Some(alone) = alone {
        // References go before the bytes, so that a crash in between leaves only garbage.
        workspace.ledger().write(|tx| {
            let workspaces = forgotten.into_iter().map(|row| row.workspace);
            tx.delete(Select::all().any_of(WorkspaceSelection::WORKSPACE, workspaces))?;
            forget_work(tx, &garbage)
        })?;
        workspace
            .blobs()
            .remove(&garbage.keys().copied().collect::<Vec<_>>(), &alone)?;
        remove_drafts(&workspace.root().join(STATE_FOLDER))?;
    }
    Ok(Collected {
        dry_run: options.dry_run,
        removed: garbage.len(),
        removed_bytes: garbage.values().sum(),
        kept: kept.len(),
        kept_bytes: kept.values().sum(),
    })
}

fn to_keep(
    workspace: &Workspace,
    stored: &Listing,
    selections: &[WorkspaceSelection],
    options: GcOptions,
) -> Result<HashSet<Digest>> {
    let needed = Needs::of(workspace, selections)?.known()?;
    let mut mentions = Mentions::new(workspace, stored, needed.into_keys());
    let among = |tables: &[&Table], table: &Table| tables.iter().any(|it| it.name == table.name);
    mentions.add_tables(|table| {
        !(among(&REPRODUCIBLE, table) || options.old_sources && among(&CAPTURES, table))
    })?;
    mentions.add_cited()?;
    Ok(mentions.found)
}

/// Removes the half-made ledgers and caches that killed commands left, under `tempfile`'s names.
fn remove_drafts(state: &Path) -> Result<()> {
    for entry in fs::read_dir(state).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(b".tmp") {
            let path = entry.path();
            let removal = if path.is_dir() {
                fs::remove_dir_all(&path)
            } else {
                fs::remove_file(&path)
            };
            removal.cannot("remove", &path)?;
        }
    }
    Ok(())
}

/// Deletes each verdict and cache entry that leads to garbage, itself or through its run.
fn forget_work(tx: &mut Tx<'_>, garbage: &BTreeMap<Digest, u64>) -> Result<()> {
    let verdicts = tx.select(Select::<TrialVerdict>::all())?.into_iter();
    let gone = verdicts.filter(|row| garbage.contains_key(&row.verdict));
    tx.delete(Select::all().any_of(TrialVerdict::KEY, gone.map(|row| row.key)))?;
    let names_garbage =
        |text: &str| digests_in(text.as_bytes()).any(|digest| garbage.contains_key(&digest));
    let entries = tx.select(Select::<CacheEntry>::all())?;
    let ids = || entries.iter().filter_map(|entry| entry.run_id);
    let runs = tx.select(Select::all().any_of(ProcessRun::ID, ids()))?;
    let outputs = tx.select(Select::all().any_of(DerivedArtifact::RUN_ID, ids()))?;
    let texts = (runs.iter().map(|run| (run.id, &run.details)))
        .chain(outputs.iter().map(|it| (it.run_id, &it.parts)));
    let emptied: HashSet<RunId> = texts
        .filter(|(_, text)| names_garbage(text))
        .map(|(run, _)| run)
        .collect();
    let mut stale: BTreeMap<&str, Vec<Digest>> = BTreeMap::new();
    for entry in &entries {
        if names_garbage(&entry.value) || entry.run_id.is_some_and(|run| emptied.contains(&run)) {
            stale.entry(&entry.namespace).or_default().push(entry.key);
        }
    }
    stale.into_iter().try_for_each(|(namespace, keys)| {
        tx.delete(
            Select::all()
                .eq(CacheEntry::NAMESPACE, namespace)
                .any_of(CacheEntry::KEY, keys),
        )
    })
}
