//! Records reduced to what a comparison needs, and paired between two files.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use menba_closure::graph::File;
use menba_model::Result;
use menba_records::{RecordSet, Row};

use crate::query::View;
use crate::query::record::if_available;

/// Hashes under keys that are random for each comparison, so no file can be built to collide.
#[derive(Default)]
pub(super) struct Printer([RandomState; 2]);

#[derive(Clone, Copy)]
pub(super) struct Print {
    pub row: Row,
    /// Of the key, or with no key of the content.
    pub identity: [u64; 2],
    pub content: u64,
}

impl Printer {
    /// A print of every record. `None` unless the scope holds the whole file.
    pub fn whole(&self, view: &View, file: &File) -> Result<Option<Vec<Print>>> {
        let Some(dataset) = if_available(view.evidence().dataset(file))? else {
            return Ok(None);
        };
        // A renamed column changes every record, though it is in the bytes of none.
        let columns = self.0[0].hash_one(dataset.columns()?);
        let fields = dataset.key();
        let mut prints = Vec::with_capacity(file.records as usize);
        dataset.scan(fields, |record| {
            let bytes = record.bytes()?;
            let key: Option<Vec<&str>> = (0..fields.len()).map(|at| record.value(at)).collect();
            prints.push(Print {
                row: record.row(),
                identity: match key.filter(|key| !key.is_empty()) {
                    Some(key) => self.wide(&key),
                    None => self.wide(&bytes),
                },
                content: self.0[0].hash_one((columns, bytes)),
            });
            Ok(())
        })?;
        Ok(Some(prints))
    }

    /// A print, from its witness, of each keyed record that the scope holds.
    pub fn cited(&self, view: &View, file: &File) -> Result<Vec<Print>> {
        let mut prints = Vec::new();
        view.visit(file, |record| {
            if let Some(witness) = record.witness().filter(|_| !record.key.is_empty()) {
                prints.push(Print {
                    row: record.row,
                    identity: self.wide(&record.key),
                    content: self.0[0].hash_one(witness),
                });
            }
        })?;
        Ok(prints)
    }

    fn wide(&self, value: &impl std::hash::Hash) -> [u64; 2] {
        self.0.each_ref().map(|state| state.hash_one(value))
    }
}

#[derive(Default)]
pub(super) struct Pairing {
    pub removed: RecordSet,
    pub added: RecordSet,
    /// The row before and the row after.
    pub changed: Vec<(Row, Row)>,
    pub unchanged: u64,
}

/// Pairs records of one identity: equal ones first, then the rest in their order.
pub(super) fn pair(mut before: Vec<Print>, mut after: Vec<Print>) -> Pairing {
    let order = |print: &Print| (print.identity, print.content);
    before.sort_unstable_by_key(|print| (order(print), print.row));
    after.sort_unstable_by_key(|print| (order(print), print.row));
    let mut pairing = Pairing::default();
    let mut gone = HashMap::<[u64; 2], Vec<Row>>::new();
    let mut new = Vec::new();
    let mut before = before.into_iter().peekable();
    for print in after {
        while let Some(old) = before.next_if(|old| order(old) < order(&print)) {
            gone.entry(old.identity).or_default().push(old.row);
        }
        match before.next_if(|old| order(old) == order(&print)) {
            Some(_) => pairing.unchanged += 1,
            None => new.push(print),
        }
    }
    for old in before {
        gone.entry(old.identity).or_default().push(old.row);
    }
    for rows in gone.values_mut() {
        rows.sort_unstable_by(|a, b| b.cmp(a));
    }
    new.sort_unstable_by_key(|print| print.row);
    for print in new {
        match gone.get_mut(&print.identity).and_then(Vec::pop) {
            Some(old) => pairing.changed.push((old, print.row)),
            None => drop(pairing.added.insert(print.row)),
        }
    }
    pairing.removed = gone.into_values().flatten().collect();
    pairing
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prints(records: &[(u64, u64)]) -> Vec<Print> {
        let print = |(row, (key, content)): (Row, &(u64, u64))| Print {
            row,
            identity: [*key; 2],
            content: *content,
        };
        (1..).zip(records).map(print).collect()
    }

    #[test]
    fn a_repeated_key_pairs_its_equal_records_first() {
        let before = prints(&[(7, 1), (7, 2), (8, 1), (9, 1), (9, 1)]);
        let after = prints(&[(9, 1), (7, 2), (7, 3), (5, 1)]);
        let pairing = pair(before, after);
        assert_eq!(pairing.unchanged, 2);
        assert_eq!(pairing.changed, [(1, 3)]);
        assert_eq!(pairing.removed.iter().collect::<Vec<_>>(), [3, 5]);
        assert_eq!(pairing.added.iter().collect::<Vec<_>>(), [4]);
    }
}
