//! Puts the values of one node together from its leaf columns, row by row.

use menba_model::Result;

use super::column::Column;
use super::file::ParquetFile;
use super::leaf::{Meaning, Stored};
use super::schema::{Node, Shape};
use crate::fault::{MAX_RECORD_BYTES, too_large};
use crate::format::json;
use crate::format::scalar::Tie;
use crate::values::Values;

/// Reads forward only, and decodes nothing until it is asked.
pub(super) struct Rows {
    node: Node,
    writer: Writer,
    /// The next row of the batch, the row after the batch, and the row after the row group.
    next: u32,
    batch_end: u32,
    group_end: u32,
    batch: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    LogicalBytes,
    Fields,
    /// Binary values show the text in them too.
    Search,
}

struct Writer {
    columns: Vec<Column>,
    first_leaf: usize,
    purpose: Purpose,
    scratch: String,
}

impl Rows {
    pub(super) fn new(node: &Node, purpose: Purpose) -> Self {
        let writer = Writer {
            columns: Vec::new(),
            first_leaf: node.leaves.start,
            purpose,
            scratch: String::new(),
        };
        Self {
            node: node.clone(),
            writer,
            next: 0,
            batch_end: 0,
            group_end: 0,
            batch: 0,
        }
    }

    /// Makes `row` the one to read, and counts it as read.
    #[inline]
    fn seek(&mut self, file: &ParquetFile, row: u32) -> Result<()> {
        let columns = &mut self.writer.columns;
        if row >= self.group_end {
            let group = file.starts.partition_point(|&start| start <= row) - 1;
            let schema = file.metadata().file_metadata().schema_descr();
            let readers = file
                .column_readers(group, self.node.leaves.clone())?
                .into_iter();
            *columns = readers
                .zip(self.node.leaves.clone())
                .map(|(reader, leaf)| Column::new(reader, &schema.column(leaf)))
                .collect();
            (self.batch_end, self.group_end, self.batch) = (
                file.starts[group],
                file.starts[group + 1],
                file.batch(group),
            );
        }
        if row >= self.batch_end {
            let rows = self.batch.min(self.group_end - row);
            columns
                .iter_mut()
                .try_for_each(|column| column.load(row - self.batch_end, rows))?;
            (self.next, self.batch_end) = (row, row + rows);
        }
        for _ in self.next..row {
            columns.iter_mut().try_for_each(Column::pass_row)?;
        }
        self.next = row + 1;
        Ok(())
    }

    pub(super) fn write_json(
        &mut self,
        file: &ParquetFile,
        row: u32,
        out: &mut String,
    ) -> Result<()> {
        self.seek(file, row)?;
        self.writer.write(&self.node, out)
    }

    /// Gives a slot what `path` names inside the node.
    #[inline]
    pub(super) fn set_value(
        &mut self,
        file: &ParquetFile,
        row: u32,
        path: &[String],
        values: &mut Values,
        slot: usize,
        scratch: &mut String,
    ) -> Result<()> {
        if let Shape::Leaf(meaning) = self.node.shape {
            self.seek(file, row)?;
            let value = self.writer.columns[0].next()?;
            return value.map_or(Ok(()), |value| {
                values.write(slot, |out| meaning.write(value, Tie::Even, out).map(drop))
            });
        }
        scratch.clear();
        self.write_json(file, row, scratch)?;
        json::descend(scratch, path)?.map_or(Ok(()), |raw| json::set_value(values, slot, raw))
    }
}

impl Writer {
    fn first(&mut self, node: &Node) -> &mut Column {
        &mut self.columns[node.leaves.start - self.first_leaf]
    }

    /// A null or an empty list has one entry in each of its leaves.
    fn write_absent(&mut self, node: &Node, text: &str, out: &mut String) -> Result<()> {
        out.push_str(text);
        node.leaves
            .clone()
            .try_for_each(|leaf| self.columns[leaf - self.first_leaf].next().map(drop))
    }

    fn write(&mut self, node: &Node, out: &mut String) -> Result<()> {
        let definition = self.first(node).definition();
        match &node.shape {
            _ if definition < node.defined => self.write_absent(node, "null", out)?,
            Shape::Leaf(meaning) => self.write_leaf(node, *meaning, out)?,
            Shape::Struct(members) => {
                for (position, (name, member)) in members.iter().enumerate() {
                    out.push(if position == 0 { '{' } else { ',' });
                    json::write_string(name, out);
                    out.push(':');
                    self.write(member, out)?;
                }
                out.push('}');
            }
            Shape::Repeated {
                repetition,
                key,
                item,
            } => {
                let brackets = if key.is_some() { "{}" } else { "[]" };
                if definition == node.defined {
                    return self.write_absent(node, brackets, out);
                }
                out.push_str(&brackets[..1]);
                loop {
                    if let Some(key) = key {
                        self.write_key(key, out)?;
                    }
                    self.write(item, out)?;
                    if self.first(node).repetition() != *repetition {
                        break;
                    }
                    out.push(',');
                }
                out.push_str(&brackets[1..]);
            }
        }
        if out.len() > MAX_RECORD_BYTES {
            Err(too_large())
        } else {
            Ok(())
        }
    }

    fn write_key(&mut self, key: &Node, out: &mut String) -> Result<()> {
        let start = out.len();
        self.write(key, out)?;
        if !out[start..].starts_with('"') {
            json::write_string(&out.split_off(start), out);
        }
        out.push(':');
        Ok(())
    }

    fn write_leaf(&mut self, node: &Node, meaning: Meaning, out: &mut String) -> Result<()> {
        let Some(value) = self.columns[node.leaves.start - self.first_leaf].next()? else {
            out.push_str("null");
            return Ok(());
        };
        self.scratch.clear();
        let tie = match self.purpose {
            Purpose::LogicalBytes => Tie::Up,
            Purpose::Fields | Purpose::Search => Tie::Even,
        };
        if meaning.write(value, tie, &mut self.scratch)? {
            out.push_str(&self.scratch);
            return Ok(());
        }
        if let (Purpose::Search, Meaning::Plain, Stored::Bytes(bytes)) =
            (self.purpose, meaning, value)
        {
            self.scratch.extend(["\n", &String::from_utf8_lossy(bytes)]);
        }
        json::write_string(&self.scratch, out);
        Ok(())
    }
}
