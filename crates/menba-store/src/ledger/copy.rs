//! Copies a whole ledger, with every id and root unchanged: migration, backup and restore.

use std::collections::HashSet;
use std::path::Path;

use menba_model::rows::{
    AuthorityEpoch, LedgerIdentity, ProcessRun, ProvenanceEndpoint, Row, TABLES, Table, Value,
};
use menba_model::{Code, Digest, Error, Hasher, IoContext, Result};

use super::connection::Connection;
use super::select::Query;
use super::sql::{OnConflict, as_text};
use super::sqlite::Sqlite;
use super::tx::BATCH_ROWS;
use super::{Ledger, Select, Tx, identity, upgrade};

impl Ledger {
    /// Copies this ledger, as it is at one moment, into a SQLite file. Gives the number of rows.
    ///
    /// The target is new, unused, or another copy of this ledger, which keeps what it has besides.
    /// All rows arrive or none.
    pub fn copy_to_file(&self, path: &Path) -> Result<u64> {
        let mut rows = 0;
        let fill = |target: &mut dyn Connection| self.copy_into(target).map(|copied| rows = copied);
        if !path.try_exists().cannot("read", path)? && Sqlite::create(path, fill)? {
            return Ok(rows);
        }
        upgrade::file(path)?;
        self.copy_into(&mut Sqlite::open(path)?)
    }

    pub(super) fn copy_into(&self, target: &mut dyn Connection) -> Result<u64> {
        self.with_connection(|source| {
            source.begin_read()?;
            let rows = Tx::run(target, |tx| {
                self.make_room(tx)?;
                tx.attempt(|target| target.defer_references())?;
                TABLES
                    .iter()
                    .map(|table| copy_table(table, source, tx))
                    .sum()
            })?;
            source.execute("COMMIT").map(|()| rows)
        })
    }

    fn make_room(&self, tx: &mut Tx<'_>) -> Result<()> {
        match tx.attempt(identity::read)? {
            None => return tx.attempt(|target| target.create_schema()),
            Some(theirs) if theirs.id == self.id => return Ok(()),
            Some(_) => {}
        }
        // A ledger that was only just made has an identity and its maker's key, and no history.
        let founding = [LedgerIdentity::TABLE, AuthorityEpoch::TABLE];
        for table in TABLES.iter().filter(|table| !table.replaceable) {
            let allowed = u64::from(founding.iter().any(|it| it.name == table.name));
            if tx.attempt(|target| target.count(&Query::all(table)))? > allowed {
                let theirs = tx
                    .first(Select::<LedgerIdentity>::all())?
                    .map(|row| row.id.to_string());
                let message = format!(
                    "the target holds the history of the ledger {}, and the source is the ledger {}",
                    theirs.unwrap_or_default(),
                    self.id
                );
                return Err(Error::refused(Code::OtherLedger, message)
                    .with_hint("copy into an empty place"));
            }
        }
        founding
            .iter()
            .try_for_each(|table| tx.attempt(|target| target.erase(table)))
    }
}

fn copy_table(table: &'static Table, source: &mut dyn Connection, tx: &mut Tx<'_>) -> Result<u64> {
    let mut query = Query::all(table);
    if table.name == ProvenanceEndpoint::TABLE.name {
        // Each owner brings its endpoint.
        return source.count(&query);
    }
    if table.name == ProcessRun::TABLE.name {
        // A trigger looks at a real execution when its reuse arrives.
        query.order.push((ProcessRun::REUSES_ID.name(), false));
    }
    let mut present = HashSet::new();
    tx.attempt(|target| {
        target.scan(&query, &mut |row| {
            present.insert(fingerprint(&row));
            Ok(())
        })
    })?;
    // In history, a taken key with other content means that the copies have parted ways.
    let on_conflict = if table.replaceable {
        OnConflict::Keep
    } else {
        OnConflict::Fail
    };
    let mut write = |rows: &[Vec<Value>]| {
        tx.write_values(table, rows, on_conflict)
            .map_err(|error| match error.code() {
                Code::Conflict => error
                    .with_hint("the two copies have different histories: copy into an empty place"),
                _ => error,
            })
    };
    let (mut rows, mut batch) = (0, Vec::new());
    source.scan(&query, &mut |row| {
        rows += 1;
        if present.is_empty() || !present.contains(&fingerprint(&row)) {
            batch.push(row);
        }
        match batch.len() {
            BATCH_ROWS => write(&std::mem::take(&mut batch)),
            _ => Ok(()),
        }
    })?;
    write(&batch).map(|()| rows)
}

fn fingerprint(row: &[Value]) -> Digest {
    let mut hasher = Hasher::new();
    for text in row.iter().map(as_text) {
        // No stored text holds a NUL.
        hasher.update(&[0, u8::from(text.is_some())]);
        hasher.update(text.unwrap_or_default().as_bytes());
    }
    hasher.finish()
}
