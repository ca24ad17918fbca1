//! The embedded ledger: one SQLite file in write-ahead mode.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use menba_model::rows::{Table, Value};
use menba_model::{Code, Error, IoContext, Result};
use rusqlite::types::{Null, ValueRef};
use rusqlite::{ErrorCode, OpenFlags, ffi};

use super::connection::{Connection, broken_rule, conflict};
use super::sql::{Dialect, OnConflict, Statement, as_text, missing_triggers};
use super::version::{CURRENT, Version};

const WAIT_FOR_WRITER: Duration = Duration::from_secs(600);

pub(super) struct Sqlite {
    database: rusqlite::Connection,
    path: PathBuf,
    version: &'static Version,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let failed = |cause| translate(cause, path);
        let database = rusqlite::Connection::open_with_flags(path, flags).map_err(failed)?;
        database.busy_timeout(WAIT_FOR_WRITER).map_err(failed)?;
        database.set_prepared_statement_cache_capacity(64);
        let mut sqlite = Self {
            database,
            path: path.into(),
            version: &CURRENT,
        };
        sqlite.execute(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL;
             PRAGMA cache_size = -65536; PRAGMA temp_store = MEMORY",
        )?;
        Ok(sqlite)
    }

    /// Runs a script whose temporary tables stand in for what the format `stored` lacks.
    pub fn stand_in(&mut self, stored: &'static Version, script: &str) -> Result<()> {
        self.version = stored;
        // A row written to one of them would be lost in silence.
        self.execute(&format!("{script}; PRAGMA query_only = ON"))
    }

    /// Builds a ledger beside `path` and moves it there, unless another process does so first.
    ///
    /// Returns whether this one did. No one ever sees a ledger that is half made.
    pub fn create(
        path: &Path,
        fill: impl FnOnce(&mut dyn Connection) -> Result<()>,
    ) -> Result<bool> {
        let path = &std::path::absolute(path).cannot("create", path)?;
        let mut log = path.clone().into_os_string();
        log.push("-wal");
        let log = PathBuf::from(log);
        // SQLite would play an earlier database's log into the new one.
        if log.metadata().is_ok_and(|it| it.len() > 0) && !path.exists() {
            let message = format!("`{}` is left from a ledger that is gone", log.display());
            return Err(Error::input(Code::StrayLog, message)
                .with_hint("move it to where that ledger is now, or delete it"));
        }
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).cannot("create", folder)?;
        let scratch = tempfile::tempdir_in(folder).cannot("write in", folder)?;
        let draft = scratch.path().join("ledger");
        let file = File::create(&draft).cannot("create", &draft)?;
        let mut sqlite = Self::open(&draft)?;
        sqlite.execute("PRAGMA synchronous = OFF")?;
        fill(&mut sqlite)?;
        sqlite.execute("PRAGMA journal_mode = WAL")?;
        drop(sqlite);
        file.sync_all().cannot("write", &draft)?;
        // Closing any descriptor of a database drops this process's locks on it.
        drop(file);
        let draft = tempfile::TempPath::try_from_path(&draft).cannot("create", &draft)?;
        match draft
            .persist_noclobber(path)
            .map_err(|failure| failure.error)
        {
            Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => return Ok(false),
            other => other.cannot("create", path)?,
        }
        File::open(folder)
            .and_then(|it| it.sync_all())
            .cannot("write in", folder)?;
        Ok(true)
    }
}

