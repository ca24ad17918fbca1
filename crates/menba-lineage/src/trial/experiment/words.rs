//! Gives each record of an input a word: the set of runs that it takes part in.

use std::collections::HashMap;

use menba_model::Result;
use menba_records::{Dataset, RecordSet, Row};
use rand::rngs::StdRng;
use rand::seq::index;
use xxhash_rust::xxh3::Xxh3;

use crate::trial::print::Seen;

/// Equal records have one word, since nothing could tell their effects apart.
pub(super) type Class = u32;

/// Up to this many records, each has a run of its own.
const FEW: u64 = 8;

/// How many runs an experiment on so many records takes, unless equal results need more.
pub fn experiment_runs(records: u64) -> usize {
    if records <= FEW {
        return records as usize;
    }
    let words = |bits: u64| (1..=bits / 2).fold(1, |ways, taken| ways * (bits + 1 - taken) / taken);
    let enough = (1..).find(|bits| words(*bits) >= 4 * records);
    enough.expect("40 bits give each of 2^32 records a word") as usize
}

pub(super) struct Words {
    pub runs: usize,
    /// By class.
    pub words: Vec<u64>,
    /// The rows of each class in turn, rising within it, and where each class starts.
    rows: Vec<Row>,
    starts: Vec<u32>,
    classes: HashMap<u64, Class>,
}

impl Words {
    /// Every word has as many bits set, so no word is the union of others. Classes are numbered in
    /// the order of their first rows.
    pub fn deal(input: &Dataset, given: &RecordSet, random: &mut StdRng) -> Result<Self> {
        let mut firsts: HashMap<u128, Row> = HashMap::new();
        let mut members: Vec<(Row, Row)> = Vec::new();
        Seen::each(input, &[], |seen| {
            if given.contains(seen.row) {
                members.push((*firsts.entry(exact(&seen)).or_insert(seen.row), seen.row));
            }
        })?;
        drop(firsts);
        members.sort_unstable();
        let is_first = |(place, (first, row)): (u32, &(Row, Row))| (first == row).then_some(place);
        let mut starts: Vec<u32> = (0..).zip(&members).filter_map(is_first).collect();
        let count = starts.len();
        starts.push(members.len() as u32);

        let runs = experiment_runs(count as u64);
        let set = if count as u64 <= FEW { 1 } else { runs / 2 };
        let (mut words, mut classes) = (Vec::with_capacity(count), HashMap::new());
        while words.len() < count {
            let bits = index::sample(random, runs, set).into_iter();
            let word = bits.fold(0, |word, bit| word | 1 << bit);
            classes.entry(word).or_insert_with(|| {
                words.push(word);
                words.len() as Class - 1
            });
        }
        Ok(Self {
            runs,
            words,
            rows: members.into_iter().map(|(_, row)| row).collect(),
            starts,
            classes,
        })
    }

    pub fn class_of(&self, word: u64) -> Option<Class> {
        self.classes.get(&word).copied()
    }

    pub fn members(&self, class: Class) -> &[Row] {
        let class = class as usize;
        &self.rows[self.starts[class] as usize..self.starts[class + 1] as usize]
    }

    pub fn all(&self) -> impl Iterator<Item = Class> + Clone + use<> {
        0..self.words.len() as Class
    }

    pub fn rows_of(&self, classes: impl Iterator<Item = Class>) -> RecordSet {
        let rows = classes.flat_map(|class| self.members(class));
        rows.copied().collect()
    }

    pub fn in_run(&self, run: usize) -> RecordSet {
        self.rows_of(
            self.all()
                .filter(|it| self.words[*it as usize] >> run & 1 == 1),
        )
    }

    /// The word of a record that is in every run.
    pub fn everywhere(&self) -> u64 {
        (1 << self.runs) - 1
    }
}

fn exact(seen: &Seen) -> u128 {
    let mut hasher = Xxh3::new();
    for text in seen.fields.iter().flat_map(|(name, value)| [name, value]) {
        hasher.update(text.as_bytes());
        hasher.update(&[0xff]);
    }
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    #[test]
    fn runs_grow_with_the_logarithm_of_the_records() {
        let runs = [0, 3, 9, 4_000, 1_000_000, u32::MAX.into()].map(super::experiment_runs);
        assert_eq!(runs, [0, 3, 8, 17, 25, 37]);
    }
}
