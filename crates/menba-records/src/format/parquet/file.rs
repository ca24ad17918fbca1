//! An opened Parquet file, and the library's failures as menba's errors.

use std::io::{self, BufReader};
use std::panic::{AssertUnwindSafe, catch_unwind};

use menba_model::{Error, Result};
use parquet::column::page::PageReader;
use parquet::column::reader::ColumnReader;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use tempfile::NamedTempFile;

use crate::fault::{bad_record, too_many};
use crate::io::bytes::Seeker;
use crate::io::codec::unpack;
use crate::{Bytes, FileBytes, Profile, Shard};

/// Marks a copy whose last column is an index that the original had as a range. It is no field.
pub(super) const WRITER_OF_AN_INDEX: &str = "menba-with-range-index version 1";

pub(super) fn corrupt(cause: impl std::fmt::Display) -> Error {
    bad_record(
        format!("cannot read the Parquet file: {cause}"),
        "it is corrupt or truncated, or uses encryption or a codec other than snappy, zstd, gzip, lz4 and Brotli: write it again",
    )
}

/// Calls the library, which panics on some damaged pages.
pub(super) fn guarded<T>(call: impl FnOnce() -> ParquetResult<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(ParquetError::External(cause))) => Err(match cause.downcast::<io::Error>() {
            Ok(cause) => cause.downcast::<Error>().unwrap_or_else(corrupt),
            Err(cause) => corrupt(cause),
        }),
        Ok(Err(ParquetError::General(cause))) => Err(corrupt(cause)),
        Ok(Err(cause)) => Err(corrupt(cause)),
        Err(_) => Err(corrupt("a page contradicts itself")),
    }
}

struct Ranges(Bytes);

impl Length for Ranges {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Ranges {
    type T = BufReader<Seeker>;

    fn get_read(&self, position: u64) -> ParquetResult<Self::T> {
        Ok(BufReader::with_capacity(
            1024,
            Seeker::at(&self.0, position),
        ))
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<bytes::Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::General("it points past its own end".into()));
        }
        let mut buffer = vec![0; length];
        self.0
            .read_at(start, &mut buffer)
            .map_err(io::Error::from)?;
        Ok(buffer.into())
    }
}

pub(super) struct ParquetFile {
    reader: SerializedFileReader<Ranges>,
    /// The position of each row group's first row, and the number of rows.
    pub(super) starts: Vec<u32>,
    _unpacked: Option<NamedTempFile>,
}

impl ParquetFile {
    pub(super) fn open(profile: &Profile, shard: &Shard) -> Result<Self> {
        let unpacked = profile
            .compression
            .map(|_| unpack(&*shard.bytes, profile.compression))
            .transpose()?;
        let bytes = unpacked
            .as_ref()
            .map_or_else(|| Ok(shard.bytes.clone()), FileBytes::open)?;
        let reader = guarded(|| SerializedFileReader::new(Ranges(bytes)))
            .map_err(|error| error.at("the footer"))?;
        let mut starts = vec![0_u32];
        for (number, group) in reader.metadata().row_groups().iter().enumerate() {
            let rows = group.num_rows();
            if rows < 0
                || group
                    .columns()
                    .iter()
                    .map(|column| column.num_values())
                    .min()
                    .unwrap_or(0)
                    < rows
            {
                return Err(corrupt("a row group has fewer values than rows").at("the footer"));
            }
            let end = u32::try_from(rows)
                .ok()
                .and_then(|rows| starts[number].checked_add(rows));
            starts.push(end.ok_or_else(too_many)?);
        }
        if i64::from(starts[starts.len() - 1]) != reader.metadata().file_metadata().num_rows() {
            return Err(corrupt("its row groups do not add up to its rows").at("the footer"));
        }
        Ok(Self {
            reader,
            starts,
            _unpacked: unpacked,
        })
    }

    pub(super) fn metadata(&self) -> &ParquetMetaData {
        self.reader.metadata()
    }

    pub(super) fn has_restored_index(&self) -> bool {
        self.metadata().file_metadata().created_by() == Some(WRITER_OF_AN_INDEX)
    }

    pub(super) fn rows(&self) -> u32 {
        self.starts[self.starts.len() - 1]
    }

    /// How many rows of a group to decode at a time.
    pub(super) fn batch(&self, group: usize) -> u32 {
        const BATCH_BYTES: i64 = 4 << 20;
        let group = self.metadata().row_group(group);
        (BATCH_BYTES * group.num_rows() / group.total_byte_size().max(1)).clamp(1, 2048) as u32
    }

    pub(super) fn page_reader(&self, group: usize, leaf: usize) -> Result<Box<dyn PageReader>> {
        guarded(|| {
            self.reader
                .get_row_group(group)?
                .get_column_page_reader(leaf)
        })
    }

    pub(super) fn column_readers(
        &self,
        group: usize,
        leaves: std::ops::Range<usize>,
    ) -> Result<Vec<ColumnReader>> {
        guarded(|| {
            let group = self.reader.get_row_group(group)?;
            leaves.map(|leaf| group.get_column_reader(leaf)).collect()
        })
    }
}