impl Connection for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn begin_write(&mut self) -> Result<()> {
        self.execute("BEGIN IMMEDIATE")
    }

    fn begin_read(&mut self) -> Result<()> {
        self.execute("BEGIN")
    }

    fn defer_references(&mut self) -> Result<()> {
        self.execute("PRAGMA defer_foreign_keys = ON")
    }

    fn is_alive(&mut self) -> bool {
        // After an upgrade, by any process, its stand-ins would hide real tables.
        self.version.is_current() || {
            let stored = Statement::plain("SELECT format_version FROM main.ledger_identity");
            let number = (self as &mut dyn Connection).number(&stored);
            number.is_ok_and(|number| number == self.version.number)
        }
    }

    fn execute(&mut self, script: &str) -> Result<()> {
        self.database
            .execute_batch(script)
            .map_err(|cause| translate(cause, &self.path))
    }

    fn query(
        &mut self,
        statement: &Statement,
        visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
    ) -> Result<()> {
        let failed = |cause| translate(cause, &self.path);
        let mut prepared = self
            .database
            .prepare_cached(&statement.text)
            .map_err(failed)?;
        let width = prepared.column_count();
        let parameters = rusqlite::params_from_iter(&statement.parameters);
        let mut rows = prepared.query(parameters).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            let values: Option<_> = (0..width)
                .map(|column| value(row.get_ref(column).ok()?))
                .collect();
            visit(values.ok_or_else(|| damaged(&self.path, "a value has the wrong type"))?)?;
        }
        Ok(())
    }

    fn insert(
        &mut self,
        table: &Table,
        rows: &[Vec<Value>],
        on_conflict: OnConflict,
    ) -> Result<()> {
        let failed = |cause| translate(cause, &self.path).at(table.name);
        let text = Dialect::Sqlite.insert(table, on_conflict);
        let mut prepared = self.database.prepare_cached(&text).map_err(failed)?;
        for row in rows {
            for (slot, value) in (1_usize..).zip(row) {
                match value {
                    Value::Null => prepared.raw_bind_parameter(slot, Null),
                    Value::Count(count) => prepared.raw_bind_parameter(slot, count.cast_signed()),
                    Value::Text(text) => prepared.raw_bind_parameter(slot, text),
                }
                .map_err(failed)?;
            }
            prepared.raw_execute().map_err(failed)?;
        }
        Ok(())
    }

    fn has_schema(&mut self) -> Result<bool> {
        let exists = self.database.table_exists(Some("main"), "ledger_identity");
        exists.map_err(|cause| translate(cause, &self.path))
    }

    fn create_schema(&mut self) -> Result<()> {
        self.execute(CURRENT.sqlite)
    }

    fn change_schema(&mut self, script: &str) -> Result<()> {
        self.execute(script)
    }

    fn version(&self) -> &'static Version {
        self.version
    }

    fn erase(&mut self, table: &Table) -> Result<()> {
        let trigger = format!("TRIGGER {}_no_delete ", table.name);
        let create = CURRENT.sqlite.lines().find(|line| line.contains(&trigger));
        let create = create.expect("an append-only table has this trigger");
        self.execute(&format!(
            "DROP {trigger}; DELETE FROM {}; {create}",
            table.name
        ))
    }

    fn allow_updates(&mut self, table: &Table, allow: bool) -> Result<()> {
        let trigger = format!("TRIGGER {}_no_update ", table.name);
        if allow {
            return self.execute(&format!("DROP {trigger}"));
        }
        let create = CURRENT.sqlite.lines().find(|line| line.contains(&trigger));
        self.execute(create.expect("an append-only table has this trigger"))
    }

    fn scrub(&mut self) -> Result<Vec<String>> {
        // The copy that VACUUM makes is as large as the ledger.
        self.execute("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY")?;
        let checkpoint = "PRAGMA wal_checkpoint(TRUNCATE)";
        let is_busy = self.database.query_row(checkpoint, [], |row| row.get(0));
        match is_busy.map_err(|cause| translate(cause, &self.path))? {
            false => Ok(Vec::new()),
            true => Err(
                Error::refused(Code::Busy, "another program is reading the ledger's log")
                    .with_hint("repeat the command when it has finished"),
            ),
        }
    }

    fn self_check(&mut self, version: &Version) -> Result<Vec<String>> {
        let mut texts = |query: &str| {
            let mut texts = Vec::new();
            self.query(&Statement::plain(query), &mut |row| {
                texts.extend(row.iter().filter_map(as_text));
                Ok(())
            })
            .map(|()| texts)
        };
        let triggers =
            texts("SELECT name || ' ' || tbl_name FROM sqlite_schema WHERE type = 'trigger'")?;
        let definitions = texts("SELECT sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*'")?;
        let altered = definitions
            .iter()
            .filter(|definition| !version.sqlite.contains(definition.as_str()));
        let altered = altered.map(|definition| {
            let head = definition
                .splitn(4, ' ')
                .take(3)
                .collect::<Vec<_>>()
                .join(" ");
            format!("`{head}` is not as menba wrote it")
        });
        Ok([
            altered.collect(),
            texts("SELECT * FROM pragma_integrity_check WHERE integrity_check <> 'ok'")?,
            texts(
                "SELECT DISTINCT '`' || \"table\" || '` names a row that `' || parent || '` lacks'
                 FROM pragma_foreign_key_check",
            )?,
            missing_triggers(version.sqlite, &triggers),
        ]
        .concat())
    }
}

fn value(stored: ValueRef<'_>) -> Option<Value> {
    match stored {
        ValueRef::Null => Some(Value::Null),
        ValueRef::Integer(number) => number.try_into().ok().map(Value::Count),
        ValueRef::Text(bytes) => str::from_utf8(bytes)
            .ok()
            .map(|text| Value::Text(text.into())),
        ValueRef::Real(_) | ValueRef::Blob(_) => None,
    }
}

fn translate(cause: rusqlite::Error, path: &Path) -> Error {
    let failed = |cure| {
        Error::io(format!(
            "cannot use the ledger `{}`: {cause}",
            path.display()
        ))
        .with_hint(cure)
    };
    let Some(failure) = cause.sqlite_error() else {
        return damaged(path, &cause);
    };
    match (failure.code, failure.extended_code.get()) {
        (_, ffi::SQLITE_CONSTRAINT_UNIQUE | ffi::SQLITE_CONSTRAINT_PRIMARYKEY) => conflict(&cause),
        (ErrorCode::ConstraintViolation, _) => broken_rule(&cause),
        (ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase, _) => damaged(path, &cause),
        (ErrorCode::DatabaseBusy, _) => {
            failed("repeat the command when the other one has finished")
        }
        (ErrorCode::DiskFull, _) => failed("free some disk space and repeat the command"),
        _ => failed("check the file and the permissions of its folder, and repeat the command"),
    }
}

pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::integrity(format!(
        "the ledger `{}` is damaged: {cause}",
        path.display()
    ))
    .with_hint("move it aside, and bring a backup back with `menba restore`")
}
