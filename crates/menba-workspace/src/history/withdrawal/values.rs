//! The distinctive values of withdrawn records, and the search for them by fingerprint alone.
//!
//! At the start of each word, a weak hash of the next few bytes says whether some value could begin
//! there, and how long it would be. Only then is the keyed fingerprint computed.

use menba_closure::BarredValues;
use menba_model::{AssertionId, Digest};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::print::{Printer, Role};
use super::words::Words;

/// Shorter values turn up in other records by chance.
pub(super) const SHORTEST: usize = 10;
const SHORTEST_LONE_WORD: usize = 12;
const FEWEST_DIGITS: usize = 9;
/// A value's head is the longest of these that fits in it.
const HEADS: [usize; 4] = [SHORTEST, 16, 32, 80];
const HEAD_BITS: u32 = 24;

/// Of a value as [`Words`]. The weak hashes are short, so that they tell little.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ValuePrint {
    head: u32,
    pub length: u32,
    check: u16,
    print: [u8; 8],
}

fn seed_of(salt: Digest) -> u64 {
    u64::from_le_bytes(*salt.as_bytes().first_chunk().expect("a salt has 32 bytes"))
}

fn head_hash(head: &[u8], seed: u64) -> u32 {
    (xxh3_64_with_seed(head, seed) >> (64 - HEAD_BITS)) as u32
}

fn check_hash(text: &[u8], seed: u64) -> u16 {
    xxh3_64_with_seed(text, seed) as u16
}

fn head_length(length: usize) -> usize {
    HEADS
        .into_iter()
        .rfind(|head| *head <= length)
        .unwrap_or(SHORTEST)
}

fn keyed(printer: &mut Printer, text: &[u8]) -> [u8; 8] {
    let print = printer.of(Role::Value, [text]).0;
    *print.first_chunk().expect("a print has 16 bytes")
}

impl ValuePrint {
    pub const SIZE: usize = 17;

    /// `None` if any record might have such a value: a short text, a number or a time.
    pub(super) fn of(
        value: &str,
        salt: Digest,
        printer: &mut Printer,
        words: &mut Words,
    ) -> Option<Self> {
        if value.len() < SHORTEST || is_number_or_time(value.trim()) {
            return None;
        }
        words.read(value);
        let (text, seed) = (&words.text[..], seed_of(salt));
        let is_lone_word = words.starts.len() == 1 && !text.iter().any(u8::is_ascii_digit);
        let shortest = if is_lone_word {
            SHORTEST_LONE_WORD
        } else {
            SHORTEST
        };
        let continues_a_character = |byte: &&u8| **byte & 0xc0 == 0x80;
        let characters = text.len() - text.iter().filter(continues_a_character).count();
        (characters >= shortest).then(|| Self {
            head: head_hash(&text[..head_length(text.len())], seed),
            length: text.len() as u32,
            check: check_hash(text, seed),
            print: keyed(printer, text),
        })
    }

    pub fn to_bytes(self) -> [u8; Self::SIZE] {
        let mut bytes = [0; Self::SIZE];
        bytes[..3].copy_from_slice(&self.head.to_be_bytes()[1..]);
        bytes[3..7].copy_from_slice(&self.length.to_be_bytes());
        bytes[7..9].copy_from_slice(&self.check.to_be_bytes());
        bytes[9..].copy_from_slice(&self.print);
        bytes
    }

    pub fn from_bytes(bytes: [u8; Self::SIZE]) -> Self {
        let [h0, h1, h2, l0, l1, l2, l3, c0, c1, print @ ..] = bytes;
        Self {
            head: u32::from_be_bytes([0, h0, h1, h2]),
            length: u32::from_be_bytes([l0, l1, l2, l3]),
            check: u16::from_be_bytes([c0, c1]),
            print,
        }
    }
}

