//! Parquet. A record's logical bytes are its row as a JSON object.
//!
//! The library's own row reader allocates for every value and cannot skip, so rows are put together
//! here from its column readers, and only from the columns that are asked for.

mod column;
mod copy;
mod file;
mod leaf;
mod leftovers;
mod rows;
mod schema;

use std::cell::{OnceCell, RefCell};

use menba_model::{Error, Result};

pub(crate) use self::copy::write_without;
use self::file::{ParquetFile, corrupt};
pub(crate) use self::leftovers::{Leftover, each_leftover};
use self::rows::{Purpose, Rows};
use self::schema::{Node, Shape};
use super::cursor::Cursor;
use super::json;
use crate::values::Values;
use crate::{Profile, Shard};

pub(crate) struct ParquetCursor {
    file: ParquetFile,
    root: Node,
    columns: Vec<String>,
    selected: Vec<(Rows, Vec<String>)>,
    /// The rows so far, so also the current row's number from 1.
    next: u32,
    scratch: String,
    object: WholeRow,
    fields: WholeRow,
    searchable: WholeRow,
}

/// The current row with all its columns, read on first need.
struct WholeRow {
    rows: RefCell<Rows>,
    json: OnceCell<Result<String>>,
}

impl WholeRow {
    fn new(root: &Node, purpose: Purpose) -> Self {
        Self {
            rows: Rows::new(root, purpose).into(),
            json: OnceCell::new(),
        }
    }

    fn get(&self, file: &ParquetFile, row: u32) -> Result<&str> {
        let json = self.json.get_or_init(|| {
            let mut json = String::new();
            self.rows
                .borrow_mut()
                .write_json(file, row - 1, &mut json)
                .map(|()| json)
        });
        json.as_deref().map_err(|error| in_row(error.clone(), row))
    }
}

fn in_row(error: Error, row: u32) -> Error {
    error.at(format_args!("row {row}"))
}

impl ParquetCursor {
    pub(crate) fn open(profile: &Profile, shard: &Shard) -> Result<Self> {
        let file = ParquetFile::open(profile, shard)?;
        let schema = file.metadata().file_metadata().schema_descr();
        let mut root = Node::root(schema.root_schema())?;
        if root.leaves.len() != schema.num_columns() {
            return Err(corrupt("its schema does not fit its columns"));
        }
        if file.has_restored_index() {
            root.drop_last_leaf();
        }
        Ok(Self {
            columns: root.names(),
            selected: Vec::new(),
            next: 0,
            scratch: String::new(),
            object: WholeRow::new(&root, Purpose::LogicalBytes),
            fields: WholeRow::new(&root, Purpose::Fields),
            searchable: WholeRow::new(&root, Purpose::Search),
            root,
            file,
        })
    }
}

impl Cursor for ParquetCursor {
    fn columns(&self) -> Option<&[String]> {
        Some(self.columns.as_slice()).filter(|columns| !columns.is_empty())
    }

    fn map_columns(&self) -> Vec<String> {
        fn has_map(node: &Node) -> bool {
            match &node.shape {
                Shape::Leaf(_) => false,
                Shape::Struct(members) => members.iter().any(|member| has_map(&member.1)),
                Shape::Repeated { key, item, .. } => key.is_some() || has_map(item),
            }
        }
        let Shape::Struct(columns) = &self.root.shape else {
            return Vec::new();
        };
        let maps = columns.iter().filter(|column| has_map(&column.1));
        maps.map(|column| column.0.clone()).collect()
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        // An empty table that was written with no columns fits any rule.
        for field in fields.iter().filter(|_| !self.columns.is_empty()) {
            let path = json::path(field)?;
            let (node, rest) = self.root.narrow(&path)?;
            self.selected
                .push((Rows::new(node, Purpose::Fields), rest.to_vec()));
        }
        Ok(())
    }

    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        let row = self.next;
        if row >= self.file.rows() {
            return Ok(false);
        }
        self.next += 1;
        self.object.json.take();
        self.fields.json.take();
        self.searchable.json.take();
        values.reset(self.selected.len());
        for (slot, (rows, path)) in self.selected.iter_mut().enumerate() {
            let set = rows.set_value(&self.file, row, path, values, slot, &mut self.scratch);
            set.map_err(|error| in_row(error, row + 1))?;
        }
        Ok(true)
    }

    fn skip(&mut self, count: u32) -> Result<()> {
        self.next = self.next.saturating_add(count);
        Ok(())
    }

    fn bytes(&self) -> Result<&[u8]> {
        self.object.get(&self.file, self.next).map(str::as_bytes)
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        json::each_field(self.fields.get(&self.file, self.next)?, visit)
    }

    fn each_value(&self, visit: &mut dyn FnMut(&str, &str)) -> Result<()> {
        json::each_value(self.searchable.get(&self.file, self.next)?, visit)
    }
}
