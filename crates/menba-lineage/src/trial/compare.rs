//! Reruns the step for one sample, and says what became of each sampled record.

use std::collections::{BTreeMap, HashMap, HashSet};

use menba_closure::graph::Untested;
use menba_model::Result;
use menba_records::{Dataset, RecordSet, Row};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::case::Case;
use super::counter::{Counter, Places};
use super::pairing::{Fate, Pairing};
use super::print::Seen;
use super::rerun::{Replica, unless_malformed};
use super::sample::Sample;

/// How much is held of a rerun's records that are not sampled ones.
const MOST_EXTRAS: usize = 20_000;
const MOST_EXTRA_BYTES: usize = 64 << 20;

pub(super) struct Reading {
    /// In the order of the sample's rows.
    pub fates: Vec<(Row, Fate)>,
    /// Recorded records that came out although nothing that they cite was given.
    pub strangers: Vec<Row>,
    pub answer: Answer,
    /// False if only counters and context tell the records apart.
    pub has_substance: bool,
}

/// All that a rerun wrote to the output.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Answer {
    pub in_order: u64,
    pub in_any_order: u64,
}

impl Reading {
    pub fn are_all_back(&self) -> bool {
        self.fates.iter().all(|(_, fate)| *fate == Fate::Back)
    }

    pub fn has_changes(&self) -> bool {
        let mut fates = self.fates.iter();
        fates.any(|(_, fate)| matches!(fate, Fate::Changed(_)))
    }
}

/// Takes the counters out of records.
struct Lens<'a> {
    counters: Vec<&'a Counter>,
    places: &'a BTreeMap<String, Places>,
}

impl Lens<'_> {
    fn places_of(&self, counter: &Counter) -> Option<&Places> {
        self.places.get(counter.input.as_ref()?)
    }

    fn recorded(&self, mut seen: Seen) -> Seen {
        for counter in &self.counters {
            counter.replace_in(&mut seen, None);
        }
        seen
    }

    fn rerun(&self, mut seen: Seen) -> Seen {
        for counter in &self.counters {
            counter.replace_in(&mut seen, self.places_of(counter));
        }
        seen
    }
}

/// One scan of a rerun's output.
struct Pass<'a> {
    /// The sampled records that are not in it.
    missing: Vec<Seen>,
    extras: Vec<Seen>,
    extra_count: usize,
    answer: Answer,
    /// Those that each of its records bears out.
    counters: Vec<Suspected<'a>>,
}

/// A number that may count records, or may be a copied id that equals a position.
struct Suspected<'a> {
    counter: &'a Counter,
    /// What it is in the sampled records.
    sampled: HashSet<u64>,
    /// How many more of the rerun's records have one of those if it is a counter than if it is not.
    gain: i64,
}

impl Suspected<'_> {
    /// Whether the record bears it out.
    fn weigh(&mut self, seen: &Seen, places: Option<&Places>) -> bool {
        let meaning = self.counter.meaning_in(seen, places);
        let hits = |it: Option<u64>| i64::from(it.is_some_and(|it| self.sampled.contains(&it)));
        self.gain += hits(meaning) - hits(self.counter.position_in(seen));
        meaning.is_some()
    }

    fn is_counter(&self) -> bool {
        self.counter.input.is_none() || self.gain > 0
    }
}

