//! How a file is cut into records.

use menba_model::vocabulary;
use serde::{Deserialize, Serialize};

/// The field of `files` that names a file.
pub(crate) const PATH: &str = "path";
/// The field of `files` that holds the text of a file in UTF-8.
pub(crate) const CONTENT: &str = "content";

vocabulary! {
    #[non_exhaustive]
    Format {
        Csv = "csv",
        Tsv = "tsv",
        Jsonl = "jsonl",
        Json = "json",
        Lines = "lines",
        Conllu = "conllu",
        Sqlite = "sqlite",
        Parquet = "parquet",
        Workbook = "workbook",
        Duckdb = "duckdb",
        Yaml = "yaml",
        Xml = "xml",
        Files = "files",
        Opaque = "opaque",
    }
}

vocabulary! {
    #[non_exhaustive]
    Compression {
        Gzip = "gzip",
        Zstd = "zstd",
    }
}

vocabulary! {
    /// What holds a file as one of its members.
    #[non_exhaustive]
    Archive {
        Zip = "zip",
        Tar = "tar",
        TarGzip = "tar_gzip",
        TarZstd = "tar_zstd",
    }
}

vocabulary! {
    /// What a record of a CoNLL-U file is.
    Unit {
        Sentence = "sentence",
        Token = "token",
    }
}

/// A format with its options. With the file's bytes, it fixes every record and its number.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub format: Format,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compression: Option<Compression>,
    /// What follows `#` in the file's name: a table, a sheet, a member, or a JSON pointer to an array.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// Field names for a file that has no header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub columns: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// Title lines above the header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<Unit>,
    /// Present if the rest describes the member of an archive that `within` names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub archive: Option<Archive>,
    /// The fields whose values are in the names of each shard's folders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<String>,
}

impl Profile {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            compression: None,
            within: None,
            key: Vec::new(),
            columns: None,
            delimiter: None,
            encoding: None,
            skip: None,
            records: None,
            archive: None,
            partitions: Vec::new(),
        }
    }

    /// The profile that a path's extensions suggest.
    pub fn for_path(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let (path, compression) = match path.rsplit_once('.') {
            Some((stem, "gz")) => (stem, Some(Compression::Gzip)),
            Some((stem, "zst")) => (stem, Some(Compression::Zstd)),
            _ => (path.as_str(), None),
        };
        let format = match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "csv" => Format::Csv,
            "tsv" => Format::Tsv,
            "jsonl" | "ndjson" => Format::Jsonl,
            "json" => Format::Json,
            "txt" => Format::Lines,
            "conllu" => Format::Conllu,
            "sqlite" | "sqlite3" | "db" => Format::Sqlite,
            "parquet" => Format::Parquet,
            "yaml" | "yml" => Format::Yaml,
            "xml" | "bpmn" | "archimate" => Format::Xml,
            _ => return Self::new(Format::Opaque),
        };
        Self {
            compression,
            ..Self::new(format)
        }
    }

    /// As [`Self::for_path`], for a name that may go on with `#`. Only with that is a workbook, a
    /// DuckDB database or an archive more than one record.
    pub fn for_name(name: &str) -> Self {
        let Some((path, within)) = name.split_once('#') else {
            return Self::for_path(name);
        };
        let lower = path.to_ascii_lowercase();
        let has = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
        let member = |archive| Self {
            archive: Some(archive),
            ..Self::for_path(within.split('#').next().unwrap_or(within))
        };
        let profile = match () {
            _ if has(&[".zip"]) => member(Archive::Zip),
            _ if has(&[".tar"]) => member(Archive::Tar),
            _ if has(&[".tar.gz", ".tgz"]) => member(Archive::TarGzip),
            _ if has(&[".tar.zst"]) => member(Archive::TarZstd),
            _ if has(&[".xlsx", ".xlsm", ".xls", ".ods"]) => Self::new(Format::Workbook),
            _ if has(&[".duckdb", ".ddb"]) => Self::new(Format::Duckdb),
            _ => Self::for_path(path),
        };
        Self {
            within: Some(within.to_owned()),
            ..profile
        }
    }

    /// The path of the archive's member that it reads.
    pub fn member(&self) -> Option<&str> {
        self.archive.and(self.within.as_ref())?.split('#').next()
    }

    /// The table, sheet or array that it reads, in the member if there is one.
    pub fn table(&self) -> Option<&str> {
        match (self.archive, self.within.as_deref()?) {
            (Some(_), within) => Some(within.split_once('#')?.1),
            (None, within) => Some(within),
        }
    }

    /// Whether the same records may be stored with other bytes, such as the time of writing.
    pub fn has_unstable_bytes(&self) -> bool {
        matches!(self.format, Format::Workbook | Format::Duckdb)
            || self.archive.is_some()
            || self.compression == Some(Compression::Gzip)
    }

    /// How a shard is read once it is unpacked, with no regard to its folders.
    pub(crate) fn inner(&self) -> Self {
        let mut inner = Self {
            within: self.table().map(str::to_owned),
            archive: None,
            partitions: Vec::new(),
            ..self.clone()
        };
        inner.key.retain(|field| !self.partitions.contains(field));
        if self.format == Format::Duckdb {
            (inner.format, inner.within, inner.compression) = (Format::Parquet, None, None);
        }
        inner
    }

    /// The fields of the key: those declared, or `path` for `files`.
    pub fn key_fields(&self) -> Vec<String> {
        match self.format {
            Format::Files if self.key.is_empty() => vec![PATH.to_owned()],
            _ => self.key.clone(),
        }
    }

    /// The versioned name of the rules that select a record in this format.
    pub fn selector_profile(&self) -> String {
        format!("menba-{}-v1", self.format)
    }
}
