//! One record's logical bytes, away from their file.

use menba_model::Result;

use super::cursor::Cursor;
use super::text::TextCursor;
use crate::fault::{bad_profile, bad_record};
use crate::io::window::Window;
use crate::values::Values;
use crate::{Fields, Format, Profile};

/// The fields that a record's logical bytes hold.
///
/// `columns` is [`Dataset::columns`](crate::Dataset::columns) of its file. A CoNLL-U token's
/// `sent_id` and a file's `path` are not in those bytes, and are left out.
pub fn decode_record(
    profile: &Profile,
    columns: Option<&[String]>,
    bytes: &[u8],
) -> Result<Fields> {
    match profile.format {
        Format::Files | Format::Opaque => Ok(Vec::new()),
        _ => with_record(profile, columns, bytes, |cursor| cursor.fields()),
    }
}

pub(crate) fn with_record<T>(
    profile: &Profile,
    columns: Option<&[String]>,
    bytes: &[u8],
    read: impl FnOnce(&dyn Cursor) -> Result<T>,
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
        Format::Sqlite | Format::Parquet => Box::new(TextCursor::resume(
            &Profile::new(Format::Jsonl),
            None,
            Window::over(text),
        )?),
        _ => Box::new(TextCursor::resume(profile, columns, Window::over(text))?),
    };
    let mut values = Values::default();
    cursor.select(&[])?;
    if !cursor.advance(&mut values)? || cursor.bytes()? != bytes {
        return Err(not_one());
    }
    read(&*cursor)
}
