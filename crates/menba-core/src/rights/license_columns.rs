//! Fields of SPDX ids that no `license_field` names, so that nothing judges their licences.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use menba_closure::graph::{File, Graph};
use menba_closure::{Evidence, Finding, is_license, record_license};
use menba_model::vocabulary::BlockingSet;
use menba_model::{ErrorKind, Result};
use menba_pipeline::Pipeline;
use menba_records::{Dataset, Fields, Format, Row};
use serde_json::Value;

/// The sample is this many records from the start, and `SPREAD` from the rest.
const FIRST: Row = 1000;
const SPREAD: Row = 64;
/// Of so many compressed shards the starts are spread enough. Any other record costs its whole shard.
const MANY_SHARDS: usize = 16;
const LONGEST_EXPRESSION: usize = 400;

pub(crate) fn license_columns(
    pipeline: &Pipeline,
    graph: &Graph,
    evidence: &dyn Evidence,
) -> Result<Vec<Finding>> {
    let is_undeclared = |file: &&File| {
        let has_fields = !matches!(
            file.profile.format,
            Format::Opaque | Format::Files | Format::Lines
        );
        let declared = pipeline.source_file(&file.name);
        // A bundle's licence was signed for all its records.
        let is_silent = declared.is_some_and(|(source, file)| {
            source.bundle.is_none() && file.license_field.is_none() && !file.has_no_license_field
        });
        has_fields && is_silent && file.as_source().is_some()
    };
    let mut findings = Vec::new();
    for file in graph.files.iter().filter(is_undeclared) {
        let dataset = match evidence.dataset(file) {
            Err(error) if error.kind() == ErrorKind::Unavailable => continue,
            dataset => dataset?,
        };
        findings.extend(license_column(&dataset, file.records)?.map(|field| {
            let cause = format!("`{field}` holds SPDX licence ids, and is not the `license_field`");
            let cure = format!(
                "give the file `license_field: {field}`; or, if these are not the licences of its \
                 records, `license_field: false`"
            );
            Finding::new(BlockingSet::RightsOrAttributionBlockers, cause, cure).in_file(&file.name)
        }));
    }
    Ok(findings)
}

fn license_column(dataset: &Dataset, records: Row) -> Result<Option<String>> {
    let mut census = Census::default();
    census.add_first(dataset, FIRST)?;
    if records > FIRST {
        let shards = dataset.shards().len();
        if dataset.profile().compression.is_some() && shards >= MANY_SHARDS {
            for shard in (1..shards).rev().step_by(shards.div_ceil(SPREAD as usize)) {
                census.add_first(&dataset.only(shard..shard + 1), SPREAD)?;
            }
        } else {
            let step = (records - FIRST).div_ceil(SPREAD) as usize;
            let rows = (FIRST + 1..=records).rev().step_by(step);
            let rows = Vec::from_iter(rows.filter(|row| !dataset.gaps().contains(*row)));
            for content in dataset
                .records(&rows)?
                .into_iter()
                .filter_map(|it| it.content)
            {
                census.add_record(content.fields, dataset.profile().format);
            }
        }
        // A field that is named for licences may be filled in few records.
        let named = census.fields.keys().filter(|name| is_telling(name));
        let named = Vec::from_iter(named.cloned());
        if !named.is_empty() && census.license_column().is_none() {
            dataset.scan(&named, |record| {
                for (place, name) in named.iter().enumerate() {
                    census.add(name, record.value(place).unwrap_or_default());
                }
                Ok(())
            })?;
        }
    }
    Ok(census.license_column())
}

fn is_telling(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|it: char| !it.is_alphabetic());
    ["licen", "lizenz", "spdx"]
        .iter()
        .any(|it| name.contains(it))
        || words.any(|word| ["lic", "rights", "terms"].contains(&word))
}

#[derive(Default)]
struct Census {
    fields: BTreeMap<String, Tally>,
    /// Spares the parser the values that repeat.
    known: HashMap<String, bool>,
}

#[derive(Default)]
struct Tally {
    filled: u64,
    licenses: u64,
    /// `CC-BY-4.0` is a licence wherever it stands, while `MIT`, `JSON` and `Ruby` may not be.
    unmistakable: bool,
}

impl Census {
    fn add_first(&mut self, dataset: &Dataset, count: Row) -> Result<()> {
        let scanned = dataset.scan_until(&[], |record| {
            self.add_record(record.fields()?, dataset.profile().format);
            Ok(match record.row() < count {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            })
        });
        scanned.map(drop)
    }

    fn add_record(&mut self, fields: Fields, format: Format) {
        let has_pointers = matches!(
            format,
            Format::Json | Format::Jsonl | Format::Yaml | Format::Parquet
        );
        for (name, text) in fields {
            let text = text.unwrap_or_default();
            match (has_pointers && text.starts_with('{')).then(|| serde_json::from_str(&text)) {
                Some(Ok(nested)) => self.add_nested(&pointer("", &name), &nested),
                _ => self.add(&name, &text),
            }
        }
    }

    fn add_nested(&mut self, path: &str, value: &Value) {
        match value {
            Value::Object(members) => {
                for (name, member) in members {
                    self.add_nested(&pointer(path, name), member);
                }
            }
            Value::String(text) => self.add(path, text),
            Value::Null => self.add(path, ""),
            other => self.add(path, &other.to_string()),
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        let tally = self.fields.entry(name.into()).or_default();
        let value = record_license(value.trim());
        tally.filled += u64::from(!value.is_empty());
        if value.is_empty() || value.len() > LONGEST_EXPRESSION {
            return;
        }
        let known = self.known.get(&*value).copied();
        let is_one = known.unwrap_or_else(|| is_license(&value));
        if known.is_none() && self.known.len() < FIRST as usize {
            self.known.insert(value.to_string(), is_one);
        }
        if is_one {
            tally.licenses += 1;
            let has_version = value.contains('-') && value.contains(|it: char| it.is_ascii_digit());
            tally.unmistakable |= has_version || value.contains("LicenseRef-");
        }
    }

    /// A field counts if two of three hold: its name, most of its values, and some one value.
    fn license_column(&self) -> Option<String> {
        let signs = |(name, tally): &(&String, &Tally)| {
            let mostly = tally.licenses > 0 && tally.licenses * 2 >= tally.filled;
            let signs = [is_telling(name), mostly, tally.unmistakable];
            signs.into_iter().filter(|&holds| holds).count()
        };
        let best = self.fields.iter().rev().max_by_key(signs);
        best.filter(|it| signs(it) >= 2).map(|it| it.0.clone())
    }
}

fn pointer(parent: &str, name: &str) -> String {
    format!("{parent}/{}", name.replace('~', "~0").replace('/', "~1"))
}
