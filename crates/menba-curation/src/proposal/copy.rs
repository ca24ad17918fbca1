//! Turns the differences between a file and an edited copy of it into a draft.

#![warn(missing_docs)]

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use menba_closure::Evidence;
use menba_model::vocabulary::ExclusionReason;
use menba_model::{Code, Error, Result};
use menba_records::{Dataset, FileBytes, Format, Profile, Row, Scanned, Shard};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_128;

use crate::proposal::draft::{DraftAction, Intent, Origin, Pick, file_name};
use crate::state::entries::Cell;
use crate::state::upstream::{Hashing, require_curable, selected};
use crate::state::wording::{quote, quote_key};
use crate::{Curation, Draft};

/// A copy of a file of the last run, with some values changed and some records added or deleted.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EditedCopy {
    /// Where the copy lies.
    pub path: PathBuf,
    /// The file that it is a copy of.
    pub of: String,
    /// Default: the file's own.
    pub encoding: Option<String>,
}

type Cells = Vec<(String, Cell)>;

/// A record of the copy that differs from the file's, or that the file lacks.
struct Edited {
    origin: Origin,
    key: Vec<String>,
    cells: Cells,
}

impl Curation<'_> {
    /// A changed value is a `set`, a new key an `add`, and a missing key a `retire`.
    ///
    /// The copy may order its rows and columns as it likes, and a table may leave columns out.
    pub fn draft_from_copy(&self, copy: &EditedCopy, reason: &str) -> Result<Draft> {
        let (selection, name) = (self.workspace.selection()?, file_name(&copy.of));
        let file = selected(&selection, &name)?;
        require_curable(file)?;
        let original = self.workspace.evidence().dataset(file)?;
        let edited = open(copy, &original)?;
        let comparison = Comparison {
            fields: compared_fields(&original, &edited).map_err(cure_for_a_copy)?,
            key_length: original.key().len(),
            is_table: file.profile.format != Format::Jsonl,
            name: &name,
        };
        let (actions, notes) = comparison
            .run(&original, &edited)
            .map_err(cure_for_a_copy)?;
        Ok(Draft {
            notes,
            ..Draft::new(reason, actions)
        })
    }
}

/// The reader's cures name keys of menba.yaml, which does not describe a copy.
fn cure_for_a_copy(error: Error) -> Error {
    match error.hint() {
        Some(hint) if hint.contains("`encoding:") => error.with_hint(
            "save the copy as UTF-8, or name its encoding, as in `--encoding windows-1252`",
        ),
        _ => error,
    }
}

pub(crate) fn open_with(path: &std::path::Path, profile: Profile) -> Result<Dataset> {
    let name = path.display().to_string();
    let shard = Shard {
        path: name.clone(),
        bytes: FileBytes::open(path)?,
        index: None,
    };
    Ok(Dataset::new(&name, profile, vec![shard]))
}

/// A spreadsheet parts fields as its locale has it: takes the delimiter that gives these columns.
pub(crate) fn open_table(
    path: &std::path::Path,
    profile: &Profile,
    needs: impl Fn(&[String]) -> bool,
) -> Result<Dataset> {
    let declared = open_with(path, profile.clone())?;
    let fits = |it: &Dataset| {
        it.columns()
            .is_ok_and(|it| it.is_some_and(|columns| needs(&columns)))
    };
    if fits(&declared) {
        return Ok(declared);
    }
    let with = |delimiter| {
        open_with(
            path,
            Profile {
                delimiter: Some(delimiter),
                ..profile.clone()
            },
        )
    };
    let others: Vec<Dataset> = [',', ';', '\t']
        .into_iter()
        .map(with)
        .collect::<Result<_>>()?;
    Ok(others.into_iter().find(fits).unwrap_or(declared))
}

fn open(copy: &EditedCopy, original: &Dataset) -> Result<Dataset> {
    let (own, suggested) = (
        original.profile(),
        Profile::for_path(&copy.path.to_string_lossy()),
    );
    let format = match (own.format, suggested.format) {
        (Format::Csv | Format::Tsv, table @ (Format::Csv | Format::Tsv)) => table,
        (own, Format::Lines) => own,
        (own, suggested) if own == suggested => own,
        (own, _) => {
            let message = format!("`{}` is not named as a `{own}` file", copy.path.display());
            return Err(Error::input(Code::BadCopy, message)
                .with_hint(format!("save it as `.{own}`, like `{}`", original.name())));
        }
    };
    let profile = Profile {
        format,
        compression: suggested.compression,
        delimiter: own.delimiter.filter(|_| format == own.format),
        encoding: copy.encoding.clone().or_else(|| own.encoding.clone()),
        ..own.clone()
    };
    match format {
        Format::Jsonl => open_with(&copy.path, profile),
        _ => open_table(&copy.path, &profile, |columns| {
            own.key.iter().all(|it| columns.contains(it))
        }),
    }
}

