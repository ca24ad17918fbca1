//! Text as lower-case words, so that quoting, spacing, accents and punctuation hide no match.

use std::ops::{Range, RangeInclusive};

use unicode_normalization::char::decompose_canonical;

/// What joins the parts of an address or an id.
const JOINERS: &str = "-_.+/@?&#%~:=";
/// Before one of these lies more of the same name, and not a label such as `mailto:`.
const NAME_JOINERS: &str = "-_.+";
/// From here on, scripts write no spaces, so each character counts as a word.
const IDEOGRAPHS: char = '\u{2e80}';
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36f}';

/// What lay between a word and the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    InName,
    InAddress,
    Break,
}

#[derive(Default)]
pub(super) struct Words {
    /// The words, with one space between them.
    pub text: Vec<u8>,
    pub starts: Vec<usize>,
    gaps: Vec<Gap>,
}

impl Words {
    pub fn read(&mut self, text: &str) {
        self.text.clear();
        self.starts.clear();
        self.gaps.clear();
        let mut gap = Gap::Break;
        let mut rest = text;
        loop {
            let plain = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
            if plain > 0 {
                self.resume(&mut gap);
                let word = rest.as_bytes()[..plain].iter();
                self.text.extend(word.map(u8::to_ascii_lowercase));
            }
            let mut characters = rest[plain..].chars();
            let Some(character) = characters.next() else {
                return;
            };
            rest = characters.as_str();
            if ACCENTS.contains(&character) {
                continue;
            }
            if !character.is_alphanumeric() {
                gap = gap.max(Gap::of(character));
                continue;
            }
            let alone = if character >= IDEOGRAPHS {
                Gap::Break
            } else {
                Gap::None
            };
            gap = gap.max(alone);
            self.resume(&mut gap);
            decompose_canonical(character, |part| {
                for lower in part.to_lowercase().filter(|it| !ACCENTS.contains(it)) {
                    self.text.extend(lower.encode_utf8(&mut [0; 4]).bytes());
                }
            });
            gap = alone;
        }
    }

    #[inline]
    fn resume(&mut self, gap: &mut Gap) {
        if *gap != Gap::None {
            if !self.text.is_empty() {
                self.text.push(b' ');
            }
            self.starts.push(self.text.len());
            self.gaps.push(std::mem::replace(gap, Gap::None));
        }
    }

    pub fn ends_a_word(&self, end: usize) -> bool {
        end == self.text.len() || self.text.get(end) == Some(&b' ')
    }

    /// Whether these words are only a part of an address, as a site is of the URL of its page.
    pub fn is_part_of_an_address(&self, range: &Range<usize>) -> bool {
        let word_at = |offset| self.starts.partition_point(|&start| start < offset);
        let (first, after) = (word_at(range.start), word_at(range.end));
        let goes_on = self.gaps.get(after).is_some_and(|gap| *gap != Gap::Break);
        !self.gaps[first + 1..after].contains(&Gap::Break)
            && (goes_on || self.gaps[first] == Gap::InName)
    }
}

impl Gap {
    #[inline]
    fn of(character: char) -> Self {
        if character == ' ' || !JOINERS.contains(character) {
            Self::Break
        } else if NAME_JOINERS.contains(character) {
            Self::InName
        } else {
            Self::InAddress
        }
    }
}
