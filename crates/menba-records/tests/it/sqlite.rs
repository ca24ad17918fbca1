use menba_records::{Dataset, FileBytes, Profile, Shard};
use rusqlite::Connection;

use crate::support::*;

fn database(sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    Connection::open(file.path())
        .unwrap()
        .execute_batch(sql)
        .unwrap();
    std::fs::read(file.path()).unwrap()
}

#[test]
fn each_type_has_its_text() {
    let bytes = database(
        "CREATE TABLE t (v); INSERT INTO t VALUES (NULL), (-7), (7.0), (0.1), (-0.0001), (0.00001), (1e15), (1e16),
         (-1234.5), (0.0), (9e999), ('\"ş\"'), (x'ff6869')",
    );
    let dataset = open("a.db", bytes);
    let expected =
        "∅ -7 7.0 0.1 -0.0001 1e-05 1000000000000000.0 1e+16 -1234.5 0.0 Infinity \"ş\" ff6869";
    assert_eq!(table(&dataset, &["v"]).join(" "), expected);
    assert_eq!(
        texts(&dataset)[..3],
        ["{\"v\":null}", "{\"v\":-7}", "{\"v\":7.0}"]
    );
    assert!(leaves(&dataset).contains(&"v=\u{fffd}hi".into()));
    assert_lookups_agree(&dataset);
}

#[test]
fn rows_are_in_primary_key_order() {
    for (options, nulls) in [("", ", (NULL, 9), (NULL, 9)"), ("WITHOUT ROWID", "")] {
        let sql = format!(
            "CREATE TABLE \"a \"\"b\" (x, rowid, PRIMARY KEY (rowid, x)) {options}; INSERT INTO \"a \"\"b\" VALUES ('a', 2), ('c', 1), ('b', 1){nulls}"
        );
        let dataset = keyed("a.db.gz#a \"b", gzip(&database(&sql)), &["x"]);
        let mut rows = table(&dataset, &["x"]);
        assert_eq!(rows[..3], ["b", "c", "a"]);
        assert_lookups_agree(&dataset);
        let last = dataset.count().unwrap();
        assert_eq!(
            table(&open("a.db.gz", without(&dataset, &[1, last])), &["x"]),
            rows.drain(1..last as usize - 1).collect::<Vec<_>>()
        );
    }
}

#[test]
fn a_file_is_read_in_place_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a?b#%41.db");
    std::fs::write(
        &path,
        database("PRAGMA journal_mode = WAL; CREATE TABLE t (v); INSERT INTO t VALUES (1)"),
    )
    .unwrap();
    let shard = Shard {
        path: "a.db".into(),
        bytes: FileBytes::open(&path).unwrap(),
        index: None,
    };
    let dataset = Dataset::new("a.db", Profile::for_path("a.db"), vec![shard]);
    assert_eq!(table(&dataset, &["v"]), ["1"]);
    assert_eq!(dataset.count().unwrap(), 1);
    assert!(table(&open("a.db", without(&dataset, &[1])), &["v"]).is_empty());
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn bad_databases_and_names_are_refused() {
    let bytes = database(
        "CREATE TABLE a (Id); CREATE TABLE b (v); CREATE VIEW c AS SELECT 1; INSERT INTO b VALUES (CAST(x'ff' AS TEXT))",
    );
    assert_refused(&open("a.db", &bytes), &["2 tables", "`#a`"]);
    assert_refused(&open("a.db#c", &bytes), &["no table \"c\"", "views"]);
    assert_refused(&keyed("a.db#a", &bytes, &["idx"]), &["no field"]);
    assert_refused(&open("a.db#b", &bytes), &["row 1, column \"v\"", "UTF-8"]);
    assert_refused(
        &open("a.db#b", &bytes[..bytes.len() - 4096]),
        &["malformed"],
    );
    assert_refused(&open("a.db", "id,name\n".repeat(99)), &["not a database"]);
    assert_refused(&open("a.db", ""), &["no tables"]);
    assert_refused(
        &open("a.db", database("CREATE TABLE t (rowid, _rowid_, oid)")),
        &["hide its rowid"],
    );
}

#[test]
fn a_copy_holds_no_trace_of_a_dropped_row() {
    let bytes = database(
        "PRAGMA secure_delete = OFF;
         CREATE TABLE people (id INTEGER PRIMARY KEY, name); CREATE INDEX by_name ON people (name);
         CREATE TABLE notes (person REFERENCES people ON DELETE CASCADE, note);
         CREATE TRIGGER keep AFTER DELETE ON people BEGIN INSERT INTO notes VALUES (NULL, old.name); END;
         INSERT INTO people VALUES (1, 'kept'), (2, 'withdrawn'), (3, 'also kept');
         INSERT INTO notes VALUES (2, 'n'); ANALYZE",
    );
    let copy = without(&open("a.db#people", bytes), &[2]);
    assert!(!String::from_utf8_lossy(&copy).contains("withdrawn"));
    assert_eq!(table(&open("a.db#people", &copy), &["id"]), ["1", "3"]);
    assert_eq!(table(&open("a.db#notes", &copy), &["note"]), ["n"]);
}

#[test]
fn a_copy_keeps_rowids_and_its_full_text_index_forgets_the_dropped_row() {
    for module in ["fts5", "fts4"] {
        let sql = format!(
            "CREATE TABLE docs (body); INSERT INTO docs VALUES ('aardvark'), ('zebra'), ('mongoose');
             CREATE VIRTUAL TABLE search USING {module}(body, content=\"Docs\");
             INSERT INTO search (search) VALUES ('rebuild')"
        );
        let copy = without(&open("a.db#docs", database(&sql)), &[1]);
        assert!(!copy.windows(8).any(|bytes| bytes == b"aardvark"));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, copy).unwrap();
        let found = Connection::open(file.path()).unwrap().query_row(
            "SELECT rowid || body FROM search WHERE search MATCH 'mongoose'",
            [],
            |row| row.get::<_, String>(0),
        );
        assert_eq!(found.unwrap(), "3mongoose");
    }
}
