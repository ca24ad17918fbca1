//! Finds a value whose case, accents, spaces or punctuation differ.
//!
//! Letters alone meet by chance far more often than exact text: `Ann Lee` lies in `Joann Leeds`.
//! So a match starts and ends where words do, and the shorter it is, the less may differ.

use hashbrown::HashTable;

use super::fold::{self, BREAK, Folded, LINE, POINT, SPACED, TURN, WORD};
use super::hit::Hit;
use crate::leaks::values::{Filter, SHORTEST, Values};

const SHORTEST_NUMBER: usize = 7;
/// From this length on, a match may lie in binary data or inside a word like `userAliceJohnson`.
const DISTINCT: usize = 10;
/// From this length on, a match may run over the end of a line.
const WRAPPED: usize = 16;

#[derive(Clone, Copy)]
struct Entry {
    /// At 64 bits, no stranger shares it in any amount of text that can be searched.
    hash: u64,
    value: u32,
    /// Whether the value is one word of letters.
    is_word: bool,
}

pub(super) struct Respelled {
    entries: HashTable<Entry>,
    /// Each folded value, and its prefixes of one, two, four... times the shortest length.
    prefixes: Filter,
    /// How many values are numbers, by their count of digits.
    numbers: [u32; 20],
    /// In folded bytes.
    pub shortest: usize,
}

fn step(hash: u64, byte: u8) -> u64 {
    let hash = (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash ^ hash >> 32
}

fn is_number(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii_digit)
}

impl Respelled {
    pub fn new(values: &Values) -> Self {
        let mut respelled = Self {
            entries: HashTable::with_capacity(values.len()),
            prefixes: Filter::for_count(2 * values.len()),
            numbers: [0; 20],
            shortest: usize::MAX,
        };
        let mut folded = Folded::default();
        for (value, text) in values.iter().enumerate() {
            folded.fold(text);
            respelled.insert(value as u32, &folded);
        }
        respelled
    }

    fn insert(&mut self, value: u32, folded: &Folded) {
        let bytes = &folded.bytes;
        let is_number = is_number(bytes);
        if fold::length(bytes) < if is_number { SHORTEST_NUMBER } else { SHORTEST } {
            return;
        }
        let (mut hash, mut checkpoint) = (1, SHORTEST);
        for (position, &byte) in bytes.iter().enumerate() {
            hash = step(hash, byte);
            if position + 1 == checkpoint {
                self.prefixes.insert(hash);
                checkpoint *= 2;
            }
        }
        self.prefixes.insert(hash);
        self.shortest = self.shortest.min(bytes.len());
        if let Some(count) = self.numbers.get_mut(bytes.len()).filter(|_| is_number) {
            *count += 1;
        }
        let is_word = folded.marks[1..].iter().all(|mark| mark & WORD == 0)
            && !bytes.iter().any(u8::is_ascii_digit);
        let entry = Entry {
            hash,
            value,
            is_word,
        };
        self.entries
            .entry(hash, |it| it.hash == hash, |it| it.hash)
            .or_insert(entry);
    }

    pub fn search(&self, text: &[u8], folded: &mut Folded, found: &mut dyn FnMut(Hit)) {
        if text.len() < SHORTEST || self.entries.is_empty() {
            return;
        }
        folded.fold(text);
        let starts = folded.bytes.len().saturating_sub(self.shortest - 1);
        for start in (0..starts).filter(|&start| folded.marks[start] & (WORD | TURN) != 0) {
            self.search_from(folded, start, found);
        }
    }

    fn search_from(&self, folded: &Folded, start: usize, found: &mut dyn FnMut(Hit)) {
        let (mut hash, mut checkpoint, mut crossed) = (1, SHORTEST, 0);
        for (length, &byte) in (1..).zip(&folded.bytes[start..]) {
            hash = step(hash, byte);
            if length == checkpoint {
                if !self.prefixes.may_contain(hash) {
                    return;
                }
                checkpoint *= 2;
            }
            let next = *folded.marks.get(start + length).unwrap_or(&WORD);
            if next == 0 {
                continue;
            }
            if length >= self.shortest
                && self.prefixes.may_contain(hash)
                && let Some(entry) = self.entries.find(hash, |it| it.hash == hash)
                && let Some(hit) = self.judge(entry, folded, start..start + length, crossed)
            {
                found(hit);
            }
            if next & BREAK != 0 {
                return;
            }
            crossed |= next;
        }
    }

    /// `crossed` has the marks of all the gaps inside the match.
    fn judge(
        &self,
        entry: &Entry,
        folded: &Folded,
        range: std::ops::Range<usize>,
        crossed: u8,
    ) -> Option<Hit> {
        let (bytes, marks) = (&folded.bytes[range.clone()], &folded.marks[range.clone()]);
        let length = fold::length(bytes);
        let is_whole = marks[0] & folded.marks.get(range.end).unwrap_or(&WORD) & WORD != 0;
        let is_far = crossed & LINE != 0 && length < WRAPPED;
        // `Theresa` is not in `there's a`.
        let is_broken_word = entry.is_word && crossed & SPACED != 0;
        if is_far || length < DISTINCT && (!is_whole || !folded.is_text || is_broken_word) {
            return None;
        }
        let value = entry.value as usize;
        if !is_number(bytes) {
            return Some(Hit::certain(value));
        }
        let mut gaps = marks[1..].iter().filter(|mark| *mark & WORD != 0);
        let is_decimal = gaps.next().is_some_and(|gap| gap & POINT != 0) && gaps.next().is_none();
        let is_fraction = marks[0] & POINT != 0 && folded.bytes[range.start - 1].is_ascii_digit();
        let alike = f64::from(self.numbers.get(length).copied().unwrap_or(0));
        (!is_decimal && !is_fraction).then(|| Hit {
            value,
            chance: alike / 10_f64.powi(length as i32),
        })
    }
}
