//! Naming records in a question, and describing them in an answer.

use std::collections::BTreeSet;

use menba_closure::graph::File;
use menba_model::{AssertionId, Code, Digest, Error, ErrorKind, Id, Result};
use menba_records::{Record, RecordSet, Row};
use menba_workspace::tombstones::erased;
use serde::Serialize;

use crate::query::View;

/// The records of one file that a question is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Selection {
    pub(super) file: String,
    pub(super) pick: Pick,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Pick {
    Key(Vec<String>),
    Row(Row),
}

impl Selection {
    /// Every record with this key. A source's keys may repeat.
    pub fn key(file: impl Into<String>, key: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            file: file.into(),
            pick: Pick::Key(key.into_iter().map(Into::into).collect()),
        }
    }

    /// The record with this number, counted from 1.
    pub fn row(file: impl Into<String>, row: Row) -> Self {
        Self {
            file: file.into(),
            pick: Pick::Row(row),
        }
    }
}

/// A record, with as much of it as the scope holds.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct RecordInfo {
    /// An entity's id in an output, a source record's id in a source.
    pub id: Option<Id>,
    /// The file that has it.
    pub file: String,
    /// Its number there, from 1.
    pub row: Row,
    /// Empty if the file has no key, or if the scope does not hold the record.
    pub key: Vec<String>,
    /// The digest of its logical bytes.
    pub sha256: Option<Digest>,
    /// Absent if the scope does not hold them.
    pub values: Option<Values>,
    /// Whether it has only its file and row, since it is withdrawn, or was made from a record that is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    /// The erasure that took it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub erased: Option<AssertionId>,
}

/// A record's fields in the file's order. In JSON, an object.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Values(Vec<(String, Option<String>)>);

impl Values {
    /// Each field with its text, in the file's order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0
            .iter()
            .map(|(field, value)| (field.as_str(), value.as_deref()))
    }
}

impl Serialize for Values {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// Turns `evidence_unavailable` into `None`. Damage stays an error.
pub(super) fn if_available<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unavailable => Ok(None),
        other => other.map(Some),
    }
}

impl View {
    /// The file and the rows that `selection` names. There is at least one.
    pub fn resolve(&self, selection: &Selection) -> Result<(&File, Vec<Row>)> {
        let file = self.file(&selection.file)?;
        let name = &file.name;
        let rows = match &selection.pick {
            Pick::Row(row) if (1..=file.records).contains(row) => {
                let mut all = self.evidence().erased(file)?.into_iter();
                if let Some(gone) = all.find(|it| it.rows.contains(*row)) {
                    return Err(erased(format_args!("`{name}` row {row}"), gone.erasure));
                }
                vec![*row]
            }
            Pick::Row(row) => {
                return Err(Error::not_found(format!("`{name}` has no row {row}"))
                    .with_hint(format!("it has {} records, numbered from 1", file.records)));
            }
            Pick::Key(key) => {
                let rows = self.find(file, key)?;
                if rows.is_empty() {
                    return Err(self.no_such_key(file, key)?);
                }
                rows
            }
        };
        Ok((file, rows))
    }

