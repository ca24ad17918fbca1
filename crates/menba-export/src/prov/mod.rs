//! One PROV description, in two syntaxes.
//!
//! Names are made of ids and row numbers alone. So users' text never enters an IRI, and a relation
//! is written without reading the records that it joins.

mod elements;
mod json;
mod relations;
mod turtle;
mod write;

use std::collections::HashMap;
use std::str::FromStr;
use std::{fmt, io};

use menba_closure::graph::{File, Source};
use menba_model::prov::{dct, schema};
use menba_model::vocabulary::{Basis, Role};
use menba_model::{Code, Error, FileId, Id, Result, RunId, vocabulary};
use menba_records::{RecordSet, Row};
use oxrdf::NamedNodeRef;

use crate::Export;

/// What the IRIs of a PROV export start with. The default is `urn:menba:`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BaseIri(String);

impl Default for BaseIri {
    fn default() -> Self {
        Self("urn:menba:".into())
    }
}

impl FromStr for BaseIri {
    type Err = Error;

    /// Adds a `/` unless the text ends in `/`, `#` or `:`.
    fn from_str(text: &str) -> Result<Self> {
        let separator = if text.ends_with(['/', '#', ':']) {
            ""
        } else {
            "/"
        };
        let base = Self(format!("{text}{separator}"));
        NamedNodeRef::new(&base.namespace(Kind::Run)).map_err(|cause| {
            Error::input(
                Code::BadIri,
                format!("{text:?} is no absolute IRI: {cause}"),
            )
            .with_hint("write it like https://example.org/kg/, with no spaces")
            .caused_by(cause)
        })?;
        Ok(base)
    }
}

impl BaseIri {
    fn namespace(&self, kind: Kind) -> String {
        format!("{}provenance/{kind}/", self.0)
    }
}

vocabulary! {
    /// The namespace of a node, and its prefix.
    Kind {
        Release = "release",
        Collection = "collection",
        Source = "source",
        Output = "output",
        Part = "part",
        Record = "record",
        Restricted = "restricted",
        Undisclosed = "undisclosed",
        Assertion = "assertion",
        Exclusion = "exclusion",
        Run = "run",
        Commit = "commit",
        Agent = "agent",
        Derivation = "derivation",
    }
}

/// Displays as its name within its kind's namespace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Node {
    kind: Kind,
    id: Id,
    /// A record's row, or a part's place, in the file `id`.
    number: Option<Row>,
}

impl Node {
    fn new(kind: Kind, id: Id) -> Self {
        Self {
            kind,
            id,
            number: None,
        }
    }

    fn within(file: FileId, kind: Kind, number: Row) -> Self {
        Self {
            number: Some(number),
            ..Self::new(kind, file.into())
        }
    }

    fn record(file: FileId, row: Row) -> Self {
        Self::within(file, Kind::Record, row)
    }

    fn file(file: &File) -> Self {
        let kind = file.as_source().map_or(Kind::Output, |_| Kind::Source);
        Self::new(kind, file.id.into())
    }

    fn run(id: RunId) -> Self {
        Self::new(Kind::Run, id.into())
    }

    fn commit(source: &Source) -> Option<Self> {
        let id = Id::derived("menba-export-commit-v1", source.commit.as_ref()?);
        Some(Self::new(Kind::Commit, id))
    }

