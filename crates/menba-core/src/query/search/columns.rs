//! Filters and sorts a file's records by their columns.

use menba_closure::graph::File;
use menba_model::{Page, Result};
use menba_records::{RecordSet, Row, folded, holds_folded};

use crate::query::View;

/// Values are sorted by this many bytes of their start, so that a late page needs little memory.
const COMPARED: usize = 256;

/// Numbers come before text, and empty values last. Records that are equal keep their order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Order {
    /// The column.
    pub field: String,
    /// Whether the largest value comes first.
    pub descending: bool,
}

struct Rank {
    number: Option<f64>,
    text: Vec<u8>,
    row: Row,
}

impl Order {
    fn compare(&self, one: &Rank, other: &Rank) -> std::cmp::Ordering {
        let by_value = match (one.number, other.number) {
            (Some(one), Some(other)) => one.total_cmp(&other),
            (None, None) => one.text.cmp(&other.text),
            (one, other) => one.is_none().cmp(&other.is_none()),
        };
        (one.text.is_empty().cmp(&other.text.is_empty()))
            .then(if self.descending {
                by_value.reverse()
            } else {
                by_value
            })
            .then(one.row.cmp(&other.row))
    }
}

impl View {
    /// Those of `rows` in which each of these fields holds its text.
    pub(in crate::query) fn filtered(
        &self,
        file: &File,
        rows: &RecordSet,
        filters: &[(String, String)],
    ) -> Result<RecordSet> {
        let filters = Vec::from_iter(filters.iter().map(|(field, text)| (field, folded(text))));
        let (mut passed, mut met) = (RecordSet::new(), vec![false; filters.len()]);
        self.each_shown(file, rows, |row, fields| {
            met.fill(false);
            fields(&mut |field, value| {
                for ((wanted, text), met) in filters.iter().zip(&mut met) {
                    *met |= *wanted == field && holds_folded(value, text);
                }
            })?;
            passed.extend(met.iter().all(|met| *met).then_some(row));
            Ok(())
        })?;
        Ok(passed)
    }

    /// How many of `rows` have values to show, and one page of those.
    pub(in crate::query) fn sorted(
        &self,
        file: &File,
        rows: &RecordSet,
        order: &Order,
        page: Page,
    ) -> Result<(u64, Vec<Row>)> {
        let needed = page
            .cut(0..file.records as usize)
            .last()
            .map_or(0, |last| last + 1);
        let (mut count, mut best) = (0, Vec::new());
        self.each_shown(file, rows, |row, fields| {
            let (mut number, mut text) = (None, Vec::new());
            fields(&mut |field, value| {
                if field == order.field {
                    number = value.trim().parse().ok().filter(|it: &f64| it.is_finite());
                    text = folded(&value[..value.floor_char_boundary(COMPARED)]);
                }
            })?;
            count += 1;
            best.push(Rank { number, text, row });
            if best.len() > 2 * needed + 1024 {
                best.select_nth_unstable_by(needed, |one, other| order.compare(one, other));
                best.truncate(needed);
            }
            Ok(())
        })?;
        best.sort_unstable_by(|one, other| order.compare(one, other));
        Ok((count, page.cut(best).map(|rank| rank.row).collect()))
    }
}
