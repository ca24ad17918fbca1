//! Where an export goes: a new file or folder, written beside its place and renamed into it.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use menba_closure::{MANIFEST, SIGNATURE};
use menba_model::{Code, Error, IoContext, Result};
use menba_system::{StagedFile, StagedFolder};

const LEDGER_FOLDER: &str = ".menba";

pub(crate) type Writer<'a> = BufWriter<&'a File>;

#[derive(Clone, Copy)]
pub(crate) enum Readers {
    Anyone,
    Owner,
}

impl Readers {
    fn narrow(self, mode: u32) -> u32 {
        match self {
            Self::Anyone => mode,
            Self::Owner => mode & 0o700,
        }
    }
}

/// A free place for an export.
pub(crate) struct Target<'a> {
    /// As the user wrote it.
    shown: &'a Path,
    /// With no links in it.
    folder: PathBuf,
    path: PathBuf,
    readers: Readers,
}

impl<'a> Target<'a> {
    /// Makes the folders above `shown`, once it is known that they harm nothing.
    pub fn claim(shown: &'a Path, readers: Readers) -> Result<Self> {
        let path = resolve(shown).cannot("write", shown)?;
        let is_taken = path.symlink_metadata().is_ok() || shown.symlink_metadata().is_ok();
        let folder = path.parent().filter(|_| !is_taken);
        let folder = folder.ok_or_else(|| taken(shown))?.to_owned();
        for above in folder.ancestors() {
            let holder = if [MANIFEST, SIGNATURE]
                .iter()
                .all(|it| above.join(it).exists())
            {
                "a bundle, which one more file would make invalid"
            } else if above.ends_with(LEDGER_FOLDER) {
                "a ledger's folder"
            } else {
                continue;
            };
            let message = format!("`{}` lies inside {holder}", shown.display());
            return Err(Error::refused(Code::TargetProtected, message)
                .with_hint("give `--out` a path outside it"));
        }
        fs::create_dir_all(&folder).cannot("make the folder of", shown)?;
        Ok(Self {
            shown,
            folder,
            path,
            readers,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// `write` may pass any of menba's errors through `io::Error`.
    pub fn write_file(&self, write: impl FnOnce(&mut Writer<'_>) -> io::Result<()>) -> Result<()> {
        self.settle(|| {
            let draft = StagedFile::beside(&self.path, self.readers.narrow(0o666))?;
            fill(draft.file(), write)?;
            draft.finish()
        })
    }

    pub fn write_folder(&self, write: impl FnOnce(&Draft) -> io::Result<()>) -> Result<()> {
        self.settle(|| {
            let draft = Draft(StagedFolder::beside(
                &self.path,
                self.readers.narrow(0o777),
            )?);
            write(&draft)?;
            draft.0.finish()
        })
    }

    /// `place` says whether the place was still free.
    fn settle(&self, place: impl FnOnce() -> io::Result<bool>) -> Result<()> {
        let placed = place().cannot("write", self.shown)?;
        placed.then_some(()).ok_or_else(|| taken(self.shown))
    }
}

/// A folder that has not yet appeared.
pub(crate) struct Draft(StagedFolder);

impl Draft {
    pub fn add(
        &self,
        relative: &Path,
        write: impl FnOnce(&mut Writer<'_>) -> io::Result<()>,
    ) -> io::Result<()> {
        let file = self.0.create(relative)?;
        fill(&file, write)?;
        file.sync_all()
    }
}

fn fill(file: &File, write: impl FnOnce(&mut Writer<'_>) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(256 << 10, file);
    write(&mut writer)?;
    writer.flush()
}

/// An absolute path with no links and no `..`, though its end need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(component);
        match resolved.canonicalize() {
            Ok(real) => resolved = real,
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => return Err(cause),
        }
    }
    Ok(resolved)
}

fn taken(path: &Path) -> Error {
    let message = format!(
        "`{}` is already there, and is left as it is",
        path.display()
    );
    Error::refused(Code::TargetExists, message)
        .with_hint("give `--out` a new path, or remove that one")
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;

    fn names_in(folder: &TempDir) -> Vec<String> {
        let entries = folder.path().read_dir().unwrap();
        let name = |entry: io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        entries.map(|entry| name(entry).unwrap()).collect()
    }

    #[test]
    fn a_failed_write_leaves_nothing_and_keeps_its_error() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("export");
        let target = Target::claim(&path, Readers::Anyone).unwrap();
        let fail = |out: &mut Writer<'_>| {
            out.write_all(&[0; 1 << 20])?;
            Err(Error::integrity("damaged").into())
        };
        let as_file = target.write_file(fail);
        let as_folder = target.write_folder(|draft| draft.add("a/b".as_ref(), fail));
        for outcome in [as_file, as_folder] {
            assert_eq!(outcome.unwrap_err().message(), "damaged");
        }
        assert_eq!(names_in(&folder), [""; 0]);
    }

    #[test]
    fn a_file_that_appears_meanwhile_is_kept() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("export");
        let target = Target::claim(&path, Readers::Anyone).unwrap();
        fs::write(&path, "rival").unwrap();
        for outcome in [
            target.write_file(|_| Ok(())),
            target.write_folder(|_| Ok(())),
        ] {
            assert_eq!(outcome.unwrap_err().code(), Code::TargetExists);
        }
        assert_eq!(fs::read_to_string(&path).unwrap(), "rival");
        assert_eq!(names_in(&folder), ["export"]);
    }

    #[test]
    fn no_path_leaves_a_folder() {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("export");
        let target = Target::claim(&path, Readers::Anyone).unwrap();
        let outcome = target.write_folder(|draft| draft.add("../up".as_ref(), |_| Ok(())));
        assert_eq!(outcome.unwrap_err().message(), "`../up` leaves its folder");
        assert_eq!(names_in(&folder), [""; 0]);
    }
}
