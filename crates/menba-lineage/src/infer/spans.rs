//! Finds the output fields that are a part of a cited record's text.

use super::fit::Fit;
use super::table::{Field, Table};
use crate::spans::locate;

const SAMPLED_EDGES: usize = 200;
/// Shorter values, such as codes and initials, occur in any text by chance.
const LEAST_MEAN_BYTES: usize = 3;

/// Pairs of an output field that no copy explains, and the input field in which it always occurs.
pub(super) fn of(fit: &Fit, output: &Table, input: &Table) -> Vec<(String, String)> {
    let is_text = |field: &&Field| field.array.is_none() && field.numbers().is_none();
    let open = output
        .fields
        .iter()
        .filter(|it| !fit.explains.contains(&it.name));
    let pair = |own: &Field| {
        let mut fields = input.fields.iter().filter(is_text);
        let its = fields.find(|its| is_part(own, its, fit, output))?;
        Some((own.name.clone(), its.name.clone()))
    };
    open.filter(is_text).filter_map(pair).collect()
}

fn is_part(own: &Field, its: &Field, fit: &Fit, output: &Table) -> bool {
    let sample = Vec::from_iter(own.some_values(SAMPLED_EDGES));
    let bytes: usize = sample.iter().map(|value| value.len()).sum();
    if bytes < LEAST_MEAN_BYTES * sample.len() || sample.iter().all(|it| *it == sample[0]) {
        return false;
    }
    let mut firsts = super::probe::by_output(&fit.edges).take(SAMPLED_EDGES);
    if !firsts.all(|edges| {
        edges
            .iter()
            .any(|it| its.text(it.1).contains(own.text(it.0)))
    }) {
        return false;
    }
    let spans = locate(&own.column, &its.column, fit.edges.clone());
    let unplaced = &output.given - &spans.iter().map(|span| span.output).collect();
    unplaced.iter().all(|row| own.text(row).is_empty())
}
