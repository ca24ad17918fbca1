//! One sheet of a workbook. A record's logical bytes are its row as a JSON object.

mod cells;
mod copy;

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::path::Path;

use calamine::Data;
use menba_model::Result;
use rust_xlsxwriter::utility::column_number_to_name;

use self::cells::{Cell, Cells, Workbook, write_text};
use super::cursor::Cursor;
use super::json;
use crate::fault::{
    MAX_RECORD_BYTES, bad_profile, bad_record, list, positions, repeated, too_large,
};
use crate::values::Values;
use crate::{Bytes, Profile, RecordSet};

/// How many filled rows may lie above the header.
const TITLE_ROWS: usize = 20;
/// As in Excel.
const MOST_COLUMNS: u32 = 16_384;

/// The names of the sheets that have a filled cell.
pub(crate) fn sheets(bytes: &Bytes) -> Result<Vec<String>> {
    let (mut workbook, mut names) = (Workbook::open(bytes)?, Vec::new());
    for sheet in workbook.sheets() {
        let first = workbook.with_cells(&sheet.name, |cells| cells())??;
        names.extend(first.map(|_| sheet.name));
    }
    Ok(names)
}

fn sheet_of(workbook: &Workbook, profile: &Profile) -> Result<String> {
    let names = Vec::from_iter(workbook.sheets().into_iter().map(|sheet| sheet.name));
    let cause = match (&profile.within, names.as_slice()) {
        (Some(name), _) if names.contains(name) => return Ok(name.clone()),
        (None, [only]) => return Ok(only.clone()),
        (Some(name), _) => format!("there is no sheet {name:?}"),
        (None, _) => format!("the workbook has {} sheets", names.len()),
    };
    let cure = format!("name one of {} after the path and `#`", list(&names));
    Err(bad_profile(cause, cure))
}

pub(crate) fn with_cursor<T>(
    profile: &Profile,
    bytes: &Bytes,
    read: impl FnOnce(&mut dyn Cursor) -> T,
) -> Result<T> {
    let mut workbook = Workbook::open(bytes)?;
    let sheet = sheet_of(&workbook, profile)?;
    workbook.with_cells(&sheet, |cells| {
        Ok(read(&mut SheetCursor::open(profile, cells)?))
    })?
}

/// `dropped` takes a position from 0.
pub(crate) fn write_without(
    profile: &Profile,
    bytes: &Bytes,
    dropped: &dyn Fn(u32) -> bool,
    to: &Path,
) -> Result<()> {
    let rows = with_cursor(profile, bytes, |cursor| -> Result<RecordSet> {
        let (mut rows, mut values, mut position) = (RecordSet::new(), Values::default(), 0);
        while cursor.advance(&mut values)? {
            let row = cursor.line().filter(|_| dropped(position));
            rows.extend(row.map(|row| row as u32));
            position += 1;
        }
        Ok(rows)
    })??;
    let sheet = sheet_of(&Workbook::open(bytes)?, profile)?;
    copy::write(bytes, &sheet, &rows, to)
}

struct SheetCursor<'a> {
    cells: Cells<'a>,
    /// The first cell of the next row, once it has been read.
    next: Option<Cell>,
    /// Rows that were read in the search for the header.
    ahead: VecDeque<Vec<Cell>>,
    /// By column.
    header: BTreeMap<u32, String>,
    columns: Vec<String>,
    selected: Vec<u32>,
    row: Vec<Cell>,
    object: OnceCell<String>,
}

fn text_of(value: &Data) -> (String, bool) {
    let mut text = String::new();
    let is_bare = write_text(value, &mut text);
    (text, is_bare)
}

/// The field of a column that the header does not name.
fn unnamed(column: u32) -> String {
    format!("column {}", column_number_to_name(column as u16))
}

impl<'a> SheetCursor<'a> {
    fn open(profile: &Profile, cells: Cells<'a>) -> Result<Self> {
        let mut cursor = Self {
            cells,
            next: None,
            ahead: VecDeque::new(),
            header: BTreeMap::new(),
            columns: Vec::new(),
            selected: Vec::new(),
            row: Vec::new(),
            object: OnceCell::new(),
        };
        while cursor.ahead.len() <= TITLE_ROWS
            && let Some(row) = cursor.read_row()?
        {
            if row[0].row >= profile.skip.unwrap_or(0) {
                cursor.ahead.push_back(row);
            }
        }
        cursor.header = match &profile.columns {
            Some(columns) => (0..).zip(columns.iter().cloned()).collect(),
            None => cursor.take_header(profile.skip.is_none()),
        };
        cursor.columns = cursor.header.values().cloned().collect();
        if let Some(name) = repeated(&cursor.columns) {
            return Err(bad_record(
                format!("the header repeats the name {}", list(&[name])),
                "rename one of the columns, count the rows above the header in `skip:`, \
                 or name the columns with `columns:`",
            ));
        }
        Ok(cursor)
    }

