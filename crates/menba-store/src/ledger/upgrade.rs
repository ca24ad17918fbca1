//! Brings a ledger of an earlier format to this one, in one transaction that rewrites no history.

use std::path::Path;

use menba_model::rows::{LedgerIdentity, Row};
use menba_model::{Error, Result};

use super::connection::Connection;
use super::sql::Dialect;
use super::sqlite::Sqlite;
use super::tx::Tx;
use super::version::{CURRENT, Version};
use super::{identity, schema_change};

const DERIVABLE: &str = "a test upgrades every released schema";

/// Gives the format that the ledger had, if this call upgraded it.
pub(super) fn file(path: &Path) -> Result<Option<u64>> {
    let mut sqlite = Sqlite::open(path)?;
    // It cannot be set inside a transaction. The check that follows the change makes up for it.
    sqlite.execute("PRAGMA foreign_keys = OFF")?;
    Tx::run(&mut sqlite, within)
}

/// Of racing upgrades, the first to become the writer does the work.
pub(super) fn within(tx: &mut Tx<'_>) -> Result<Option<u64>> {
    let found = tx.attempt(identity::read)?;
    let Some(old) = found.filter(|found| !found.version.is_current()) else {
        return Ok(None);
    };
    let from = old.version.number;
    let changed = tx.attempt(|connection| {
        // Making a table anew would hide damage to it from `fsck` for good.
        require_sound(connection, old.version)?;
        let dialect = connection.dialect();
        let derive = match dialect {
            Dialect::Sqlite => schema_change::sqlite,
            Dialect::Postgres => schema_change::postgres,
        };
        let script = derive(old.version.schema(dialect), CURRENT.schema(dialect));
        connection.change_schema(&script.expect(DERIVABLE))?;
        connection.erase(LedgerIdentity::TABLE)?;
        require_sound(connection, &CURRENT)
    });
    changed
        .and_then(|()| tx.insert(&identity::current(old.id)))
        .map(|()| Some(from))
        .map_err(|error| {
            let to = CURRENT.number;
            error.at(format_args!("the upgrade from format {from} to {to}"))
        })
}

fn require_sound(connection: &mut dyn Connection, version: &Version) -> Result<()> {
    let Some(problem) = connection.self_check(version)?.into_iter().next() else {
        return Ok(());
    };
    Err(
        Error::integrity(format!("the ledger is damaged: {problem}")).with_hint(
            "undo that if it was done by hand, or move the ledger aside and `menba restore` a backup",
        ),
    )
}

/// A connection that reads a file of any known format as if it were upgraded, and changes nothing.
pub(super) fn reader(path: &Path) -> Result<Sqlite> {
    let mut sqlite = Sqlite::open(path)?;
    let found = identity::read(&mut sqlite)?;
    if let Some(old) = found.filter(|found| !found.version.is_current()) {
        let tables = schema_change::sqlite_stand_ins(old.version.sqlite, CURRENT.sqlite);
        let (tables, number, root) = (tables.expect(DERIVABLE), CURRENT.number, CURRENT.root);
        let script = format!(
            "{tables} CREATE TEMP VIEW ledger_identity AS
             SELECT id, {number} AS format_version, '{root}' AS contract_root FROM main.ledger_identity"
        );
        sqlite.stand_in(old.version, &script)?;
    }
    Ok(sqlite)
}
