//! XML: a record for each element that has an `id` or an `identifier`.
//!
//! A record's logical bytes leave out the records inside it, so that no byte belongs to two and a
//! cited parent does not carry its uncited children into a bundle.

use std::io::Read;
use std::ops::Range;

use encoding_rs::Encoding;
use menba_model::{Code, Error, Result};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::cursor::Cursor;
use crate::fault::{MAX_DEPTH, MAX_RECORD_BYTES, bad_record, on_line, too_deep, too_large};
use crate::io::codec::{Charset, Sink, declared_encoding, decompress, read_error};
use crate::io::copier::Copier;
use crate::io::window::{Window, line_breaks};
use crate::values::Values;
use crate::{ByteSource, Profile};

/// The document is held in memory.
const MAX_TEXT: usize = 1 << 30;
const TAG: &str = "tag";

struct Element {
    whole: Range<usize>,
    /// The records directly inside it.
    holes: Vec<Range<usize>>,
    line: u64,
}

pub(crate) struct XmlCursor {
    text: String,
    charset: Charset,
    elements: Vec<Element>,
    next: usize,
    record: String,
    fields: Vec<(String, String)>,
    selected: Vec<(String, bool)>,
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    bad_record(
        format!("the XML is malformed: {cause}"),
        "mend the XML, or export it again",
    )
}

fn no_entities(what: impl std::fmt::Display) -> Error {
    bad_record(
        format!("the XML {what}, and entities are not expanded"),
        "write the text in place of each entity, as `xmllint --noent` does",
    )
}

/// The encoding that the XML declaration names.
fn own_encoding(profile: &Profile, bytes: &dyn ByteSource) -> Result<Option<&'static Encoding>> {
    let mut start = Vec::new();
    decompress(bytes, profile.compression)?
        .take(1024)
        .read_to_end(&mut start)
        .map_err(read_error)?;
    let start = String::from_utf8_lossy(&start);
    let Ok(Event::Decl(declaration)) = Reader::from_str(&start).read_event() else {
        return Ok(None);
    };
    let label = declaration.encoding().transpose().map_err(malformed)?;
    let declared = declared_encoding(&Profile {
        encoding: label.map(String::from),
        ..profile.clone()
    })?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Ok(declared.map(Encoding::output_encoding))
}

impl XmlCursor {
    pub(crate) fn open(profile: &Profile, bytes: &dyn ByteSource) -> Result<Self> {
        let encoding = match declared_encoding(profile)? {
            None => own_encoding(profile, bytes)?,
            declared => declared,
        };
        let (mut window, mut text) = (
            Window::decoding(decompress(bytes, profile.compression)?, encoding)?,
            String::new(),
        );
        while window.more()? {
            if text.len() + window.rest().len() > MAX_TEXT {
                let error = Error::input(
                    Code::LimitExceeded,
                    "the XML is larger than the limit of 1 GiB",
                );
                return Err(error.with_hint("split it into shards, or use `format: opaque`"));
            }
            text.push_str(window.rest());
            window.take(window.rest().len());
        }
        Ok(Self {
            charset: window.charset(),
            ..Self::over(text)?
        })
    }

    pub(crate) fn over(text: String) -> Result<Self> {
        let mut reader = Reader::from_str(&text);
        let mut start = 0;
        let line = |position: usize| 1 + line_breaks(&text.as_bytes()[..position]);
        let elements = elements(&text, &mut reader, &mut start)
            .map_err(|error| on_line(error, line(start)))?;
        Ok(Self {
            text,
            charset: Charset::UTF_8,
            elements,
            next: 0,
            record: String::new(),
            fields: Vec::new(),
            selected: Vec::new(),
        })
    }
}

/// `start` follows the event that is being read, for the sake of errors.
fn elements(text: &str, reader: &mut Reader<&[u8]>, start: &mut usize) -> Result<Vec<Element>> {
    let mut elements: Vec<Element> = Vec::new();
    // For each open element, its place in `elements` if it is a record.
    let mut open: Vec<Option<usize>> = Vec::new();
    let (mut has_root, mut counted, mut line) = (false, 0, 1);
    loop {
        *start = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(malformed)?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) => {
                if open.is_empty() && std::mem::replace(&mut has_root, true) {
                    return Err(malformed("it has a second root element"));
                }
                if open.len() == MAX_DEPTH {
                    return Err(too_deep());
                }
                let is_record = attributes(tag)?
                    .iter()
                    .any(|(name, _)| name == "id" || name == "identifier");
                open.push(is_record.then_some(elements.len()));
                if is_record {
                    line += line_breaks(
                        &text.as_bytes()[std::mem::replace(&mut counted, *start)..*start],
                    );
                    elements.push(Element {
                        whole: *start..*start,
                        holes: Vec::new(),
                        line,
                    });
                }
            }
            Event::DocType(doctype) if doctype.xml10_content().contains("<!ENTITY") => {
                return Err(no_entities("declares an entity"));
            }
            Event::GeneralRef(reference) => drop(resolve(reference)?),
            Event::Text(content)
                if open.is_empty() && !content.xml10_content().trim_ascii().is_empty() =>
            {
                return Err(malformed("it has text outside the root element"));
            }
            Event::Eof if has_root && open.is_empty() => return Ok(elements),
            Event::Eof => return Err(malformed("it ends before its root element does")),
            _ => {}
        }
        if matches!(event, Event::End(_) | Event::Empty(_))
            && let Some(Some(closed)) = open.pop()
        {
            elements[closed].whole.end = reader.buffer_position() as usize;
            let whole = elements[closed].whole.clone();
            if let Some(&parent) = open.iter().flatten().next_back() {
                elements[parent].holes.push(whole);
            }
        }
    }
}

