//! Removes the blobs that nothing needs. Rows of history always stay.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use menba_model::rows::{CacheEntry, TrialVerdict, WorkspaceSelection};
use menba_model::{Code, Digest, Error, IoContext, Result};
use menba_store::{Select, Tx};
use menba_workspace::Workspace;
use menba_workspace::history::recorded_run::RecordedRun;
use menba_workspace::state_folder::{STATE_FOLDER, VALUES_FOLDER};
use serde::Serialize;

use crate::upkeep::references::{Need, References};
use crate::upkeep::roots::Roots;

/// What `gc` may remove.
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

/// What `gc` removed and kept.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Collected {
    /// Whether it only counted.
    pub dry_run: bool,
    /// How many blobs go.
    pub removed: usize,
    /// The room that this frees.
    pub removed_bytes: u64,
    /// How many blobs stay.
    pub kept: usize,
    /// The room that they take, packed.
    pub kept_bytes: u64,
}

/// Refuses while another command writes, if another ledger shares the blobs, or on damage that
/// hides what is needed.
pub fn gc(workspace: &Workspace, options: GcOptions) -> Result<Collected> {
    let alone = (!options.dry_run)
        .then(|| workspace.ledger().begin_collection())
        .transpose()?;
    let stored = own_blobs(workspace)?;
    let (mine, mut roots) = (workspace.checkout()?, Roots::all(workspace)?);
    let is_forgotten =
        |row: &mut WorkspaceSelection| options.other_checkouts && row.workspace != mine;
    let forgotten: Vec<_> = roots.selections.extract_if(.., is_forgotten).collect();
    let freed = roots.drop_superseded(workspace)?;
    let named = References::of(workspace, &roots)?.known()?;
    let least = match options.old_sources {
        true => Need::History,
        false => Need::Capture,
    };
    let (kept, garbage): (BTreeSet<_>, BTreeSet<_>) = stored
        .into_iter()
        .partition(|digest| named.get(digest).is_some_and(|it| it.need >= least));
    let (blobs, removed) = (workspace.blobs(), Vec::from_iter(garbage.iter().copied()));
    let mut sizes = blobs.sizes_without(&removed)?;
    let removed_bytes = sizes.before - sizes.after;
    if let Some(alone) = alone {
        // References go before the bytes, so that a crash in between leaves only garbage.
        workspace.ledger().write(|tx| {
            let workspaces = forgotten.into_iter().map(|row| row.workspace);
            tx.delete(Select::all().any_of(WorkspaceSelection::WORKSPACE, workspaces))?;
            tx.ensure_all(&freed)?;
            forget_work(workspace, tx, |blob| garbage.contains(&blob))
        })?;
        blobs.remove(&removed, &alone)?;
        blobs.repack(&alone)?;
        sizes = blobs.sizes_without(&[])?;
        remove_drafts(&workspace.root().join(STATE_FOLDER))?;
        if let Some(_lock) = workspace.try_lock()? {
            menba_run::clear_scratch(workspace)?;
        }
    }
    Ok(Collected {
        dry_run: options.dry_run,
        removed: garbage.len(),
        removed_bytes,
        kept: kept.len(),
        kept_bytes: sizes.after,
    })
}

/// The stored blobs. Refuses a store that another ledger uses too.
pub(crate) fn own_blobs(workspace: &Workspace) -> Result<BTreeSet<Digest>> {
    let stored = workspace.blobs().list()?;
    let mut ledgers = stored.ledgers.iter();
    let Some(other) = ledgers.find(|id| **id != workspace.ledger().id()) else {
        return Ok(stored.blobs);
    };
    let message =
        format!("the ledger {other} keeps its blobs in the same place, so nothing was removed");
    Err(Error::refused(Code::SharedBlobs, message).with_hint(format!(
        "give each ledger its own MENBA_BLOBS; if that ledger is gone, delete `ledgers/{other}` there"
    )))
}

/// Removes the half-made ledgers and caches that killed commands left, under `tempfile`'s names,
/// and the remembered values of shards.
pub(crate) fn remove_drafts(state: &Path) -> Result<()> {
    for entry in fs::read_dir(state).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".tmp") || name == VALUES_FOLDER {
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

/// Deletes each verdict that goes, and each cache entry whose run left a blob that does.
pub(crate) fn forget_work(
    workspace: &Workspace,
    tx: &mut Tx<'_>,
    goes: impl Fn(Digest) -> bool,
) -> Result<()> {
    let verdicts = tx.select(Select::<TrialVerdict>::all())?.into_iter();
    let gone = verdicts.filter(|row| goes(row.verdict));
    tx.delete(Select::all().any_of(TrialVerdict::KEY, gone.map(|row| row.key)))?;
    let mut stale: BTreeMap<String, Vec<Digest>> = BTreeMap::new();
    for entry in tx.select(Select::<CacheEntry>::all())? {
        let run = entry.run_id.map(|run| RecordedRun::load(workspace, run));
        if run
            .transpose()?
            .is_some_and(|run| run.blobs().any(|it| goes(it.digest)))
        {
            stale.entry(entry.namespace).or_default().push(entry.key);
        }
    }
    stale.into_iter().try_for_each(|(namespace, keys)| {
        let entries = Select::all().eq(CacheEntry::NAMESPACE, namespace);
        tx.delete(entries.any_of(CacheEntry::KEY, keys))
    })
}
