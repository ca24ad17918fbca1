//! `lines` and `jsonl`: a record on each line.

use menba_model::Result;

use super::syntax::Syntax;
use crate::fault::positions;
use crate::format::json::{self, Selection};
use crate::io::window::{Span, Window};
use crate::values::Values;

const LINE: &str = "line";

#[derive(Default)]
pub(crate) struct Lines {
    selected: usize,
}

fn next_unless(window: &mut Window<'_>, empty: impl Fn(&str) -> bool) -> Result<Option<Span>> {
    while let Some(span) = window.next_line()? {
        if !empty(window.text(&span)) {
            return Ok(Some(span));
        }
    }
    Ok(None)
}

impl Syntax for Lines {
    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.selected = positions(fields, &[LINE])?.len();
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        next_unless(window, str::is_empty)
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        values.reset(self.selected);
        (0..self.selected).for_each(|slot| values.set(slot, record));
        Ok(())
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        visit(LINE, Some(record));
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct JsonLines(Selection);

impl Syntax for JsonLines {
    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.0 = Selection::new(fields)?;
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        next_unless(window, |line| line.trim_ascii_start().is_empty())
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        self.0
            .extract(record, values)
            .map_err(|error| match record.trim_ascii() {
                "[" | "{" => {
                    error.with_hint("this looks like one JSON document: add `format: json`")
                }
                _ => error,
            })
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        json::each_field(record, visit)
    }

    fn each_value(&self, record: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        json::each_value(record, visit)
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.0.has_seen(slot)
    }
}
