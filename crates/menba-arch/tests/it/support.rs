//! A folder of inputs, and the converted statements as short lines that tests can quote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use menba_arch::{Conversion, Notation, Options, RunTimestamp, Validation, convert, validate};
use menba_model::Error;
use oxrdf::{GraphName, Term};
use oxrdfio::{RdfFormat, RdfParser};
use tempfile::TempDir;

pub const BASE: &str = "https://example.org/kg/";
pub const SHA: &str = "8c44d1a4e9f0aa11bb22cc33dd44ee55ff667788";

const PREFIXES: [(&str, &str); 25] = [
    ("adms:", "http://www.w3.org/ns/adms#"),
    ("am:", "https://meta.linked.archi/archimate3/onto#"),
    ("amvp:", "https://meta.linked.archi/archimate3/viewpoints#"),
    ("arch:", "https://meta.linked.archi/core#"),
    ("archvis:", "https://meta.linked.archi/core-vis#"),
    ("bpmn:", "https://meta.linked.archi/bpmn/onto#"),
    ("bpmndi:", "https://meta.linked.archi/bpmn/di#"),
    ("bpmnvp:", "https://meta.linked.archi/bpmn/viewpoints#"),
    ("bs:", "https://meta.linked.archi/backstage/onto#"),
    ("c4:", "https://meta.linked.archi/c4/onto#"),
    ("c4vp:", "https://meta.linked.archi/c4/viewpoints#"),
    ("dct:", "http://purl.org/dc/terms/"),
    ("di:", "https://meta.linked.archi/bpmn/di-core#"),
    ("infra:", "https://meta.linked.archi/bpmn/infra#"),
    ("own:", "https://example.org/terms#"),
    ("owl:", "http://www.w3.org/2002/07/owl#"),
    ("prov:", "http://www.w3.org/ns/prov#"),
    ("rdf:", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
    ("rdfs:", "http://www.w3.org/2000/01/rdf-schema#"),
    ("schema:", "https://schema.org/"),
    ("skos:", "http://www.w3.org/2004/02/skos/core#"),
    ("structurizr:", "https://meta.linked.archi/c4/structurizr#"),
    ("uml:", "https://meta.linked.archi/uml/onto#"),
    ("umlvp:", "https://meta.linked.archi/uml/viewpoints#"),
    ("xsd:", "http://www.w3.org/2001/XMLSchema#"),
];

pub struct Case {
    pub folder: TempDir,
    pub options: Options,
}

impl Case {
    pub fn new(notation: Notation) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut options = Options::new(notation, BASE, folder.path().join("out.nq"));
        options.model_id = Some("m".to_owned());
        options.run_timestamp = Some(RunTimestamp::None);
        Self { folder, options }
    }

    pub fn of(notation: Notation, name: &str, text: impl AsRef<[u8]>) -> Self {
        let mut case = Self::new(notation);
        case.input(name, text);
        case
    }

    /// A small model with a relationship and, but for Backstage, a view.
    pub fn small(notation: Notation) -> Self {
        let (name, text) = small(notation);
        Self::of(notation, name, text)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    pub fn input(&mut self, name: &str, text: impl AsRef<[u8]>) -> &mut Self {
        self.options.inputs.push(self.write(name, text));
        self
    }

    pub fn set(&mut self, variables: &[(&str, &str)]) -> &mut Self {
        let variables = variables
            .iter()
            .map(|(name, value)| ((*name).to_owned(), (*value).to_owned()));
        self.options.environment.extend(variables);
        self
    }

    /// Converts, and checks that the output is well-formed RDF that conforms to the shapes.
    #[track_caller]
    pub fn run(&self) -> Rdf {
        let rdf = self.run_unvalidated();
        let report = validate(&Validation::new(&self.options.output)).unwrap();
        assert!(
            report.conforms,
            "{:#?}",
            &report.violations[..report.violations.len().min(5)]
        );
        rdf
    }

    #[track_caller]
    pub fn run_unvalidated(&self) -> Rdf {
        let conversion = convert(&self.options).unwrap();
        Rdf::read(&self.options.output, conversion)
    }

    /// The error of a conversion that must fail and leave nothing behind.
    #[track_caller]
    pub fn refusal(&self) -> Error {
        let listing = || {
            self.folder
                .path()
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().file_name())
                .collect::<BTreeSet<_>>()
        };
        let before = listing();
        let error = convert(&self.options).unwrap_err();
        assert_eq!(listing(), before);
        assert!(error.hint().is_some(), "{error}");
        error
    }

    #[track_caller]
    pub fn is_refused(&self, parts: &[&str]) {
        let message = self.refusal().to_string();
        assert!(
            parts.iter().all(|part| message.contains(part)),
            "{parts:?} in {message}"
        );
    }
}

pub const NOTATIONS: [Notation; 5] = [
    Notation::Backstage,
    Notation::Bpmn,
    Notation::ArchiMate,
    Notation::PlantUml,
    Notation::Structurizr,
];

