//! What every check of a graph reads, and how it notes a finding.

use std::collections::BTreeSet;
use std::sync::Arc;

use menba_model::vocabulary::{BlockingSet, Limitation};
use menba_model::{FileId, Result};
use menba_records::RecordSet;

use crate::bundle::format::BundleFormat;
use crate::graph::{File, Graph, Members, Nodes, Release, Uses};
use crate::{Evidence, Finding};

/// The cure for a graph that menba would not have written.
pub(crate) const REBUILD: &str =
    "run `menba fsck`, then `menba run --force`; for a bundle, get it again from its publisher";

pub(super) struct Validator<'a> {
    pub(super) graph: &'a Graph,
    pub(super) release: &'a Release,
    pub(super) evidence: &'a dyn Evidence,
    pub(super) format: BundleFormat,
    pub(super) nodes: Nodes<'a>,
    pub(super) uses: Uses,
    pub(super) findings: Vec<Finding>,
    pub(super) limitations: BTreeSet<Limitation>,
}

impl<'a> Validator<'a> {
    pub(super) fn is_public(&self) -> bool {
        self.graph.disclosure.is_some()
    }

    pub(super) fn file(&self, id: FileId) -> &'a File {
        self.nodes.files[&id]
    }

    pub(super) fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.evidence.set(members)
    }

    pub(super) fn broken(&mut self, set: BlockingSet, cause: String) {
        self.findings.push(Finding::new(set, cause, REBUILD));
    }

    pub(super) fn dangling(&mut self, cause: String) {
        self.broken(BlockingSet::DanglingOrIncompatibleEdges, cause);
    }

    /// Notes records at fault, if there are any.
    pub(super) fn blame(
        &mut self,
        set: BlockingSet,
        file: &File,
        rows: RecordSet,
        cause: String,
        cure: impl Into<String>,
    ) {
        if !rows.is_empty() {
            self.findings.push(
                Finding::new(set, cause, cure)
                    .in_file(&file.name)
                    .with_rows(rows),
            );
        }
    }
}
