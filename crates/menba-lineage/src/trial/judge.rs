//! The trial of one claim: which reruns it takes, and what follows from them.
//!
//! Only what a rerun shows contradicts a claim. A step that fails, or records that are merely
//! absent, lead to gentler reruns, and in the end to a claim that is untested.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use menba_closure::graph::{Trial, Untested};
use menba_model::Result;
use menba_records::{RecordSet, Row};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use super::case::Case;
use super::claim::{Cites, Claim};
use super::compare::Reading;
use super::pairing::{Difference, Fate};
use super::rerun::{Given, side_by_side};
use super::sample::{self, Sample};
use super::trials::Trials;
use super::verdict::{Change, Contradiction, Refutation, Verdict};
use crate::held::Held;
use crate::job::Job;

/// Up to this many records, each has a rerun of its own.
const FEW: Row = 10;
/// Up to this many, a step that cannot work on a third is tried on two.
const SMALL: Row = 300;
const CHANGES_SHOWN: usize = 3;
const ROWS_KEPT: usize = 2_000;
const CHARACTERS_SHOWN: usize = 60;

/// A sample, and what its rerun gave.
type Round = (Sample, Result<Reading, Untested>);

/// What some rounds show together.
enum Shown {
    Confirmed(u64),
    Contradicted(Contradiction),
    Nothing(Untested),
}

impl Trials<'_> {
    /// Evaluates the job's rules in memory, and tries what they say of one output.
    pub fn try_step(&self, job: &Job<'_>, output: &str) -> Result<Verdict> {
        let held = Held::of(job)?;
        let account = &held.account;
        let output = self.output(output)?.file;
        let claim = Claim::of(
            job.step,
            account,
            &Vec::from_iter(self.inputs.iter().map(|input| input.file)),
            output,
            &|members| held.table(members).map(Arc::new),
            &|members| held.set(members).map(Arc::new),
        )?;
        if account.faults.iter().any(|fault| fault.file == output.id) {
            let broken = Trial::untested(Untested::BrokenRules);
            return Ok(Verdict::for_each_input(&claim, broken));
        }
        self.try_claim(&claim)
    }

    /// Tries a third of these rows of the output, with excluded records only from these of an input.
    pub fn try_part(
        &self,
        claim: &Claim,
        rows: &RecordSet,
        (input, given): (&str, &RecordSet),
    ) -> Result<Verdict> {
        let mut random = self.random(&claim.output);
        let mut among = sample::some_of(rows, &mut random);
        among.shuffle(&mut random);
        among.truncate(rows.count().div_ceil(3) as usize);
        let mut claim = claim.clone();
        claim.among = Some(among.into_iter().collect());
        for (_, excluded) in claim.excluded.iter_mut().filter(|it| it.0 == input) {
            *excluded &= given;
        }
        self.try_claim(&claim)
    }

    pub fn try_claim(&self, claim: &Claim) -> Result<Verdict> {
        let records = self.output(&claim.output)?.file.records;
        if records == 0 || claim.cites.is_empty() {
            return Ok(Verdict::Tried {
                inputs: BTreeMap::new(),
                reorders: false,
            });
        }
        let mut random = self.random(&claim.output);
        let samples = match claim.tables().count() {
            0 => vec![Sample::of(
                claim,
                sample::some_of(&RecordSet::all(records), &mut random),
            )?],
            _ if records <= FEW && self.rerun.is_quick() => {
                let alone = |row| Sample::of(claim, vec![row]);
                (1..=records).map(alone).collect::<Result<_>>()?
            }
            _ => vec![Sample::draw(claim, records, 1, &mut random)?],
        };
        let mut excluded = Vec::new();
        for (input, rows) in &claim.excluded {
            let rows = sample::some_of(&(rows & &self.rows_of(input)?), &mut random);
            excluded.extend(rows.into_iter().map(|row| (input, row)));
        }
        let judge = Judge {
            case: Case::new(self, claim, &samples[0].rows)?,
            excluded,
            random,
            reorders: false,
        };
        judge.verdict(samples)
    }
}

struct Judge<'a> {
    case: Case<'a>,
    /// A sample of the excluded records, by input.
    excluded: Vec<(&'a String, Row)>,
    random: StdRng,
    reorders: bool,
}

