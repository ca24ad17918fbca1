//! Recognizes very many values in any text, by the hashes of their words.
//!
//! Case, punctuation and backslash escapes do not count, and a value matches only whole words. A
//! long value is cut into stretches, so that an excerpt of it is recognized too.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

/// A stretch of a long value ends with the word that brings it to this many bytes.
const STRETCH: usize = 40;
/// A shorter value occurs by chance in any data.
const SHORTEST_VALUE: usize = 6;
/// A shorter number may well be computed anew for another record.
const SHORTEST_TELLING_NUMBER: usize = 10;
/// Past this many phrases, a long value adds only its first stretch.
const MOST_STRETCHES: usize = 3_000_000;
const STARTS: usize = 1 << 20;

/// How surely a phrase comes from the record that it was taken from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    /// A short number.
    Slight,
    Telling,
    /// A key that is not short.
    Key,
    /// A stretch of a long text.
    Passage,
}

pub(super) type Phrase = u64;

pub(super) struct Phrases {
    weights: HashMap<Phrase, Weight>,
    /// By the hash of a first word: a bit for each number of words that a phrase with it has.
    lengths: Vec<u32>,
}

/// A text as its words, in lower case, each followed by a space.
#[derive(Default)]
pub(super) struct Words {
    text: String,
    /// Where each word starts, and where the text ends.
    bounds: Vec<usize>,
}

impl Words {
    pub fn read(&mut self, text: &str) -> &Self {
        self.text.clear();
        self.bounds.clear();
        self.bounds.push(0);
        let mut rest = text.chars();
        while let Some(mut character) = rest.next() {
            if character == '\\' {
                character = unescape(&mut rest);
            }
            if character.is_ascii_alphanumeric() {
                self.text.push(character.to_ascii_lowercase());
            } else if character.is_ascii() || !character.is_alphanumeric() {
                self.end_word();
            } else if character < '\u{2e80}' {
                self.text.extend(character.to_lowercase());
            } else {
                // These scripts put no space between words.
                self.end_word();
                self.text.push(character);
                self.end_word();
            }
        }
        self.end_word();
        self
    }

    fn end_word(&mut self) {
        if self.bounds.last() != Some(&self.text.len()) {
            self.text.push(' ');
            self.bounds.push(self.text.len());
        }
    }

    fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn span(&self, first: usize, count: usize) -> &str {
        &self.text[self.bounds[first]..self.bounds[first + count]]
    }

    fn hash(&self, first: usize, count: usize) -> u64 {
        xxh3_64(self.span(first, count).as_bytes())
    }
}

/// What follows a backslash, as JSON reads it. Anything but a letter comes out as a space.
fn unescape(rest: &mut std::str::Chars<'_>) -> char {
    let text = rest.as_str();
    let code = text.strip_prefix('u').and_then(|digits| digits.get(..4));
    if let Some(code) = code.and_then(|digits| u32::from_str_radix(digits, 16).ok()) {
        *rest = text[5..].chars();
        return char::from_u32(code).unwrap_or(' ');
    }
    if text.starts_with(['n', 'r', 't', '\\']) {
        rest.next();
    }
    ' '
}

impl Phrases {
    pub fn new() -> Self {
        Self {
            weights: HashMap::new(),
            lengths: vec![0; STARTS],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.weights.is_empty()
    }

    pub fn has_passages(&self) -> bool {
        self.weights
            .values()
            .any(|weight| *weight == Weight::Passage)
    }

    pub fn insert(&mut self, words: &Words, is_key: bool) {
        let mut first = 0;
        for last in 0..words.count() {
            if words.span(first, last + 1 - first).len() >= STRETCH {
                self.add(words, first, last + 1 - first, Weight::Passage);
                first = last + 1;
                if self.weights.len() > MOST_STRETCHES {
                    return;
                }
            }
        }
        let letters = words.text.chars().filter(|it| *it != ' ');
        let (length, is_number) = (
            letters.clone().count(),
            letters.clone().all(char::is_numeric),
        );
        let weight = match (is_key, is_number) {
            _ if first > 0 => return,
            (_, true) if length >= SHORTEST_TELLING_NUMBER => Weight::Telling,
            (true, true) if length >= 4 => Weight::Slight,
            (false, true) if length >= SHORTEST_VALUE => Weight::Slight,
            (true, false) if length >= SHORTEST_VALUE => Weight::Key,
            (true, false) if length >= 2 => Weight::Telling,
            (false, false) if length >= SHORTEST_VALUE => Weight::Telling,
            _ => return,
        };
        self.add(words, 0, words.count(), weight);
    }

    fn add(&mut self, words: &Words, first: usize, count: usize, weight: Weight) {
        self.lengths[words.hash(first, 1) as usize % STARTS] |= 1 << count;
        let known = self.weights.entry(words.hash(first, count));
        let known = known.or_insert(weight);
        *known = weight.max(*known);
    }

    pub fn remove(&mut self, phrase: Phrase) {
        self.weights.remove(&phrase);
    }

    pub fn search(&self, words: &Words, found: &mut impl FnMut(Phrase, Weight)) {
        for first in 0..words.count() {
            let mut counts = self.lengths[words.hash(first, 1) as usize % STARTS];
            while counts != 0 {
                let count = counts.trailing_zeros() as usize;
                counts &= counts - 1;
                if first + count > words.count() {
                    break;
                }
                let phrase = words.hash(first, count);
                if let Some(weight) = self.weights.get(&phrase) {
                    found(phrase, *weight);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight_of(value: &str, is_key: bool, text: &str) -> Option<Weight> {
        let (mut phrases, mut words, mut most) = (Phrases::new(), Words::default(), None);
        phrases.insert(words.read(value), is_key);
        phrases.search(words.read(text), &mut |_, weight| {
            most = most.max(Some(weight))
        });
        most
    }

    #[test]
    fn a_value_is_found_however_it_is_spelt_but_not_inside_a_word() {
        for text in [
            r#"{"a":"x\nAy\u015fe \"K\" Demir"}"#,
            "\"AYŞE \"\"K\"\" DEMIR\",7",
        ] {
            assert_eq!(
                weight_of("Ayşe \"K\" Demir", false, text),
                Some(Weight::Telling)
            );
        }
        assert_eq!(weight_of("user12", false, "user123 xuser12"), None);
        assert!(weight_of("東京都港区芝公園", false, "住所は東京都港区芝公園です").is_some());
    }

    #[test]
    fn short_texts_count_only_as_keys_and_short_numbers_for_little() {
        assert_eq!(weight_of("S5", false, "row `S5`"), None);
        assert_eq!(weight_of("S5", true, "row `S5`"), Some(Weight::Telling));
        assert_eq!(weight_of("7", true, "line 7"), None);
        assert_eq!(weight_of("123456", false, "123456"), Some(Weight::Slight));
    }

    #[test]
    fn an_excerpt_of_a_long_text_is_found() {
        let text: String = (0..200).map(|number| format!("w{number} ")).collect();
        assert!(weight_of(&text, false, &text[400..500]).is_some());
        assert!(weight_of(&"a b ".repeat(50), false, &"a b ".repeat(11)).is_some());
        assert_eq!(weight_of(&text, false, "w1 w2 w3"), None);
    }
}
