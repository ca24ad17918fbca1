//! The file that corrections apply to, and what it says now of the records that they name.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use menba_closure::graph::{File, Graph};
use menba_model::{Code, Error, Result};
use menba_pipeline::{Action, Output, Pipeline, Provider, Step};
use menba_records::{Dataset, Fields, Format, RecordSet, Row};
use xxhash_rust::xxh3::xxh3_128;

use crate::state::entries::State;

/// A file before curation.
pub(crate) struct Base<'a> {
    pub file: &'a File,
    pub domain: String,
}

pub(crate) fn selected<'a>(selection: &'a Graph, name: &str) -> Result<&'a File> {
    selection.file_named(name).ok_or_else(|| {
        let known = selection.files.iter().map(|file| file.name.as_str());
        let known: Vec<&str> = known.collect::<BTreeSet<_>>().into_iter().collect();
        Error::not_found(format!("the last run has no file `{name}`"))
            .with_hint(format!("its files are: {}", known.join(", ")))
    })
}

/// The `curate` step that reads or writes a file, with its input and its output.
pub(crate) fn curate_step<'a>(
    pipeline: &'a Pipeline,
    name: &str,
) -> Option<(&'a Step, &'a str, &'a Output)> {
    let mut steps = pipeline
        .steps
        .values()
        .filter_map(|step| match &step.action {
            Action::Curate { input, .. } => Some((step, input.as_str(), &step.outputs[0])),
            Action::Run(_) => None,
        });
    steps.find(|(_, input, output)| *input == name || output.file.name == name)
}

/// The namespaces under which the records of this file may have been corrected, its own first.
///
/// That of the step's output is among them, so that a corrected file can take over its input's name.
pub(crate) fn domains(
    pipeline: &Pipeline,
    name: &str,
    output: Option<&Output>,
) -> IndexSet<String> {
    let own = pipeline.output(name).map_or(name, |(_, it)| &it.entity);
    let output = output.map(|output| output.entity.as_str());
    [own].into_iter().chain(output).map(String::from).collect()
}

/// The one of `known` that the state uses, if any.
pub(crate) fn domain_in<'a>(state: &State, known: &'a [String]) -> Result<Option<&'a String>> {
    let is_used = |domain: &&String| state.0.values().any(|entry| entry.domain == **domain);
    match known.iter().filter(is_used).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [domain] => Ok(Some(domain)),
        _ => Err(Error::input(
            Code::AmbiguousTarget,
            format!("both `{}` have corrections", known.join("` and `")),
        )
        .with_hint("give the step's output an `entity` that has none")),
    }
}

impl<'a> Base<'a> {
    /// `name` is the input of a `curate` step, present or future, or its output.
    pub fn of(name: &str, pipeline: &Pipeline, selection: &'a Graph, live: &State) -> Result<Self> {
        let step = curate_step(pipeline, name);
        let file = selected(selection, step.map_or(name, |(_, input, _)| input))?;
        require_curable(file)?;
        let known = Vec::from_iter(domains(pipeline, &file.name, step.map(|it| it.2)));
        let domain = domain_in(live, &known)?.unwrap_or(&known[0]).clone();
        Ok(Self { file, domain })
    }

    pub fn is_table(&self) -> bool {
        self.file.profile.format != Format::Jsonl
    }
}

pub(crate) fn require_curable(file: &File) -> Result<()> {
    let format = file.profile.format;
    let (cause, cure) = if !matches!(format, Format::Csv | Format::Tsv | Format::Jsonl) {
        let cure = "convert it to `csv`, `tsv` or `jsonl` in an earlier step";
        (format!("it is read as `{format}`"), cure)
    } else if file.parts.len() != 1 {
        let cure = "join its shards in an earlier step";
        ("it is not one file".into(), cure)
    } else if file.profile.key.is_empty() {
        let cure = "give it a `key` in menba.yaml, and run `menba run`";
        (
            "it has no key, by which a correction finds its record".into(),
            cure,
        )
    } else {
        return Ok(());
    };
    let message = format!("`{}` cannot be curated: {cause}", file.name);
    Err(Error::input(Code::NotCurable, message).with_hint(cure))
}

/// Hashes lists of values. At 128 bits, two do not share a hash by chance.
#[derive(Default)]
pub(crate) struct Hashing(Vec<u8>);

impl Hashing {
    pub fn values<'v>(&mut self, values: impl Iterator<Item = Option<&'v str>>) -> u128 {
        self.0.clear();
        // No text holds these two bytes.
        for value in values {
            self.0
                .extend_from_slice(value.map_or(&[0xfe], str::as_bytes));
            self.0.push(0xff);
        }
        xxh3_128(&self.0)
    }

    pub fn key(&mut self, key: &[String]) -> u128 {
        self.values(key.iter().map(|value| Some(value.as_str())))
    }
}

/// Gathers questions about records, and answers all in one scan.
pub(crate) struct Upstream {
    key_length: usize,
    /// The key's fields come first.
    fields: IndexSet<String>,
    /// By position in `fields`.
    in_use: Vec<bool>,
    slots: HashMap<u128, Slot>,
}

