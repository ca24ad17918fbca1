//! `csv` and `tsv`.

use std::ops::Range;

use menba_model::{Code, Error, Result};

use super::dialect::{Broken, Dialect};
use super::header::Diagnosis;
use super::syntax::Syntax;
use crate::Profile;
use crate::fault::{bad_record, on_line, positions, too_wide};
use crate::io::window::{Span, Window};
use crate::values::Values;

pub(crate) struct Delimited {
    dialect: Dialect,
    diagnosis: Diagnosis,
    /// `None` until the header is read, and in a file that has no lines.
    columns: Option<Vec<String>>,
    selected: Vec<usize>,
    cells: Vec<Range<usize>>,
    first: bool,
}

impl Delimited {
    pub(crate) fn new(profile: &Profile, columns: Option<&[String]>) -> Result<Self> {
        let dialect = Dialect::of(profile)?;
        Ok(Self {
            dialect,
            diagnosis: Diagnosis::new(profile, dialect),
            columns: profile.columns.as_deref().or(columns).map(<[_]>::to_vec),
            selected: Vec::new(),
            cells: Vec::new(),
            first: true,
        })
    }

    #[inline]
    fn next_row(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        loop {
            let (end, quoted) = match self
                .dialect
                .split(window.rest().as_bytes(), &mut self.cells)
            {
                Ok(row) => row,
                Err(Broken::Unclosed(open)) => {
                    let line = window.line_at(open);
                    match window.more() {
                        Ok(true) => continue,
                        Ok(false) => return Err(unclosed(line, "")),
                        Err(error) if error.code() == Code::LimitExceeded => {
                            return Err(unclosed(line, " within the limit of 64 MiB for a record"));
                        }
                        Err(error) => return Err(error),
                    }
                }
                Err(Broken::Stray { open, after }) => return Err(self.stray(window, open, after)),
                Err(Broken::Wide) => return Err(on_line(too_wide(), window.line())),
            };
            match window.ending_at(end) {
                None => drop(window.more()?),
                Some(0) if end == 0 => return Ok(None),
                Some(ending) if end == 0 => drop(window.take_one_line(0, ending)),
                Some(ending) if quoted => {
                    let span = window.take(end);
                    window.take_one_line(0, ending);
                    return Ok(Some(span));
                }
                Some(ending) => return Ok(Some(window.take_one_line(end, ending))),
            }
        }
    }

    fn stray(&self, window: &Window<'_>, open: usize, after: usize) -> Error {
        let (opened, closed) = (window.line_at(open), window.line_at(after));
        if opened != closed {
            return unclosed(
                opened,
                &format!(" properly: the next one is on line {closed}"),
            );
        }
        let next: String = window.rest()[after..].chars().take(1).collect();
        let cure = self.diagnosis.other_delimiter(&next);
        let cure = cure.unwrap_or_else(|| "double each quote inside a quoted field".into());
        on_line(
            bad_record(format!("{next:?} follows a closing quote"), cure),
            opened,
        )
    }
}

fn unclosed(line: u64, how: &str) -> Error {
    let cure = "close the quote, and double each quote inside a quoted field; \
                if the file has no quoting, use `format: tsv` with its `delimiter:`";
    on_line(
        bad_record(format!("a quote is not closed{how}"), cure),
        line,
    )
}

impl Syntax for Delimited {
    fn begin(&mut self, window: &mut Window<'_>) -> Result<()> {
        if let Some(columns) = &self.columns {
            return self.diagnosis.check_declared(columns);
        }
        let Some(span) = self.next_row(window)? else {
            return Ok(());
        };
        let names = self.dialect.values(window.text(&span), &self.cells);
        let checked = self.diagnosis.check_header(&names, span.line, window);
        checked.map_err(|error| on_line(error, span.line))?;
        self.columns = Some(names);
        Ok(())
    }

    fn columns(&self) -> Option<&[String]> {
        self.columns.as_deref()
    }

    fn select(&mut self, fields: &[String], window: &Window<'_>) -> Result<()> {
        if let Some(columns) = &self.columns {
            let explain = |error| self.diagnosis.missing_field(error, fields, columns, window);
            self.selected = positions(fields, columns).map_err(explain)?;
        }
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        let width = self.columns.as_ref().map_or(0, Vec::len);
        let span = loop {
            match self.next_row(window)? {
                None => return Ok(None),
                Some(span) if self.cells.len() != width && window.text(&span).trim().is_empty() => {
                }
                Some(span) => break span,
            }
        };
        let columns = self.columns.as_deref().unwrap_or_default();
        if self.cells.len() != width {
            let first = self.first.then_some(span.line);
            let error = self
                .diagnosis
                .ragged(columns, window.text(&span), self.cells.len(), first);
            return Err(on_line(error, span.line));
        }
        self.first = false;
        Ok(Some(span))
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        values.reset(self.selected.len());
        for (slot, &column) in self.selected.iter().enumerate() {
            values.write(slot, |out| {
                self.dialect
                    .unquote(&record[self.cells[column].clone()], out);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        let mut value = String::new();
        for (name, cell) in self.columns.iter().flatten().zip(&self.cells) {
            let cell = &record[cell.clone()];
            if cell.starts_with('"') {
                value.clear();
                self.dialect.unquote(cell, &mut value);
                visit(name, Some(&value));
            } else {
                visit(name, Some(cell));
            }
        }
        Ok(())
    }
}
