//! The filled cells of a workbook's sheets, and the text of each.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, Reader, Sheet, SheetType, Sheets};
use menba_model::{Code, Error, Result};

use crate::Bytes;
use crate::fault::bad_record;
use crate::format::scalar::{Tie, write_float, write_integer};
use crate::io::bytes::Seeker;

/// For the parts that are held in memory: an `.xls` file, an `.ods` file's content, shared strings.
const MOST_HELD_BYTES: u64 = 512 << 20;

/// Rows and columns count from 0.
pub(super) struct Cell {
    pub row: u32,
    pub column: u32,
    pub value: Data,
}

/// Gives the filled cells of a sheet, row by row.
pub(super) type Cells<'a> = &'a mut dyn FnMut() -> Result<Option<Cell>>;

/// Calls the library, which panics on some damaged files.
fn guarded<T, E: ToString>(call: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let cause = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it contradicts itself".into(),
    };
    Err(bad_record(
        format!("cannot read the workbook: {cause}"),
        "open it in a spreadsheet program, and save it again with no password",
    ))
}

pub(super) struct Workbook(Sheets<Seeker>);

impl Workbook {
    pub fn open(bytes: &Bytes) -> Result<Self> {
        if held_bytes(bytes) > MOST_HELD_BYTES {
            let cause = "the workbook's text is larger than the limit of 512 MiB";
            return Err(Error::input(Code::LimitExceeded, cause).with_hint("save it as CSV"));
        }
        guarded(|| calamine::open_workbook_auto_from_rs(Seeker::at(bytes, 0))).map(Self)
    }

    /// Those that hold cells, and not a chart.
    pub fn sheets(&self) -> Vec<Sheet> {
        let sheets = self.0.sheets_metadata().iter();
        let sheets = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet);
        sheets.cloned().collect()
    }

    pub fn with_cells<T>(&mut self, sheet: &str, read: impl FnOnce(Cells<'_>) -> T) -> Result<T> {
        if let Sheets::Xlsx(workbook) = &mut self.0 {
            let mut reader = guarded(|| workbook.worksheet_cells_reader(sheet))?;
            let mut is_over = false;
            return Ok(read(&mut || {
                while !is_over && let Some(cell) = guarded(|| reader.next_cell())? {
                    let (row, column) = cell.get_position();
                    let value = Data::from(cell.get_value().clone());
                    if value != Data::Empty {
                        return Ok(Some(Cell { row, column, value }));
                    }
                }
                is_over = true;
                Ok(None)
            }));
        }
        let range = guarded(|| self.0.worksheet_range(sheet))?;
        let (top, left) = range.start().unwrap_or_default();
        let mut cells = range.used_cells().map(|(row, column, value)| Cell {
            row: top + row as u32,
            column: left + column as u32,
            value: value.clone(),
        });
        Ok(read(&mut || Ok(cells.next())))
    }
}

fn held_bytes(bytes: &Bytes) -> u64 {
    let Ok(mut zip) = zip::ZipArchive::new(Seeker::at(bytes, 0)) else {
        return bytes.size();
    };
    let held = ["xl/sharedStrings.xml", "xl/styles.xml", "content.xml"];
    let sizes = held.map(|name| zip.by_name(name).map_or(0, |part| part.size()));
    sizes.into_iter().fold(0, u64::saturating_add)
}

/// Appends a cell's text, and says whether JSON takes it without quotes.
pub(super) fn write_text(value: &Data, out: &mut String) -> bool {
    match value {
        Data::Int(number) => write_integer(*number, out),
        // A spreadsheet keeps every number as a float, and shows a whole one with no point.
        Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e16 => {
            write_integer(*number as i64, out);
        }
        Data::Float(number) => return write_float(*number, Tie::Even, out),
        Data::DateTime(span) if span.is_duration() => {
            return write_float(span.as_f64(), Tie::Even, out);
        }
        Data::Bool(truth) => out.push_str(if *truth { "true" } else { "false" }),
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
            let date = format!("{year:04}-{month:02}-{day:02}");
            let time = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            let time = time.trim_end_matches('0').trim_end_matches('.');
            let written = match time {
                _ if moment.as_f64() < 1.0 => out.write_str(time),
                "00:00:00" => out.write_str(&date),
                _ => write!(out, "{date}T{time}"),
            };
            written.expect("writing to a string cannot fail");
            return false;
        }
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            out.push_str(text);
            return false;
        }
        Data::Error(_) | Data::Empty => {
            out.push_str(&value.to_string());
            return false;
        }
    }
    true
}
