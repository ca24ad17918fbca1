//! Reads the ledger the same way inside a transaction and outside one.

use menba_model::Result;
use menba_model::rows::Row;
use menba_store::{Ledger, Select, Tx};

/// Reads rows, inside a transaction or outside one.
pub(crate) trait Rows {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>>;
}

impl Rows for &Ledger {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>> {
        self.select(select)
    }
}

impl Rows for Tx<'_> {
    fn rows<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>> {
        self.select(select)
    }
}
