//! Tests for a `where`, and the ways to word one.

use menba_pipeline::{Filter, Test};
use menba_records::{Decimal, RecordSet, Row};

use super::mentions::Mentions;
use super::table::{ByHash, Field, Table, is_date, number};

/// A list of more values is no longer a reason.
pub(super) const MOST_VALUES: usize = 12;

/// A test of one field. The records that pass it are excluded.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Condition {
    pub field: usize,
    pub test: Test,
}

impl Condition {
    pub fn takes(&self, table: &Table, rows: &RecordSet) -> RecordSet {
        let filter = Filter::new(&self.test).expect("only a pattern can be malformed");
        let field = &table.fields[self.field];
        rows.iter()
            .filter(|&row| filter.passes(field.value(row)))
            .collect()
    }

    /// From 0 to 3. A number in the code says less than a word does.
    pub fn mentioned(&self, table: &Table, code: &Mentions<'_>) -> u8 {
        fn of_test(test: &Test, code: &Mentions<'_>) -> u8 {
            let of_value =
                |it: &String| u8::from(code.has(it)) << u8::from(Decimal::parse(it).is_none());
            match test {
                Test::OneOf(values) => values.iter().map(of_value).min().unwrap_or(0),
                Test::Not(test) => of_test(test, code),
                Test::Lt(bound) | Test::Gt(bound) => of_value(bound),
                Test::Empty(_) | Test::Regex(_) => 0,
            }
        }
        u8::from(code.has(&table.fields[self.field].name)) + of_test(&self.test, code)
    }
}

/// The distinct values of these rows in the order met, unless there are more than `most`.
pub(super) fn distinct(
    field: &Field,
    rows: impl Iterator<Item = Row>,
    most: usize,
) -> Option<Vec<&str>> {
    let (hashes, mut seen, mut values) = (field.exact(), ByHash::default(), Vec::new());
    for row in rows {
        if seen.insert(hashes[row as usize], ()).is_none() {
            values.push(field.text(row));
            if values.len() > most {
                return None;
            }
        }
    }
    Some(values)
}

/// Passes these values.
pub(super) fn one_of(values: &[&str]) -> Option<Test> {
    let mut values: Vec<String> = values.iter().map(|it| (*it).to_owned()).collect();
    values.sort();
    let can_be_written = values
        .iter()
        .all(|it| it.len() <= 200 && !it.contains('\0'));
    match values.as_slice() {
        [only] if only.is_empty() => Some(Test::Empty(true)),
        _ => (can_be_written && (1..=MOST_VALUES).contains(&values.len()))
            .then_some(Test::OneOf(values)),
    }
}

/// Passes all but these values.
pub(super) fn none_of(values: &[&str]) -> Option<Test> {
    Some(match one_of(values)? {
        Test::Empty(_) => Test::Empty(false),
        test => Test::Not(Box::new(test)),
    })
}

/// Where a field is cut: the nearest values on each side.
pub(super) struct Cut<'a> {
    pub dropped: &'a str,
    pub kept: &'a str,
    /// Whether records with no number are dropped too, if there are any.
    pub drops_blanks: Option<bool>,
}

impl Cut<'_> {
    /// With a bound that the code states, or else the roundest one.
    pub fn test(&self, code: &Mentions<'_>) -> Option<Test> {
        let (dropped, kept) = (number(self.dropped), number(self.kept));
        let drops_low = dropped < kept;
        let (low, high) = (dropped.min(kept), dropped.max(kept));
        let of_dates = is_date(self.kept);
        let stated = code
            .literals
            .iter()
            .filter(|it| is_date(it) == of_dates)
            .cloned();
        let round = (-9..16).rev().filter(|_| !of_dates).map(|power: i32| {
            let unit = 10_f64.powi(power);
            let decimals = (-power).max(0) as usize;
            format!("{:.decimals$}", (high / unit).floor() * unit + 0.0)
        });
        let ends = [self.kept.to_owned(), self.dropped.to_owned()];
        stated.chain(round).chain(ends).find_map(|bound| {
            let at = number(&bound);
            let (below, above) = (Test::Lt(bound.clone()), Test::Gt(bound));
            let (beyond, within) = if drops_low {
                (below, above)
            } else {
                (above, below)
            };
            if !(low..=high).contains(&at) {
                None
            } else if at != dropped && self.drops_blanks != Some(true) {
                Some(beyond)
            } else {
                (at != kept && self.drops_blanks != Some(false))
                    .then(|| Test::Not(Box::new(within)))
            }
        })
    }
}

/// The tests that the code suggests: those for values of a field that it names.
pub(super) fn suggested(table: &Table, rows: &RecordSet, code: &Mentions<'_>) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for (at, field) in table.fields.iter().enumerate() {
        let values = distinct(field, rows.iter(), 300).unwrap_or_default();
        let is_word = |value: &&str| Decimal::parse(value).is_none() || code.has(&field.name);
        let named: Vec<&str> = values
            .iter()
            .copied()
            .filter(|it| is_word(it) && code.has(it))
            .collect();
        if named.len() < values.len() {
            let tests = [none_of(&named), one_of(&named)].into_iter().flatten();
            conditions.extend(tests.map(|test| Condition { field: at, test }));
        }
    }
    conditions.sort_by_key(|it| std::cmp::Reverse(it.mentioned(table, code)));
    conditions
}
