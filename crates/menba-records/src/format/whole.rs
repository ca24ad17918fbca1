//! `files` and `opaque`: a file is one record, and is read only when its bytes are asked for.

use std::cell::OnceCell;
use std::io::Read;

use menba_model::{Digest, IoContext, Result};

use super::cursor::Cursor;
use crate::fault::{MAX_RECORD_BYTES, changed, positions, too_large};
use crate::profile::{CONTENT, PATH};
use crate::values::Values;
use crate::{Content, Format, Record, Row, Shard, hash_stream};

/// A shard's path from the folder that the dataset is.
pub(crate) fn relative_path<'a>(folder: &str, shard: &'a Shard) -> &'a str {
    let rest = shard.path.strip_prefix(folder.trim_end_matches('/'));
    rest.and_then(|rest| rest.strip_prefix('/'))
        .unwrap_or(&shard.path)
}

pub(crate) fn text_of(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
}

pub(crate) struct WholeFile<'a> {
    shard: &'a Shard,
    /// Absent for `opaque`, which has no fields.
    path: Option<&'a str>,
    /// For each field: whether it is the content.
    selected: Vec<bool>,
    visited: bool,
    bytes: OnceCell<Vec<u8>>,
}

impl<'a> WholeFile<'a> {
    pub(crate) fn new(folder: &str, format: Format, shard: &'a Shard) -> Self {
        Self {
            shard,
            path: (format == Format::Files).then(|| relative_path(folder, shard)),
            selected: Vec::new(),
            visited: false,
            bytes: OnceCell::new(),
        }
    }

    /// `None` unless it is text, and small enough to hold.
    fn content(&self) -> Result<Option<&str>> {
        let bytes = self.fits().then(|| self.bytes()).transpose()?;
        Ok(bytes.and_then(text_of))
    }

    fn fits(&self) -> bool {
        self.shard.bytes.size() <= MAX_RECORD_BYTES as u64
    }
}

impl Cursor for WholeFile<'_> {
    fn columns(&self) -> Option<&[String]> {
        None
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        let names = self.path.map_or(&[][..], |_| &[PATH, CONTENT]);
        self.selected = positions(fields, names)?
            .iter()
            .map(|at| *at == 1)
            .collect();
        Ok(())
    }

    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        values.reset(self.selected.len());
        for (slot, is_content) in self.selected.iter().enumerate() {
            let value = if *is_content {
                self.content()?
            } else {
                self.path
            };
            value.inspect(|value| values.set(slot, value));
        }
        Ok(!std::mem::replace(&mut self.visited, true))
    }

    fn bytes(&self) -> Result<&[u8]> {
        if let Some(bytes) = self.bytes.get() {
            return Ok(bytes);
        }
        if !self.fits() {
            return Err(
                too_large().with_hint("compare such files by `path`, or cite them as `whole`")
            );
        }
        // `reader`, unlike `read_at`, keeps no descriptor open, and a folder may hold many files.
        let size = self.shard.bytes.size();
        let mut bytes = Vec::with_capacity(size as usize);
        let mut reader = self.shard.bytes.reader()?.take(size + 1);
        reader
            .read_to_end(&mut bytes)
            .cannot("read", &self.shard.path)?;
        if bytes.len() as u64 != size {
            return Err(changed());
        }
        Ok(self.bytes.get_or_init(|| bytes))
    }

    fn sha256(&self) -> Result<Digest> {
        Ok(hash_stream(self.shard.bytes.reader()?, &self.shard.path)?.0)
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        if self.path.is_some() {
            visit(PATH, self.path);
            self.content()?.inspect(|text| visit(CONTENT, Some(text)));
        }
        Ok(())
    }

    fn record(&self, row: Row, key: Vec<String>) -> Result<Record> {
        let (sha256, content) = if self.fits() {
            let (bytes, fields) = (self.bytes()?.to_vec(), self.fields()?);
            (Digest::of(&bytes), Some(Content { bytes, fields }))
        } else {
            (self.sha256()?, None)
        };
        Ok(Record {
            row,
            key,
            size: self.shard.bytes.size(),
            sha256,
            content,
        })
    }
}