    pub(super) fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        let (name, fields) = (&file.name, file.profile.key_fields());
        if fields.is_empty() {
            return Err(Error::input(Code::NoKey, format!("`{name}` has no key"))
                .with_hint("name the record by its row, or give the file a `key` in menba.yaml"));
        }
        if fields.len() != key.len() {
            let message = format!("the key of `{name}` is ({})", fields.join(", "));
            return Err(Error::input(Code::BadKey, message)
                .with_hint("give one key value for each of its fields, in that order"));
        }
        let mut rows = self.evidence().find(file, key)?;
        rows.retain(|row| !self.withdrawn(file).is_some_and(|it| it.contains(*row)));
        Ok(rows)
    }

    fn no_such_key(&self, file: &File, key: &[String]) -> Result<Error> {
        let (name, key) = (&file.name, key.join(", "));
        let erasures = self.evidence().erased(file)?;
        let erasures: BTreeSet<_> = erasures.iter().map(|it| it.erasure.to_string()).collect();
        Ok(if !erasures.is_empty() {
            let erasures = Vec::from_iter(erasures).join(", ");
            Error::unavailable(format!(
                "no record that is left of `{name}` has that key; others were erased, with their keys, by the erasure {erasures}"
            ))
            .with_hint("keys compare as exact text; `--row` says whether one record is erased")
        } else if self.withdrawn(file).is_some_and(|it| !it.is_empty()) {
            Error::not_found(format!(
                "no record that is shown of `{name}` has that key; others were withdrawn"
            ))
            .with_hint("keys compare as exact text, with no trimming or case folding")
        } else if self.held(file)?.count() < u64::from(file.records) {
            Error::unavailable(format!(
                "the bundle holds only the cited records of `{name}`, and none has the key `{key}`"
            ))
            .with_hint("name the record by its row, or ask the ledger that published the release")
        } else {
            Error::not_found(format!("no record of `{name}` has the key `{key}`"))
                .with_hint("keys compare as exact text, with no trimming or case folding")
        })
    }

    /// The rows of `file` that the scope can describe, if it can read the file at all.
    pub(super) fn held(&self, file: &File) -> Result<RecordSet> {
        let Some(disclosure) = &self.graph().disclosure else {
            return Ok(RecordSet::all(file.records));
        };
        if self.is_released(file) {
            return Ok(RecordSet::all(file.records));
        }
        match disclosure.excerpts.iter().find(|part| part.file == file.id) {
            Some(excerpt) => Ok((*self.evidence().set(&excerpt.rows)?).clone()),
            None => Ok(RecordSet::new()),
        }
    }

    /// Describes records. One that is withdrawn, or was never promised, has only its file and row.
    pub(super) fn describe(&self, file: &File, rows: &[Row]) -> Result<Vec<RecordInfo>> {
        let (all, concealed) = (self.evidence().erased(file)?, self.concealed.get(&file.id));
        let hidden = |row: Row| {
            let erased = all
                .iter()
                .find(|it| it.rows.contains(row))
                .map(|it| it.erasure);
            let withdrawn = erased.is_some() || concealed.is_some_and(|it| it.contains(row));
            withdrawn.then(|| RecordInfo {
                withdrawn,
                erased,
                ..unread(file, row)
            })
        };
        let hidden: Vec<_> = rows.iter().map(|row| hidden(*row)).collect();
        let shown = rows
            .iter()
            .zip(&hidden)
            .filter(|(_, hidden)| hidden.is_none());
        let mut shown = self
            .read(file, &Vec::from_iter(shown.map(|(row, _)| *row)))?
            .into_iter();
        Ok(hidden
            .into_iter()
            .filter_map(|it| it.or_else(|| shown.next()))
            .collect())
    }

    /// The rows that the file has lost.
    pub(super) fn erased(&self, file: &File) -> Result<RecordSet> {
        let all = self.evidence().erased(file)?;
        Ok(all.iter().fold(RecordSet::new(), |all, it| &all | &it.rows))
    }

    fn read(&self, file: &File, rows: &[Row]) -> Result<Vec<RecordInfo>> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        match if_available(self.evidence().records(file, rows))? {
            Some(records) => Ok(records
                .into_iter()
                .map(|record| self.info(file, record))
                .collect()),
            // A bundle may hold some of these rows and not others.
            None if rows.len() > 1 && self.is_public() => rows
                .iter()
                .map(|row| self.describe_one(file, *row))
                .collect(),
            None => Ok(rows.iter().map(|row| unread(file, *row)).collect()),
        }
    }

    pub(super) fn describe_one(&self, file: &File, row: Row) -> Result<RecordInfo> {
        let described = self.describe(file, &[row])?.pop();
        Ok(described.unwrap_or_else(|| unread(file, row)))
    }

    /// Reads every record of `file` that the scope holds. False if it cannot read the file.
    pub(super) fn visit(&self, file: &File, mut visit: impl FnMut(Record)) -> Result<bool> {
        let held = &self.held(file)? - &self.erased(file)?;
        self.visit_rows(file, &held, |record| {
            visit(record);
            Ok(())
        })
    }

    pub(super) fn visit_rows(
        &self,
        file: &File,
        held: &RecordSet,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<bool> {
        const BATCH: usize = 1024;
        let mut rows = held.iter();
        loop {
            let batch: Vec<Row> = rows.by_ref().take(BATCH).collect();
            if batch.is_empty() {
                return Ok(true);
            }
            match if_available(self.evidence().records(file, &batch))? {
                Some(records) => records.into_iter().try_for_each(&mut visit)?,
                None => return Ok(false),
            }
        }
    }

    fn info(&self, file: &File, record: Record) -> RecordInfo {
        RecordInfo {
            id: Some(file.record_id(&self.graph().project, &record)),
            file: file.name.clone(),
            row: record.row,
            sha256: record.witness(),
            key: record.key,
            values: record.content.map(|content| Values(content.fields)),
            withdrawn: false,
            erased: None,
        }
    }
}

fn unread(file: &File, row: Row) -> RecordInfo {
    RecordInfo {
        id: None,
        file: file.name.clone(),
        row,
        key: Vec::new(),
        sha256: None,
        values: None,
        withdrawn: false,
        erased: None,
    }
}
