//! A file or a folder that is written beside its target and appears whole, by one rename.
//!
//! Each first sweeps up what killed commands left there, and is removed if it is dropped. Modes are
//! those before the umask. Errors name no path: the caller knows how the user wrote it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Component, Path, PathBuf};

use menba_model::Error;
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::staging::{Staging, staging_file, sweep};

/// Whether a rename may put a folder here: nothing is there, or an empty folder.
pub fn is_free(target: &Path) -> io::Result<bool> {
    match target.symlink_metadata() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(true),
        Ok(found) if !found.is_dir() => Ok(false),
        _ => Ok(target.read_dir()?.next().is_none()),
    }
}

struct Place {
    parent: PathBuf,
    target: PathBuf,
}

impl Place {
    fn prepare(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let parent = target.parent().ok_or(ErrorKind::AlreadyExists)?.to_owned();
        fs::create_dir_all(&parent)?;
        sweep(&parent);
        Ok(Self { parent, target })
    }
}

fn sync(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// A file that has not yet appeared.
pub struct StagedFile {
    file: NamedTempFile,
    place: Place,
}

impl StagedFile {
    /// Makes the folders above `target`.
    pub fn beside(target: &Path, mode: u32) -> io::Result<Self> {
        let place = Place::prepare(target)?;
        let file = staging_file(&place.parent, mode)?;
        Ok(Self { file, place })
    }

    /// What to write to.
    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Renames it into place. `false` if something is there, which is then left as it is.
    pub fn finish(self) -> io::Result<bool> {
        self.file().sync_all()?;
        match self.file.persist_noclobber(&self.place.target) {
            Ok(_) => sync(&self.place.parent).map(|()| true),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failure) => Err(failure.error),
        }
    }

    /// Renames it over whatever file is there.
    pub fn replace(self) -> io::Result<()> {
        self.file().sync_all()?;
        self.file.persist(&self.place.target)?;
        sync(&self.place.parent)
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file().flush()
    }
}

/// A folder that has not yet appeared. Whoever writes a file in it syncs that file.
pub struct StagedFolder {
    _staging: Staging,
    folder: PathBuf,
    place: Place,
}

impl StagedFolder {
    /// Makes the folders above `target`.
    pub fn beside(target: &Path, mode: u32) -> io::Result<Self> {
        let place = Place::prepare(target)?;
        let staging = Staging::create(&place.parent)?;
        let folder = staging.path(0);
        fs::DirBuilder::new().mode(mode).create(&folder)?;
        Ok(Self {
            _staging: staging,
            folder,
            place,
        })
    }

    /// Where it is for now.
    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// Makes a new file in it, and the folders above that.
    pub fn create(&self, relative: &Path) -> io::Result<File> {
        if !(relative.components()).all(|part| matches!(part, Component::Normal(_))) {
            let message = format!("`{}` leaves its folder", relative.display());
            return Err(Error::integrity(message).into());
        }
        let path = self.folder.join(relative);
        fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
        File::create_new(path)
    }

    /// Renames it into place. `false` if that place is not [free](is_free).
    pub fn finish(self) -> io::Result<bool> {
        for entry in WalkDir::new(&self.folder) {
            let entry = entry?;
            if entry.file_type().is_dir() {
                sync(entry.path())?;
            }
        }
        // Renaming a folder replaces neither a file nor a folder that holds anything.
        match fs::rename(&self.folder, &self.place.target) {
            Ok(()) => sync(&self.place.parent).map(|()| true),
            Err(cause) if is_free(&self.place.target)? => Err(cause),
            Err(_) => Ok(false),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_takes_the_place_of_another_only_when_told_to() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("new/file");
        let staged = |text: &str| {
            let mut file = StagedFile::beside(&target, 0o666).unwrap();
            file.write_all(text.as_bytes()).unwrap();
            file
        };
        let [first, second, third] = ["first", "second", "third"].map(staged);
        assert!(!target.exists());
        assert!(first.finish().unwrap() && !second.finish().unwrap());
        assert_eq!(fs::read_to_string(&target).unwrap(), "first");
        third.replace().unwrap();
        assert_eq!(fs::read_to_string(&target).unwrap(), "third");
        assert_eq!(folder.path().join("new").read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_folder_takes_only_a_free_place_and_sweeps_up_litter() {
        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("target");
        fs::create_dir(&target).unwrap();
        fs::create_dir(folder.path().join(".menba-staging-killed")).unwrap();
        let [first, second] = ["a/first", "second"].map(|name| {
            let staged = StagedFolder::beside(&target, 0o777).unwrap();
            staged.create(name.as_ref()).unwrap();
            assert!(staged.create("../up".as_ref()).is_err());
            staged
        });
        assert!(first.finish().unwrap() && !second.finish().unwrap());
        assert!(target.join("a/first").exists() && !target.join("second").exists());
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
