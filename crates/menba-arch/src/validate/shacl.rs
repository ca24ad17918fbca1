//! The part of SHACL Core that the bundled shapes use, and a little more.
//!
//! A shape with any other constraint is refused, never passed unchecked.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use menba_model::{Code, Error, Result};
use oxrdf::Term;
use regex::Regex;

use super::graph::{Graph, Id};
use super::violation::Violation;

/// Shapes and paths nest no deeper, which also ends a shape that refers to itself.
const MAX_NESTING: usize = 24;
const TYPE: &str = term!(rdf:"type");
/// These say where and how a shape applies, or describe it. They constrain nothing.
const DESCRIPTIVE: [&str; 13] = [
    "path",
    "targetClass",
    "targetNode",
    "targetSubjectsOf",
    "targetObjectsOf",
    "message",
    "name",
    "description",
    "severity",
    "order",
    "group",
    "deactivated",
    "defaultValue",
];

pub(super) struct Checker<'g> {
    shapes: &'g Graph,
    data: &'g Graph,
    patterns: RefCell<HashMap<Id, Regex>>,
}

/// The shape that a node fails, and how.
struct Failure {
    shape: Id,
    constraint: String,
    value: Option<Id>,
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::input(
        Code::UnsupportedShape,
        format!("the shapes use {what}, which menba does not check"),
    )
    .with_hint("check these shapes with a full SHACL engine, such as pySHACL")
}

impl<'g> Checker<'g> {
    pub fn new(shapes: &'g Graph, data: &'g Graph) -> Self {
        Self {
            shapes,
            data,
            patterns: RefCell::default(),
        }
    }

    /// The shapes that have a target.
    pub fn targeted(&self) -> Result<IndexSet<Id>> {
        if self
            .shapes
            .pairs(term!(sh:target))
            .chain(self.shapes.pairs(term!(sh:validator)))
            .next()
            .is_some()
        {
            return Err(unsupported("SHACL's advanced features"));
        }
        let targets = [
            term!(sh:targetClass),
            term!(sh:targetNode),
            term!(sh:targetSubjectsOf),
            term!(sh:targetObjectsOf),
        ];
        let mut shapes: IndexSet<_> = targets
            .iter()
            .flat_map(|target| self.shapes.pairs(target))
            .map(|[shape, _]| shape)
            .collect();
        shapes.extend(
            self.shapes
                .pairs(TYPE)
                .map(|[shape, _]| shape)
                .filter(|shape| self.is_class(*shape)),
        );
        shapes.sort_unstable();
        Ok(shapes)
    }

    /// A shape that is also a class targets its instances.
    fn is_class(&self, shape: Id) -> bool {
        let is_a = |class| {
            self.shapes
                .objects(shape, TYPE)
                .any(|found| self.shapes.text(found) == Some(class))
        };
        is_a(term!(sh:NodeShape)) && (is_a(term!(rdfs:Class)) || is_a(term!(owl:Class)))
    }

    /// A term of the shapes, as the data knows it.
    fn in_data(&self, term: Id) -> Option<Id> {
        self.data.id(self.shapes.term(term))
    }

    fn classes(&self, class: Id) -> IndexSet<Id> {
        let subclasses = |class| {
            Graph::closure(class, |class| {
                self.data.subjects(term!(rdfs:subClassOf), class)
            })
        };
        self.in_data(class).map(subclasses).unwrap_or_default()
    }

