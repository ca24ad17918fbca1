//! Building the index of a shard.

use menba_model::{Error, Result};

use super::Dataset;
use super::index::{Index, IndexBuilder, key_hash};
use super::lookup::{columns_checksum, file_checksum};
use crate::fault::{in_file, too_many, unknown_field};
use crate::format::cursor::Cursor;
use crate::format::text::TextCursor;
use crate::format::whole::WholeFile;
use crate::format::{self, Family};
use crate::io::codec::read_error;
use crate::io::entry_points::{EntryPoint, entry_points};
use crate::values::Values;
use crate::{Bytes, Compression, Format, Row, Shard};

/// A smaller gzip shard is as soon decoded whole.
const ENTERED_FROM: u64 = 512 << 10;
/// About so much text lies between two entry points.
const ENTRY_SPAN: u64 = 2 << 20;

#[derive(Debug)]
#[non_exhaustive]
pub struct ShardIndex {
    pub records: Row,
    /// `files` and `opaque` need none.
    pub blob: Option<Vec<u8>>,
}

impl Dataset {
    /// Validates one shard, on its own, and indexes its records and keys. The index holds no text.
    pub fn index_shard(&self, shard: usize) -> Result<ShardIndex> {
        self.index_as(shard, false)
    }

    /// As [`Self::index_shard`], with entry points into gzip, each of which holds some of the text.
    pub fn index_retained_shard(&self, shard: usize) -> Result<ShardIndex> {
        self.index_as(shard, true)
    }

    /// The shard's stored index, if whoever has the shard can [confirm](Self::is_index_of) it.
    pub fn portable_index(&self, shard: usize) -> Result<Option<&Bytes>> {
        let stored = self.shard(shard)?.index.as_ref();
        let is_portable = stored.is_some() && !self.is_copied() && self.index(shard)?.is_current();
        Ok(stored.filter(|_| is_portable))
    }

    /// Whether indexing the shard gives exactly this blob.
    pub fn is_index_of(&self, shard: usize, blob: &Bytes) -> Result<bool> {
        let Shard { path, bytes, .. } = self.shard(shard)?;
        let given = Index::open(blob.clone(), &self.inner, bytes.size()).map_err(in_file(path))?;
        let built = self.index_as(shard, given.entry_points > 0)?.blob;
        blob.equals(&built.unwrap_or_default())
    }

    fn index_as(&self, shard: usize, may_hold_text: bool) -> Result<ShardIndex> {
        let (size, shard) = (self.shard(shard)?.bytes.size(), self.readable(shard)?);
        let built = self.build_index(shard, size, may_hold_text);
        built.map_err(in_file(&shard.path))
    }

    fn entry_points(&self, shard: &Shard) -> Result<Vec<EntryPoint>> {
        if self.inner.compression != Some(Compression::Gzip) || shard.bytes.size() < ENTERED_FROM {
            return Ok(Vec::new());
        }
        entry_points(&shard.bytes, ENTRY_SPAN).map_err(read_error)
    }

    /// `size` is that of the stored bytes, which is known with no unpacking.
    fn build_index(&self, shard: &Shard, size: u64, may_hold_text: bool) -> Result<ShardIndex> {
        let mut builder = IndexBuilder::default();
        let checksum = match self.family() {
            Family::Whole => {
                WholeFile::new(&self.name, self.profile.format, shard).select(&self.key)?;
                return Ok(ShardIndex {
                    records: 1,
                    blob: None,
                });
            }
            Family::Text => {
                let mut records = || {
                    let mut cursor = TextCursor::open(&self.inner, &*shard.bytes)?;
                    self.index_records(&mut cursor, &mut builder, IndexBuilder::locate)?;
                    Ok::<_, Error>(columns_checksum(cursor.columns()))
                };
                let (checksum, points) = match may_hold_text {
                    true => rayon::join(records, || self.entry_points(shard)),
                    false => (records(), Ok(Vec::new())),
                };
                let checksum = checksum?;
                builder.entry_points = points?;
                checksum
            }
            Family::Assembled => {
                format::with_cursor(&self.name, &self.inner, shard, |cursor| {
                    self.index_records(cursor, &mut builder, |_, _| {})
                })??;
                file_checksum(shard)?
            }
        };
        Ok(ShardIndex {
            records: builder.records(),
            blob: Some(builder.finish(&self.inner, size, checksum)),
        })
    }

    fn index_records<C: Cursor + ?Sized>(
        &self,
        cursor: &mut C,
        builder: &mut IndexBuilder,
        locate: impl Fn(&mut IndexBuilder, &C),
    ) -> Result<()> {
        let (mut values, mut names) = (Values::default(), Vec::new());
        let key = &self.inner.key;
        cursor.select(key)?;
        while cursor.advance(&mut values)? {
            match builder.records() {
                0 => names = cursor.names_if_lacking(key.len())?,
                records if records == Row::MAX - 1 => return Err(too_many()),
                _ => {}
            }
            locate(builder, cursor);
            builder.push(key_hash(values.iter()));
        }
        match (0..key.len()).find(|&slot| !cursor.has_seen(slot)) {
            Some(slot) if builder.records() > 0 => {
                Err(self.absent_key(&key[slot], &names, builder.records()))
            }
            _ => Ok(()),
        }
    }

    fn absent_key(&self, field: &str, names: &[String], records: Row) -> Error {
        let error = unknown_field(field, names).at("the key");
        if self.profile.format != Format::Json || self.inner.within.is_some() || records > 1 {
            return error;
        }
        let hint = format!(
            "{}; if the records are in an array, name it as in `{}#/items`",
            error.hint().unwrap_or_default(),
            self.name
        );
        error.with_hint(hint)
    }
}
