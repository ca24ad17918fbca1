//! The values of every `private` field of the project.

use menba_model::{Digest, ErrorKind, Result};
use menba_records::Dataset;

use super::metadata::{Nested, visit_nested};
use super::notes::Unsearched;
use super::ordinary::{is_coded, is_placeholder, ordinary};
use super::spelling::Finder;
use super::values::{SHORTEST, ValueId, Values};
use crate::Evidence;
use crate::graph::Graph;

/// The number of a private field among all the project's.
pub(super) type Origin = u32;

struct Field {
    /// "`FIELD` of `FILE`".
    name: String,
    /// How many more of its values are addresses, numbers or codes than are words.
    coded: i64,
}

pub(crate) struct PrivateValues {
    pub(super) finder: Finder,
    /// Of all the values, in order.
    pub digest: Digest,
    /// Where each value was first seen.
    origins: Vec<Origin>,
    fields: Vec<Field>,
    /// How many values are too short to search for.
    pub too_short: u64,
    /// Files outside the release whose values could not be had.
    pub absent: Vec<Unsearched>,
    /// Private fields that protect nothing, by file, with the cause.
    pub(super) unread: Vec<(String, String)>,
}

#[derive(Default)]
struct Collector {
    values: Values,
    origins: Vec<Origin>,
    fields: Vec<Field>,
    too_short: u64,
    unread: Vec<(String, String)>,
}

impl Collector {
    fn add(&mut self, origin: usize, written: &str) {
        // A script that trims a value leaks it all the same.
        let value = written.trim();
        if value.chars().nth(SHORTEST - 1).is_none() {
            self.too_short += u64::from(!value.is_empty());
        } else if !is_placeholder(value) {
            self.fields[origin].coded += if is_coded(value) { 1 } else { -1 };
            // One that does not trim it gets another hash.
            let untrimmed = (written.len() > value.len()).then_some(written);
            for form in [value].into_iter().chain(untrimmed) {
                if self.values.insert(form.as_bytes()) {
                    self.origins.push(origin as Origin);
                }
            }
        }
    }

    fn read(&mut self, dataset: &Dataset, private: &[String]) -> Result<()> {
        let (first, file) = (self.fields.len(), dataset.name());
        self.fields.extend(private.iter().map(|field| Field {
            name: format!("`{field}` of `{file}`"),
            coded: 0,
        }));
        let mut present = vec![false; private.len()];
        let records = dataset.scan(private, |record| {
            for (field, present) in present.iter_mut().enumerate() {
                *present |= record.value(field).is_some();
                for value in record.elements(field) {
                    let mut is_leaf = true;
                    visit_nested(value, &mut |text, what| {
                        is_leaf = false;
                        if what == Nested::Value {
                            self.add(first + field, text);
                        }
                    });
                    // Folded, JSON with no more than placeholders in it would match its own names.
                    if is_leaf || is_coded(value) {
                        self.add(first + field, value);
                    }
                }
            }
            Ok(())
        })?;
        // A misspelt field would otherwise protect nothing, in silence.
        let missing = private.iter().zip(present).filter(|(_, present)| !present);
        for (field, _) in missing.filter(|_| records > 0) {
            let cause = format!("`private` names `{field}`, for which no record has a value");
            self.unread.push((file.to_owned(), cause));
        }
        Ok(())
    }

    fn drop_ordinary(&mut self, graph: &Graph, evidence: &dyn Evidence) -> Result<()> {
        let is_among_codes = |value: ValueId| self.fields[self.origins[value] as usize].coded >= 0;
        let ordinary = ordinary(graph, evidence, &self.values, is_among_codes)?;
        if !ordinary.is_empty() {
            let (values, origins) = (
                std::mem::take(&mut self.values),
                std::mem::take(&mut self.origins),
            );
            let all = values.iter().zip(origins).enumerate();
            for (_, (value, origin)) in all.filter(|(id, _)| !ordinary.contains(id)) {
                self.values.insert(value);
                self.origins.push(origin);
            }
        }
        Ok(())
    }
}

impl PrivateValues {
    /// Reads every record's private fields, cited or not. With no such field, it reads nothing.
    pub fn collect(graph: &Graph, evidence: &dyn Evidence) -> Result<Self> {
        let mut collector = Collector::default();
        let absent = graph.privacy().into_iter().flat_map(|it| &it.absent);
        let mut absent: Vec<&String> = absent.collect();
        for file in graph.all_files() {
            let private = graph.private_fields(file);
            if private.is_empty() {
                continue;
            }
            match evidence.dataset(file) {
                Err(error) if error.kind() != ErrorKind::Unavailable => return Err(error),
                Err(_) if graph.file(file.id).is_none() => absent.push(&file.name),
                Err(_) => {
                    let cause = "its private values cannot be searched for: it is not retained";
                    collector.unread.push((file.name.clone(), cause.into()));
                }
                Ok(dataset) => collector.read(&dataset, private)?,
            }
        }
        if !collector.origins.is_empty() {
            collector.drop_ordinary(graph, evidence)?;
        }
        let absent = absent.into_iter().map(|file| Unsearched {
            file: file.clone(),
            cause: "it has private fields, and the project does not hold it".into(),
        });
        Ok(Self {
            digest: collector.values.digest(),
            finder: Finder::new(collector.values),
            origins: collector.origins,
            fields: collector.fields,
            too_short: collector.too_short,
            absent: absent.collect(),
            unread: collector.unread,
        })
    }

    pub(super) fn origin(&self, value: ValueId) -> Origin {
        self.origins[value]
    }

    pub(super) fn what(&self, origin: Origin) -> String {
        let field = &self.fields[origin as usize].name;
        format!("a value of the private field {field}")
    }

    /// A name as a finding may show it.
    pub(crate) fn shown<'a>(&self, name: &'a str) -> &'a str {
        if self.finder.finds_any(name) {
            "(a private value)"
        } else {
            name
        }
    }
}