impl Case<'_> {
    pub(super) fn rerun(&self, sample: &Sample) -> Result<Result<Reading, Untested>> {
        let purpose = format!("trial of {}", self.claim.output);
        match self.trials.rerun.rerun(&sample.given, &purpose)? {
            Ok(replica) => self.read(sample, &replica),
            Err(why) => Ok(Err(why)),
        }
    }

    pub(super) fn read(
        &self,
        sample: &Sample,
        replica: &Replica,
    ) -> Result<Result<Reading, Untested>> {
        unless_malformed(self.compare(sample, replica))
    }

    fn compare(&self, sample: &Sample, replica: &Replica) -> Result<Reading> {
        let sampled = Seen::at(self.output, &sample.rows)?;
        let written = replica.output(&self.claim.output);
        let mut lens = Lens {
            counters: Vec::new(),
            places: &self.places(&sample.given)?,
        };
        let mut pass = self.pass(sampled.clone(), written, &lens)?;
        let answer = pass.answer;
        if !pass.missing.is_empty() && !pass.counters.is_empty() {
            let counters = pass.counters.iter().filter(|it| it.is_counter());
            for counter in counters.map(|it| it.counter) {
                let mut taken = lens.counters.iter();
                if !taken.any(|taken| taken.shares_digits_with(counter)) {
                    lens.counters.push(counter);
                }
            }
            let sampled = sampled.into_iter().map(|seen| lens.recorded(seen));
            pass = self.pass(sampled.collect(), written, &lens)?;
        }
        // A seeded split puts a record in another file when the other records change.
        if self.claim.cites.len() == 1 && self.claim.tables().count() == 1 {
            for other in &replica.outputs {
                if !pass.missing.is_empty() && other.name() != self.claim.output {
                    let looked = self.pass(pass.missing.clone(), Some(other), &lens);
                    if let Ok(looked) = unless_malformed(looked)? {
                        pass.missing = looked.missing;
                    }
                }
            }
        }

        let (novel, strangers) = self.sort_extras(sample, &mut pass, &lens)?;
        let is_complete = pass.extra_count <= MOST_EXTRAS;
        let mut changed = self.pairing().pair(&pass.missing, &novel, is_complete);
        let fate = |row: &Row| (*row, changed.remove(row).unwrap_or(Fate::Back));
        Ok(Reading {
            fates: sample.rows.iter().map(fate).collect(),
            strangers,
            answer,
            has_substance: self.has_substance_without(&lens.counters),
        })
    }

    fn pairing(&self) -> Pairing<'_> {
        Pairing {
            context: &self.claim.context,
            matched: &self.claim.matched,
        }
    }

    fn pass(&self, sampled: Vec<Seen>, written: Option<&Dataset>, lens: &Lens) -> Result<Pass<'_>> {
        let (context, pairing) = (&self.claim.context, self.pairing());
        let identities: HashSet<u64> = sampled
            .iter()
            .flat_map(|seen| pairing.identities(seen))
            .collect();
        let suspected = |counter| Suspected {
            counter,
            sampled: (sampled
                .iter()
                .filter_map(|it| Counter::position_in(counter, it)))
            .collect(),
            gain: 0,
        };
        let counters = self.counters.iter().map(suspected).collect();
        let mut awaited: HashMap<u64, Vec<Seen>> = HashMap::new();
        for seen in sampled {
            awaited.entry(seen.print(context)).or_default().push(seen);
        }
        let mut pass = Pass {
            missing: Vec::new(),
            extras: Vec::new(),
            extra_count: 0,
            answer: Answer::default(),
            counters,
        };
        let mut held = 0;
        let visit = |seen: Seen| {
            let (whole, answer) = (seen.print(&[]).to_le_bytes(), &mut pass.answer);
            answer.in_order = xxh3_64_with_seed(&whole, answer.in_order);
            answer.in_any_order = (answer.in_any_order).wrapping_add(xxh3_64_with_seed(&whole, 0));
            pass.counters
                .retain_mut(|it| it.weigh(&seen, lens.places_of(it.counter)));
            let seen = lens.rerun(seen);
            let waiting = awaited.get_mut(&seen.print(context));
            if waiting.and_then(Vec::pop).is_some() {
                return;
            }
            pass.extra_count += 1;
            let is_wanted = || pairing.identities(&seen).any(|it| identities.contains(&it));
            if held < MOST_EXTRA_BYTES && (pass.extras.len() < MOST_EXTRAS || is_wanted()) {
                held += seen.size();
                pass.extras.push(seen);
            }
        };
        if let Some(written) = written {
            let is_own = written.name() == self.claim.output;
            let key = if is_own { self.output.key() } else { &[] };
            Seen::each(written, key, visit)?;
        }
        pass.missing = awaited.into_values().flatten().collect();
        pass.missing.sort_by_key(|seen| seen.row);
        Ok(pass)
    }

    /// Of the other records of a rerun: those that the recorded run lacks, and the strangers.
    fn sort_extras(
        &self,
        sample: &Sample,
        pass: &mut Pass<'_>,
        lens: &Lens<'_>,
    ) -> Result<(Vec<Seen>, Vec<Row>)> {
        if pass.extras.is_empty() {
            return Ok(Default::default());
        }
        let (mut citing, mut served) = (RecordSet::new(), RecordSet::new());
        for (input, table) in self.claim.tables() {
            if let Some(given) = sample.given.get(input) {
                citing |= &table.outputs()?;
                served |= &table.forward(given)?;
            }
        }
        let accounted_for = (served.count() as usize).saturating_sub(sample.rows.len());
        if pass.missing.is_empty() && pass.extra_count <= accounted_for {
            return Ok(Default::default());
        }
        let unserved = &citing - &served;
        let context = &self.claim.context;
        // By print: the first recorded record that has it, and whether all that do are unserved.
        let mut recorded: HashMap<u64, Option<(Row, bool)>> = HashMap::new();
        recorded.extend(pass.extras.iter().map(|seen| (seen.print(context), None)));
        Seen::each(self.output, &[], |seen| {
            let seen = lens.recorded(seen);
            if let Some(found) = recorded.get_mut(&seen.print(context)) {
                found.get_or_insert((seen.row, true)).1 &= unserved.contains(seen.row);
            }
        })?;
        let mut novel = std::mem::take(&mut pass.extras);
        novel.retain(|seen| recorded[&seen.print(context)].is_none());
        let strangers = recorded.into_values().flatten().filter(|it| it.1);
        let mut strangers: Vec<Row> = strangers.map(|(row, _)| row).collect();
        strangers.sort_unstable();
        Ok((novel, strangers))
    }
}
