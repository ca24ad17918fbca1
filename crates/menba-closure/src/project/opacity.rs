//! Which files the public graph may not show, and the random ids that stand for what it hides.

use std::collections::{BTreeMap, HashSet};

use menba_model::vocabulary::EvidenceClass;
use menba_model::{AssertionId, FileId, Id, SourceId};
use serde::{Deserialize, Serialize};

use crate::graph::{File, Graph, Nodes, Release};

pub(crate) const MAPPING_FORMAT: &str = "menba-id-mapping-v1";

/// Public ids by the private ids that they stand for. Only an auditor sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Mapping {
    format: String,
    id: Id,
    sources: BTreeMap<SourceId, SourceId>,
    assertions: BTreeMap<AssertionId, AssertionId>,
    /// Ids that stand for nothing private, by their purpose.
    occurrences: BTreeMap<String, Id>,
}

impl Mapping {
    pub fn new() -> Self {
        Self {
            format: MAPPING_FORMAT.into(),
            id: Id::fresh(),
            sources: BTreeMap::new(),
            assertions: BTreeMap::new(),
            occurrences: BTreeMap::new(),
        }
    }

    pub fn source(&mut self, private: SourceId) -> SourceId {
        *self.sources.entry(private).or_insert_with(SourceId::fresh)
    }

    /// The random id that the projection gave a source, if it gave one.
    pub fn given_to(&self, private: SourceId) -> Option<SourceId> {
        self.sources.get(&private).copied()
    }

    pub fn assertion(&mut self, private: AssertionId) -> AssertionId {
        *self
            .assertions
            .entry(private)
            .or_insert_with(AssertionId::fresh)
    }

    pub fn occurrence(&mut self, purpose: &str) -> Id {
        *self
            .occurrences
            .entry(purpose.into())
            .or_insert_with(Id::fresh)
    }
}

/// The restricted source files, and the unreleased files that have `private` fields or derive from
/// one of these.
pub(crate) fn opaque_files(graph: &Graph, release: &Release) -> HashSet<FileId> {
    let is_restricted = |file: &&File| {
        file.as_source().is_some_and(|origin| {
            let source = graph.source(origin.source).map(|source| source.class);
            release.profile.is_some()
                || !origin.private.is_empty()
                || [Some(origin.class), source].contains(&Some(EvidenceClass::Restricted))
        })
    };
    // Another table of a restricted database would show its digest, and so would a copy.
    let digests: HashSet<_> = graph
        .files
        .iter()
        .filter(is_restricted)
        .map(|file| file.sha256)
        .collect();
    let sources = graph
        .files
        .iter()
        .filter(|file| file.as_source().is_some() && digests.contains(&file.sha256));
    let mut derived: HashSet<FileId> = sources.map(|file| file.id).collect();
    let outputs = graph.files.iter().filter(|file| file.as_output().is_some());
    let private = outputs.filter(|file| !graph.private_fields(file).is_empty());
    derived.extend(private.map(|file| file.id));
    for run in Nodes::of(graph).latest_first(&graph.runs).into_iter().rev() {
        if release.profile.is_some() || run.inputs.iter().any(|input| derived.contains(&input.file))
        {
            derived.extend(&run.outputs);
        }
    }
    for output in &release.outputs {
        derived.remove(output);
    }
    derived
}