impl Judge<'_> {
    fn verdict(mut self, samples: Vec<Sample>) -> Result<Verdict> {
        let (claim, records) = (self.case.claim, self.case.records);
        let mut tried = samples.clone();
        let mut shown = self.try_samples(samples)?;
        if matches!(
            shown,
            Shown::Nothing(Untested::StepFailed | Untested::RecordsAbsent)
        ) && (3..=SMALL).contains(&records)
            && claim.tables().count() > 0
        {
            tried.push(Sample::draw(claim, records, 2, &mut self.random)?);
            shown = self.try_samples(tried[tried.len() - 1..].to_vec())?;
        }
        let last = &tried[tried.len() - 1];
        if matches!(shown, Shown::Nothing(Untested::StepFailed))
            && let Some(padded) = self.padded(last)?
        {
            shown = self.try_samples(padded)?;
        }
        let mut inputs = BTreeMap::new();
        for (input, cites) in &claim.cites {
            let alone = match &shown {
                Shown::Nothing(why @ (Untested::StepFailed | Untested::RecordsAbsent)) => {
                    Some(self.try_alone(last, input, cites, *why)?)
                }
                _ => None,
            };
            let trial = match alone.as_ref().unwrap_or(&shown) {
                Shown::Confirmed(records) => Trial::Confirmed { records: *records },
                Shown::Nothing(why) => Trial::untested(*why),
                Shown::Contradicted(found) => return self.against_control(found.clone()),
            };
            inputs.insert(input.clone(), trial);
        }
        Ok(Verdict::Tried {
            inputs,
            reorders: self.reorders,
        })
    }

    fn rounds(&self, samples: Vec<Sample>) -> Result<Vec<Round>> {
        let rerun = self.case.trials.rerun;
        let readings = side_by_side(rerun, &samples, |sample| self.case.rerun(sample))?;
        Ok(samples.into_iter().zip(readings).collect())
    }

    /// Reruns each sample, and the first again with excluded records added.
    fn try_samples(&mut self, mut samples: Vec<Sample>) -> Result<Shown> {
        samples.push(samples[0].with(&self.excluded));
        let mut rounds = self.rounds(samples)?;
        let (_, widened) = rounds.pop().expect("it was just added");
        if let Some(round) = rounds.iter().find(|(_, it)| has_changes(it)) {
            let found = match self.blame_excluded(round, None)? {
                Some(found) => found,
                None => contradiction(self.uncited(), changed(&rounds)),
            };
            return Ok(Shown::Contradicted(found));
        }
        if let (sample, Ok(first)) = &rounds[0] {
            // Where the excluded records change nothing, that rerun was the second answer too.
            let second = match &widened {
                Ok(widened) if self.excluded.is_empty() || widened.answer == first.answer => {
                    Ok(widened.answer)
                }
                _ => self.case.rerun(sample)?.map(|again| again.answer),
            };
            if second.is_ok_and(|second| second.in_any_order != first.answer.in_any_order) {
                return Ok(Shown::Contradicted(contradiction(
                    Refutation::TwoAnswers,
                    [],
                )));
            }
            self.reorders |= second.is_ok_and(|second| second != first.answer);
            if has_changes(&widened)
                && let Some(found) = self.blame_excluded(&rounds[0], widened.ok())?
            {
                return Ok(Shown::Contradicted(found));
            }
        }
        self.shown_by(&rounds)
    }

    /// Of rounds in which no record changed.
    fn shown_by(&self, rounds: &[Round]) -> Result<Shown> {
        let read = || {
            rounds
                .iter()
                .flat_map(|(sample, it)| it.iter().map(move |it| (sample, it)))
        };
        for (sample, reading) in read() {
            if !reading.are_all_back() && !reading.strangers.is_empty() {
                let found = self.made_elsewhere(&sample.given, &reading.strangers);
                return Ok(Shown::Contradicted(found));
            }
        }
        if let Some(why) = rounds.iter().find_map(|(_, it)| it.as_ref().err()) {
            return Ok(Shown::Nothing(*why));
        } else if read().any(|(_, reading)| !reading.are_all_back()) {
            return Ok(Shown::Nothing(Untested::RecordsAbsent));
        } else if read().any(|(_, reading)| !reading.has_substance) {
            return Ok(Shown::Nothing(Untested::NothingToCompare));
        }
        let rows: RecordSet = read().flat_map(|it| it.0.rows.iter().copied()).collect();
        // A stranger beside the sample may be a duplicate of a record that was not given. It is
        // another matter if the sample needs no record either.
        if read().any(|(_, reading)| !reading.strangers.is_empty()) {
            let mut given = rounds[0].0.given.clone();
            given.values_mut().for_each(|it| *it = RecordSet::new());
            let bare = Sample {
                rows: rows.iter().collect(),
                given,
            };
            if self.case.rerun(&bare)?.is_ok_and(|it| it.are_all_back()) {
                return Ok(match bare.given.len() < self.case.trials.inputs.len() {
                    true => Shown::Nothing(Untested::NeedsNoRecord),
                    false => Shown::Contradicted(self.made_elsewhere(&bare.given, &bare.rows)),
                });
            }
        }
        Ok(Shown::Confirmed(rows.count()))
    }

    /// Many programs fail on an empty file, or on very few records. Two reruns that add other
    /// records, with none of them in common, show as much as one that adds none.
    fn padded(&mut self, sample: &Sample) -> Result<Option<Vec<Sample>>> {
        let has_empty = sample.given.values().any(RecordSet::is_empty);
        let mut halves = [Vec::new(), Vec::new()];
        for (input, given) in &sample.given {
            if given.is_empty() || !has_empty {
                let others = &self.case.trials.rows_of(input)? - given;
                let others = sample::some_of(&others, &mut self.random);
                for (place, row) in others.into_iter().enumerate() {
                    halves[place % 2].push((input, row));
                }
            }
        }
        let padded = halves.iter().map(|half| sample.with(half));
        Ok((!halves[1].is_empty()).then(|| padded.collect()))
    }

    /// Narrows one input, and leaves the others whole. `why` is what narrowing all of them gave.
    fn try_alone(
        &self,
        sample: &Sample,
        input: &str,
        cites: &Cites,
        why: Untested,
    ) -> Result<Shown> {
        let is_none = matches!(cites, Cites::Nothing);
        if sample.given.len() == 1 && !(is_none && why == Untested::RecordsAbsent) {
            return Ok(Shown::Nothing(why));
        }
        let rounds = self.rounds(vec![sample.narrowing_only(input)])?;
        let found = match &rounds[0].1 {
            Ok(reading) if reading.has_changes() => contradiction(self.uncited(), changed(&rounds)),
            Ok(reading) if is_none && !reading.are_all_back() => {
                let input = input.to_owned();
                contradiction(Refutation::NeedsInput { input }, &reading.fates)
            }
            _ => return self.shown_by(&rounds),
        };
        Ok(Shown::Contradicted(found))
    }

    /// Finds an excluded record that changes a record of the round, by halving.
    fn blame_excluded(
        &self,
        (sample, reading): &Round,
        widened: Option<Reading>,
    ) -> Result<Option<Contradiction>> {
        let Some(reading) = reading.as_ref().ok().filter(|_| !self.excluded.is_empty()) else {
            return Ok(None);
        };
        let with = |count: usize| self.case.rerun(&sample.with(&self.excluded[..count]));
        let mut high = self.excluded.len();
        let Ok(widened) = widened.map_or_else(|| with(high), |it| Ok(Ok(it)))? else {
            return Ok(None);
        };
        let differs = |place: usize, other: &Reading| {
            let (one, other) = (&reading.fates[place].1, &other.fates[place].1);
            one != other && *one != Fate::Absent && *other != Fate::Absent
        };
        let Some(place) = (0..reading.fates.len()).find(|place| differs(*place, &widened)) else {
            return Ok(None);
        };
        let mut low = 0;
        while high - low > 1 {
            let middle = low.midpoint(high);
            match with(middle)? {
                Ok(reading) if differs(place, &reading) => high = middle,
                _ => low = middle,
            }
        }
        let (input, row) = self.excluded[high - 1];
        let by = Refutation::ExcludedRecord {
            input: input.clone(),
            row,
        };
        let blamed = [&reading.fates[place], &widened.fates[place]];
        let others = reading.fates.iter().chain(&widened.fates);
        let fates = blamed.into_iter().chain(others);
        let fates = fates.filter(|(_, fate)| matches!(fate, Fate::Changed(_)));
        Ok(Some(contradiction(by, fates)))
    }

    /// A record that differs on every record too shows the step at fault, and not the claim.
    fn against_control(&self, found: Contradiction) -> Result<Verdict> {
        if matches!(
            found.by,
            Refutation::TwoAnswers | Refutation::MadeElsewhere { .. }
        ) {
            return Ok(Verdict::Contradicted(found));
        }
        let mut rows = found.rows.clone();
        rows.sort_unstable();
        let everything = Sample {
            rows,
            given: Given::new(),
        };
        let control = match self.case.trials.control()? {
            Ok(control) => self.case.read(&everything, &control)?,
            Err(why) => Err(why),
        };
        Ok(match control {
            Ok(control) if control.are_all_back() => Verdict::Contradicted(found),
            Ok(control) => {
                Verdict::Contradicted(contradiction(Refutation::TwoAnswers, &control.fates))
            }
            Err(why) => Verdict::for_each_input(self.case.claim, Trial::untested(why)),
        })
    }

    fn uncited(&self) -> Refutation {
        let cites = self.case.claim.cites.iter();
        let left_out = cites.filter(|(_, cites)| matches!(cites, Cites::Nothing));
        Refutation::UncitedRecords {
            left_out: left_out.map(|(input, _)| input.clone()).collect(),
        }
    }

    fn made_elsewhere(&self, given: &Given, rows: &[Row]) -> Contradiction {
        let inputs = self.case.claim.tables().map(|(input, _)| input);
        let inputs = inputs.filter(|input| given.contains_key(*input));
        Contradiction {
            by: Refutation::MadeElsewhere {
                inputs: inputs.cloned().collect(),
            },
            rows: rows.iter().copied().take(ROWS_KEPT).collect(),
            fields: Vec::new(),
            changes: Vec::new(),
        }
    }
}

