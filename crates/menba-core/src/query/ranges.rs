//! Follows ranges of text back through the steps, and finds the text that nothing cites.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use menba_closure::graph::{File, Link};
use menba_model::{FileId, Result};
use menba_records::{Characters, Row, Span};
use serde::Serialize;

use crate::query::{RecordInfo, View};

/// So many characters are shown on each side of a range.
const MARGIN: u32 = 40;

/// A range of one field's text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct TextRange {
    /// The field's name.
    pub field: String,
    /// In characters, from 0.
    pub start: u32,
    /// Exclusive.
    pub end: u32,
}

/// A range with its text.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Passage {
    /// Where it lies.
    #[serde(flatten)]
    pub range: TextRange,
    /// Some of the text before it.
    pub before: String,
    /// Its characters.
    pub text: String,
    /// Some of the text after it.
    pub after: String,
}

/// What of one record the traced record is made from.
#[derive(Debug, Clone, Default)]
pub(super) struct Taken {
    /// Whether some path gives no ranges, so that all of its own ranges count.
    is_all: bool,
    ranges: BTreeSet<TextRange>,
}

/// By file and row. A scope without spans leaves it empty.
#[derive(Default)]
pub(super) struct Ranges(HashMap<FileId, BTreeMap<Row, Taken>>);

impl Ranges {
    pub fn of_record(view: &View, file: &File, row: Row) -> Result<Self> {
        let all = Taken {
            is_all: true,
            ..Taken::default()
        };
        Self::behind(view, file, [(row, all)].into())
    }

    /// Goes on from an imported file, in the release that made it.
    pub fn upstream(&self, imported: &File, view: &View, original: &File) -> Result<Self> {
        Self::behind(
            view,
            original,
            self.0.get(&imported.id).cloned().unwrap_or_default(),
        )
    }

    fn behind(view: &View, file: &File, start: BTreeMap<Row, Taken>) -> Result<Self> {
        let mut reached = HashMap::from([(file.id, start)]);
        if !view.has_spans() {
            return Ok(Self(reached));
        }
        for link in view
            .graph()
            .runs
            .iter()
            .rev()
            .flat_map(|run| &run.account.links)
        {
            let Some(outputs) = reached.remove(&link.output) else {
                continue;
            };
            let inputs = reached.entry(link.input).or_default();
            for (row, taken) in &outputs {
                step_back(view, link, *row, taken, inputs)?;
            }
            reached.insert(link.output, outputs);
        }
        Ok(Self(reached))
    }

    pub fn of(&self, file: &File, row: Row) -> Vec<TextRange> {
        let taken = self.0.get(&file.id).and_then(|rows| rows.get(&row));
        Vec::from_iter(taken.into_iter().flat_map(|it| it.ranges.iter().cloned()))
    }
}

fn step_back(
    view: &View,
    link: &Link,
    row: Row,
    taken: &Taken,
    inputs: &mut BTreeMap<Row, Taken>,
) -> Result<()> {
    for spans in &link.spans {
        let (own, field) = &spans.fields;
        for span in spans.open(|it| view.evidence().table(it))?.of_output(row)? {
            let parts = taken.ranges.iter().filter(|it| it.field == *own);
            let parts = parts
                .map(|it| (it.start, it.end))
                .chain(taken.is_all.then_some((0, u32::MAX)));
            let ranges = parts.filter_map(|part| within(&span, part, field));
            inputs.entry(span.input).or_default().ranges.extend(ranges);
        }
    }
    let cited = view.cited_by_one(link, row)?.rows;
    // A copy that is trimmed or read as a number may have its characters elsewhere.
    let is_exact = |own: &String| {
        link.compares
            .as_ref()
            .is_none_or(|it| !it.by.contains_key(own))
    };
    let copies = link
        .copies
        .iter()
        .filter(|it| cited.count() == 1 && is_exact(&it.0));
    let copied = copies.flat_map(|(own, field)| {
        let ranges = taken.ranges.iter().filter(move |it| it.field == *own);
        ranges.map(|it| TextRange {
            field: field.clone(),
            ..*it
        })
    });
    let copied = Vec::from_iter(copied);
    for input in cited.iter() {
        let input = inputs.entry(input).or_default();
        input.is_all |= link.spans.is_empty() && (taken.is_all || copied.is_empty());
        input.ranges.extend(copied.iter().cloned());
    }
    Ok(())
}

