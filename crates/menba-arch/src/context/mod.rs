//! The state that a reader works on: sources, warnings and the model so far.

mod concepts;
mod include;
mod names;

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use menba_model::{Error, Result};

pub(crate) use self::concepts::RelationshipType;
use crate::config::{Index, Mapping};
use crate::diagnostic::{Warning, malformed, past_limit};
use crate::model::{Folder, Input, Node, Place};
use crate::sources::{SourceId, Sources};
use crate::{Options, iri};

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
}
