//! Reads, in one scan of a file, all that the rules need of it.

use indexmap::{IndexMap, IndexSet};
use menba_closure::graph::Part;
use menba_model::{Error, Result, canonical};
use menba_pipeline::Filter;
use menba_pipeline::{Excluded, FromRule, RecordRule, Step, Test};
use menba_records::{Comparison, Dataset, RecordSet, Row, Side};
use rayon::prelude::*;

use crate::column::Column;
use crate::file::StepFile;
use crate::job::{Memo, VERSION};

/// What is read of a shard is kept if the shard is at least this many times as large.
const WORTH_KEEPING: u64 = 4;
/// This share of the records tells how much room all will take.
const SAMPLE_SHARE: Row = 16;

/// A field, and the form in which its values are held.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct View {
    field: String,
    form: Option<(Comparison, Side)>,
    held: Held,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Held {
    Whole,
    /// A long value as its digest, which serves only to compare it.
    Short,
    /// An array as a list of its elements.
    Lists,
}

impl View {
    pub fn exact(field: &str) -> Self {
        Self {
            field: field.to_owned(),
            form: None,
            held: Held::Whole,
        }
    }

    /// The output's and the input's side of a pair in `copies`.
    pub fn copied(rule: &RecordRule, (output, input): &(String, String)) -> (Self, Self) {
        let declared = rule.comparisons.iter().find(|(field, _)| field == output);
        let view = |field, side| Self {
            form: declared.map(|(_, comparison)| (comparison.clone(), side)),
            held: Held::Short,
            ..Self::exact(field)
        };
        (view(output, Side::Output), view(input, Side::Input))
    }

    /// The side that is looked up, and the input's, of a pair in `match`.
    pub fn matched(rule: &RecordRule, pair: &(String, String)) -> (Self, Self) {
        let (mut output, mut input) = Self::copied(rule, pair);
        (output.held, input.held) = (Held::Lists, Held::Whole);
        (output, input)
    }
}

/// The place of the input that a rule's `via` names.
pub(crate) fn via_of(step: &Step, rule: &RecordRule) -> Option<usize> {
    let via = rule.via()?;
    step.inputs.iter().position(|input| input.name == via)
}

#[derive(Clone, Default)]
pub(crate) struct Needs<'a> {
    pub views: IndexSet<View>,
    /// The tests of each `where` rule.
    wheres: Vec<&'a [(String, Test)]>,
}

impl<'a> Needs<'a> {
    /// For each input, then each output.
    pub fn of_rules(step: &'a Step) -> Vec<Self> {
        let mut needs = vec![Self::default(); step.inputs.len() + step.outputs.len()];
        for (at, input) in step.inputs.iter().enumerate() {
            for rule in step.excluded.get(&input.name).into_iter().flatten() {
                match &rule.takes {
                    Excluded::Where(tests) => needs[at].wheres.push(tests),
                    Excluded::Same(fields) | Excluded::Near { fields, .. } => {
                        needs[at].add_exact(fields)
                    }
                    Excluded::Rest(_) => {}
                }
            }
            for (output_at, output) in (step.inputs.len()..).zip(step.outputs.values()) {
                let Some(FromRule::Records(rule)) = output.from.get(&input.name) else {
                    continue;
                };
                let wanted_at = via_of(step, rule).unwrap_or(output_at);
                let matched = rule.matched().iter();
                let matched = matched.map(|pair| (wanted_at, View::matched(rule, pair)));
                let copied = rule.copies.iter();
                let copied = copied.map(|pair| (output_at, View::copied(rule, pair)));
                let spanned = rule.spans.iter();
                let spanned =
                    spanned.map(|it| (output_at, (View::exact(&it.0), View::exact(&it.1))));
                for (own_at, (own, of_input)) in matched.chain(copied).chain(spanned) {
                    needs[own_at].views.insert(own);
                    needs[at].views.insert(of_input);
                }
            }
        }
        needs
    }

    pub fn only_wheres(self) -> Self {
        let views = IndexSet::new();
        Self { views, ..self }
    }

    pub fn add_exact(&mut self, fields: &[String]) {
        self.views
            .extend(fields.iter().map(|field| View::exact(field)));
    }
}

pub(crate) struct Values {
    columns: IndexMap<View, Column>,
    /// For each `where` rule, the rows that pass its tests.
    pub passing: Vec<RecordSet>,
    /// Fields that are null or missing in every record: in JSON, most likely misspelt.
    pub never_set: Vec<String>,
}

impl Values {
    /// With a `memo`, a file of several shards is read shard by shard, and each only once.
    pub fn load(file: &StepFile<'_>, needs: Needs<'_>, memo: Option<&dyn Memo>) -> Result<Self> {
        let records = file.file.records;
        let is_needed = records > 0 && !(needs.views.is_empty() && needs.wheres.is_empty());
        Ok(match memo {
            _ if !is_needed => Self::empty(&needs, 0),
            Some(memo) if file.file.parts.len() > 1 => Self::of_shards(file, &needs, memo)?,
            _ => Self::scan(file.dataset, records, &needs)?,
        })
    }

    fn empty(needs: &Needs<'_>, records: Row) -> Self {
        let column = |view: &View| (view.clone(), Column::with_capacity(records as usize));
        Self {
            columns: needs.views.iter().map(column).collect(),
            passing: vec![RecordSet::new(); needs.wheres.len()],
            never_set: Vec::new(),
        }
    }

