//! A Parquet file of nullable columns, written a row group at a time.

use std::io::Write;
use std::sync::Arc;

use menba_records::Row;
use parquet::basic::{Compression, ZstdLevel};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

const GROUP_ROWS: usize = 1 << 16;
const GROUP_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Type {
    Text,
    Number,
    TextList,
}

pub(super) enum Cell<'a> {
    Text(Option<&'a str>),
    Number(Option<Row>),
    /// An empty one is null.
    TextList(&'a [String]),
}

#[derive(Default)]
struct Column {
    /// Every text, end to end.
    bytes: Vec<u8>,
    ends: Vec<usize>,
    numbers: Vec<i64>,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

impl Column {
    fn push_text(&mut self, text: &str) {
        self.bytes.extend(text.as_bytes());
        self.ends.push(self.bytes.len());
    }

    fn push(&mut self, cell: &Cell<'_>) {
        match *cell {
            Cell::Text(text) => {
                self.definitions.push(text.is_some().into());
                text.into_iter().for_each(|text| self.push_text(text));
            }
            Cell::Number(number) => {
                self.definitions.push(number.is_some().into());
                self.numbers.extend(number.map(i64::from));
            }
            Cell::TextList([]) => {
                self.definitions.push(0);
                self.repetitions.push(0);
            }
            Cell::TextList(texts) => {
                for (place, text) in texts.iter().enumerate() {
                    self.definitions.push(2);
                    self.repetitions.push((place > 0).into());
                    self.push_text(text);
                }
            }
        }
    }
}

pub(super) struct Table<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    columns: Vec<(Type, Column)>,
    rows: usize,
}

impl<W: Write + Send> Table<W> {
    pub fn new(out: W, format: &str, columns: &[(&str, Type)]) -> Result<Self> {
        let fields = columns.iter().map(|(name, kind)| match kind {
            Type::Text => format!("optional binary {name} (STRING);"),
            Type::Number => format!("optional int64 {name};"),
            Type::TextList => format!(
                "optional group {name} (LIST) {{ \
                 repeated group list {{ required binary element (STRING); }} }}"
            ),
        });
        let schema = format!("message pairs {{ {} }}", fields.collect::<String>());
        let format = KeyValue::new("menba.format".into(), format.to_owned());
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_key_value_metadata(Some(vec![format]))
            .build();
        let schema = Arc::new(parse_message_type(&schema)?);
        Ok(Self {
            writer: SerializedFileWriter::new(out, schema, Arc::new(properties))?,
            columns: (columns.iter().map(|it| (it.1, Column::default()))).collect(),
            rows: 0,
        })
    }

    pub fn push(&mut self, cells: &[Cell<'_>]) -> Result<()> {
        let mut bytes = 0;
        for ((_, column), cell) in self.columns.iter_mut().zip(cells) {
            column.push(cell);
            bytes += column.bytes.len();
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS || bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for (kind, column) in &mut self.columns {
            let column = std::mem::take(column);
            let mut writer = group.next_column()?.expect("the schema has each column");
            let definitions = Some(&column.definitions[..]);
            if *kind == Type::Number {
                (writer.typed::<Int64Type>()).write_batch(&column.numbers, definitions, None)?;
            } else {
                let (bytes, mut start) = (ByteArray::from(column.bytes), 0);
                let cut = |end: usize| {
                    let start = std::mem::replace(&mut start, end);
                    bytes.slice(start, end - start)
                };
                let texts: Vec<_> = column.ends.into_iter().map(cut).collect();
                let repetitions = (*kind == Type::TextList).then_some(&column.repetitions[..]);
                (writer.typed::<ByteArrayType>()).write_batch(&texts, definitions, repetitions)?;
            }
            writer.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub fn finish(mut self) -> Result<()> {
        if self.rows > 0 {
            self.write_group()?;
        }
        self.writer.close().map(drop)
    }
}
