//! The ledger cases on SQLite, and what only a file can get wrong.

use std::fs;
use std::path::PathBuf;

use menba_model::{Code, ErrorKind, Result};
use menba_store::Ledger;
use tempfile::TempDir;

use crate::ledger::Database;

pub struct File(TempDir);

impl File {
    pub fn new() -> Self {
        let file = Self(TempDir::new().unwrap());
        Ledger::open_or_create(&file.path()).unwrap();
        file
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("state/ledger.db")
    }
}

impl Database for File {
    fn open(&self) -> Result<Ledger> {
        Ledger::open_or_create(&self.path())
    }

    fn copy_from(&self, source: &Ledger) -> Result<u64> {
        source.copy_to_file(&self.path())
    }

    fn unguard(&self, table: &str) -> String {
        format!("DROP TRIGGER {table}_no_delete")
    }

    /// With foreign keys off, as in SQLite's own shell.
    fn sql(&self, script: &str) -> Result<(), String> {
        let database = rusqlite::Connection::open(self.path()).unwrap();
        database.execute_batch("PRAGMA foreign_keys = OFF").unwrap();
        database
            .execute_batch(script)
            .map_err(|cause| cause.to_string())
    }
}

crate::ledger_cases!(File::new());

#[test]
fn racing_creators_get_one_ledger() {
    let file = File(TempDir::new().unwrap());
    let ids = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| file.open().unwrap().id()))
            .map(|it| it.join().unwrap())
    });
    assert!(ids.iter().all(|id| *id == ids[0]));
}

#[test]
fn a_newer_ledger_is_left_untouched() {
    let file = File::new();
    file.sql(
        "DROP TRIGGER ledger_identity_no_update; UPDATE ledger_identity SET format_version = 999",
    )
    .unwrap();
    let before = fs::read(file.path()).unwrap();
    assert_eq!(file.open().err().unwrap().code(), Code::NewerFormat);
    assert!(fs::read(file.path()).unwrap() == before);
}

#[test]
fn a_missing_or_ruined_file_is_named() {
    let file = File::new();
    assert_eq!(
        Ledger::open(&file.0.path().join("absent"))
            .err()
            .unwrap()
            .kind(),
        ErrorKind::NotFound
    );
    for content in [&[7; 8192][..], &[]] {
        fs::write(file.path(), content).unwrap();
        let error = file.open().err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Integrity);
        assert!(error.message().contains("ledger.db"), "{error}");
    }
}

#[test]
fn the_self_check_sees_a_dangling_row() {
    let file = File::new();
    let (id, digest) = (menba_model::Id::fresh(), crate::samples::digest());
    file.sql(&format!(
        "INSERT INTO cache_entry VALUES ('n', '{digest}', '{id}', '1')"
    ))
    .unwrap();
    let problems = file.open().unwrap().self_check().unwrap();
    assert_eq!(
        problems,
        ["`cache_entry` names a row that `process_run` lacks"]
    );
}

#[test]
fn no_ledger_is_made_beside_the_log_of_another() {
    let file = File::new();
    fs::rename(file.path(), file.path().with_file_name("ledger.db-wal")).unwrap();
    assert_eq!(file.open().err().unwrap().code(), Code::StrayLog);
}
