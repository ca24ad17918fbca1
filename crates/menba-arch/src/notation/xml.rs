//! An XML document, decoded as it declares, with no document type and so no entities.

use std::path::Path;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use menba_model::Result;
use regex::bytes::Regex;

use crate::MAX_DEPTH;
use crate::context::Context;
use crate::diagnostic::{malformed, too_deep};
use crate::model::Place;
use crate::sources::{self, SourceId};
use crate::syntax::Lines;

pub(crate) type Element<'a> = roxmltree::Node<'a, 'a>;

pub(crate) const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";

static DECLARED_ENCODING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\A<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)"#).expect("the pattern is valid")
});

pub(crate) fn decode(bytes: &[u8], file: &Path) -> Result<String> {
    let declared = match (bytes, DECLARED_ENCODING.captures(bytes)) {
        ([b'<', 0, ..], _) => Some(UTF_16LE),
        ([0, b'<', ..], _) => Some(UTF_16BE),
        (_, Some(found)) => {
            let label = String::from_utf8_lossy(&found[1]);
            let encoding = Encoding::for_label_no_replacement(&found[1]);
            let encoding = encoding
                .ok_or_else(|| malformed(file, 1, format!("the encoding `{label}` is unknown")))?;
            // A declaration that reads as ASCII is not in UTF-16, whatever it says.
            Some(encoding.output_encoding())
        }
        (_, None) => None,
    };
    sources::decode(bytes, declared, file)
}

pub(crate) struct Document<'a> {
    tree: roxmltree::Document<'a>,
    source: SourceId,
    lines: Lines,
    /// By node: its record, or that of its nearest ancestor with an id.
    rows: Vec<u32>,
}

impl<'a> Document<'a> {
    pub fn parse(cx: &mut Context<'_>, source: SourceId, text: &'a str) -> Result<Self> {
        let file = cx.path(source);
        let lines = Lines::new(text);
        let tree = roxmltree::Document::parse(text).map_err(|cause| match cause {
            roxmltree::Error::DtdDetected => {
                let line = lines.at(text.find("<!DOCTYPE").unwrap_or_default());
                malformed(
                    file,
                    line,
                    "a DOCTYPE is refused, since entity expansion is not allowed",
                )
                .with_hint("remove the DOCTYPE and write its entities out")
            }
            roxmltree::Error::UnexpectedEndOfStream | roxmltree::Error::UnclosedRootNode => {
                malformed(file, lines.at(text.trim_end().len()), cause)
            }
            _ => malformed(file, cause.pos().row, cause),
        })?;
        let (mut rows, mut depths, mut records) = (Vec::new(), Vec::new(), 0);
        for node in tree.descendants() {
            let parent = node.parent().map(|parent| parent.id().get_usize());
            let (row, depth) = parent.map_or((1, 0), |parent| (rows[parent], depths[parent] + 1));
            if depth > MAX_DEPTH && node.is_element() {
                return Err(too_deep(file, lines.at(node.range().start)));
            }
            let is_record = id_of(node).is_some();
            records += u32::from(is_record);
            rows.push(if is_record { records } else { row });
            depths.push(depth);
        }
        cx.sources.all[source].rows = records;
        Ok(Self {
            tree,
            source,
            lines,
            rows,
        })
    }

    /// Makes the whole file one record, as it is for a pipeline when the XML is inside an archive.
    pub fn make_one_record(&mut self, cx: &mut Context<'_>) {
        self.rows.fill(1);
        cx.sources.all[self.source].rows = 1;
    }

    pub fn root(&'a self) -> Element<'a> {
        self.tree.root_element()
    }

    pub fn place(&self, element: Element<'_>) -> Place {
        Place {
            source: self.source,
            line: self.lines.at(element.range().start),
            row: self.rows[element.id().get_usize()],
        }
    }

    pub fn required(&self, cx: &Context<'_>, element: Element<'a>, name: &str) -> Result<&'a str> {
        attribute(element, name)
            .filter(|value| !value.is_empty())
            .ok_or_else(|| {
                cx.error(
                    self.place(element),
                    format!("<{}> has no `{name}`", tag(element)),
                )
            })
    }

    /// A coordinate; `default` if the attribute is absent.
    pub fn number(
        &self,
        cx: &Context<'_>,
        element: Element<'_>,
        name: &str,
        default: f64,
    ) -> Result<f64> {
        let Some(text) = attribute(element, name) else {
            return Ok(default);
        };
        let number = text
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.abs() < 1e15);
        number.ok_or_else(|| {
            cx.error(
                self.place(element),
                format!("`{name}` is {text:?}, which is no coordinate"),
            )
        })
    }

    pub fn skip(&self, cx: &mut Context<'_>, element: Element<'_>) {
        cx.skip(self.place(element), format_args!("<{}>", tag(element)));
    }
}

pub(crate) fn id_of(element: Element<'_>) -> Option<&str> {
    attribute(element, "id").or_else(|| attribute(element, "identifier"))
}

/// An attribute that is in no namespace.
pub(crate) fn attribute<'a>(element: Element<'a>, name: &str) -> Option<&'a str> {
    let mut attributes = element.attributes();
    let found = attributes.find(|found| found.namespace().is_none() && found.name() == name);
    found.map(|found| found.value())
}

pub(crate) fn tag(element: Element<'_>) -> &str {
    element.tag_name().name()
}

pub(crate) fn children(element: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    element.children().filter(Element::is_element)
}

pub(crate) fn children_named<'a>(
    element: Element<'a>,
    name: &'static str,
) -> impl Iterator<Item = Element<'a>> {
    children(element).filter(move |child| tag(*child) == name)
}

/// The text directly inside, across comments and CDATA sections.
pub(crate) fn text_of(element: Element<'_>) -> String {
    let pieces = element.children().filter(Element::is_text);
    pieces.filter_map(|piece| piece.text()).collect()
}

/// `name` without its prefix.
pub(crate) fn local(name: &str) -> &str {
    name.trim().rsplit(':').next().unwrap_or_default()
}

/// The index's name for a Dublin Core field, or `None` for a name in another namespace.
pub(crate) fn dublin_core_field<'a>(namespace: Option<&str>, name: &'a str) -> Option<&'a str> {
    let is_dublin_core = matches!(
        namespace?,
        "http://purl.org/dc/elements/1.1/" | namespace!(dct)
    );
    is_dublin_core.then_some(if name == "creator" { "author" } else { name })
}
