//! Puts a run on record even if menba itself was killed while the command ran.

use std::fs;
use std::path::PathBuf;

use menba_model::rows::ProcessRun;
use menba_model::vocabulary::TerminalStatus;
use menba_model::{IoContext, Result, canonical};
use menba_store::Select;

use super::made::{self, Details};
use super::scratch;
use crate::Project;
use crate::recording::Occurrence;

const PREFIX: &str = "running-";

/// A file that says that a command has started.
pub(super) struct Marker(PathBuf);

impl Marker {
    pub fn set(project: &Project, run: &Occurrence) -> Result<Self> {
        let path = project
            .scratch_folder()?
            .join(format!("{PREFIX}{}", run.id));
        fs::write(&path, canonical::to_vec(&(project.ledger().id(), run)))
            .cannot("write", &path)?;
        Ok(Self(path))
    }

    pub fn clear(&self) {
        // One that stays is cleared by the next run, which finds the run on record.
        let _ = fs::remove_file(&self.0);
    }

    fn settle(&self, project: &Project) -> Result<()> {
        // A marker that is cut short was set before its command started.
        let marked = canonical::parse::<(menba_model::Id, Occurrence)>(
            &fs::read(&self.0).cannot("read", &self.0)?,
        );
        if let Some((_, run)) = marked
            .ok()
            .filter(|(ledger, _)| *ledger == project.ledger().id())
        {
            let details = Details {
                error: Some("menba was stopped while it ran".into()),
                ..Details::default()
            };
            project.ledger().write(|tx| {
                match tx.count(Select::all().eq(ProcessRun::ID, run.id))? {
                    0 => made::record(tx, &run, TerminalStatus::Interrupted, &[], &details),
                    _ => Ok(()),
                }
            })?;
        }
        self.clear();
        Ok(())
    }
}

/// Records the runs whose markers are still there, and removes their folders. Needs the project's lock.
pub(super) fn recover(project: &Project) -> Result<()> {
    let folder = project.scratch_folder()?;
    for entry in fs::read_dir(&folder).cannot("list", &folder)? {
        let path = entry.cannot("list", &folder)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(scratch::PREFIX) {
            // Litter must not stop the work.
            let _ = fs::remove_dir_all(&path);
        } else if name.starts_with(PREFIX) {
            Marker(path).settle(project)?;
        }
    }
    Ok(())
}