/// A telephone or an account number is neither: it has many digits, and is not written as one.
fn is_number_or_time(value: &str) -> bool {
    let bytes = value.as_bytes();
    if !bytes
        .iter()
        .all(|byte| byte.is_ascii_digit() || b" +-.,:/()TZeE".contains(byte))
    {
        return false;
    }
    let mut groups = value.split(|it: char| !it.is_ascii_digit()).map(str::len);
    let is_date = matches!(
        [groups.next(), groups.next(), groups.next()],
        [Some(4), Some(1 | 2), Some(1 | 2)] | [Some(1 | 2), Some(1 | 2), Some(4)]
    );
    is_date
        || value.contains(':')
        || bytes.iter().filter(|byte| byte.is_ascii_digit()).count() < FEWEST_DIGITS
        || !value.starts_with('+') && value.replace(',', "").parse::<f64>().is_ok()
}

/// Finds the values that were printed with one salt.
pub(super) struct Searcher {
    printer: Printer,
    seed: u64,
    /// Sorted.
    values: Vec<ValuePrint>,
    heads: Vec<usize>,
    /// For each range of head hashes, where its values start.
    buckets: Vec<u32>,
    /// A bit for each of eight times as many ranges, set if it has a value.
    filter: Vec<u8>,
    shift: u32,
}

impl Searcher {
    pub fn new(salt: Digest, values: Vec<ValuePrint>) -> Self {
        let bits = (values.len() * 4)
            .next_power_of_two()
            .ilog2()
            .clamp(10, HEAD_BITS - 3);
        let shift = HEAD_BITS - 3 - bits;
        let (mut filter, mut buckets) = (vec![0; 1 << bits], vec![0; (1 << bits) + 1]);
        let mut heads = Vec::new();
        for value in &values {
            let bit = (value.head >> shift) as usize;
            filter[bit / 8] |= 1 << (bit % 8);
            buckets[bit / 8 + 1] += 1;
            let head = head_length(value.length as usize);
            if !heads.contains(&head) {
                heads.push(head);
            }
        }
        for bucket in 1..buckets.len() {
            buckets[bucket] += buckets[bucket - 1];
        }
        heads.sort_unstable();
        Self {
            printer: Printer::new(salt),
            seed: seed_of(salt),
            values,
            heads,
            buckets,
            filter,
            shift,
        }
    }

    /// Reports each value that stands in the text, by its place among the values.
    pub fn search(&self, words: &Words, found: &mut impl FnMut(usize)) {
        for &start in &words.starts {
            let rest = &words.text[start..];
            for head in self.heads.iter().map_while(|&head| rest.get(..head)) {
                let hash = head_hash(head, self.seed);
                let bit = (hash >> self.shift) as usize;
                if self.filter[bit / 8] & 1 << (bit % 8) != 0 {
                    self.confirm(words, start, hash, bit / 8, found);
                }
            }
        }
    }

    fn confirm(
        &self,
        words: &Words,
        start: usize,
        head: u32,
        bucket: usize,
        found: &mut impl FnMut(usize),
    ) {
        let end = self.buckets[bucket + 1] as usize;
        let first_from = |from: usize, lowest: (u32, u32, u16)| {
            from + self.values[from..end]
                .partition_point(|it| (it.head, it.length, it.check) < lowest)
        };
        let mut next = first_from(self.buckets[bucket] as usize, (head, 0, 0));
        while let Some(&ValuePrint { length, .. }) =
            self.values[next..end].first().filter(|it| it.head == head)
        {
            let range = start..start + length as usize;
            let Some(text) = words.text.get(range.clone()) else {
                return;
            };
            if words.ends_a_word(range.end) {
                let weak = (head, length, check_hash(text, self.seed));
                let alike = (first_from(next, weak)..end).take_while(|&place| {
                    let value = &self.values[place];
                    (value.head, value.length, value.check) == weak
                });
                let mut print = None;
                for place in alike.filter(|_| !words.is_part_of_an_address(&range)) {
                    let print = print.get_or_insert_with(|| keyed(&mut self.printer.clone(), text));
                    if self.values[place].print == *print {
                        found(place);
                    }
                }
            }
            next = first_from(next, (head, length + 1, 0));
        }
    }
}

