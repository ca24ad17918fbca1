//! The state that a reader works on: sources, warnings and the model so far.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use menba_model::{Code, Error, IoContext, Result};
use serde::Serialize;

use crate::config::{Index, Mapping};
use crate::model::{Concept, Ends, Folder, Input, Iri, Node, Place, Role};
use crate::sources::{self, SourceId, Sources};
use crate::{Options, iri};

/// Something in an input that is not in the output, or that may not mean what it seems to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    pub file: String,
    pub line: u32,
    pub message: String,
}

impl Warning {
    pub(crate) fn new(file: &Path, line: u32, message: impl Into<String>) -> Self {
        Self {
            file: file.display().to_string(),
            line,
            message: message.into(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

pub(crate) fn malformed(file: &Path, line: u32, cause: impl fmt::Display) -> Error {
    Error::input(
        Code::BadModel,
        format!("{}:{line}: {cause}", file.display()),
    )
    .with_hint("mend the file at that line")
}

pub(crate) fn past_limit(file: &Path, line: u32, cause: impl fmt::Display) -> Error {
    Error::input(
        Code::LimitExceeded,
        format!("{}:{line}: {cause}", file.display()),
    )
    .with_hint("look for something there that refers to itself, or split the model")
}

/// The class and predicates of a kind of relationship, before the type mapping has its say.
pub(crate) struct RelationshipType<'a> {
    /// The notation's own name for it.
    pub name: &'a str,
    pub class: Iri,
    pub direct: Option<Iri>,
    pub qualified: Iri,
}

pub(crate) struct Context<'a> {
    pub options: &'a Options,
    pub base: String,
    pub model_id: String,
    /// Every IRI of the model starts with this and a slash.
    pub namespace: String,
    pub mapping: Mapping,
    pub index: Index,
    pub sources: Sources,
    pub warnings: Vec<Warning>,
    pub model: Node,
    pub inputs: Vec<Input>,
    /// The notation's own folders, by IRI, where it has any.
    pub folders: IndexMap<String, Folder>,
    claims: HashMap<String, (usize, usize)>,
    view_ids: HashSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, base: String, slug: &str, model_id: String) -> Self {
        let namespace = format!("{base}{}/{}", iri::segment(slug), iri::segment(&model_id));
        Self {
            options,
            model: Node::new(format!("{namespace}/model")),
            base,
            model_id,
            namespace,
            mapping: Mapping::default(),
            index: Index::default(),
            sources: Sources::default(),
            warnings: Vec::new(),
            inputs: Vec::new(),
            folders: IndexMap::new(),
            claims: HashMap::new(),
            view_ids: HashSet::new(),
        }
    }

    pub fn begin_input(&mut self, path: &Path) -> Result<(SourceId, Vec<u8>)> {
        let (source, bytes) = self.sources.read(path)?;
        self.inputs.push(Input {
            sources: IndexSet::from([source]),
            concepts: Vec::new(),
            statements: Vec::new(),
            metadata: IndexMap::new(),
        });
        Ok((source, bytes))
    }

    /// The input that is being read.
    pub fn input(&mut self) -> &mut Input {
        self.inputs
            .last_mut()
            .expect("readers run after begin_input")
    }

    pub fn path(&self, source: SourceId) -> &Path {
        &self.sources.all[source].path
    }

    pub fn warn(&mut self, place: Place, message: impl Into<String>) {
        let warning = Warning::new(self.path(place.source), place.line, message);
        self.warnings.push(warning);
    }

    /// Warns that `what` is left out of the output.
    pub fn skip(&mut self, place: Place, what: impl fmt::Display) {
        self.warn(place, format!("{what} is not converted"));
    }

    pub fn error(&self, place: Place, cause: impl fmt::Display) -> Error {
        malformed(self.path(place.source), place.line, cause)
    }

    pub fn too_deep(&self, place: Place) -> Error {
        let cause = format!("nesting is deeper than the limit of {}", crate::MAX_DEPTH);
        past_limit(self.path(place.source), place.line, cause)
    }

    pub fn too_large(&self, place: Place) -> Error {
        let cause = "includes, variables and macros expand past the limit of 16 MiB";
        past_limit(self.path(place.source), place.line, cause)
    }

    /// The folder that includes of the current input may not leave.
    pub fn include_root(&mut self) -> Result<PathBuf> {
        if let Some(root) = &self.options.include_root {
            return root.canonicalize().cannot("read", root);
        }
        let source = self.input().sources[0];
        let input = &self.sources.all[source].canonical;
        let working = Path::new(".").canonicalize().ok();
        let working = working.filter(|folder| input.starts_with(folder));
        Ok(working.unwrap_or_else(|| sources::folder_of(input).to_owned()))
    }

    /// Where `target`, as written at `place`, leads. Links are resolved before the root is checked.
    pub fn resolve_include(&self, place: Place, target: &str, root: &Path) -> Result<PathBuf> {
        let path = sources::folder_of(self.path(place.source)).join(target);
        let canonical = path.canonicalize();
        let canonical = canonical
            .map_err(|cause| self.error(place, format!("cannot include `{target}`: {cause}")))?;
        if !canonical.starts_with(root) {
            let cause = format!(
                "`{target}` is outside the include root `{}`",
                root.display()
            );
            let hint = "move the file, or name a folder that holds both with --include-root";
            return Err(self.error(place, cause).with_hint(hint));
        }
        Ok(path)
    }

    /// Reads the file that `place` asks for, on behalf of the current input.
    pub fn include(&mut self, place: Place, path: &Path) -> Result<(SourceId, String)> {
        let read = self.sources.read(path);
        let (source, bytes) = read.map_err(|error| self.located(place, error))?;
        self.input().sources.insert(source);
        Ok((source, sources::decode(&bytes, None, path)?))
    }

    /// The files that `place` asks for by naming a file or a folder.
    pub fn included_files(
        &self,
        place: Place,
        path: &Path,
        extensions: &[&str],
    ) -> Result<Vec<PathBuf>> {
        sources::expand(path, extensions).map_err(|error| self.located(place, error))
    }

    fn located(&self, place: Place, error: Error) -> Error {
        let file = self.path(place.source).display();
        error.at(format_args!("{file}:{}", place.line))
    }

    pub fn element_iri(&self, id: &str) -> String {
        [&self.namespace, "element", &iri::segment(id)].join("/")
    }

    pub fn relationship_iri(&self, id: &str) -> String {
        [&self.namespace, "relationship", &iri::segment(id)].join("/")
    }

    pub fn view_iri(&self, id: &str) -> String {
        format!("{}/view/{}", self.namespace, iri::segment(id))
    }

    /// The id of the next diagram of the current input: the index's, else `own`, made unique.
    pub fn next_view_id(&mut self, own: &str, ordinal: usize) -> String {
        let source = self.input().sources[0];
        let entries = self.index.entries_of(&self.sources.all[source].canonical);
        let listed = entries.get(ordinal).and_then(|entry| entry.id.as_deref());
        let wanted = listed.unwrap_or(own);
        let mut id = wanted.to_owned();
        let mut number = 1;
        while !self.view_ids.insert(id.clone()) {
            number = (number + 1).max(ordinal + 1).max(self.inputs.len());
            id = format!("{wanted}-{number}");
        }
        id
    }

    /// `type_name` is the notation's own, which the type mapping may give another class.
    pub fn element(
        &self,
        iri: String,
        type_name: &str,
        class: impl Into<Iri>,
        place: Place,
    ) -> Concept {
        let mut element = Concept::new(iri, Role::Element, place);
        let mapped = self.mapping.elements.get(type_name);
        element.node.a(mapped.unwrap_or_else(|| class.into()));
        element
    }

    pub fn relationship(
        &self,
        id: &str,
        kind: RelationshipType<'_>,
        [source, target]: [String; 2],
        place: Place,
    ) -> Concept {
        let mapping = &self.mapping;
        let ends = Ends {
            source,
            target,
            direct: mapping.predicates.get(kind.name).or(kind.direct),
            qualified: mapping
                .qualified_predicates
                .get(kind.name)
                .unwrap_or(kind.qualified),
        };
        let mut relationship =
            Concept::new(self.relationship_iri(id), Role::Relationship(ends), place);
        relationship
            .node
            .a(mapping.relationships.get(kind.name).unwrap_or(kind.class));
        relationship
    }

    pub fn add(&mut self, mut concept: Concept) {
        concept.node.facts.shrink_to_fit();
        self.input().concepts.push(concept);
    }

    /// Adds a concept whose id only another input may repeat, and only for the same thing.
    pub fn claim(&mut self, concept: Concept) -> Result<()> {
        let position = (self.inputs.len() - 1, self.input().concepts.len());
        if let Some((input, index)) = self.claims.insert(concept.node.iri.clone(), position) {
            let earlier = &self.inputs[input].concepts[index];
            if input == position.0 || identity(earlier) != identity(&concept) {
                let (file, line) = (
                    self.path(earlier.place.source).display(),
                    earlier.place.line,
                );
                let id = concept.node.iri.rsplit('/').next().unwrap_or_default();
                let cause = format!("the id `{id}` already names something else, at {file}:{line}");
                let hint = "change one id, or convert the files as separate models";
                return Err(self.error(concept.place, cause).with_hint(hint));
            }
        }
        self.add(concept);
        Ok(())
    }

    /// States an author's own property of `owner`. A pair of name and value goes on `parts`.
    pub fn property(&self, owner: &mut Node, parts: &mut Vec<Node>, [id, name, value]: [&str; 3]) {
        let as_iri = |namespace: Option<&String>| match self.mapping.expand(value) {
            Some(iri) => Some(iri),
            None => Some(format!("{}{}", namespace?, iri::segment(value))),
        };
        if name == "@id"
            && let Some(global) = as_iri(self.options.ns_global_id.as_ref())
        {
            owner.link(term!(owl:sameAs), global);
            return;
        }
        let is_object = self.mapping.object_properties.contains(name);
        let object = is_object
            .then(|| as_iri(self.options.ns_global_id.as_ref()))
            .flatten();
        let state = |node: &mut Node, predicate: Iri| match &object {
            Some(iri) => _ = node.link(predicate, iri.clone()),
            None => _ = node.text(predicate, value),
        };
        if let Some(vocabulary) = &self.options.ns_vocab {
            state(owner, format!("{vocabulary}{}", iri::segment(name)).into());
            if self.options.notation != crate::Notation::ArchiMate {
                return;
            }
        }
        let identity = format!("{id}\0{name}\0{value}");
        let mut pair = owner.part(term!(schema:additionalProperty), "property", &identity);
        pair.a(term!(schema:PropertyValue))
            .text(term!(schema:propertyID), id)
            .text(term!(schema:name), name);
        state(&mut pair, term!(schema:value).into());
        parts.push(pair);
    }
}

fn identity(concept: &Concept) -> [Option<&str>; 4] {
    let (source, target) = match &concept.role {
        Role::Relationship(ends) => (Some(ends.source.as_str()), Some(ends.target.as_str())),
        _ => (None, None),
    };
    let node = &concept.node;
    [
        node.first(term!(rdf:"type")),
        node.first(term!(skos:prefLabel)),
        source,
        target,
    ]
}

/// The start of a long text, for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("`{}...`", &text[..end]),
        None => format!("`{text}`"),
    }
}
