//! Stores record sets and lineage tables.

use menba_closure::graph::Members;
use menba_model::Result;
use menba_records::{LineageTable, RecordSet};

use crate::job::Store;

pub fn store_set(store: Store<'_>, rows: &RecordSet) -> Result<Members> {
    Ok(Members {
        count: rows.count(),
        root: rows.root(),
        blob: Some(store(&rows.to_blob())?),
    })
}

pub fn store_table(store: Store<'_>, table: &LineageTable) -> Result<Members> {
    let blob = table.to_blob()?;
    let mut root = None;
    let stored = rayon::in_place_scope(|scope| {
        scope.spawn(|_| root = Some(table.root()));
        store(&blob)
    });
    Ok(Members {
        count: table.count(),
        root: root.expect("a scope waits for its tasks")?,
        blob: Some(stored?),
    })
}
