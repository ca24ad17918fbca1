//! Checks the duplicates that a step reports.

use std::collections::HashMap;

use menba_model::vocabulary::BlockingSet::IntakePartitionDuplicates;
use menba_model::{Digest, Result};
use menba_pipeline::NEAR_PERCENT;
use menba_records::{Dataset, RecordSet, Row};

use crate::facts::Facts;
use crate::links::Cited;
use crate::near::Pairs;
use crate::outcome::{Outcome, quoted};
use crate::report::ExclusionKind;

/// `pairs` are (duplicate, representative).
pub(crate) fn check(
    facts: &Facts<'_>,
    kind: &ExclusionKind,
    pairs: &[(Row, Row)],
    cited: &[Cited],
    outcome: &mut Outcome<'_>,
) -> Result<()> {
    let file = &facts.files[kind.input];
    let mut fault = |broken: &dyn Fn(Row, Row) -> bool, cause: &str, cure: &str| {
        let rows = pairs.iter().filter(|pair| broken(pair.0, pair.1));
        let rows = rows.map(|pair| pair.0).collect();
        outcome.fault(IntakePartitionDuplicates, file.file, &rows, cause, cure)
    };
    let Some(of) = kind.of else {
        return fault(
            &|_, _| true,
            "reported as a duplicate with no representative",
            "name the record that is kept, in `of`",
        );
    };
    // Another input, such as an earlier set, may be only compared with.
    let is_kept = |row| (cited[of].rows.as_ref()).map_or(of != kind.input, |it| it.contains(row));
    fault(
        &|row, other| (kind.input, row) == (of, other) || !is_kept(other),
        "reported as a duplicate of itself or of a record that no output cites",
        "name in `of` the record that the step keeps",
    )?;
    if kind.assertion.is_some() {
        return Ok(());
    }
    if !kind.near.is_empty() {
        let [own, others] = [kind.input, of].map(|input| facts.values[input].exact(&kind.near));
        fault(
            &|row, other| {
                Pairs::of(&own, row).similarity(&Pairs::of(&others, other)) < NEAR_PERCENT
            },
            &format!(
                "reported as a duplicate, but not near its representative in {}",
                quoted(&kind.near)
            ),
            "name the `assertion` that states the method",
        )?;
        if kind.same.is_empty() {
            return Ok(());
        }
    }
    if kind.same.is_empty() {
        let (rows, kept) = (
            pairs.iter().map(|pair| pair.0),
            pairs.iter().map(|pair| pair.1),
        );
        let (own, others) = if of == kind.input {
            (witnesses(file.dataset, rows.chain(kept))?, None)
        } else {
            (
                witnesses(file.dataset, rows)?,
                Some(witnesses(facts.files[of].dataset, kept)?),
            )
        };
        let others = others.as_ref().unwrap_or(&own);
        return fault(
            &|row, other| {
                own.get(&row)
                    .is_none_or(|own| Some(own) != others.get(&other))
            },
            "reported as a duplicate, but not exactly equal to its representative",
            "list the fields that are equal in `same` or alike in `near`, or name the `assertion` that states the method",
        );
    }
    let own = facts.values[kind.input].exact(&kind.same);
    let others = facts.values[of].exact(&kind.same);
    fault(
        &|row, other| {
            let mut values = own
                .iter()
                .zip(&others)
                .map(|(a, b)| (a.value(row), b.value(other)));
            values.any(|(a, b)| a.is_none() || a != b)
        },
        &format!(
            "reported as a duplicate, but not equal to its representative in {}",
            quoted(&kind.same)
        ),
        "name the `assertion` that states the method",
    )
}

fn witnesses(dataset: &Dataset, rows: impl Iterator<Item = Row>) -> Result<HashMap<Row, Digest>> {
    let rows: RecordSet = rows.collect();
    let mut witnesses = HashMap::with_capacity(rows.count() as usize);
    dataset.scan(&[], |record| {
        if rows.contains(record.row()) {
            witnesses.insert(record.row(), record.sha256()?);
        }
        Ok(())
    })?;
    Ok(witnesses)
}
