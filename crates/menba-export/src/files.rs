//! Facts about files that several formats state.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;

use menba_closure::graph::{File, Part};
use menba_model::Result;
use menba_records::{Archive, Compression, Format, path_from_text};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};

use crate::Export;
use crate::records::if_available;

/// The name of the digest of a glob or a folder, which is no SHA-256 of any file's bytes.
pub(crate) const PARTS_ROOT: &str = "menba-parts-v1";

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Any text as one segment of an IRI.
pub(crate) fn segment(text: &str) -> String {
    utf8_percent_encode(text, ALL_BUT_UNRESERVED).to_string()
}

/// Where a bundle keeps a released part.
pub(crate) fn data_path(part: &Part) -> String {
    format!("data/{}", part.path)
}

/// A path as a relative IRI.
pub(crate) fn path_iri(path: &str) -> String {
    const KEEPING_SLASHES: &AsciiSet = &ALL_BUT_UNRESERVED.remove(b'/');
    percent_encode(path_from_text(path).as_os_str().as_bytes(), KEEPING_SLASHES).to_string()
}

/// The file's name without the table or array that follows `#`.
pub(crate) fn path_of(file: &File) -> &str {
    let within = file.profile.within.as_deref();
    let path = within.and_then(|it| file.name.strip_suffix(it)?.strip_suffix('#'));
    path.unwrap_or(&file.name)
}

/// Whether it is one file on disk, so that its digest is the SHA-256 of that.
pub(crate) fn is_single(file: &File) -> bool {
    match file.parts.as_slice() {
        [] => file.profile.format != Format::Files && !path_of(file).contains(['*', '?', '[']),
        [part] => part.sha256 == file.sha256,
        _ => false,
    }
}

/// The media type of the file's records, once any compression is undone.
pub(crate) fn plain_media_type(file: &File) -> &'static str {
    match file.profile.format {
        Format::Csv => "text/csv",
        Format::Tsv => "text/tab-separated-values",
        Format::Jsonl => "application/jsonlines",
        Format::Json => "application/json",
        Format::Lines | Format::Conllu => "text/plain",
        Format::Sqlite => "application/vnd.sqlite3",
        Format::Parquet => "application/vnd.apache.parquet",
        Format::Yaml => "application/yaml",
        Format::Xml => "application/xml",
        Format::Workbook => match path_of(file).to_lowercase().rsplit('.').next() {
            Some("xls") => "application/vnd.ms-excel",
            Some("ods") => "application/vnd.oasis.opendocument.spreadsheet",
            _ => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        },
        _ => "application/octet-stream",
    }
}

pub(crate) fn media_type(file: &File) -> &'static str {
    match file.profile.archive {
        Some(Archive::Zip) => return "application/zip",
        Some(Archive::TarGzip) => return "application/gzip",
        Some(Archive::TarZstd) => return "application/zstd",
        Some(_) => return "application/x-tar",
        None => {}
    }
    match file.profile.compression {
        None => plain_media_type(file),
        Some(Compression::Gzip) => "application/gzip",
        Some(Compression::Zstd) => "application/zstd",
        Some(_) => "application/octet-stream",
    }
}

/// The page of a licence, if the expression is one identifier of the SPDX list.
pub(crate) fn license_url(expression: &str) -> Option<String> {
    let is_identifier = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
    (expression.chars().all(is_identifier) && !expression.starts_with("LicenseRef-"))
        .then(|| format!("https://spdx.org/licenses/{expression}"))
}

impl Export {
    /// Each part of each output once, though two tables may share it, with its place in the first.
    pub(crate) fn output_parts(&self) -> Result<Vec<(&File, usize, &Part)>> {
        let mut seen = HashSet::new();
        let parts = self.outputs()?.into_iter().flat_map(|file| {
            let parts = file.parts.iter().enumerate();
            parts.map(move |(shard, part)| (file, shard, part))
        });
        Ok(parts.filter(|(.., part)| seen.insert(&part.path)).collect())
    }

    /// The columns that a table declares, if the scope holds them.
    pub(crate) fn columns(&self, file: &File) -> Result<Option<Vec<String>>> {
        if let Some(excerpt) = self.excerpt(file) {
            return Ok(excerpt.columns.clone());
        }
        let dataset = if_available(self.evidence().dataset(file))?;
        dataset.map_or(Ok(None), |dataset| dataset.columns())
    }
}
