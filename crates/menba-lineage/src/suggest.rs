//! Proposes, for an output and an input with no rule, the rule that fits their bytes.
//!
//! One pass over the input finds the fields that hold the values of a sample of the output. A
//! second tries the most promising rules. Both stop at a bound, so the answer is only a proposal.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::ControlFlow;

use indexmap::IndexSet;
use menba_model::Result;
use menba_model::yaml::quote;
use menba_pipeline::Many;
use menba_records::{Row, Scanned};

use crate::file::StepFile;

const MOST_FIELDS: usize = 64;
const NAMING: Bound = Bound {
    records: 100,
    bytes: 1 << 20,
};
const SAMPLE: Bound = Bound {
    records: 5_000,
    bytes: 4 << 20,
};
const SEARCH: Bound = Bound {
    records: 1_000_000,
    bytes: 128 << 20,
};
const SINGLE_FIELDS_TRIED: usize = 6;
const FIELDS_PAIRED: usize = 4;

#[derive(Clone, Copy)]
struct Bound {
    records: Row,
    bytes: usize,
}

/// A value, by its number among the sample's distinct values.
type Value = u32;
const NULL: Value = 0;
const EMPTY: Value = 1;
/// A value of the input that is not in the sample.
const OTHER: Value = 2;

/// Places of an output field and an input field.
type Pair = (usize, usize);

/// What to tell the user who wrote no rule.
pub(crate) fn hint(output: &StepFile<'_>, input: &StepFile<'_>, reported: bool) -> Result<String> {
    let paste = |rule: &str| format!("  from:\n    {}: {rule}", quote(input.name()));
    let under = format!("add under `{}`", output.name());
    if reported {
        let rule = paste("{ by: reported }");
        return Ok(format!(
            "the step reports this lineage; to use it, {under}:\n{rule}"
        ));
    }
    let proposal = match Study::new(output, input).and_then(|study| study.propose()) {
        // Such as two columns of one name. They need no mending until a rule names them.
        Err(error) if error.code().blames_data() => None,
        proposal => proposal?,
    };
    Ok(match proposal {
        Some((extent, rule)) => format!(
            "this rule fits {extent}; if it is what the step does, {under}:\n{}",
            paste(&rule)
        ),
        None => format!(
            "no `match` was found; write one or `{{ by: reported }}`, or, if every record depends on all of the input, {under}:\n{}",
            paste("whole")
        ),
    })
}

/// Visits the given records until the bound. Returns whether it saw them all.
fn scan(
    file: &StepFile<'_>,
    fields: &[String],
    bound: Bound,
    mut visit: impl FnMut(&Scanned<'_>) -> Result<usize>,
) -> Result<bool> {
    let mut bytes = 0;
    let scanned = file.dataset.scan_until(fields, |record| {
        if record.row() > bound.records || bytes > bound.bytes {
            return Ok(ControlFlow::Break(()));
        }
        if file.given.contains(record.row()) {
            bytes += visit(record)?;
        }
        Ok(ControlFlow::Continue(()))
    });
    Ok(scanned?.is_continue())
}

fn field_names(file: &StepFile<'_>) -> Result<Vec<String>> {
    let mut names: IndexSet<String> = file.dataset.key().iter().cloned().collect();
    scan(file, &[], NAMING, |record| {
        let fields = record.fields()?;
        let size = fields
            .iter()
            .flat_map(|field| &field.1)
            .map(String::len)
            .sum();
        names.extend(fields.into_iter().map(|field| field.0));
        Ok(size)
    })?;
    Ok(names.into_iter().take(MOST_FIELDS).collect())
}

struct Study<'a> {
    input: &'a StepFile<'a>,
    output_fields: Vec<String>,
    input_fields: Vec<String>,
    values: HashMap<String, Value>,
    /// The output's first records.
    sample: Vec<Vec<Value>>,
    output_records: Row,
}

/// The input records that one output record's values find.
#[derive(Default)]
struct Hits {
    count: u32,
    first: Vec<Value>,
    last: Vec<Value>,
}

/// A rule that holds on the sample. With no `matched` fields it is `by: position`.
struct Fit {
    matched: Vec<Pair>,
    copies: Vec<Pair>,
    many: Option<Many>,
    found: usize,
}

impl<'a> Study<'a> {
    fn new(output: &StepFile<'_>, input: &'a StepFile<'a>) -> Result<Self> {
        let output_fields = field_names(output)?;
        let mut values = HashMap::from([(String::new(), EMPTY)]);
        let mut sample = Vec::new();
        scan(output, &output_fields, SAMPLE, |record| {
            let texts = (0..output_fields.len()).map(|field| record.value(field));
            let mut number = |text: &str| {
                let next = values.len() as Value + OTHER;
                *values.entry(text.to_owned()).or_insert(next)
            };
            sample.push(
                texts
                    .clone()
                    .map(|text| text.map_or(NULL, &mut number))
                    .collect(),
            );
            Ok(texts.flatten().map(str::len).sum())
        })?;
        Ok(Self {
            input,
            output_fields,
            input_fields: field_names(input)?,
            values,
            sample,
            output_records: output.file.records,
        })
    }

