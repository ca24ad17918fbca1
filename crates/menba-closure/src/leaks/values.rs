//! Searches text for any of very many private values.
//!
//! An automaton over a million values would take gigabytes. Here each position of the text costs
//! one probe of a bit filter over the values' first bytes. After a hit the window doubles while the
//! filter knows it as a prefix, and each length on the way is looked up exactly. Values that share
//! a prefix, as ids and addresses do, therefore cost no more than others.

use std::sync::Arc;

use hashbrown::HashTable;
use menba_model::{Digest, Hasher};
use xxhash_rust::xxh3::xxh3_64;

/// Shorter values occur by chance in any data, so they are counted and not searched for.
pub(super) const SHORTEST: usize = 6;

/// The number of a distinct value.
pub(super) type ValueId = usize;

#[derive(Default)]
pub(super) struct Values {
    bytes: Vec<u8>,
    /// Where each value ends in `bytes`.
    ends: Vec<usize>,
    table: HashTable<ValueId>,
}

fn value_in<'a>(bytes: &'a [u8], ends: &[usize], id: ValueId) -> &'a [u8] {
    &bytes[id.checked_sub(1).map_or(0, |before| ends[before])..ends[id]]
}

impl Values {
    /// Adds a value of at least [`SHORTEST`] bytes, and says whether it is new.
    pub fn insert(&mut self, value: &[u8]) -> bool {
        if self.id_of(value).is_some() {
            return false;
        }
        self.bytes.extend_from_slice(value);
        self.ends.push(self.bytes.len());
        let rehash = |&id: &ValueId| xxh3_64(value_in(&self.bytes, &self.ends, id));
        self.table
            .insert_unique(xxh3_64(value), self.ends.len() - 1, rehash);
        true
    }

    fn id_of(&self, text: &[u8]) -> Option<ValueId> {
        let is_it = |&id: &ValueId| value_in(&self.bytes, &self.ends, id) == text;
        self.table.find(xxh3_64(text), is_it).copied()
    }

    pub fn digest(&self) -> Digest {
        let mut hasher = Hasher::new();
        for value in self.iter() {
            hasher.update(&(value.len() as u64).to_le_bytes());
            hasher.update(value);
        }
        hasher.finish()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.ends.len()).map(|id| value_in(&self.bytes, &self.ends, id))
    }
}

pub(super) struct Searcher {
    values: Arc<Values>,
    /// The values' distinct lengths, ascending.
    lengths: Vec<usize>,
    /// The bytes that occur in some value.
    alphabet: [bool; 256],
    /// The length of a head: as much of every value as fits in a word.
    head: usize,
    heads: Filter,
    /// Each value's prefixes of two, four, eight... times the length of a head.
    prefixes: Filter,
}

impl Searcher {
    pub fn new(values: Arc<Values>) -> Self {
        let mut lengths: Vec<usize> = values.iter().map(<[u8]>::len).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let head = lengths.first().map_or(8, |&shortest| shortest.min(8));
        let mut alphabet = [false; 256];
        for &byte in &values.bytes {
            alphabet[usize::from(byte)] = true;
        }
        let mut heads = Filter::for_count(values.ends.len());
        let mut prefixes = Filter::for_count(values.ends.len());
        for value in values.iter() {
            let word = value[..head]
                .iter()
                .fold(0, |word, &byte| shift(word, byte));
            heads.insert(hash_of_head(word, head));
            let mut window = 2 * head;
            while let Some(prefix) = value.get(..window) {
                prefixes.insert(xxh3_64(prefix));
                window *= 2;
            }
        }
        Self {
            values,
            lengths,
            alphabet,
            head,
            heads,
            prefixes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.lengths.is_empty()
    }

    pub fn values(&self) -> &Values {
        &self.values
    }

    pub fn shortest(&self) -> usize {
        self.lengths.first().copied().unwrap_or(SHORTEST)
    }

    pub fn longest(&self) -> usize {
        self.lengths.last().copied().unwrap_or(SHORTEST)
    }

    /// The value that is exactly this text.
    pub fn exactly(&self, text: &[u8]) -> Option<ValueId> {
        self.values.id_of(text)
    }

    /// Reports every occurrence of every value in `text`.
    pub fn search(&self, text: &[u8], found: &mut impl FnMut(ValueId)) {
        let (mut word, mut run) = (0, 0);
        for (position, &byte) in text.iter().enumerate() {
            word = shift(word, byte);
            run = (run + 1) * usize::from(self.alphabet[usize::from(byte)]);
            if run >= self.head && self.heads.may_contain(hash_of_head(word, self.head)) {
                self.starts_of(&text[position + 1 - self.head..], found);
            }
        }
    }

    pub fn finds_any(&self, text: &str) -> bool {
        let mut any = false;
        self.search(text.as_bytes(), &mut |_| any = true);
        any
    }

    fn starts_of(&self, text: &[u8], found: &mut impl FnMut(ValueId)) {
        let mut window = 2 * self.head;
        for &length in self.lengths.iter().take_while(|&&it| it <= text.len()) {
            while window <= length {
                if !self.prefixes.may_contain(xxh3_64(&text[..window])) {
                    return;
                }
                window *= 2;
            }
            if let Some(id) = self.values.id_of(&text[..length]) {
                found(id);
            }
        }
    }
}

fn shift(word: u64, byte: u8) -> u64 {
    word << 8 | u64::from(byte)
}

/// Hashes the last `length` bytes of `word`. The high bits are the well mixed ones.
fn hash_of_head(word: u64, length: usize) -> u64 {
    let head = word << (64 - 8 * length);
    (head ^ head >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// A set of hashes that may answer yes for a stranger, but never no for a member.
pub(super) struct Filter {
    words: Vec<u64>,
    shift: u32,
}

impl Filter {
    pub fn for_count(count: usize) -> Self {
        let bits = (count * 16).next_power_of_two().max(1 << 16);
        Self {
            words: vec![0; bits / 64],
            shift: 64 - bits.trailing_zeros(),
        }
    }

    pub fn insert(&mut self, hash: u64) {
        let bit = (hash >> self.shift) as usize;
        self.words[bit / 64] |= 1 << (bit % 64);
    }

    pub fn may_contain(&self, hash: u64) -> bool {
        let bit = (hash >> self.shift) as usize;
        self.words[bit / 64] & 1 << (bit % 64) != 0
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::rngs::StdRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    fn searcher(values: &[Vec<u8>]) -> Searcher {
        let mut set = Values::default();
        for value in values {
            assert!(set.insert(value));
            assert!(!set.insert(value));
        }
        Searcher::new(set.into())
    }

    #[test]
    fn it_finds_what_a_naive_search_finds() {
        let mut random = StdRng::seed_from_u64(7);
        for shortest in SHORTEST..SHORTEST + 40 {
            let text: Vec<u8> = (0..600).map(|_| random.random_range(0..3)).collect();
            let piece = |_| {
                let start = random.random_range(0..500);
                let mut piece = text[start..][..shortest + random.random_range(0..50)].to_vec();
                *piece.last_mut().unwrap() = random.random_range(0..3);
                piece
            };
            let values = Vec::from_iter((0..60).map(piece).collect::<BTreeSet<_>>());
            let occurs = |value: &Vec<u8>| text.windows(value.len()).any(|it| it == value);
            let expected: BTreeSet<_> = (0..values.len()).filter(|&i| occurs(&values[i])).collect();
            assert!(!expected.is_empty() && expected.len() < values.len());

            let mut found = BTreeSet::new();
            searcher(&values).search(&text, &mut |id| _ = found.insert(id));
            assert_eq!(found, expected);
        }
    }
}
