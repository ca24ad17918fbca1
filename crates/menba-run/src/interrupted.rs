//! Puts a run on record even if menba itself was killed while the command ran.

use std::fs;
use std::path::PathBuf;

use menba_model::rows::ProcessRun;
use menba_model::vocabulary::TerminalStatus;
use menba_model::{IoContext, Result, canonical};
use menba_store::Select;
use menba_workspace::Workspace;
use menba_workspace::history::recorded_run::{RunDetails, record_run};
use menba_workspace::history::recording::Occurrence;

use crate::scratch;

const PREFIX: &str = "running-";

/// A file that says that a command has started.
pub(crate) struct Marker(PathBuf);

impl Marker {
    pub fn set(workspace: &Workspace, run: &Occurrence) -> Result<Self> {
        let path = workspace
            .scratch_folder()?
            .join(format!("{PREFIX}{}", run.id));
        fs::write(&path, canonical::to_vec(&(workspace.ledger().id(), run)))
            .cannot("write", &path)?;
        Ok(Self(path))
    }

    pub fn clear(&self) {
        // One that stays is cleared by the next run, which finds the run on record.
        let _ = fs::remove_file(&self.0);
    }

    fn settle(&self, workspace: &Workspace) -> Result<()> {
        // A marker that is cut short was set before its command started.
        let marked = canonical::parse::<(menba_model::LedgerId, Occurrence)>(
            &fs::read(&self.0).cannot("read", &self.0)?,
        );
        if let Some((_, run)) = marked
            .ok()
            .filter(|(ledger, _)| *ledger == workspace.ledger().id())
        {
            let details = RunDetails {
                error: Some("menba was stopped while it ran".into()),
                ..RunDetails::default()
            };
            workspace.ledger().write(|tx| {
                match tx.count(Select::all().eq(ProcessRun::ID, run.id))? {
                    0 => record_run(tx, &run, TerminalStatus::Interrupted, &[], &details),
                    _ => Ok(()),
                }
            })?;
        }
        self.clear();
        Ok(())
    }
}

/// Records the runs whose markers are still there, and removes their folders. Needs the project's lock.
pub(crate) fn recover(workspace: &Workspace) -> Result<()> {
    clear_scratch(workspace)?;
    let markers = left_behind(workspace, PREFIX)?;
    markers
        .into_iter()
        .try_for_each(|path| Marker(path).settle(workspace))
}

/// Removes the folders of steps and reruns that were killed. Needs the project's lock.
pub fn clear_scratch(workspace: &Workspace) -> Result<()> {
    for folder in left_behind(workspace, scratch::PREFIX)? {
        // Litter must not stop the work.
        let _ = fs::remove_dir_all(&folder);
    }
    Ok(())
}

fn left_behind(workspace: &Workspace, prefix: &str) -> Result<Vec<PathBuf>> {
    let folder = workspace.scratch_folder()?;
    let mut paths = Vec::new();
    for entry in fs::read_dir(&folder).cannot("list", &folder)? {
        let entry = entry.cannot("list", &folder)?;
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            paths.push(entry.path());
        }
    }
    Ok(paths)
}
