//! What every format gives: a cursor over the records of one shard.

use menba_model::{Digest, Result};

use crate::values::Values;
use crate::{Content, Fields, Record};

/// Errors of a cursor name the line; the caller adds the file.
pub(crate) trait Cursor {
    /// The names of the fields, where the shard declares them.
    fn columns(&self) -> Option<&[String]>;

    /// The columns that hold a map, which their JSON does not tell from a struct.
    fn map_columns(&self) -> Vec<String> {
        Vec::new()
    }

    /// Names the fields that `advance` gives. Called at most once, before the first record.
    fn select(&mut self, fields: &[String]) -> Result<()>;

    /// Moves to the next record, if there is one.
    fn advance(&mut self, values: &mut Values) -> Result<bool>;

    /// Passes over records.
    fn skip(&mut self, count: u32) -> Result<()> {
        let mut values = Values::default();
        for _ in 0..count {
            self.advance(&mut values)?;
        }
        Ok(())
    }

    fn line(&self) -> Option<u64> {
        None
    }

    /// Whether some record so far had this selected field, be it null.
    fn has_seen(&self, _slot: usize) -> bool {
        true
    }

    fn bytes(&self) -> Result<&[u8]>;

    fn sha256(&self) -> Result<Digest> {
        self.bytes().map(Digest::of)
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()>;

    /// Every decoded text in the record, with its top-level field.
    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        self.each_field(&mut |field, text| text.into_iter().for_each(|text| visit(field, text)))
    }

    fn fields(&self) -> Result<Fields> {
        let mut fields = Vec::new();
        self.each_field(&mut |field, text| {
            fields.push((field.to_owned(), text.map(str::to_owned)))
        })?;
        Ok(fields)
    }

    /// The record's field names, if it lacks one of the selected fields: a message may need them.
    fn names_if_lacking(&self, selected: usize) -> Result<Vec<String>> {
        if (0..selected).all(|slot| self.has_seen(slot)) {
            return Ok(Vec::new());
        }
        Ok(self.fields()?.into_iter().map(|(name, _)| name).collect())
    }

    fn record(&self, row: u32, key: Vec<String>) -> Result<Record> {
        let bytes = self.bytes()?;
        Ok(Record {
            row,
            key,
            size: bytes.len() as u64,
            sha256: Digest::of(bytes),
            content: Some(Content {
                bytes: bytes.to_vec(),
                fields: self.fields()?,
            }),
        })
    }
}
