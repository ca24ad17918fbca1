//! Intake closure: each record that a run read is cited, or is excluded for exactly one reason.

use std::collections::HashMap;

use menba_model::vocabulary::BlockingSet::{
    CountOrRootDisagreements, IntakePartitionDuplicates, IntakePartitionGaps,
    IntakePartitionOverlaps, MissingSupport,
};
use menba_model::vocabulary::{ExclusionReason, Role};
use menba_model::{FileId, Result};
use menba_records::RecordSet;

use super::validator::{REBUILD, Validator};
use crate::graph::{Exclusion, File, Partition, Run};

impl Validator<'_> {
    pub(super) fn check_intake(&mut self, run: &Run) -> Result<()> {
        let account = &run.account;
        for fault in account
            .faults
            .iter()
            .filter(|fault| fault.set != MissingSupport)
        {
            let rows = (*self.set(&fault.rows)?).clone();
            self.blame(
                fault.set,
                self.file(fault.file),
                rows,
                fault.cause.clone(),
                &fault.cure,
            );
        }
        let cited = self.cited_by(run)?;
        let is_shown = account.hidden.as_ref().is_none_or(|hidden| !hidden.outputs);
        for input in &run.inputs {
            let (file, cited) = (self.file(input.file), cited.get(&input.file));
            match (
                account.partitions.iter().find(|it| it.input == input.file),
                cited,
            ) {
                (Some(partition), _) => {
                    self.check_partition(run, partition, cited.unwrap_or(&RecordSet::new()))?
                }
                (None, Some(cited)) if is_shown => self.check_gaps(run, file, cited)?,
                (None, _) => {}
            }
        }
        Ok(())
    }

    /// The rows that the run's outputs cite, for each input that it read record by record.
    fn cited_by(&mut self, run: &Run) -> Result<HashMap<FileId, RecordSet>> {
        let mut cited: HashMap<FileId, RecordSet> = HashMap::new();
        for link in &run.account.links {
            let rows = match (&link.edges, link.via.as_ref().and_then(|via| via.cites)) {
                (Some(edges), _) => self.evidence.table(edges)?.inputs()?,
                (None, Some(cites)) => (*self.set(&cites)?).clone(),
                (None, None) => continue,
            };
            let file = self.file(link.input);
            self.check_in_range(file, &rows);
            let reader = link
                .runs_passed()
                .last()
                .map_or(run, |id| self.nodes.runs[id]);
            let cause = format!("it was withheld from `{}`, and is cited", reader.step);
            let cure = "mend the step's lineage report, and run `menba run`";
            let withheld = &rows & &reader.withheld(self.evidence, file.id)?;
            self.blame(IntakePartitionOverlaps, file, withheld, cause, cure);
            if link.via.is_none() && link.role != Role::CurationBasis {
                *cited.entry(link.input).or_default() |= &(&rows & &RecordSet::all(file.records));
            }
        }
        Ok(cited)
    }

    fn check_partition(
        &mut self,
        run: &Run,
        partition: &Partition,
        cited: &RecordSet,
    ) -> Result<()> {
        let (file, step) = (self.file(partition.input), &run.step);
        let included = self.set(&partition.included)?;
        self.check_in_range(file, &included);
        let mut miscounted = cited - &included;
        // A bundle keeps only the edges that reach the release, so there `included` may hold more.
        if !self.is_public() {
            miscounted |= &(&(&*included & &RecordSet::all(file.records)) - cited);
        }
        let cause =
            format!("the lineage and the partition of `{step}` disagree on whether it is cited");
        self.blame(CountOrRootDisagreements, file, miscounted, cause, REBUILD);

        let mut excluded = RecordSet::new();
        for exclusion in &partition.excluded {
            let (rows, reason) = (self.set(&exclusion.rows)?, exclusion.reason);
            self.check_in_range(file, &rows);
            let cause = format!("`{step}` excludes it as `{reason}`, and cites it too");
            let cure = "narrow the `excluded` rule, or make the step leave the record out";
            self.blame(
                IntakePartitionOverlaps,
                file,
                &*rows & &included,
                cause,
                cure,
            );
            let cause = format!("`{step}` excludes it twice, the second time as `{reason}`");
            self.blame(
                IntakePartitionDuplicates,
                file,
                &*rows & &excluded,
                cause,
                "give the record one reason",
            );
            if reason == ExclusionReason::Duplicate {
                self.check_duplicates(run, file, exclusion, &rows)?;
            }
            excluded |= &rows;
        }
        self.check_gaps(run, file, &(&(&excluded | &included) | cited))
    }

    fn check_gaps(&mut self, run: &Run, file: &File, accounted: &RecordSet) -> Result<()> {
        let gaps =
            &(&RecordSet::all(file.records) - accounted) - &run.withheld(self.evidence, file.id)?;
        let cause = format!(
            "`{}` neither cites it nor says why it is left out",
            run.step
        );
        let cure = format!(
            "mend the step if it lost the record, or add a rule for `{}` to its `excluded`",
            file.name
        );
        self.blame(IntakePartitionGaps, file, gaps, cause, cure);
        Ok(())
    }

    /// Each duplicate has one representative, which the run keeps.
    fn check_duplicates(
        &mut self,
        run: &Run,
        file: &File,
        exclusion: &Exclusion,
        rows: &RecordSet,
    ) -> Result<()> {
        let step = &run.step;
        let mut unproved = rows.clone();
        if let Some(of) = &exclusion.of {
            let holder = self.file(of.input);
            let kept = match run
                .account
                .partitions
                .iter()
                .find(|it| it.input == of.input)
            {
                Some(partition) => (*self.set(&partition.included)?).clone(),
                None => RecordSet::all(holder.records),
            };
            let table = self.evidence.table(&of.edges)?;
            for edges in table.pairs()?.chunk_by(|a, b| a.0 == b.0) {
                if let [(duplicate, representative)] = *edges
                    && kept.contains(representative)
                {
                    unproved.remove(duplicate);
                }
            }
            let cause = format!(
                "`{step}` gives it a representative, and does not exclude it as a duplicate"
            );
            self.blame(
                IntakePartitionDuplicates,
                file,
                &table.outputs()? - rows,
                cause,
                REBUILD,
            );
        } else if run.account.hidden.is_some() {
            // The representatives may be in an opaque file.
            return Ok(());
        }
        let cause =
            format!("`{step}` excludes it as a duplicate, but not of one record that it cites");
        let cure =
            "use `same: [FIELDS]`, or report the cited record with `of`, or give another reason";
        self.blame(IntakePartitionDuplicates, file, unproved, cause, cure);
        Ok(())
    }
}