#[derive(Default)]
struct Slot {
    row: Option<Row>,
    repeated: bool,
    values: Vec<(usize, Option<String>)>,
    whole: Option<Fields>,
}

#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub row: Row,
    /// Another record has the same key.
    pub repeated: bool,
    slot: &'a Slot,
    upstream: &'a Upstream,
}

impl Upstream {
    pub fn new(key: &[String]) -> Self {
        Self {
            key_length: key.len(),
            fields: key.iter().cloned().collect(),
            in_use: Vec::new(),
            slots: HashMap::new(),
        }
    }

    pub fn ask<'f>(
        &mut self,
        key: &[String],
        fields: impl Iterator<Item = &'f String>,
        whole: bool,
    ) {
        let slot = self.slots.entry(Hashing::default().key(key)).or_default();
        for field in fields {
            let known = self.fields.get_index_of(field);
            let position = known.unwrap_or_else(|| self.fields.insert_full(field.clone()).0);
            slot.values.reserve_exact(1);
            slot.values.push((position, None));
        }
        if whole {
            slot.whole = Some(Vec::new());
        }
    }

    /// A correction is filed under its field's name, so that must have one spelling.
    pub fn require_exact_names(&self, dataset: &Dataset) -> Result<()> {
        let Some(columns) = dataset.columns()? else {
            return Ok(());
        };
        let mut corrected = self.fields.iter().skip(self.key_length);
        match corrected.find(|field| !columns.contains(field)) {
            None => Ok(()),
            Some(field) => {
                let message = format!("`{}` spells the field {field:?} otherwise", dataset.name());
                Err(Error::input(Code::UnknownField, message)
                    .with_hint("write it as the header does"))
            }
        }
    }

    pub fn scan(&mut self, dataset: &Dataset) -> Result<()> {
        let fields: Vec<String> = self.fields.iter().cloned().collect();
        let mut unseen: Vec<usize> = (0..fields.len()).collect();
        let mut hashing = Hashing::default();
        dataset.scan(&fields, |record| {
            unseen.retain(|field| record.value(*field).is_none());
            let key = hashing.values((0..self.key_length).map(|field| record.value(field)));
            let Some(slot) = self.slots.get_mut(&key) else {
                return Ok(());
            };
            slot.repeated = slot.row.replace(record.row()).is_some();
            for (field, value) in &mut slot.values {
                *value = record.value(*field).map(String::from);
            }
            if let Some(whole) = &mut slot.whole {
                *whole = record.fields()?;
            }
            Ok(())
        })?;
        self.in_use = vec![true; fields.len()];
        unseen
            .into_iter()
            .for_each(|field| self.in_use[field] = false);
        Ok(())
    }

    pub fn get(&self, key: &[String]) -> Option<Found<'_>> {
        let slot = self.slots.get(&Hashing::default().key(key))?;
        Some(Found {
            row: slot.row?,
            repeated: slot.repeated,
            slot,
            upstream: self,
        })
    }

    /// Whether any record has a value in a field that was asked about.
    pub fn uses(&self, field: &str) -> bool {
        (self.fields.get_index_of(field)).is_some_and(|position| self.in_use[position])
    }

    pub fn is_among(&self, key: &[String], rows: &RecordSet) -> bool {
        !rows.is_empty() && self.get(key).is_some_and(|found| rows.contains(found.row))
    }
}

impl<'a> Found<'a> {
    pub fn value(&self, field: &str) -> Option<&'a str> {
        let position = self.upstream.fields.get_index_of(field)?;
        let mut values = self.slot.values.iter();
        values.find(|(asked, _)| *asked == position)?.1.as_deref()
    }

    pub fn whole(&self) -> &'a [(String, Option<String>)] {
        self.slot.whole.as_deref().unwrap_or_default()
    }
}

/// The file whose records are in this namespace, whatever it was called before.
pub(crate) fn file_now<'a>(pipeline: &'a Pipeline, domain: &str) -> Option<&'a str> {
    let mut outputs = pipeline.steps.values().flat_map(|it| it.outputs.values());
    let output = outputs.find(|output| output.entity == domain);
    let file = output.map(|output| &output.file);
    let file = file.or_else(|| Some(&pipeline.source_file(domain)?.1.file))?;
    Some(curate_step(pipeline, &file.name).map_or(&file.name, |(_, input, _)| input))
}

/// What provides `evidence`, if that is a source, or a step that runs no later than `base`'s.
pub(crate) fn provider_before(
    pipeline: &Pipeline,
    evidence: &str,
    base: &str,
) -> Result<Option<Provider>> {
    if let Some((source, _)) = pipeline.source_file(evidence) {
        return Ok(Some(Provider::Source(source.name.clone())));
    }
    let Some((maker, _)) = pipeline.output(base) else {
        return Ok(None);
    };
    let earlier = pipeline.with_upstream(std::slice::from_ref(&maker.name))?;
    let step = earlier
        .iter()
        .find(|step| step.outputs.contains_key(evidence));
    Ok(step.map(|step| Provider::Step(step.name.clone())))
}
