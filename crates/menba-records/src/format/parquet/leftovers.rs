//! What a Parquet file holds that the text of its rows does not show.

use menba_model::Result;
use parquet::basic::Type;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::column::Column;
use super::file::{ParquetFile, corrupt, guarded};
use super::leaf::{Meaning, Stored};
use crate::{Format, Profile, Shard};

#[derive(Clone, Copy)]
pub(crate) enum Leftover<'a> {
    Text(&'a [u8]),
    /// A binary value, which may be a file of its own.
    Blob(&'a [u8]),
}

type Visit<'v> = &'v mut dyn FnMut(&str, Leftover<'_>) -> Result<()>;

/// Visits, each with its place, the metadata, the statistics, the dictionaries and the binary
/// values. A dictionary may keep values that no row has. Says whether some column is nested.
pub(crate) fn each_leftover(shard: &Shard, visit: Visit<'_>) -> Result<bool> {
    let file = ParquetFile::open(&Profile::new(Format::Parquet), shard)?;
    let metadata = file.metadata().file_metadata();
    for pair in metadata.key_value_metadata().into_iter().flatten() {
        for text in [Some(&pair.key), pair.value.as_ref()].into_iter().flatten() {
            visit("its metadata", Leftover::Text(text.as_bytes()))?;
        }
    }
    let leaves = metadata.schema_descr().columns();
    for (group, chunks) in file.metadata().row_groups().iter().enumerate() {
        for (leaf, (descriptor, chunk)) in leaves.iter().zip(chunks.columns()).enumerate() {
            let name = descriptor.path().string();
            if let Some(statistics) = chunk.statistics() {
                let place = format!("the statistics of `{name}`");
                let bounds = [statistics.min_bytes_opt(), statistics.max_bytes_opt()];
                for bound in bounds.into_iter().flatten() {
                    visit_value(descriptor, bound, &place, visit)?;
                }
            }
            let mut pages = file.page_reader(group, leaf)?;
            if let Some(Page::DictionaryPage { buf, .. }) = guarded(|| pages.get_next_page())? {
                let place = format!("the dictionary of `{name}`");
                visit_dictionary(descriptor, &buf, &place, visit)?;
            }
            if is_binary(descriptor)? {
                visit_blobs(&file, group, leaf, &format!("the column `{name}`"), visit)?;
            }
        }
    }
    Ok(leaves.iter().any(|leaf| leaf.path().parts().len() > 1))
}

fn is_binary(descriptor: &ColumnDescriptor) -> Result<bool> {
    let has_bytes = matches!(
        descriptor.physical_type(),
        Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY
    );
    Ok(has_bytes && Meaning::of(descriptor.self_type())? == Meaning::Plain)
}

/// A dictionary is always in the plain encoding.
fn visit_dictionary(
    descriptor: &ColumnDescriptor,
    mut page: &[u8],
    place: &str,
    visit: Visit<'_>,
) -> Result<()> {
    let short = || corrupt("a dictionary ends inside a value");
    let is_binary = is_binary(descriptor)?;
    while !page.is_empty() {
        let length = match descriptor.physical_type() {
            Type::BOOLEAN => return Ok(()),
            Type::INT32 | Type::FLOAT => 4,
            Type::INT64 | Type::DOUBLE => 8,
            Type::INT96 => 12,
            Type::FIXED_LEN_BYTE_ARRAY => descriptor.type_length().max(1) as usize,
            Type::BYTE_ARRAY => {
                let (length, rest) = page.split_first_chunk().ok_or_else(short)?;
                page = rest;
                u32::from_le_bytes(*length) as usize
            }
        };
        match page.split_off(..length).ok_or_else(short)? {
            blob if is_binary => visit(place, Leftover::Blob(blob))?,
            value => visit_value(descriptor, value, place, visit)?,
        }
    }
    Ok(())
}

fn visit_value(
    descriptor: &ColumnDescriptor,
    bytes: &[u8],
    place: &str,
    visit: Visit<'_>,
) -> Result<()> {
    let meaning = Meaning::of(descriptor.self_type())?;
    let value = match (
        descriptor.physical_type(),
        bytes.try_into(),
        bytes.try_into(),
    ) {
        (Type::INT32, Ok(four), _) => Stored::Int32(i32::from_le_bytes(four)),
        (Type::FLOAT, Ok(four), _) => Stored::Float(f32::from_le_bytes(four)),
        (Type::INT64, _, Ok(eight)) => Stored::Int64(i64::from_le_bytes(eight)),
        (Type::DOUBLE, _, Ok(eight)) => Stored::Double(f64::from_le_bytes(eight)),
        // A bound may be cut inside a character.
        _ if matches!(meaning, Meaning::Text | Meaning::Plain) => {
            return visit(place, Leftover::Text(bytes));
        }
        _ => Stored::Bytes(bytes),
    };
    let mut text = String::new();
    meaning.write(value, crate::format::scalar::Tie::Even, &mut text)?;
    visit(place, Leftover::Text(text.as_bytes()))
}

fn visit_blobs(
    file: &ParquetFile,
    group: usize,
    leaf: usize,
    place: &str,
    visit: Visit<'_>,
) -> Result<()> {
    let descriptor = file.metadata().file_metadata().schema_descr().column(leaf);
    for reader in file.column_readers(group, leaf..leaf + 1)? {
        let mut column = Column::new(reader, &descriptor);
        let mut left = file.starts[group + 1] - file.starts[group];
        while left > 0 {
            let rows = left.min(file.batch(group));
            left -= rows;
            column.load(0, rows)?;
            while !column.is_spent() {
                if let Some(Stored::Bytes(blob)) = column.next()? {
                    visit(place, Leftover::Blob(blob))?;
                }
            }
        }
    }
    Ok(())
}
