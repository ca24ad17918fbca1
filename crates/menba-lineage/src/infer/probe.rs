//! What a `match` could look up: the output's fields, its arrays, or the records cited `via` an input.

use menba_records::Row;

use super::table::{Table, scattered};

const SAMPLED_OUTPUTS: usize = 1_000;
const SAMPLED_LOOKUPS: usize = 20_000;

/// An output row and a row of another table.
pub(super) type Edge = (Row, Row);

pub(super) struct Probe<'a> {
    /// Has the values that are looked up.
    pub table: &'a Table,
    pub via: Option<usize>,
    /// Each output row with the rows of `table` that it looks up, in order.
    pub lookups: Vec<Edge>,
    /// All the look-ups of some output rows.
    pub sample: Vec<Edge>,
    pub is_array: bool,
    /// Whether some array is empty, which counts as no hit.
    pub has_gaps: bool,
}

impl<'a> Probe<'a> {
    pub fn direct(output: &'a Table) -> Self {
        Self::new(
            output,
            None,
            (1..=output.records).map(|row| (row, row)).collect(),
        )
    }

    pub fn new(table: &'a Table, via: Option<usize>, lookups: Vec<Edge>) -> Self {
        let outputs: Vec<&[Edge]> = by_output(&lookups).collect();
        let mut sample = Vec::new();
        for at in scattered(outputs.len()).take(SAMPLED_OUTPUTS) {
            if sample.len() < SAMPLED_LOOKUPS {
                sample.extend(outputs[at]);
            }
        }
        Self {
            table,
            via,
            lookups,
            sample,
            is_array: false,
            has_gaps: false,
        }
    }

    /// Whether the fields that it looks up are the output's own, whole.
    pub fn is_direct(&self) -> bool {
        self.via.is_none() && !self.is_array
    }

    /// A probe for the elements of each array.
    pub fn arrays(&self) -> Vec<Self> {
        let arrays = self
            .table
            .fields
            .iter()
            .filter_map(|it| it.array.as_deref());
        let probes = arrays.map(|array| {
            let elements = |&(output, row): &Edge| array.of(row).map(move |it| (output, it));
            let lookups = self.lookups.iter().flat_map(elements).collect();
            Self {
                is_array: true,
                has_gaps: self.lookups.iter().any(|it| elements(it).next().is_none()),
                ..Self::new(&array.elements, self.via, lookups)
            }
        });
        probes.collect()
    }
}

/// Runs of edges that share their output row.
pub(super) fn by_output(edges: &[Edge]) -> impl Iterator<Item = &[Edge]> + Clone {
    edges.chunk_by(|a, b| a.0 == b.0)
}
