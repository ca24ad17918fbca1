//! The `from` rules: what each output record cites, and whether its copies hold.

use std::borrow::Cow;

use indexmap::{IndexMap, IndexSet};
use menba_closure::graph::{Compares, Editorial, Link, Support};
use menba_model::vocabulary::BlockingSet::MissingSupport;
use menba_model::vocabulary::{Basis, Role};
use menba_model::{Error, Result};
use menba_pipeline::{FromRule, Output, RecordRule, Selector};
use menba_records::{LineageTable, RecordSet, Row, of_key};
use rayon::prelude::*;

use crate::facts::Facts;
use crate::join::Wanted;
use crate::outcome::{Outcome, quoted, records};
use crate::shards::Origins;
use crate::values::{View, via_of};
use crate::{join, spans};

const EDGES_AT_ONCE: usize = 1 << 20;

/// What the outputs of a run take from one input.
#[derive(Clone, Default)]
pub(crate) struct Cited {
    /// Absent if no rule reads it record by record.
    pub rows: Option<RecordSet>,
    /// Whether some output depends on all of it.
    pub whole: bool,
}

/// The edges that one rule gives.
struct Edges<'a> {
    input: usize,
    rule: &'a RecordRule,
    /// With `members`, each output row and a group.
    pairs: Vec<(Row, Row)>,
    /// Each group with its rows, in order.
    members: Option<Vec<(Row, Row)>>,
    /// Output rows that break the rule.
    broken: RecordSet,
}

impl Edges<'_> {
    /// The edges that one of `pairs` stands for, of which only the input's row counts.
    fn cited_by<'e>(&'e self, pair: &'e (Row, Row)) -> &'e [(Row, Row)] {
        match &self.members {
            Some(members) => of_key(members, pair.1),
            None => std::slice::from_ref(pair),
        }
    }

    fn listed(&self) -> Cow<'_, [(Row, Row)]> {
        if self.members.is_none() {
            return Cow::Borrowed(&self.pairs);
        }
        let pairs = self.pairs.iter();
        (pairs.flat_map(|pair| self.cited_by(pair).iter().map(|it| (pair.0, it.1)))).collect()
    }
}

/// Returns what is cited of each input.
pub(crate) fn account_for_outputs(
    facts: &Facts<'_>,
    outcome: &mut Outcome<'_>,
) -> Result<Vec<Cited>> {
    let inputs = facts.step.inputs.len();
    let mut cited = vec![Cited::default(); inputs];
    for (output, declared) in (inputs..).zip(facts.step.outputs.values()) {
        account_for_output(facts, output, declared, &mut cited, outcome)?;
    }
    Ok(cited)
}