/// The key, and in a table the copy's other columns.
fn compared_fields(original: &Dataset, edited: &Dataset) -> Result<Vec<String>> {
    let mut fields = original.key().to_vec();
    let known = original.columns()?.unwrap_or_default();
    for column in edited.columns()?.unwrap_or_default() {
        if !column.is_empty() && !known.contains(&column) {
            let message = format!(
                "`{}` has the column {}, which `{}` lacks",
                edited.name(),
                quote(Some(&column)),
                original.name()
            );
            return Err(Error::input(Code::BadCopy, message).with_hint(format!(
                "its first line must be the header, with some of: {}",
                known.join(", ")
            )));
        }
        if known.contains(&column) && !fields.contains(&column) {
            fields.push(column);
        }
    }
    Ok(fields)
}

struct Comparison<'a> {
    fields: Vec<String>,
    key_length: usize,
    is_table: bool,
    name: &'a str,
}

impl Comparison<'_> {
    fn key(&self, record: &Scanned<'_>) -> Vec<String> {
        let values = (0..self.key_length).filter_map(|field| record.value(field));
        values.map(String::from).collect()
    }

    /// Of the key, and of all that is compared.
    fn hashes(&self, record: &Scanned<'_>, hashing: &mut Hashing) -> Result<(u128, u128)> {
        let mut hash = |length| hashing.values((0..length).map(|field| record.value(field)));
        let content = match self.is_table {
            true => hash(self.fields.len()),
            false => xxh3_128(record.bytes()?),
        };
        Ok((hash(self.key_length), content))
    }

    fn cells(&self, record: &Scanned<'_>) -> Result<Cells> {
        if self.is_table {
            let cell = |(position, field): (usize, &String)| {
                (
                    field.clone(),
                    Cell::text(record.value(position).unwrap_or_default()),
                )
            };
            return Ok(self.fields.iter().enumerate().map(cell).collect());
        }
        let members: IndexMap<String, &RawValue> = serde_json::from_slice(record.bytes()?)
            .map_err(|_| {
                let message = format!(
                    "line {}: the record is not a JSON object",
                    record.line().unwrap_or_default()
                );
                Error::input(Code::BadCopy, message).with_hint("write one object on each line")
            })?;
        Ok(members
            .into_iter()
            .map(|(name, value)| (name, Cell::from_json(value.get())))
            .collect())
    }

    fn sorted_hashes(&self, dataset: &Dataset) -> Result<Vec<(u128, u128, Row)>> {
        let (mut hashes, mut hashing) = (Vec::new(), Hashing::default());
        dataset.scan(&self.fields, |record| {
            let is_blank = |field| record.value(field).is_none_or(str::is_empty);
            if !(self.is_table && (0..self.fields.len()).all(is_blank)) {
                let (key, content) = self.hashes(record, &mut hashing)?;
                hashes.push((key, content, record.row()));
            }
            Ok(())
        })?;
        hashes.sort_unstable();
        Ok(hashes)
    }

    /// Pairs the rows that differ: the file's with the copy's. One side is `None` where it lacks the key.
    fn differing(
        &self,
        original: &Dataset,
        edited: &Dataset,
    ) -> Result<Vec<(Option<Row>, Option<Row>)>> {
        let (old, new) = rayon::join(
            || self.sorted_hashes(original),
            || self.sorted_hashes(edited),
        );
        let (old, new) = (old?, new?);
        let mut old = old.chunk_by(|a, b| a.0 == b.0).peekable();
        let mut pairs = Vec::new();
        for group in new.chunk_by(|a, b| a.0 == b.0) {
            while let Some(missing) = old.next_if(|old| old[0].0 < group[0].0) {
                pairs.push((Some(missing[0].2), None));
            }
            let twins = old
                .next_if(|old| old[0].0 == group[0].0)
                .unwrap_or_default();
            match group {
                _ if twins.iter().map(|it| it.1).eq(group.iter().map(|it| it.1)) => {}
                [only] => pairs.push((twins.first().map(|it| it.2), Some(only.2))),
                _ => {
                    let key = edited.records(&[group[0].2])?.swap_remove(0).key;
                    let message = format!(
                        "several records of `{}` have the key {}",
                        edited.name(),
                        quote_key(&key)
                    );
                    return Err(
                        Error::input(Code::AmbiguousTarget, message).with_hint("keep one of them")
                    );
                }
            }
        }
        pairs.extend(old.map(|missing| (Some(missing[0].2), None)));
        Ok(pairs)
    }

    fn run(&self, original: &Dataset, edited: &Dataset) -> Result<(Vec<DraftAction>, Vec<String>)> {
        let pairs = self.differing(original, edited)?;
        let twins: HashMap<Row, Option<Row>> = pairs
            .iter()
            .filter_map(|(old, new)| Some(((*old)?, *new)))
            .collect();
        let wanted: menba_records::RecordSet = pairs.iter().filter_map(|(_, new)| *new).collect();
        let mut changed = std::collections::BTreeMap::new();
        edited.scan(&self.fields, |record| {
            if wanted.contains(record.row()) {
                let origin = record.line().map_or(Origin::Unknown, Origin::Line);
                let (key, cells) = (self.key(record), self.cells(record)?);
                changed.insert(record.row(), Edited { origin, key, cells });
            }
            Ok(())
        })?;

        let (mut actions, mut respelt, mut missing) = (Vec::new(), Vec::new(), HashMap::new());
        original.scan(&self.fields, |record| {
            let Some(twin) = twins.get(&record.row()) else {
                return Ok(());
            };
            let Some(new) = twin.and_then(|row| changed.remove(&row)) else {
                let key = self.key(record);
                missing.insert(as_sheet_reads(&key), key.clone());
                actions.push(self.action(
                    key,
                    Intent::Retire(ExclusionReason::OutOfScope),
                    Origin::Unknown,
                ));
                return Ok(());
            };
            for (field, old, value) in differences(self.cells(record)?, new.cells) {
                if self.is_table && is_respelt(old.text.as_deref(), value.text.as_deref()) {
                    respelt.push((old.text, value.text));
                } else {
                    let intent = Intent::Set {
                        field,
                        value,
                        new_field: true,
                    };
                    actions.push(self.action(new.key.clone(), intent, new.origin));
                }
            }
            Ok(())
        })?;
        for Edited { origin, key, cells } in changed.into_values() {
            let error = if key.len() < self.key_length || key.iter().all(String::is_empty) {
                Error::input(Code::BadKey, "the record has no key")
                    .with_hint("give it one, or delete it")
            } else if let Some(old) = missing.get(&as_sheet_reads(&key)).filter(|_| self.is_table) {
                let message = format!(
                    "the key {} has become {}, as when a spreadsheet reads it as a number",
                    quote_key(old),
                    quote_key(&key)
                );
                Error::input(Code::BadCopy, message)
                    .with_hint("open the file again with its key as a text column")
            } else {
                actions.push(self.action(key, Intent::Add(cells), origin));
                continue;
            };
            return Err(origin.locate(error).at(edited.name()));
        }
        let note = respelt.first().map(|(old, new)| {
            let (count, old, new) = (respelt.len(), quote(old.as_deref()), quote(new.as_deref()));
            format!("values left out, since only a spreadsheet's spelling of them differs ({old} as {new}): {count}")
        });
        Ok((actions, Vec::from_iter(note)))
    }

    fn action(&self, key: Vec<String>, intent: Intent, origin: Origin) -> DraftAction {
        DraftAction {
            file: self.name.into(),
            pick: Pick::Key(key),
            intent,
            evidence: Vec::new(),
            origin,
        }
    }
}

