//! Text as a reader's search compares it: with no letter case and no accents.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

/// Appends `text` in the form in which it is compared.
pub fn fold_into(text: &str, folded: &mut Vec<u8>) {
    if text.is_ascii() {
        return folded.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
    }
    let letters = text.nfkd().filter(|it| !is_accent(*it)).default_case_fold();
    for letter in letters.map(without_stroke) {
        folded.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
    }
}

/// `text` in the form in which it is compared.
pub fn folded(text: &str) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len());
    fold_into(text, &mut folded);
    folded
}

/// Whether `text` holds what [`folded`] gave.
pub fn holds_folded(text: &str, sought: &[u8]) -> bool {
    memchr::memmem::find(&folded(text), sought).is_some()
}

/// Also the points of Hebrew, Arabic and Syriac. The vowel signs of Indic scripts and Thai, and the
/// voicing marks of kana, make other words, and have other classes.
fn is_accent(mark: char) -> bool {
    matches!(canonical_combining_class(mark), 1 | 10..=36 | 200..)
}

/// Unicode does not decompose these.
fn without_stroke(letter: char) -> char {
    match letter {
        'ı' => 'i',
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ħ' => 'h',
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_accents_go_and_letters_stay() {
        for (one, other) in [
            ("İSTANBUL", "ıstanbul"),
            ("Straße", "STRASSE"),
            ("Łódź", "lodz"),
            ("ΟΔΌΣ", "οδος"),
            ("حَلَب", "حلب"),
            ("e\u{301}", "É"),
        ] {
            assert_eq!(folded(one), folded(other), "{one}");
        }
        for (one, other) in [("कि", "क"), ("が", "か"), ("a b", "ab")] {
            assert_ne!(folded(one), folded(other), "{one}");
        }
    }
}