fn account_for_output(
    facts: &Facts<'_>,
    output: usize,
    declared: &Output,
    cited: &mut [Cited],
    outcome: &mut Outcome<'_>,
) -> Result<()> {
    let file = facts.files[output].file;
    let first_link = outcome.account.links.len();
    let mut unsupported = RecordSet::all(file.records);
    let edges = edges_in_order(facts, output, declared, outcome)?;
    for (input, cited) in cited.iter_mut().enumerate() {
        let from = declared.from.get(facts.files[input].name());
        let mut link = Link {
            output: file.id,
            input: facts.files[input].file.id,
            role: Role::DirectSource,
            basis: basis_of(from),
            edges: None,
            copies: Vec::new(),
            spans: Vec::new(),
            compares: None,
            via: None,
            context: match basis_of(from) {
                Basis::Whole | Basis::Undeclared => Vec::new(),
                _ => declared.context.clone(),
            },
            trial: None,
        };
        if let Some(found) = edges.iter().find(|edges| edges.input == input) {
            link.role = found.rule.role;
            link.copies.clone_from(&found.rule.copies);
            link.compares = compares_of(found.rule);
            unsupported -= &rows_of(found.pairs.iter().map(|pair| pair.0), file.records);
            let records = facts.files[input].file.records;
            let rows = found.members.as_ref().unwrap_or(&found.pairs);
            *cited.rows.get_or_insert_default() |= &rows_of(rows.iter().map(|it| it.1), records);
            unsupported -= &found.broken;
        } else if link.basis != Basis::None {
            cited.whole = true;
            unsupported = RecordSet::new();
        }
        warn_of_link(facts, (output, input), link.basis, outcome);
        outcome.account.links.push(link);
    }

    let mut asserted = RecordSet::new();
    for ((_, assertion), rows) in facts
        .reported
        .supports
        .iter()
        .filter(|((of, _), _)| *of == output)
    {
        asserted |= rows;
        outcome.account.supports.push(Support {
            output: file.id,
            assertion: *assertion,
            rows: outcome.set(rows)?,
            fields: Vec::new(),
            through: Vec::new(),
        });
    }
    if declared.editorial.is_none() {
        outcome.warn_of(
            file,
            &(&unsupported & &asserted),
            "only an assertion is cited, and the output is not `editorial`",
            "cite a source record, or give the output `editorial: true`",
        );
    }
    unsupported -= &asserted;
    let reported = |edges: &Edges<'_>| edges.rule.by == Selector::Reported;
    let cure = if edges.iter().any(reported) {
        "have the step report each one's sources in a file in `$MENBA_LINEAGE`"
    } else {
        "give `from` a rule that finds each one's source, or have the step report an assertion"
    };
    outcome.warn_of(file, &unsupported, "nothing is cited", cure);

    let asserted_in = |field: &String| match &declared.editorial {
        Some(Editorial::Records) => Some(&asserted),
        Some(Editorial::Fields(fields)) if fields.contains(field) => Some(&asserted),
        Some(Editorial::Fields(_)) | None => None,
    };
    let mut copies: IndexMap<&String, Vec<_>> = IndexMap::new();
    for edges in &edges {
        for pair in &edges.rule.copies {
            copies.entry(&pair.0).or_default().push((edges, pair));
        }
    }
    for (field, rules) in copies {
        check_copies(facts, output, field, &rules, asserted_in(field), outcome)?;
    }

    let with_spans = edges.iter().filter(|edges| !edges.rule.spans.is_empty());
    let listed = Vec::from_iter(with_spans.map(|edges| (edges, edges.listed())));
    let rules = Vec::from_iter(listed.iter().map(|(edges, pairs)| spans::Cites {
        input: edges.input,
        rule: edges.rule,
        pairs,
    }));
    let spanned = edges.iter().flat_map(|edges| &edges.rule.spans);
    for field in spanned.map(|pair| &pair.0).collect::<IndexSet<_>>() {
        let mut excused = asserted_in(field).cloned().unwrap_or_default();
        edges.iter().for_each(|edges| excused |= &edges.broken);
        for (input, found) in spans::find(facts, output, (field, &rules), &excused, outcome)? {
            outcome.account.links[first_link + input].spans.push(found);
        }
    }
    for (_, input, field) in (facts.reported.ranges.keys()).filter(|it| it.0 == output) {
        let has_rule =
            |it: &Edges<'_>| it.input == *input && it.rule.spans.iter().any(|it| it.1 == *field);
        if !edges.iter().any(has_rule) {
            let name = facts.files[*input].name();
            outcome.warn(
                format!("the ranges that the step reports in `{field}` of `{name}` are not used"),
                format!(
                    "add `spans: {{ FIELD: {field} }}` to the rule of `{}`",
                    file.name
                ),
            );
        }
    }

    for edges in edges {
        let table = match edges.members {
            Some(members) => LineageTable::from_groups(edges.pairs, members),
            None => LineageTable::from_pairs(edges.pairs),
        };
        outcome.account.links[first_link + edges.input].edges = Some(outcome.store_table(&table)?);
    }
    Ok(())
}

/// A `match` with `via` pairs the fields of two inputs, and says nothing of the output's.
fn compares_of(rule: &RecordRule) -> Option<Compares> {
    let keys = rule.matched().iter().filter(|_| rule.via().is_none());
    let keys = Vec::from_iter(keys.cloned());
    let is_compared = |field: &String| keys.iter().chain(&rule.copies).any(|it| it.0 == *field);
    let by = rule.comparisons.iter().filter(|it| is_compared(&it.0));
    let by = by.cloned().collect();
    (!keys.is_empty() || !rule.copies.is_empty()).then(|| Compares {
        keys,
        by,
        elsewhere: Vec::new(),
    })
}

fn basis_of(rule: Option<&FromRule>) -> Basis {
    match rule {
        Some(FromRule::Records(rule)) => match rule.by {
            Selector::Match { .. } => Basis::Match,
            Selector::Position => Basis::Position,
            Selector::Reported => Basis::Reported,
            Selector::Experiment => Basis::Experiment,
        },
        Some(FromRule::Whole) => Basis::Whole,
        Some(FromRule::None) => Basis::None,
        None => Basis::Undeclared,
    }
}

