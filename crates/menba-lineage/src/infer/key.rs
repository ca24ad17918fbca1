//! The fields that name a file's records.

use menba_records::Row;

use super::pair::words;
use super::table::{BLANK, Table};

/// A longer value is content, and no name.
const LONGEST: usize = 128;

pub(super) fn is_named_as_key(name: &str) -> bool {
    const WORDS: &[&str] = &[
        "id", "key", "code", "uuid", "guid", "iri", "sku", "isbn", "doi",
    ];
    words(name)
        .last()
        .is_some_and(|word| WORDS.contains(&word.as_str()))
}

/// `matched` are the fields on which its rules match.
///
/// That a field has no two equal values today is not enough: the next capture may have.
pub(super) fn of(table: &Table, matched: &[Vec<usize>], is_output: bool) -> Option<Vec<String>> {
    let is_short = |at: &usize| {
        let field = &table.fields[*at];
        field.array.is_none()
            && field.some_values(200).all(|value| value.len() <= LONGEST)
            && !field.exact()[1..].contains(&BLANK)
    };
    let fields = || 0..table.fields.len();
    let is_matched = |at: &usize| matched.iter().any(|fields| fields == &[*at]);
    let is_named = |at: &usize| is_named_as_key(&table.fields[*at].name);
    // A number that a step gives out names another record after the next run.
    let is_stable = |at: &usize| !is_output || is_matched(at) || !is_counter(table, *at);
    let mut named: Vec<usize> = fields().filter(is_named).filter(is_stable).collect();
    named.sort_by_key(|at| (!is_matched(at), words(&table.fields[*at].name).len()));
    let singles = named.iter().map(|&at| vec![at]);
    // A melt has a record for each of a few variables; a token, a number within its sentence.
    let is_variable = |at: &usize| {
        let values = super::condition::distinct(&table.fields[*at], 1..=table.records, 64);
        is_output && table.fields[*at].numbers().is_none() && values.is_some()
    };
    let melted = matched.iter().flat_map(|keys| {
        let variables = fields()
            .filter(|at| !keys.contains(at))
            .take(3)
            .filter(is_variable);
        variables
            .map(|at| [keys.as_slice(), &[at]].concat())
            .collect::<Vec<_>>()
    });
    let nested = std::iter::once_with(|| {
        let mut two: Vec<usize> = named.iter().copied().take(2).collect();
        two.sort_unstable();
        two
    });
    let mut candidates = singles
        .chain(matched.iter().cloned())
        .chain(melted)
        .chain(nested);
    let key = candidates.find(|fields| {
        (1..=4).contains(&fields.len())
            && fields.iter().all(is_short)
            && table.is_distinct(fields, 1..=table.records)
    })?;
    Some(
        key.iter()
            .map(|&at| table.fields[at].name.clone())
            .collect(),
    )
}

fn is_counter(table: &Table, at: usize) -> bool {
    let offset = |row: Row| {
        let digits: String = table.fields[at]
            .text(row)
            .chars()
            .filter(char::is_ascii_digit)
            .collect();
        digits
            .parse::<i64>()
            .ok()
            .map(|number| number - i64::from(row))
    };
    matches!(offset(1), Some(0 | -1))
        && (2..=table.records.min(1_000)).all(|row| offset(row) == offset(1))
}
