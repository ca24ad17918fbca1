//! Output-lineage closure: each record that reaches the release rests on something.

use menba_model::Result;
use menba_model::vocabulary::BlockingSet::{MissingSupport, UnusedBundledEvidence};
use menba_model::vocabulary::{Basis, Limitation, Role};
use menba_records::RecordSet;

use super::Trail;
use super::validator::{REBUILD, Validator};
use crate::graph::{Assurance, Editorial, File, Link, Run};

impl Validator<'_> {
    pub(super) fn check_support(&mut self, run: &Run, trail: &Trail) -> Result<()> {
        let account = &run.account;
        self.check_tested(run);
        for output in &run.outputs {
            let (file, reached) = (self.file(*output), trail.reached_in(*output));
            // First, since the rules know the cause best.
            for fault in account
                .faults
                .iter()
                .filter(|it| it.set == MissingSupport && it.file == file.id)
            {
                let rows = &reached & &*self.set(&fault.rows)?;
                self.blame(MissingSupport, file, rows, fault.cause.clone(), &fault.cure);
            }

            let mut supported = RecordSet::new();
            for link in account.links.iter().filter(|link| link.output == file.id) {
                let citing = link.citing(self.evidence, file)?;
                self.check_in_range(file, &citing);
                self.check_basis(link, &citing & &reached);
                // What a curator looked at is not what the record says.
                if link.role != Role::CurationBasis {
                    supported |= &citing;
                }
            }
            for link in account
                .restricted
                .iter()
                .filter(|link| link.output == file.id)
            {
                let citing = self.set(&link.rows)?;
                self.check_in_range(file, &citing);
                if link.role != Role::CurationBasis {
                    supported |= &citing;
                }
            }
            supported |= &self.check_assertions(run, file, &reached, &supported)?;

            let cause = format!("`{}` cites nothing for it", run.step);
            let cure =
                "give the output a `from` rule that fits this record, or keep the record out of it";
            self.blame(MissingSupport, file, &reached - &supported, cause, cure);
        }
        Ok(())
    }

    fn check_tested(&mut self, run: &Run) {
        let (links, tested) = (run.account.links.iter(), run.account.tested.as_ref());
        let trials = links
            .map(|link| link.trial)
            .chain(tested.map(|it| it.trial));
        if trials.flatten().any(|trial| trial.why().is_some()) {
            self.limitations.insert(Limitation::UntestedLineage);
        }
        let mut exclusions = run.account.partitions.iter().flat_map(|it| &it.excluded);
        if exclusions.any(|exclusion| exclusion.unchecked)
            || tested.is_some_and(|tested| !tested.unchecked_exclusions.is_empty())
        {
            self.limitations.insert(Limitation::UncheckedExclusions);
        }
    }

    /// `rows` are the reached output records that use the link.
    fn check_basis(&mut self, link: &Link, rows: RecordSet) {
        if rows.is_empty() {
            return;
        }
        let (output, input) = (self.file(link.output), &self.file(link.input).name);
        match link.basis {
            Basis::Undeclared => {
                let cause = format!("no rule says how it depends on `{input}`");
                let cure = format!(
                    "add `{input}` to the output's `from`, with `match`, `by`, `whole` or `none`"
                );
                self.blame(MissingSupport, output, rows, cause, cure);
            }
            Basis::Whole if self.release.require_records => {
                let cause =
                    format!("it rests on the whole of `{input}`, and the release requires records");
                let cure = "replace `whole` with `match` or `by`, or remove `require: records`";
                self.blame(MissingSupport, output, rows, cause, cure);
            }
            Basis::Whole => _ = self.limitations.insert(Limitation::WholeFileLineage),
            Basis::Position | Basis::Reported
                if link.assurance() == Assurance::Declared && link.via.is_none() =>
            {
                self.limitations.insert(Limitation::UncheckedLineage);
            }
            Basis::Match
            | Basis::Position
            | Basis::Reported
            | Basis::Experiment
            | Basis::Curation
            | Basis::None => {}
        }
    }

    /// Returns the records for which an assertion may stand in for a source.
    fn check_assertions(
        &mut self,
        run: &Run,
        file: &File,
        reached: &RecordSet,
        sourced: &RecordSet,
    ) -> Result<RecordSet> {
        let editorial = file
            .as_output()
            .and_then(|origin| origin.editorial.as_ref());
        let mut asserted = RecordSet::new();
        let mut refused = RecordSet::new();
        for support in run
            .account
            .supports
            .iter()
            .filter(|support| support.output == file.id)
        {
            let all = self.set(&support.rows)?;
            self.check_in_range(file, &all);
            let rows = &*all & reached;
            // Behind an opaque file, only the private graph shows what was editorial.
            let is_opaque = !support.through.is_empty() || self.is_corpus_package();
            if editorial.is_some() && !is_opaque && !rows.is_empty() {
                self.limitations.insert(Limitation::EditorialContent);
            }
            let open: &[String] = match editorial {
                Some(Editorial::Fields(fields)) if !is_opaque => fields,
                None if !is_opaque => &[],
                _ => {
                    asserted |= &rows;
                    continue;
                }
            };
            refused |= &rows;
            if let Some(field) = support.fields.iter().find(|field| !open.contains(field)) {
                let cause = format!("its `{field}` rests on an assertion, and is not editorial");
                let cure =
                    format!("cite a source for it, or add `{field}` to the output's `editorial`");
                self.blame(MissingSupport, file, rows, cause, cure);
            }
        }
        let cause = "it cites only an assertion, which cannot stand in for a source here".into();
        let cure = "cite a source record, or give the output `editorial: true`";
        self.blame(
            MissingSupport,
            file,
            &(&refused - sourced) - &asserted,
            cause,
            cure,
        );
        Ok(asserted)
    }

    /// A bundle holds the edges of reached records, and no others.
    pub(super) fn check_unused_edges(&mut self, run: &Run, trail: &Trail) -> Result<()> {
        let account = &run.account;
        let mut starts = Vec::new();
        for link in &account.links {
            if link.edges.is_some() || link.via.is_some() {
                starts.push((
                    link.output,
                    link.citing(self.evidence, self.file(link.output))?,
                ));
            }
        }
        let supports = account
            .supports
            .iter()
            .map(|support| (support.output, support.rows));
        for (output, rows) in supports.chain(
            account
                .restricted
                .iter()
                .map(|link| (link.output, link.rows)),
        ) {
            starts.push((output, (*self.set(&rows)?).clone()));
        }
        for (output, rows) in starts {
            let file = self.file(output);
            let unused = &(&rows & &RecordSet::all(file.records)) - &trail.reached_in(output);
            let cause = "the bundle holds its lineage, and it reaches no released record".into();
            self.blame(UnusedBundledEvidence, file, unused, cause, REBUILD);
        }
        Ok(())
    }
}
