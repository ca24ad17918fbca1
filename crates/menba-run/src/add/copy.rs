//! A copy of the project, for a command that may do anything to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use menba_model::{IoContext, Result};
use menba_records::path_to_text;
use menba_workspace::Observer;
use menba_workspace::listing::BYTECODE;
use menba_workspace::state_folder::state_folder;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::foreign::REPOSITORIES;
use crate::sandbox::is_environment;
use crate::scratch::PREFIX;

/// A file's inode and size, and the times of its last change.
type Stamp = (u64, u64, [i64; 4]);

pub(super) struct Copy {
    folder: TempDir,
    pub work: PathBuf,
    /// The project's installed packages, which are not copied.
    pub environments: Vec<String>,
    stamps: BTreeMap<String, Stamp>,
}

impl Copy {
    pub fn of(root: &Path, observer: &dyn Observer) -> Result<Self> {
        let parent = state_folder(root)?.join("tmp");
        let folder = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::Builder::new().prefix(PREFIX).tempdir_in(&parent))
            .cannot("write to", &parent)?;
        let work = folder.path().join("work");
        for name in ["home", "tmp", "lineage"] {
            fs::create_dir(folder.path().join(name)).cannot("write to", &parent)?;
        }
        let mut environments = Vec::new();
        let mut entries = WalkDir::new(root).follow_links(true).into_iter();
        while let Some(entry) = entries.next() {
            observer.check_cancelled()?;
            // A link that leads nowhere, or in a circle, is as good as absent.
            let Ok(entry) = entry else { continue };
            let (from, kind) = (entry.path(), entry.file_type());
            let inside = from.strip_prefix(root).expect("the walk is under the root");
            let is_inner = kind.is_dir() && entry.depth() > 0;
            if is_inner && (is_environment(from) || from.ends_with("node_modules")) {
                environments.push(path_to_text(inside));
                entries.skip_current_dir();
            } else if is_inner && is_cache(from) {
                entries.skip_current_dir();
            } else if kind.is_dir() {
                fs::create_dir(work.join(inside)).cannot("copy", inside)?;
            } else if kind.is_file() {
                copy_file(from, &work.join(inside)).cannot("copy", inside)?;
            }
        }
        let stamps = stamps(&work);
        Ok(Self {
            folder,
            work,
            environments,
            stamps,
        })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn had(&self, path: &str) -> bool {
        self.stamps.contains_key(path)
    }

    /// The files that are new or changed.
    pub fn written(&self) -> BTreeSet<String> {
        let now = stamps(&self.work).into_iter();
        let changed = now.filter(|(path, stamp)| self.stamps.get(path) != Some(stamp));
        changed.map(|(path, _)| path).collect()
    }
}

/// A tool that finds its cache does not read the files that the cache stands for.
fn is_cache(folder: &Path) -> bool {
    let is_dbts = folder.ends_with("target") && folder.with_file_name("dbt_project.yml").exists();
    is_dbts
        || REPOSITORIES
            .iter()
            .chain(&[BYTECODE])
            .any(|it| folder.ends_with(it))
}

/// With its time, which `make` compares and any write then changes.
fn copy_file(from: &Path, to: &Path) -> std::io::Result<()> {
    match fs::copy(from, to) {
        Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => Ok(()),
        copied => {
            copied.and_then(|_| fs::File::open(to)?.set_modified(from.metadata()?.modified()?))
        }
    }
}

fn stamps(work: &Path) -> BTreeMap<String, Stamp> {
    let entries = WalkDir::new(work).into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != BYTECODE);
    let stamp = |entry: walkdir::DirEntry| {
        let file = entry.metadata().ok().filter(|it| it.is_file())?;
        let times = [
            file.mtime(),
            file.mtime_nsec(),
            file.ctime(),
            file.ctime_nsec(),
        ];
        let path = path_to_text(entry.path().strip_prefix(work).ok()?);
        Some((path, (file.ino(), file.size(), times)))
    };
    entries.flatten().filter_map(stamp).collect()
}
