//! Reports in Parquet: flat columns, with a row for each edge or for each excluded record.

use std::borrow::Cow;

use menba_model::Result;
use menba_records::{Dataset, Scanned};

use crate::file::StepRow;
use crate::outcome::quoted;
use crate::report::line::{Citation, FieldRange, Line, Pick, malformed};

const COLUMNS: [&str; 17] = [
    "output",
    "exclude",
    "row",
    "key",
    "input",
    "input_row",
    "input_key",
    "field",
    "start",
    "end",
    "assertion",
    "reason",
    "of_input",
    "of_row",
    "of_key",
    "same",
    "near",
];

pub(super) fn read(
    report: &Dataset,
    path: &str,
    add: &mut dyn FnMut(u64, Result<Line<'_>>) -> Result<()>,
) -> Result<()> {
    let columns = report.columns()?.unwrap_or_default();
    if let Some(unknown) = columns
        .iter()
        .find(|column| !COLUMNS.contains(&column.as_str()))
    {
        return Err(malformed(
            format!("`{path}` has the unknown column `{unknown:.80}`"),
            format!("keep only these: {}", quoted(COLUMNS)),
        ));
    }
    report.scan(&columns, |record| {
        let cells = Cells {
            columns: &columns,
            record,
        };
        add(record.row().into(), cells.line())
    })?;
    Ok(())
}

/// An absent column reads as null.
struct Cells<'a, 'r> {
    columns: &'a [String],
    record: &'a Scanned<'r>,
}

impl<'a> Cells<'a, '_> {
    fn line(&self) -> Result<Line<'a>> {
        let mut line = Line {
            output: self.text("output"),
            exclude: self.text("exclude"),
            record: self.pick("row", "key")?,
            reason: self.text("reason"),
            assertion: self.text("assertion"),
            same: self
                .list("same")
                .into_iter()
                .flatten()
                .map(Cow::into_owned)
                .collect(),
            near: self
                .list("near")
                .into_iter()
                .flatten()
                .map(Cow::into_owned)
                .collect(),
            of: self.citation(["of_input", "of_row", "of_key"])?,
            from: None,
        };
        let mut cited = self.citation(["input", "input_row", "input_key"])?;
        if line.output.is_some() {
            cited.get_or_insert_default().assertion = line.assertion.take();
        }
        if let Some(range) = self.range()? {
            cited.get_or_insert_default().spans.push(range);
        }
        line.from = cited.map(|cited| vec![cited]);
        Ok(line)
    }

    fn citation(&self, [input, row, key]: [&str; 3]) -> Result<Option<Citation<'a>>> {
        let (input, record) = (self.text(input), self.pick(row, key)?);
        Ok(
            (input.is_some() || !record.is_absent()).then_some(Citation {
                input,
                record,
                ..Citation::default()
            }),
        )
    }

    fn range(&self) -> Result<Option<FieldRange>> {
        let bound = |name| self.text(name).map(|text| text.parse().ok());
        match (self.text("field"), bound("start"), bound("end")) {
            (None, None, None) => Ok(None),
            (Some(field), Some(Some(start)), Some(Some(end))) => Ok(Some(FieldRange {
                field: field.into_owned(),
                start,
                end,
            })),
            _ => Err(malformed(
                "a range needs `field`, `start` and `end`",
                "write its bounds as integers, counted from 0",
            )),
        }
    }

    fn pick(&self, row: &str, key: &str) -> Result<Pick<'a>> {
        let number = self.text(row).map(|text| {
            text.parse().map_err(|_| {
                malformed(
                    format!("`{text:.80}` in `{row}` is not a row number"),
                    "write the column as integers, counted from 1",
                )
            })
        });
        Ok(Pick {
            row: number.transpose()?.map(StepRow),
            key: self.list(key),
        })
    }

    fn place(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.record.value(self.place(name)?).map(Cow::from)
    }

    fn list(&self, name: &str) -> Option<Vec<Cow<'a, str>>> {
        let place = self.place(name)?;
        self.record.value(place)?;
        Some(self.record.elements(place).map(Cow::from).collect())
    }
}
