//! What the corrections say of each record, as an answer.

#![warn(missing_docs)]

use indexmap::IndexMap;
use menba_model::{DecisionId, Digest, Id, Page, ReleaseName, Result, vocabulary};
use serde::Serialize;

use crate::Curation;
use crate::history::generation::Generation;
use crate::state::entries::Entry;

/// What the applied proposals add up to.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct EffectiveState {
    /// Absent for the live state.
    pub release: Option<ReleaseName>,
    /// Equal states have equal roots.
    pub root: Digest,
    /// How many records they touch, on all pages.
    pub count: u64,
    /// By entity and key.
    pub records: Vec<CuratedRecord>,
}

vocabulary! {
    RecordStatus {
        Corrected = "corrected",
        Added = "added",
        Retired = "retired",
        Merged = "merged",
    }
}

/// One corrected record.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CuratedRecord {
    /// The record's id.
    pub id: Id,
    /// The namespace of its id.
    pub entity: String,
    /// The values of its key.
    pub key: Vec<String>,
    /// What the corrections do to it.
    pub status: RecordStatus,
    /// The key of the record that it is merged into.
    pub into: Option<Vec<String>>,
    /// The corrected fields, by name.
    pub fields: IndexMap<String, CuratedField>,
    /// The last to change it.
    pub decision: DecisionId,
}

/// One corrected field.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct CuratedField {
    /// What the reviewers saw upstream.
    pub upstream: Option<String>,
    /// The corrected value.
    pub value: Option<String>,
    /// The decision that set it.
    pub decision: DecisionId,
}

impl Curation<'_> {
    /// What a release says of each record. With none: what all applied transactions say.
    pub fn state(&self, release: Option<&ReleaseName>, page: Page) -> Result<EffectiveState> {
        let (state, root) = match release {
            Some(name) => {
                let row = self.release_named(name)?;
                (self.state_of(&row)?, row.state_root)
            }
            None => {
                let state = self.live(&mut self.ledger())?;
                let root = Generation::of(&state).root;
                (state, root)
            }
        };
        let in_force =
            |it: &&Entry| it.added.is_some() || it.removed.is_some() || !it.corrections.is_empty();
        let mut entries: Vec<&Entry> = state.entries().filter(in_force).collect();
        entries.sort_unstable_by_key(|entry| (&entry.domain, &entry.key));
        Ok(EffectiveState {
            release: release.cloned(),
            root,
            count: entries.len() as u64,
            records: page.cut(entries).map(curated).collect(),
        })
    }
}

fn curated(entry: &Entry) -> CuratedRecord {
    let into = entry.removed.as_ref().and_then(|it| it.into.as_ref());
    let fields = entry.corrections.iter().map(|correction| {
        let field = CuratedField {
            upstream: correction.base.clone(),
            value: correction.value.text.clone(),
            decision: correction.grounds.decision,
        };
        (correction.field.clone(), field)
    });
    CuratedRecord {
        id: entry.target,
        entity: entry.domain.clone(),
        key: entry.key.clone(),
        status: match (into, &entry.removed, &entry.added) {
            (Some(_), _, _) => RecordStatus::Merged,
            (None, Some(_), _) => RecordStatus::Retired,
            (None, None, Some(_)) => RecordStatus::Added,
            (None, None, None) => RecordStatus::Corrected,
        },
        into: into.map(|survivor| survivor.key.clone()),
        fields: fields.collect(),
        decision: entry.decision,
    }
}
