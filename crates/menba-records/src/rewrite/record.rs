//! The text of a changed or new record.

use menba_model::Result;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::fault::{MAX_RECORD_BYTES, bad_record, positions, too_large};
use crate::format::json::{self, Selection};
use crate::format::text::Dialect;
use crate::values::Values;
use crate::{Format, Profile};

pub(super) enum Writer<'a> {
    Delimited(Dialect, &'a [String]),
    Json,
}

impl<'a> Writer<'a> {
    pub(super) fn new(profile: &Profile, columns: &'a [String]) -> Result<Self> {
        Ok(match profile.format {
            Format::Csv | Format::Tsv => Self::Delimited(Dialect::of(profile)?, columns),
            _ => Self::Json,
        })
    }

    pub(super) fn changed(
        &self,
        record: &str,
        fields: &[(String, Box<RawValue>)],
    ) -> Result<String> {
        let record = match *self {
            Self::Delimited(dialect, columns) => set_cells(dialect, columns, record, fields)?,
            Self::Json => {
                let set = |record: String, (field, value): &(String, Box<RawValue>)| {
                    set_member(&record, field, value)
                };
                let record = fields.iter().try_fold(record.to_owned(), set)?;
                Selection::default().extract(&record, &mut Values::default())?;
                record
            }
        };
        if record.len() > MAX_RECORD_BYTES {
            Err(too_large())
        } else {
            Ok(record)
        }
    }

    pub(super) fn added(&self, fields: &[(String, Box<RawValue>)]) -> Result<String> {
        match *self {
            Self::Delimited(_, []) => Err(bad_record(
                "the file has no header for a new record",
                "give the file its header",
            )),
            Self::Delimited(dialect, columns) => self.changed(
                &char::from(dialect.delimiter)
                    .to_string()
                    .repeat(columns.len() - 1),
                fields,
            ),
            Self::Json => self.changed("{}", fields),
        }
    }
}

fn set_cells(
    dialect: Dialect,
    columns: &[String],
    row: &str,
    fields: &[(String, Box<RawValue>)],
) -> Result<String> {
    let mut spans = Vec::new();
    dialect
        .split(row.as_bytes(), &mut spans)
        .map_err(|_| crate::fault::changed())?;
    let mut cells: Vec<String> = spans.into_iter().map(|span| row[span].to_owned()).collect();
    let alone = cells.len() == 1;
    let delimiter = char::from(dialect.delimiter);
    for (field, value) in fields {
        let cell = &mut cells[positions(std::slice::from_ref(field), columns)?[0]];
        let text = match serde_json::from_str::<Option<String>>(value.get()) {
            Ok(text) => text.unwrap_or_default(),
            Err(_) => value.to_string(),
        };
        // An empty line would be no record.
        let needs_quotes = text.contains([delimiter, '\n', '\r']) || (alone && text.is_empty());
        *cell = match dialect.quotes {
            true if needs_quotes || text.contains('"') || cell.starts_with('"') => {
                format!("\"{}\"", text.replace('"', "\"\""))
            }
            false if needs_quotes => {
                return Err(bad_record(
                    format!("`tsv` has no quoting, and the new value of {field:?} needs it"),
                    "give a value with no delimiter or line break, and leave no line empty",
                ));
            }
            _ => text,
        };
    }
    let row = cells.join(&delimiter.to_string());
    if row.is_empty() {
        Err(bad_record(
            "the new record is an empty line",
            "give it a value",
        ))
    } else {
        Ok(row)
    }
}

fn set_member(record: &str, field: &str, value: &RawValue) -> Result<String> {
    let path = json::path(field)?;
    let (mut raw, mut found) = (json::trim(record), 0);
    while found < path.len()
        && let Some(child) = json::descend(raw, &path[found..=found])?
    {
        (raw, found) = (child, found + 1);
    }
    let start = raw.as_ptr().addr() - record.as_ptr().addr();
    let end = start + raw.len();
    let Some((name, below)) = path[found..].split_first() else {
        return Ok(format!("{}{value}{}", &record[..start], &record[end..]));
    };
    if !raw.starts_with('{') {
        return Err(bad_record(
            format!("{field:?} leads into a value that is not an object"),
            "set the value above it as a whole",
        ));
    }
    let member = |name: &str, value: String| format!("{}:{value}", Value::from(name));
    let nested = below.iter().rev().fold(value.to_string(), |value, name| {
        format!("{{{}}}", member(name, value))
    });
    let comma = if json::trim(&raw[1..]) == "}" {
        ""
    } else {
        ","
    };
    Ok(format!(
        "{}{comma}{}{}",
        &record[..end - 1],
        member(name, nested),
        &record[end - 1..]
    ))
}
