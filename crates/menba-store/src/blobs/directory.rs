//! Objects as read-only files under one folder.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use menba_model::{IoContext, Result};
use tempfile::{NamedTempFile, TempPath};

use super::stored::Object;

const CHUNK: usize = 128 << 10;
const DRAFTS: &str = "drafts";

/// Past this many files, one sync of the file system costs less than a sync of each.
#[cfg(target_os = "linux")]
const SYNC_EACH_UP_TO: usize = 64;

#[derive(Clone)]
pub(super) struct Directory {
    root: PathBuf,
}

impl Directory {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, object: Object) -> PathBuf {
        self.root.join(object.name())
    }

    pub fn size(&self, object: Object) -> Result<Option<u64>> {
        let path = self.path(object);
        match path.metadata() {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            other => Ok(Some(other.cannot("read", path)?.len())),
        }
    }

    /// A file that [`Directory::install`] can move into place.
    pub fn draft(&self) -> Result<NamedTempFile> {
        let folder = self.root.join(DRAFTS);
        let mut builder = tempfile::Builder::new();
        builder.permissions(Permissions::from_mode(0o444));
        in_folder(&folder, || builder.tempfile_in(&folder)).cannot("write in", &folder)
    }

    /// Gives a draft its name. It is not durable until [`Directory::sync`].
    pub fn install(&self, draft: TempPath, object: Object) -> Result<()> {
        let path = self.path(object);
        let folder = path.parent().expect("a blob is in a folder");
        if !folder.is_dir() {
            fs::create_dir_all(folder).cannot("create", folder)?;
        }
        let draft = match draft.persist_noclobber(&path) {
            Ok(()) => return Ok(()),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => failure.path,
            Err(failure) => return Err(failure.error).cannot("write", &path),
        };
        if same_bytes(&draft, &path).unwrap_or(false) {
            return Ok(());
        }
        // The stored copy is damaged, and rows may name it: replace it only with durable bytes.
        sync(&draft)?;
        draft
            .persist(&path)
            .map_err(|failure| failure.error)
            .cannot("write", &path)
    }

    /// Gives a file an object's name, in place of any that has it.
    pub fn replace(&self, file: &Path, object: Object) -> Result<PathBuf> {
        let path = self.path(object);
        let folder = path.parent().unwrap_or(&self.root);
        in_folder(folder, || fs::rename(file, &path)).cannot("write", &path)?;
        Ok(path)
    }

    /// Makes an empty file.
    pub fn touch(&self, object: Object) -> Result<()> {
        let path = self.path(object);
        if path.exists() {
            return Ok(());
        }
        let folder = path.parent().unwrap_or(&self.root);
        in_folder(folder, || fs::write(&path, "")).cannot("create", &path)
    }

    /// Each object with its size. Other files are passed over.
    pub fn list(&self) -> Result<Vec<(Object, u64)>> {
        if !self.root.try_exists().cannot("read", &self.root)? {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        let walk = walkdir::WalkDir::new(&self.root).max_depth(2).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() != 1 || entry.file_name() != DRAFTS) {
            let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
            let (metadata, path) = match found.map_err(io::Error::from) {
                // Another command has just packed it.
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                found => found.cannot("read", &self.root)?,
            };
            if let (true, Ok(name)) = (metadata.is_file(), path.strip_prefix(&self.root)) {
                let object = Object::named(&name.to_string_lossy());
                files.extend(object.map(|object| (object, metadata.len())));
            }
        }
        Ok(files)
    }

    pub fn remove(&self, objects: &[Object]) -> Result<()> {
        let mut paths = objects.iter().map(|object| self.path(*object));
        paths.try_for_each(|path| gone(fs::remove_file(&path), &path))
    }

    /// Removes the drafts that interrupted commands left.
    pub fn remove_drafts(&self) -> Result<()> {
        let drafts = self.root.join(DRAFTS);
        gone(fs::remove_dir_all(&drafts), &drafts)
    }

    pub fn sync(&self, objects: &BTreeSet<Object>) -> Result<()> {
        #[cfg(target_os = "linux")]
        if objects.len() > SYNC_EACH_UP_TO {
            let root = File::open(&self.root).cannot("read", &self.root)?;
            return rustix::fs::syncfs(root)
                .map_err(io::Error::from)
                .cannot("write in", &self.root);
        }
        let files: Vec<_> = objects.iter().map(|object| self.path(*object)).collect();
        let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        let files = files.iter().map(PathBuf::as_path);
        let synced = |path: &Path| match sync(path) {
            // A plain copy goes only once the packed one is durable.
            Err(_) if !path.exists() => Ok(()),
            synced => synced,
        };
        files
            .chain(folders)
            .chain([self.root.as_path()])
            .try_for_each(synced)
    }
}

fn gone(removal: io::Result<()>, path: &Path) -> Result<()> {
    match removal {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        other => other.cannot("remove", path),
    }
}

/// Does `action`, and once more after making `folder` if that was missing.
fn in_folder<T>(folder: &Path, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match action() {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder).and_then(|()| action())
        }
        other => other,
    }
}

fn sync(path: &Path) -> Result<()> {
    File::open(path)
        .and_then(|file| file.sync_all())
        .cannot("write", path)
}

fn same_bytes(left: &Path, right: &Path) -> io::Result<bool> {
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(CHUNK, file));
    let (mut left, mut right) = (open(left)?, open(right)?);
    loop {
        let (ours, theirs) = (left.fill_buf()?, right.fill_buf()?);
        let common = ours.len().min(theirs.len());
        if common == 0 || ours[..common] != theirs[..common] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        left.consume(common);
        right.consume(common);
    }
}
