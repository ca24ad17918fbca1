//! Floats that lie halfway between two shortest spellings.
//!
//! A field's text takes the even one, as Python and RFC 8785 do. A record's logical bytes take the
//! upper one, since recorded digests cover them.

use std::borrow::Cow;

use super::scalar::{Tie, write_float};
use crate::Format;

/// A typed value's text, then the same with its ties spelled in each other way.
///
/// Text that was read from logical bytes cannot tell a `float` from a `double`, so it stands for both.
pub fn tie_spellings(
    format: Format,
    value: Option<&str>,
) -> impl Iterator<Item = Option<Cow<'_, str>>> {
    let typed = value.filter(|_| has_ties(format));
    let others = typed.into_iter().flat_map(|text| {
        let respelled = [Tie::Even, Tie::Up]
            .into_iter()
            .map(move |to| respell(text, to, true));
        respelled.filter(|it| matches!(it, Cow::Owned(_))).map(Some)
    });
    std::iter::once(value.map(Cow::Borrowed)).chain(others)
}

pub(super) fn has_ties(format: Format) -> bool {
    matches!(format, Format::Sqlite | Format::Parquet | Format::Duckdb)
}

/// Respells the numbers of a JSON text.
pub(super) fn respell(json: &str, to: Tie, or_narrow: bool) -> Cow<'_, str> {
    let (mut text, bytes, mut at) = (Cow::Borrowed(json), json.as_bytes(), 0);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            while bytes.get(at).is_some_and(|it| *it != b'"') {
                at += 1 + usize::from(bytes[at] == b'\\');
            }
            at += 1;
        } else if byte.is_ascii_digit() {
            at += bytes[at..]
                .iter()
                .take_while(|it| b"0123456789.e+-".contains(it))
                .count();
            if let Some(other) = other_spelling(&json[start..at], to, or_narrow) {
                text.to_mut().replace_range(start..at, &other);
            }
        }
    }
    text
}

/// It is as long as the number.
fn other_spelling(number: &str, to: Tie, or_narrow: bool) -> Option<String> {
    fn of<F>(number: &str, to: Tie) -> Option<String>
    where
        F: std::str::FromStr + std::fmt::LowerExp + ryu::Float + Into<f64>,
    {
        let value: F = number.parse().ok()?;
        let [even, up] = [Tie::Even, Tie::Up].map(|tie| {
            let mut text = String::new();
            write_float(value, tie, &mut text);
            text
        });
        let (from, to) = if to == Tie::Even {
            (up, even)
        } else {
            (even, up)
        };
        (from == number && to != number).then_some(to)
    }
    // No tie has fewer digits than a `float` holds.
    if number.len() < 7 || !number.contains(['.', 'e']) {
        return None;
    }
    of::<f64>(number, to).or_else(|| of::<f32>(number, to).filter(|_| or_narrow))
}
