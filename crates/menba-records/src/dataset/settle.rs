//! What a file's bytes and path add to how it is declared.

use std::ops::ControlFlow;

use menba_model::Result;

use super::{Dataset, partitions};
use crate::fault::in_file;
use crate::format::{duckdb, sqlite, text, workbook};
use crate::io::archive;
use crate::{Bytes, Format, Profile, Shard};

impl Profile {
    /// Whether [`Self::settled`] would look at a shard with this path.
    pub fn is_unsettled(&self, path: &str) -> bool {
        use Format::{Csv, Json, Jsonl, Parquet, Tsv};
        match self.format {
            Csv | Tsv => true,
            Json | Jsonl | Parquet => partitions::of_path(path).next().is_some(),
            _ => false,
        }
    }

    /// With the delimiter, the title lines and the partition fields that a file's first shard shows.
    /// A table that can be read as it is declared keeps that reading.
    pub fn settled(&self, first: Shard) -> Result<Self> {
        self.settle(first, false)
    }

    /// As [`Self::settled`], but prefers a reading with several columns to one with a single.
    pub fn drafted(&self, first: Shard) -> Result<Self> {
        self.settle(first, true)
    }

    /// Whether settling it may have given `settled`.
    pub fn may_settle_as(&self, settled: &Self) -> bool {
        let filled = Self {
            delimiter: self.delimiter.or(settled.delimiter),
            skip: self
                .skip
                .or(settled.skip.filter(|_| self.format != Format::Workbook)),
            partitions: settled.partitions.clone(),
            ..self.clone()
        };
        filled == *settled
    }

    fn settle(&self, first: Shard, wants_columns: bool) -> Result<Self> {
        let (mut settled, path) = (self.clone(), first.path.clone());
        if !self.is_unsettled(&path) {
            return Ok(settled);
        }
        let folders = Vec::from_iter(partitions::of_path(&path).map(|(field, _)| field));
        let mut bare = self.clone();
        bare.key.retain(|field| !folders.contains(field));
        if matches!(self.format, Format::Csv | Format::Tsv) {
            let dataset = Dataset::new(&path, bare.clone(), vec![first.clone()]);
            let reading = text::settle(&dataset.inner, &*dataset.readable(0)?.bytes, wants_columns);
            let reading = reading.map_err(in_file(&path))?;
            (settled.delimiter, settled.skip) = (reading.delimiter, reading.skip);
            (bare.delimiter, bare.skip) = (reading.delimiter, reading.skip);
        }
        if !folders.is_empty() {
            let own = own_fields(&Dataset::new(&path, bare, vec![first]))?;
            settled.partitions = folders;
            settled.partitions.retain(|field| !own.contains(field));
        }
        Ok(settled)
    }

    /// What may follow `#` in the name of a file with this path: its sheets, tables or members.
    pub fn tables_in(path: &str, bytes: &Bytes) -> Result<Vec<String>> {
        let profile = Self::for_name(&format!("{path}#"));
        let tables = match (profile.archive, profile.format) {
            (Some(kind), _) => archive::members(kind, bytes),
            (None, Format::Workbook) => workbook::sheets(bytes),
            (None, Format::Duckdb) => duckdb::tables(&**bytes),
            (None, Format::Sqlite) => sqlite::tables(&profile, &**bytes),
            (None, _) => Ok(Vec::new()),
        };
        tables.map_err(in_file(path))
    }
}

/// Those of the header, or else of the first record.
fn own_fields(dataset: &Dataset) -> Result<Vec<String>> {
    if let Some(columns) = dataset.columns()? {
        return Ok(columns);
    }
    let first = dataset.scan_until(&[], |record| record.fields().map(ControlFlow::Break))?;
    let fields = first.break_value().unwrap_or_default();
    Ok(fields.into_iter().map(|(name, _)| name).collect())
}
