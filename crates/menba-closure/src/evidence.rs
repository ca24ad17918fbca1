//! The bulk that a graph names, wherever it is kept.

use std::ops::Range;
use std::sync::Arc;

use menba_model::{AssertionId, Result};
use menba_records::{Dataset, LineageTable, Record, RecordSet, Row};

use crate::graph::{File, Members};

/// Records of a file that an erasure took.
#[derive(Debug, Clone)]
pub struct Erased {
    /// Their rows.
    pub rows: RecordSet,
    /// The act that took them.
    pub erasure: AssertionId,
    /// Absent for records that were only made from withdrawn ones.
    pub withdrawal: Option<AssertionId>,
}

/// Reads sets, tables and records from a ledger or from a bundle.
///
/// What was promised and is missing or damaged is an integrity error. What was never promised,
/// such as an unreleased file in a bundle, is unavailable.
pub trait Evidence: Send + Sync {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>>;

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>>;

    /// The records with these numbers, in the order asked.
    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>>;

    /// The numbers of the records that have exactly this key.
    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>>;

    /// The whole file.
    fn dataset(&self, file: &File) -> Result<Arc<Dataset>>;

    /// The line of its shard on which a record starts, in a format that has lines.
    fn line(&self, file: &File, row: Row) -> Result<Option<u64>> {
        Ok(self.dataset(file)?.place(row)?.1)
    }

    /// Some shards of a file, whose records are numbered from 1.
    fn shards(&self, file: &File, shards: Range<usize>) -> Result<Dataset> {
        Ok(self.dataset(file)?.only(shards))
    }

    /// The records that the file has lost. Only a ledger loses any.
    fn erased(&self, _file: &File) -> Result<Vec<Erased>> {
        Ok(Vec::new())
    }
}

impl<E: Evidence> Evidence for Arc<E> {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        E::set(self, members)
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        E::table(self, members)
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        E::records(self, file, rows)
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        E::find(self, file, key)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        E::dataset(self, file)
    }

    fn line(&self, file: &File, row: Row) -> Result<Option<u64>> {
        E::line(self, file, row)
    }

    fn shards(&self, file: &File, shards: Range<usize>) -> Result<Dataset> {
        E::shards(self, file, shards)
    }

    fn erased(&self, file: &File) -> Result<Vec<Erased>> {
        E::erased(self, file)
    }
}
