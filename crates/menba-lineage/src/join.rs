//! The `match` rule: a join from an output to an input.

use menba_model::{Code, Error, Result};
use menba_pipeline::{Many, RecordRule};
use menba_records::{RecordSet, Row};
use rayon::prelude::*;

use crate::column::Column;
use crate::facts::Facts;
use crate::index::{Group, Index};
use crate::shards::Origins;
use crate::values::View;

/// A rule on the wrong fields can pair every record with every other.
const MOST_EDGES: u64 = 200_000_000;
const MOST_COMBINATIONS: usize = 10_000;
/// Groups are stored as such where their pairs would take this many times the room.
const GROUPS_SAVE: u64 = 16;

#[derive(Default)]
pub(crate) struct Joined {
    /// With `members`, each output row and a group, which its first row stands for.
    pub edges: Vec<(Row, Row)>,
    /// Each group with its rows, where the pairs would be too many.
    pub members: Option<Vec<(Row, Row)>>,
    /// Output rows with a value, or an element, that has no hit.
    pub missed: Vec<Row>,
    /// Output rows with several hits and no `many`. They cite none of those hits.
    pub ambiguous: Vec<Row>,
    /// Hits that `many: all` is still to turn into edges.
    groups: Vec<(Row, Group)>,
}

/// Where the values come from that a rule looks up.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    /// Each record of this output.
    Output(usize),
    /// The records of this input that the edges cite.
    Via(usize, &'a [(Row, Row)]),
}

pub(crate) fn join(
    facts: &Facts<'_>,
    (output, from, input): (usize, Wanted<'_>, usize),
    rule: &RecordRule,
    many: Option<Many>,
    optional: bool,
) -> Result<Joined> {
    let (Wanted::Output(file) | Wanted::Via(file, _)) = from;
    let columns = |pair| {
        let (wanted, of_input) = View::matched(rule, pair);
        let of_input = facts.values[input].column(&of_input);
        (facts.values[file].column(&wanted), of_input)
    };
    let (wanted, mut offered): (Vec<_>, Vec<_>) = rule.matched().iter().map(columns).unzip();
    // A shard's run saw no other shard, so the shard is one more thing to match on.
    let origins = Origins::of(facts.step, &facts.files[output], &facts.files[input]);
    let labels = origins.as_ref().map(|it| it.labels_of(&facts.files[input]));
    offered.extend(&labels);
    let may_be_empty = optional && many == Some(Many::All);
    let index = index_of(facts, input, offered, may_be_empty);

    let count = match from {
        Wanted::Output(_) => facts.files[file].file.records as usize,
        Wanted::Via(_, edges) => edges.len(),
    };
    let starts: Vec<usize> = (0..count).step_by(index.batch()).collect();
    let piece = |&start: &usize| {
        let lookups = (start..count).take(index.batch()).map(|at| match from {
            Wanted::Output(_) => (at as Row + 1, at as Row + 1),
            Wanted::Via(_, edges) => edges[at],
        });
        probe(&index, (&wanted, origins.as_ref()), lookups, many)
    };
    let mut joined = Joined::default();
    joined.edges.reserve_exact(count);
    // The hits of a few tasks are gathered before the next begin, so that none is held twice.
    for some in starts.chunks(rayon::current_num_threads()) {
        for piece in some.par_iter().map(piece).collect::<Vec<_>>() {
            let piece = piece?;
            joined.edges.extend(piece.edges);
            joined.missed.extend(piece.missed);
            joined.ambiguous.extend(piece.ambiguous);
            joined.groups.extend(piece.groups);
        }
    }
    joined.add_groups(&index)?;
    Ok(joined)
}

impl Joined {
    fn add_groups(&mut self, index: &Index<'_>) -> Result<()> {
        // Many cited records may lead one output record to the same group.
        let mut groups = std::mem::take(&mut self.groups);
        groups.sort_unstable_by_key(|(row, group)| (*row, group.first));
        groups.dedup_by_key(|(row, group)| (*row, group.first));
        let expanded: u64 = groups.iter().map(|(_, group)| u64::from(group.size)).sum();
        if expanded > MOST_EDGES {
            let message = format!("`many: all` gives {expanded} edges; the limit is {MOST_EDGES}");
            return Err(Error::input(Code::LimitExceeded, message)
                .with_hint("match on more fields, or write `whole`"));
        }
        let mut distinct = Vec::from_iter(groups.iter().map(|(_, group)| *group));
        distinct.sort_unstable_by_key(|group| group.first);
        distinct.dedup_by_key(|group| group.first);
        let sizes = distinct.iter().map(|group| u64::from(group.size));
        let as_groups = sizes.sum::<u64>() + (groups.len() + 2 * self.edges.len()) as u64;
        if expanded <= as_groups * GROUPS_SAVE {
            self.edges.reserve_exact(expanded as usize);
            for (row, group) in groups {
                self.edges.extend(index.rows(group).map(|hit| (row, hit)));
            }
            return Ok(());
        }
        let mut members = Vec::from_iter(self.edges.iter().map(|edge| (edge.1, edge.1)));
        for group in distinct {
            members.extend(index.rows(group).map(|hit| (group.first, hit)));
        }
        members.sort_unstable();
        members.dedup();
        self.members = Some(members);
        (self.edges).extend(groups.iter().map(|(row, group)| (*row, group.first)));
        Ok(())
    }
}

/// A record that a `where` excludes is a hit only where no other record is, and never in a group
/// that may be empty.
fn index_of<'a>(
    facts: &Facts<'_>,
    input: usize,
    columns: Vec<&'a Column>,
    may_be_empty: bool,
) -> Index<'a> {
    let given = &facts.files[input].given;
    let mut excluded = RecordSet::new();
    for rows in &facts.values[input].passing {
        excluded |= rows;
    }
    let rows = match may_be_empty {
        true => &(given - &excluded),
        false => given,
    };
    Index::of(columns, (rows.count(), rows.iter()), &excluded)
}

