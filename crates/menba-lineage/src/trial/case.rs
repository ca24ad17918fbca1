//! One claim about one run, with what every rerun of it needs.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use menba_model::Result;
use menba_records::{Dataset, Row};

use super::claim::Claim;
use super::counter::{Counter, Places};
use super::print::Seen;
use super::rerun::Given;
use super::trials::Trials;

/// How many records from each end of the output must bear out a counter, besides the sample.
const WITNESSES: Row = 32;

pub(super) struct Case<'a> {
    pub trials: &'a Trials<'a>,
    pub claim: &'a Claim,
    pub output: &'a Dataset,
    pub records: Row,
    /// The numbers that follow a position in the recorded run, a record's own position first.
    pub counters: Vec<Counter>,
    witnesses: Vec<Seen>,
}

impl<'a> Case<'a> {
    pub fn new(trials: &'a Trials<'a>, claim: &'a Claim, sampled: &[Row]) -> Result<Self> {
        let output = trials.output(&claim.output)?;
        let records = output.file.records;
        let ends = (1..=records).take(WITNESSES as usize);
        let ends = ends.flat_map(|row| [row, records + 1 - row]);
        let spread = sampled.iter().step_by(sampled.len() / 256 + 1);
        let rows: BTreeSet<Row> = ends.chain(spread.copied()).collect();
        let witnesses = Seen::at(&output.dataset, &Vec::from_iter(rows))?;

        let own = witnesses.iter().map(|seen| (seen, seen.row.into()));
        let mut counters = Counter::all_in(&Vec::from_iter(own), None);
        for (input, table) in claim.tables() {
            let recorded = trials.rows_of(input)?;
            let mut positioned = Vec::new();
            for seen in &witnesses {
                let first = table.inputs_of(seen.row)?.into_iter().min();
                positioned.extend(first.map(|row| (seen, recorded.rank(row))));
            }
            // A matched field is the input's own, even where that numbers its records.
            let found = Counter::all_in(&positioned, Some(input)).into_iter();
            counters.extend(found.filter(|counter| !claim.matched.contains(&counter.field)));
        }
        Ok(Self {
            trials,
            claim,
            output: &output.dataset,
            records,
            counters,
            witnesses,
        })
    }

    /// For each input that a counter follows, and that a rerun is given only a part of.
    pub fn places(&self, given: &Given) -> Result<BTreeMap<String, Places>> {
        let mut places = BTreeMap::new();
        for input in self.counters.iter().flat_map(|counter| &counter.input) {
            if let Some(rows) = given.get(input) {
                let (recorded, rerun) = (self.trials.rows_of(input)?, rows.iter().collect());
                places.insert(input.clone(), Places { recorded, rerun });
            }
        }
        Ok(places)
    }

    /// Whether records still differ from each other without these counters and the context.
    pub fn has_substance_without(&self, counters: &[&Counter]) -> bool {
        let print = |seen: &Seen| {
            let mut seen = seen.clone();
            counters
                .iter()
                .for_each(|it| it.replace_in(&mut seen, None));
            seen.print(&self.claim.context)
        };
        let whole: HashSet<u64> = self.witnesses.iter().map(|it| it.print(&[])).collect();
        let left: HashSet<u64> = self.witnesses.iter().map(print).collect();
        left.len() > 1 || whole.len() == 1 && (left == whole || !left.contains(&0))
    }
}
