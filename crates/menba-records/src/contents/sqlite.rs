//! Every record on every page of a SQLite file.
//!
//! SQL reaches neither an index's entries nor a page that was freed, so this reads the pages as
//! <https://www.sqlite.org/fileformat2.html> lays them out.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use menba_model::{Error, ErrorKind, Result};

use crate::Bytes;
use crate::fault::bad_record;
use crate::format::scalar::{Tie, write_float, write_integer};

const INTERIOR_INDEX: u8 = 2;
const INTERIOR_TABLE: u8 = 5;
const LEAF_INDEX: u8 = 10;
const LEAF_TABLE: u8 = 13;

pub(super) enum Value<'a> {
    /// Text, a number as text, or nothing for null.
    Text(String),
    Blob(&'a [u8]),
}

/// A table or an index.
pub(super) struct Tree {
    pub name: String,
    pub root: u32,
}

pub(super) struct Database {
    bytes: Bytes,
    page_size: usize,
    /// The size of a page, less what extensions reserve at its end.
    usable: usize,
    pub encoding: &'static Encoding,
    /// By page number. A page is read once, so no damage can lead in a circle.
    read: Vec<bool>,
}

type Visit<'v> = &'v mut dyn FnMut(&[Value<'_>]) -> Result<()>;

fn damaged() -> Error {
    bad_record(
        "a page of the SQLite database is damaged",
        "copy the database again with `VACUUM INTO`",
    )
}

fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8]> {
    bytes.split_off(..length).ok_or_else(damaged)
}

fn number(bytes: &[u8]) -> u64 {
    (bytes.iter()).fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn number_at(bytes: &[u8], offset: usize, length: usize) -> Result<usize> {
    let bytes = bytes.get(offset..offset + length).ok_or_else(damaged)?;
    Ok(number(bytes) as usize)
}

fn varint(bytes: &mut &[u8]) -> Result<u64> {
    let mut number = 0;
    for _ in 0..8 {
        let byte = take(bytes, 1)?[0];
        number = number << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Ok(number << 8 | u64::from(take(bytes, 1)?[0]))
}

fn integer(number: i64) -> Value<'static> {
    let mut text = String::new();
    write_integer(number, &mut text);
    Value::Text(text)
}

impl Database {
    pub fn open(bytes: &Bytes, head: &[u8]) -> Result<Self> {
        let page_size = match number_at(head, 16, 2)? {
            1 => 1 << 16,
            size if size >= 512 && size.is_power_of_two() => size,
            _ => return Err(damaged()),
        };
        Ok(Self {
            bytes: bytes.clone(),
            page_size,
            usable: page_size - number_at(head, 20, 1)?,
            encoding: match number_at(head, 56, 4)? {
                2 => UTF_16LE,
                3 => UTF_16BE,
                _ => UTF_8,
            },
            read: vec![false; bytes.size() as usize / page_size + 1],
        })
    }

    /// The tables and indexes that the schema lists. It visits the schema's own records.
    pub fn trees(&mut self, visit: Visit<'_>) -> Result<Vec<Tree>> {
        let mut trees = Vec::new();
        self.visit_tree(1, &mut |values| {
            if let [
                Value::Text(kind),
                Value::Text(name),
                _,
                Value::Text(root),
                ..,
            ] = values
                && let Ok(root @ 1..) = root.parse()
            {
                let name = format!("the {kind} `{name}`");
                trees.push(Tree { name, root });
            }
            visit(values)
        })?;
        Ok(trees)
    }

    pub fn visit_tree(&mut self, root: u32, visit: Visit<'_>) -> Result<()> {
        let mut pending = vec![root as usize];
        while let Some(number) = pending.pop() {
            let page = self.page(number)?;
            self.visit_page(number, &page, &mut pending, visit)?;
        }
        Ok(())
    }

    /// Visits the records that are still whole on the pages that no tree has. Says whether such
    /// pages hold anything, since the rest of it lies in pieces.
    pub fn visit_free_pages(&mut self, visit: Visit<'_>) -> Result<bool> {
        let mut page = vec![0; self.usable];
        let mut hold_anything = false;
        for number in 1..self.read.len() {
            if self.read[number] {
                continue;
            }
            self.bytes.read_at(self.offset(number), &mut page)?;
            // The lists of free pages hold only page numbers, which start with zeros.
            hold_anything |= page.windows(6).any(|bytes| !bytes.contains(&0));
            match self.visit_page(number, &page, &mut Vec::new(), visit) {
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                _ => {}
            }
        }
        Ok(hold_anything)
    }

    fn offset(&self, number: usize) -> u64 {
        (number as u64 - 1) * self.page_size as u64
    }

    fn page(&mut self, number: usize) -> Result<Vec<u8>> {
        match self.read.get_mut(number) {
            Some(read @ false) if number > 0 => *read = true,
            _ => return Err(damaged()),
        }
        let mut page = vec![0; self.usable];
        self.bytes.read_at(self.offset(number), &mut page)?;
        Ok(page)
    }

    fn visit_page(
        &mut self,
        number: usize,
        page: &[u8],
        children: &mut Vec<usize>,
        visit: Visit<'_>,
    ) -> Result<()> {
        let header = if number == 1 { 100 } else { 0 };
        let kind = page[header];
        let is_interior = match kind {
            INTERIOR_INDEX | INTERIOR_TABLE => true,
            LEAF_INDEX | LEAF_TABLE => false,
            _ => return Err(damaged()),
        };
        if is_interior {
            children.push(number_at(page, header + 8, 4)?);
        }
        let pointers = header + if is_interior { 12 } else { 8 };
        for cell in 0..number_at(page, header + 3, 2)? {
            let start = number_at(page, pointers + 2 * cell, 2)?;
            let mut cell = page.get(start..).ok_or_else(damaged)?;
            if is_interior {
                children.push(number_at(take(&mut cell, 4)?, 0, 4)?);
            }
            if kind == INTERIOR_TABLE {
                continue;
            }
            let size = varint(&mut cell)? as usize;
            let rowid = (kind == LEAF_TABLE).then(|| varint(&mut cell));
            let payload = self.payload(kind, size, cell)?;
            let mut values = self.values(&payload)?;
            values.extend(rowid.transpose()?.map(|rowid| integer(rowid.cast_signed())));
            visit(&values)?;
        }
        Ok(())
    }

    /// Joins the part of a record that is in its cell with that on its overflow pages.
    fn payload(&mut self, kind: u8, size: usize, mut cell: &[u8]) -> Result<Vec<u8>> {
        let most = match kind {
            LEAF_TABLE => self.usable - 35,
            _ => (self.usable - 12) * 64 / 255 - 23,
        };
        if size <= most {
            return Ok(take(&mut cell, size)?.to_vec());
        }
        let least = (self.usable - 12) * 32 / 255 - 23;
        let local = Some(least + (size - least) % (self.usable - 4)).filter(|it| *it <= most);
        let mut payload = take(&mut cell, local.unwrap_or(least))?.to_vec();
        let mut next = number_at(cell, 0, 4)?;
        while payload.len() < size {
            let page = self.page(next)?;
            next = number_at(&page, 0, 4)?;
            payload.extend(page[4..].iter().take(size - payload.len()));
        }
        Ok(payload)
    }

    fn values<'a>(&self, payload: &'a [u8]) -> Result<Vec<Value<'a>>> {
        let header = varint(&mut &*payload)? as usize;
        let (mut types, mut body) = payload.split_at_checked(header).ok_or_else(damaged)?;
        varint(&mut types)?;
        let mut values = Vec::new();
        while !types.is_empty() {
            values.push(match varint(&mut types)? as usize {
                0 | 10 | 11 => Value::Text(String::new()),
                serial @ 1..=6 => {
                    let length = [1, 2, 3, 4, 6, 8][serial - 1];
                    let unused = 64 - 8 * length;
                    integer((number(take(&mut body, length)?) << unused).cast_signed() >> unused)
                }
                7 => {
                    let mut text = String::new();
                    write_float(
                        f64::from_bits(number(take(&mut body, 8)?)),
                        Tie::Even,
                        &mut text,
                    );
                    Value::Text(text)
                }
                serial @ (8 | 9) => integer(serial as i64 - 8),
                serial if serial % 2 == 0 => Value::Blob(take(&mut body, (serial - 12) / 2)?),
                serial => {
                    let bytes = take(&mut body, (serial - 13) / 2)?;
                    Value::Text(self.encoding.decode_without_bom_handling(bytes).0.into())
                }
            });
        }
        Ok(values)
    }
}
