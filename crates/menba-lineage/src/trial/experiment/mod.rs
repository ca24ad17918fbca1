//! Finds which record of an input each output record comes from, in O(log n) reruns.
//!
//! Each input record has a word of bits, half of them set, and run `t` is given the records whose
//! bit `t` is set. A record that one input record makes comes out in just the runs of its word.

mod decode;
mod unstable;
mod view;
mod words;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use menba_closure::graph::Untested;
use menba_model::Result;
use menba_records::{LineageTable, RecordSet};
use rand::Rng;
use rand::rngs::StdRng;

use self::decode::Decoding;
use self::view::Watched;
use self::words::Words;
pub use self::words::experiment_runs;
use super::rerun::{Given, Replica, side_by_side, unless_malformed};
use super::trials::Trials;
use crate::job::Found;

/// One in how many suspects each further batch of runs is given.
const SPARSENESS: [u32; 6] = [2, 3, 4, 6, 8, 12];
const FEWEST_IN_A_BATCH: usize = 12;

impl Trials<'_> {
    /// Varies one input. `outputs` are names, each with the fields of its `context`.
    pub fn experiment(&self, input: &str, outputs: &[(&str, &[String])]) -> Result<Vec<Found>> {
        let mut random = self.random(input);
        let rows = self.rows_of(input)?;
        let experiment = Experiment {
            trials: self,
            input,
            words: Words::deal(&self.input(input)?.dataset, &rows, &mut random)?,
        };
        let failed = |why| {
            let failed = |(output, _): &(&str, _)| Found::failed(output, input, why);
            outputs.iter().map(failed).collect()
        };
        Ok(experiment.run(outputs, &mut random)?.unwrap_or_else(failed))
    }
}

struct Experiment<'a> {
    trials: &'a Trials<'a>,
    input: &'a str,
    words: Words,
}

/// Ends the experiment if the step failed.
macro_rules! unless_failed {
    ($outcome:expr) => {
        match $outcome {
            Ok(value) => value,
            Err(why) => return Ok(Err(why)),
        }
    };
}

impl<'a> Experiment<'a> {
    fn run(
        &self,
        outputs: &[(&'a str, &[String])],
        random: &mut StdRng,
    ) -> Result<Result<Vec<Found>, Untested>> {
        let (words, runs) = (&self.words, self.words.runs);
        let probe = match runs {
            0 => None,
            _ => Some(unless_failed!(self.rerun(words.in_run(0), 0, runs)?)),
        };
        let mut watched = Vec::new();
        for (name, context) in outputs {
            let output = Watched::new(self.trials, name, context, probe.as_ref());
            watched.push(unless_failed!(unless_malformed(output)?));
        }
        if let Some(probe) = probe {
            unless_failed!(note(&watched, &probe, 0)?);
        }
        unless_failed!(self.batch(&watched, 1..runs, |run| words.in_run(run))?);
        let patterns_of = |output: &Watched<'_>| -> Vec<Vec<u64>> {
            output.views.iter().map(|it| it.take_patterns()).collect()
        };
        let mut patterns: Vec<_> = watched.iter().map(patterns_of).collect();

        // What is in every run needs no record of this input, or has very many makers.
        let mut all = patterns.iter().flatten().flatten();
        if all.any(|pattern| *pattern == words.everywhere()) {
            let bare = self.rerun(RecordSet::new(), runs, runs + 1)?;
            let has_run = match bare {
                Ok(bare) => note(&watched, &bare, runs)?.is_ok(),
                Err(_) => false,
            };
            let bare = watched.iter().flat_map(patterns_of).flatten();
            for (pattern, bare) in patterns.iter_mut().flatten().flatten().zip(bare) {
                if *pattern == words.everywhere() {
                    *pattern |= if has_run || runs < 2 { bare } else { 1 << runs };
                }
            }
        }

        let mut found = Vec::new();
        for (mut output, patterns) in watched.into_iter().zip(patterns) {
            let views = std::mem::take(&mut output.views).into_iter().zip(patterns);
            let decoded = views.map(|(view, it)| (Decoding::new(words, &view, it), view));
            // To ignore what the input gives would explain every record, with no edge at all.
            let decoded = decoded.filter(|(it, view)| !view.is_guessed || it.cites_any());
            let best = decoded.min_by_key(|(decoding, view)| decoding.unknown(view));
            let (mut decoding, view) = best.expect("the plainest view is not guessed");
            output.views.push(view);
            if decoding.unknown(&output.views[0]) == 0 {
                self.settle(&output, &mut decoding, random)?;
            }
            let (edges, undecoded) = decoding.edges(&output.views[0]);
            found.push(Found {
                output: output.name.to_owned(),
                input: self.input.to_owned(),
                edges: Arc::new(LineageTable::from_pairs(edges)),
                undecoded,
                failed: None,
            });
        }
        Ok(Ok(found))
    }

    /// Tells apart the input records that make equal output records.
    fn settle(
        &self,
        output: &Watched<'_>,
        decoding: &mut Decoding<'_>,
        random: &mut StdRng,
    ) -> Result<()> {
        let view = &output.views[0];
        let runs = self.words.runs.max(FEWEST_IN_A_BATCH);
        decoding.suspect(view);
        if self.words.words.iter().all(|word| word.count_ones() == 1) {
            decoding.prove_all();
            return Ok(());
        }
        for one_in in SPARSENESS {
            let mut word = || {
                let bits = (0..runs).filter(|_| random.random_ratio(1, one_in));
                bits.fold(0, |word, bit| word | 1 << bit)
            };
            let open = decoding.open_classes().into_iter();
            let given: BTreeMap<_, u64> = open.map(|class| (class, word())).collect();
            let rows = |run: usize| {
                let taking_part = given.iter().filter(|(_, word)| *word >> run & 1 == 1);
                self.words.rows_of(taking_part.map(|(class, _)| *class))
            };
            if given.is_empty()
                || self
                    .batch(std::slice::from_ref(output), 0..runs, rows)?
                    .is_err()
                || !decoding.narrow(&given, &view.take_patterns()) && one_in > SPARSENESS[1]
            {
                break;
            }
        }
        Ok(())
    }

    /// Only as many folders exist at a time as runs go side by side.
    fn batch(
        &self,
        watched: &[Watched<'_>],
        runs: std::ops::Range<usize>,
        rows: impl Fn(usize) -> RecordSet + Sync,
    ) -> Result<Result<(), Untested>> {
        let failure = OnceLock::new();
        side_by_side(self.trials.rerun, &Vec::from_iter(runs.clone()), |&run| {
            let rows = rows(run);
            if failure.get().is_none() && !rows.is_empty() {
                let noted = match self.rerun(rows, run, runs.end)? {
                    Ok(replica) => note(watched, &replica, run)?,
                    Err(why) => Err(why),
                };
                if let Err(why) = noted {
                    failure.get_or_init(|| why);
                }
            }
            Ok(())
        })?;
        Ok(failure.into_inner().map_or(Ok(()), Err))
    }

    fn rerun(&self, rows: RecordSet, run: usize, of: usize) -> Result<Result<Replica, Untested>> {
        let purpose = format!("experiment on {}, run {} of {of}", self.input, run + 1);
        let given = Given::from([(self.input.to_owned(), rows)]);
        self.trials.rerun.rerun(&given, &purpose)
    }
}

fn note(watched: &[Watched<'_>], replica: &Replica, run: usize) -> Result<Result<(), Untested>> {
    unless_malformed(watched.iter().try_for_each(|it| it.note(replica, run)))
}
