//! A copy of a Parquet file without some of its rows.

mod arrow;
mod categories;
mod pandas;

use std::sync::Arc;

use menba_model::Result;
use parquet::data_type::Int64Type;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use self::arrow::ArrowSchema;
use self::categories::Categories;
use self::pandas::RangeIndex;
use super::column::Column;
use super::file::{ParquetFile, WRITER_OF_AN_INDEX, corrupt, guarded};
use crate::io::codec::Sink;
use crate::{Profile, Shard};

/// Encodes every column again, so no dictionary or statistic remembers a dropped row. The schema,
/// the key-value metadata, the codecs and the row groups stay. `dropped` takes a position from 0.
pub(crate) fn write_without(
    profile: &Profile,
    shard: &Shard,
    dropped: &dyn Fn(u32) -> bool,
    mut sink: Sink,
) -> Result<()> {
    let file = ParquetFile::open(profile, shard)?;
    let metadata = file.metadata().file_metadata();
    let schema = metadata.schema_descr();
    let mut pairs = metadata.key_value_metadata().cloned().unwrap_or_default();
    let mut arrow = ArrowSchema::read(&pairs)?;
    let categories = Categories::of(&file, arrow.as_ref(), dropped)?;
    let kept = (0..file.rows())
        .filter(|&position| !dropped(position))
        .count();
    let index = RangeIndex::rewrite(&file, kept, &mut pairs, arrow.as_mut());

    let mut root = schema.root_schema_ptr();
    let mut properties =
        WriterProperties::builder().set_key_value_metadata(Some(pairs).filter(|it| !it.is_empty()));
    if let Some(index) = &index {
        let fields = root.get_fields().iter().cloned().chain([index.column()?]);
        let wider = Type::group_type_builder(root.name()).with_fields(fields.collect());
        root = Arc::new(wider.build().map_err(corrupt)?);
    }
    if index.is_some() || file.has_restored_index() {
        properties = properties.set_created_by(WRITER_OF_AN_INDEX.into());
    }
    for column in file
        .metadata()
        .row_groups()
        .iter()
        .take(1)
        .flat_map(|group| group.columns())
    {
        properties =
            properties.set_column_compression(column.column_path().clone(), column.compression());
    }
    let mut writer =
        guarded(|| SerializedFileWriter::new(&mut sink, root, Arc::new(properties.build())))?;
    let no_column = || corrupt("its schema does not fit its columns");
    for (group, bounds) in file.starts.windows(2).enumerate() {
        let kept = || (bounds[0]..bounds[1]).filter(|&position| !dropped(position));
        if kept().next().is_none() {
            continue;
        }
        let mut group_writer = writer.next_row_group().map_err(corrupt)?;
        for (leaf, reader) in file
            .column_readers(group, 0..schema.num_columns())?
            .into_iter()
            .enumerate()
        {
            let mut column = Column::new(reader, &schema.column(leaf));
            if let Some(categories) = categories.get(&leaf) {
                let (chunk, closed) = categories.chunk(&file, group, column, dropped)?;
                guarded(|| group_writer.append_column(&chunk, closed))?;
                continue;
            }
            let mut to = group_writer
                .next_column()
                .map_err(corrupt)?
                .ok_or_else(no_column)?;
            copy_column(&file, group, &mut column, dropped, &mut to)?;
            guarded(|| to.close())?;
        }
        if let Some(index) = &index {
            let labels: Vec<i64> = kept().map(|position| index.label(position)).collect();
            let mut to = group_writer
                .next_column()
                .map_err(corrupt)?
                .ok_or_else(no_column)?;
            guarded(|| to.typed::<Int64Type>().write_batch(&labels, None, None))?;
            guarded(|| to.close())?;
        }
        guarded(|| group_writer.close())?;
    }
    guarded(|| writer.close())?;
    sink.finish()
}

fn copy_column(
    file: &ParquetFile,
    group: usize,
    column: &mut Column,
    dropped: &dyn Fn(u32) -> bool,
    to: &mut SerializedColumnWriter<'_>,
) -> Result<()> {
    let (start, end, batch) = (
        file.starts[group],
        file.starts[group + 1],
        file.batch(group),
    );
    for first in (start..end).step_by(batch as usize) {
        let rows = batch.min(end - first);
        column.load(0, rows)?;
        column.copy((first..first + rows).map(|position| !dropped(position)), to)?;
    }
    Ok(())
}
