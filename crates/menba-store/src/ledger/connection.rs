//! What the ledger asks of a database.

use menba_model::rows::{Row, Table, Value};
use menba_model::{Code, Error, Result};

use super::select::{Query, Select};
use super::sql::{Dialect, OnConflict, Statement};
use super::version::{CURRENT, Version};

pub(super) trait Connection: Send {
    fn dialect(&self) -> Dialect;

    /// Starts a transaction, once every other writer has finished.
    fn begin_write(&mut self) -> Result<()>;

    /// Starts a transaction that sees the ledger as it is at one moment.
    fn begin_read(&mut self) -> Result<()>;

    /// Checks this transaction's foreign keys at its commit.
    fn defer_references(&mut self) -> Result<()>;

    fn is_alive(&mut self) -> bool;

    fn execute(&mut self, script: &str) -> Result<()>;

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()>;

    fn insert(&mut self, table: &Table, rows: &[Vec<Value>], on_conflict: OnConflict)
    -> Result<()>;

    fn has_schema(&mut self) -> Result<bool>;

    fn create_schema(&mut self) -> Result<()>;

    /// Runs the script of an upgrade, in the transaction that has begun.
    fn change_schema(&mut self, script: &str) -> Result<()>;

    /// The format that is stored, whatever this connection makes it look like.
    fn version(&self) -> &'static Version {
        &CURRENT
    }

    /// Empties an append-only table, which only the database's owner can do.
    fn erase(&mut self, table: &Table) -> Result<()>;

    /// Lifts or restores the trigger that keeps a table's rows as they are, which only the owner can.
    fn allow_updates(&mut self, table: &Table, allow: bool) -> Result<()>;

    /// Leaves nothing in the database's files that its rows no longer hold. Gives what it may not do.
    fn scrub(&mut self) -> Result<Vec<String>>;

    /// What the database finds wrong with its own structure, as one of this format.
    fn self_check(&mut self, version: &Version) -> Result<Vec<String>>;
}

impl dyn Connection + '_ {
    pub fn scan(
        &mut self,
        query: &Query,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let statement = self.dialect().select(query);
        self.query(&statement, visit)
    }

    pub fn select<R: Row>(&mut self, select: &Select<R>) -> Result<Vec<R>> {
        let mut rows = Vec::new();
        self.scan(&select.query, &mut |values| {
            rows.push(R::from_values(values)?);
            Ok(())
        })?;
        Ok(rows)
    }

    pub fn count(&mut self, query: &Query) -> Result<u64> {
        let statement = self.dialect().count(query);
        self.number(&statement)
    }

    pub fn number(&mut self, statement: &Statement) -> Result<u64> {
        let mut number = None;
        self.query(statement, &mut |values| {
            if let [Value::Count(count)] = values[..] {
                number = Some(count);
            }
            Ok(())
        })?;
        number.ok_or_else(|| Error::integrity("the ledger gave no number where one was due"))
    }
}

pub(super) fn conflict(cause: impl std::fmt::Display) -> Error {
    Error::refused(
        Code::Conflict,
        format!("the ledger already holds that row: {cause}"),
    )
}

pub(super) fn broken_rule(cause: impl std::fmt::Display) -> Error {
    Error::refused(
        Code::ContractViolation,
        format!("the ledger refuses the change: {cause}"),
    )
}
