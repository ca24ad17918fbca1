//! Reading chosen records of one shard, through its index.

use std::io::{Read, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use menba_model::IoContext;
use menba_model::Result;
use xxhash_rust::xxh3::Xxh3;

use super::index::Index;
use crate::fault::changed;
use crate::format;
use crate::format::cursor::Cursor;
use crate::format::decode::{decode_record, with_record};
use crate::io::pad::{Pad, Sheet, TEMPORARY};
use crate::values::Values;
use crate::{Format, Profile, Record, Row, Shard};

/// How often an assembled shard is searched in place before its records are laid out for reuse.
/// Parquet can skip, so each search costs it far less than laying out does.
fn direct_lookups(format: Format) -> u32 {
    if format == Format::Parquet { 256 } else { 16 }
}

/// The value of a cell, made on first need. A failure is not kept.
pub(crate) fn once<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

pub(crate) fn columns_checksum(columns: Option<&[String]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&menba_model::canonical::to_vec(&columns))
}

pub(crate) fn file_checksum(shard: &Shard) -> Result<u64> {
    let (mut reader, mut hasher) = (shard.bytes.reader()?, Xxh3::new());
    let mut buffer = vec![0; 1 << 17];
    loop {
        match reader.read(&mut buffer).cannot("read", &shard.path)? {
            0 => return Ok(hasher.digest()),
            read => hasher.update(&buffer[..read]),
        }
    }
}

/// A record that was asked for.
pub(crate) enum Found<'a> {
    At(&'a dyn Cursor, &'a Values),
    Kept(Record),
}

impl Found<'_> {
    pub(crate) fn has_key(&self, key: &[String]) -> bool {
        match self {
            Self::At(_, values) => values
                .iter()
                .eq(key.iter().map(|value| Some(value.as_str()))),
            Self::Kept(record) => record.key == key,
        }
    }

    pub(crate) fn into_record(self, row: Row) -> Result<Record> {
        match self {
            Self::At(cursor, values) => cursor.record(row, values.to_key()),
            Self::Kept(record) => Ok(Record { row, ..record }),
        }
    }
}

/// What a visitor was given stands only if the whole read succeeds.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(u32, Found<'_>) -> Result<()>;

/// A shard whose records have no offsets, once it has been checked as a whole.
pub(crate) struct AssembledShard {
    lookups: AtomicU32,
    spool: OnceLock<Spool>,
}

impl AssembledShard {
    pub(crate) fn open(shard: &Shard, index: &Index) -> Result<Self> {
        if file_checksum(shard)? != index.checksum {
            return Err(changed());
        }
        Ok(Self {
            lookups: AtomicU32::new(0),
            spool: OnceLock::new(),
        })
    }

    /// `positions` rise strictly, and are below the shard's count.
    pub(crate) fn read(
        &self,
        profile: &Profile,
        shard: &Shard,
        pad: &Pad,
        positions: &[u32],
        visit: Visit<'_>,
    ) -> Result<()> {
        // One thread lays the records out, while the others go on searching in place.
        if self.spool.get().is_none()
            && self.lookups.fetch_add(1, Ordering::Relaxed) == direct_lookups(profile.format)
        {
            once(&self.spool, || {
                with_key(profile, shard, |it| Spool::write(it, pad))
            })?;
        }
        if let Some(spool) = self.spool.get() {
            return positions.iter().try_for_each(|&position| {
                visit(position, Found::Kept(spool.read(profile, position)?))
            });
        }
        with_key(profile, shard, |cursor| {
            let (mut values, mut next) = (Values::default(), 0);
            for &position in positions {
                cursor.skip(position - next)?;
                cursor
                    .advance(&mut values)?
                    .then_some(())
                    .ok_or_else(changed)?;
                visit(position, Found::At(&*cursor, &values))?;
                next = position + 1;
            }
            Ok(())
        })
    }
}

fn with_key<T>(
    profile: &Profile,
    shard: &Shard,
    read: impl FnOnce(&mut dyn Cursor) -> Result<T>,
) -> Result<T> {
    format::with_cursor("", profile, shard, |cursor| {
        cursor.select(&profile.key).and_then(|()| read(cursor))
    })?
}

/// Each record's key, as a line of JSON, and its logical bytes, in a file that has no name.
struct Spool {
    sheet: Sheet,
    offsets: Vec<u64>,
}

impl Spool {
    fn write(cursor: &mut dyn Cursor, pad: &Pad) -> Result<Self> {
        let (mut values, mut offsets, mut end) = (Values::default(), vec![0], 0);
        let (sheet, ()) = pad.append(|writer| {
            while cursor.advance(&mut values)? {
                let key = serde_json::Value::from(values.to_key()).to_string();
                for piece in [key.as_bytes(), b"\n", cursor.bytes()?] {
                    writer.write_all(piece).cannot("write", TEMPORARY)?;
                    end += piece.len() as u64;
                }
                offsets.push(end);
            }
            Ok(())
        })?;
        Ok(Self { sheet, offsets })
    }

    fn read(&self, profile: &Profile, position: u32) -> Result<Record> {
        let Some(&[start, end, ..]) = self.offsets.get(position as usize..) else {
            return Err(changed());
        };
        let mut key = vec![0; (end - start) as usize];
        self.sheet.read_at(start, &mut key)?;
        let bytes = key.split_off(memchr::memchr(b'\n', &key).ok_or_else(changed)? + 1);
        let key = serde_json::from_slice(&key).map_err(|_| changed())?;
        let mut record = with_record(profile, None, &bytes, |cursor| cursor.record(0, key))?;
        if let Some(content) = &mut record.content {
            content.fields = decode_record(profile, None, &bytes)?;
        }
        Ok(record)
    }
}
