//! A bundle's folder, which appears by one rename.

use std::path::{Path, PathBuf};

use menba_model::{Code, Digest, Error, IoContext, Result};
use menba_records::{Bytes, copy_and_hash, path_from_text};
use menba_system::StagedFolder;

pub(crate) struct Stage {
    folder: StagedFolder,
    target: PathBuf,
}

pub(crate) fn is_free(target: &Path) -> Result<bool> {
    menba_system::is_free(target).cannot("read", target)
}

pub(crate) fn taken(target: &Path) -> Error {
    let message = format!(
        "`{}` is already there, and is left as it is",
        target.display()
    );
    Error::refused(Code::TargetExists, message).with_hint("give `--out` a new folder")
}

/// Removes what killed commands left beside `target`, even if nothing is then staged.
pub(crate) fn sweep_beside(target: &Path) -> Result<()> {
    let target = std::path::absolute(target).cannot("resolve", target)?;
    menba_system::sweep(target.parent().unwrap_or(&target));
    Ok(())
}

impl Stage {
    /// `mode` is that of the finished folder, before the umask.
    pub fn beside(target: &Path, mode: u32) -> Result<Self> {
        let target = std::path::absolute(target).cannot("resolve", target)?;
        let folder = StagedFolder::beside(&target, mode).cannot("make", &target)?;
        Ok(Self { folder, target })
    }

    /// Writes and syncs one file, and gives the digest of the bytes that it wrote.
    pub fn write(&self, path: &str, bytes: &Bytes) -> Result<Digest> {
        let relative = path_from_text(path);
        let shown = self.target.join(&relative);
        let file = self.folder.create(&relative).cannot("write", &shown)?;
        let (digest, _) = copy_and_hash((bytes.reader()?, Path::new(path)), (&file, &shown))?;
        file.sync_all().cannot("write", &shown).map(|()| digest)
    }

    /// Renames the folder into place. `false` if something has taken that place meanwhile.
    pub fn finish(self) -> Result<bool> {
        self.folder.finish().cannot("make", &self.target)
    }
}
