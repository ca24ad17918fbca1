//! A write transaction.

use std::collections::BTreeMap;

use menba_model::rows::{Row, Table, Value};
use menba_model::{Code, Error, Result};

use super::connection::{Connection, broken_rule};
use super::select::{Query, Select};
use super::sql::{OnConflict, position};

/// Rows in one statement to PostgreSQL, and in memory at a time.
pub(super) const BATCH_ROWS: usize = 20_000;

/// The only writer of the ledger while it lasts. One failed call fails the whole transaction.
pub struct Tx<'a> {
    connection: &'a mut dyn Connection,
    /// For each table that counts members, the first key column of the rows written.
    counted: BTreeMap<&'static str, (&'static Table, Vec<Value>)>,
    failure: Option<Error>,
}

impl<'a> Tx<'a> {
    pub(super) fn run<T>(
        connection: &'a mut dyn Connection,
        work: impl FnOnce(&mut Tx<'_>) -> Result<T>,
    ) -> Result<T> {
        connection.begin_write()?;
        let mut tx = Self {
            connection,
            counted: BTreeMap::new(),
            failure: None,
        };
        let result = work(&mut tx).and_then(|answer| tx.commit().map(|()| answer));
        if result.is_err() {
            // The caller drops the connection, which also ends the transaction.
            let _ = tx.connection.execute("ROLLBACK");
        }
        result
    }

    fn commit(&mut self) -> Result<()> {
        for (table, keys) in std::mem::take(&mut self.counted).into_values() {
            let mut written = Query::all(table);
            written.filters.push((table.key[0], keys));
            for inventory in table.inventories {
                let statement = self.connection.dialect().incomplete(&written, inventory);
                if self.attempt(|connection| connection.number(&statement))? > 0 {
                    let (name, count, members) = (table.name, inventory.count, inventory.members);
                    return Err(broken_rule(format!(
                        "`{name}.{count}` differs from the number of its `{members}` rows"
                    )));
                }
            }
        }
        self.attempt(|connection| connection.execute("COMMIT"))
    }

    pub(super) fn attempt<T>(
        &mut self,
        call: impl FnOnce(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        call(self.connection).inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Fails with the code [`Code::Conflict`] if a key of the row is taken.
    pub fn insert<R: Row>(&mut self, row: &R) -> Result<()> {
        self.write(std::slice::from_ref(row), OnConflict::Fail)
    }

    pub fn insert_all<R: Row>(&mut self, rows: &[R]) -> Result<()> {
        self.write(rows, OnConflict::Fail)
    }

    /// Inserts the row unless its primary key is there already.
    pub fn ensure<R: Row>(&mut self, row: &R) -> Result<()> {
        self.write(std::slice::from_ref(row), OnConflict::Keep)
    }

    pub fn ensure_all<R: Row>(&mut self, rows: &[R]) -> Result<()> {
        self.write(rows, OnConflict::Keep)
    }

    /// Inserts or replaces a row of a table that is not history.
    pub fn put<R: Row>(&mut self, row: &R) -> Result<()> {
        self.attempt(|_| replaceable(R::TABLE))?;
        self.write(std::slice::from_ref(row), OnConflict::Replace)
    }

    /// Deletes all rows that pass the filters, from a table that is not history.
    pub fn delete<R: Row>(&mut self, select: Select<R>) -> Result<()> {
        self.attempt(|connection| {
            replaceable(R::TABLE)?;
            let statement = connection.dialect().delete(&select.query);
            connection.query(&statement, &mut |_| Ok(()))
        })
    }

    pub fn select<R: Row>(&mut self, select: Select<R>) -> Result<Vec<R>> {
        self.attempt(|connection| connection.select(&select))
    }

    pub fn first<R: Row>(&mut self, select: Select<R>) -> Result<Option<R>> {
        Ok(self.select(select.limit(1))?.pop())
    }

    pub fn count<R: Row>(&mut self, select: Select<R>) -> Result<u64> {
        self.attempt(|connection| connection.count(&select.query))
    }

    fn write<R: Row>(&mut self, rows: &[R], on_conflict: OnConflict) -> Result<()> {
        rows.chunks(BATCH_ROWS).try_for_each(|rows| {
            let rows: Vec<_> = rows.iter().map(R::to_values).collect();
            self.write_values(R::TABLE, &rows, on_conflict)
        })
    }

    pub(super) fn write_values(
        &mut self,
        table: &'static Table,
        rows: &[Vec<Value>],
        on_conflict: OnConflict,
    ) -> Result<()> {
        if !table.inventories.is_empty() {
            let key = position(table, table.key[0]);
            let (_, keys) = self
                .counted
                .entry(table.name)
                .or_insert((table, Vec::new()));
            keys.extend(rows.iter().map(|row| row[key].clone()));
        }
        self.attempt(|connection| {
            rows.iter().try_for_each(|row| storable(table, row))?;
            connection.insert(table, rows, on_conflict)
        })
    }
}

fn replaceable(table: &Table) -> Result<()> {
    match table.replaceable {
        true => Ok(()),
        false => Err(broken_rule(format!("{} is append-only", table.name))),
    }
}

/// Refuses in both databases what one of them cannot hold, so that any ledger can be migrated.
fn storable(table: &Table, row: &[Value]) -> Result<()> {
    for (value, (column, _)) in row.iter().zip(table.columns) {
        let cause = match value {
            Value::Text(text) if text.contains('\0') => "a NUL character",
            Value::Count(count) if i64::try_from(*count).is_err() => "a number past 63 bits",
            _ => continue,
        };
        let message = format!("the ledger's `{}.{column}` cannot hold {cause}", table.name);
        return Err(Error::input(Code::BadValue, message));
    }
    Ok(())
}
