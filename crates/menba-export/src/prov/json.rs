//! PROV-JSON, a member on each line.

use std::fmt::Display;
use std::io::{self, Write};

use menba_model::prov::{dct, schema};

use super::{BaseIri, Class, Document, Element, Kind, Node, Relation, Value};
use crate::Export;
use crate::target::Writer;

pub(super) fn write(export: &Export, base: &BaseIri, out: &mut Writer<'_>) -> io::Result<()> {
    let document = Document::of(export)?;
    let own = Kind::ALL.iter().filter(|kind| **kind != Kind::Derivation);
    let prefixes: serde_json::Value = own
        .map(|kind| (kind.as_str(), base.namespace(*kind)))
        .chain([
            ("dct", dct::NAMESPACE.into()),
            ("schema", schema::NAMESPACE.into()),
        ])
        .collect();
    write!(out, "{{\"prefix\":{prefixes}")?;
    let mut json = Json {
        out,
        section: None,
        relations: 0,
    };
    document.agents(&mut |element| json.element("agent", &element))?;
    document.activities(&mut |element| json.element("activity", &element))?;
    document.entities(&mut |element| json.element("entity", &element))?;
    for relation in Relation::ALL {
        let (section, subject, object) = match relation {
            Relation::Used => ("used", "activity", "entity"),
            Relation::WasGeneratedBy => ("wasGeneratedBy", "entity", "activity"),
            Relation::WasAssociatedWith => ("wasAssociatedWith", "activity", "agent"),
            Relation::HadMember => ("hadMember", "collection", "entity"),
            Relation::WasInformedBy => ("wasInformedBy", "informed", "informant"),
        };
        document.relation(relation, &mut |from, to| {
            json.relation(section, &[(subject, from), (object, to)], [])
        })?;
    }
    document.derivations(&mut |derived, from, manner| {
        let ends = [
            ("generatedEntity", derived),
            ("usedEntity", from),
            ("activity", Node::run(manner.run)),
        ];
        let words = manner.attributes().map(|(term, word)| (term.name, word));
        json.relation("wasDerivedFrom", &ends, words)
    })?;
    json.out.write_all(b"\n}}\n")
}

struct Json<'a, W> {
    out: &'a mut W,
    /// The one that is open. The agent's comes first and is never empty.
    section: Option<&'static str>,
    relations: u64,
}

impl<W: Write> Json<'_, W> {
    fn open_member(&mut self, section: &'static str, name: impl Display) -> io::Result<()> {
        match self.section.replace(section) {
            Some(open) if open == section => self.out.write_all(b",")?,
            Some(_) => write!(self.out, "\n}},\n\"{section}\":{{")?,
            None => write!(self.out, ",\n\"{section}\":{{")?,
        }
        write!(self.out, "\n\"{name}\":{{")
    }

    fn element(&mut self, section: &'static str, element: &Element<'_>) -> io::Result<()> {
        let node = element.node;
        self.open_member(section, format_args!("{}:{node}", node.kind))?;
        let subclass = match element.class {
            Class::Entity | Class::Activity => None,
            Class::Collection => Some("prov:Collection"),
            Class::SoftwareAgent => Some("prov:SoftwareAgent"),
        };
        let mut separator = "";
        if let Some(subclass) = subclass {
            write!(
                self.out,
                r#""prov:type":{{"$":"{subclass}","type":"xsd:QName"}}"#
            )?;
            separator = ",";
        }
        for (term, value) in element.attributes() {
            write!(self.out, "{separator}\"{}\":", term.name)?;
            self.value(value)?;
            separator = ",";
        }
        self.out.write_all(b"}")
    }

    fn value(&mut self, value: Value<'_>) -> io::Result<()> {
        match value {
            Value::Text(text) | Value::Locator(text) | Value::Time(text) => {
                Ok(serde_json::to_writer(&mut *self.out, text)?)
            }
            Value::Number(number) => write!(self.out, "{number}"),
            Value::Node(node) => {
                write!(
                    self.out,
                    r#"{{"$":"{}:{node}","type":"xsd:QName"}}"#,
                    node.kind
                )
            }
        }
    }

    /// Neither the names of nodes nor the `words` of menba's vocabularies need escapes.
    fn relation(
        &mut self,
        section: &'static str,
        ends: &[(&str, Node)],
        words: impl IntoIterator<Item = (&'static str, &'static str)>,
    ) -> io::Result<()> {
        self.relations += 1;
        let number = self.relations;
        self.open_member(section, format_args!("_:{number}"))?;
        let mut separator = "";
        for (name, node) in ends {
            write!(
                self.out,
                "{separator}\"prov:{name}\":\"{}:{node}\"",
                node.kind
            )?;
            separator = ",";
        }
        for (name, word) in words {
            write!(self.out, ",\"{name}\":\"{word}\"")?;
        }
        self.out.write_all(b"}")
    }
}
