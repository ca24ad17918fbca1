//! One record's logical bytes, away from their file.

use menba_model::Result;

use super::cursor::Cursor;
use super::scalar::Tie;
use super::text::TextCursor;
use super::ties::{has_ties, respell};
use super::whole::text_of;
use crate::fault::{bad_profile, bad_record, positions};
use crate::io::window::Window;
use crate::profile::CONTENT;
use crate::values::Values;
use crate::{Fields, Format, Profile, Unit};

/// The fields that a record's logical bytes hold.
///
/// `columns` is [`Dataset::columns`](crate::Dataset::columns) of its file. A CoNLL-U token's
/// `sent_id`, a file's `path` and a partition's fields are not in those bytes, and are left out.
pub fn decode_record(
    profile: &Profile,
    columns: Option<&[String]>,
    bytes: &[u8],
) -> Result<Fields> {
    match profile.format {
        Format::Files => {
            let content = text_of(bytes).map(|text| (CONTENT.to_owned(), Some(text.to_owned())));
            Ok(Vec::from_iter(content))
        }
        Format::Opaque => Ok(Vec::new()),
        format => {
            let text = str::from_utf8(bytes).ok().filter(|_| has_ties(format));
            let text = text.map(|text| respell(text, Tie::Even, false));
            let bytes = text.as_deref().map_or(bytes, str::as_bytes);
            with_record(profile, columns, bytes, |cursor| cursor.fields())
        }
    }
}

pub(crate) fn with_record<T>(
    profile: &Profile,
    columns: Option<&[String]>,
    bytes: &[u8],
    read: impl FnOnce(&dyn Cursor) -> Result<T>,
) -> Result<T> {
    with_values(profile, columns, &[], bytes, |cursor, _| read(cursor))
}

fn with_values<T>(
    profile: &Profile,
    columns: Option<&[String]>,
    fields: &[String],
    bytes: &[u8],
    read: impl FnOnce(&dyn Cursor, &Values) -> Result<T>,
) -> Result<T> {
    let not_one = || {
        bad_record(
            format!("these bytes are not one {} record", profile.format),
            "take the record from its file again",
        )
    };
    let text = String::from_utf8(bytes.to_vec()).map_err(|_| not_one())?;
    let mut cursor: Box<dyn Cursor> = match profile.format {
        Format::Csv | Format::Tsv if columns.is_none() && profile.columns.is_none() => {
            return Err(bad_profile(
                "a delimited record needs the names of its columns",
                "pass the file's columns",
            ));
        }
        Format::Xml => Box::new(crate::format::xml::XmlCursor::over(text)?),
        Format::Sqlite | Format::Parquet | Format::Workbook | Format::Duckdb => Box::new(
            TextCursor::resume(&Profile::new(Format::Jsonl), None, Window::over(text))?,
        ),
        _ if profile.archive.is_some() => Box::new(TextCursor::resume(
            &profile.inner(),
            columns,
            Window::over(text),
        )?),
        _ => Box::new(TextCursor::resume(profile, columns, Window::over(text))?),
    };
    let mut values = Values::default();
    cursor.select(fields)?;
    if !cursor.advance(&mut values)? || cursor.bytes()? != bytes {
        return Err(not_one());
    }
    read(&*cursor, &values)
}

/// Reads the same fields out of the logical bytes of many records of one file.
pub struct RecordDecoder<'a> {
    profile: &'a Profile,
    columns: Option<&'a [String]>,
    /// The fields that logical bytes can hold.
    selected: Vec<String>,
    /// For each field that was asked for, its place among those.
    slots: Vec<Option<usize>>,
}

/// What [`RecordDecoder::decode`] found in one record.
pub struct Decoded<'a> {
    values: &'a Values,
    slots: &'a [Option<usize>],
}

impl<'a> Decoded<'a> {
    /// The field's text or null, as a scan of the file gives it. `None` if the bytes cannot tell.
    pub fn get(&self, field: usize) -> Option<Option<&'a str>> {
        self.slots[field].map(|slot| self.values.get(slot))
    }
}

impl<'a> RecordDecoder<'a> {
    /// `columns` is as for [`decode_record`].
    pub fn new(profile: &'a Profile, columns: Option<&'a [String]>, fields: &[String]) -> Self {
        let is_in_bytes = |field: &String| match profile.format {
            _ if profile.partitions.contains(field) => false,
            Format::Files => field == CONTENT,
            Format::Opaque => false,
            Format::Conllu => profile.records != Some(Unit::Token) || field != "sent_id",
            // Their bytes are JSON, in which a column of such a name would be taken for a pointer.
            Format::Sqlite | Format::Parquet | Format::Workbook | Format::Duckdb
                if field.is_empty() || field.starts_with('/') =>
            {
                columns.is_some_and(|columns| !columns.contains(field))
            }
            _ => true,
        };
        let mut selected = Vec::new();
        let slot = |field: &String| {
            is_in_bytes(field).then(|| {
                let columns = columns.unwrap_or_default();
                let at = positions(std::slice::from_ref(field), columns);
                selected.push(at.map_or(field, |at| &columns[at[0]]).clone());
                selected.len() - 1
            })
        };
        Self {
            profile,
            columns,
            slots: fields.iter().map(slot).collect(),
            selected,
        }
    }

    pub fn decode<T>(&self, bytes: &[u8], read: impl FnOnce(Decoded<'_>) -> T) -> Result<T> {
        let slots = &self.slots;
        if self.selected.is_empty() || self.profile.format == Format::Files {
            let values = &mut Values::default();
            for slot in 0..self.selected.len() {
                values.insert(slot, text_of(bytes));
            }
            return Ok(read(Decoded { values, slots }));
        }
        with_values(
            self.profile,
            self.columns,
            &self.selected,
            bytes,
            |_, values| Ok(read(Decoded { values, slots })),
        )
    }
}