/// Where the characters `start..end` of the output's text lie in the input, as far as `span` gives them.
fn within(span: &Span, (start, end): (u32, u32), field: &str) -> Option<TextRange> {
    let place = |at: u32| {
        span.range
            .start
            .saturating_add(at.saturating_sub(span.offset))
    };
    let (start, end) = (place(start), place(end).min(span.range.end));
    (start < end).then(|| TextRange {
        field: field.into(),
        start,
        end,
    })
}

/// Those of the ranges whose text the scope holds.
pub(super) fn passages(record: &RecordInfo, ranges: &[TextRange]) -> Vec<Passage> {
    let mut passages = Vec::new();
    for ranges in ranges.chunk_by(|one, other| one.field == other.field) {
        let Some(text) = text_of(record, &ranges[0].field) else {
            continue;
        };
        let text = Characters::of(&text);
        passages.extend(
            ranges
                .iter()
                .filter_map(|range| passage(&text, range.clone())),
        );
    }
    passages
}

fn passage(text: &Characters<'_>, range: TextRange) -> Option<Passage> {
    let (start, end) = (range.start, range.end);
    Some(Passage {
        before: text.get(&(start.saturating_sub(MARGIN)..start))?.into(),
        text: text.get(&(start..end))?.into(),
        after: text
            .get(&(end..end.saturating_add(MARGIN).min(text.count())))?
            .into(),
        range,
    })
}

/// A field may be a JSON pointer into a nested value.
fn text_of(record: &RecordInfo, field: &str) -> Option<String> {
    let values = record.values.as_ref()?;
    let named = |name: &str| values.iter().find(|it| it.0 == name).and_then(|it| it.1);
    named(field).map(str::to_owned).or_else(|| {
        let pointer = field.strip_prefix('/')?;
        let (top, rest) = pointer.split_at(pointer.find('/')?);
        let nested: serde_json::Value = serde_json::from_str(named(top)?).ok()?;
        Some(nested.pointer(rest)?.as_str()?.to_owned())
    })
}

impl View {
    fn has_spans(&self) -> bool {
        let mut links = self.graph().runs.iter().flat_map(|run| &run.account.links);
        links.any(|link| !link.spans.is_empty())
            || self.upstream.values().flatten().any(Self::has_spans)
    }

    /// In the fields that some rule takes spans from: the stretches, other than white space, that none covers.
    pub(super) fn uncited(&self, file: &File, record: &RecordInfo) -> Result<Vec<Passage>> {
        let mut cited: BTreeMap<&String, Vec<(u32, u32)>> = BTreeMap::new();
        let links = self.graph().runs.iter().flat_map(|run| &run.account.links);
        for spans in links
            .filter(|it| it.input == file.id)
            .flat_map(|it| &it.spans)
        {
            let found = spans
                .open(|it| self.evidence().table(it))?
                .of_input(record.row)?;
            let ranges = found.iter().map(|it| (it.range.start, it.range.end));
            cited.entry(&spans.fields.1).or_default().extend(ranges);
        }
        let mut uncited = Vec::new();
        for (field, mut ranges) in cited {
            let Some(text) = text_of(record, field) else {
                continue;
            };
            let text = Characters::of(&text);
            ranges.push((text.count(), text.count()));
            ranges.sort_unstable();
            let mut covered = 0;
            for (start, end) in ranges {
                let gap = (covered < start).then(|| trimmed(&text, field, covered, start));
                uncited.extend(gap.flatten().and_then(|range| passage(&text, range)));
                covered = covered.max(end);
            }
        }
        Ok(uncited)
    }
}

fn trimmed(text: &Characters<'_>, field: &str, start: u32, end: u32) -> Option<TextRange> {
    let gap = text.get(&(start..end))?;
    let start = start + gap.chars().take_while(|it| it.is_whitespace()).count() as u32;
    let end = start + gap.trim().chars().count() as u32;
    (start < end).then(|| TextRange {
        field: field.into(),
        start,
        end,
    })
}
