//! Text with its case, accents, spaces and punctuation taken away, and a note of where they were.

use unicode_normalization::char::decompose_compatible;

/// A word starts here, so one may have ended.
pub(super) const WORD: u8 = 1;
/// Letters turn to digits or back here, or small letters to capitals.
pub(super) const TURN: u8 = 2;
/// What lies before this is more than the tab that parts two fields.
pub(super) const SPACED: u8 = 4;
/// A line ends before this.
pub(super) const LINE: u8 = 8;
/// Only a full stop lies before this.
pub(super) const POINT: u8 = 16;
/// What lies before this is not text.
pub(super) const BREAK: u8 = 32;

#[derive(Clone, Copy, Default, PartialEq)]
enum Class {
    #[default]
    Gap,
    Small,
    Capital,
    Digit,
}

#[derive(Default)]
pub(super) struct Folded {
    /// The letters and digits, as UTF-8.
    pub bytes: Vec<u8>,
    /// For each byte, what lay before it.
    pub marks: Vec<u8>,
    /// Whether all of the original was text.
    pub is_text: bool,
    last: Class,
    /// The marks of the next byte.
    gap: u8,
    /// How many more digits may belong to a country's or a trunk's prefix.
    prefix: u8,
}

impl Folded {
    pub fn fold(&mut self, text: &[u8]) {
        self.bytes.clear();
        self.marks.clear();
        self.bytes.reserve(text.len());
        self.marks.reserve(text.len());
        (self.is_text, self.last, self.gap, self.prefix) = (true, Class::Gap, WORD, 0);
        for chunk in text.utf8_chunks() {
            for character in chunk.valid().chars() {
                if character.is_ascii() {
                    self.ascii(character as u8);
                } else {
                    decompose_compatible(character, |part| self.decomposed(part));
                }
            }
            if !chunk.invalid().is_empty() {
                self.is_text = false;
                self.skip(BREAK);
            }
        }
    }

    #[inline]
    fn ascii(&mut self, byte: u8) {
        match byte {
            b'a'..=b'z' => self.keep(Class::Small, byte),
            b'A'..=b'Z' => self.keep(Class::Capital, byte.to_ascii_lowercase()),
            b'0'..=b'9' => {
                if byte == b'0' && self.last == Class::Gap {
                    self.prefix = self.prefix.max(1);
                }
                self.keep(Class::Digit, byte);
                if self.prefix > 0 {
                    self.prefix -= 1;
                    self.gap = TURN;
                }
            }
            // Wide encodings put zeros between ASCII letters.
            b'\t' | 0 => self.skip(0),
            b'\n' | b'\r' => self.skip(SPACED | LINE),
            b'.' if self.last != Class::Gap => self.skip(SPACED | POINT),
            b'+' => {
                self.skip(SPACED);
                self.prefix = 3;
            }
            1..=0x1f | 0x7f => self.skip(BREAK),
            _ => self.skip(SPACED),
        }
    }

    fn decomposed(&mut self, character: char) {
        match character {
            _ if character.is_ascii() => self.ascii(character as u8),
            // Accents, the soft hyphen, and what has no width.
            '\u{300}'..='\u{36f}' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{feff}' => {}
            _ if !character.is_alphanumeric() => self.skip(SPACED),
            _ => {
                let class = match character.is_uppercase() {
                    true => Class::Capital,
                    false => Class::Small,
                };
                // From Thai on, many scripts put no space between words.
                let is_word =
                    character >= '\u{e00}' && class == Class::Small && !character.is_lowercase();
                self.gap |= if is_word { WORD } else { 0 };
                // By way of the capital, `ı` meets `i`, `ς` meets `σ`, and `ß` meets `ss`.
                for small in character.to_uppercase().flat_map(char::to_lowercase) {
                    for byte in small.encode_utf8(&mut [0; 4]).bytes() {
                        self.keep(class, byte);
                    }
                }
                self.gap |= if is_word { WORD } else { 0 };
            }
        }
    }

    #[inline]
    fn keep(&mut self, class: Class, byte: u8) {
        let turns = class != self.last && (self.last, class) != (Class::Capital, Class::Small);
        self.bytes.push(byte);
        self.marks.push(self.gap | if turns { TURN } else { 0 });
        (self.last, self.gap) = (class, 0);
    }

    #[inline]
    fn skip(&mut self, mark: u8) {
        self.gap = self.gap & !POINT | WORD | mark;
        (self.last, self.prefix) = (Class::Gap, 0);
    }
}

/// How many characters these folded bytes are.
pub(super) fn length(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}