fn attributes(tag: &BytesStart<'_>) -> Result<Vec<(String, String)>> {
    let mut fields = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(malformed)?;
        let name = if attribute.key.0 == TAG {
            "@tag"
        } else {
            attribute.key.0
        };
        let value = attribute
            .normalized_value(XmlVersion::Implicit1_0)
            .map_err(malformed)?;
        fields.push((name.to_owned(), value.into_owned()));
    }
    Ok(fields)
}

fn resolve(reference: &BytesRef<'_>) -> Result<String> {
    let name = reference.xml10_content();
    let character = reference
        .resolve_char_ref()
        .map_err(malformed)?
        .map(String::from);
    let text = character.or_else(|| resolve_xml_entity(&name).map(str::to_owned));
    text.ok_or_else(|| no_entities(format_args!("refers to the entity {name:?}")))
}

impl Cursor for XmlCursor {
    fn columns(&self) -> Option<&[String]> {
        None
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        self.selected = fields.iter().map(|field| (field.clone(), false)).collect();
        Ok(())
    }

    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        let Some(element) = self.elements.get(self.next) else {
            return Ok(false);
        };
        self.next += 1;
        self.record.clear();
        let mut from = element.whole.start;
        for hole in &element.holes {
            self.record.push_str(&self.text[from..hole.start]);
            from = hole.end;
        }
        self.record.push_str(&self.text[from..element.whole.end]);
        if self.record.len() > MAX_RECORD_BYTES {
            return Err(on_line(too_large(), element.line));
        }
        if let Event::Start(tag) | Event::Empty(tag) = Reader::from_str(&self.record)
            .read_event()
            .map_err(malformed)?
        {
            self.fields = attributes(&tag)?;
            self.fields
                .insert(0, (TAG.to_owned(), tag.name().0.to_owned()));
        }
        values.reset(self.selected.len());
        for (slot, (field, seen)) in self.selected.iter_mut().enumerate() {
            if let Some((_, value)) = self.fields.iter().find(|(name, _)| name == field) {
                values.set(slot, value);
                *seen = true;
            }
        }
        Ok(true)
    }

    fn skip(&mut self, count: u32) -> Result<()> {
        self.next += count as usize;
        Ok(())
    }

    fn line(&self) -> Option<u64> {
        Some(self.elements.get(self.next.checked_sub(1)?)?.line)
    }

    fn has_seen(&self, slot: usize) -> bool {
        self.selected[slot].1
    }

    fn bytes(&self) -> Result<&[u8]> {
        Ok(self.record.as_bytes())
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        self.fields
            .iter()
            .for_each(|(name, value)| visit(name, Some(value)));
        Ok(())
    }

    /// Text, and the attributes of inner elements, belong to no field.
    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.fields
            .iter()
            .for_each(|(name, value)| visit(name, value));
        let (mut reader, mut text) = (Reader::from_str(&self.record), String::new());
        reader.read_event().map_err(malformed)?;
        loop {
            match reader.read_event().map_err(malformed)? {
                Event::Start(tag) | Event::Empty(tag) => attributes(&tag)?
                    .iter()
                    .for_each(|(_, value)| visit("", value)),
                Event::Text(content) => text.push_str(&content.xml10_content()),
                Event::CData(content) => text.push_str(&content.xml10_content()),
                Event::GeneralRef(reference) => text.push_str(&resolve(&reference)?),
                Event::Eof => break,
                _ => {}
            }
        }
        visit("", &text);
        Ok(())
    }
}

/// `dropped` takes a position from 0.
pub(crate) fn write_without(
    profile: &Profile,
    bytes: &dyn ByteSource,
    dropped: &dyn Fn(u32) -> bool,
    sink: Sink,
) -> Result<()> {
    let document = XmlCursor::open(profile, bytes)?;
    let mut copier = Copier::new(profile, bytes, document.charset, sink)?;
    let mut last: Option<&Element> = None;
    for (position, element) in (0..).zip(&document.elements) {
        match last.filter(|last| element.whole.start < last.whole.end) {
            Some(_) if dropped(position) => {}
            Some(outer) => {
                let cause = format!(
                    "the element cannot be left out, because it holds the record on line {}",
                    element.line
                );
                return Err(on_line(
                    bad_record(
                        cause,
                        "withdraw the records inside it too, or the whole source",
                    ),
                    outer.line,
                ));
            }
            None if dropped(position) => {
                copier.copy_to(element.whole.start as u64)?;
                copier.skip_to(element.whole.end as u64)?;
                last = Some(element);
            }
            None => {}
        }
    }
    copier.finish()
}
