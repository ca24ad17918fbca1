//! What identifies a record, read in batches so that memory does not grow with its file.

use menba_closure::graph::{Excerpt, File};
use menba_model::{Digest, ErrorKind, Id, Result};
use menba_records::Row;

use crate::Export;

const BATCH_BYTES: u64 = 4 << 20;
pub(crate) const BATCH_ROWS: usize = 4096;

/// No value of a record is exported but its key.
pub(crate) struct Identity {
    pub id: Id,
    pub key: Vec<String>,
    pub sha256: Option<Digest>,
}

/// Turns `evidence_unavailable` into `None`. Damage stays an error.
pub(crate) fn if_available<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unavailable => Ok(None),
        other => other.map(Some),
    }
}

impl Export {
    pub(crate) fn excerpt(&self, file: &File) -> Option<&Excerpt> {
        let excerpts = &self.graph().disclosure.as_ref()?.excerpts;
        excerpts.iter().find(|excerpt| excerpt.file == file.id)
    }

    /// One answer for each of `rows`, which must increase. It is `None` where the scope does not
    /// hold the record: in an unreleased output, an earlier bundle, or a source that is not retained.
    pub(crate) fn identify(&self, file: &File, rows: &[Row]) -> Result<Vec<Option<Identity>>> {
        let evidence = self.evidence();
        let mut held = rows.to_vec();
        match self.excerpt(file) {
            Some(excerpt) => {
                let excerpted = evidence.set(&excerpt.rows)?;
                held.retain(|row| excerpted.contains(*row));
            }
            None if if_available(evidence.dataset(file))?.is_none() => held.clear(),
            None => {}
        }
        let mean_size = file.size / u64::from(file.records.max(1));
        let batch = (BATCH_BYTES / mean_size.max(1)).clamp(1, BATCH_ROWS as u64);
        let mut identities = Vec::with_capacity(rows.len());
        for held in held.chunks(batch as usize) {
            for record in evidence.records(file, held)? {
                identities.resize_with(rows.partition_point(|row| *row < record.row), || None);
                identities.push(Some(Identity {
                    id: file.record_id(&self.graph().project, &record),
                    sha256: record.witness(),
                    key: record.key,
                }));
            }
        }
        identities.resize_with(rows.len(), || None);
        Ok(identities)
    }
}

/// `rows` in runs of at most [`BATCH_ROWS`].
pub(crate) fn batches(mut rows: impl Iterator<Item = Row>) -> impl Iterator<Item = Vec<Row>> {
    std::iter::from_fn(move || {
        let batch: Vec<Row> = rows.by_ref().take(BATCH_ROWS).collect();
        (!batch.is_empty()).then_some(batch)
    })
}
