//! A page of a file's records.

use std::str::FromStr;

use menba_closure::graph::{File, Partition, Run};
use menba_model::vocabulary::ExclusionReason;
use menba_model::{Error, Page, Result};
use menba_records::RecordSet;
use serde::Serialize;

use crate::query::why::exclusions_of;
use crate::query::{RecordInfo, ScopeInfo, View};

/// What a step did with some of an input's records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Band {
    /// Cited by an output.
    Kept,
    /// Left out for this reason.
    Excluded(ExclusionReason),
    /// Neither cited nor excluded.
    Unaccounted,
}

impl FromStr for Band {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "kept" => Ok(Self::Kept),
            "unaccounted" => Ok(Self::Unaccounted),
            reason => reason.parse().map(Self::Excluded).map_err(|error: Error| {
                error.with_hint("use `kept`, `unaccounted` or a reason for exclusion")
            }),
        }
    }
}

/// A page of a file's records.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// What was asked.
    pub scope: ScopeInfo,
    /// The file's name.
    pub file: String,
    /// The names of the key's fields.
    pub key_fields: Vec<String>,
    /// How many records there are, on all pages.
    pub count: u64,
    /// This page's records.
    pub records: Vec<RecordInfo>,
}

impl View {
    /// Lists a file's records: all that the scope holds, or those with `key`, or those in one
    /// band of a step.
    pub fn records(
        &self,
        file: &str,
        key: Option<&[String]>,
        band: Option<(&str, Band)>,
        page: Page,
    ) -> Result<Listing> {
        let file = self.file(file)?;
        let mut rows = match band {
            Some((step, band)) => self.band(self.reader(step, file)?, file, band)?,
            None => self.held(file)?,
        };
        if let Some(key) = key {
            rows = &rows & &self.find(file, key)?.into_iter().collect::<RecordSet>();
        }
        Ok(Listing {
            scope: self.scope.clone(),
            file: file.name.clone(),
            key_fields: file.profile.key_fields(),
            count: rows.count(),
            records: self.describe(file, &page.cut(rows.iter()).collect::<Vec<_>>())?,
        })
    }

    fn reader(&self, step: &str, file: &File) -> Result<&Run> {
        let mut runs = self.graph().runs.iter().rev();
        runs.find(|run| run.step == step && run.inputs.iter().any(|it| it.file == file.id))
            .ok_or_else(|| {
                let (scope, name) = (&self.scope, &file.name);
                Error::not_found(format!("{scope} has no step `{step}` that read `{name}`"))
            })
    }

    pub(super) fn band(&self, run: &Run, file: &File, band: Band) -> Result<RecordSet> {
        let mut partitions = run.account.partitions.iter();
        Ok(match (band, partitions.find(|it| it.input == file.id)) {
            (Band::Kept, Some(partition)) => (*self.evidence().set(&partition.included)?).clone(),
            (Band::Kept, None) => {
                let all = RecordSet::all(file.records);
                self.given(run, file.id, &all)?.into_owned()
            }
            (Band::Unaccounted, Some(partition)) => self.gap(partition)?,
            (Band::Unaccounted, None) => RecordSet::new(),
            (Band::Excluded(reason), _) => {
                let mut rows = RecordSet::new();
                for (input, exclusion) in exclusions_of(run) {
                    if input == file.id && exclusion.reason == reason {
                        rows |= &*self.evidence().set(&exclusion.rows)?;
                    }
                }
                rows
            }
        })
    }

    /// The records that are neither cited nor excluded.
    pub(super) fn gap(&self, partition: &Partition) -> Result<RecordSet> {
        let mut rows = RecordSet::all(self.file_by_id(partition.input)?.records);
        rows -= &*self.evidence().set(&partition.included)?;
        for exclusion in &partition.excluded {
            rows -= &*self.evidence().set(&exclusion.rows)?;
        }
        Ok(rows)
    }
}
