//! Numbers that only count records, such as the 17 of `doc-00017`.
//!
//! One is exempt from comparison only where it is the same function of a position in the recorded
//! run and in the rerun. A field that is merely unstable, such as a group's size, never is.

use std::ops::Range;

use menba_records::{RecordSet, Row};

use super::print::Seen;

/// How many numbers of a value are looked at.
const SLOTS: usize = 6;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Counter {
    pub field: String,
    /// Which of the value's runs of digits.
    slot: usize,
    /// The number less the position, which counts from 1.
    offset: i64,
    /// The input in which it is the cited record's position. Otherwise it is the record's own.
    pub input: Option<String>,
}

/// The rows of an input in the recorded run, and those of a rerun.
pub(super) struct Places {
    pub recorded: RecordSet,
    pub rerun: Vec<Row>,
}

impl Counter {
    /// Those that every one of these records, at these positions, bears out.
    pub fn all_in(positioned: &[(&Seen, u64)], input: Option<&String>) -> Vec<Self> {
        let Some((first, position)) = positioned.first() else {
            return Vec::new();
        };
        let mut counters = Vec::new();
        for (field, value) in &first.fields {
            for (slot, digits) in digit_runs(value).take(SLOTS).enumerate() {
                let number = value[digits].parse::<i64>().ok();
                counters.extend(number.map(|number| Self {
                    field: field.clone(),
                    slot,
                    offset: number - *position as i64,
                    input: input.cloned(),
                }));
            }
        }
        counters.retain(|counter| {
            let mut all = positioned.iter();
            all.all(|(seen, position)| counter.position_in(seen) == Some(*position))
        });
        counters
    }

    pub fn shares_digits_with(&self, other: &Self) -> bool {
        (&self.field, self.slot) == (&other.field, other.slot)
    }

    /// The position that the record's number stands for.
    pub fn position_in(&self, seen: &Seen) -> Option<u64> {
        let value = seen.value(&self.field);
        let number: i64 = value[digit_runs(value).nth(self.slot)?].parse().ok()?;
        u64::try_from(number.checked_sub(self.offset)?).ok()
    }

    /// What the number says whatever records the step was given. `places` is absent for the
    /// recorded run, and where an input was given whole.
    pub fn meaning_in(&self, seen: &Seen, places: Option<&Places>) -> Option<u64> {
        let position = self.position_in(seen)?;
        match (&self.input, places) {
            (None, _) => (position == u64::from(seen.row)).then_some(0),
            (Some(_), None) => Some(position),
            (Some(_), Some(places)) => {
                let row = places.rerun.get(position.checked_sub(1)? as usize)?;
                Some(places.recorded.rank(*row))
            }
        }
    }

    /// Writes the number's meaning in its place.
    pub fn replace_in(&self, seen: &mut Seen, places: Option<&Places>) {
        let Some(meaning) = self.meaning_in(seen, places) else {
            return;
        };
        let field = seen.fields.iter_mut().find(|it| it.0 == self.field);
        if let Some((_, value)) = field
            && let Some(digits) = { digit_runs(value).nth(self.slot) }
        {
            value.replace_range(digits, &meaning.to_string());
        }
    }
}

fn digit_runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|it: char| !it.is_ascii_digit());
    runs.filter(|run| !run.is_empty()).map(move |run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        start..start + run.len()
    })
}
