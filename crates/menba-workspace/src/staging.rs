//! A hidden folder in which to write what one rename then moves into place.
//!
//! Its owner holds a lock for as long as it lives, so a later command can tell what a killed one
//! left behind from what a rival is still writing.

use std::ffi::OsStr;
use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fs, io};

use menba_model::{IoContext, Result};
use tempfile::TempDir;

const PREFIX: &str = ".menba-staging-";
const LOCK: &str = "lock";

pub struct Staging {
    folder: TempDir,
    _lock: File,
}

impl Staging {
    pub fn within(parent: &Path) -> Result<Self> {
        fs::create_dir_all(parent).cannot("create", parent)?;
        // A round is lost only to a sweep between the making of the folder and its lock.
        loop {
            let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent);
            let folder = folder.cannot("write in", parent)?;
            let lock = match open_lock(folder.path()) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                other => other.cannot("write in", parent)?,
            };
            // Where the file system has no locks, a sweep gets none either.
            let swept = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
            if !swept && folder.path().join(LOCK).exists() {
                return Ok(Self {
                    folder,
                    _lock: lock,
                });
            }
        }
    }

    /// Where to write a file or make a folder.
    pub fn path(&self, number: usize) -> PathBuf {
        self.folder.path().join(number.to_string())
    }
}

pub fn is_staging(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

/// Removes the staging folders in `parent` whose owners are gone. Litter never stops the work.
pub fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if is_staging(&entry.file_name())
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(lock) = open_lock(&entry.path())
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn open_lock(folder: &Path) -> io::Result<File> {
    File::options()
        .create(true)
        .append(true)
        .open(folder.join(LOCK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_takes_only_what_has_no_owner() {
        let parent = tempfile::tempdir().unwrap();
        let [abandoned, unrelated] =
            [".menba-staging-old/0", ".menba-notes"].map(|name| parent.path().join(name));
        fs::create_dir_all(&abandoned).unwrap();
        fs::create_dir_all(&unrelated).unwrap();
        let live = Staging::within(parent.path()).unwrap();
        fs::write(live.path(0), "").unwrap();
        sweep(parent.path());
        assert!(live.path(0).exists() && unrelated.exists());
        assert!(!abandoned.parent().unwrap().exists());
    }
}
