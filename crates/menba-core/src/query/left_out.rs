//! The records that reach no final output, and what anyone may read of them.

use menba_closure::graph::File;
use menba_closure::holds_contact;
use menba_model::Result;
use menba_model::vocabulary::{EvidenceClass, ExclusionReason};
use menba_records::{RecordSet, Row};

use crate::query::walk::Reached;
use crate::query::why::exclusions_of;
use crate::query::{Dropped, View};

/// How many of one record's exclusions a listing gives.
const LISTED: usize = 10;

/// Excluded records of one source file, in the audit view behind a public one.
pub(super) struct OpenRecords<'a> {
    pub view: &'a View,
    pub file: &'a File,
    rows: RecordSet,
}

impl OpenRecords<'_> {
    /// Those of `rows` that anyone may read.
    pub fn among(&self, rows: &RecordSet) -> Result<RecordSet> {
        let mut open = RecordSet::new();
        (self.view).each_shown(self.file, &(rows & &self.rows), |row, fields| {
            let mut has_contact = false;
            fields(&mut |field, value| has_contact |= holds_contact(field, value))?;
            open.extend((!has_contact).then_some(row));
            Ok(())
        })?;
        Ok(open)
    }
}

impl View {
    pub(super) fn left_out(&self, file: &File) -> Result<RecordSet> {
        let mut finals = Reached::new();
        for root in &self.roots {
            finals.insert(*root, RecordSet::all(self.file_by_id(*root)?.records));
        }
        Ok(&RecordSet::all(file.records) - &self.behind(finals, file)?)
    }

    /// Where a record, or one made from it, was excluded.
    pub(super) fn drops_of(&self, file: &File, row: Row) -> Result<Vec<Dropped>> {
        let seeds = Reached::from([(file.id, RecordSet::from_iter([row]))]);
        Ok(self.drops(&self.forward(seeds)?, LISTED)?.1)
    }

    /// An excluded record is in no bundle, so the gate has not searched it. The ledger shows it to
    /// all only if upstream does too, and if nothing says that it was dropped to keep it from view.
    pub(super) fn open_records(&self, public: &File) -> Result<Option<OpenRecords<'_>>> {
        let Some((view, file)) = self.private_twin(public) else {
            return Ok(None);
        };
        let is_open = (file.as_source())
            .is_some_and(|it| it.class == EvidenceClass::Bundled && it.license_field.is_none());
        let has_address = self.source_of(public).is_some_and(|it| it.url.is_some());
        if !is_open || !has_address || self.scope.retracted.is_some() {
            return Ok(None);
        }
        let (mut sensitive, mut plain) = (Reached::new(), Reached::new());
        for (input, exclusion) in view.graph().runs.iter().flat_map(exclusions_of) {
            let kind = match exclusion.reason {
                ExclusionReason::RightsBlocked | ExclusionReason::Unsafe => &mut sensitive,
                _ => &mut plain,
            };
            *kind.entry(input).or_default() |= &*view.evidence().set(&exclusion.rows)?;
        }
        let rows = &view.behind(plain, file)? - &view.behind(sensitive, file)?;
        Ok(Some(OpenRecords { view, file, rows }))
    }

    /// The records of `file` that are among `reached`, or that one of those rests on.
    fn behind(&self, mut reached: Reached, file: &File) -> Result<RecordSet> {
        for run in self.graph().runs.iter().rev() {
            for link in &run.account.links {
                let Some(rows) = reached.get(&link.output) else {
                    continue;
                };
                let mut cited = self.cited_by(link, rows)?;
                if cited.whole {
                    let all = RecordSet::all(self.file_by_id(link.input)?.records);
                    cited.rows = self.given(run, link.input, &all)?.into_owned();
                }
                *reached.entry(link.input).or_default() |= &cited.rows;
            }
        }
        Ok(reached.remove(&file.id).unwrap_or_default())
    }
}
