//! Looks at every row of a ledger.

use menba_model::Result;
use menba_model::rows::{TABLES, Table, Value};

use super::Ledger;
use super::select::Query;

impl Ledger {
    /// What is wrong with the database's own structure, its triggers and its counted inventories.
    pub fn self_check(&self) -> Result<Vec<String>> {
        self.with_connection(|connection| {
            let mut problems = connection.self_check(connection.version())?;
            for table in TABLES {
                for inventory in table.inventories {
                    let statement = connection.dialect().incomplete(&Query::all(table), inventory);
                    let rows = connection.number(&statement)?;
                    if rows > 0 {
                        let (name, count, members) = (table.name, inventory.count, inventory.members);
                        problems.push(format!(
                            "`{name}.{count}` differs from the number of `{members}` rows, in {rows} of its rows"
                        ));
                    }
                }
            }
            Ok(problems)
        })
    }

    /// Visits each row of a table, without holding them all.
    pub fn scan(
        &self,
        table: &'static Table,
        mut visit: impl FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        self.with_connection(|connection| connection.scan(&Query::all(table), &mut visit))
    }
}
