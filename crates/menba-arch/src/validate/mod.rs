//! Checks a converted file against SHACL shapes, and against what shapes cannot see: its graphs.

mod graph;
mod shacl;
mod violation;

use std::collections::HashSet;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use menba_model::{Code, Error, IoContext, Result, prov};
use oxrdf::{GraphName, Quad, Term};
use oxrdfio::RdfParser;
use serde::Serialize;

use self::graph::{Graph, Id};
use self::shacl::{Checker, display};
pub use self::violation::Violation;
use crate::model::Node;
use crate::terms::PREFIXES;
use crate::writer::Writer;
use crate::{Format, iri};

/// The SHACL shapes of the provenance graph and of the core terms, in Turtle.
pub const SHAPES: &str = include_str!("../../shapes/architecture.ttl");

const GRAPH_RULES: &str = "urn:menba:shapes:Graphs";
const TYPE: &str = term!(rdf:"type");

/// One validation. The members mirror the flags of `menba arch validate`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Validation {
    pub file: PathBuf,
    /// Default: by the extension of `file`.
    pub format: Option<Format>,
    /// Files of shapes to check besides [`SHAPES`].
    pub shapes: Vec<PathBuf>,
    /// Shapes to leave out, by IRI or by its last part.
    pub without_shapes: Vec<String>,
    /// Where to write a SHACL validation report.
    pub report: Option<PathBuf>,
}

impl Validation {
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self {
            file: file.into(),
            format: None,
            shapes: Vec::new(),
            without_shapes: Vec::new(),
            report: None,
        }
    }
}

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ValidationReport {
    pub conforms: bool,
    /// Of the union of the file's graphs.
    pub triples: usize,
    pub violations: Vec<Violation>,
}

pub fn validate(validation: &Validation) -> Result<ValidationReport> {
    let mut shapes = Graph::default();
    parse(
        SHAPES.as_bytes(),
        Format::Turtle,
        Path::new("the bundled shapes"),
        |quad| _ = shapes.insert(quad),
    )?;
    for path in &validation.shapes {
        parse_file(path, None, |quad| _ = shapes.insert(quad))?;
    }
    shapes.seal();
    let mut dataset = Dataset::default();
    parse_file(&validation.file, validation.format, |quad| {
        dataset.insert(quad)
    })?;
    // A node that a shape targets is checked even if the data never mentions it.
    for [_, node] in shapes.pairs(term!(sh:targetNode)) {
        dataset.union.intern(shapes.term(node).clone());
    }
    dataset.union.seal();

    let checker = Checker::new(&shapes, &dataset.union);
    let mut unmatched: IndexSet<_> = validation
        .without_shapes
        .iter()
        .map(String::as_str)
        .collect();
    let mut is_wanted = |shape: &str| {
        let names = [shape, shape.rsplit(['#', '/', ':']).next().unwrap_or(shape)];
        unmatched.retain(|name| !names.contains(name));
        !validation
            .without_shapes
            .iter()
            .any(|name| names.contains(&name.as_str()))
    };
    let mut violations = if is_wanted(GRAPH_RULES) {
        dataset.violations()
    } else {
        Vec::new()
    };
    for shape in checker.targeted()? {
        if is_wanted(&display(shapes.term(shape))) {
            violations.extend(checker.violations(shape)?);
        }
    }
    if let Some(name) = unmatched.first() {
        return Err(
            Error::input(Code::BadUsage, format!("no shape is called `{name}`"))
                .with_hint("`menba arch shapes` prints them"),
        );
    }
    if let Some(path) = &validation.report {
        write_report(path, &violations)?;
    }
    Ok(ValidationReport {
        conforms: violations.is_empty(),
        triples: dataset.union.len(),
        violations,
    })
}

fn parse_file(path: &Path, format: Option<Format>, visit: impl FnMut(Quad)) -> Result<()> {
    let format = Format::choose(format, path)?;
    parse(
        BufReader::new(std::fs::File::open(path).cannot("read", path)?),
        format,
        path,
        visit,
    )
}

fn parse(
    reader: impl Read,
    format: Format,
    path: &Path,
    mut visit: impl FnMut(Quad),
) -> Result<()> {
    for quad in RdfParser::from_format(format.syntax()).for_reader(reader) {
        visit(quad.map_err(|cause| {
            Error::input(Code::BadRdf, cause.to_string())
                .at(path.display())
                .with_hint("check the file, and that its extension names its format")
                .caused_by(cause)
        })?);
    }
    Ok(())
}

