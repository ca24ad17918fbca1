//! What a caller asks of a conversion.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use menba_model::{Code, Error, Result};
use oxrdfio::{JsonLdProfileSet, RdfFormat};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notation {
    ArchiMate,
    Backstage,
    Bpmn,
    PlantUml,
    Structurizr,
}

/// What the emitter knows of a notation.
pub(crate) struct Profile {
    pub slug: &'static str,
    pub converter: &'static str,
    pub metamodel: &'static str,
    /// Of the files that a folder contributes.
    pub extensions: &'static [&'static str],
    pub prefixes: &'static [&'static str],
}

impl Notation {
    pub(crate) fn profile(self) -> Profile {
        match self {
            Self::ArchiMate => Profile {
                slug: "model",
                converter: "archimate2linkedarchi",
                metamodel: "https://meta.linked.archi/archimate3/metamodel#ArchiMate3.2",
                extensions: &["xml", "archimate"],
                prefixes: &["am", "amvp", "archvis"],
            },
            Self::Backstage => Profile {
                slug: "backstage",
                converter: "backstage2linkedarchi",
                metamodel: "https://meta.linked.archi/backstage/metamodel#BackstageCatalog",
                extensions: &["yaml", "yml"],
                prefixes: &["bs"],
            },
            Self::Bpmn => Profile {
                slug: "bpmn",
                converter: "bpmn2linkedarchi",
                metamodel: "https://meta.linked.archi/bpmn/metamodel#BPMN2",
                extensions: &["bpmn", "bpmn2"],
                prefixes: &["archvis", "bpmn", "bpmndi", "bpmnvp", "di", "infra"],
            },
            Self::PlantUml => Profile {
                slug: "plantuml",
                converter: "plantuml2linkedarchi",
                metamodel: "https://meta.linked.archi/uml/metamodel#UML2",
                extensions: &["puml", "plantuml", "pu", "wsd"],
                prefixes: &["archvis", "c4", "c4vp", "structurizr", "uml", "umlvp"],
            },
            Self::Structurizr => Profile {
                slug: "c4",
                converter: "structurizr2linkedarchi",
                metamodel: "https://meta.linked.archi/c4/metamodel#C4Model",
                extensions: &["dsl", "json"],
                prefixes: &["archvis", "c4", "c4vp", "structurizr"],
            },
        }
    }
}

/// An RDF syntax.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    TriG,
    Turtle,
    NQuads,
    NTriples,
    JsonLd,
    RdfXml,
}

impl std::str::FromStr for Format {
    type Err = Error;

    /// Takes a format's name or its extension, in any letter case.
    fn from_str(name: &str) -> Result<Self> {
        Ok(match crate::iri::slug(name, "").as_str() {
            "trig" => Self::TriG,
            "turtle" | "ttl" => Self::Turtle,
            "nquads" | "nq" => Self::NQuads,
            "ntriples" | "nt" => Self::NTriples,
            "jsonld" | "json" => Self::JsonLd,
            "rdfxml" | "rdf" | "xml" | "owl" => Self::RdfXml,
            _ => {
                let message = format!("{name:?} names no RDF format");
                return Err(Error::input(Code::UnknownFormat, message).with_hint(
                    "use trig, ttl, nq, nt, jsonld or rdf, as the extension or in --format",
                ));
            }
        })
    }
}

impl Format {
    pub(crate) fn choose(given: Option<Self>, path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        given.map_or_else(
            || extension.parse().map_err(|e: Error| e.at(path.display())),
            Ok,
        )
    }

    pub(crate) fn syntax(self) -> RdfFormat {
        match self {
            Self::TriG => RdfFormat::TriG,
            Self::Turtle => RdfFormat::Turtle,
            Self::NQuads => RdfFormat::NQuads,
            Self::NTriples => RdfFormat::NTriples,
            Self::JsonLd => RdfFormat::JsonLd {
                profile: JsonLdProfileSet::empty(),
            },
            Self::RdfXml => RdfFormat::RdfXml,
        }
    }
}

/// Where the times of the run come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunTimestamp {
    Commit,
    Now,
    None,
}

/// What is known of the commit that the inputs were read at. A stated fact overrides a detected one.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GitFacts {
    /// Ask GitLab's or GitHub's variables, then `git`, for the facts that are not stated.
    pub detect: bool,
    pub repository_url: Option<String>,
    pub commit: Option<String>,
    /// RFC 3339.
    pub commit_time: Option<String>,
    /// `Name <address>`, or either half.
    pub author: Option<String>,
}

/// What was baked into the program that converts.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Build {
    pub image_ref: Option<String>,
    pub source_revision: Option<String>,
    /// The repository that holds `source_revision`.
    pub source_url: Option<String>,
}

/// One conversion. The members mirror the flags of `menba arch convert`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    pub notation: Notation,
    /// Files, and folders to search. With none, the files that the diagram index lists.
    pub inputs: Vec<PathBuf>,
    pub base_iri: String,
    /// Default: the index's model id, else the first input's name.
    pub model_id: Option<String>,
    pub output: PathBuf,
    /// Default: by the extension of `output`.
    pub format: Option<Format>,
    /// Where to list the concepts, as JSON Lines.
    pub concepts: Option<PathBuf>,
    /// Refuse the conversion if there is a warning.
    pub strict: bool,
    pub diagrams_index: Option<PathBuf>,
    pub diagrams_root: Option<PathBuf>,
    pub exclude_states: Vec<String>,
    /// No include may leave this folder.
    pub include_root: Option<PathBuf>,
    pub type_mapping: Option<PathBuf>,
    pub source_map: Option<PathBuf>,
    pub direct_triples: bool,
    /// Write the graph of view nodes and links.
    pub views_graph: bool,
    /// Write that graph for BPMN too.
    pub include_di: bool,
    pub ns_vocab: Option<String>,
    pub ns_global_id: Option<String>,
    /// The notation's segment in IRIs.
    pub slug: Option<String>,
    /// Read PlantUML's `'!la-` comments.
    pub extension_data: bool,
    pub require_title: bool,
    pub git: GitFacts,
    pub image_ref: Option<String>,
    pub build: Build,
    /// Default: `Now`, but `None` in a pipeline step.
    pub run_timestamp: Option<RunTimestamp>,
    /// The variables that detection may read, and that `git` runs with.
    pub environment: BTreeMap<String, String>,
}

impl Options {
    pub fn new(notation: Notation, base_iri: &str, output: impl Into<PathBuf>) -> Self {
        Self {
            notation,
            inputs: Vec::new(),
            base_iri: base_iri.to_owned(),
            model_id: None,
            output: output.into(),
            format: None,
            concepts: None,
            strict: false,
            diagrams_index: None,
            diagrams_root: None,
            exclude_states: Vec::new(),
            include_root: None,
            type_mapping: None,
            source_map: None,
            direct_triples: true,
            views_graph: true,
            include_di: false,
            ns_vocab: None,
            ns_global_id: None,
            slug: None,
            extension_data: false,
            require_title: false,
            git: GitFacts::default(),
            image_ref: None,
            build: Build::default(),
            run_timestamp: None,
            environment: BTreeMap::new(),
        }
    }

    /// An empty variable counts as unset.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(name)?.trim();
        (!value.is_empty()).then_some(value)
    }

    /// Set when the conversion runs as a step of a pipeline.
    pub(crate) fn lineage_folder(&self) -> Option<&Path> {
        self.variable("MENBA_LINEAGE").map(Path::new)
    }

    pub(crate) fn is_step(&self) -> bool {
        self.lineage_folder().is_some()
    }
}
