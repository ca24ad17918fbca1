//! PROV-O, in the shapes that the architecture converters write too.

use std::collections::HashMap;
use std::fmt::Display;
use std::io;

use menba_model::prov::{self, dct, schema};
use menba_records::RecordSet;
use oxrdf::vocab::{rdf, xsd};
use oxrdf::{Literal, LiteralRef, NamedNode, NamedNodeRef, TermRef, TripleRef};
use oxttl::{NTriplesSerializer, TurtleSerializer};

use super::{BaseIri, Class, Document, Element, Kind, Manner, Node, Relation, Value};
use crate::Export;
use crate::target::Writer;

const WAS_INFORMED_BY: &str = "http://www.w3.org/ns/prov#wasInformedBy";

pub(super) fn write_turtle(
    export: &Export,
    base: &BaseIri,
    out: &mut Writer<'_>,
) -> io::Result<()> {
    let shared = [
        ("prov", prov::NAMESPACE),
        ("dct", dct::NAMESPACE),
        ("schema", schema::NAMESPACE),
        ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
        ("xsd", "http://www.w3.org/2001/XMLSchema#"),
    ];
    let own = Kind::ALL
        .iter()
        .map(|it| (it.as_str(), base.namespace(*it)));
    let mut serializer = TurtleSerializer::new();
    for (prefix, iri) in own.chain(shared.map(|(prefix, iri)| (prefix, iri.into()))) {
        serializer = serializer
            .with_prefix(prefix, iri)
            .map_err(io::Error::other)?;
    }
    let mut serializer = serializer.for_writer(out);
    describe(export, base, &mut |triple| {
        serializer.serialize_triple(triple)
    })?;
    serializer.finish().map(drop)
}

pub(super) fn write_n_triples(
    export: &Export,
    base: &BaseIri,
    out: &mut Writer<'_>,
) -> io::Result<()> {
    let mut serializer = NTriplesSerializer::new().for_writer(out);
    describe(export, base, &mut |triple| {
        serializer.serialize_triple(triple)
    })
}

type Emit<'a> = &'a mut dyn FnMut(TripleRef<'_>) -> io::Result<()>;

fn describe(export: &Export, base: &BaseIri, emit: Emit<'_>) -> io::Result<()> {
    let document = Document::of(export)?;
    let mut graph = Triples {
        namespaces: Kind::ALL.iter().map(|kind| base.namespace(*kind)).collect(),
        emit,
        described: HashMap::new(),
    };
    document.agents(&mut |element| graph.element(&element))?;
    document.activities(&mut |element| graph.element(&element))?;
    document.entities(&mut |element| graph.element(&element))?;
    for relation in Relation::ALL {
        let predicate = match relation {
            Relation::Used => prov::USED,
            Relation::WasGeneratedBy => prov::WAS_GENERATED_BY,
            Relation::WasAssociatedWith => prov::WAS_ASSOCIATED_WITH,
            Relation::HadMember => "http://www.w3.org/ns/prov#hadMember",
            Relation::WasInformedBy => WAS_INFORMED_BY,
        };
        document.relation(relation, &mut |from, to| {
            graph.add(&graph.node(from), predicate, &graph.node(to))
        })?;
    }
    document.derivations(&mut |derived, from, manner| graph.derivation(derived, from, manner))
}

struct Triples<'a> {
    /// By kind.
    namespaces: Vec<String>,
    emit: Emit<'a>,
    /// The derivation nodes that are written: for a manner and a node with no number, the numbers.
    described: HashMap<(Manner, Node), RecordSet>,
}

impl Triples<'_> {
    fn iri(&self, kind: Kind, name: impl Display) -> NamedNode {
        NamedNode::new_unchecked(format!("{}{name}", self.namespaces[kind as usize]))
    }

    fn node(&self, node: Node) -> NamedNode {
        self.iri(node.kind, node)
    }

    fn add<'t>(
        &mut self,
        subject: &'t NamedNode,
        predicate: &'t str,
        object: impl Into<TermRef<'t>>,
    ) -> io::Result<()> {
        (self.emit)(TripleRef::new(
            subject,
            NamedNodeRef::new_unchecked(predicate),
            object,
        ))
    }

    fn add_type(&mut self, subject: &NamedNode, class: &str) -> io::Result<()> {
        self.add(
            subject,
            rdf::TYPE.as_str(),
            NamedNodeRef::new_unchecked(class),
        )
    }

    fn element(&mut self, element: &Element<'_>) -> io::Result<()> {
        let subject = &self.node(element.node);
        let classes: &[&str] = match element.class {
            Class::Entity => &[prov::ENTITY],
            Class::Collection => &[prov::COLLECTION],
            Class::Activity => &[prov::ACTIVITY],
            Class::SoftwareAgent => &[prov::SOFTWARE_AGENT, schema::SOFTWARE_APPLICATION],
        };
        (classes.iter()).try_for_each(|class| self.add_type(subject, class))?;
        for (term, value) in element.attributes() {
            let plain = LiteralRef::new_simple_literal;
            match value {
                Value::Text(text) => self.add(subject, term.iri, plain(text)),
                Value::Locator(text) => {
                    let object = NamedNodeRef::new(text).map_or(plain(text).into(), TermRef::from);
                    self.add(subject, term.iri, object)
                }
                Value::Time(time) => self.add(
                    subject,
                    term.iri,
                    LiteralRef::new_typed_literal(time, xsd::DATE_TIME),
                ),
                Value::Number(number) => self.add(subject, term.iri, &Literal::from(number)),
                Value::Node(node) => self.add(subject, term.iri, &self.node(node)),
            }?;
        }
        Ok(())
    }

    /// The plain form and the qualified one, whose node all that derive in this manner share.
    fn derivation(&mut self, derived: Node, from: Node, manner: Manner) -> io::Result<()> {
        let (subject, entity) = (&self.node(derived), &self.node(from));
        let mut name = format!("{from}_{}", manner.run);
        name.extend(manner.attributes().flat_map(|(_, word)| ["_", word]));
        let derivation = &self.iri(Kind::Derivation, name);
        self.add(subject, prov::WAS_DERIVED_FROM, entity)?;
        self.add(subject, prov::QUALIFIED_DERIVATION, derivation)?;

        let numbers = self
            .described
            .entry((manner, Node::new(from.kind, from.id)));
        if !numbers.or_default().insert(from.number.unwrap_or(1)) {
            return Ok(());
        }
        self.add_type(derivation, prov::DERIVATION)?;
        self.add(derivation, prov::ENTITY_PROPERTY, entity)?;
        self.add(
            derivation,
            prov::HAD_ACTIVITY,
            &self.node(Node::run(manner.run)),
        )?;
        manner.attributes().try_for_each(|(term, word)| {
            self.add(derivation, term.iri, LiteralRef::new_simple_literal(word))
        })
    }
}