/// `lookups` has each output row with a row of the `wanted` columns.
fn probe<'c>(
    index: &Index<'_>,
    (wanted, origins): (&[&'c Column], Option<&'c Origins>),
    lookups: impl Iterator<Item = (Row, Row)>,
    many: Option<Many>,
) -> Result<Joined> {
    let mut joined = Joined::default();
    // Each with the number of a combination of its arrays' elements.
    let mut asked: Vec<(Row, Row, u32)> = Vec::with_capacity(lookups.size_hint().0);
    for (row, own) in lookups {
        let lengths = wanted.iter().map(|column| column.list(own).len());
        let combinations = lengths.clone().fold(1, usize::saturating_mul);
        if combinations > lengths.sum::<usize>().max(MOST_COMBINATIONS) {
            let message = format!(
                "the arrays of row {own} give {combinations} combinations; the limit is {MOST_COMBINATIONS}"
            );
            return Err(Error::input(Code::LimitExceeded, message)
                .with_hint("match on one array only, or use `by: reported`"));
        }
        if combinations == 0 {
            joined.missed.push(row);
        }
        asked.extend((0..combinations as u32).map(|combination| (row, own, combination)));
    }
    let values_of = |lookup: usize| {
        let (row, own, mut combination) = asked[lookup];
        let value = move |column: &&'c Column| {
            let mut list = column.list(own);
            if combination > 0 {
                let length = list.len() as u32;
                list.start += (combination % length) as usize;
                combination /= length;
            }
            column.cell(list.start)
        };
        let label = origins.map(|it| Some(it.label_for(row)));
        wanted.iter().map(value).chain(label)
    };
    for (found, &(row, ..)) in index
        .find_all(asked.len(), values_of)
        .into_iter()
        .zip(&asked)
    {
        match (found, many) {
            (None, _) => joined.missed.push(row),
            (Some(group), _) if group.size == 1 => joined.edges.push((row, group.first)),
            (Some(_), None) => joined.ambiguous.push(row),
            (Some(group), Some(Many::First)) => joined.edges.push((row, group.first)),
            (Some(group), Some(Many::Last)) => joined.edges.push((row, group.last)),
            (Some(group), Some(Many::All)) => joined.groups.push((row, group)),
        }
    }
    Ok(joined)
}
