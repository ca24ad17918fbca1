//! Holds each span to an edge of its link, and to the two texts where the bundle has both.

use std::sync::Mutex;

use menba_model::Result;
use menba_model::vocabulary::BlockingSet::MissingSupport;
use menba_records::{Characters, RecordDecoder, RecordSet, Row, Span};
use xxhash_rust::xxh3::xxh3_128;

use crate::graph::{File, Link, Spans};
use crate::validate::REBUILD;
use crate::{Bundle, Evidence, Finding};

pub(super) fn check(bundle: &Bundle) -> Result<Vec<Finding>> {
    let (graph, mut findings) = (bundle.graph(), Vec::new());
    for link in graph.runs.iter().flat_map(|run| &run.account.links) {
        let Some((output, input)) = graph.file(link.output).zip(graph.file(link.input)) else {
            continue;
        };
        for named in &link.spans {
            let rows = wrong_rows(bundle, link, named, [output, input])?;
            let (own, its) = &named.fields;
            let cause = format!(
                "`{own}` is not the cited range of `{its}` in `{}`",
                input.name
            );
            let finding = Finding::new(MissingSupport, cause, REBUILD).in_file(&output.name);
            findings.extend((!rows.is_empty()).then(|| finding.with_rows(rows)));
        }
    }
    Ok(findings)
}

fn wrong_rows(bundle: &Bundle, link: &Link, named: &Spans, files: [&File; 2]) -> Result<RecordSet> {
    let mut spans = named.open(|table| bundle.table(table))?.all()?;
    let edges = link.edges.map(|edges| bundle.table(&edges)?.pairs());
    let edges = edges.transpose()?.unwrap_or_default();
    let is_stray = |span: &&Span| edges.binary_search(&(span.output, span.input)).is_err();
    let mut wrong: RecordSet = spans.iter().filter(is_stray).map(|it| it.output).collect();

    // Of the output's text: the hash of each span's characters, or `None` if it is too short.
    let mut wanted: Vec<Option<Option<u128>>> = vec![None; spans.len()];
    let marks = Mutex::new(&mut wanted);
    each_text(bundle, files[0], &named.fields.0, |row, text| {
        let (first, text) = (
            spans.partition_point(|it| it.output < row),
            Characters::of(text),
        );
        let own = spans[first..].iter().take_while(|it| it.output == row);
        for (at, span) in (first..).zip(own) {
            let end = span.offset.saturating_add(span.range.len() as u32);
            marks.lock().expect("no holder panics")[at] = Some(mark(&text, &(span.offset..end)));
        }
    })?;
    let known = spans
        .drain(..)
        .zip(wanted)
        .filter_map(|it| Some((it.0, it.1?)));
    let mut known = Vec::from_iter(known);
    known.sort_unstable_by_key(|(span, _)| span.input);
    let differing = Mutex::new(&mut wrong);
    each_text(bundle, files[1], &named.fields.1, |row, text| {
        let (first, text) = (
            known.partition_point(|it| it.0.input < row),
            Characters::of(text),
        );
        for (span, wanted) in known[first..].iter().take_while(|it| it.0.input == row) {
            if wanted.is_none() || mark(&text, &span.range) != *wanted {
                differing
                    .lock()
                    .expect("no holder panics")
                    .insert(span.output);
            }
        }
    })?;
    Ok(wrong)
}

fn mark(text: &Characters<'_>, range: &std::ops::Range<u32>) -> Option<u128> {
    Some(xxh3_128(text.get(range)?.as_bytes()))
}

/// Visits, in no order, the field of each record whose text the bundle holds.
fn each_text(
    bundle: &Bundle,
    file: &File,
    field: &str,
    visit: impl Fn(Row, &str) + Sync,
) -> Result<()> {
    let fields = [field.to_owned()];
    if (bundle.graph().release.iter()).any(|release| release.outputs.contains(&file.id)) {
        bundle.dataset(file)?.scan(&fields, |record| {
            visit(record.row(), record.value(0).unwrap_or_default());
            Ok(())
        })?;
    } else if let Some(reader) = bundle.reader(file)? {
        let decoder = RecordDecoder::new(&file.profile, reader.columns(), &fields);
        reader.fold(|(), line| match line.payload() {
            Some(bytes) => decoder.decode(&bytes, |values| {
                if let Some(text) = values.get(0) {
                    visit(line.row, text.unwrap_or_default());
                }
            }),
            None => Ok(()),
        })?;
    }
    Ok(())
}
