//! Finds, reads and decodes the files of a conversion, and remembers each one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use menba_model::{Code, Digest, Error, IoContext, Result};
use walkdir::WalkDir;

pub(crate) type SourceId = usize;

const SKIPPED_FOLDERS: [&str; 3] = [".git", ".menba", "node_modules"];

pub(crate) struct Source {
    /// As the user wrote it.
    pub path: PathBuf,
    pub canonical: PathBuf,
    pub sha256: Digest,
    /// How many records a pipeline sees in it.
    pub rows: u32,
}

#[derive(Default)]
pub(crate) struct Sources {
    pub all: Vec<Source>,
    by_canonical: HashMap<PathBuf, SourceId>,
}

impl Sources {
    pub fn read(&mut self, path: &Path) -> Result<(SourceId, Vec<u8>)> {
        let canonical = path.canonicalize().cannot("read", path)?;
        let bytes = read_file(path)?;
        let next = self.all.len();
        let id = *self.by_canonical.entry(canonical.clone()).or_insert(next);
        if id == next {
            self.all.push(Source {
                path: path.to_owned(),
                canonical,
                sha256: Digest::of(&bytes),
                rows: 1,
            });
        }
        Ok((id, bytes))
    }

    pub fn find(&self, path: &Path) -> Option<SourceId> {
        self.by_canonical.get(&path.canonicalize().ok()?).copied()
    }
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    // A pipe or a device would never end.
    if !path.metadata().cannot("read", path)?.is_file() {
        let message = format!("`{}` is not a regular file", path.display());
        return Err(Error::input(Code::NotAFile, message).with_hint("name a file"));
    }
    std::fs::read(path).cannot("read", path)
}

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let extension = path.extension().unwrap_or_default();
    extensions
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// The folder that holds `path`, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// `path` itself, or the files under it that have one of `extensions`, in path order.
pub(crate) fn expand(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0
            || !SKIPPED_FOLDERS
                .iter()
                .any(|name| entry.file_name() == *name)
    }) {
        let entry = entry.map_err(std::io::Error::from).cannot("search", path)?;
        if has_extension(entry.path(), extensions) && entry.path().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// Decodes by the byte-order mark, else as `declared`, else as UTF-8.
pub(crate) fn decode(
    bytes: &[u8],
    declared: Option<&'static Encoding>,
    path: &Path,
) -> Result<String> {
    let mut decoder = declared.unwrap_or(UTF_8).new_decoder();
    let capacity = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    let mut text = String::with_capacity(capacity.unwrap_or_default());
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true) {
        (DecoderResult::InputEmpty, _) => Ok(text),
        _ => {
            let line = text.matches('\n').count() + 1;
            let encoding = decoder.encoding().name();
            let message = format!(
                "{}:{line}: the text is not valid {encoding}",
                path.display()
            );
            Err(Error::input(Code::BadEncoding, message).with_hint("save the file as UTF-8"))
        }
    }
}

pub(crate) fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