/// The distinctive values of the withdrawals that stand.
pub struct WithdrawnValues {
    /// For each salt, with the withdrawal of each value.
    searchers: Vec<(Searcher, Vec<AssertionId>)>,
}

impl WithdrawnValues {
    pub(crate) fn new(mut all: Vec<(Digest, ValuePrint, AssertionId)>) -> Self {
        all.sort_unstable();
        let searchers = all.chunk_by(|a, b| a.0 == b.0).map(|same| {
            let (values, owners) = same.iter().map(|it| (it.1, it.2)).unzip();
            (Searcher::new(same[0].0, values), owners)
        });
        Self {
            searchers: searchers.collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.searchers.is_empty()
    }

    pub fn finds_any(&self, text: &str) -> bool {
        let mut any = false;
        self.search(text, &mut |_, _| any = true);
        any
    }
}

impl BarredValues for WithdrawnValues {
    /// With room for punctuation and escapes.
    fn span(&self) -> usize {
        let values = self.searchers.iter().flat_map(|it| &it.0.values);
        3 * values.map(|it| it.length as usize).max().unwrap_or(0)
    }

    fn search(&self, text: &str, found: &mut dyn FnMut(AssertionId, usize)) {
        if text.len() < SHORTEST {
            return;
        }
        WORDS.with_borrow_mut(|words| {
            words.read(text);
            for (searcher, owners) in &self.searchers {
                searcher.search(words, &mut |value| found(owners[value], value));
            }
        });
    }
}

thread_local! {
    static WORDS: std::cell::RefCell<Words> = Default::default();
}

#[cfg(test)]
mod tests {
    use super::*;

    fn print(value: &str) -> Option<ValuePrint> {
        let salt = Digest::of(b"salt");
        ValuePrint::of(value, salt, &mut Printer::new(salt), &mut Words::default())
    }

    fn finds(value: &str, text: &str) -> bool {
        let print = print(value).unwrap();
        assert_eq!(ValuePrint::from_bytes(print.to_bytes()), print);
        WithdrawnValues::new(vec![(Digest::of(b"salt"), print, AssertionId::fresh())])
            .finds_any(text)
    }

    #[test]
    fn only_a_value_that_other_records_are_unlikely_to_have_is_printed() {
        for value in [
            "Ayşe Yılmaz",
            "ann@example.org",
            "+44 7700 900123",
            "123-45-6789",
            "个人信息保护法",
        ] {
            assert!(print(value).is_some(), "{value}");
        }
        for value in [
            "Netherlands",
            "Иркутск",
            "2024-02-29",
            "29/02/2024 10:00",
            "2024-02-29T13:04:05Z",
            "1700000000",
            "-12.3456789012",
            "1,234,567,890.50",
            "- - - - - - - -",
        ] {
            assert!(print(value).is_none(), "{value}");
        }
    }

    #[test]
    fn a_value_is_found_in_any_case_and_punctuation_but_only_as_whole_words() {
        let value = "She said: \"It's Über late\"";
        assert!(finds(value, "7,\"SHE SAID \"\"it’s über\n late\"\"\",x"));
        assert!(
            finds(value, "she said it's u\u{308}ber late")
                && finds(value, "she said it s uber late")
        );
        assert!(!finds(value, "she said it's über later"));
        assert!(!finds(value, "ashe said it's über late"));
        assert!(finds("个人信息保护法", "关于个人信息保护法的说明"));
        let long = "word ".repeat(40) + "end";
        assert!(finds(&long, &format!("word word {long}.")));
        assert!(!finds(&long, &long.replace("end", "and")));
    }

    #[test]
    fn an_address_is_not_found_in_a_longer_one() {
        assert!(finds("https://example.org/a", "see https://example.org/a."));
        assert!(!finds("https://example.org/a", "https://example.org/a/b"));
        assert!(finds("ann@example.org", "mailto:ann@example.org"));
        assert!(!finds("ann@example.org", "mary.ann@example.org"));
    }
}