/// Each field that differs, with its old and its new value. A member that is left out becomes null.
fn differences(old: Cells, new: Cells) -> Vec<(String, Cell, Cell)> {
    let null = || Cell::from_json("null");
    let mut old: IndexMap<String, Cell> = old.into_iter().collect();
    let take = |(field, new): (String, Cell)| {
        let old = old.swap_remove(&field).unwrap_or_else(null);
        (field, old, new)
    };
    let mut all: Vec<_> = new.into_iter().map(take).collect();
    all.extend(old.into_iter().map(|(field, old)| (field, old, null())));
    let parsed = |cell: &Cell| serde_json::from_str::<serde_json::Value>(&cell.to_json()).ok();
    let is_nested = |cell: &Cell| cell.json && cell.to_json().starts_with(['[', '{']);
    all.retain(|(_, old, new)| old != new && !(is_nested(old) && parsed(old) == parsed(new)));
    all
}

/// The number or truth value that a spreadsheet reads in a cell. It keeps 15 digits of a number.
fn sheet_value(text: &str) -> Option<String> {
    if ["true", "false"]
        .iter()
        .any(|it| text.eq_ignore_ascii_case(it))
    {
        return Some(text.to_ascii_uppercase());
    }
    let number = text
        .parse::<f64>()
        .ok()
        .filter(|number| number.is_finite())?;
    Some(format!("{number:.14e}"))
}

fn as_sheet_reads(key: &[String]) -> Vec<String> {
    let read = |part: &String| sheet_value(part).unwrap_or_else(|| part.clone());
    key.iter().map(read).collect()
}

/// Whether the new text is the old one as a spreadsheet writes it back. None adds leading zeros.
fn is_respelt(old: Option<&str>, new: Option<&str>) -> bool {
    let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
    let is_padded = new.len() > old.len() && new.starts_with('0') && !new.starts_with("0.");
    !is_padded && sheet_value(old).is_some_and(|value| sheet_value(new) == Some(value))
}
