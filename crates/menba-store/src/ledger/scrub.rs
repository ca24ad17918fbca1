//! Rewrites rows of history for an erasure, and leaves no trace of what they held.

use menba_model::Result;
use menba_model::rows::Row;

use super::sql::OnConflict;
use super::tx::BATCH_ROWS;
use super::{Collection, Ledger, Tx};

impl Tx<'_> {
    /// Replaces rows of history, by their keys. Only the database's owner can.
    pub fn redact<R: Row>(&mut self, rows: &[R]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.attempt(|connection| connection.allow_updates(R::TABLE, true))?;
        for rows in rows.chunks(BATCH_ROWS) {
            let rows: Vec<_> = rows.iter().map(R::to_values).collect();
            self.write_values(R::TABLE, &rows, OnConflict::Replace)?;
        }
        self.attempt(|connection| connection.allow_updates(R::TABLE, false))
    }
}

impl Ledger {
    /// Rewrites the database's files and empties its log, so that nothing replaced or deleted
    /// lingers there. Gives what it had no right to do, as a sentence each.
    pub fn scrub(&self, _alone: &Collection) -> Result<Vec<String>> {
        self.upgrade()?;
        self.with_connection(|connection| connection.scrub())
    }
}
