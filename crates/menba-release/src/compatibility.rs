//! What a version takes away from those who use the one before it.

#![warn(missing_docs)]

use std::collections::BTreeSet;

use menba_closure::Evidence;
use menba_closure::graph::{File, Graph};
use menba_model::{ReleaseName, Result};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// It is recorded with the publication and never blocks it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compatibility {
    /// The version that was published last. The first has none.
    pub previous: Option<ReleaseName>,
    /// Whether nothing was removed.
    pub compatible: bool,
    /// The previous version's outputs that lost something.
    pub outputs: Vec<OutputChange>,
}

/// What one output has lost since the last version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OutputChange {
    /// As the previous version named it.
    pub file: String,
    /// Whether no output has its `entity` any more.
    pub removed: bool,
    /// The fields that are gone.
    pub fields_removed: Vec<String>,
    /// How many records are gone.
    pub entities_removed: u64,
}

impl Compatibility {
    /// Compares a candidate with the last version, if there is one.
    pub fn evaluate(
        previous: Option<(ReleaseName, &Graph)>,
        next: &Graph,
        evidence: &dyn Evidence,
    ) -> Result<Self> {
        let mut outputs = Vec::new();
        for old in previous.iter().flat_map(|(_, graph)| released(graph)) {
            let heirs = released(next).filter(|new| entity(new) == entity(old));
            outputs.extend(change(old, &heirs.collect::<Vec<_>>(), evidence)?);
        }
        Ok(Self {
            previous: previous.map(|(name, _)| name),
            compatible: outputs.is_empty(),
            outputs,
        })
    }
}

fn released(graph: &Graph) -> impl Iterator<Item = &File> {
    let outputs = graph.release.iter().flat_map(|release| &release.outputs);
    outputs.filter_map(|&id| graph.file(id))
}

fn entity(file: &File) -> Option<&str> {
    file.as_output().map(|output| output.entity.as_str())
}

fn change(old: &File, heirs: &[&File], evidence: &dyn Evidence) -> Result<Option<OutputChange>> {
    let unchanged = |new: &&File| (new.sha256, &new.profile) == (old.sha256, &old.profile);
    if heirs.iter().any(unchanged) {
        return Ok(None);
    }
    let (before, after) = rayon::join(
        || Shape::of(&[old], evidence),
        || Shape::of(heirs, evidence),
    );
    let (before, after) = (before?, after?);
    let is_gone = |entity: &&u128| after.entities.binary_search(entity).is_err();
    let change = OutputChange {
        file: old.name.clone(),
        removed: heirs.is_empty(),
        fields_removed: before.fields.difference(&after.fields).cloned().collect(),
        entities_removed: before.entities.iter().filter(is_gone).count() as u64,
    };
    let lost = change.removed || change.entities_removed > 0 || !change.fields_removed.is_empty();
    Ok(lost.then_some(change))
}

#[derive(Default)]
struct Shape {
    fields: BTreeSet<String>,
    /// Sorted hashes of what defines each record's id: its key, or else its content.
    entities: Vec<u128>,
}

impl Shape {
    fn of(files: &[&File], evidence: &dyn Evidence) -> Result<Self> {
        let mut shape = Self::default();
        let mut identity = Vec::new();
        for file in files {
            let dataset = evidence.dataset(file)?;
            let (key, columns) = (dataset.key(), dataset.columns()?);
            dataset.scan(key, |record| {
                identity.clear();
                for field in 0..key.len() {
                    identity.extend(record.value(field).unwrap_or_default().bytes());
                    // No text holds this byte.
                    identity.push(0xff);
                }
                if key.is_empty() {
                    identity.extend(record.sha256()?.as_bytes());
                }
                shape.entities.push(xxh3_128(&identity));
                if columns.is_none() {
                    let fields = record.fields()?.into_iter();
                    shape.fields.extend(fields.map(|(name, _)| name));
                }
                Ok(())
            })?;
            shape.fields.extend(columns.unwrap_or_default());
        }
        shape.entities.sort_unstable();
        shape.entities.dedup();
        Ok(shape)
    }
}
