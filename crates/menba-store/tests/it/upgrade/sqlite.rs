use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use menba_model::ErrorKind;
use menba_model::rows::{ProcessRun, TrialVerdict};
use menba_store::{Ledger, Select};
use rusqlite::Connection;
use rusqlite::types::Value;
use tempfile::TempDir;

use super::{SQLITE_1, fixture_1, fixtures, schema_change};
use crate::ledger::every_row;
use crate::samples::digest;
use crate::sqlite::File;

struct Stored(TempDir);

impl Stored {
    fn unpack(archive: &Path) -> Self {
        let folder = TempDir::new().unwrap();
        let mut tar = Command::new("tar");
        tar.arg("-xzf").arg(archive).current_dir(&folder);
        assert!(tar.status().unwrap().success());
        Self(folder)
    }

    fn first() -> Self {
        Self::unpack(&fixture_1("ledger.tar.gz"))
    }

    fn path(&self) -> PathBuf {
        self.0.path().join(".menba/ledger.sqlite")
    }

    fn open(&self) -> Ledger {
        Ledger::open(&self.path()).unwrap()
    }

    fn raw(&self) -> Connection {
        let database = Connection::open(self.path()).unwrap();
        database.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
        database
    }

    fn format(&self) -> u64 {
        let query = "SELECT CAST(format_version AS TEXT) FROM ledger_identity";
        texts(&self.raw(), query)[0].parse().unwrap()
    }
}

fn texts(database: &Connection, query: &str) -> Vec<String> {
    let mut statement = database.prepare(query).unwrap();
    let rows = statement.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

fn schema(database: &Connection) -> Vec<String> {
    let query = "SELECT coalesce(sql, name) FROM sqlite_schema ORDER BY name";
    texts(database, query)
}

/// Every row of every table, bridges too, without the nulls that new columns hold.
fn history(database: &Connection) -> Vec<(String, Vec<Value>)> {
    let tables = "SELECT name FROM sqlite_schema
                  WHERE type = 'table' AND name <> 'ledger_identity' ORDER BY name";
    let mut rows = Vec::new();
    for table in texts(database, tables) {
        let mut statement = database.prepare(&format!("SELECT * FROM {table}")).unwrap();
        let width = statement.column_count();
        let found = statement.query_map([], |row| {
            let values = (0..width).map(|column| row.get_unwrap(column));
            let present = values.filter(|value| *value != Value::Null);
            Ok((table.clone(), present.collect()))
        });
        rows.extend(found.unwrap().map(Result::unwrap));
    }
    rows
}

fn verdict() -> TrialVerdict {
    TrialVerdict {
        key: digest(),
        verdict: digest(),
    }
}

#[test]
fn an_upgraded_ledger_has_its_old_rows_and_the_schema_of_a_new_one() {
    let new = File::new();
    let mut formats = Vec::new();
    for archive in fixtures("ledger.tar.gz") {
        let stored = Stored::unpack(&archive);
        let (format, before) = (stored.format(), history(&stored.raw()));
        let ledger = stored.open();
        let upgraded_from = ledger.upgrade().unwrap();
        assert_eq!(upgraded_from, (format < stored.format()).then_some(format));
        assert!(before.len() > 100 && history(&stored.raw()) == before);
        let due = schema(&Connection::open(new.path()).unwrap());
        assert_eq!(schema(&stored.raw()), due);
        assert_eq!(stored.open().id(), ledger.id());
        assert_eq!(ledger.self_check().unwrap(), [""; 0]);
        formats.push(format);
    }
    super::assert_every_released_format(formats);
}

#[test]
fn a_new_check_holds_on_an_upgraded_table() {
    let stored = Stored::first();
    let ledger = stored.open();
    let id = menba_model::RunId::fresh();
    let error = ledger.write(|tx| {
        tx.insert(&ProcessRun {
            id,
            reuses_id: Some(id),
            executor: menba_model::vocabulary::ExecutorClass::Reused,
            ..some_run(&ledger)
        })
    });
    assert!(error.unwrap_err().message().contains("reuses_another_run"));
}

fn some_run(ledger: &Ledger) -> ProcessRun {
    ledger.first(Select::all()).unwrap().unwrap()
}

#[test]
fn reading_and_copying_change_nothing_and_the_first_write_upgrades() {
    let stored = Stored::first();
    let (bytes, reader) = (fs::read(stored.path()).unwrap(), stored.open());
    let rows = every_row(&reader);
    assert_eq!(reader.self_check().unwrap(), [""; 0]);
    let copy = stored.0.path().join("copy");
    reader.copy_to_file(&copy).unwrap();
    let copy = Ledger::open(&copy).unwrap();
    assert!(copy.upgrade().unwrap().is_none() && every_row(&copy) == rows);
    drop(reader);
    assert!(fs::read(stored.path()).unwrap() == bytes);

    let (reader, writer) = (stored.open(), stored.open());
    writer.write(|_| Ok(())).unwrap();
    assert!(stored.format() > 1 && every_row(&stored.open()) == rows);
    writer.write(|tx| tx.put(&verdict())).unwrap();
    assert_eq!(
        reader.select(Select::<TrialVerdict>::all()).unwrap(),
        [verdict()]
    );
}

#[test]
fn a_copy_into_an_old_ledger_upgrades_it() {
    let (source, target) = (Stored::first().0, Stored::first());
    let source = Ledger::open(&source.path().join(".menba/ledger.sqlite")).unwrap();
    source.write(|tx| tx.put(&verdict())).unwrap();
    source.copy_to_file(&target.path()).unwrap();
    assert!(every_row(&target.open()) == every_row(&source));
}

#[test]
fn one_of_racing_upgrades_does_the_work() {
    let stored = Stored::first();
    let ledgers = [(); 4].map(|()| stored.open());
    let done = std::thread::scope(|scope| {
        let racers = ledgers.each_ref().map(|it| scope.spawn(|| it.upgrade()));
        racers.map(|racer| racer.join().unwrap().unwrap())
    });
    assert_eq!(done.into_iter().flatten().collect::<Vec<_>>(), [1]);
}

#[test]
fn an_upgrade_does_not_hide_damage() {
    let unguarded = Stored::first();
    let unguard = "DROP TRIGGER process_run_no_delete";
    unguarded.raw().execute_batch(unguard).unwrap();

    let flipped = Stored::first();
    let started = some_run(&flipped.open()).started.into_bytes();
    let mut bytes = fs::read(flipped.path()).unwrap();
    // In the row, and not in the index of whole rows, where a quote follows it.
    for at in 0..bytes.len() - started.len() {
        if bytes[at..].starts_with(&started) && bytes[at + started.len()] != b'\'' {
            bytes[at] ^= 1;
        }
    }
    fs::write(flipped.path(), bytes).unwrap();

    for stored in [unguarded, flipped] {
        let error = stored.open().upgrade().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Integrity);
        assert!(error.message().contains("process_run"), "{error}");
        assert!(stored.format() == 1 && !stored.open().self_check().unwrap().is_empty());
    }
}

