//! `json`: the elements of one array in a document of any size, or else the document itself.
//!
//! Only the containers on the way to that array are walked here; `serde_json` reads each value.

use std::collections::HashSet;

use menba_model::{Error, Result};
use serde::de::IgnoredAny;

use super::syntax::Syntax;
use crate::Profile;
use crate::fault::{MAX_DEPTH, bad_profile, bad_record, list, on_line, too_deep};
use crate::format::json::{self, Selection};
use crate::io::window::{Span, Window};
use crate::values::Values;

pub(crate) struct JsonArray {
    pointer: Vec<String>,
    selection: Selection,
    state: State,
    /// The containers around the array, outermost first.
    around: Vec<Container>,
}

#[derive(PartialEq)]
enum State {
    /// The text starts at an element and ends after one.
    Excerpt {
        started: bool,
    },
    Array {
        started: bool,
    },
    Document,
    Done,
}

/// An object or array whose opening bracket has been taken.
struct Container {
    /// An object's names so far.
    names: Option<HashSet<String>>,
    count: usize,
}

impl Container {
    fn enter(window: &mut Window<'_>) -> Result<Option<Self>> {
        let names = match peek(window)? {
            Some(b'{') => Some(HashSet::new()),
            Some(b'[') => None,
            _ => return Ok(None),
        };
        window.take(1);
        Ok(Some(Self { names, count: 0 }))
    }

    /// Moves to the next value and gives its name or index, or else takes the closing bracket.
    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<String>> {
        let close = if self.names.is_some() { b'}' } else { b']' };
        if !separator(window, close, self.count > 0)? {
            return Ok(None);
        }
        self.count += 1;
        let Some(names) = &mut self.names else {
            return Ok(Some((self.count - 1).to_string()));
        };
        if peek(window)? != Some(b'"') {
            return Err(expected("a name in double quotes", window));
        }
        let span = take_value(window)?;
        let mut name = String::new();
        json::write_text(window.text(&span), &mut name)
            .map_err(|error| on_line(error, span.line))?;
        if !names.insert(name.clone()) {
            return Err(on_line(json::repeated_name(&name), span.line));
        }
        if peek(window)? != Some(b':') {
            return Err(expected("`:`", window));
        }
        window.take(1);
        Ok(Some(name))
    }

    fn finish(&mut self, window: &mut Window<'_>, depth: usize) -> Result<()> {
        while self.next(window)?.is_some() {
            skip_value(window, depth + 1)?;
        }
        Ok(())
    }
}

/// Passes over a value that may be larger than a record.
fn skip_value(window: &mut Window<'_>, depth: usize) -> Result<()> {
    match Container::enter(window)? {
        Some(_) if depth >= MAX_DEPTH => Err(on_line(too_deep(), window.line())),
        Some(mut container) => container.finish(window, depth),
        None => take_value(window).map(drop),
    }
}

/// Takes white space, and gives the byte after it.
fn peek(window: &mut Window<'_>) -> Result<Option<u8>> {
    loop {
        let rest = window.rest().as_bytes();
        let space = rest
            .iter()
            .take_while(|byte| b" \n\r\t".contains(byte))
            .count();
        let next = rest.get(space).copied();
        window.take(space);
        if next.is_some() || !window.more()? {
            return Ok(next);
        }
    }
}

/// Takes what comes before a value, or else the closing bracket.
fn separator(window: &mut Window<'_>, close: u8, started: bool) -> Result<bool> {
    match peek(window)? {
        Some(next) if next == close || (started && next == b',') => {
            window.take(1);
            Ok(next != close)
        }
        Some(_) if !started => Ok(true),
        _ => Err(expected(&format!("`,` or `{}`", char::from(close)), window)),
    }
}

