//! The fields of a record that is a JSON value.
//!
//! `serde_json` cuts containers into raw values, so that a number keeps its text as written.

use std::borrow::Cow;
use std::fmt;

use menba_model::{Error, Result};
use serde::de::{self, Deserializer as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_128;

use crate::fault::{MAX_DEPTH, bad_profile, bad_record, list, too_deep};
use crate::values::Values;

/// The tokens of an RFC 6901 pointer.
pub(crate) fn pointer(text: &str) -> Result<Vec<String>> {
    let escaped = text
        .split('~')
        .skip(1)
        .all(|rest| rest.starts_with(['0', '1']));
    if !escaped || !(text.is_empty() || text.starts_with('/')) {
        return Err(bad_profile(
            format!("{text:?} is not a JSON pointer"),
            "start each name with `/`, and inside a name write `~0` for `~` and `~1` for `/`",
        ));
    }
    let tokens = text
        .split('/')
        .skip(1)
        .map(|token| token.replace("~1", "/").replace("~0", "~"));
    let tokens: Vec<_> = tokens.collect();
    if tokens.len() > MAX_DEPTH {
        Err(too_deep())
    } else {
        Ok(tokens)
    }
}

/// The way to a field, which is a member's name or a pointer.
pub(crate) fn path(field: &str) -> Result<Vec<String>> {
    if field.is_empty() || field.starts_with('/') {
        pointer(field)
    } else {
        Ok(vec![field.to_owned()])
    }
}

pub(crate) fn syntax_error(cause: &serde_json::Error) -> Error {
    let text = cause.to_string();
    let what = text
        .rsplit_once(" at line ")
        .map_or(text.as_str(), |(what, _)| what);
    let cure = match what {
        _ if cause.is_eof() => "the record is cut short: download or write the file again",
        "expected value" | "invalid number" => {
            "mend the JSON; it has no `NaN`, `Infinity`, `None`, comments, trailing commas or single quotes"
        }
        _ => "mend the JSON",
    };
    bad_record(format!("the JSON is malformed: {what}"), cure)
}

pub(crate) fn repeated_name(name: &str) -> Error {
    bad_record(
        format!("an object repeats the key {}", list(&[name])),
        "keep one of the members: readers disagree on which one counts",
    )
}

/// Visits the members of an object, or the elements of an array, as raw `(name, value)`.
/// An element's name is empty.
pub(crate) fn each_child<'a>(
    container: &'a str,
    visit: impl FnMut(&'a str, &'a str) -> Result<()>,
) -> Result<()> {
    let mut children = Children {
        visit,
        failure: None,
    };
    let mut parser = serde_json::Deserializer::from_str(container);
    let parsed = parser
        .deserialize_any(&mut children)
        .and_then(|()| parser.end());
    match children.failure {
        Some(error) => Err(error),
        None => parsed.map_err(|cause| syntax_error(&cause).caused_by(cause)),
    }
}

struct Children<F> {
    visit: F,
    failure: Option<Error>,
}

impl<'a, F: FnMut(&'a str, &'a str) -> Result<()>> Children<F> {
    fn child<E: de::Error>(&mut self, name: &'a str, value: &'a RawValue) -> Result<(), E> {
        (self.visit)(name, value.get()).map_err(|error| {
            self.failure = Some(error);
            E::custom("stopped")
        })
    }
}

impl<'a, F: FnMut(&'a str, &'a str) -> Result<()>> Visitor<'a> for &mut Children<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some((name, value)) = members.next_entry::<&RawValue, _>()? {
            self.child(name.get(), value)?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut elements: A) -> Result<(), A::Error> {
        while let Some(value) = elements.next_element()? {
            self.child("", value)?;
        }
        Ok(())
    }
}

fn is_container(raw: &str) -> bool {
    raw.starts_with(['{', '['])
}

/// The bytes of a raw string. A lone surrogate, which JSON allows, makes them invalid UTF-8.
fn string_bytes(raw: &str) -> Cow<'_, [u8]> {
    struct Bytes;
    impl Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    let inner = unescaped(raw).map(str::as_bytes).map(Cow::Borrowed);
    inner.unwrap_or_else(|| {
        let bytes = serde_json::Deserializer::from_str(raw).deserialize_bytes(Bytes);
        bytes.map_or(Cow::Borrowed(raw.as_bytes()), Cow::Owned)
    })
}