pub fn small(notation: Notation) -> (&'static str, &'static str) {
    match notation {
        Notation::Backstage => (
            "catalog-info.yaml",
            include_str!("../models/catalog-info.yaml"),
        ),
        Notation::Bpmn => ("lending.bpmn", include_str!("../models/lending.bpmn")),
        Notation::ArchiMate => ("library.xml", include_str!("../models/library.xml")),
        Notation::PlantUml => ("shelves.puml", include_str!("../models/shelves.puml")),
        _ => ("workspace.dsl", include_str!("../models/workspace.dsl")),
    }
}

pub struct Rdf {
    pub conversion: Conversion,
    /// Subject, predicate, object and graph, with the model's IRI, the base and prefixes cut off.
    pub quads: BTreeSet<[String; 4]>,
}

impl Rdf {
    fn read(path: &Path, conversion: Conversion) -> Self {
        let model = conversion.model.strip_suffix("model").unwrap();
        let short = |iri: &str| {
            let own = [
                ("", model),
                ("", BASE),
                ("a", "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"),
            ];
            let mut prefixes = own.into_iter().chain(PREFIXES);
            prefixes
                .find_map(|(prefix, namespace)| {
                    Some(format!("{prefix}{}", iri.strip_prefix(namespace)?))
                })
                .unwrap_or(format!("<{iri}>"))
        };
        fn term(value: &Term, short: &impl Fn(&str) -> String) -> String {
            match value {
                Term::NamedNode(node) => short(node.as_str()),
                Term::Literal(literal) => match (
                    literal.language(),
                    short(literal.datatype().as_str()).as_str(),
                ) {
                    (Some(language), _) => format!("'{}'@{language}", literal.value()),
                    (None, "xsd:string") => format!("'{}'", literal.value()),
                    (None, datatype) => format!("'{}'^^{datatype}", literal.value()),
                },
                Term::Triple(triple) => {
                    let subject = term(&triple.subject.clone().into(), short);
                    format!(
                        "<<{subject} {} {}>>",
                        short(triple.predicate.as_str()),
                        term(&triple.object, short)
                    )
                }
                Term::BlankNode(_) => panic!("the output has a blank node"),
            }
        }
        let format =
            RdfFormat::from_extension(path.extension().unwrap().to_str().unwrap()).unwrap();
        let bytes = std::fs::read(path).unwrap();
        let quads = RdfParser::from_format(format)
            .for_slice(&bytes)
            .map(|quad| {
                let quad = quad.unwrap();
                let graph = match &quad.graph_name {
                    GraphName::NamedNode(graph) => short(graph.as_str()),
                    _ => String::new(),
                };
                [
                    term(&quad.subject.into(), &short),
                    short(quad.predicate.as_str()),
                    term(&quad.object, &short),
                    graph,
                ]
            });
        let quads = quads.collect();
        Self { conversion, quads }
    }

    /// The quads that match `subject predicate object`, where `?` is anything and `x*` a prefix.
    pub fn matching(&self, pattern: &str) -> Vec<&[String; 4]> {
        let parts: Vec<_> = pattern.splitn(3, ' ').collect();
        let fits = |part: &str, found: &str| {
            part == "?"
                || part == found
                || part
                    .strip_suffix('*')
                    .is_some_and(|start| found.starts_with(start))
        };
        self.quads
            .iter()
            .filter(|quad| {
                parts
                    .iter()
                    .zip(*quad)
                    .all(|(part, found)| fits(part, found))
            })
            .collect()
    }

    fn column(&self, pattern: &str, position: usize) -> Vec<&str> {
        let found: BTreeSet<_> = self
            .matching(pattern)
            .into_iter()
            .map(|quad| quad[position].as_str())
            .collect();
        found.into_iter().collect()
    }

    pub fn subjects(&self, pattern: &str) -> Vec<&str> {
        self.column(pattern, 0)
    }

    pub fn objects(&self, pattern: &str) -> Vec<&str> {
        self.column(pattern, 2)
    }

    pub fn graphs(&self, pattern: &str) -> Vec<&str> {
        self.column(pattern, 3)
    }

    /// Each line is a pattern that must match, or after `!` one that must not.
    #[track_caller]
    pub fn check(&self, lines: &str) -> &Self {
        let mut wrong = Vec::new();
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let pattern = line.trim_start_matches('!');
            if self.matching(pattern).is_empty() != line.starts_with('!') {
                let near = pattern.splitn(3, ' ').take(2).collect::<Vec<_>>().join(" ");
                wrong.push(format!(
                    "{line}\n    found: {:?}",
                    self.matching(&near).iter().take(8).collect::<Vec<_>>()
                ));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        self
    }

    /// The warnings must be exactly these: each a line, and a part of the message. Those of what
    /// the vocabulary has no terms for are left to a test of their own.
    #[track_caller]
    pub fn warns(&self, expected: &[(u32, &str)]) -> &Self {
        let warnings = self.conversion.warnings.iter();
        let warnings: Vec<_> = warnings
            .filter(|warning| !warning.message.contains("no terms in the vocabulary"))
            .collect();
        let is_there = |(line, part): &(u32, &str)| {
            warnings
                .iter()
                .any(|warning| warning.line == *line && warning.message.contains(part))
        };
        assert!(
            warnings.len() == expected.len() && expected.iter().all(is_there),
            "{warnings:#?}"
        );
        self
    }
}
