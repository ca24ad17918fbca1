//! The formats, each of which reads a shard as records.

pub(crate) mod cursor;
pub(crate) mod decode;
pub(crate) mod duckdb;
pub(crate) mod json;
pub(crate) mod parquet;
pub(crate) mod scalar;
pub(crate) mod sqlite;
pub(crate) mod text;
pub(crate) mod ties;
pub(crate) mod whole;
pub(crate) mod workbook;
pub(crate) mod xml;

use menba_model::Result;

use self::cursor::Cursor;
use self::parquet::ParquetCursor;
use self::text::TextCursor;
use self::whole::WholeFile;
use self::xml::XmlCursor;
use crate::{Format, Profile, Shard};

/// How the records of a format are reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// Each record is a span of the decoded text.
    Text,
    /// Records are put together from several places in the file.
    Assembled,
    /// A file is a record.
    Whole,
}

impl Family {
    pub(crate) fn of(format: Format) -> Self {
        use Format::*;
        match format {
            Csv | Tsv | Jsonl | Json | Lines | Conllu | Yaml => Self::Text,
            Sqlite | Parquet | Workbook | Duckdb | Xml => Self::Assembled,
            Files | Opaque => Self::Whole,
        }
    }
}

/// Lends a cursor, since SQLite's borrows its connection. `name` is the dataset's.
pub(crate) fn with_cursor<T>(
    name: &str,
    profile: &Profile,
    shard: &Shard,
    read: impl FnOnce(&mut dyn Cursor) -> T,
) -> Result<T> {
    Ok(match profile.format {
        Format::Sqlite => sqlite::with_cursor(profile, shard, read)?,
        Format::Parquet => read(&mut ParquetCursor::open(profile, shard)?),
        Format::Workbook => workbook::with_cursor(profile, &shard.bytes, read)?,
        Format::Xml => read(&mut XmlCursor::open(profile, &*shard.bytes)?),
        Format::Files | Format::Opaque => read(&mut WholeFile::new(name, profile.format, shard)),
        _ => read(&mut TextCursor::open(profile, &*shard.bytes)?),
    })
}
