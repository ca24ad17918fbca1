//! The blobs other than data that an erasure takes: graphs, parts of bundles, reports and code.

use std::collections::BTreeMap;

use menba_closure::graph::{BlobKind, File, Graph};
use menba_closure::{Bundle, Entry, Evidence, Holds, graph_file};
use menba_model::{Digest, Result, canonical};
use menba_records::RecordSet;
use menba_release::Frozen;
use menba_workspace::Workspace;
use rayon::prelude::*;
use serde_json::Value;

use super::holdings::Holdings;
use super::texts::Texts;
use crate::upkeep::{Reference, Roots};

/// Each blob that goes, with the redacted copy that stands in for it, if one does.
pub(super) struct Documents<'a> {
    workspace: &'a Workspace,
    texts: &'a Texts<'a>,
    /// The entry that replaces each redacted public graph.
    graphs: BTreeMap<Digest, Entry>,
    pub erased: BTreeMap<Digest, Option<Vec<u8>>>,
}

impl<'a> Documents<'a> {
    /// `kept` has the blobs that would stay but for the erasure.
    pub fn of(
        workspace: &'a Workspace,
        texts: &'a Texts<'a>,
        (roots, holdings): (&Roots, &Holdings),
        kept: &BTreeMap<Digest, Reference>,
    ) -> Result<Self> {
        let mut documents = Self {
            workspace,
            texts,
            graphs: BTreeMap::new(),
            erased: BTreeMap::new(),
        };
        for (row, graph) in roots.selections.iter().zip(&holdings.selections) {
            documents.add_graph(row.graph, graph)?;
        }
        for (row, frozen) in roots.candidates.iter().zip(&holdings.candidates) {
            documents.add_graph(frozen.graph_blob(), frozen.graph())?;
            documents.add_bundle(frozen)?;
            documents.add_listing(row.blob, "/sealed/entries")?;
        }
        for manifest in menba_release::approved_manifests(workspace)? {
            documents.add_listing(manifest, "/files")?;
        }
        holdings
            .graphs()
            .for_each(|graph| documents.add_imports(graph));
        let tombstones = workspace.tombstones()?;
        documents
            .erased
            .retain(|blob, copy| copy.is_some() || !tombstones.has(*blob));
        let reports = texts
            .reach
            .reports
            .iter()
            .filter(|it| kept.contains_key(it));
        documents
            .erased
            .extend(reports.map(|report| (*report, None)));

        let holds = |(blob, reference): (&Digest, &Reference)| {
            let bytes = workspace.blobs().open(*blob)?;
            Ok(texts
                .reach
                .sought
                .is_in(&bytes, &reference.to_string())?
                .then_some((*blob, None)))
        };
        let may_quote = kept.par_iter().filter(|(blob, it)| {
            matches!(it.kind, BlobKind::Code | BlobKind::Report)
                && !texts.reach.current_code.contains(blob)
        });
        let quoting: Vec<_> = may_quote.map(holds).collect::<Result<_>>()?;
        documents.erased.extend(quoting.into_iter().flatten());
        Ok(documents)
    }

    fn add_graph(&mut self, blob: Digest, graph: &Graph) -> Result<()> {
        if let Some(redacted) = self.texts.graph(graph)? {
            self.erased
                .insert(blob, Some(Workspace::graph_bytes(&redacted)));
        }
        Ok(())
    }

    /// A document that lists the files of a bundle, some of whose paths may be keys.
    fn add_listing(&mut self, blob: Digest, pointer: &str) -> Result<()> {
        if self.texts.reach.sought.paths.is_empty() && self.graphs.is_empty() {
            return Ok(());
        }
        let mut json: Value = canonical::parse(&self.workspace.read_document(blob)?)?;
        let Some(Value::Array(entries)) = json.pointer_mut(pointer) else {
            return Ok(());
        };
        let before = entries.clone();
        entries.retain(|it| {
            !it["path"]
                .as_str()
                .is_some_and(|path| self.texts.takes_bundled(path))
        });
        for entry in entries.iter_mut() {
            let listed = entry["sha256"]
                .as_str()
                .and_then(|digest| digest.parse().ok());
            if let Some(redacted) = listed.and_then(|digest: Digest| self.graphs.get(&digest)) {
                *entry = serde_json::json!(redacted);
            }
        }
        if *entries != before {
            self.erased.insert(blob, Some(canonical::to_vec(&json)));
        }
        Ok(())
    }

