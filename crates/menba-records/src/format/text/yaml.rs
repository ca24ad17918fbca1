//! YAML: a record for each document, whose fields are those of the same data as JSON.
//!
//! YAML forbids `---` and `...` at the start of a line inside any value, so lines alone cut documents.

use std::collections::HashMap;
use std::ops::Range;

use menba_model::yaml::{Cause, Event, Events, Fault, Limit};
use menba_model::{Error, Result};

use super::syntax::Syntax;
use crate::fault::{MAX_RECORD_BYTES, bad_record, too_deep, too_large};
use crate::format::json::{self, Selection};
use crate::io::window::{Span, Window};
use crate::values::Values;

#[derive(Default)]
pub(crate) struct Yaml {
    selection: Selection,
    first_line: u64,
    json: String,
}

/// What follows the marker, if the line starts with it.
fn after<'a>(marker: &str, line: &'a str) -> Option<&'a str> {
    line.strip_prefix(marker)
        .filter(|rest| rest.is_empty() || rest.starts_with([' ', '\t']))
}

fn has_content(line: &str) -> bool {
    !matches!(line.trim_ascii_start().as_bytes(), [] | [b'#', ..])
}

impl Syntax for Yaml {
    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.selection = Selection::new(fields)?;
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        let mut start = 0;
        let (mut begun, mut filled) = (false, false);
        loop {
            let next = window.peek_line(start)?;
            let (end, ending) = next.unwrap_or((start, 0));
            let line = &window.rest()[start..end];
            let (opens, closes) = (after("---", line), after("...", line).is_some());
            if filled && (next.is_none() || closes || opens.is_some()) {
                // The last line ending stays in the record: it may be part of a block scalar.
                let span = window.take(start);
                self.first_line = span.line;
                return Ok(Some(span));
            }
            let is_directive = !begun && line.starts_with('%');
            if next.is_none() {
                return Ok(None);
            } else if begun && opens.is_some() {
                // An empty document is no record.
                window.take(start);
                (start, begun) = (0, false);
            } else if closes || (start == 0 && !has_content(line)) {
                window.take(end + ending);
                (start, begun) = (0, false);
            } else {
                filled |= !is_directive && has_content(opens.unwrap_or(line));
                begun |= filled || opens.is_some();
                start = end + ending;
            }
        }
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        to_json(record, self.first_line, &mut self.json)?;
        self.selection.extract(&self.json, values)
    }

    fn each_field(&self, _: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        json::each_field(&self.json, visit)
    }

    fn each_value(&self, _: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        json::each_value(&self.json, visit)
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.selection.has_seen(slot)
    }
}

/// A list or a map whose end has not been read yet.
struct Open {
    is_map: bool,
    nodes: usize,
    start: usize,
}

fn refusal(Fault { line, cause }: Fault, first_line: u64) -> Error {
    let line = first_line + (line as u64).saturating_sub(1);
    match cause {
        Cause::TooDeep => too_deep(),
        Cause::TooLarge => too_large().at("with its aliases expanded"),
        _ => bad_record(
            format!("the document is malformed on line {line}: {cause}"),
            cause.cure(),
        ),
    }
}

/// Every scalar but null becomes a string. `<<` is a field like any other.
fn to_json(document: &str, first_line: u64, out: &mut String) -> Result<()> {
    out.clear();
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Range<usize>> = HashMap::new();
    let limit = Limit {
        bytes: MAX_RECORD_BYTES,
        per_node: 1,
    };
    for event in Events::new(document, limit) {
        let (line, event) = event.map_err(|fault| refusal(fault, first_line))?;
        let mut is_key = false;
        if !matches!(event, Event::End(_))
            && let Some(parent) = open.last_mut()
        {
            is_key = parent.is_map && parent.nodes % 2 == 0;
            if parent.nodes > 0 {
                out.push(if parent.is_map && !is_key { ':' } else { ',' });
            }
            parent.nodes += 1;
        }
        let start = out.len();
        match event {
            Event::Scalar(scalar, anchor) => {
                match scalar.is_null() && !is_key {
                    true => out.push_str("null"),
                    false => json::write_string(&scalar.text, out),
                }
                anchors.extend(anchor.map(|anchor| (anchor, start..out.len())));
            }
            Event::Alias(anchor) => out.extend_from_within(anchors[&anchor].clone()),
            Event::List | Event::Map => {
                let is_map = matches!(event, Event::Map);
                out.push(if is_map { '{' } else { '[' });
                open.push(Open {
                    is_map,
                    nodes: 0,
                    start,
                });
            }
            Event::End(anchor) => {
                let closed = open.pop().expect("every end has its start");
                out.push(if closed.is_map { '}' } else { ']' });
                anchors.extend(anchor.map(|anchor| (anchor, closed.start..out.len())));
            }
        }
        // The alias of a null is no key in JSON.
        let cause = match out.len() > MAX_RECORD_BYTES {
            true => Cause::TooLarge,
            false if is_key && !out[start..].starts_with('"') => Cause::KeyIsNotText,
            false => continue,
        };
        return Err(refusal(Fault { line, cause }, first_line));
    }
    Ok(())
}
