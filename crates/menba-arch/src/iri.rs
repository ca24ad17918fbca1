//! Users' text as parts of IRIs.

use std::borrow::Cow;

use menba_model::{Code, Digest, Error, Result};
use oxrdf::NamedNodeRef;
use percent_encoding::percent_encode_byte;

/// One path segment. The escape is reversible, so different texts give different segments.
pub(crate) fn segment(text: &str) -> Cow<'_, str> {
    if matches!(text, "." | "..") {
        return "%2E".repeat(text.len()).into();
    }
    let is_legal = |c: char| c.is_alphanumeric() || "-._~!$&'()*+,;=:@".contains(c);
    if text.chars().all(is_legal) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_legal(character) {
            escaped.push(character);
        } else {
            let mut buffer = [0; 4];
            let bytes = character.encode_utf8(&mut buffer).bytes();
            escaped.extend(bytes.map(percent_encode_byte));
        }
    }
    escaped.into()
}

/// Lower case, with each run of other characters than letters and digits as one `separator`.
pub(crate) fn slug(text: &str, separator: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    // The lower case of a dotted capital I ends in a combining mark.
    let mut slug = words.join(separator).to_lowercase();
    slug.retain(|c| c.is_alphanumeric() || separator.contains(c));
    slug
}

/// The first `digits` hexadecimal digits of the SHA-256 of `text`.
pub(crate) fn digest(text: &str, digits: usize) -> String {
    let mut hex = Digest::of(text.as_bytes()).to_string();
    hex.truncate(digits);
    hex
}

pub(crate) fn capitalized(word: &str) -> String {
    let mut characters = word.chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).collect()
}

/// `business process` and `business_process` as `BusinessProcess`.
pub(crate) fn camel_case(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.map(capitalized).collect()
}

pub(crate) fn is_absolute(text: &str) -> bool {
    NamedNodeRef::new(text).is_ok()
}

pub(crate) fn checked(text: &str, what: &str) -> Result<String> {
    match NamedNodeRef::new(text) {
        Ok(_) => Ok(text.to_owned()),
        Err(cause) => Err(Error::input(
            Code::BadIri,
            format!("{what} {text:?} is no absolute IRI: {cause}"),
        )
        .with_hint("write it like https://example.org/kg/, with no spaces")),
    }
}
