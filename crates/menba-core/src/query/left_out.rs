//! The records that reach no final output, and what anyone may read of them.

use menba_closure::graph::File;
use menba_closure::holds_contact;
use menba_model::Result;
use menba_model::vocabulary::{EvidenceClass, ExclusionReason};
use menba_records::{RecordSet, Row};

use crate::query::walk::Reached;
use crate::query::{Dropped, RecordInfo, View};

/// How many of one record's exclusions a listing gives.
const LISTED: usize = 10;

impl View {
    pub(super) fn left_out(&self, file: &File) -> Result<RecordSet> {
        let mut used = Reached::new();
        for root in &self.roots {
            used.insert(*root, RecordSet::all(self.file_by_id(*root)?.records));
        }
        for run in self.graph().runs.iter().rev() {
            for link in &run.account.links {
                let Some(rows) = used.get(&link.output) else {
                    continue;
                };
                let mut cited = self.cited_by(link, rows)?;
                if cited.whole {
                    let all = RecordSet::all(self.file_by_id(link.input)?.records);
                    cited.rows = self.given(run, link.input, &all)?.into_owned();
                }
                *used.entry(link.input).or_default() |= &cited.rows;
            }
        }
        Ok(&RecordSet::all(file.records) - &used.remove(&file.id).unwrap_or_default())
    }

    /// Where a record, or one made from it, was excluded.
    pub(super) fn drops_of(&self, file: &File, row: Row) -> Result<Vec<Dropped>> {
        Ok(self.drops(&self.reach_of(file, row)?, LISTED)?.1)
    }

    fn reach_of(&self, file: &File, row: Row) -> Result<Reached> {
        self.forward(Reached::from([(file.id, RecordSet::from_iter([row]))]))
    }

    /// An excluded record is in no bundle, so the gate has not searched it. The ledger shows it to
    /// all only if upstream does too, and if nothing says that it was dropped to keep it from view.
    pub(super) fn public_but_excluded(&self, file: &File, row: Row) -> Result<Option<RecordInfo>> {
        let Some((private, original)) = self.private_twin(file) else {
            return Ok(None);
        };
        let is_open = (original.as_source())
            .is_some_and(|it| it.class == EvidenceClass::Bundled && it.license_field.is_none());
        let has_address = self.source_of(file).is_some_and(|it| it.url.is_some());
        if !is_open || !has_address || self.scope.retracted.is_some() {
            return Ok(None);
        }
        let reasons = private.reasons_in(&private.reach_of(original, row)?)?;
        let is_sensitive = |reason: &ExclusionReason| {
            matches!(
                reason,
                ExclusionReason::RightsBlocked | ExclusionReason::Unsafe
            )
        };
        if reasons.is_empty() || reasons.iter().any(is_sensitive) {
            return Ok(None);
        }
        let record = private.describe_one(original, row)?;
        let mut values = record.values.iter().flat_map(|values| values.iter());
        let has_contact = values.any(|(field, it)| it.is_some_and(|it| holds_contact(field, it)));
        drop(values);
        Ok((!has_contact && !record.withdrawn).then_some(RecordInfo { id: None, ..record }))
    }

    fn reasons_in(&self, reached: &Reached) -> Result<Vec<ExclusionReason>> {
        let mut reasons = Vec::new();
        for (input, exclusion) in self.graph().runs.iter().flat_map(super::why::exclusions_of) {
            if let Some(rows) = reached.get(&input)
                && !self.evidence().set(&exclusion.rows)?.is_disjoint(rows)
            {
                reasons.push(exclusion.reason);
            }
        }
        Ok(reasons)
    }
}
