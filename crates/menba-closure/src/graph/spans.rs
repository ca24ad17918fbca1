//! How a graph names the character ranges of a link.

use std::sync::Arc;

use menba_model::Result;
use menba_records::{LineageTable, SpanTable};
use serde::{Deserialize, Serialize};

use super::members::Members;

/// Where the text of one output field lies in one field of the cited records.
/// The four tables are those of a [`SpanTable`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spans {
    /// The output's field, and the input's.
    pub fields: (String, String),
    pub records: Members,
    pub cited: Members,
    pub bounds: Members,
    pub offsets: Members,
}

impl Spans {
    pub fn of(
        fields: (String, String),
        table: &SpanTable,
        store: impl Fn(&Arc<LineageTable>) -> Result<Members>,
    ) -> Result<Self> {
        Ok(Self {
            fields,
            records: store(&table.records)?,
            cited: store(&table.cited)?,
            bounds: store(&table.bounds)?,
            offsets: store(&table.offsets)?,
        })
    }

    pub fn open(&self, table: impl Fn(&Members) -> Result<Arc<LineageTable>>) -> Result<SpanTable> {
        Ok(SpanTable {
            records: table(&self.records)?,
            cited: table(&self.cited)?,
            bounds: table(&self.bounds)?,
            offsets: table(&self.offsets)?,
        })
    }

    pub(crate) fn tables(&self) -> [Members; 4] {
        [self.records, self.cited, self.bounds, self.offsets]
    }
}
