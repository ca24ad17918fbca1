//! How a Croissant reader is to get at the records of one output.

use indexmap::IndexMap;
use menba_closure::graph::File;
use menba_model::Result;
use menba_records::{Compression, Dataset, Format, Profile};
use serde_json::Value;

use crate::Export;

/// More than this many member names are data, not the columns of a table.
const FIELD_LIMIT: usize = 1000;
/// The largest file whose records are written into the metadata.
const INLINE_LIMIT: u64 = 16 << 20;

/// A column, and the members that lead to a value inside it.
pub(crate) type Path = Vec<String>;

pub(crate) enum Fields {
    /// A reader finds them in the file.
    InFile(Vec<Path>),
    /// A reader would misread the file, so these columns and rows stand in the metadata.
    Inline(Vec<String>, Vec<Vec<Option<String>>>),
}

/// What the values of a column or a member have been so far.
#[derive(Default)]
enum Shape {
    #[default]
    Null,
    /// Scalars, or lists of them.
    Plain,
    Object(IndexMap<String, Shape>),
    /// What no field of Croissant's can name.
    Other,
}

impl Shape {
    /// A reader maps over a list only where that is the column's own value.
    fn add(&mut self, value: &Value, is_column: bool) {
        match (value, &mut *self) {
            (Value::Null, _) | (_, Self::Other) => {}
            (Value::Array(items), _) if is_column => {
                items.iter().for_each(|item| self.add(item, false));
            }
            (Value::Object(_), Self::Null) => {
                *self = Self::Object(IndexMap::new());
                self.add(value, false);
            }
            (Value::Object(members), Self::Object(known)) if known.len() <= FIELD_LIMIT => {
                for (name, member) in members {
                    known.entry(name.clone()).or_default().add(member, false);
                }
            }
            (_, Self::Null | Self::Plain) if !has_object(value) => *self = Self::Plain,
            _ => *self = Self::Other,
        }
    }

    /// Adds the paths to its plain values. Says whether those are all that it holds.
    fn leaves(&self, path: &Path, all: &mut Vec<Path>) -> bool {
        match self {
            Self::Null | Self::Plain => {
                all.push(path.clone());
                true
            }
            Self::Object(members) => members.iter().fold(true, |is_whole, (name, member)| {
                // JSONPath, as mlcroissant reads it, has no way to write these.
                let can_name = name != "*" && !name.is_empty() && !name.contains(['\'', '\\']);
                let path = [path.as_slice(), std::slice::from_ref(name)].concat();
                (can_name && member.leaves(&path, all)) && is_whole
            }),
            Self::Other => false,
        }
    }
}

fn has_object(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|it| it.iter().any(has_object))
}

impl Export {
    /// None unless Croissant can say how to read the file: it has no word for a delimiter, a title
    /// line or zstd.
    pub(crate) fn fields_of(&self, file: &File) -> Result<Option<Fields>> {
        let Profile { format, .. } = file.profile;
        let usual = Profile {
            key: file.profile.key.clone(),
            compression: (file.profile.compression).filter(|it| *it == Compression::Gzip),
            ..Profile::new(format)
        };
        let is_table = matches!(
            format,
            Format::Csv | Format::Tsv | Format::Parquet | Format::Jsonl
        );
        if file.profile != usual || !is_table {
            return Ok(None);
        }
        let dataset = self.evidence().dataset(file)?;
        let Some(columns) = shapes(&dataset)? else {
            return Ok(None);
        };
        let (mut paths, mut is_whole) = (Vec::new(), true);
        for (name, shape) in &columns {
            is_whole &= shape.leaves(&vec![name.clone()], &mut paths);
        }
        let names = Vec::from_iter(columns.into_keys());
        if format == Format::Tsv && has_leading_quote(&dataset, &names)? {
            (paths, is_whole) = (Vec::new(), false);
        }
        let is_small = file.size <= INLINE_LIMIT && file.profile.compression.is_none();
        if is_whole || !is_small || file.records == 0 || self.withdrawal().is_some() {
            return Ok((!paths.is_empty()).then_some(Fields::InFile(paths)));
        }
        let mut rows = Vec::new();
        dataset.scan(&[], |record| {
            let mut own: IndexMap<_, _> = record.fields()?.into_iter().collect();
            rows.push(
                names
                    .iter()
                    .map(|it| own.swap_remove(it).flatten())
                    .collect(),
            );
            Ok(())
        })?;
        Ok(Some(Fields::Inline(names, rows)))
    }
}

/// In order of first appearance. None for records that are no objects, or have too many names.
fn shapes(dataset: &Dataset) -> Result<Option<IndexMap<String, Shape>>> {
    let declared = dataset.columns()?.into_iter().flatten();
    let mut columns: IndexMap<_, _> = declared.map(|name| (name, Shape::Null)).collect();
    if matches!(dataset.profile().format, Format::Csv | Format::Tsv) {
        return Ok(Some(columns));
    }
    // A reader gets a map as a list of pairs, which it can neither descend into nor print.
    columns.extend(
        dataset
            .map_columns()?
            .into_iter()
            .map(|it| (it, Shape::Other)),
    );
    let is_jsonl = dataset.profile().format == Format::Jsonl;
    let scanned = dataset.scan_until(&[], |record| {
        let members = serde_json::from_slice::<IndexMap<String, Value>>(record.bytes()?);
        let Some(members) = members
            .ok()
            .filter(|_| !is_jsonl || columns.len() <= FIELD_LIMIT)
        else {
            return Ok(std::ops::ControlFlow::Break(()));
        };
        for (name, value) in members {
            columns.entry(name).or_default().add(&value, true);
        }
        Ok(std::ops::ControlFlow::Continue(()))
    })?;
    let is_table = scanned.is_continue() && (!is_jsonl || columns.len() <= FIELD_LIMIT);
    Ok(is_table.then_some(columns))
}

/// TSV has no quoting, but pandas takes such a quote for the start of a quoted field.
fn has_leading_quote(dataset: &Dataset, columns: &[String]) -> Result<bool> {
    let mut is_found = columns.iter().any(|name| name.starts_with('"'));
    dataset.scan(columns, |record| {
        is_found |=
            (0..columns.len()).any(|at| record.value(at).is_some_and(|it| it.starts_with('"')));
        Ok(())
    })?;
    Ok(is_found)
}