/// The text of a raw string that has no escapes.
#[inline]
fn unescaped(raw: &str) -> Option<&str> {
    let inner = raw.strip_prefix('"')?.strip_suffix('"')?;
    memchr::memchr(b'\\', inner.as_bytes())
        .is_none()
        .then_some(inner)
}

/// The text of a raw string, for showing and searching: a lone surrogate becomes U+FFFD.
pub(crate) fn string(raw: &str) -> Cow<'_, str> {
    unescaped(raw).map_or_else(
        || {
            String::from_utf8_lossy(&string_bytes(raw))
                .into_owned()
                .into()
        },
        Cow::Borrowed,
    )
}

/// Appends the text of a raw value, for comparing.
pub(crate) fn write_text(raw: &str, out: &mut String) -> Result<()> {
    if let Some(text) = unescaped(raw) {
        out.push_str(text);
    } else if raw.starts_with('"') {
        out.push_str(str::from_utf8(&string_bytes(raw)).map_err(|_| {
            bad_record(
                "a compared string has half of a surrogate pair",
                "remove the lone `\\ud800` to `\\udfff` escape",
            )
        })?);
    } else {
        write_compact(raw, out)?;
    }
    Ok(())
}

/// Appends a raw value with no white space, and with one spelling of each string.
fn write_compact(raw: &str, out: &mut String) -> Result<()> {
    if !is_container(raw) {
        match raw
            .starts_with('"')
            .then(|| string_bytes(raw))
            .as_deref()
            .map(str::from_utf8)
        {
            Some(Ok(text)) => write_string(text, out),
            _ => out.push_str(raw),
        }
        return Ok(());
    }
    out.push_str(&raw[..1]);
    let start = out.len();
    each_child(raw, |name, value| {
        if out.len() > start {
            out.push(',');
        }
        if !name.is_empty() {
            write_compact(name, out)?;
            out.push(':');
        }
        write_compact(value, out)
    })?;
    out.push_str(&raw[raw.len() - 1..]);
    Ok(())
}

/// Appends text as a JSON string.
pub(crate) fn write_string(text: &str, out: &mut String) {
    if text
        .bytes()
        .any(|byte| byte < b' ' || byte == b'"' || byte == b'\\')
    {
        out.push_str(&serde_json::Value::from(text).to_string());
    } else {
        out.extend(["\"", text, "\""]);
    }
}

/// The raw value that `path` leads to.
pub(crate) fn descend<'a>(mut raw: &'a str, path: &[String]) -> Result<Option<&'a str>> {
    for token in path {
        let mut found = None;
        if is_container(raw) {
            let mut position = 0;
            each_child(raw, |name, value| {
                if is_named(
                    &string_bytes(name),
                    raw.starts_with('[').then_some(position),
                    token,
                ) {
                    found = Some(value);
                }
                position += 1;
                Ok(())
            })?;
        }
        match found {
            Some(value) => raw = value,
            None => return Ok(None),
        }
    }
    Ok(Some(raw))
}

#[inline]
fn is_named(name: &[u8], position: Option<usize>, token: &str) -> bool {
    match position {
        // RFC 6901 spells an index in one way only.
        Some(position) => itoa::Buffer::new().format(position) == token,
        None => name == token.as_bytes(),
    }
}

/// Gives a slot the raw value, and its elements if it is an array.
pub(crate) fn set_value(values: &mut Values, slot: usize, raw: &str) -> Result<()> {
    if raw == "null" {
        return Ok(());
    }
    values.write(slot, |out| write_text(raw, out))?;
    if !raw.starts_with('[') {
        return Ok(());
    }
    values.begin_array(slot);
    each_child(raw, |_, element| match element {
        "null" => Ok(()),
        _ => values.write_element(slot, |out| write_text(element, out)),
    })
}

/// The fields that a scan asked for.
#[derive(Default)]
pub(crate) struct Selection {
    paths: Vec<Vec<String>>,
    /// The slots that have a path, by its first token, so that a member is looked up once.
    by_first: Vec<usize>,
    seen: Vec<bool>,
    /// The hashes of the names of the objects that are being checked.
    names: Vec<u128>,
}

impl Selection {
    pub(crate) fn new(fields: &[String]) -> Result<Self> {
        let paths: Vec<_> = fields.iter().map(|it| path(it)).collect::<Result<_>>()?;
        let mut by_first = Vec::from_iter((0..paths.len()).filter(|it| !paths[*it].is_empty()));
        by_first.sort_by_key(|slot| (paths[*slot][0].len(), &paths[*slot][0]));
        Ok(Self {
            paths,
            by_first,
            seen: vec![false; fields.len()],
            names: Vec::new(),
        })
    }