    pub fn violations(&self, shape: Id) -> Result<Vec<Violation>> {
        let (shapes, data) = (self.shapes, self.data);
        let mut nodes = IndexSet::new();
        for class in shapes
            .objects(shape, term!(sh:targetClass))
            .chain(self.is_class(shape).then_some(shape))
        {
            nodes.extend(
                self.classes(class)
                    .into_iter()
                    .flat_map(|class| data.subjects(TYPE, class)),
            );
        }
        nodes.extend(
            shapes
                .objects(shape, term!(sh:targetNode))
                .filter_map(|node| self.in_data(node)),
        );
        for (end, target) in [term!(sh:targetSubjectsOf), term!(sh:targetObjectsOf)]
            .into_iter()
            .enumerate()
        {
            for predicate in shapes
                .objects(shape, target)
                .filter_map(|predicate| shapes.text(predicate))
            {
                nodes.extend(data.pairs(predicate).map(|pair| pair[end]));
            }
        }
        let mut violations = Vec::new();
        for node in nodes {
            for failure in self.check(shape, node, 0)? {
                let setting = |name| {
                    [failure.shape, shape]
                        .into_iter()
                        .find_map(|shape| shapes.text(shapes.objects(shape, name).next()?))
                };
                violations.push(Violation {
                    focus: display(data.term(node)),
                    shape: display(shapes.term(shape)),
                    path: setting(term!(sh:path)).map(str::to_owned),
                    value: failure.value.map(|value| display(data.term(value))),
                    message: setting(term!(sh:message))
                        .map_or_else(|| format!("fails sh:{}", failure.constraint), str::to_owned),
                    constraint: failure.constraint,
                });
            }
        }
        Ok(violations)
    }

    fn follow(&self, path: Id, node: Id, depth: usize) -> Result<IndexSet<Id>> {
        let (shapes, data) = (self.shapes, self.data);
        if let Some(predicate) = shapes.text(path) {
            return Ok(data.objects(node, predicate).collect());
        }
        let step = |path, from: IndexSet<Id>| -> Result<IndexSet<Id>> {
            let reached = from
                .into_iter()
                .map(|node| self.follow(path, node, depth + 1))
                .collect::<Result<Vec<_>>>()?;
            Ok(reached.into_iter().flatten().collect())
        };
        let inverse = shapes
            .objects(path, term!(sh:inversePath))
            .next()
            .and_then(|inner| shapes.text(inner));
        match (
            inverse,
            shapes.objects(path, term!(sh:alternativePath)).next(),
            shapes.list(path),
        ) {
            _ if depth > MAX_NESTING => Err(unsupported("a path that holds itself")),
            (Some(predicate), ..) => Ok(data.subjects(predicate, node).collect()),
            (_, Some(choices), _) => {
                let reached = shapes
                    .list(choices)
                    .into_iter()
                    .map(|choice| step(choice, IndexSet::from([node])));
                Ok(reached
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .flatten()
                    .collect())
            }
            (.., sequence) if !sequence.is_empty() => sequence
                .into_iter()
                .try_fold(IndexSet::from([node]), |from, path| step(path, from)),
            _ => Err(unsupported("a repeating or optional path")),
        }
    }

    fn check(&self, shape: Id, node: Id, depth: usize) -> Result<Vec<Failure>> {
        let (shapes, data) = (self.shapes, self.data);
        if depth > MAX_NESTING {
            return Err(unsupported("a shape that refers to itself"));
        }
        if shapes
            .objects(shape, term!(sh:deactivated))
            .any(|flag| shapes.text(flag) == Some("true"))
        {
            return Ok(Vec::new());
        }
        let values = match shapes.objects(shape, term!(sh:path)).next() {
            Some(path) => self.follow(path, node, 0)?,
            None => IndexSet::from([node]),
        };
        let mut failures = Vec::new();
        for (predicate, parameter) in shapes.facts(shape) {
            let Some(constraint) = predicate
                .strip_prefix(namespace!(sh))
                .filter(|name| !DESCRIPTIVE.contains(name))
            else {
                continue;
            };
            let failure = |value| Failure {
                shape,
                constraint: constraint.to_owned(),
                value,
            };
            let text = shapes.text(parameter).unwrap_or_default();
            let count = || {
                text.parse::<usize>()
                    .map_err(|_| unsupported(format!("the count {text:?}")))
            };
            match constraint {
                "minCount" => failures.extend((values.len() < count()?).then(|| failure(None))),
                "maxCount" => failures.extend((values.len() > count()?).then(|| failure(None))),
                "hasValue" => failures.extend(
                    self.in_data(parameter)
                        .is_none_or(|value| !values.contains(&value))
                        .then(|| failure(None)),
                ),
                "disjoint" => failures.extend(
                    data.objects(node, text)
                        .filter(|other| values.contains(other))
                        .map(|value| failure(Some(value))),
                ),
                "property" => {
                    for value in &values {
                        failures.extend(self.check(parameter, *value, depth + 1)?);
                    }
                }
                _ => {
                    for value in &values {
                        if !self.holds(constraint, parameter, *value, depth)? {
                            failures.push(failure(Some(*value)));
                        }
                    }
                }
            }
        }
        Ok(failures)
    }

