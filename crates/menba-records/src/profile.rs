//! How a file is cut into records.

use menba_model::vocabulary;
use serde::{Deserialize, Serialize};

/// The field of `files` that names a file.
pub(crate) const PATH: &str = "path";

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
    /// What follows `#` in the file's name: a table, or a JSON pointer to an array.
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
