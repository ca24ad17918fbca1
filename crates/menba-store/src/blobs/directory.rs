//! Blobs as read-only files, at `ab/cdef…` under one folder.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use menba_model::{Digest, IoContext, Result};
use tempfile::{NamedTempFile, TempPath};

use super::stored::name_of;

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

    pub fn path(&self, digest: Digest) -> PathBuf {
        self.root.join(name_of(digest))
    }

    pub fn size(&self, digest: Digest) -> Result<Option<u64>> {
        let path = self.path(digest);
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
    pub fn install(&self, draft: TempPath, digest: Digest) -> Result<()> {
        let path = self.path(digest);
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

    /// Makes an empty file.
    pub fn touch(&self, name: &str) -> Result<()> {
        let path = self.root.join(name);
        if path.exists() {
            return Ok(());
        }
        let folder = path.parent().unwrap_or(&self.root);
        in_folder(folder, || fs::write(&path, "")).cannot("create", &path)
    }

    /// The name and size of every file but the drafts.
    pub fn list(&self) -> Result<Vec<(String, u64)>> {
        if !self.root.try_exists().cannot("read", &self.root)? {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        let walk = walkdir::WalkDir::new(&self.root).max_depth(2).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() != 1 || entry.file_name() != DRAFTS) {
            let found = entry.and_then(|entry| Ok((entry.metadata()?, entry.into_path())));
            let (metadata, path) = found.map_err(io::Error::from).cannot("read", &self.root)?;
            if let (true, Ok(name)) = (metadata.is_file(), path.strip_prefix(&self.root)) {
                files.push((name.to_string_lossy().into_owned(), metadata.len()));
            }
        }
        Ok(files)
    }

    /// Removes these blobs, and the drafts that interrupted commands left.
    pub fn remove(&self, digests: &[Digest]) -> Result<()> {
        let gone = |removal: io::Result<()>, path: &Path| match removal {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            other => other.cannot("remove", path),
        };
        for path in digests.iter().map(|digest| self.path(*digest)) {
            gone(fs::remove_file(&path), &path)?;
        }
        let drafts = self.root.join(DRAFTS);
        gone(fs::remove_dir_all(&drafts), &drafts)
    }

    pub fn sync(&self, digests: &BTreeSet<Digest>) -> Result<()> {
        if digests.is_empty() {
            return Ok(());
        }
        #[cfg(target_os = "linux")]
        if digests.len() > SYNC_EACH_UP_TO {
            let root = File::open(&self.root).cannot("read", &self.root)?;
            return rustix::fs::syncfs(root)
                .map_err(io::Error::from)
                .cannot("write in", &self.root);
        }
        let files: Vec<_> = digests.iter().map(|digest| self.path(*digest)).collect();
        let folders: BTreeSet<_> = files.iter().filter_map(|file| file.parent()).collect();
        let files = files.iter().map(PathBuf::as_path);
        files
            .chain(folders)
            .chain([self.root.as_path()])
            .try_for_each(sync)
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