/// Marks the rows first, since a set is slow to fill out of order.
fn rows_of(rows: impl Iterator<Item = Row>, records: Row) -> RecordSet {
    let mut marked = vec![false; records as usize + 1];
    rows.for_each(|row| marked[row as usize] = true);
    (1..=records).filter(|&row| marked[row as usize]).collect()
}

/// The edges of each record rule, found after those that its `via` names.
fn edges_in_order<'a>(
    facts: &Facts<'_>,
    output: usize,
    declared: &'a Output,
    outcome: &mut Outcome<'_>,
) -> Result<Vec<Edges<'a>>> {
    let inputs = facts.step.inputs.iter().enumerate();
    let rules = inputs.filter_map(|(at, input)| Some((at, declared.record_rule(&input.name)?)));
    let mut rules: Vec<_> = rules.collect();
    rules.sort_by_key(|(_, rule)| declared.via_chain(rule).count());
    let mut edges: Vec<Edges<'_>> = Vec::new();
    for (input, rule) in rules {
        let via = via_of(facts.step, rule);
        let via = edges.iter().find(|edges| Some(edges.input) == via);
        edges.push(edges_of(facts, (output, input), rule, via, outcome)?);
    }
    Ok(edges)
}

fn edges_of<'a>(
    facts: &Facts<'_>,
    (output, input): (usize, usize),
    rule: &'a RecordRule,
    via: Option<&Edges<'_>>,
    outcome: &mut Outcome<'_>,
) -> Result<Edges<'a>> {
    let (file, source) = (facts.files[output].file, &facts.files[input]);
    let name = source.name();
    let mut broken = via.map(|via| via.broken.clone()).unwrap_or_default();
    let mut fault = |rows: RecordSet, cause: String, cure: &str| {
        broken |= &rows;
        outcome.fault(MissingSupport, file, &rows, &cause, cure)
    };
    let (mut members, origins) = (None, Origins::of(facts.step, &facts.files[output], source));
    let pairs = match &rule.by {
        Selector::Match {
            fields,
            many,
            optional,
            ..
        } => {
            let through = via.map(|via| (via.input, via.listed()));
            let wanted = match &through {
                Some((input, pairs)) => Wanted::Via(*input, pairs),
                None => Wanted::Output(output),
            };
            let joined = join::join(facts, (output, wanted, input), rule, *many, *optional)
                .map_err(|error| error.at(format!("`{}` from `{name}`", file.name)))?;
            let mut on = quoted(fields.iter().map(|pair| &pair.0));
            on.extend(rule.via().map(|via| format!(" of the cited `{via}`")));
            if !optional {
                fault(
                    joined.missed.into_iter().collect(),
                    format!("no record of `{name}` matches on {on}"),
                    "mend the step or the rule; declare a comparison with `as`, or allow no hit with `optional: true`",
                )?;
            }
            fault(
                joined.ambiguous.into_iter().collect(),
                format!("several records of `{name}` match on {on}"),
                "match on more fields, or add `many: all`, `many: first` or `many: last`",
            )?;
            members = joined.members;
            joined.edges
        }
        Selector::Position if let Some(origins) = origins => {
            let (mut pairs, mut unequal, mut first) = (Vec::new(), RecordSet::new(), 1);
            for (part, &shard) in file.parts.iter().zip(&origins.of_output) {
                let rows = first..first + part.records;
                first = rows.end;
                match source.seen(Some(shard)) == u64::from(part.records) {
                    true => pairs.extend(rows.zip(source.originals(Some(shard)))),
                    false => unequal.extend(rows),
                }
            }
            fault(
                unequal,
                format!("`by: position` needs as many records as their shard of `{name}` has"),
                "use `match` or `by: reported` for a step that adds or drops records",
            )?;
            pairs
        }
        Selector::Position if source.given.count() == u64::from(file.records) => {
            (1..=file.records).zip(source.originals(None)).collect()
        }
        Selector::Position => {
            fault(
                RecordSet::all(file.records),
                format!("`by: position` needs as many records as the step was given of `{name}`"),
                "use `match` or `by: reported` for a step that adds or drops records",
            )?;
            outcome.warn(
                format!(
                    "`{}` has {}, but the step was given {} of `{name}`",
                    file.name,
                    records(file.records.into()),
                    source.given.count()
                ),
                "`by: position` needs equal counts",
            );
            Vec::new()
        }
        Selector::Reported => facts
            .reported
            .edges
            .get(&(output, input))
            .cloned()
            .unwrap_or_default(),
        Selector::Experiment => {
            let mut all = facts.found.iter();
            let found = all.find(|found| found.output == file.name && found.input == name);
            let found =
                found.ok_or_else(|| Error::integrity(format!("no experiment varied `{name}`")))?;
            if let Some(why) = found.failed {
                fault(
                    RecordSet::all(file.records),
                    format!(
                        "`by: experiment` could not vary `{name}`: {}",
                        why.explain()
                    ),
                    "give it a `match` rule, perhaps with `via`, or `whole`",
                )?;
            }
            fault(
                found.undecoded.clone(),
                format!("reruns find no single record of `{name}` that makes it"),
                "use `match` with `many: all` for a group; name a field that depends on the other records in `context`; else use `whole`",
            )?;
            found.edges.pairs()?
        }
    };
    Ok(Edges {
        input,
        rule,
        pairs,
        members,
        broken,
    })
}

