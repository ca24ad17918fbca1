//! Evidence that reads each set and table once, and can hold new ones.

use std::ops::Range;
use std::sync::Arc;

use menba_model::Result;
use menba_records::{Dataset, LineageTable, Record, RecordSet, Row};

use crate::Evidence;
use crate::bundle::parts::Cache;
use crate::graph::{File, Members};

pub(crate) struct Overlay<'a> {
    base: &'a dyn Evidence,
    sets: Cache<Members, Arc<RecordSet>>,
    tables: Cache<Members, Arc<LineageTable>>,
}

impl<'a> Overlay<'a> {
    pub fn over(base: &'a dyn Evidence) -> Self {
        Self {
            base,
            sets: Cache::default(),
            tables: Cache::default(),
        }
    }

    pub fn add_set(&self, set: RecordSet) -> Result<Members> {
        let members = Members {
            count: set.count(),
            root: set.root(),
            blob: None,
        };
        self.sets.get(members, || Ok(Arc::new(set)))?;
        Ok(members)
    }

    pub fn add_table(&self, table: Arc<LineageTable>) -> Result<Members> {
        let members = Members {
            count: table.count(),
            root: table.root()?,
            blob: None,
        };
        self.tables.get(members, || Ok(table))?;
        Ok(members)
    }
}

impl Evidence for Overlay<'_> {
    fn set(&self, members: &Members) -> Result<Arc<RecordSet>> {
        self.sets.get(*members, || self.base.set(members))
    }

    fn table(&self, members: &Members) -> Result<Arc<LineageTable>> {
        self.tables.get(*members, || self.base.table(members))
    }

    fn records(&self, file: &File, rows: &[Row]) -> Result<Vec<Record>> {
        self.base.records(file, rows)
    }

    fn find(&self, file: &File, key: &[String]) -> Result<Vec<Row>> {
        self.base.find(file, key)
    }

    fn dataset(&self, file: &File) -> Result<Arc<Dataset>> {
        self.base.dataset(file)
    }

    fn shards(&self, file: &File, shards: Range<usize>) -> Result<Dataset> {
        self.base.shards(file, shards)
    }
}
