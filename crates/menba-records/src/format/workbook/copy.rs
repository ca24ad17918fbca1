//! A workbook without some rows of one sheet.
//!
//! It is built anew from the values. An edited original would keep the rows in its shared strings,
//! charts and pivot caches, and its formulas would point at other cells.

use std::path::Path;

use calamine::{Data, ExcelDateTime, ExcelDateTimeType, SheetVisible};
use menba_model::{Error, Result};
use rust_xlsxwriter::{DocProperties, Format, Formula, Worksheet, XlsxError};

use super::cells::Workbook;
use crate::fault::bad_record;
use crate::{Bytes, RecordSet};

/// From the start of the calendar of 1900 to that of 1904.
const DAYS_BETWEEN_EPOCHS: f64 = 1462.0;

fn failed(cause: XlsxError) -> Error {
    match cause {
        XlsxError::IoError(cause) => Error::io(format!("cannot write a workbook: {cause}")),
        cause => bad_record(
            format!("the workbook cannot be copied: {cause}"),
            "save the sheet as CSV",
        ),
    }
}

/// `dropped` has the numbers that the sheet shows beside its rows.
pub(super) fn write(bytes: &Bytes, sheet: &str, dropped: &RecordSet, to: &Path) -> Result<()> {
    let (mut original, mut copy) = (Workbook::open(bytes)?, rust_xlsxwriter::Workbook::new());
    let created = rust_xlsxwriter::ExcelDateTime::from_ymd(2000, 1, 1).map_err(failed)?;
    copy.set_properties(&DocProperties::new().set_creation_datetime(&created));
    let formats = ["yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"].map(|it| Format::new().set_num_format(it));
    let nothing = RecordSet::new();
    for about in original.sheets() {
        let dropped = if about.name == sheet {
            dropped
        } else {
            &nothing
        };
        let target = copy.add_worksheet_with_constant_memory().map_err(failed)?;
        target.set_name(&about.name).map_err(failed)?;
        target.set_hidden(about.visible != SheetVisible::Visible);
        original.with_cells(&about.name, |cells| -> Result<()> {
            while let Some(cell) = cells()? {
                if !dropped.contains(cell.row + 1) {
                    let place = (cell.row - dropped.rank(cell.row) as u32, cell.column as u16);
                    write_cell(target, place, cell.value, &formats).map_err(failed)?;
                }
            }
            Ok(())
        })??;
    }
    copy.save(to).map_err(failed)
}

fn write_cell(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    value: Data,
    [date, duration]: &[Format; 2],
) -> Result<(), XlsxError> {
    let written = match value {
        Data::Int(number) => sheet.write_number(row, column, number as f64),
        Data::Float(number) => sheet.write_number(row, column, number),
        Data::Bool(truth) => sheet.write_boolean(row, column, truth),
        Data::DateTime(span) if span.is_duration() => {
            sheet.write_number_with_format(row, column, span.as_f64(), duration)
        }
        Data::DateTime(moment) => {
            let days = moment.as_f64();
            let from_1900 = ExcelDateTime::new(days, ExcelDateTimeType::DateTime, false);
            let is_shifted = days >= 1.0 && from_1900 != moment;
            let days = days + if is_shifted { DAYS_BETWEEN_EPOCHS } else { 0.0 };
            sheet.write_number_with_format(row, column, days, date)
        }
        Data::DateTimeIso(text) => match rust_xlsxwriter::ExcelDateTime::parse_from_str(&text) {
            Ok(moment) => sheet.write_datetime_with_format(row, column, moment, date),
            Err(_) => sheet.write_string(row, column, text),
        },
        Data::String(text) | Data::DurationIso(text) => sheet.write_string(row, column, text),
        Data::Error(error) => {
            let error = error.to_string();
            sheet.write_formula(row, column, Formula::new(&error).set_result(&error))
        }
        Data::Empty => return Ok(()),
    };
    written.map(drop)
}
