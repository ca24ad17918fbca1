//! YAML: a record for each document, whose fields are those of the same data as JSON.
//!
//! YAML forbids `---` and `...` at the start of a line inside any value, so lines alone cut documents.

use std::collections::HashMap;
use std::ops::Range;

use menba_model::{Error, Result};
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use super::syntax::Syntax;
use crate::fault::{MAX_DEPTH, MAX_RECORD_BYTES, bad_record, too_deep, too_large};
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

struct Open {
    is_mapping: bool,
    nodes: usize,
    start: usize,
    anchor: usize,
}

fn malformed(cause: impl std::fmt::Display, line: u64) -> Error {
    bad_record(
        format!("the document is malformed on line {line}: {cause}"),
        "mend the YAML; a tab or a no-break space cannot indent a line, nor a no-break space follow `:`",
    )
}

/// Every scalar but null becomes a string, so `007`, `1.10` and `NO` stay as they were written.
fn to_json(document: &str, first_line: u64, out: &mut String) -> Result<()> {
    out.clear();
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Range<usize>> = HashMap::new();
    let line = |within: usize| first_line + (within as u64).saturating_sub(1);
    for event in Parser::new_from_str(document) {
        let (event, span) = event.map_err(|cause| match cause.kind() {
            ErrorKind::RecursionLimitExceeded => too_deep(),
            _ => malformed(cause.info(), line(cause.marker().line())),
        })?;
        let mut is_key = false;
        let is_node = matches!(
            event,
            Event::Scalar { .. }
                | Event::Alias { .. }
                | Event::SequenceStart { .. }
                | Event::MappingStart { .. }
        );
        if is_node && let Some(parent) = open.last_mut() {
            is_key = parent.is_mapping && parent.nodes % 2 == 0;
            if parent.nodes > 0 {
                out.push(if parent.is_mapping && !is_key {
                    ':'
                } else {
                    ','
                });
            }
            parent.nodes += 1;
        }
        let start = out.len();
        match &event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let is_null = matches!(style, ScalarStyle::Plain { .. })
                    && tag.is_none()
                    && ["", "~", "null", "Null", "NULL"].contains(&&**value);
                if is_null && !is_key {
                    out.push_str("null")
                } else {
                    json::write_string(value, out)
                }
                anchors.insert(*anchor_id, start..out.len());
            }
            Event::Alias { anchor_id, .. } => match anchors.get(anchor_id) {
                Some(anchored) => out.extend_from_within(anchored.clone()),
                None => {
                    return Err(malformed(
                        "an alias is inside its own anchor",
                        line(span.start.line()),
                    ));
                }
            },
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                let is_mapping = matches!(event, Event::MappingStart { .. });
                out.push(if is_mapping { '{' } else { '[' });
                open.push(Open {
                    is_mapping,
                    nodes: 0,
                    start,
                    anchor: *anchor_id,
                });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(closed) = open.pop() {
                    out.push(if closed.is_mapping { '}' } else { ']' });
                    anchors.insert(closed.anchor, closed.start..out.len());
                }
            }
            _ => {}
        }
        if is_key && !out[start..].starts_with('"') {
            return Err(malformed("a key is not text", line(span.start.line())));
        } else if open.len() > MAX_DEPTH {
            return Err(too_deep());
        } else if out.len() > MAX_RECORD_BYTES {
            return Err(too_large().at("with its aliases expanded"));
        }
    }
    Ok(())
}
