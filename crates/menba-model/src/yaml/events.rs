//! The parser's events, held to the limits on depth and on what aliases add.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_saphyr::granit_parser::{
    self as parser, ErrorKind, Parser, ScalarStyle, ScanError, StrInput,
};

use super::fault::{Cause, Fault, MAX_DEPTH};

/// How much the aliases of one text may add to it.
#[derive(Debug, Clone, Copy)]
pub struct Limit {
    /// In all.
    pub bytes: usize,
    /// What a node costs the caller, beyond its text.
    pub per_node: usize,
}

/// How a scalar was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Not at all, as after `key:`.
    Absent,
    /// As `null` or `~`, with neither quotes nor a tag.
    Null,
    /// As any other text with no quotes.
    Plain,
    /// In quotes, or as a block.
    Quoted,
}

/// A value that is neither a list nor a map.
#[derive(Debug, Clone)]
pub struct Scalar<'a> {
    /// With its escapes decoded.
    pub text: Cow<'a, str>,
    /// How it was written.
    pub style: Style,
}

impl Scalar<'_> {
    /// Whether YAML takes it for no value.
    pub fn is_null(&self) -> bool {
        matches!(self.style, Style::Absent | Style::Null)
    }
}

/// One step through a text. A value ends with its anchor's number, if it has one.
#[derive(Debug)]
pub enum Event<'a> {
    /// A whole value.
    Scalar(Scalar<'a>, Option<usize>),
    /// The value that ended with this number.
    Alias(usize),
    /// Items follow.
    List,
    /// Keys and values follow in turn. Every key is a scalar, or the alias of one.
    Map,
    /// The end of the innermost list or map.
    End(Option<usize>),
}

/// A value with its aliases expanded.
#[derive(Clone, Copy)]
struct Extent {
    size: usize,
    /// 0 for a scalar.
    height: usize,
}

/// A list or a map whose end has not been read yet.
struct Open {
    line: usize,
    anchor: usize,
    is_map: bool,
    children: usize,
    extent: Extent,
}

/// The events of every document of a text, each with its line. Read no further after a fault.
pub struct Events<'a> {
    text: &'a str,
    parser: Parser<'a, StrInput<'a>>,
    limit: Limit,
    open: Vec<Open>,
    anchors: HashMap<usize, Extent>,
}

impl<'a> Events<'a> {
    /// Nothing is read yet.
    pub fn new(text: &'a str, limit: Limit) -> Self {
        Self {
            text,
            parser: Parser::new_from_str(text),
            limit,
            open: Vec::new(),
            anchors: HashMap::new(),
        }
    }

    fn read(&mut self) -> Result<Option<(usize, Event<'a>)>, Fault> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|error| syntax_fault(self.text, &error))?;
            let line = span.start.line();
            let event = match event {
                parser::Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    tag,
                    ..
                } => {
                    let is_null =
                        tag.is_none() && ["", "~", "null", "Null", "NULL"].contains(&&*value);
                    let style = match style {
                        ScalarStyle::Plain { implicit: true, .. } if is_null => Style::Absent,
                        ScalarStyle::Plain { .. } if is_null => Style::Null,
                        ScalarStyle::Plain { .. } => Style::Plain,
                        _ => Style::Quoted,
                    };
                    let size = self.limit.per_node + value.len();
                    let anchor = self.finish(Extent { size, height: 0 }, anchor_id, line)?;
                    Event::Scalar(Scalar { text: value, style }, anchor)
                }
                parser::Event::Alias { anchor_id, .. } => {
                    let extent = self.anchors.get(&anchor_id);
                    let extent = *extent.ok_or(Cause::AliasInsideAnchor.at(line))?;
                    let left = self.limit.bytes.checked_sub(extent.size);
                    self.limit.bytes = left.ok_or(Cause::TooLarge.at(line))?;
                    self.finish(extent, 0, line)?;
                    Event::Alias(anchor_id)
                }
                parser::Event::SequenceStart { anchor_id, .. } => {
                    self.begin(false, anchor_id, line)?;
                    Event::List
                }
                parser::Event::MappingStart { anchor_id, .. } => {
                    self.begin(true, anchor_id, line)?;
                    Event::Map
                }
                parser::Event::SequenceEnd { .. } | parser::Event::MappingEnd { .. } => {
                    let closed = self.open.pop().expect("the parser ends only what it began");
                    Event::End(self.finish(closed.extent, closed.anchor, closed.line)?)
                }
                _ => continue,
            };
            return Ok(Some((line, event)));
        }
        Ok(None)
    }

    fn begin(&mut self, is_map: bool, anchor: usize, line: usize) -> Result<(), Fault> {
        let extent = Extent {
            size: self.limit.per_node,
            height: 1,
        };
        self.admit(extent, line)?;
        self.open.push(Open {
            line,
            anchor,
            is_map,
            children: 0,
            extent,
        });
        Ok(())
    }

    /// Whether such a value may stand here.
    fn admit(&self, extent: Extent, line: usize) -> Result<(), Fault> {
        let is_key = |parent: &Open| parent.is_map && parent.children.is_multiple_of(2);
        if extent.height > 0 && self.open.last().is_some_and(is_key) {
            return Err(Cause::KeyIsNotText.at(line));
        }
        if self.open.len() + extent.height > MAX_DEPTH {
            return Err(Cause::TooDeep.at(line));
        }
        Ok(())
    }

    /// Adds a whole value to its parent. The parser's anchor 0 is none.
    fn finish(
        &mut self,
        extent: Extent,
        anchor: usize,
        line: usize,
    ) -> Result<Option<usize>, Fault> {
        self.admit(extent, line)?;
        if let Some(parent) = self.open.last_mut() {
            parent.children += 1;
            parent.extent.size += extent.size;
            parent.extent.height = parent.extent.height.max(extent.height + 1);
        }
        if anchor == 0 {
            return Ok(None);
        }
        self.anchors.insert(anchor, extent);
        Ok(Some(anchor))
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Result<(usize, Event<'a>), Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn syntax_fault(text: &str, error: &ScanError) -> Fault {
    let noticed = error.marker().line();
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return Cause::TooDeep.at(noticed);
    }
    // The parser notices a no-break space on its own line or on the next.
    let mut near = (1..=noticed)
        .zip(text.lines())
        .skip(noticed.saturating_sub(2));
    match near.find(|(_, line)| line.contains('\u{a0}')) {
        Some((line, _)) => Cause::NoBreakSpace.at(line),
        None => Cause::Syntax(error.info().to_string()).at(noticed),
    }
}
