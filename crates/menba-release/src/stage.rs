//! A folder that is written beside its target and appears by one rename.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use menba_model::{Code, Digest, Error, IoContext, Result};
use menba_records::{Bytes, copy_and_hash, path_from_text};
use menba_workspace::staging;
use menba_workspace::staging::Staging;
use walkdir::WalkDir;

pub(crate) struct Stage {
    _staging: Staging,
    folder: PathBuf,
    target: PathBuf,
}

/// Whether a rename may put a folder here: nothing is there, or an empty folder.
pub(crate) fn is_free(target: &Path) -> Result<bool> {
    match target.symlink_metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(true),
        Ok(found) if !found.is_dir() => Ok(false),
        _ => Ok(target.read_dir().cannot("read", target)?.next().is_none()),
    }
}

pub(crate) fn taken(target: &Path) -> Error {
    let message = format!(
        "`{}` is already there, and is left as it is",
        target.display()
    );
    Error::refused(Code::TargetExists, message).with_hint("give `--out` a new folder")
}

/// Removes what killed commands left beside `target`.
pub(crate) fn sweep_beside(target: &Path) -> Result<()> {
    let target = std::path::absolute(target).cannot("resolve", target)?;
    staging::sweep(target.parent().unwrap_or(&target));
    Ok(())
}

impl Stage {
    /// `mode` is that of the finished folder, before the umask.
    pub fn beside(target: &Path, mode: u32) -> Result<Self> {
        use std::os::unix::fs::DirBuilderExt;
        let target = std::path::absolute(target).cannot("resolve", target)?;
        let parent = target.parent().ok_or_else(|| taken(&target))?;
        let staging = Staging::within(parent)?;
        let folder = staging.path(0);
        fs::DirBuilder::new()
            .mode(mode)
            .create(&folder)
            .cannot("write in", parent)?;
        Ok(Self {
            _staging: staging,
            folder,
            target,
        })
    }

    /// Writes and syncs one file, and gives the digest of the bytes that it wrote.
    pub fn write(&self, path: &str, bytes: &Bytes) -> Result<Digest> {
        let relative = path_from_text(path);
        if !(relative.components()).all(|part| matches!(part, Component::Normal(_))) {
            return Err(Error::integrity(format!("`{path}` leaves its folder")));
        }
        let staged = self.folder.join(&relative);
        let shown = self.target.join(relative);
        let created = fs::create_dir_all(staged.parent().unwrap_or(&self.folder))
            .and_then(|()| File::create_new(&staged));
        let file = created.cannot("write", &shown)?;
        let (digest, _) = copy_and_hash((bytes.reader()?, Path::new(path)), (&file, &shown))?;
        file.sync_all().cannot("write", &shown).map(|()| digest)
    }

    /// Renames the folder into place. `false` if something has taken that place meanwhile.
    pub fn finish(self) -> Result<bool> {
        let sync = |folder: &Path| File::open(folder)?.sync_all();
        for entry in WalkDir::new(&self.folder) {
            let entry = entry
                .map_err(io::Error::from)
                .cannot("sync", &self.target)?;
            if entry.file_type().is_dir() {
                sync(entry.path()).cannot("sync", &self.target)?;
            }
        }
        // Renaming a folder replaces neither a file nor a folder that holds anything.
        if let Err(cause) = fs::rename(&self.folder, &self.target) {
            if is_free(&self.target)? {
                return Err(cause).cannot("make", &self.target);
            }
            return Ok(false);
        }
        let parent = self.target.parent().unwrap_or(&self.target);
        sync(parent).cannot("sync", parent)?;
        Ok(true)
    }
}
