//! Why a delimited file does not fit its header, and which option mends it.

use menba_model::{Error, Result};

use super::dialect::Dialect;
use crate::Profile;
use crate::fault::{bad_profile, bad_record, list, repeated};
use crate::io::window::Window;

/// How far below a title the real header is looked for.
const TITLE_LINES: usize = 20;

pub(crate) struct Diagnosis {
    dialect: Dialect,
    delimiter_declared: bool,
    has_header: bool,
}

impl Diagnosis {
    pub(crate) fn new(profile: &Profile, dialect: Dialect) -> Self {
        Self {
            dialect,
            delimiter_declared: profile.delimiter.is_some(),
            has_header: profile.columns.is_none(),
        }
    }

    /// The cure, if `text` holds a usual delimiter that is not the profile's.
    pub(crate) fn other_delimiter(&self, text: &str) -> Option<String> {
        let mut others = [';', '\t', ',', '|'].into_iter();
        let other = others
            .find(|&other| other != char::from(self.dialect.delimiter) && text.contains(other))?;
        let other = other.to_string();
        Some(format!(
            "the fields seem to be separated by {other:?}: add `delimiter: {other:?}`"
        ))
    }

    pub(crate) fn check_declared(&self, columns: &[String]) -> Result<()> {
        match repeated(columns) {
            Some(name) => Err(bad_profile(
                format!("`columns` repeats {name:?}"),
                "give each column its own name",
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn check_header(
        &self,
        names: &[String],
        line: u64,
        window: &Window<'_>,
    ) -> Result<()> {
        let delimiter = char::from(self.dialect.delimiter).to_string();
        let text = names.join(&delimiter);
        if let Some(named) = text
            .to_ascii_lowercase()
            .strip_prefix("sep=")
            .filter(|rest| rest.len() == 1)
        {
            return Err(bad_record(
                format!("{text:?} is a spreadsheet's note, not the header"),
                format!("add `delimiter: {named:?}` and `skip: {line}`"),
            ));
        }
        let below = self
            .lines_below(window)
            .find(|(_, cells)| cells.iter().any(|cell| !cell.is_empty()));
        let wider_below = below.as_ref().is_some_and(|(_, cells)| cells.len() > 1);
        if let ([name], false, Some(cure)) =
            (names, self.delimiter_declared, self.other_delimiter(&text))
        {
            let or_title = if wider_below {
                format!("; if the line is a title, add `skip: {line}`")
            } else {
                String::new()
            };
            return Err(bad_record(
                format!("the header is the one field {}", list(&[name])),
                format!("{cure}{or_title}; if it is one field, add `delimiter: {delimiter:?}`"),
            ));
        }
        // A spreadsheet pads a title with empty cells to the width of the table.
        let named = names.iter().filter(|name| !name.is_empty()).count();
        let named_below = below.as_ref().map_or(0, |(_, cells)| {
            cells.iter().filter(|cell| !cell.is_empty()).count()
        });
        if named <= 1 && names.len() - named > 1 && named_below > named {
            let skip = below.map_or(line, |(line, _)| line - 1);
            return Err(bad_record(
                format!(
                    "{} is not a header: its columns have no names",
                    list(&[text])
                ),
                format!("if the header is on line {}, add `skip: {skip}`", skip + 1),
            ));
        }
        match repeated(names) {
            Some(name) => Err(bad_record(
                format!("the header repeats the name {}", list(&[name])),
                format!(
                    "rename one of the columns, or name them all with `columns:` and add `skip: {line}`"
                ),
            )),
            None => Ok(()),
        }
    }

    pub(crate) fn missing_field(
        &self,
        error: Error,
        fields: &[String],
        columns: &[String],
        window: &Window<'_>,
    ) -> Error {
        if !self.has_header {
            return error;
        }
        let mut below = self.lines_below(window);
        if let Some((line, _)) =
            below.find(|(_, cells)| fields.iter().all(|field| cells.contains(field)))
        {
            return error.with_hint(format!(
                "the header seems to be on line {line}: add `skip: {}`",
                line - 1
            ));
        }
        let joined = |column: &&String| {
            let mut pieces = column.split([';', '\t', ',', '|']);
            !fields.contains(column)
                && pieces.any(|piece| fields.iter().any(|field| field == piece))
        };
        match columns
            .iter()
            .find(joined)
            .and_then(|column| self.other_delimiter(column))
        {
            Some(cure) => error.with_hint(cure),
            None => error,
        }
    }

    /// `first` is the line of the row, if it is the first record.
    pub(crate) fn ragged(
        &self,
        columns: &[String],
        row: &str,
        cells: usize,
        first: Option<u64>,
    ) -> Error {
        let (source, sample) = match self.has_header {
            true => ("the header", columns.concat()),
            false => ("`columns`", row.to_owned()),
        };
        let noun = if cells == 1 { "field" } else { "fields" };
        let cause = format!(
            "the row has {cells} {noun}, and {source} has {}",
            columns.len()
        );
        let other = self
            .other_delimiter(&sample)
            .filter(|_| first.is_some() || !self.delimiter_declared);
        let skip = first.filter(|_| self.has_header && cells > columns.len());
        let skip = skip.map(|line| {
            format!(
                "if this line is the header, below a title, add `skip: {}`",
                line - 1
            )
        });
        let mend = if self.dialect.quotes {
            "give every row as many fields, and quote a value that holds the delimiter"
        } else {
            "give every row as many fields; `tsv` has no quoting, so a quoted file needs `format: csv` with `delimiter: \"\\t\"`"
        };
        let cures: Vec<_> = other
            .into_iter()
            .chain(skip)
            .chain([mend.to_owned()])
            .collect();
        bad_record(cause, cures.join("; otherwise, "))
    }

    /// The next few lines that are already in the window, each with its number and its cells.
    fn lines_below<'a>(
        &self,
        window: &'a Window<'_>,
    ) -> impl Iterator<Item = (u64, Vec<String>)> + use<'a> {
        let dialect = self.dialect;
        let mut start = 0;
        let rows = std::iter::from_fn(move || {
            let text = window.rest().get(start..).filter(|text| !text.is_empty())?;
            let mut cells = Vec::new();
            let (end, _) = dialect.split(text.as_bytes(), &mut cells).ok()?;
            let line = window.line_at(start);
            start += end + window.ending_at(start + end)?;
            Some((line, dialect.values(text, &cells)))
        });
        rows.take(TITLE_LINES)
    }
}
