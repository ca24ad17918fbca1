//! One leaf column of one row group, a batch of rows at a time.

use menba_model::Result;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{AsBytes, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::ColumnDescriptor;

use super::file::{corrupt, guarded};
use super::leaf::Stored;

/// A column's values, whatever their physical type.
trait Batch {
    /// Gives the number of rows and of levels.
    fn read(
        &mut self,
        rows: usize,
        definitions: &mut Vec<i16>,
        repetitions: &mut Vec<i16>,
    ) -> ParquetResult<(usize, usize)>;
    fn skip(&mut self, rows: usize) -> ParquetResult<usize>;
    fn get(&self, value: usize) -> Option<Stored<'_>>;
    fn write(&self, to: &mut SerializedColumnWriter<'_>, kept: &Kept) -> ParquetResult<usize>;
}

struct Typed<T: DataType> {
    reader: ColumnReaderImpl<T>,
    values: Vec<T::T>,
    view: fn(&T::T) -> Stored<'_>,
}

fn typed<T: DataType>(
    reader: ColumnReaderImpl<T>,
    view: fn(&T::T) -> Stored<'_>,
) -> Box<dyn Batch> {
    Box::new(Typed {
        reader,
        values: Vec::new(),
        view,
    })
}

impl<T: DataType> Batch for Typed<T> {
    fn read(
        &mut self,
        rows: usize,
        definitions: &mut Vec<i16>,
        repetitions: &mut Vec<i16>,
    ) -> ParquetResult<(usize, usize)> {
        self.values.clear();
        let read =
            self.reader
                .read_records(rows, Some(definitions), Some(repetitions), &mut self.values);
        read.map(|(rows, _, levels)| (rows, levels))
    }

    fn skip(&mut self, rows: usize) -> ParquetResult<usize> {
        self.reader.skip_records(rows)
    }

    fn get(&self, value: usize) -> Option<Stored<'_>> {
        self.values.get(value).map(self.view)
    }

    fn write(&self, to: &mut SerializedColumnWriter<'_>, kept: &Kept) -> ParquetResult<usize> {
        let values: Vec<_> = kept
            .values
            .iter()
            .map(|&value| self.values[value].clone())
            .collect();
        let [definitions, repetitions] = [&kept.definitions, &kept.repetitions]
            .map(|levels| (!levels.is_empty()).then_some(&levels[..]));
        to.typed::<T>()
            .write_batch(&values, definitions, repetitions)
    }
}

#[derive(Default)]
struct Kept {
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Vec<usize>,
}

pub(super) struct Column {
    batch: Box<dyn Batch>,
    /// The definition level of a value that is there.
    present: i16,
    /// Each is empty if the column has no such levels.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    levels: usize,
    level: usize,
    value: usize,
}

fn short() -> menba_model::Error {
    corrupt("a column does not have the rows that the footer declares")
}

impl Column {
    pub(super) fn new(reader: ColumnReader, descriptor: &ColumnDescriptor) -> Self {
        use ColumnReader::*;
        let batch = match reader {
            BoolColumnReader(reader) => typed(reader, |value| Stored::Bool(*value)),
            Int32ColumnReader(reader) => typed(reader, |value| Stored::Int32(*value)),
            Int64ColumnReader(reader) => typed(reader, |value| Stored::Int64(*value)),
            Int96ColumnReader(reader) => typed(reader, |value| Stored::Int96(value.data())),
            FloatColumnReader(reader) => typed(reader, |value| Stored::Float(*value)),
            DoubleColumnReader(reader) => typed(reader, |value| Stored::Double(*value)),
            ByteArrayColumnReader(reader) => typed(reader, |value| Stored::Bytes(value.as_bytes())),
            FixedLenByteArrayColumnReader(reader) => {
                typed(reader, |value| Stored::Bytes(value.as_bytes()))
            }
        };
        Self {
            batch,
            present: descriptor.max_def_level(),
            definitions: Vec::new(),
            repetitions: Vec::new(),
            levels: 0,
            level: 0,
            value: 0,
        }
    }

    /// Passes over `skip` rows after the current batch, and makes the next `rows` the batch.
    pub(super) fn load(&mut self, skip: u32, rows: u32) -> Result<()> {
        self.definitions.clear();
        self.repetitions.clear();
        (self.level, self.value) = (0, 0);
        let (skipped, (read, levels)) = guarded(|| {
            let skipped = self.batch.skip(skip as usize)?;
            Ok((
                skipped,
                self.batch
                    .read(rows as usize, &mut self.definitions, &mut self.repetitions)?,
            ))
        })?;
        self.levels = levels;
        if (skipped, read) == (skip as usize, rows as usize) {
            Ok(())
        } else {
            Err(short())
        }
    }

    /// The definition level of the next entry.
    #[inline]
    pub(super) fn definition(&self) -> i16 {
        self.definitions.get(self.level).copied().unwrap_or(0)
    }

    /// The repetition level of the next entry: 0 starts a row.
    #[inline]
    pub(super) fn repetition(&self) -> i16 {
        self.repetitions.get(self.level).copied().unwrap_or(0)
    }

    /// Takes the next entry, which is a value or a null.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Option<Stored<'_>>> {
        if self.level == self.levels {
            return Err(short());
        }
        let present = self.definition() == self.present;
        self.level += 1;
        self.value += usize::from(present);
        present
            .then(|| self.batch.get(self.value - 1).ok_or_else(short))
            .transpose()
    }

    /// Whether every entry of the batch has been taken.
    pub(super) fn is_spent(&self) -> bool {
        self.level == self.levels
    }

    pub(super) fn pass_row(&mut self) -> Result<()> {
        self.next()?;
        while self.repetition() > 0 {
            self.next()?;
        }
        Ok(())
    }

    /// Writes the batch's rows for which `keep` gives true.
    pub(super) fn copy(
        &mut self,
        keep: impl Iterator<Item = bool>,
        to: &mut SerializedColumnWriter<'_>,
    ) -> Result<()> {
        let mut kept = Kept::default();
        for keep in keep {
            let (level, value) = (self.level, self.value);
            self.pass_row()?;
            if keep {
                kept.definitions
                    .extend(self.definitions.get(level..self.level).unwrap_or_default());
                kept.repetitions
                    .extend(self.repetitions.get(level..self.level).unwrap_or_default());
                kept.values.extend(value..self.value);
            }
        }
        if kept.definitions.is_empty() && kept.values.is_empty() {
            return Ok(());
        }
        guarded(|| self.batch.write(to, &kept)).map(drop)
    }
}