fn has_changes(reading: &Result<Reading, Untested>) -> bool {
    reading.as_ref().is_ok_and(Reading::has_changes)
}

fn changed(rounds: &[Round]) -> impl Iterator<Item = &(Row, Fate)> {
    let readings = rounds.iter().flat_map(|(_, reading)| reading);
    let fates = readings.flat_map(|reading| &reading.fates);
    fates.filter(|(_, fate)| matches!(fate, Fate::Changed(_)))
}

/// Of the records that are not back.
fn contradiction<'a>(
    by: Refutation,
    fates: impl IntoIterator<Item = &'a (Row, Fate)>,
) -> Contradiction {
    let (mut rows, mut fields, mut changes) = (IndexSet::new(), IndexSet::new(), Vec::new());
    for (row, fate) in fates {
        let is_new = *fate != Fate::Back && rows.insert(*row);
        if let Fate::Changed(differences) = fate {
            fields.extend(differences.iter().map(|it| it.field.clone()));
            if is_new && changes.len() < CHANGES_SHOWN {
                changes.extend(differences.first().map(|first| shown(*row, first)));
            }
        }
    }
    Contradiction {
        by,
        rows: rows.into_iter().collect(),
        fields: fields.into_iter().collect(),
        changes,
    }
}

/// Of long values, the part where they begin to differ.
fn shown(row: Row, difference: &Difference) -> Change {
    let pairs = difference.recorded.chars().zip(difference.rerun.chars());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let skipped = (shared + 1).saturating_sub(CHARACTERS_SHOWN * 2 / 3);
    let cut = |value: &str| {
        let mut rest = value.chars().skip(skipped);
        let part: String = rest.by_ref().take(CHARACTERS_SHOWN).collect();
        let dots = |is_cut| if is_cut { "..." } else { "" };
        format!("{}{part}{}", dots(skipped > 0), dots(rest.next().is_some()))
    };
    Change {
        row,
        field: difference.field.clone(),
        recorded: cut(&difference.recorded),
        rerun: cut(&difference.rerun),
    }
}
