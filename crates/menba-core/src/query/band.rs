//! What a step did with each of an input's records.

use std::str::FromStr;

use menba_closure::graph::{File, Partition, Run};
use menba_model::vocabulary::ExclusionReason;
use menba_model::{Error, Result};
use menba_records::RecordSet;

use crate::query::View;
use crate::query::why::exclusions_of;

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

impl View {
    pub(super) fn reader(&self, step: &str, file: &File) -> Result<&Run> {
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
