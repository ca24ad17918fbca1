//! The `spans` rule: where in a cited record's text the text of each output record lies.

use std::collections::HashSet;
use std::ops::Range;

use memchr::memmem;
use menba_closure::graph::Spans;
use menba_model::Result;
use menba_model::vocabulary::BlockingSet::MissingSupport;
use menba_pipeline::RecordRule;
use menba_records::{Characters, RecordSet, Row, Span, SpanTable};
use rayon::prelude::*;

use crate::column::Column;
use crate::facts::Facts;
use crate::outcome::Outcome;
use crate::report::ReportedRange;
use crate::values::View;

/// The edges of one rule that has `spans`.
pub(crate) struct Cites<'a> {
    pub input: usize,
    pub rule: &'a RecordRule,
    pub pairs: &'a [(Row, Row)],
}

/// Gives each input with the spans of one pair of fields. An `excused` record needs none.
pub(crate) fn find(
    facts: &Facts<'_>,
    output: usize,
    (field, rules): (&str, &[Cites<'_>]),
    excused: &RecordSet,
    outcome: &mut Outcome<'_>,
) -> Result<Vec<(usize, Spans)>> {
    let own = facts.values[output].column(&View::exact(field));
    let (mut found, mut originals, mut wrong) = (Vec::new(), Vec::new(), RecordSet::new());
    for cites in rules {
        for (_, its) in cites.rule.spans.iter().filter(|pair| pair.0 == field) {
            let original = facts.values[cites.input].column(&View::exact(its));
            let reported = facts
                .reported
                .ranges
                .get(&(output, cites.input, its.clone()));
            let reported = reported.map_or(&[][..], Vec::as_slice);
            let has_range: RecordSet = reported.iter().map(|it| it.output).collect();
            let sought = cites.pairs.iter().filter(|it| !has_range.contains(it.0));
            let mut spans = locate(own, original, sought.copied().collect());
            spans.extend(as_reported(original, reported, &mut wrong));
            originals.push(format!("`{its}` of `{}`", facts.files[cites.input].name()));
            found.push((cites.input, its, original, spans, has_range));
        }
    }

    // The ranges that a report gives for one record may lie in several inputs.
    let mut pieces: Vec<(&mut Span, &Column)> = Vec::new();
    for (_, _, original, spans, has_range) in &mut found {
        let reported = spans.iter_mut().filter(|it| has_range.contains(it.output));
        pieces.extend(reported.map(|span| (span, *original)));
    }
    wrong |= &place_pieces(own, pieces);

    let file = facts.files[output].file;
    let located = found.iter().flat_map(|it| &it.3).map(|span| span.output);
    let mut lacking = &(&RecordSet::all(file.records) - excused) - &located.collect();
    lacking -= &wrong;
    let lacking = lacking
        .iter()
        .filter(|row| own.value(*row).is_some_and(|it| !it.is_empty()));
    let originals = originals.join(" or ");
    outcome.fault(
        MissingSupport,
        file,
        &lacking.collect(),
        &format!("`{field}` does not occur in the cited {originals}"),
        "mend the step, or take the field out of `spans`; line endings and spaces count",
    )?;
    outcome.fault(
        MissingSupport,
        file,
        &wrong,
        &format!("`{field}` is not the text of the ranges that are reported in {originals}"),
        "count characters from 0, with the end exclusive, and list the ranges in the output's order",
    )?;
    let mut stored = Vec::new();
    for (input, its, _, mut spans, _) in found {
        spans.retain(|span| !wrong.contains(span.output));
        let table = SpanTable::of(spans);
        let fields = (field.to_owned(), its.clone());
        stored.push((
            input,
            Spans::of(fields, &table, |it| outcome.store_table(it))?,
        ));
    }
    Ok(stored)
}

/// Finds each output record's text in each record that it cites.
pub(crate) fn locate(own: &Column, original: &Column, mut pairs: Vec<(Row, Row)>) -> Vec<Span> {
    pairs.par_sort_unstable_by_key(|&(output, input)| (input, output));
    let within = |pairs: &[(Row, Row)]| {
        let input = pairs[0].1;
        let text = original.value(input).unwrap_or_default();
        let (characters, mut seeker) = (Characters::of(text), Seeker::over(text));
        let span = |&(output, _): &(Row, Row)| {
            let bytes = seeker.find(own.value(output).filter(|it| !it.is_empty())?)?;
            Some(Span {
                output,
                input,
                range: characters.position(bytes.start)..characters.position(bytes.end),
                offset: 0,
            })
        };
        Vec::from_iter(pairs.iter().filter_map(span))
    };
    pairs
        .par_chunk_by(|a, b| a.1 == b.1)
        .flat_map_iter(within)
        .collect()
}

/// Gives a text that is repeated each of its places in turn.
struct Seeker<'a> {
    text: &'a [u8],
    last: Range<usize>,
    /// In the order in which they were given, until one lies before the last.
    earlier: Vec<Range<usize>>,
    taken: HashSet<Range<usize>>,
}

impl<'a> Seeker<'a> {
    fn over(text: &'a str) -> Self {
        Self {
            text: text.as_bytes(),
            last: 0..0,
            earlier: Vec::new(),
            taken: HashSet::new(),
        }
    }

    /// After the last one; else overlapping it, as a window does; else anywhere that is free.
    fn find(&mut self, wanted: &str) -> Option<Range<usize>> {
        let text = self.text;
        let from = |start: usize| {
            let start = start + memmem::find(text.get(start..)?, wanted.as_bytes())?;
            Some(start..start + wanted.len())
        };
        let is_free = |it: &Range<usize>| !self.taken.contains(it);
        let next = from(self.last.end).filter(is_free);
        self.last = match next.or_else(|| from(self.last.start + 1).filter(is_free)) {
            Some(next) => next,
            None => {
                self.taken.extend(self.earlier.drain(..));
                let mut places = std::iter::successors(from(0), |it| from(it.start + 1));
                places
                    .find(|it| !self.taken.contains(it))
                    .or_else(|| from(0))?
            }
        };
        match self.taken.is_empty() {
            true => self.earlier.push(self.last.clone()),
            false => drop(self.taken.insert(self.last.clone())),
        }
        Some(self.last.clone())
    }
}

/// The spans' offsets hold their order in the report, until [`place_pieces`] sets them.
fn as_reported(original: &Column, ranges: &[ReportedRange], wrong: &mut RecordSet) -> Vec<Span> {
    let mut spans = Vec::new();
    for it in ranges {
        match original.value(it.input) {
            Some(_) if !it.range.is_empty() => spans.push(Span {
                output: it.output,
                input: it.input,
                range: it.range.clone(),
                offset: it.order,
            }),
            _ => drop(wrong.insert(it.output)),
        }
    }
    spans
}

/// Sets each span's offset. Gives the records that are not their pieces in order, with nothing
/// but white space around them.
fn place_pieces(own: &Column, mut pieces: Vec<(&mut Span, &Column)>) -> RecordSet {
    let record = |it: &(&mut Span, &Column)| (std::ptr::from_ref(it.1), it.0.input);
    pieces.sort_by_key(record);
    let mut texts = Vec::new();
    for pieces in pieces.chunk_by_mut(|a, b| record(a) == record(b)) {
        let original = Characters::of(pieces[0].1.value(pieces[0].0.input).unwrap_or_default());
        texts.extend(
            pieces
                .iter_mut()
                .map(|it| (original.get(&it.0.range), &mut *it.0)),
        );
    }
    texts.sort_by_key(|(_, span)| (span.output, span.offset));
    let mut wrong = RecordSet::new();
    for pieces in texts.chunk_by_mut(|a, b| a.1.output == b.1.output) {
        let row = pieces[0].1.output;
        let text = own.value(row).unwrap_or_default();
        let characters = Characters::of(text);
        let end = pieces.iter_mut().try_fold(0, |from, (piece, span)| {
            let start = from + text[from..].find((*piece)?)?;
            span.offset = characters.position(start);
            text[from..start]
                .trim()
                .is_empty()
                .then_some(start + (*piece)?.len())
        });
        if end.is_none_or(|end| !text[end..].trim().is_empty()) {
            wrong.insert(row);
        }
    }
    wrong
}