#[test]
fn words_columns_and_rules_change_on_tables_that_hold_rows() {
    let word = (" candidate_release ', ", " candidate_release probe ', ");
    let later = super::with_hard_changes(SQLITE_1, word, "TEXT");
    let stored = Stored::first();

    let reader = stored.raw();
    let stand_ins = schema_change::sqlite_stand_ins(SQLITE_1, &later).unwrap();
    reader.execute_batch(&stand_ins).unwrap();
    let notes = "SELECT coalesce(note, system_key) FROM source_system ORDER BY 1";
    assert_eq!(texts(&reader, notes), ["atlas", "owners", "survey"]);

    let (database, new) = (stored.raw(), Connection::open_in_memory().unwrap());
    let before = history(&database);
    let refusal = || {
        let insert = "INSERT INTO provenance_endpoint VALUES ('id', 'probe')";
        database.execute_batch(insert).unwrap_err().to_string()
    };
    assert!(refusal().contains("CHECK"));
    let script = schema_change::sqlite(SQLITE_1, &later).unwrap();
    database
        .execute_batch(&format!("BEGIN; {script} COMMIT"))
        .unwrap();
    assert_eq!(refusal(), "an endpoint needs an owner");
    new.execute_batch(&later).unwrap();
    assert_eq!(schema(&database), schema(&new));
    assert!(history(&database) == before);
    let dangling = "SELECT parent FROM pragma_foreign_key_check";
    assert_eq!(texts(&database, dangling), [""; 0]);
}