    pub(crate) fn has_seen(&self, slot: usize) -> bool {
        self.seen[slot]
    }

    /// Validates the whole record, and gives the selected values.
    pub(crate) fn extract(&mut self, record: &str, values: &mut Values) -> Result<()> {
        let Self {
            paths,
            by_first,
            seen,
            names,
        } = self;
        let record = trim(record);
        values.reset(paths.len());
        names.clear();
        if is_container(record) {
            let mut position = record.starts_with('[').then_some(0);
            check(record, 1, names, &mut |name, value| {
                let mut digits = itoa::Buffer::new();
                let name = position.map_or(name, |it: usize| digits.format(it).as_bytes());
                let first = |slot: &usize| (paths[*slot][0].len(), paths[*slot][0].as_bytes());
                let from =
                    &by_first[by_first.partition_point(|it| first(it) < (name.len(), name))..];
                for &slot in from.iter().take_while(|it| first(it).1 == name) {
                    if let Some(value) = descend(value, &paths[slot][1..])? {
                        seen[slot] = true;
                        set_value(values, slot, value)?;
                    }
                }
                position = position.map(|position| position + 1);
                Ok(())
            })?;
        } else {
            serde_json::from_str::<IgnoredAny>(record)
                .map_err(|cause| syntax_error(&cause).caused_by(cause))?;
        }
        for slot in (0..paths.len()).filter(|&slot| paths[slot].is_empty()) {
            seen[slot] = true;
            set_value(values, slot, record)?;
        }
        Ok(())
    }
}

pub(crate) fn trim(record: &str) -> &str {
    record.trim_matches([' ', '\t', '\n', '\r'])
}

type VisitChild<'v> = &'v mut dyn FnMut(&[u8], &str) -> Result<()>;

/// Each level of [`check`] reads its text again, so one pass at this level refuses what is too deep.
const MEASURE_FROM_DEPTH: usize = 5;

/// How deep well-formed JSON nests.
fn depth_of(text: &str) -> usize {
    let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'"', _) => in_string = !in_string,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Refuses repeated names and deep nesting, and visits each child once it is checked.
fn check(
    container: &str,
    depth: usize,
    names: &mut Vec<u128>,
    visit: VisitChild<'_>,
) -> Result<()> {
    if depth == MEASURE_FROM_DEPTH && depth - 1 + depth_of(container) > MAX_DEPTH {
        return Err(too_deep());
    }
    let start = names.len();
    each_child(container, |raw_name, value| {
        if is_container(value) {
            check(value, depth + 1, names, &mut |_, _| Ok(()))?;
        }
        if raw_name.is_empty() {
            return visit(b"", value);
        }
        let name = string_bytes(raw_name);
        names.push(xxh3_128(&name));
        visit(&name, value)
    })?;
    names[start..].sort_unstable();
    if let Some(twice) = names[start..].windows(2).find(|pair| pair[0] == pair[1]) {
        each_child(container, |name, _| {
            match xxh3_128(&string_bytes(name)) == twice[0] {
                true => Err(repeated_name(&string(name))),
                false => Ok(()),
            }
        })?;
    }
    names.truncate(start);
    Ok(())
}

/// An object's members. Any other value is one field with the empty name, its own pointer.
fn each_member(record: &str, mut visit: impl FnMut(&str, &str) -> Result<()>) -> Result<()> {
    match trim(record) {
        object if object.starts_with('{') => {
            each_child(object, |name, value| visit(&string(name), value))
        }
        other => visit("", other),
    }
}

pub(crate) fn each_field(record: &str, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
    each_member(record, |name, value| {
        if value.starts_with('"') {
            visit(name, Some(&string(value)));
        } else {
            let mut text = String::new();
            write_compact(value, &mut text)?;
            visit(name, (value != "null").then_some(&text));
        }
        Ok(())
    })
}

pub(crate) fn each_value(record: &str, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
    each_member(record, |name, value| {
        // A name is text of the record too, and may be spelled with escapes.
        visit(name, name);
        each_leaf(value, &mut |text| visit(name, text))
    })
}

fn each_leaf(raw: &str, visit: &mut dyn FnMut(&str)) -> Result<()> {
    match raw {
        "" | "null" => {}
        _ if is_container(raw) => each_child(raw, |name, value| {
            each_leaf(name, visit).and_then(|()| each_leaf(value, visit))
        })?,
        _ if raw.starts_with('"') => visit(&string(raw)),
        _ => visit(raw),
    }
    Ok(())
}