    fn add_bundle(&mut self, frozen: &Frozen) -> Result<()> {
        let (bundle, private) = (frozen.bundle(self.workspace)?, frozen.graph());
        let going = |public: &File| {
            let file = private
                .files
                .iter()
                .find(|it| it.name == public.name && it.sha256 == public.sha256);
            file.map(|file| self.texts.reach.rows_of(file))
                .unwrap_or_default()
        };
        let outputs = private
            .files
            .iter()
            .filter(|file| file.as_output().is_some());
        let is_affected = outputs
            .into_iter()
            .any(|it| !self.texts.reach.rows_of(it).is_empty());
        for entry in bundle.entries() {
            let goes = match Holds::at(&entry.path) {
                Holds::Graph => {
                    if let Some(redacted) = self.texts.graph(bundle.graph())? {
                        let (replacement, bytes) = graph_file(&redacted)?;
                        self.graphs.insert(entry.sha256, replacement);
                        self.erased.insert(entry.sha256, Some(bytes));
                    }
                    false
                }
                Holds::Excerpt => {
                    let mut files = bundle.graph().files.iter();
                    match files.find(|file| entry.path.contains(&file.id.to_string())) {
                        Some(file) => !held(&bundle, file)?.is_disjoint(&going(file)),
                        None => is_affected,
                    }
                }
                Holds::Membership => is_affected,
                Holds::Text => is_affected && self.is_in(entry.sha256, &entry.path)?,
                Holds::Output | Holds::Manifest | Holds::NoRecord => false,
            };
            self.erased.extend(goes.then_some((entry.sha256, None)));
        }
        Ok(())
    }

    fn is_in(&self, blob: Digest, name: &str) -> Result<bool> {
        match self.workspace.blobs().contains(blob)? {
            true => self
                .texts
                .reach
                .sought
                .is_in(&self.workspace.blobs().open(blob)?, name),
            false => Ok(false),
        }
    }

    /// An imported bundle has the records again, as its own evidence and in its other outputs.
    fn add_imports(&mut self, graph: &Graph) {
        for source in &graph.sources {
            let is_of_source = |it: &&File| it.as_source().is_some_and(|it| it.source == source.id);
            let mut files = graph.files.iter().filter(is_of_source);
            let Some(import) = &source.import else {
                continue;
            };
            if files.all(|file| self.texts.reach.rows_of(file).is_empty()) {
                continue;
            }
            let may_hold = import
                .files
                .iter()
                .filter(|(path, _)| match Holds::at(path) {
                    Holds::Output | Holds::Excerpt | Holds::Membership | Holds::Text => true,
                    Holds::Graph | Holds::Manifest => !self.texts.reach.sought.paths.is_empty(),
                    Holds::NoRecord => false,
                });
            let undeclared = may_hold.filter(|(_, blob)| !self.texts.reach.has_piece(**blob));
            self.erased
                .extend(undeclared.map(|(_, blob)| (*blob, None)));
        }
    }
}

/// The records of a source file that the bundle holds.
fn held(bundle: &Bundle, file: &File) -> Result<RecordSet> {
    let excerpt = bundle
        .graph()
        .excerpts()
        .iter()
        .find(|it| it.file == file.id);
    let rows = excerpt
        .map(|excerpt| bundle.set(&excerpt.rows))
        .transpose()?;
    Ok(rows.map(|rows| (*rows).clone()).unwrap_or_default())
}