    fn agent() -> Self {
        Self::new(Kind::Agent, Id::derived("menba-export-agent-v1", &"menba"))
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)?;
        self.number.map_or(Ok(()), |number| write!(f, "_{number}"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Entity,
    Collection,
    Activity,
    SoftwareAgent,
}

/// An attribute, as PROV-JSON names it and as RDF does.
#[derive(Clone, Copy)]
struct Term {
    name: &'static str,
    iri: &'static str,
}

macro_rules! terms {
    ($($constant:ident = $name:literal $iri:expr;)*) => {
        $(const $constant: Term = Term { name: $name, iri: $iri };)*
    };
}

terms! {
    LABEL = "prov:label" "http://www.w3.org/2000/01/rdf-schema#label";
    STARTED = "prov:startTime" menba_model::prov::STARTED_AT_TIME;
    ENDED = "prov:endTime" menba_model::prov::ENDED_AT_TIME;
    IDENTIFIER = "dct:identifier" dct::IDENTIFIER;
    IS_PART_OF = "dct:isPartOf" dct::IS_PART_OF;
    ACCESS_RIGHTS = "dct:accessRights" "http://purl.org/dc/terms/accessRights";
    CREATOR = "dct:creator" "http://purl.org/dc/terms/creator";
    DESCRIPTION = "dct:description" "http://purl.org/dc/terms/description";
    RIGHTS = "dct:rights" "http://purl.org/dc/terms/rights";
    TYPE = "dct:type" "http://purl.org/dc/terms/type";
    NAME = "schema:name" schema::NAME;
    SHA256 = "schema:sha256" schema::SHA256;
    URL = "schema:url" schema::URL;
    VERSION = "schema:version" schema::VERSION;
    ABOUT = "schema:about" "https://schema.org/about";
    REFERENCES = "dct:references" "http://purl.org/dc/terms/references";
    CREDIT = "schema:creditText" "https://schema.org/creditText";
    PARTS_DIGEST = "schema:identifier" "https://schema.org/identifier";
    POSITION = "schema:position" "https://schema.org/position";
    ROLE_NAME = "schema:roleName" "https://schema.org/roleName";
    TEXT = "schema:text" "https://schema.org/text";
}

#[derive(Clone, Copy)]
enum Value<'a> {
    Text(&'a str),
    /// Text that is an IRI if it is well formed.
    Locator(&'a str),
    Time(&'a str),
    Number(Row),
    Node(Node),
}

struct Element<'a> {
    node: Node,
    class: Class,
    attributes: &'a [(Term, Option<Value<'a>>)],
}

impl Element<'_> {
    fn attributes(&self) -> impl Iterator<Item = (Term, Value<'_>)> {
        let all = self.attributes.iter();
        all.filter_map(|&(term, value)| Some((term, value?)))
    }
}

/// A relation that has no attributes.
#[derive(Clone, Copy)]
enum Relation {
    Used,
    WasGeneratedBy,
    WasAssociatedWith,
    WasInformedBy,
    HadMember,
}

impl Relation {
    const ALL: [Self; 5] = [
        Self::Used,
        Self::WasGeneratedBy,
        Self::WasAssociatedWith,
        Self::WasInformedBy,
        Self::HadMember,
    ];
}

/// How something derives from an entity.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Manner {
    run: RunId,
    role: Option<Role>,
    basis: Option<Basis>,
    /// Between files only: what the link rests on, or that it is one of `context`.
    note: Option<&'static str>,
}

impl Manner {
    fn attributes(self) -> impl Iterator<Item = (Term, &'static str)> {
        let role = self.role.map(|role| (ROLE_NAME, role.as_str()));
        role.into_iter()
            .chain(self.basis.map(|basis| (TYPE, basis.as_str())))
            .chain(self.note.map(|note| (DESCRIPTION, note)))
    }
}

type VisitElement<'v> = &'v mut dyn FnMut(Element<'_>) -> io::Result<()>;
/// Takes a relation's subject and object, as PROV-O orders them.
type VisitPair<'v> = &'v mut dyn FnMut(Node, Node) -> io::Result<()>;
/// Takes what is derived, and what it is derived from.
type VisitDerivation<'v> = &'v mut dyn FnMut(Node, Node, Manner) -> io::Result<()>;

/// The description of one export. Each part is walked on demand, and nothing of it is kept.
struct Document<'a> {
    export: &'a Export,
    /// The records that are entities: those of the outputs, and those that are cited or excluded.
    records: HashMap<FileId, RecordSet>,
    /// Withdrawn or otherwise blocked. Of these, only the row is told.
    withdrawn: HashMap<FileId, RecordSet>,
}
