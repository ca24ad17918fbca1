//! Finds the files on disk that a path, a glob or a folder names.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use glob::{MatchOptions, Pattern};
use menba_model::{Code, Error, IoContext, Result};
use menba_pipeline::FileSpec;
use menba_records::{Format, path_from_text, path_to_text};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

/// The folder that Python leaves beside the modules that it imports.
pub const BYTECODE: &str = "__pycache__";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    File,
    Glob,
    Folder,
}

pub struct Listed {
    /// From the root, as `path_to_text` writes it.
    pub path: String,
    pub metadata: Metadata,
}

impl Listed {
    pub fn is_executable(&self) -> bool {
        self.metadata.permissions().mode() & 0o100 != 0
    }
}

/// The regular files that `path` names under `root`, in path order. `None` if it names nothing.
///
/// A link that the path itself names is followed. One that is met on the way is refused, since it
/// could bring in anything on the machine.
pub fn list(root: &Path, path: &str, shape: Shape) -> Result<Option<Vec<Listed>>> {
    let base = base_of(path, shape);
    let metadata = match root.join(path_from_text(base)).metadata() {
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other.cannot("read", base)?,
    };
    match shape {
        Shape::File if metadata.is_file() => Ok(Some(vec![Listed {
            path: path.into(),
            metadata,
        }])),
        Shape::File if metadata.is_dir() => Err(unfit(path, "is a folder")
            .with_hint("give it `format: files`, or name its shards with a glob")),
        Shape::File => {
            Err(unfit(path, "is not a regular file").with_hint("save its bytes to a file"))
        }
        Shape::Folder if !metadata.is_dir() => {
            Err(unfit(path, "is not a folder").with_hint("`format: files` is for folders"))
        }
        Shape::Folder => walk(root, base, usize::MAX, |_| true).map(Some),
        Shape::Glob => {
            let glob = Pattern::new(path).map_err(|cause| {
                unfit(path, &format!("is not a glob: {}", cause.msg))
                    .with_hint("mend the pattern")
                    .caused_by(cause)
            })?;
            // As in a shell, a wildcard passes over hidden files, such as the checksums that Spark writes.
            let options = MatchOptions {
                require_literal_separator: true,
                require_literal_leading_dot: true,
                case_sensitive: true,
            };
            let levels = path[base.len()..]
                .split('/')
                .filter(|level| !level.is_empty())
                .count();
            let depth = if path.contains("**") {
                usize::MAX
            } else {
                levels
            };
            let shards = walk(root, base, depth, |found| glob.matches_with(found, options))?;
            Ok(Some(shards).filter(|shards| !shards.is_empty()))
        }
    }
}

/// The path itself, or the folder in front of a glob's first wildcard.
pub fn base_of(path: &str, shape: Shape) -> &str {
    match (shape, path.find(['*', '?', '['])) {
        (Shape::Glob, Some(wildcard)) => path[..wildcard]
            .rsplit_once('/')
            .map_or("", |(base, _)| base),
        _ => path,
    }
}

fn walk(
    root: &Path,
    base: &str,
    depth: usize,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<Listed>> {
    let ledger = root.join(crate::state_folder::STATE_FOLDER);
    let entries = WalkDir::new(root.join(path_from_text(base)))
        .min_depth(1)
        .max_depth(depth);
    let mut found = Vec::new();
    for entry in entries.into_iter().filter_entry(|entry| {
        let name = entry.file_name();
        entry.path() != ledger && name != BYTECODE && !menba_system::is_staging(name)
    }) {
        let entry = entry.map_err(std::io::Error::from).cannot("list", base)?;
        let relative = entry
            .path()
            .strip_prefix(root)
            .expect("the walk starts under the root");
        let kind = entry.file_type();
        let hides_files = kind.is_symlink() && entry.depth() < depth && entry.path().is_dir();
        let path = path_to_text(relative);
        if kind.is_dir() || is_litter(entry.file_name()) || !(wanted(&path) || hides_files) {
            continue;
        }
        if !kind.is_file() {
            let what = if kind.is_symlink() {
                "is a symbolic link"
            } else {
                "is not a regular file"
            };
            return Err(
                unfit(&path, what).with_hint("put a copy in its place, or move it elsewhere")
            );
        }
        let metadata = entry
            .metadata()
            .map_err(std::io::Error::from)
            .cannot("read", relative)?;
        found.push(Listed { path, metadata });
    }
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(found)
}

/// Whether a desktop leaves files of this name in the folders that it shows or copies.
pub fn is_litter(name: &OsStr) -> bool {
    let names = [".DS_Store", "Thumbs.db", "ehthumbs.db", "desktop.ini"];
    name.as_encoded_bytes().starts_with(b"._")
        || names.iter().any(|it| name.eq_ignore_ascii_case(it))
}

fn unfit(path: &str, why: &str) -> Error {
    Error::input(Code::UnfitFile, format!("`{path}` {why}"))
}

impl Shape {
    pub fn of(file: &FileSpec) -> Self {
        match (file.is_glob, file.profile.format) {
            (true, _) => Self::Glob,
            (false, Format::Files) => Self::Folder,
            (false, _) => Self::File,
        }
    }
}
