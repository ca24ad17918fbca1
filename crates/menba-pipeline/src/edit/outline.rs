//! Where each node of a YAML text lies, as it is written: aliases and merges are not expanded.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StructureStyle};

pub(super) struct Outline {
    /// In bytes. A block ends with its last value, before any comment.
    pub span: Range<usize>,
    pub column: usize,
    /// 0 if it has none.
    pub anchor: usize,
    pub kind: Kind,
    /// A list's items, or a map's keys and values in turn.
    pub children: Vec<Outline>,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    Absent,
    Text(String),
    /// Of this anchor.
    Alias(usize),
    List,
    BlockMap,
    FlowMap,
}

impl Outline {
    /// The first document of a text that is known to be valid.
    pub fn of(text: &str) -> Option<Self> {
        // Each collection that is not closed yet, and whether it has brackets.
        let mut open: Vec<(Self, bool)> = Vec::new();
        for event in Parser::new_from_str(text) {
            let (event, place) = event.ok()?;
            let span = place.byte_range().unwrap_or_default();
            let node = |anchor, kind| Self {
                span: span.start..text[..span.end].trim_end().len().max(span.start),
                column: place.start.col(),
                anchor,
                kind,
                children: Vec::new(),
            };
            let done = match event {
                Event::Scalar {
                    value,
                    style,
                    anchor_id,
                    ..
                } => match style {
                    ScalarStyle::Plain { implicit: true, .. } => {
                        // The parser gives it the place of whatever comes next.
                        let key = open.last().and_then(|parent| parent.0.children.last());
                        let end = key.map_or(0, |key| key.after_colon(text));
                        Self {
                            span: end..end,
                            ..node(anchor_id, Kind::Absent)
                        }
                    }
                    _ => node(anchor_id, Kind::Text(value.into_owned())),
                },
                Event::Alias { anchor_id, .. } => node(0, Kind::Alias(anchor_id)),
                Event::SequenceStart {
                    style, anchor_id, ..
                } => {
                    open.push((node(anchor_id, Kind::List), style == StructureStyle::Flow));
                    continue;
                }
                Event::MappingStart {
                    style, anchor_id, ..
                } => {
                    let is_flow = style == StructureStyle::Flow;
                    let kind = if is_flow {
                        Kind::FlowMap
                    } else {
                        Kind::BlockMap
                    };
                    open.push((node(anchor_id, kind), is_flow));
                    continue;
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                    let (mut closed, is_flow) = open.pop()?;
                    closed.span.end = match closed.children.last() {
                        Some(last) if !is_flow => last.span.end,
                        _ => span.start + 1,
                    };
                    closed
                }
                _ => continue,
            };
            match open.last_mut() {
                Some((parent, _)) => parent.children.push(done),
                None => return Some(done),
            }
        }
        None
    }

    /// For a key: where the text of its value begins, anchor and all.
    pub fn after_colon(&self, text: &str) -> usize {
        let rest = text[self.span.end..].trim_start_matches([' ', '\t']);
        match rest.strip_prefix(':') {
            Some(rest) => text.len() - rest.len(),
            None => self.span.end,
        }
    }

    pub fn entries(&self) -> &[[Self; 2]] {
        match self.kind {
            Kind::BlockMap | Kind::FlowMap => self.children.as_chunks().0,
            _ => &[],
        }
    }

    /// Itself and all within it, in the order of the text.
    pub fn all(&self) -> Vec<&Self> {
        let within = self.children.iter().flat_map(Self::all);
        [self].into_iter().chain(within).collect()
    }

    /// By how much a block is indented within another.
    pub fn indent(&self) -> usize {
        let mut blocks = self
            .entries()
            .iter()
            .filter(|[_, it]| it.kind == Kind::BlockMap);
        let inner =
            blocks.find_map(|[key, it]| it.children.first()?.column.checked_sub(key.column));
        inner.filter(|indent| *indent > 0).unwrap_or(2)
    }
}
