//! Copies a ledger with its blobs. A backup is a folder with the layout of `.menba/`.

use std::fs;
use std::fs::File;
use std::path::{Path, PathBuf};

use menba_model::rows::{ProvenanceAssertion, WorkspaceSelection};
use menba_model::{Code, Digest, Error, ErrorKind, IoContext, LedgerId, Result};
use menba_store::{Blobs, Ledger, Select};
use menba_system::{StagedFolder, is_free};
use menba_workspace::state_folder::{BLOBS_FOLDER, LEDGER_FILE, STATE_FOLDER, state_folder};
use menba_workspace::tombstones::ERASURE_KIND;
use menba_workspace::{LOCAL_WORKSPACE, Settings, Workspace, open_blobs};
use rayon::prelude::*;
use serde::Serialize;

use crate::upkeep::references::{Need, References};
use crate::upkeep::roots::Roots;

/// What a backup, a restore or a migration did.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Transfer {
    /// The ledger that was copied.
    pub ledger: LedgerId,
    /// The rows of the ledger that was copied.
    pub rows: u64,
    /// The blobs that the target lacked, or held damaged.
    pub blobs: usize,
    /// The size of the blobs that were copied.
    pub bytes: u64,
    /// On PostgreSQL, whether the five roles have their rights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roles: Option<bool>,
    /// The format that the ledger had, if `migrate` upgraded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgraded_from: Option<u64>,
}

/// Copies the ledger, as it is at one moment, and its blobs into a new folder.
///
/// Other commands may go on meanwhile. The folder appears whole or not at all.
pub fn backup(workspace: &Workspace, to: &Path) -> Result<Transfer> {
    let to = &std::path::absolute(to).cannot("create", to)?;
    let taken = || {
        let message = format!("`{}` is there already", to.display());
        Error::refused(Code::Exists, message).with_hint("name a new or empty folder")
    };
    if !is_free(to).cannot("read", to)? {
        return Err(taken());
    }
    let staged = StagedFolder::beside(to, 0o777).cannot("create", to)?;
    let stage = staged.path();
    let _pin = workspace.ledger().pin()?;
    let file = stage.join(LEDGER_FILE);
    let rows = workspace.ledger().copy_to_file(&file)?;
    let snapshot = Workspace::over(
        workspace.root().into(),
        workspace.settings().clone(),
        Ledger::open(&file)?,
        workspace.blobs().clone(),
    );
    let copied = copy_blobs(
        &snapshot,
        &Blobs::directory(stage.join(BLOBS_FOLDER)),
        |_| true,
    )?;
    drop(snapshot);
    let placed = staged.finish().cannot("create", to)?;
    placed
        .then_some(Transfer { rows, ..copied })
        .ok_or_else(taken)
}

/// Copies a backup into the ledger and the blob store that `settings` name.
///
/// The target is empty, or the same ledger: then what it lacks is added, damaged blobs are
/// mended, and what it has recorded since stays.
pub fn restore(root: &Path, settings: Settings, backup: &Path) -> Result<Transfer> {
    let file = ledger_in(backup)?;
    // SQLite writes beside a file that it reads, and a backup may be read-only.
    let scratch = tempfile::tempdir().cannot("write in", "the folder for temporary files")?;
    let copy = scratch.path().join(LEDGER_FILE);
    for suffix in ["", "-wal"] {
        let [mut from, mut to] = [&file, &copy].map(|path| path.as_os_str().to_owned());
        from.push(suffix);
        to.push(suffix);
        if Path::new(&from).exists() {
            let copied = File::open(&from)
                .and_then(|mut from| std::io::copy(&mut from, &mut File::create(to)?));
            copied.cannot("copy", &from)?;
        }
    }
    receive(root, settings, Ledger::open(&copy)?, &file)
}

/// Makes the ledger that `settings` name, or brings it to this version's format.
///
/// With `from` (a project, its `.menba` folder or a SQLite ledger), it becomes a copy of that.
pub fn migrate(root: &Path, settings: Settings, from: Option<&Path>) -> Result<Transfer> {
    let Some(from) = from else {
        let migrated = settings
            .ledger_url
            .as_deref()
            .map(|url| Ledger::migrate(url, &settings.environment, None));
        let migrated = migrated.transpose()?;
        let workspace = match migrated {
            Some(_) => Workspace::open(root, settings)?,
            None => Workspace::open_or_create(root, settings)?,
        };
        let upgraded_from = match &migrated {
            Some(migrated) => migrated.upgraded_from,
            None => workspace.ledger().upgrade()?,
        };
        menba_workspace::history::authority::found(&workspace)?;
        return Ok(Transfer {
            ledger: workspace.ledger().id(),
            rows: 0,
            blobs: 0,
            bytes: 0,
            roles: migrated.map(|migrated| migrated.roles),
            upgraded_from,
        });
    };
    let file = ledger_in(from)?;
    let own = root
        .join(STATE_FOLDER)
        .join(LEDGER_FILE)
        .canonicalize()
        .ok();
    if settings.ledger_url.is_none() && own.as_ref() == Some(&file) {
        return Err(
            Error::input(Code::SameLedger, "the ledger to copy is the one in use")
                .with_hint("set MENBA_LEDGER to the PostgreSQL database that is to hold the copy"),
        );
    }
    receive(root, settings, Ledger::open(&file)?, &file)
}

