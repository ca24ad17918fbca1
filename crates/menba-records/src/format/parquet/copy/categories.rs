//! Readers take the categories of a column, and their order, from its dictionary page. The library
//! builds that in the order in which values come, so these columns are encoded here.

use std::collections::HashMap;

use bytes::Bytes;
use indexmap::IndexMap;
use menba_model::Result;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::arrow::ArrowSchema;
use crate::format::parquet::column::Column;
use crate::format::parquet::file::{ParquetFile, corrupt, guarded};
use crate::format::parquet::leaf::Stored;

const PAGE_ROWS: usize = 1 << 16;

/// Those of one column, in their order, less any that only dropped rows have.
pub(super) struct Categories {
    descriptor: ColumnDescPtr,
    uses: IndexMap<Vec<u8>, Use>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Never,
    Dropped,
    Kept,
}

impl Categories {
    /// By leaf.
    pub fn of(
        file: &ParquetFile,
        arrow: Option<&ArrowSchema>,
        dropped: &dyn Fn(u32) -> bool,
    ) -> Result<HashMap<usize, Self>> {
        let names: Vec<&str> = arrow
            .into_iter()
            .flat_map(ArrowSchema::categorical)
            .collect();
        let columns = file
            .metadata()
            .file_metadata()
            .schema_descr()
            .columns()
            .iter()
            .enumerate();
        let categorical = columns.filter(|(_, it)| {
            let is_plain_text =
                it.physical_type() == Physical::BYTE_ARRAY && it.max_rep_level() == 0;
            is_plain_text && it.path().parts().len() == 1 && names.contains(&it.name())
        });
        categorical
            .map(|(leaf, it)| Ok((leaf, Self::read(file, leaf, it, dropped)?)))
            .collect()
    }

    fn read(
        file: &ParquetFile,
        leaf: usize,
        descriptor: &ColumnDescPtr,
        dropped: &dyn Fn(u32) -> bool,
    ) -> Result<Self> {
        let mut uses = IndexMap::<Vec<u8>, Use>::new();
        for group in 0..file.starts.len() - 1 {
            let mut note = |value: &[u8], how: Use| match uses.get_mut(value) {
                Some(known) => *known = how.max(*known),
                None => _ = uses.insert(value.into(), how),
            };
            let mut pages = file.page_reader(group, leaf)?;
            if let Some(Page::DictionaryPage {
                buf, num_values, ..
            }) = guarded(|| pages.get_next_page())?
            {
                let mut rest = &buf[..];
                for _ in 0..num_values {
                    let length = rest.split_off(..4).and_then(|it| it.try_into().ok());
                    let value =
                        length.and_then(|it| rest.split_off(..u32::from_le_bytes(it) as usize));
                    note(
                        value.ok_or_else(|| corrupt("a dictionary is cut short"))?,
                        Use::Never,
                    );
                }
            }
            for reader in file.column_readers(group, leaf..leaf + 1)? {
                each_row(
                    file,
                    group,
                    Column::new(reader, descriptor),
                    |position, value| {
                        let how = if dropped(position) {
                            Use::Dropped
                        } else {
                            Use::Kept
                        };
                        value.into_iter().for_each(|value| note(value, how));
                    },
                )?;
            }
        }
        uses.retain(|_, how| *how != Use::Dropped);
        Ok(Self {
            descriptor: descriptor.clone(),
            uses,
        })
    }

    /// The column's kept rows of one row group, not compressed.
    pub fn chunk(
        &self,
        file: &ParquetFile,
        group: usize,
        column: Column,
        dropped: &dyn Fn(u32) -> bool,
    ) -> Result<(Bytes, ColumnCloseResult)> {
        let mut codes = Vec::new();
        each_row(file, group, column, |position, value| {
            if !dropped(position) {
                codes.push(
                    value
                        .and_then(|value| self.uses.get_index_of(value))
                        .map(|code| code as u32),
                );
            }
        })?;
        guarded(|| {
            let mut chunk = TrackedWrite::new(Vec::new());
            let mut writer = SerializedPageWriter::new(&mut chunk);
            let mut write = |page: Page| {
                let size = page.buffer().len();
                writer
                    .write_page(CompressedPage::new(page, size))
                    .map(|it| it.bytes_written)
            };
            let data_offset = write(self.dictionary_page())?;
            let mut size = data_offset;
            for codes in codes.chunks(PAGE_ROWS) {
                size += write(self.data_page(codes))?;
            }
            let metadata = ColumnChunkMetaData::builder(self.descriptor.clone())
                .set_encodings(vec![
                    Encoding::PLAIN,
                    Encoding::RLE,
                    Encoding::RLE_DICTIONARY,
                ])
                .set_num_values(codes.len() as i64)
                .set_total_compressed_size(size as i64)
                .set_total_uncompressed_size(size as i64)
                .set_dictionary_page_offset(Some(0))
                .set_data_page_offset(data_offset as i64);
            let closed = ColumnCloseResult {
                bytes_written: size,
                rows_written: codes.len() as u64,
                metadata: metadata.build()?,
                bloom_filter: None,
                column_index: None,
                offset_index: None,
            };
            Ok((chunk.into_inner()?.into(), closed))
        })
    }

    fn dictionary_page(&self) -> Page {
        let mut buf = Vec::new();
        for value in self.uses.keys() {
            buf.extend((value.len() as u32).to_le_bytes());
            buf.extend(value);
        }
        Page::DictionaryPage {
            buf: buf.into(),
            num_values: self.uses.len() as u32,
            encoding: Encoding::PLAIN,
            is_sorted: false,
        }
    }

    fn data_page(&self, codes: &[Option<u32>]) -> Page {
        let mut buf = Vec::new();
        if self.descriptor.max_def_level() > 0 {
            let levels = runs(codes.iter().map(|code| code.is_some().into()).collect(), 1);
            buf.extend((levels.len() as u32).to_le_bytes());
            buf.extend(levels);
        }
        let width = self.uses.len().max(1).ilog2() as usize / 8 + 1;
        buf.push(8 * width as u8);
        buf.extend(runs(codes.iter().flatten().copied().collect(), width));
        Page::DataPage {
            buf: buf.into(),
            num_values: codes.len() as u32,
            encoding: Encoding::RLE_DICTIONARY,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        }
    }
}

/// Parquet's hybrid encoding, with runs alone, each short enough for a header of one byte.
fn runs(values: Vec<u32>, width: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for run in values
        .chunk_by(|a, b| a == b)
        .flat_map(|run| run.chunks(63))
    {
        bytes.push(2 * run.len() as u8);
        bytes.extend(&run[0].to_le_bytes()[..width]);
    }
    bytes
}

fn each_row(
    file: &ParquetFile,
    group: usize,
    mut column: Column,
    mut visit: impl FnMut(u32, Option<&[u8]>),
) -> Result<()> {
    let (start, end, batch) = (
        file.starts[group],
        file.starts[group + 1],
        file.batch(group),
    );
    for first in (start..end).step_by(batch as usize) {
        let rows = batch.min(end - first);
        column.load(0, rows)?;
        for position in first..first + rows {
            match column.next()? {
                Some(Stored::Bytes(value)) => visit(position, Some(value)),
                _ => visit(position, None),
            }
        }
    }
    Ok(())
}
