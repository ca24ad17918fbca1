//! What every format gives: a cursor over the records of one shard.

use menba_model::{Digest, Error, ErrorKind, Result};

use crate::parquet::ParquetCursor;
use crate::text::TextCursor;
use crate::values::Values;
use crate::whole::WholeFile;
use crate::xml::XmlCursor;
use crate::{Content, Fields, Format, Profile, Record, Shard};

/// Errors of a cursor name the line; the caller adds the file.
pub(crate) trait Cursor {
    /// The names of the fields, where the shard declares them.
    fn columns(&self) -> Option<&[String]>;

    /// Names the fields that `advance` gives. Called at most once, before the first record.
    fn select(&mut self, fields: &[String]) -> Result<()>;

    /// Moves to the next record, if there is one.
    fn advance(&mut self, values: &mut Values) -> Result<bool>;

    /// Passes over records.
    fn skip(&mut self, count: u32) -> Result<()> {
        let mut values = Values::default();
        for _ in 0..count {
            self.advance(&mut values)?;
        }
        Ok(())
    }

    fn line(&self) -> Option<u64> {
        None
    }

    /// Whether some record so far had this selected field, be it null.
    fn has_seen(&self, _slot: usize) -> bool {
        true
    }

    fn bytes(&self) -> Result<&[u8]>;

    fn sha256(&self) -> Result<Digest> {
        self.bytes().map(Digest::of)
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()>;

    /// Every decoded text in the record, with its top-level field.
    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.each_field(&mut |field, text| text.into_iter().for_each(|text| visit(field, text)))
    }

    fn fields(&self) -> Result<Fields> {
        let mut fields = Vec::new();
        self.each_field(&mut |field, text| {
            fields.push((field.to_owned(), text.map(str::to_owned)))
        })?;
        Ok(fields)
    }

    fn record(&self, row: u32, key: Vec<String>) -> Result<Record> {
        let bytes = self.bytes()?;
        Ok(Record {
            row,
            key,
            size: bytes.len() as u64,
            sha256: Digest::of(bytes),
            content: Some(Content {
                bytes: bytes.to_vec(),
                fields: self.fields()?,
            }),
        })
    }
}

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
            Sqlite | Parquet | Xml => Self::Assembled,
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
        Format::Sqlite => crate::sqlite::with_cursor(profile, shard, read)?,
        Format::Parquet => read(&mut ParquetCursor::open(profile, shard)?),
        Format::Xml => read(&mut XmlCursor::open(profile, &*shard.bytes)?),
        Format::Files | Format::Opaque => read(&mut WholeFile::new(name, profile.format, shard)),
        _ => read(&mut TextCursor::open(profile, &*shard.bytes)?),
    })
}

/// Names the file in an error, unless the operating system's message already does.
pub(crate) fn in_file(path: &str) -> impl Fn(Error) -> Error + Copy {
    move |error| match error.kind() {
        ErrorKind::Io => error,
        _ => error.at(path),
    }
}
