//! Records by row and by key.

use menba_model::{Code, Error, Result};

use super::Dataset;
use super::index::key_hash;
use super::lookup::{AssembledShard, Found, Visit, once};
use super::text_shard::{Indexed, TextShard};
use crate::fault::{in_file, list};
use crate::format::Family;
use crate::format::cursor::Cursor;
use crate::format::whole::{WholeFile, relative_path};
use crate::values::Values;
use crate::{Format, Record, Row};

impl Dataset {
    /// `positions` count the shard's records from 0, and rise strictly.
    fn read(&self, number: usize, positions: &[u32], visit: Visit<'_>) -> Result<()> {
        if positions.is_empty() {
            return Ok(());
        }
        let (profile, shard, opened) = (&self.inner, self.readable(number)?, &self.opened[number]);
        let read = match self.family() {
            Family::Whole => {
                let (mut file, mut values) = (
                    WholeFile::new(&self.name, profile.format, shard),
                    Values::default(),
                );
                let found = file
                    .select(&self.key)
                    .and_then(|()| file.advance(&mut values));
                found.and_then(|_| visit(0, Found::At(&file, &values)))
            }
            Family::Text => {
                let of = Indexed {
                    profile,
                    shard,
                    index: self.index(number)?,
                    pad: &self.pad,
                };
                let text = once(&opened.text, || TextShard::open(of));
                text.and_then(|text| text.read(of, positions, visit))
            }
            Family::Assembled => {
                let index = self.index(number)?;
                let assembled = once(&opened.assembled, || AssembledShard::open(shard, index));
                assembled.and_then(|assembled| {
                    assembled.read(profile, shard, &self.pad, positions, visit)
                })
            }
        };
        read.map_err(in_file(&shard.path))
    }

    /// These records, in the order asked. Bytes that differ from those indexed are an integrity error.
    pub fn records(&self, rows: &[Row]) -> Result<Vec<Record>> {
        let (starts, count) = (self.starts()?, self.count()?);
        if let Some(row) = rows.iter().find(|&&row| row == 0 || row > count) {
            let error = Error::not_found(format!("`{}` has no row {row}", self.name));
            return Err(error.with_hint(format!("rows count from 1, and it has {count}")));
        }
        let rows = &*self.gaps.places(&self.name, rows)?;
        let mut sorted = rows.to_vec();
        sorted.sort_unstable();
        sorted.dedup();
        let mut records = Vec::with_capacity(sorted.len());
        let shard_of = |row: Row| starts.partition_point(|&start| start <= row) - 1;
        for rows in sorted.chunk_by(|&a, &b| shard_of(a) == shard_of(b)) {
            let shard = shard_of(rows[0]);
            let positions: Vec<u32> = rows.iter().map(|row| row - starts[shard]).collect();
            let (split, folders) = (self.split(&self.key, shard), self.partition_fields(shard));
            self.read(shard, &positions, &mut |position, found| {
                let mut record = found.into_record(self.gaps.original(starts[shard] + position))?;
                split.complete_key(&mut record.key);
                record.add_fields(&folders);
                records.push(record);
                Ok(())
            })?;
        }
        if sorted == rows {
            return Ok(records);
        }
        Ok(rows
            .iter()
            .map(|row| records[sorted.partition_point(|other| other < row)].clone())
            .collect())
    }

    /// The rows, in order, whose key is exactly this.
    pub fn find(&self, key: &[String]) -> Result<Vec<Row>> {
        if key.is_empty() || key.len() != self.key.len() {
            return Err(self.bad_key(key));
        }
        if self.family() == Family::Whole {
            let paths = self.paths.get_or_init(|| {
                let path = |shard| relative_path(&self.name, shard).to_owned();
                self.shards.iter().map(path).zip(1..).collect()
            });
            let row = paths
                .get(&key[0])
                .filter(|_| key.iter().all(|value| *value == key[0]));
            return Ok(Vec::from_iter(row.map(|row| self.gaps.original(*row))));
        }
        let mut rows = Vec::new();
        for (shard, start) in self.starts()?[..self.shards.len()].iter().enumerate() {
            let Some(key) = &self.split(&self.key, shard).own_part(key) else {
                continue;
            };
            let (index, place) = (self.index(shard)?, in_file(&self.shards[shard].path));
            let candidates = match key_hash(key.iter().map(|value| Some(value.as_str()))) {
                Some(hash) => index.candidates(hash).map_err(place)?,
                None => (0..index.records).collect(),
            };
            self.read(shard, &candidates, &mut |position, found| {
                rows.extend(
                    found
                        .has_key(key)
                        .then(|| self.gaps.original(start + position)),
                );
                Ok(())
            })?;
        }
        Ok(rows)
    }

    /// The path of the shard that holds a record, and the line on which it starts there, in a
    /// format that has lines.
    pub fn place(&self, row: Row) -> Result<(&str, Option<u64>)> {
        let (starts, row) = (self.starts()?, self.gaps.places(&self.name, &[row])?[0]);
        let shard = starts.partition_point(|&start| start <= row).max(1) - 1;
        let path = &self.shard(shard)?.path;
        if self.family() != Family::Text && self.inner.format != Format::Workbook {
            return Ok((path, None));
        }
        let (position, mut line) = (row - starts[shard], None);
        if self.family() == Family::Text && self.index(shard)?.is_current() {
            self.read(shard, &[position], &mut |_, found| {
                if let Found::At(cursor, _) = found {
                    line = cursor.line();
                }
                Ok(())
            })?;
            return Ok((path, line));
        }
        let line = self.with_cursor(shard, |cursor| {
            cursor.skip(position + 1).map_err(in_file(path))?;
            Ok(cursor.line())
        })?;
        Ok((path, line))
    }

    fn bad_key(&self, key: &[String]) -> Error {
        let (cause, cure) = match self.key.len() {
            0 => (
                format!("`{}` has no key", self.name),
                "name the record by its row, or give the file a `key:`".to_owned(),
            ),
            fields => (
                format!(
                    "the key of `{}` takes {fields} {}, not {}",
                    self.name,
                    if fields == 1 { "value" } else { "values" },
                    key.len()
                ),
                format!("give one for each of {}", list(&self.key)),
            ),
        };
        Error::input(Code::BadKey, cause).with_hint(cure)
    }
}
