//! What every reader produces and the emitter writes.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};

use crate::iri;
use crate::sources::SourceId;

/// Valid by construction: a constant, a checked IRI, or one of those with escaped segments.
pub(crate) type Iri = Cow<'static, str>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Iri(Iri),
    Text(String),
    /// A text and its language.
    Tagged(String, Cow<'static, str>),
    /// A lexical form and its datatype.
    Typed(String, &'static str),
}

/// A subject and what is said of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub iri: String,
    pub facts: Vec<(Iri, Value)>,
}

impl Node {
    pub fn new(iri: impl Into<String>) -> Self {
        Self {
            iri: iri.into(),
            facts: Vec::new(),
        }
    }

    pub fn add(&mut self, predicate: impl Into<Iri>, value: Value) -> &mut Self {
        self.facts.push((predicate.into(), value));
        self
    }

    pub fn a(&mut self, class: impl Into<Iri>) -> &mut Self {
        self.link(term!(rdf:"type"), class)
    }

    pub fn link(&mut self, predicate: impl Into<Iri>, object: impl Into<Iri>) -> &mut Self {
        self.add(predicate, Value::Iri(object.into()))
    }

    pub fn text(&mut self, predicate: impl Into<Iri>, text: impl Into<String>) -> &mut Self {
        self.add(predicate, Value::Text(text.into()))
    }

    /// Says nothing of a text that is absent or empty.
    pub fn maybe(&mut self, predicate: impl Into<Iri>, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) if !text.is_empty() => self.text(predicate, text),
            _ => self,
        }
    }

    pub fn typed(
        &mut self,
        predicate: impl Into<Iri>,
        value: impl ToString,
        datatype: &'static str,
    ) -> &mut Self {
        self.add(predicate, Value::Typed(value.to_string(), datatype))
    }

    pub fn label(&mut self, text: &str) -> &mut Self {
        if text.is_empty() {
            return self;
        }
        self.add(
            term!(skos:prefLabel),
            Value::Tagged(text.into(), "en".into()),
        )
    }

    pub fn first(&self, predicate: &str) -> Option<&str> {
        let (_, value) = self.facts.iter().find(|(known, _)| known == predicate)?;
        Some(match value {
            Value::Iri(iri) => iri,
            Value::Text(text) | Value::Tagged(text, _) | Value::Typed(text, _) => text,
        })
    }

    /// Links to a new node whose IRI follows from `identity`, where RDF would have a blank one.
    pub fn part(&mut self, predicate: &'static str, kind: &str, identity: &str) -> Self {
        let part = Self::new(format!("{}/{kind}/{}", self.iri, iri::digest(identity, 20)));
        self.link(predicate, part.iri.clone());
        part
    }
}

/// A line of a source file, and the record there, as a pipeline numbers them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Place {
    pub source: SourceId,
    pub line: u32,
    pub row: u32,
}

impl Place {
    /// In a file that is a single record.
    pub fn new(source: SourceId, line: u32) -> Self {
        Self {
            source,
            line,
            row: 1,
        }
    }

    pub fn at_line(self, line: u32) -> Self {
        Self { line, ..self }
    }
}

pub(crate) struct Concept {
    pub node: Node,
    /// Nodes that exist only for this one, such as its properties.
    pub parts: Vec<Node>,
    pub role: Role,
    pub place: Place,
}

pub(crate) enum Role {
    Element,
    Relationship(Ends),
    View(Box<Drawing>),
    /// BPMN's `definitions`: filed with the elements, but no concept of the model.
    Container,
}

pub(crate) struct Ends {
    pub source: String,
    pub target: String,
    pub direct: Option<Iri>,
    pub qualified: Iri,
}

impl Concept {
    pub fn new(iri: String, role: Role, place: Place) -> Self {
        Self {
            node: Node::new(iri),
            parts: Vec::new(),
            role,
            place,
        }
    }
}

