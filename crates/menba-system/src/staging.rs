//! Hidden folders and files in which to write what one rename then moves into place.
//!
//! The owner holds a lock for as long as it lives, so a later command can tell what a killed one
//! left behind from what a rival is still writing.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use menba_model::{IoContext, Result};
use tempfile::{Builder, NamedTempFile, TempDir};

const PREFIX: &str = ".menba-staging-";
const LOCK: &str = "lock";

/// A hidden folder. Dropping it removes what is still in it.
pub struct Staging {
    folder: TempDir,
    _lock: File,
}

impl Staging {
    /// Makes `parent` too, if it is missing.
    pub fn within(parent: &Path) -> Result<Self> {
        fs::create_dir_all(parent).cannot("create", parent)?;
        Self::create(parent).cannot("write in", parent)
    }

    pub(crate) fn create(parent: &Path) -> io::Result<Self> {
        // A round is lost only to a sweep between the making of the folder and its lock.
        loop {
            let folder = Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            let lock = match open_lock(folder.path()) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                other => other?,
            };
            if claim(&lock, &folder.path().join(LOCK)) {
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

/// A hidden file that is its own lock. It needs no folder, out of which a step's sandbox may
/// refuse to rename it.
pub(crate) fn staging_file(parent: &Path, mode: u32) -> io::Result<NamedTempFile> {
    loop {
        let file = Builder::new()
            .prefix(PREFIX)
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(parent)?;
        if claim(file.as_file(), file.path()) {
            return Ok(file);
        }
    }
}

/// Whether no sweep came first. Where the file system has no locks, a sweep gets none either.
fn claim(lock: &File, path: &Path) -> bool {
    !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && path.exists()
}

/// Whether a file or folder of this name is menba's own.
pub fn is_staging(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
}

/// Removes what is staged in `parent` and whose owner is gone. Litter never stops the work.
pub fn sweep(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| is_staging(&entry.file_name())) {
        let _ = remove_if_abandoned(&entry);
    }
}

fn remove_if_abandoned(entry: &fs::DirEntry) -> io::Result<()> {
    let (path, kind) = (entry.path(), entry.file_type()?);
    if kind.is_dir() {
        let lock = open_lock(&path)?;
        lock.try_lock()?;
        fs::remove_dir_all(path)?;
    } else if kind.is_file() {
        let lock = File::options().append(true).open(&path)?;
        lock.try_lock()?;
        fs::remove_file(path)?;
    }
    Ok(())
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
        let [abandoned, abandoned_file, unrelated] = [
            ".menba-staging-old/0",
            ".menba-staging-file",
            ".menba-notes",
        ]
        .map(|name| parent.path().join(name));
        fs::create_dir_all(&abandoned).unwrap();
        fs::write(&abandoned_file, "").unwrap();
        fs::create_dir_all(&unrelated).unwrap();
        let live = Staging::within(parent.path()).unwrap();
        let live_file = staging_file(parent.path(), 0o666).unwrap();
        fs::write(live.path(0), "").unwrap();
        sweep(parent.path());
        assert!(live.path(0).exists() && live_file.path().exists() && unrelated.exists());
        assert!(!abandoned.parent().unwrap().exists() && !abandoned_file.exists());
    }
}
