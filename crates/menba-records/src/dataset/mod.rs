//! A declared file: its shards, read as one run of records.

mod access;
mod copies;
mod gaps;
mod index;
mod indexing;
mod lookup;
mod partitions;
mod scanned;
mod settle;
mod text_shard;
mod unique;

use std::collections::HashMap;
use std::convert::Infallible;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, OnceLock};

use menba_model::{Error, IoContext, Result};
use tempfile::TempPath;

use self::gaps::Gaps;
use self::index::Index;
pub use self::indexing::ShardIndex;
use self::lookup::{AssembledShard, once};
use self::partitions::Split;
pub use self::scanned::Scanned;
use self::text_shard::TextShard;
use crate::fault::{bad_record, in_file, list, loosely, too_many, unknown_field};
use crate::format;
use crate::format::Family;
use crate::format::cursor::Cursor;
use crate::io::archive;
use crate::io::pad::Pad;
use crate::shard::Shard;
use crate::values::Values;
use crate::{FileBytes, Format, Profile, RecordSet, Row};

/// The records of a file, numbered from 1 and on through its shards.
///
/// Nothing is read until it is needed. Many threads may share one.
///
/// ```
/// use std::sync::Arc;
/// use menba_records::{Dataset, Profile, Shard};
///
/// let bytes = Arc::new(b"code,name\nNA,Namibia\nTR,Turkey\n".to_vec());
/// let shard = Shard { path: "countries.csv".into(), bytes, index: None };
/// let profile = Profile { key: vec!["code".into()], ..Profile::for_path(&shard.path) };
/// let countries = Dataset::new("countries.csv", profile, vec![shard]);
/// assert_eq!(countries.find(&["TR".into()])?, [2]);
/// # Ok::<(), menba_model::Error>(())
/// ```
pub struct Dataset {
    name: String,
    profile: Profile,
    /// How a [readable](Self::readable) shard is read.
    inner: Profile,
    key: Vec<String>,
    shards: Vec<Shard>,
    opened: Vec<Opened>,
    /// The first row of each shard, and the row after the last.
    starts: OnceLock<Vec<Row>>,
    /// The rows of `files`.
    paths: OnceLock<HashMap<String, Row>>,
    gaps: Gaps,
    pad: Pad,
}

#[derive(Default)]
struct Opened {
    unpacked: OnceLock<Box<(Shard, TempPath)>>,
    index: OnceLock<Box<Index>>,
    text: OnceLock<TextShard>,
    assembled: OnceLock<AssembledShard>,
}

impl Dataset {
    pub fn new(name: &str, profile: Profile, shards: Vec<Shard>) -> Self {
        let key = profile.key_fields();
        Self {
            name: name.to_owned(),
            inner: profile.inner(),
            profile,
            key,
            opened: shards.iter().map(|_| Opened::default()).collect(),
            shards,
            starts: OnceLock::new(),
            paths: OnceLock::new(),
            gaps: Gaps::default(),
            pad: Pad::default(),
        }
    }

    /// Takes the shards for a file with these `columns` that has lost these rows. A scan passes over
    /// them, and the other records keep their numbers. Only shards' own rows count without them.
    #[must_use]
    pub fn with_gaps(mut self, rows: RecordSet, columns: Option<Vec<String>>) -> Self {
        self.gaps = Gaps { rows, columns };
        self
    }

    /// Some of its shards, as a file of their own, which has no gaps.
    #[must_use]
    pub fn only(&self, shards: Range<usize>) -> Self {
        let shards = self.shards.get(shards).unwrap_or_default();
        Self::new(&self.name, self.profile.clone(), shards.to_vec())
    }

