//! How a step differs between two scopes.

use menba_model::{FileId, Result};
use menba_records::RecordSet;
use serde::Serialize;

use crate::query::view::View;
use crate::query::walk::Reached;

/// A step that differs between two releases.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct StepDiff {
    /// The step's name.
    pub step: String,
    /// `added`, `removed` or `changed`.
    pub change: &'static str,
    /// Whether its code differs.
    pub code: bool,
    /// Whether its rules differ.
    pub rules: bool,
    /// What changed among the programs, packages and tools that it ran with, in words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub environment: Vec<String>,
    /// It is a `curate` step, and applies another release or none.
    pub curation: bool,
}

pub(super) fn carry_over(
    view: &View,
    other: &View,
    file: FileId,
    rows: &RecordSet,
    seeds: &mut Reached,
) -> Result<()> {
    let theirs = other.file_by_id(file)?;
    if let Some(ours) = view.counterpart(theirs)
        && let Some(rows) = view.same_rows(ours, other, theirs, rows)?
    {
        *seeds.entry(ours.id).or_default() |= &rows;
    }
    Ok(())
}