    /// A constraint on one value.
    fn holds(&self, constraint: &str, parameter: Id, value: Id, depth: usize) -> Result<bool> {
        let (shapes, data) = (self.shapes, self.data);
        let (term, text) = (data.term(value), shapes.text(parameter).unwrap_or_default());
        let conforms = |shape| Ok(self.check(shape, value, depth + 1)?.is_empty());
        let conforming = || {
            shapes
                .list(parameter)
                .into_iter()
                .map(conforms)
                .collect::<Result<Vec<bool>>>()
        };
        let length = data.text(value).map(|text| text.chars().count());
        Ok(match constraint {
            "class" => {
                let classes = self.classes(parameter);
                data.objects(value, TYPE)
                    .any(|class| classes.contains(&class))
            }
            "datatype" => {
                matches!(term, Term::Literal(literal) if literal.datatype().as_str() == text && is_well_formed(literal.value(), text))
            }
            "nodeKind" => {
                let kinds = text.trim_start_matches(namespace!(sh));
                (term.is_named_node() && kinds.contains("IRI"))
                    || (term.is_literal() && kinds.contains("Literal"))
                    || (term.is_blank_node() && kinds.contains("BlankNode"))
            }
            "pattern" => {
                let mut patterns = self.patterns.borrow_mut();
                let pattern = match patterns.entry(parameter) {
                    std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
                    std::collections::hash_map::Entry::Vacant(new) => new.insert(
                        Regex::new(text)
                            .map_err(|_| unsupported(format!("the pattern {text:?}")))?,
                    ),
                };
                data.text(value).is_some_and(|text| pattern.is_match(text))
            }
            "minLength" => length
                .zip(text.parse().ok())
                .is_some_and(|(length, least)| length >= least),
            "maxLength" => length
                .zip(text.parse().ok())
                .is_some_and(|(length, most)| length <= most),
            "in" => shapes
                .list(parameter)
                .into_iter()
                .any(|member| shapes.term(member) == term),
            "node" => conforms(parameter)?,
            "not" => !conforms(parameter)?,
            "and" => conforming()?.iter().all(|conforms| *conforms),
            "or" => conforming()?.contains(&true),
            "xone" => {
                conforming()?
                    .into_iter()
                    .filter(|conforms| *conforms)
                    .count()
                    == 1
            }
            _ => return Err(unsupported(format_args!("sh:{constraint}"))),
        })
    }
}

fn is_well_formed(text: &str, datatype: &str) -> bool {
    match datatype {
        term!(xsd:dateTime) => {
            text.contains('T')
                && (text.parse::<jiff::Timestamp>().is_ok()
                    || text.parse::<jiff::civil::DateTime>().is_ok())
        }
        term!(xsd:int) => text.parse::<i32>().is_ok(),
        term!(xsd:integer) => text.parse::<i128>().is_ok(),
        term!(xsd:double) => text.parse::<f64>().is_ok(),
        term!(xsd:boolean) => matches!(text, "true" | "false" | "1" | "0"),
        _ => true,
    }
}

/// An IRI bare, and any other term as N-Triples writes it.
pub(super) fn display(term: &Term) -> String {
    match term {
        Term::NamedNode(node) => node.as_str().to_owned(),
        _ => term.to_string(),
    }
}