    /// A title is one cell, which does not lie right of where the table begins. A header that
    /// names only its last column does.
    fn take_header(&mut self, may_have_title: bool) -> BTreeMap<u32, String> {
        let wide = self.ahead.iter().position(|row| row.len() > 1);
        if let Some(wide) = wide.filter(|_| may_have_title) {
            let left = self.ahead[wide][0].column;
            let titles = self.ahead.iter().take(wide);
            let titles = titles.take_while(|row| row[0].column <= left).count();
            self.ahead.drain(..titles);
        }
        let header = self.ahead.pop_front().unwrap_or_default();
        let names = header.iter().map(|it| (it.column, text_of(&it.value).0));
        names.filter(|(_, name)| !name.is_empty()).collect()
    }

    /// The next row that has more than white space.
    fn read_row(&mut self) -> Result<Option<Vec<Cell>>> {
        loop {
            let mut row = Vec::from_iter(self.next.take());
            while let Some(cell) = (self.cells)()? {
                let last = row.last().map(|last| (last.row, last.column));
                if cell.column >= MOST_COLUMNS || last >= Some((cell.row, cell.column)) {
                    return Err(bad_record(
                        format!("row {}: a cell is out of place", u64::from(cell.row) + 1),
                        "open the workbook in a spreadsheet program, and save it again",
                    ));
                } else if last.is_some_and(|(row, _)| row != cell.row) {
                    self.next = Some(cell);
                    break;
                }
                row.push(cell);
            }
            let is_blank =
                |it: &Cell| matches!(&it.value, Data::String(it) if it.trim().is_empty());
            if row.is_empty() || !row.iter().all(is_blank) {
                return Ok(Some(row).filter(|row| !row.is_empty()));
            }
        }
    }

    fn value(&self, column: u32) -> Option<&Data> {
        let at = self.row.binary_search_by_key(&column, |cell| cell.column);
        Some(&self.row[at.ok()?].value)
    }

    /// The header's fields, and then each filled cell outside them.
    fn each_cell(&self, mut visit: impl FnMut(&str, Option<(String, bool)>)) {
        for (column, name) in &self.header {
            visit(name, self.value(*column).map(text_of));
        }
        for cell in &self.row {
            if !self.header.contains_key(&cell.column) {
                visit(&unnamed(cell.column), Some(text_of(&cell.value)));
            }
        }
    }
}

impl Cursor for SheetCursor<'_> {
    fn columns(&self) -> Option<&[String]> {
        Some(self.columns.as_slice()).filter(|columns| !columns.is_empty())
    }

    fn select(&mut self, fields: &[String]) -> Result<()> {
        let numbers = Vec::from_iter(self.header.keys().copied());
        for field in fields.iter().filter(|_| !numbers.is_empty()) {
            let named = positions(std::slice::from_ref(field), &self.columns);
            let by_letter = |error| {
                (0..MOST_COLUMNS)
                    .find(|it| unnamed(*it) == *field)
                    .ok_or(error)
            };
            let column = named.map(|at| numbers[at[0]]).or_else(by_letter)?;
            self.selected.push(column);
        }
        Ok(())
    }

    fn advance(&mut self, values: &mut Values) -> Result<bool> {
        let row = match self.ahead.pop_front() {
            None => self.read_row()?,
            row => row,
        };
        let Some(row) = row else { return Ok(false) };
        (self.row, self.object) = (row, OnceCell::new());
        values.reset(self.selected.len());
        for (slot, column) in self.selected.iter().enumerate() {
            if let Some(value) = self.value(*column) {
                values.write(slot, |out| {
                    write_text(value, out);
                    Ok(())
                })?;
            }
        }
        Ok(true)
    }

    fn line(&self) -> Option<u64> {
        self.row.first().map(|cell| u64::from(cell.row) + 1)
    }

    fn bytes(&self) -> Result<&[u8]> {
        let object = self.object.get_or_init(|| {
            let mut object = String::new();
            self.each_cell(|name, text| {
                object.push(if object.is_empty() { '{' } else { ',' });
                json::write_string(name, &mut object);
                object.push(':');
                match text {
                    Some((text, false)) => json::write_string(&text, &mut object),
                    Some((text, true)) => object.push_str(&text),
                    None => object.push_str("null"),
                }
            });
            object + "}"
        });
        match object.len() > MAX_RECORD_BYTES {
            true => Err(too_large().at(format_args!("row {}", self.line().unwrap_or(0)))),
            false => Ok(object.as_bytes()),
        }
    }

    fn each_field(&self, visit: &mut dyn FnMut(&str, Option<&str>)) -> Result<()> {
        self.each_cell(|name, text| visit(name, text.as_ref().map(|it| it.0.as_str())));
        Ok(())
    }
}
