//! The record that a scan is visiting.

use menba_model::{Digest, Result};

use crate::fault::in_file;
use crate::format::cursor::Cursor;
use crate::values::Values;
use crate::{Fields, Record, Row};

/// One record of [`Dataset::scan`](crate::Dataset::scan). `field` counts the scan's fields from 0.
pub struct Scanned<'a> {
    pub(crate) row: Row,
    pub(crate) shard: usize,
    pub(crate) path: &'a str,
    pub(crate) values: &'a Values,
    /// The fields that the shard's folders give.
    pub(crate) folders: &'a Fields,
    pub(crate) cursor: &'a dyn Cursor,
}

impl<'a> Scanned<'a> {
    #[inline]
    pub fn row(&self) -> Row {
        self.row
    }

    #[inline]
    pub fn shard(&self) -> usize {
        self.shard
    }

    /// The line of its shard on which the record starts, in a format that has lines.
    pub fn line(&self) -> Option<u64> {
        self.cursor.line()
    }

    /// The field's text; `None` if it is null or missing.
    #[inline]
    pub fn value(&self, field: usize) -> Option<&'a str> {
        self.values.get(field)
    }

    pub fn is_array(&self, field: usize) -> bool {
        self.values.is_array(field)
    }

    /// The elements of an array, or else the one value. Nulls are left out.
    #[inline]
    pub fn elements(&self, field: usize) -> impl Iterator<Item = &'a str> + use<'a> {
        self.values.elements(field)
    }

    /// The logical bytes. Files, SQLite and Parquet read them only now, which may fail.
    pub fn bytes(&self) -> Result<&'a [u8]> {
        self.cursor.bytes().map_err(in_file(self.path))
    }

    /// The digest of the logical bytes, also of a file that is too large for [`Self::bytes`].
    pub fn sha256(&self) -> Result<Digest> {
        self.cursor.sha256().map_err(in_file(self.path))
    }

    /// Every top-level field.
    pub fn fields(&self) -> Result<Fields> {
        let mut fields = self.cursor.fields().map_err(in_file(self.path))?;
        fields.extend_from_slice(self.folders);
        Ok(fields)
    }

    /// As [`Self::fields`], with no copy.
    pub fn each_field(&self, mut visit: impl FnMut(&str, Option<&str>)) -> Result<()> {
        self.cursor
            .each_field(&mut visit)
            .map_err(in_file(self.path))?;
        (self.folders.iter()).for_each(|(field, value)| visit(field, value.as_deref()));
        Ok(())
    }

    /// Visits every decoded text at any depth, nested names too, as `(top-level field, text)`.
    pub fn each_value(&self, mut visit: impl FnMut(&str, &str)) -> Result<()> {
        self.cursor
            .each_value(&mut visit)
            .map_err(in_file(self.path))?;
        for (field, value) in self.folders {
            value.iter().for_each(|value| visit(field, value));
        }
        Ok(())
    }

    /// The record as [`Dataset::records`](crate::Dataset::records) gives it, with this key.
    pub fn record(&self, key: Vec<String>) -> Result<Record> {
        let mut record = (self.cursor.record(self.row, key)).map_err(in_file(self.path))?;
        record.add_fields(self.folders);
        Ok(record)
    }
}