#[derive(Default)]
struct Dataset {
    union: Graph,
    graphs: IndexSet<Id>,
    /// Each with the graph that says so.
    concepts: IndexSet<[Id; 2]>,
    members: HashSet<[Id; 2]>,
}

impl Dataset {
    fn insert(&mut self, quad: Quad) {
        let is_concept = quad.predicate == TYPE
            && matches!(&quad.object, Term::NamedNode(class) if *class == term!(arch:ModelConcept));
        let is_member = quad.predicate == term!(arch:inModel);
        let graph = match &quad.graph_name {
            GraphName::NamedNode(name)
                if is_concept
                    || is_member
                    || self
                        .graphs
                        .last()
                        .is_none_or(|last| self.union.text(*last) != Some(name.as_str())) =>
            {
                Some(self.union.intern(name.clone()))
            }
            _ => None,
        };
        let subject = self.union.insert(quad);
        if let Some(graph) = graph {
            self.graphs.insert(graph);
            self.concepts.extend(is_concept.then_some([subject, graph]));
            self.members.extend(is_member.then_some([subject, graph]));
        }
    }

    fn violations(&self) -> Vec<Violation> {
        let violation = |focus: String, path: &str, message: &str| Violation {
            focus,
            shape: GRAPH_RULES.to_owned(),
            path: Some(path.to_owned()),
            value: None,
            constraint: "minCount".to_owned(),
            message: message.to_owned(),
        };
        let union = &self.union;
        let name = |node: Id| display(union.term(node));
        let instances = |class| {
            union
                .named(class)
                .into_iter()
                .flat_map(|class| union.subjects(TYPE, class))
        };
        let bundles: HashSet<_> = instances(prov::BUNDLE).collect();
        let mut violations = Vec::new();
        if bundles.is_empty() {
            violations.push(violation(
                prov::BUNDLE.to_owned(),
                TYPE,
                "The file describes no graph, so it has no provenance",
            ));
        }
        for graph in self.graphs.iter().filter(|graph| !bundles.contains(graph)) {
            violations.push(violation(
                name(*graph),
                TYPE,
                "Every named graph is described as a prov:Bundle",
            ));
        }
        for [concept, _] in self
            .concepts
            .iter()
            .filter(|concept| !self.members.contains(*concept))
        {
            violations.push(violation(
                name(*concept),
                term!(arch:inModel),
                "A concept states arch:inModel in each graph that declares it",
            ));
        }
        violations
    }
}

fn write_report(path: &Path, violations: &[Violation]) -> Result<()> {
    let prefixes = PREFIXES
        .iter()
        .copied()
        .filter(|(prefix, _)| matches!(*prefix, "sh" | "xsd"));
    let mut out = Writer::create(path, Format::choose(None, path)?, prefixes, None)?;
    let mut report = Node::new("urn:menba:report");
    report.a(term!(sh:ValidationReport)).typed(
        term!(sh:conforms),
        violations.is_empty(),
        term!(xsd:boolean),
    );
    for (index, violation) in violations.iter().enumerate() {
        let mut result = Node::new(format!("{}:{}", report.iri, index + 1));
        let component = format!(
            "{}ConstraintComponent",
            iri::capitalized(&violation.constraint)
        );
        result
            .a(term!(sh:ValidationResult))
            .link(term!(sh:resultSeverity), term!(sh:Violation))
            .link(term!(sh:sourceConstraintComponent), term!(sh:(component)))
            .text(term!(sh:resultMessage), &violation.message);
        let terms = [
            (term!(sh:focusNode), Some(&violation.focus)),
            (term!(sh:sourceShape), Some(&violation.shape)),
            (term!(sh:resultPath), violation.path.as_ref()),
            (term!(sh:value), violation.value.as_ref()),
        ];
        for (predicate, text) in terms {
            match text {
                Some(text) if iri::is_absolute(text) => result.link(predicate, text.clone()),
                _ => result.maybe(predicate, text.map(String::as_str)),
            };
        }
        out.node(&result);
        report.link(term!(sh:result), result.iri);
    }
    out.node(&report);
    out.finish()?.0.publish()
}