/// Blobs first, so that no row ever names one that has not arrived.
fn receive(root: &Path, settings: Settings, ledger: Ledger, file: &Path) -> Result<Transfer> {
    let root = root.canonicalize().cannot("open", root)?;
    let local = state_folder(&root)?.join(LEDGER_FILE);
    let existing = match &settings.ledger_url {
        Some(url) => Ledger::connect(url, &settings.environment),
        None => Ledger::open(&local),
    };
    let existing = match existing {
        Err(error) if error.kind() == ErrorKind::NotFound || error.code() == Code::NoLedger => None,
        other => Some(other?),
    };
    let pin = existing.as_ref().map(Ledger::pin).transpose()?;
    let target = open_blobs(&root, &settings)?;
    let beside = file.with_file_name(BLOBS_FOLDER);
    // A ledger with no blobs beside it kept them in a shared store.
    let blobs = if beside.exists() {
        Blobs::directory(beside)
    } else {
        target.clone()
    };
    let source = Workspace::over(root.clone(), settings.clone(), ledger, blobs);
    let _source_pin = source.ledger().pin()?;
    if let Some(mended) = mend_erased(&root, &settings, existing.as_ref(), &source)? {
        return Ok(mended);
    }
    let mut transfer = copy_blobs(&source, &target, |_| true)?;
    if let Some(url) = &settings.ledger_url {
        let migrated = Ledger::migrate(url, &settings.environment, Some(source.ledger()))?;
        (transfer.rows, transfer.roles) = (migrated.rows, Some(migrated.roles));
    } else {
        transfer.rows = source.ledger().copy_to_file(&local)?;
    }
    drop(pin);
    let workspace = Workspace::open(&root, settings)?;
    workspace.blobs().claim(transfer.ledger)?;
    adopt_selection(&workspace)?;
    Ok(transfer)
}

/// A backup from before an erasure would bring back what that took, so it only mends the blobs
/// that the ledger keeps. `None` for any other backup.
fn mend_erased(
    root: &Path,
    settings: &Settings,
    target: Option<&Ledger>,
    source: &Workspace,
) -> Result<Option<Transfer>> {
    let erasures =
        |ledger: &Ledger| ledger.count(Select::all().eq(ProvenanceAssertion::KIND, ERASURE_KIND));
    let same = target.filter(|target| target.id() == source.ledger().id());
    if same.map(erasures).transpose()?.unwrap_or(0) <= erasures(source.ledger())? {
        return Ok(None);
    }
    let (target, mut mended) = (Workspace::open(root, settings.clone())?, None::<Transfer>);
    // A blob that is mended may name more.
    loop {
        let named = References::of(&target, &Roots::all(&target)?)?.blobs;
        let is_kept = |blob: &Digest| {
            named
                .get(blob)
                .is_some_and(|it| it.need > Need::Reproducible)
        };
        let round = copy_blobs(source, target.blobs(), is_kept)?;
        let (blobs, bytes) = mended.map_or((0, 0), |it| (it.blobs, it.bytes));
        let is_last = round.blobs == 0;
        mended = Some(Transfer {
            blobs: blobs + round.blobs,
            bytes: bytes + round.bytes,
            ..round
        });
        if is_last {
            return Ok(mended);
        }
    }
}

/// Copies each blob that a row leads to, and fails if one that is needed is not whole.
fn copy_blobs(
    workspace: &Workspace,
    target: &Blobs,
    wanted: impl Fn(&Digest) -> bool,
) -> Result<Transfer> {
    let mut named = References::of(workspace, &Roots::all(workspace)?)?.known()?;
    let stored = workspace.blobs().list()?.blobs;
    named.retain(|blob, it| wanted(blob) && (it.need == Need::Required || stored.contains(blob)));
    let present = target.list()?.blobs;
    let batch = target.batch()?;
    let copy = |blob: &Digest| {
        if present.contains(blob) && target.verify(*blob).is_ok() {
            return Ok(None);
        }
        let copied = batch.put_from(workspace.blobs(), *blob);
        copied.map(Some).map_err(|error| error.at(&named[blob]))
    };
    let sizes: Vec<u64> = named
        .par_iter()
        .filter_map(|(blob, _)| copy(blob).transpose())
        .collect::<Result<_>>()?;
    batch.commit()?;
    Ok(Transfer {
        ledger: workspace.ledger().id(),
        rows: 0,
        blobs: sizes.len(),
        bytes: sizes.iter().sum(),
        roles: None,
        upgraded_from: None,
    })
}

/// A checkout has one name in its own ledger and another in a team's. Its last run follows it.
fn adopt_selection(workspace: &Workspace) -> Result<()> {
    let checkout = workspace.checkout()?;
    let in_team = fs::read_to_string(workspace.root().join(STATE_FOLDER).join("workspace"));
    let names = in_team.into_iter().chain([LOCAL_WORKSPACE.into()]);
    workspace.ledger().write(|tx| {
        let rows = tx.select(Select::all().any_of(WorkspaceSelection::WORKSPACE, names))?;
        match rows.as_slice() {
            [row] if row.workspace != checkout => {
                tx.delete(Select::all().eq(WorkspaceSelection::WORKSPACE, &row.workspace))?;
                tx.put(&WorkspaceSelection {
                    workspace: checkout,
                    ..row.clone()
                })
            }
            _ => Ok(()),
        }
    })
}

/// The SQLite ledger that is `path`, or is in it.
fn ledger_in(path: &Path) -> Result<PathBuf> {
    let places = [
        path.into(),
        path.join(LEDGER_FILE),
        path.join(STATE_FOLDER).join(LEDGER_FILE),
    ];
    let file = places
        .into_iter()
        .find(|place| place.is_file())
        .ok_or_else(|| {
            Error::input(
                Code::NoLedger,
                format!("there is no ledger in `{}`", path.display()),
            )
            .with_hint(format!(
                "name a backup or a `{STATE_FOLDER}` folder, which holds `{LEDGER_FILE}`"
            ))
        })?;
    file.canonicalize().cannot("read", file)
}
