//! Ledgers that released versions stored, on each back end.

#[cfg(all(feature = "postgres", feature = "s3"))]
mod postgres;
#[path = "../../../src/ledger/schema_change.rs"]
mod schema_change;
mod sqlite;

use std::path::{Path, PathBuf};

const SQLITE_1: &str = include_str!("../../../schema/released/1/sqlite.sql");
const POSTGRES_1: &str = include_str!("../../../schema/released/1/postgres.sql");

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The file of this name in each fixture that has one.
fn fixtures(name: &str) -> Vec<PathBuf> {
    let folders = repository().join("tests/fixtures").read_dir().unwrap();
    let files = folders.map(|folder| folder.unwrap().path().join(name));
    files.filter(|file| file.exists()).collect()
}

fn fixture_1(name: &str) -> PathBuf {
    repository().join("tests/fixtures/v1-unfinished").join(name)
}

#[track_caller]
fn assert_every_released_format(mut formats: Vec<u64>) {
    let released = repository().join("contract/released").read_dir().unwrap();
    formats.sort();
    formats.dedup();
    assert_eq!(formats, Vec::from_iter(1..=released.count() as u64));
}

fn edited(schema: &str, edits: &[(&str, &str)]) -> String {
    edits.iter().fold(schema.into(), |schema, (from, to)| {
        assert!(schema.contains(from), "{from}");
        schema.replace(from, to)
    })
}

/// A later contract's changes to tables that hold rows: a word, a column, a check, an index, a rule.
fn with_hard_changes(schema: &str, word: (&str, &str), text: &str) -> String {
    let table_end = "\n  PRIMARY KEY (id),\n  UNIQUE (project, system_key)";
    let column = format!("\n  note {text},{table_end},\n  UNIQUE (note)");
    let (index, other_index) = ("process_run (project, started)", "process_run (started)");
    let edits = [
        word,
        (table_end, &column),
        ("OR output_count = 0", "OR output_count < 1"),
        (index, other_index),
        ("needs an owner of its kind", "needs an owner"),
    ];
    edited(schema, &edits)
}

#[test]
fn a_change_that_old_rows_cannot_follow_is_refused() {
    let unique = ",\n  UNIQUE (project, system_key)";
    for (schema, derive) in [
        (SQLITE_1, schema_change::sqlite as fn(&str, &str) -> _),
        (POSTGRES_1, schema_change::postgres),
    ] {
        assert_eq!(derive(schema, schema), Ok(String::new()));
        let end = format!("\n  PRIMARY KEY (id){unique}");
        let required = format!("\n  note text NOT NULL,{end}");
        for (from, to, cause) in [
            (
                "TABLE access_token",
                "TABLE token",
                "`access_token` is lost",
            ),
            ("\n  system_key ", "\n  key ", "keep its type and its place"),
            (&end, &required, "`source_system.note` must allow null"),
            (unique, "", "has lost UNIQUE"),
            ("register_entity", "register_other", "have no endpoints"),
        ] {
            let said = derive(schema, &edited(schema, &[(from, to)])).unwrap_err();
            assert!(said.contains(cause), "{said}");
        }
    }
}
