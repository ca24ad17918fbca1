//! The search of all that a bundle ships for the values of withdrawn records.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use menba_model::vocabulary::BlockingSet;
use menba_model::{AssertionId, Result};
use menba_records::{Held, RecordSet};

use super::metadata::visit_nested;
use super::shipped::{self, Options, Piece};
use crate::graph::{EVERY_FIELD, File, Graph};
use crate::settled::Settled;
use crate::{Bundle, Finding};

/// Values that may not ship.
pub trait BarredValues: Sync {
    /// The most bytes that one of them is expected to span.
    fn span(&self) -> usize;

    /// Reports the withdrawal of each value in `text`, and a number that tells the value from others.
    fn search(&self, text: &str, found: &mut dyn FnMut(AssertionId, usize));
}

#[derive(Default)]
struct Hits {
    /// By withdrawal and field.
    rows: BTreeMap<(AssertionId, String), RecordSet>,
    /// Every value that a record holds, in a cleared field too.
    in_records: HashSet<(AssertionId, usize)>,
    /// Each value among the bytes, with its innermost place.
    in_bytes: HashMap<(AssertionId, usize), Vec<String>>,
}

impl Hits {
    fn add(&mut self, barred: &dyn BarredValues, file: &File, piece: Piece<'_>) {
        match piece {
            Piece::Record(row, record) => {
                for value in &record.values {
                    let field = if file.as_source().is_some() {
                        ""
                    } else {
                        record.field(value)
                    };
                    search_value(
                        barred,
                        &record.text[value.range.clone()],
                        &mut |withdrawal, number| {
                            self.in_records.insert((withdrawal, number));
                            if !value.is_exempt {
                                self.rows
                                    .entry((withdrawal, field.into()))
                                    .or_default()
                                    .insert(row);
                            }
                        },
                    );
                }
            }
            Piece::Held {
                row,
                within,
                held: Held::Text(text),
            } => {
                barred.search(
                    &String::from_utf8_lossy(text),
                    &mut |withdrawal, number| match row {
                        Some(row) => {
                            _ = self
                                .rows
                                .entry((withdrawal, String::new()))
                                .or_default()
                                .insert(row)
                        }
                        None => self.add_in_bytes((withdrawal, number), within),
                    },
                );
            }
            Piece::Held { .. } => {}
        }
    }

    fn add_in_bytes(&mut self, value: (AssertionId, usize), within: &[String]) {
        let place = self.in_bytes.entry(value).or_default();
        if place.len() < within.len() {
            *place = within.into();
        }
    }

    fn merge(mut self, other: Self) -> Self {
        for (place, rows) in other.rows {
            *self.rows.entry(place).or_default() |= &rows;
        }
        self.in_records.extend(other.in_records);
        for (value, within) in other.in_bytes {
            self.add_in_bytes(value, &within);
        }
        self
    }

    fn into_findings(self, file: &File) -> impl Iterator<Item = Finding> {
        let finding = |place: String, withdrawal: AssertionId, cure: String| {
            let cause = format!("{place} holds a value that the withdrawal {withdrawal} took");
            Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure).in_file(&file.name)
        };
        let in_rows = self.rows.into_iter().map(move |((withdrawal, field), rows)| {
            let (place, cure) = if file.as_source().is_some() {
                let cure = "withdraw this record too; or, if it may stay, make its source `evidence: restricted`";
                ("its evidence in the bundle".into(), cure.into())
            } else {
                let cure = format!(
                    "withdraw the source record that `menba trace` names; or, if it may be public, say why in an \
                     assertion and add `{{ file: {}, field: {field}, assertion: NAME }}` to `cleared`",
                    file.name
                );
                (if field.is_empty() { "it".into() } else { format!("`{field}`") }, cure)
            };
            finding(place, withdrawal, cure).with_rows(rows)
        });
        // A value that a record holds is in the bytes as well, and is reported or cleared there.
        let elsewhere = self
            .in_bytes
            .into_iter()
            .filter(|(value, _)| !self.in_records.contains(value));
        let elsewhere: BTreeSet<_> = elsewhere
            .map(|((withdrawal, _), within)| (withdrawal, within))
            .collect();
        in_rows.chain(elsewhere.into_iter().map(move |(withdrawal, within)| {
            let place = within.last().cloned().unwrap_or_else(|| "text outside its records".into());
            let cure = "keep it out of the file, or declare where it comes from as a source file and withdraw it there";
            finding(place, withdrawal, cure.into())
        }))
    }
}

/// The escapes of any JSON in a value would hide a match.
fn search_value(barred: &dyn BarredValues, text: &str, found: &mut dyn FnMut(AssertionId, usize)) {
    barred.search(text, found);
    if text.contains('\\') {
        visit_nested(text, &mut |inner, _| barred.search(inner, found));
    }
}

/// Searches the released files and the evidence of `bundle`, which is made from `private`.
pub fn search_withdrawn(
    private: &Graph,
    bundle: &Bundle,
    barred: &dyn BarredValues,
) -> Result<Vec<Finding>> {
    search_unsettled(private, (bundle, &Settled::default()), barred)
}

pub(crate) fn search_unsettled(
    private: &Graph,
    (bundle, settled): (&Bundle, &Settled),
    barred: &dyn BarredValues,
) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in shipped::files(bundle) {
        let cleared = private.release.iter().flat_map(|release| &release.cleared);
        let cleared =
            cleared.filter(|it| private.file(it.file).is_some_and(|it| it.name == file.name));
        let exempt: Vec<String> = cleared.map(|it| it.field.clone()).collect();
        if exempt.iter().any(|field| field == EVERY_FIELD) {
            continue;
        }
        let options = Options {
            span: barred.span(),
            exempt: &exempt,
            settled,
        };
        let all = shipped::fold(bundle, file, options, |hits: &mut Hits, piece| {
            hits.add(barred, file, piece)
        })?;
        findings.extend(
            all.into_iter()
                .fold(Hits::default(), Hits::merge)
                .into_findings(file),
        );
    }
    Ok(findings)
}