    fn scan(dataset: &Dataset, expected: Row, needs: &Needs<'_>) -> Result<Self> {
        let (mut values, mut fields) = (Self::empty(needs, expected), IndexSet::new());
        let mut place_of = |field: &String| fields.insert_full(field.clone()).0;
        let places = Vec::from_iter(needs.views.iter().map(|view| place_of(&view.field)));
        let mut wheres = Vec::new();
        for tests in &needs.wheres {
            let filters = tests
                .iter()
                .map(|(field, test)| Ok((place_of(field), Filter::new(test)?)));
            wheres.push((filters.collect::<Result<Vec<_>>>()?, Vec::new()));
        }
        let fields: Vec<String> = fields.into_iter().collect();
        let mut never_set: Vec<usize> = (0..fields.len()).collect();

        let records = dataset.scan(&fields, |record| {
            never_set.retain(|&field| record.value(field).is_none());
            for (&field, (view, column)) in places.iter().zip(&mut values.columns) {
                let (value, form) = (record.value(field), view.form.as_ref());
                match view.held {
                    Held::Whole => column.push_as(value, form),
                    Held::Short => column.push_short(value, form),
                    Held::Lists => {
                        for element in record.elements(field) {
                            column.push_as(Some(element), form);
                        }
                        // Under `blank`, null is a value to look up.
                        if form.is_some() && value.is_none() {
                            column.push_as(None, form);
                        }
                        column.end_list();
                    }
                }
            }
            if record.row() == expected / SAMPLE_SHARE {
                let columns = values.columns.values_mut();
                columns.for_each(|column| column.expect_times(SAMPLE_SHARE as usize - 1));
            }
            for (filters, rows) in &mut wheres {
                if filters
                    .iter()
                    .all(|(field, filter)| filter.passes(record.value(*field)))
                {
                    rows.push(record.row());
                }
            }
            Ok(())
        })?;
        if records != expected {
            let name = dataset.name();
            return Err(Error::integrity(format!(
                "`{name}` holds {records} records, but was captured with {expected}"
            )));
        }
        let passing = wheres.into_iter().map(|it| it.1.into_iter().collect());
        values.passing = passing.collect();
        values.never_set = never_set.iter().map(|&it| fields[it].clone()).collect();
        Ok(values)
    }

    fn of_shards(file: &StepFile<'_>, needs: &Needs<'_>, memo: &dyn Memo) -> Result<Self> {
        let views = format!("{:?}", needs.views);
        let reading = (
            env!("CARGO_PKG_VERSION"),
            views,
            &needs.wheres,
            &file.file.profile,
        );
        let reading = canonical::root(VERSION, &reading);
        let read = |&(shard, part): &(usize, &Part)| {
            let key = canonical::root(VERSION, &(reading, &part.path, part.sha256));
            if let Some(bytes) = memo.recall(key) {
                return Ok(bytes);
            }
            let values = Self::scan(&file.dataset.only(shard..shard + 1), part.records, needs)?;
            let bytes = values.to_bytes(part.records);
            if bytes.len() as u64 * WORTH_KEEPING <= part.size {
                memo.keep(key, &bytes);
            }
            Ok(bytes)
        };
        let parts = file.file.parts.iter().enumerate();
        let parts = Vec::from_iter(parts.filter(|(_, part)| part.records > 0));
        let (mut values, mut before) = (Self::empty(needs, file.file.records), 0);
        for some in parts.chunks(rayon::current_num_threads() * 2) {
            let read: Vec<Result<Vec<u8>>> = some.par_iter().map(read).collect();
            for (bytes, (_, part)) in read.into_iter().zip(some) {
                let appended = values.append(&bytes?, before, part.records);
                appended.ok_or_else(|| Error::integrity("remembered values are unreadable"))?;
                before += part.records;
            }
        }
        Ok(values)
    }

    /// A line of JSON, then each column.
    fn to_bytes(&self, records: Row) -> Vec<u8> {
        let passing = Vec::from_iter(self.passing.iter().map(RecordSet::stretches));
        let mut bytes = canonical::to_vec(&(passing, &self.never_set));
        bytes.push(b'\n');
        for (view, column) in &self.columns {
            column.write_to(records, view.held == Held::Lists, &mut bytes);
        }
        bytes
    }

    fn append(&mut self, bytes: &[u8], before: Row, records: Row) -> Option<()> {
        let (head, mut rest) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
        let (passing, never_set): (Vec<Vec<(Row, Row)>>, Vec<String>) =
            serde_json::from_slice(head).ok()?;
        for (all, own) in self.passing.iter_mut().zip(passing) {
            *all |= &RecordSet::from_stretches(own.iter().map(|it| (it.0 + before, it.1 + before)));
        }
        match before {
            0 => self.never_set = never_set,
            _ => self.never_set.retain(|field| never_set.contains(field)),
        }
        for (view, column) in &mut self.columns {
            column.append_from(records, view.held == Held::Lists, &mut rest)?;
        }
        Some(())
    }

    /// The view must be among the [`Needs`] that were loaded.
    pub fn column(&self, view: &View) -> &Column {
        &self.columns[view]
    }

    pub fn exact(&self, fields: &[String]) -> Vec<&Column> {
        let column = |field: &String| self.column(&View::exact(field));
        fields.iter().map(column).collect()
    }
}