/// What a view shows.
#[derive(Default)]
pub(crate) struct Drawing {
    /// The IRIs of the elements and relationships in it.
    pub shown: IndexSet<String>,
    pub nodes: Vec<Node>,
    /// The records behind `nodes`.
    pub rows: Vec<u32>,
}

pub(crate) fn view_node_iri(view: &str, id: &str) -> String {
    format!("{view}#node-{}", iri::segment(id))
}

pub(crate) fn view_link_iri(view: &str, id: &str) -> String {
    format!("{view}#link-{}", iri::segment(id))
}

impl Drawing {
    /// A box for `element`. The caller adds to it and pushes it on `nodes`.
    pub fn node(&mut self, view: &str, id: &str, element: String) -> Node {
        let mut node = Node::new(view_node_iri(view, id));
        node.a(term!(archvis:ArchNode))
            .link(term!(archvis:view), view.to_owned())
            .link(term!(archvis:archElement), element.clone());
        self.shown.insert(element);
        node
    }

    /// A line between two view nodes. The caller adds to it and pushes it on `nodes`.
    pub fn link(
        &mut self,
        view: &str,
        id: &str,
        relationship: Option<String>,
        ends: [Option<String>; 2],
    ) -> Node {
        let mut link = Node::new(view_link_iri(view, id));
        link.a(term!(archvis:Link))
            .link(term!(archvis:view), view.to_owned());
        if let Some(relationship) = relationship {
            link.link(term!(archvis:archRelationship), relationship.clone());
            self.shown.insert(relationship);
        }
        let predicates = [term!(archvis:source), term!(archvis:target)];
        for (predicate, end) in predicates.into_iter().zip(ends) {
            if let Some(end) = end {
                link.link(predicate, end);
            }
        }
        link
    }

    /// Gives `link` its points, as an RDF list whose cells have IRIs.
    pub fn route(&mut self, link: &mut Node, points: &[[f64; 2]], class: Option<&'static str>) {
        let cell = |index: usize| match index < points.len() {
            true => format!("{}-points-{index}", link.iri),
            false => term!(rdf:nil).to_owned(),
        };
        for (index, [x, y]) in points.iter().enumerate() {
            let mut point = Node::new(format!("{}-point-{index}", link.iri));
            if let Some(class) = class {
                point.a(class);
            }
            point.add(term!(archvis:"point-x"), double(*x));
            point.add(term!(archvis:"point-y"), double(*y));
            let mut list = Node::new(cell(index));
            list.link(term!(rdf:first), point.iri.clone());
            list.link(term!(rdf:rest), cell(index + 1));
            self.nodes.extend([list, point]);
        }
        if !points.is_empty() {
            let head = cell(0);
            link.link(term!(archvis:points), head);
        }
    }
}

fn double(number: f64) -> Value {
    Value::Typed(format!("{number:?}"), term!(xsd:double))
}

/// `bounds` is x, y, width and height.
pub(crate) fn set_bounds(node: &mut Node, bounds: [f64; 4]) {
    let predicates = [
        term!(archvis:"bounds-x"),
        term!(archvis:"bounds-y"),
        term!(archvis:"bounds-w"),
        term!(archvis:"bounds-h"),
    ];
    for (predicate, number) in predicates.into_iter().zip(bounds) {
        node.add(predicate, double(number));
    }
}

/// What one input file asserts.
pub(crate) struct Input {
    /// The file itself, then those that it includes.
    pub sources: IndexSet<SourceId>,
    pub concepts: Vec<Concept>,
    /// Statements about things that the input does not declare, such as the model.
    pub statements: Vec<Node>,
    /// Dublin Core fields in the file, by the index's names for them.
    pub metadata: Metadata,
}

pub(crate) type Metadata = IndexMap<String, String>;

impl Input {
    pub fn views(&self) -> impl Iterator<Item = (&Concept, &Drawing)> {
        self.concepts
            .iter()
            .filter_map(|concept| match &concept.role {
                Role::View(drawing) => Some((concept, &**drawing)),
                _ => None,
            })
    }
}

pub(crate) struct Folder<Item = String> {
    pub node: Node,
    pub items: IndexSet<Item>,
}
