//! Streams statements into a file that appears whole or not at all.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use menba_model::{Code, Error, IoContext, Result};
use menba_system::StagedFile;
use oxrdf::{GraphNameRef, LiteralRef, NamedNodeRef, QuadRef, TermRef, Triple};
use oxrdfio::{RdfSerializer, WriterQuadSerializer};

use crate::Format;
use crate::model::{Node, Value};

/// A file under a temporary name beside its destination. Dropping it removes it.
pub(crate) struct Draft {
    file: BufWriter<StagedFile>,
    path: PathBuf,
}

impl Draft {
    pub fn create(path: &Path) -> Result<Self> {
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            let message = format!(
                "cannot write `{}`: it is not a regular file",
                path.display()
            );
            return Err(Error::input(Code::NotAFile, message).with_hint("name a file"));
        }
        let file = StagedFile::beside(path, 0o666).cannot("write", path)?;
        Ok(Self {
            file: BufWriter::with_capacity(1 << 16, file),
            path: path.to_owned(),
        })
    }

    pub fn publish(self) -> Result<()> {
        let file = self.file.into_inner().map_err(io::Error::from);
        file.and_then(StagedFile::replace)
            .cannot("write", &self.path)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Keeps the first failure for `finish`, so that emitting code reads as a list of statements.
pub(crate) struct Writer<'a> {
    serializer: WriterQuadSerializer<Draft>,
    path: &'a Path,
    format: Format,
    /// Replacements for core terms.
    vocab: Option<&'a HashMap<String, String>>,
    graph: Option<String>,
    statements: u64,
    outcome: io::Result<()>,
}

impl<'a> Writer<'a> {
    pub fn create<'p>(
        path: &'a Path,
        format: Format,
        prefixes: impl Iterator<Item = (&'p str, &'p str)>,
        vocab: Option<&'a HashMap<String, String>>,
    ) -> Result<Self> {
        let mut serializer = RdfSerializer::from_format(format.syntax());
        // JSON-LD is written with full IRIs, and has no use for them.
        for (prefix, namespace) in prefixes.filter(|_| format != Format::JsonLd) {
            serializer = serializer.with_prefix(prefix, namespace).map_err(|cause| {
                Error::input(Code::BadIri, format!("the prefix `{prefix}`: {cause}"))
                    .caused_by(cause)
            })?;
        }
        Ok(Self {
            serializer: serializer.for_writer(Draft::create(path)?),
            path,
            format,
            vocab: vocab.filter(|vocab| !vocab.is_empty()),
            graph: None,
            statements: 0,
            outcome: Ok(()),
        })
    }

    /// A format without named graphs holds their union.
    pub fn begin_graph(&mut self, iri: &str) {
        self.graph = self
            .format
            .syntax()
            .supports_datasets()
            .then(|| iri.to_owned());
    }

    pub fn node(&mut self, node: &Node) {
        for (predicate, value) in &node.facts {
            let literal = match value {
                Value::Iri(iri) => {
                    self.link(&node.iri, predicate, iri);
                    continue;
                }
                Value::Text(text) => LiteralRef::new_simple_literal(text),
                Value::Tagged(text, language) => {
                    LiteralRef::new_language_tagged_literal_unchecked(text, language)
                }
                Value::Typed(text, datatype) => {
                    LiteralRef::new_typed_literal(text, named(datatype))
                }
            };
            self.put(&node.iri, predicate, literal.into());
        }
    }

    pub fn link(&mut self, subject: &str, predicate: &str, object: &str) {
        let object = self
            .vocab
            .and_then(|vocab| vocab.get(object))
            .map_or(object, String::as_str);
        self.put(subject, predicate, named(object).into());
    }

    /// JSON-LD has no syntax for a triple term, so there it says nothing.
    pub fn reifies(&mut self, reifier: &str, [subject, predicate, object]: [&str; 3]) {
        if self.format != Format::JsonLd {
            let triple = Triple::new(named(subject), named(predicate), named(object));
            self.put(reifier, term!(rdf:reifies), TermRef::Triple(&triple));
        }
    }

    pub fn put(&mut self, subject: &str, predicate: &str, object: TermRef<'_>) {
        if self.outcome.is_err() {
            return;
        }
        let predicate = self
            .vocab
            .and_then(|vocab| vocab.get(predicate))
            .map_or(predicate, String::as_str);
        if self.format == Format::RdfXml && !fits_xml(predicate, object) {
            let message = format!("RDF/XML cannot hold the <{predicate}> of <{subject}>");
            let hint = "XML has no control characters, and needs a predicate that ends in a name: write TriG or Turtle";
            self.outcome = Err(Error::input(Code::NotExpressible, message)
                .with_hint(hint)
                .into());
            return;
        }
        let graph = self
            .graph
            .as_deref()
            .map_or(GraphNameRef::DefaultGraph, |iri| named(iri).into());
        let quad = QuadRef::new(named(subject), named(predicate), object, graph);
        self.outcome = self.serializer.serialize_quad(quad);
        self.statements += 1;
    }

    /// The complete file, and how many statements it has.
    pub fn finish(self) -> Result<(Draft, u64)> {
        let draft = self.outcome.and_then(|()| self.serializer.finish());
        Ok((draft.cannot("write", self.path)?, self.statements))
    }
}

fn named(iri: &str) -> NamedNodeRef<'_> {
    NamedNodeRef::new_unchecked(iri)
}

fn fits_xml(predicate: &str, object: TermRef<'_>) -> bool {
    let is_illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    let name = predicate
        .rsplit(|c: char| !c.is_alphanumeric() && !"-._".contains(c))
        .next();
    name.is_some_and(|name| name.contains(|c: char| c.is_alphabetic() || c == '_'))
        && !matches!(object, TermRef::Literal(literal) if literal.value().contains(is_illegal))
}