    fn search(&self, mut visit: impl FnMut(&[Value])) -> Result<bool> {
        let mut values = Vec::new();
        scan(self.input, &self.input_fields, SEARCH, |record| {
            let texts = (0..self.input_fields.len()).map(|field| record.value(field));
            let number = |text: &str| self.values.get(text).copied().unwrap_or(OTHER);
            values.clear();
            values.extend(texts.clone().map(|text| text.map_or(NULL, number)));
            visit(&values);
            Ok(texts.flatten().map(str::len).sum())
        })
    }

    /// What the rule was tried on, and its text.
    fn propose(&self) -> Result<Option<(String, String)>> {
        if self.sample.is_empty() || self.output_fields.is_empty() || self.input_fields.is_empty() {
            return Ok(None);
        }
        let mut trials: Vec<_> = (self.candidates()?.into_iter())
            .map(|matched| {
                let keys = self.sample.iter().map(|record| key_of(record, &matched));
                let hits: HashMap<_, _> = keys.map(|key| (key, Hits::default())).collect();
                (matched, hits)
            })
            .collect();
        let (mut key, mut leading) = (Vec::new(), Vec::new());
        let complete = self.search(|record| {
            if leading.len() < self.sample.len() {
                leading.push(record.to_vec());
            }
            for (matched, hits) in &mut trials {
                key.clear();
                key.extend(matched.iter().map(|pair| record[pair.1]));
                if !key.contains(&NULL)
                    && !key.contains(&OTHER)
                    && let Some(hits) = hits.get_mut(&key)
                {
                    hits.count += 1;
                    record.clone_into(&mut hits.last);
                    if hits.count == 1 {
                        record.clone_into(&mut hits.first);
                    }
                }
            }
        })?;

        let mut fits: Vec<_> = (trials.iter())
            .filter_map(|(matched, hits)| self.fit(matched, hits, complete))
            .collect();
        if self.input.given.count() == u64::from(self.output_records) {
            let cited = (0..self.sample.len()).map(|at| leading.get(at).map(Vec::as_slice));
            let copies = self.copies(&[], &cited.collect::<Vec<_>>(), complete);
            fits.extend((!copies.is_empty()).then_some(Fit {
                matched: Vec::new(),
                copies,
                many: None,
                found: self.sample.len(),
            }));
        }
        let best = fits.into_iter().min_by_key(|fit| Reverse(self.merit(fit)));
        let extent = match (self.sample.len(), complete) {
            (sampled, true) if sampled == self.output_records as usize => "the bytes".to_owned(),
            (sampled, true) => format!("its first {sampled} records"),
            (sampled, false) => format!("its first {sampled} records and the start of the input"),
        };
        Ok(best.map(|fit| (extent, self.text(&fit, complete))))
    }

    /// Sets of fields to match on: the input's key, single fields, and pairs of them.
    fn candidates(&self) -> Result<IndexSet<Vec<Pair>>> {
        let width = self.input_fields.len();
        let mut counts = vec![0_u8; (self.values.len() + OTHER as usize) * width];
        let complete = self.search(|record| {
            for (field, &value) in record
                .iter()
                .enumerate()
                .filter(|(_, value)| **value > OTHER)
            {
                let count = &mut counts[value as usize * width + field];
                *count = count.saturating_add(1);
            }
        })?;
        let mut pairs = Vec::new();
        for pair in (0..self.output_fields.len()).flat_map(|a| (0..width).map(move |b| (a, b))) {
            let hits =
                (self.sample.iter()).map(|record| counts[record[pair.0] as usize * width + pair.1]);
            let found = hits.clone().filter(|&hits| hits > 0).count();
            let unique = hits.filter(|&hits| hits == 1).count();
            if self.is_enough(found, complete) {
                pairs.push((Reverse((found + unique, self.is_namesake(pair))), pair));
            }
        }
        pairs.sort_unstable();
        let pairs: Vec<Pair> = pairs.into_iter().map(|(_, pair)| pair).collect();

        let best_for = |field| pairs.iter().copied().find(|pair| pair.1 == field);
        let key: Option<Vec<_>> = (0..self.input.dataset.key().len()).map(best_for).collect();
        let mut candidates: IndexSet<_> = key.into_iter().filter(|key| !key.is_empty()).collect();
        candidates.extend(
            pairs
                .iter()
                .take(SINGLE_FIELDS_TRIED)
                .map(|&pair| vec![pair]),
        );
        let leading = &pairs[..pairs.len().min(FIELDS_PAIRED)];
        for &a in leading {
            let others = leading.iter().filter(|b| a.0 < b.0 && a.1 != b.1);
            candidates.extend(others.map(|&b| vec![a, b]));
        }
        let distinct = |matched: &Vec<Pair>| {
            matched
                .iter()
                .map(|pair| pair.0)
                .collect::<IndexSet<_>>()
                .len()
                == matched.len()
        };
        candidates.retain(distinct);
        Ok(candidates)
    }