    /// The rows that it has lost.
    pub fn gaps(&self) -> &RecordSet {
        &self.gaps.rows
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn shards(&self) -> &[Shard] {
        &self.shards
    }

    /// The fields of the key: the profile's, or `path` for `files`.
    pub fn key(&self) -> &[String] {
        &self.key
    }

    fn family(&self) -> Family {
        Family::of(self.profile.format)
    }

    fn shard(&self, shard: usize) -> Result<&Shard> {
        let found = self.shards.get(shard);
        found.ok_or_else(|| Error::not_found(format!("`{}` has no shard {shard}", self.name)))
    }

    fn is_copied(&self) -> bool {
        self.profile.archive.is_some() || self.profile.format == Format::Duckdb
    }

    /// The shard, or a temporary copy of the member or the DuckDB table that the profile names.
    fn readable(&self, number: usize) -> Result<&Shard> {
        let (shard, profile) = (self.shard(number)?, &self.profile);
        if !self.is_copied() {
            return Ok(shard);
        }
        let unpacked = once(&self.opened[number].unpacked, || {
            let path = temporary_path()?;
            match profile.archive.zip(profile.member()) {
                Some((kind, member)) => archive::extract(kind, &shard.bytes, member, &path)?,
                None => format::duckdb::export(&*shard.bytes, profile.table(), &path)?,
            }
            let bytes = FileBytes::open(&path)?;
            Ok(Box::new((
                Shard {
                    bytes,
                    ..shard.clone()
                },
                path,
            )))
        });
        Ok(&unpacked.map_err(in_file(&shard.path))?.0)
    }

    fn split(&self, fields: &[String], shard: usize) -> Split {
        Split::of(fields, &self.profile.partitions, &self.shards[shard].path)
    }

    /// The fields that a shard's folders give each of its records.
    fn partition_fields(&self, shard: usize) -> crate::Fields {
        let names = &self.profile.partitions;
        let values = self.split(names, shard).fixed.into_iter();
        values.map(|(slot, it)| (names[slot].clone(), it)).collect()
    }

    /// Names the shard in an error of opening it, and leaves those of `read` as they are.
    fn with_cursor<T>(
        &self,
        shard: usize,
        read: impl FnOnce(&mut dyn Cursor) -> Result<T>,
    ) -> Result<T> {
        let shard = self.readable(shard)?;
        format::with_cursor(&self.name, &self.inner, shard, read).map_err(in_file(&shard.path))?
    }

    /// The columns of the first shard that declares any.
    pub fn columns(&self) -> Result<Option<Vec<String>>> {
        if self.gaps.columns.is_some() {
            return Ok(self.gaps.columns.clone());
        }
        let columns = |shard| self.columns_of(shard).transpose();
        (0..self.shards.len()).find_map(columns).transpose()
    }

    /// The columns of a Parquet file that hold a map.
    pub fn map_columns(&self) -> Result<Vec<String>> {
        match self.inner.format == Format::Parquet && !self.shards.is_empty() {
            true => self.with_cursor(0, |cursor| Ok(cursor.map_columns())),
            false => Ok(Vec::new()),
        }
    }

    fn columns_of(&self, shard: usize) -> Result<Option<Vec<String>>> {
        match self.inner.format {
            Format::Csv | Format::Tsv | Format::Sqlite | Format::Parquet | Format::Workbook => {
                self.with_cursor(shard, |cursor| Ok(cursor.columns().map(<[_]>::to_vec)))
            }
            _ => Ok(None),
        }
    }

    /// Fails, naming both, if two shards have different columns.
    pub fn check_headers(&self) -> Result<()> {
        let mut first: Option<(&Shard, Vec<String>)> = None;
        let are_alike = |one: &[String], other: &[String]| {
            let is_loose = matches!(self.inner.format, Format::Csv | Format::Tsv);
            let [own, others] = [one, other].map(|it| it.iter().map(|name| loosely(name)));
            one == other || (is_loose && own.eq(others))
        };
        for (number, shard) in self.shards.iter().enumerate() {
            match (&first, self.columns_of(number)?) {
                (None, Some(columns)) => first = Some((shard, columns)),
                (Some((other, expected)), Some(columns)) if !are_alike(&columns, expected) => {
                    let same = columns
                        .iter()
                        .zip(expected)
                        .take_while(|(a, b)| a == b)
                        .count();
                    let show = |names: &[String]| {
                        names
                            .get(same)
                            .map_or("absent".into(), |name| list(&[name]))
                    };
                    let cause = format!(
                        "the header differs from that of `{}`: column {} is {} here and {} there",
                        other.path,
                        same + 1,
                        show(&columns),
                        show(expected),
                    );
                    let cure = "give all shards the same columns in the same order, or declare them as separate files";
                    return Err(bad_record(cause, cure).at(&shard.path));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Visits every record in order, with the values of `fields`, and gives their count.
    ///
    /// An error from `visit` ends the scan and comes back unchanged.
    pub fn scan(
        &self,
        fields: &[String],
        mut visit: impl FnMut(&Scanned<'_>) -> Result<()>,
    ) -> Result<Row> {
        let never_stop = |record: &Scanned<'_>| visit(record).map(ControlFlow::Continue);
        let ControlFlow::Continue(count) = self.scan_until::<Infallible>(fields, never_stop)?;
        Ok(count)
    }

    /// As [`Self::scan`], until `visit` breaks. Nothing after that record is judged.
    pub fn scan_until<B>(
        &self,
        fields: &[String],
        mut visit: impl FnMut(&Scanned<'_>) -> Result<ControlFlow<B>>,
    ) -> Result<ControlFlow<B, Row>> {
        let (mut values, mut row) = (Values::default(), 0);
        let (mut seen, mut names) = (vec![false; fields.len()], Vec::new());
        let (mut gaps, mut passed) = (self.gaps.rows.iter().peekable(), 0);
        for (number, shard) in self.shards.iter().enumerate() {
            let place = in_file(&shard.path);
            let (split, folders) = (self.split(fields, number), self.partition_fields(number));
            let flow = self.with_cursor(number, |cursor| {
                cursor.select(&split.own).map_err(place)?;
                while cursor.advance(&mut values).map_err(place)? {
                    match row {
                        0 => names = cursor.names_if_lacking(split.own.len()).map_err(place)?,
                        _ if row == Row::MAX - 1 => return Err(too_many().at(&self.name)),
                        _ => {}
                    }
                    row += 1;
                    split.complete(&mut values);
                    while gaps.next_if_eq(&(row + passed)).is_some() {
                        passed += 1;
                    }
                    let flow = visit(&Scanned {
                        row: row + passed,
                        shard: number,
                        path: &shard.path,
                        values: &values,
                        folders: &folders,
                        cursor: &*cursor,
                    })?;
                    if flow.is_break() {
                        return Ok(flow);
                    }
                }
                for (slot, seen) in seen.iter_mut().enumerate() {
                    *seen |= split.own_slot(slot).is_none_or(|own| cursor.has_seen(own));
                }
                Ok(ControlFlow::Continue(()))
            })?;
            if let ControlFlow::Break(value) = flow {
                return Ok(ControlFlow::Break(value));
            }
        }
        // With no header, a field may rightly be in no record. One that is there in other letters is a slip.
        for (field, _) in fields.iter().zip(seen).filter(|(_, seen)| !seen) {
            if names.iter().any(|name| loosely(name) == loosely(field)) {
                return Err(unknown_field(field, &names).at(&self.name));
            }
        }
        Ok(ControlFlow::Continue(row + self.gaps.rows.count() as Row))
    }

    fn index(&self, shard: usize) -> Result<&Index> {
        let Shard { path, bytes, index } = &self.shards[shard];
        let index = once(&self.opened[shard].index, || {
            let blob = match index {
                Some(blob) => blob.clone(),
                None => Arc::new(self.index_shard(shard)?.blob.unwrap_or_default()),
            };
            Index::open(blob, &self.inner, bytes.size())
                .map(Box::new)
                .map_err(in_file(path))
        });
        index.map(|index| &**index)
    }

    fn starts(&self) -> Result<&[Row]> {
        let starts = once(&self.starts, || {
            let mut starts: Vec<Row> = vec![1];
            for shard in 0..self.shards.len() {
                let records = if self.family() == Family::Whole {
                    1
                } else {
                    self.index(shard)?.records
                };
                starts.push(
                    starts[shard]
                        .checked_add(records)
                        .ok_or_else(|| too_many().at(&self.name))?,
                );
            }
            Ok(starts)
        });
        starts.map(Vec::as_slice)
    }

    /// The number of records, from the indexes.
    pub fn count(&self) -> Result<Row> {
        Ok(self.starts()?[self.shards.len()] - 1 + self.gaps.rows.count() as Row)
    }

    pub fn shard_rows(&self, shard: usize) -> Result<Range<Row>> {
        self.shard(shard)?;
        let starts = self.starts()?;
        Ok(starts[shard]..starts[shard + 1])
    }
}

fn temporary_path() -> Result<TempPath> {
    let file = tempfile::NamedTempFile::new().cannot("create", "a temporary file")?;
    Ok(file.into_temp_path())
}