fn take_value(window: &mut Window<'_>) -> Result<Span> {
    peek(window)?;
    loop {
        let rest = window.rest();
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        let result = values.next();
        // A number that the window cuts short reads as a shorter or a malformed one.
        let cut = match &result {
            Some(Ok(_)) => values.byte_offset() == rest.len(),
            Some(Err(cause)) => cause.is_eof() || error_position(rest, cause) >= rest.len(),
            None => true,
        };
        match result {
            _ if cut && !window.is_last() => window.more()?,
            Some(Ok(_)) => return Ok(window.take(values.byte_offset())),
            Some(Err(cause)) => {
                let line = window.line_at(error_position(rest, &cause).saturating_sub(1));
                return Err(on_line(json::syntax_error(&cause), line));
            }
            None => return Err(expected("a value", window)),
        };
    }
}

fn error_position(text: &str, cause: &serde_json::Error) -> usize {
    let above = text
        .split_inclusive('\n')
        .take(cause.line().saturating_sub(1));
    (above.map(str::len).sum::<usize>() + cause.column()).min(text.len())
}

fn expected(what: &str, window: &Window<'_>) -> Error {
    let error = match window.rest().chars().next() {
        Some(found) => bad_record(
            format!("the JSON has {found:?} in place of {what}"),
            "mend the JSON",
        ),
        None => bad_record(
            format!("the JSON ends before {what}"),
            "the file is empty or truncated: download or write it again",
        ),
    };
    on_line(error, window.line())
}

impl JsonArray {
    pub(crate) fn new(profile: &Profile) -> Result<Self> {
        Ok(Self {
            pointer: json::pointer(profile.within.as_deref().unwrap_or_default())?,
            selection: Selection::default(),
            state: State::Excerpt { started: false },
            around: Vec::new(),
        })
    }

    fn finish(&mut self, window: &mut Window<'_>) -> Result<()> {
        self.state = State::Done;
        while let Some(mut container) = self.around.pop() {
            container.finish(window, self.around.len())?;
        }
        if peek(window)?.is_none() {
            return Ok(());
        }
        let cure = "if each line holds one value, add `format: jsonl`";
        Err(on_line(
            bad_record("text follows the JSON document", cure),
            window.line(),
        ))
    }
}

impl Syntax for JsonArray {
    fn begin(&mut self, window: &mut Window<'_>) -> Result<()> {
        let cure = "after `#`, give the JSON pointer of an array, as in `data.json#/items`";
        for token in &self.pointer {
            let missing =
                format!("the document has no {token:?} where the pointer after `#` leads");
            let mut container =
                Container::enter(window)?.ok_or_else(|| bad_profile(&missing, cure))?;
            loop {
                match container.next(window)? {
                    Some(name) if name == *token => break,
                    Some(_) => skip_value(window, self.around.len() + 1)?,
                    None => {
                        let mut names: Vec<_> = container.names.into_iter().flatten().collect();
                        names.sort();
                        let there = if names.is_empty() {
                            String::new()
                        } else {
                            format!("; the names there are {}", list(&names))
                        };
                        return Err(bad_profile(missing, format!("{cure}{there}")));
                    }
                }
            }
            self.around.push(container);
        }
        self.state = if peek(window)? == Some(b'[') {
            window.take(1);
            State::Array { started: false }
        } else if self.pointer.is_empty() {
            State::Document
        } else {
            return Err(on_line(
                bad_profile("the pointer after `#` leads to no array", cure),
                window.line(),
            ));
        };
        Ok(())
    }

    fn select(&mut self, fields: &[String], _: &Window<'_>) -> Result<()> {
        self.selection = Selection::new(fields)?;
        Ok(())
    }

    fn next(&mut self, window: &mut Window<'_>) -> Result<Option<Span>> {
        let more = match &mut self.state {
            State::Excerpt { .. } if peek(window)?.is_none() => return Ok(None),
            State::Excerpt { started } | State::Array { started } => {
                separator(window, b']', std::mem::replace(started, true))?
            }
            State::Document => {
                self.state = State::Done;
                true
            }
            State::Done => false,
        };
        if !more {
            self.finish(window)?;
            return Ok(None);
        }
        take_value(window).map(Some)
    }

    fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        self.selection.extract(record, values)
    }

    fn each_field(&self, record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        json::each_field(record, visit)
    }

    fn each_value(&self, record: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        json::each_value(record, visit)
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.selection.has_seen(slot)
    }
}