    /// Half of the sample must be found; less, if only the start of the input was searched.
    fn is_enough(&self, found: usize, complete: bool) -> bool {
        found * if complete { 2 } else { 50 } >= self.sample.len()
    }

    fn is_namesake(&self, (output, input): Pair) -> bool {
        self.output_fields[output] == self.input_fields[input]
    }

    /// The key's fields come first among the input's.
    fn is_key(&self, matched: &[Pair]) -> bool {
        let key = self.input.dataset.key().len();
        key > 0 && matched.len() == key && matched.iter().all(|pair| pair.1 < key)
    }

    fn fit(
        &self,
        matched: &[Pair],
        hits: &HashMap<Vec<Value>, Hits>,
        complete: bool,
    ) -> Option<Fit> {
        let hits: Vec<_> = (self.sample.iter())
            .map(|record| Some(&hits[&key_of(record, matched)]).filter(|hits| hits.count > 0))
            .collect();
        let copies_of = |pick: fn(&Hits) -> &[Value]| {
            let cited: Vec<_> = hits.iter().map(|hits| hits.map(pick)).collect();
            self.copies(matched, &cited, complete)
        };
        let (first, last) = (copies_of(|hits| &hits.first), copies_of(|hits| &hits.last));
        let (many, copies) = if hits.iter().flatten().all(|hits| hits.count == 1) {
            (None, first)
        } else if last.len() > first.len() {
            (Some(Many::Last), last)
        } else if first.is_empty() {
            (Some(Many::All), first)
        } else {
            (Some(Many::First), first)
        };
        let found = hits.iter().flatten().count();
        self.is_enough(found, complete).then(|| Fit {
            matched: matched.to_vec(),
            copies,
            many,
            found,
        })
    }

    /// The other output fields that always equal a field of the cited record.
    fn copies(&self, matched: &[Pair], cited: &[Option<&[Value]>], complete: bool) -> Vec<Pair> {
        let records = || self.sample.iter().zip(cited);
        let holds = |&(output, input): &Pair| {
            records().all(|(record, cited)| match cited {
                Some(cited) => record[output] == cited[input],
                None => !complete || record[output] <= EMPTY,
            }) && records().any(|(record, cited)| cited.is_some() && record[output] > EMPTY)
        };
        let original = |output| {
            let pairs = (0..self.input_fields.len()).map(|input| (output, input));
            pairs
                .filter(holds)
                .min_by_key(|&pair| !self.is_namesake(pair))
        };
        let others = (0..self.output_fields.len())
            .filter(|&field| matched.iter().all(|pair| pair.0 != field));
        others.filter_map(original).collect()
    }

    /// The best rule explains most of the output's fields, and then asks least of the user.
    fn merit(&self, fit: &Fit) -> impl Ord + use<> {
        (
            fit.matched.len() + fit.copies.len(),
            fit.found,
            self.is_key(&fit.matched),
            fit.many.is_none(),
            !fit.matched.is_empty(),
            Reverse(fit.matched.len()),
            fit.matched.iter().all(|&pair| self.is_namesake(pair)),
        )
    }

    fn text(&self, fit: &Fit, complete: bool) -> String {
        let map = |pairs: &[Pair]| {
            let entry = |&(output, input): &Pair| {
                format!(
                    "{}: {}",
                    quote(&self.output_fields[output]),
                    quote(&self.input_fields[input])
                )
            };
            format!(
                "{{ {} }}",
                pairs.iter().map(entry).collect::<Vec<_>>().join(", ")
            )
        };
        let mut entries = vec![match fit.matched.as_slice() {
            [] => "by: position".to_owned(),
            matched => format!("match: {}", map(matched)),
        }];
        entries.extend(fit.many.map(|many| format!("many: {many}")));
        if !fit.copies.is_empty() {
            entries.push(format!("copies: {}", map(&fit.copies)));
        }
        if complete && fit.found < self.sample.len() {
            entries.push("optional: true".to_owned());
        }
        format!("{{ {} }}", entries.join(", "))
    }
}

fn key_of(record: &[Value], matched: &[Pair]) -> Vec<Value> {
    matched.iter().map(|pair| record[pair.0]).collect()
}