fn warn_of_link(
    facts: &Facts<'_>,
    (output, input): (usize, usize),
    basis: Basis,
    outcome: &mut Outcome<'_>,
) {
    let reported = facts.reported.edges.get(&(output, input));
    let (output, input) = (&facts.files[output], &facts.files[input]);
    let (name, source) = (output.name(), input.name());
    if basis == Basis::Undeclared {
        outcome.warn(
            format!("`{name}` has no `from` rule for `{source}`, which blocks a release"),
            "run `menba learn`, which finds the rule and tests it",
        );
    } else if let Some(edges) = reported.filter(|_| basis != Basis::Reported) {
        let count = edges.len();
        outcome.warn(
            format!("the step's report of what `{name}` takes from `{source}` (edges: {count}) is not used, since the rule is `{basis}`"),
            "write `{ by: reported }` to use it",
        );
    }
}

/// A field must equal that of some record that is cited under a rule that copies it. With no such
/// record it must be empty, or the value would have come from nowhere.
fn check_copies(
    facts: &Facts<'_>,
    output: usize,
    field: &str,
    rules: &[(&Edges<'_>, &(String, String))],
    asserted: Option<&RecordSet>,
    outcome: &mut Outcome<'_>,
) -> Result<()> {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Copy {
        Uncited,
        Differs,
        Holds,
    }
    let file = facts.files[output].file;
    let mut copies = vec![Copy::Uncited; file.records as usize + 1];
    let mut excused = asserted.cloned().unwrap_or_default();
    let mut originals = Vec::new();
    let mut own = None;
    for (edges, pair) in rules {
        let (of_output, of_input) = View::copied(edges.rule, pair);
        let copied = facts.values[output].column(&of_output);
        let original = facts.values[edges.input].column(&of_input);
        // A batch reads the input in order, which may have spilled.
        for batch in edges.pairs.chunks(EDGES_AT_ONCE) {
            let mut batch = Cow::Borrowed(batch);
            if !batch.is_sorted_by_key(|edge| edge.1) {
                batch.to_mut().par_sort_unstable_by_key(|edge| edge.1);
            }
            for edge @ &(row, _) in batch.iter() {
                let mut cited = edges.cited_by(edge).iter();
                let holds = cited.any(|it| copied.value(row) == original.value(it.1));
                let copy = &mut copies[row as usize];
                *copy = (*copy).max(if holds { Copy::Holds } else { Copy::Differs });
            }
        }
        excused |= &edges.broken;
        originals.push(format!(
            "`{}` of `{}`",
            pair.1,
            facts.files[edges.input].name()
        ));
        own = Some(copied);
    }
    let originals = originals.join(" or ");
    let rows_that = |test: &dyn Fn(Row) -> bool| {
        &(1..=file.records)
            .filter(|&row| test(row))
            .collect::<RecordSet>()
            - &excused
    };
    outcome.fault(
        MissingSupport,
        file,
        &rows_that(&|row| copies[row as usize] == Copy::Differs),
        &format!("`{field}` differs from the cited {originals}"),
        "mend the step, declare a comparison with `as`, or take the field out of `copies`",
    )?;
    let filled = |row| {
        own.and_then(|own| own.value(row))
            .is_some_and(|value| !value.is_empty())
    };
    outcome.fault(
        MissingSupport,
        file,
        &rows_that(&|row| copies[row as usize] == Copy::Uncited && filled(row)),
        &format!("`{field}` has a value, but no record is cited for {originals}"),
        "leave the field empty where there is nothing to copy, or take it out of `copies`",
    )
}
