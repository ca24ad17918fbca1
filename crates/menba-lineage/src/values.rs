//! Reads, in one scan of a file, all that the rules need of it.

use indexmap::{IndexMap, IndexSet};
use menba_model::{Error, Result};
use menba_pipeline::Filter;
use menba_pipeline::{Excluded, FromRule, RecordRule, Step, Test};
use menba_records::{Comparison, RecordSet, Side};

use crate::column::Column;
use crate::file::StepFile;

/// A field, and the form in which its values are held.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct View {
    field: String,
    form: Option<(Comparison, Side)>,
    /// Whether an array is held as a list of its elements.
    lists: bool,
}

impl View {
    pub fn exact(field: &str) -> Self {
        Self {
            field: field.to_owned(),
            form: None,
            lists: false,
        }
    }

    /// The output's and the input's side of a pair in `copies`.
    pub fn copied(rule: &RecordRule, (output, input): &(String, String)) -> (Self, Self) {
        let declared = rule.comparisons.iter().find(|(field, _)| field == output);
        let view = |field, side| Self {
            form: declared.map(|(_, comparison)| (comparison.clone(), side)),
            ..Self::exact(field)
        };
        (view(output, Side::Output), view(input, Side::Input))
    }

    /// The side that is looked up, and the input's, of a pair in `match`.
    pub fn matched(rule: &RecordRule, pair: &(String, String)) -> (Self, Self) {
        let (mut output, input) = Self::copied(rule, pair);
        output.lists = true;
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
    pub fn load(file: &StepFile<'_>, needs: Needs<'_>) -> Result<Self> {
        let mut fields = IndexSet::new();
        let mut place_of = |field: &String| fields.insert_full(field.clone()).0;
        let mut columns: Vec<_> = (needs.views.into_iter())
            .map(|view| {
                (
                    place_of(&view.field),
                    view,
                    Column::with_capacity(file.file.records as usize),
                )
            })
            .collect();
        let mut wheres = Vec::new();
        for tests in needs.wheres {
            let filters = tests
                .iter()
                .map(|(field, test)| Ok((place_of(field), Filter::new(test)?)));
            wheres.push((filters.collect::<Result<Vec<_>>>()?, Vec::new()));
        }
        let fields: Vec<String> = fields.into_iter().collect();
        let mut never_set: Vec<usize> = (0..fields.len()).collect();

        if !fields.is_empty() && file.file.records > 0 {
            let records = file.dataset.scan(&fields, |record| {
                never_set.retain(|&field| record.value(field).is_none());
                for (field, view, column) in &mut columns {
                    if view.lists {
                        for element in record.elements(*field) {
                            column.push_as(Some(element), view.form.as_ref());
                        }
                        // Under `blank`, null is a value to look up.
                        if view.form.is_some() && record.value(*field).is_none() {
                            column.push_as(None, view.form.as_ref());
                        }
                        column.end_list();
                    } else {
                        column.push_as(record.value(*field), view.form.as_ref());
                    }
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
            if records != file.file.records {
                let (name, expected) = (file.name(), file.file.records);
                return Err(Error::integrity(format!(
                    "`{name}` holds {records} records, but was captured with {expected}"
                )));
            }
        } else {
            never_set.clear();
        }
        Ok(Self {
            columns: columns
                .into_iter()
                .map(|(_, view, column)| (view, column))
                .collect(),
            passing: wheres
                .into_iter()
                .map(|(_, rows)| rows.into_iter().collect())
                .collect(),
            never_set: never_set
                .iter()
                .map(|&field| fields[field].clone())
                .collect(),
        })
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
