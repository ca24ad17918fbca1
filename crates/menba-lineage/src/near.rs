//! Near-duplicates: records whose texts share most of their pairs of neighbouring words.

use std::collections::HashMap;

use menba_records::{RecordSet, Row};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::column::Column;

/// A text is looked up by so many of its pairs: those with the lowest hashes, which similar texts share.
const SAMPLE: usize = 32;
/// A pair that more cited records have tells nothing.
const COMMON: usize = 32;
const CANDIDATES: usize = 4;
/// From here on, scripts write no spaces, so each character counts as a word.
const IDEOGRAPHS: char = '\u{2e80}';

/// The hashes of a record's pairs of words, in order. The edges of a field count as words.
pub(crate) struct Pairs(Vec<u64>);

impl Pairs {
    pub fn of(columns: &[&Column], row: Row) -> Self {
        let mut pairs = Vec::new();
        for (edge, column) in (0..).zip(columns) {
            let text = column.value(row).unwrap_or_default().to_lowercase();
            let runs = text.split(|it: char| !it.is_alphanumeric());
            let mut before = edge;
            for word in runs.flat_map(|run| run.split_inclusive(|it| it >= IDEOGRAPHS)) {
                pairs.push(xxh3_64_with_seed(word.as_bytes(), before));
                before = xxh3_64_with_seed(word.as_bytes(), !edge);
            }
            pairs.extend((before != edge).then_some(before));
        }
        pairs.sort_unstable();
        pairs.dedup();
        Self(pairs)
    }

    /// The pairs that both have, in hundredths of those that either has. No words are like no others.
    pub fn similarity(&self, other: &Self) -> u8 {
        let shared = self
            .0
            .iter()
            .filter(|it| other.0.binary_search(it).is_ok())
            .count();
        (100 * shared / (self.0.len() + other.0.len() - shared).max(1)) as u8
    }

    fn whole(&self) -> u64 {
        self.0.iter().fold(0, |sum, pair| sum.wrapping_add(*pair))
    }

    fn sample(&self) -> &[u64] {
        &self.0[..self.0.len().min(SAMPLE)]
    }
}

/// Each of `rows` that has a cited record this similar, with the most similar one that is found.
pub(crate) fn representatives(
    columns: &[&Column],
    rows: &RecordSet,
    cited: &RecordSet,
    least: u8,
) -> Vec<(Row, Row)> {
    let mut holders: HashMap<u64, Vec<Row>> = HashMap::new();
    for row in cited.iter().take_while(|_| !rows.is_empty()) {
        let pairs = Pairs::of(columns, row);
        // The whole text stands beside its pairs, so that an equal one is found however common those are.
        for pair in pairs.sample().iter().copied().chain([pairs.whole()]) {
            let holders = holders.entry(pair).or_default();
            holders.extend((holders.len() <= COMMON).then_some(row));
        }
    }
    let representative = |row: Row| {
        let pairs = Pairs::of(columns, row);
        let telling = pairs.sample().iter().filter_map(|pair| holders.get(pair));
        let mut hits: Vec<Row> = telling
            .filter(|it| it.len() <= COMMON)
            .flatten()
            .copied()
            .collect();
        hits.sort_unstable();
        let mut candidates: Vec<&[Row]> = hits.chunk_by(|a, b| a == b).collect();
        candidates.sort_by_key(|same| std::cmp::Reverse(same.len()));
        let equal = holders.get(&pairs.whole()).map(|it| it[0]);
        let candidates = candidates
            .iter()
            .take(CANDIDATES)
            .map(|same| same[0])
            .chain(equal);
        let scored = candidates.map(|other| {
            (
                pairs.similarity(&Pairs::of(columns, other)),
                std::cmp::Reverse(other),
            )
        });
        scored
            .max()
            .filter(|best| best.0 >= least)
            .map(|best| (row, best.1.0))
    };
    rows.iter()
        .collect::<Vec<_>>()
        .into_par_iter()
        .filter_map(representative)
        .collect()
}
