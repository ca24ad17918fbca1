//! The files are pyarrow's, from `../parquet/generate.py`.

use menba_model::ErrorKind;
use menba_records::Row;

use crate::support::*;

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!(
        "{}/tests/parquet/{name}.parquet",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

#[test]
fn each_type_has_its_text() {
    let dataset = open("a.parquet", file("types"));
    let expected = [
        ("bool", "true"),
        ("int8", "-7"),
        ("uint32", "4294967295"),
        ("uint64", "18446744073709551615"),
        ("float", "0.1"),
        ("double", "7.0"),
        ("half", "1.5"),
        ("nan", "NaN"),
        ("decimal", "-0.050"),
        ("wide", &format!("1{}", "0".repeat(45))),
        ("string", "İ \"x\"\n"),
        ("binary", "ff68696464656e"),
        ("uuid", "00000000-0000-0000-0000-000000000001"),
        ("date", "9999-12-31"),
        ("time", "13:04:05.25"),
        ("local", "2024-02-29T13:04:05.25"),
        ("utc", "2024-02-29T13:04:05.25Z"),
    ];
    for (field, text) in expected {
        assert_eq!(table(&dataset, &[field]), [text, "∅"]);
    }
    let fields = scanned(&dataset).remove(0).content.unwrap().fields;
    assert_eq!(
        fields,
        expected.map(|(field, text)| (field.to_owned(), Some(text.to_owned())))
    );
    assert!(
        leaves(&dataset)
            .iter()
            .any(|leaf| leaf.starts_with("binary=") && leaf.ends_with("hidden"))
    );
    assert_eq!(
        table(&open("a.parquet", file("int96")), &["local"]),
        ["2024-02-29T13:04:05.25", "∅"]
    );
    assert_eq!(
        texts(&open("a.parquet", without(&dataset, &[2]))),
        texts(&dataset)[..1]
    );
}

#[test]
fn nested_values_are_json() {
    let dataset = keyed("a.parquet", file("nested"), &["/meta/name"]);
    let rows = [
        r#"{"id":"a","tags":["x",null,"y"],"meta":{"name":"n1","langs":["tr"]},"grid":[[1,2],[],null,[3]],"people":[{"name":"p","langs":["en","de"]},null],"counts":{"1":10,"2":null}}"#,
        r#"{"id":"b","tags":[],"meta":null,"grid":null,"people":[],"counts":{}}"#,
        r#"{"id":"c","tags":null,"meta":{"name":null,"langs":null},"grid":[[]],"people":null,"counts":null}"#,
        r#"{"id":"d","tags":["z"],"meta":{"name":null,"langs":[]},"grid":[],"people":[{"name":null,"langs":null}],"counts":{"3":30}}"#,
    ];
    assert_eq!(texts(&dataset), rows);
    let (same, fields) = (
        open("a.jsonl", rows.join("\n")),
        [
            "/meta/name",
            "/meta/langs",
            "/people/0/langs/1",
            "/counts/3",
            "tags",
            "meta",
        ],
    );
    assert_eq!(table(&dataset, &fields), table(&same, &fields));
    assert_eq!(elements(&dataset, "tags"), elements(&same, "tags"));
    assert_lookups_agree(&dataset);
    assert_eq!(
        texts(&open("a.parquet", without(&dataset, &[2]))),
        [rows[0], rows[2], rows[3]]
    );
    assert_says(
        try_table(&dataset, &["/meta/Name"]).unwrap_err(),
        &["a.parquet", "letter case"],
    );
    assert_says(
        try_table(&dataset, &["/id/0"]).unwrap_err(),
        &["not nested"],
    );
}

fn numbered(row: Row) -> String {
    let list = vec![row.to_string(); row as usize % 3].join(",");
    format!("{{\"id\":\"key-{row:04}\",\"list\":[{list}]}}")
}

#[test]
fn rows_are_found_across_codecs_pages_and_row_groups() {
    for (name, count) in [("plain", 30), ("codecs", 5), ("pages", 2500)] {
        let dataset = keyed("a.parquet", file(name), &["id"]);
        assert_eq!(
            texts(&dataset),
            (1..=count).map(numbered).collect::<Vec<_>>()
        );
        assert_lookups_agree(&dataset);
        let (dropped, kept): (Vec<_>, Vec<_>) =
            (1..=count).partition(|row| row % 7 == 1 || (11..=20).contains(row));
        assert_eq!(
            texts(&open("a.parquet", without(&dataset, &dropped))),
            kept.into_iter().map(numbered).collect::<Vec<_>>()
        );
    }
    let rows = [2, 3, 900, 2290, 2301, 2500];
    let sparse = open("a.parquet.gz", gzip(&file("pages")))
        .records(&rows)
        .unwrap();
    assert!(
        sparse
            .into_iter()
            .map(|record| record.content.unwrap().bytes)
            .eq(rows.map(|row| numbered(row).into_bytes()))
    );
}

#[test]
fn a_copy_holds_no_trace_of_a_dropped_row() {
    let holds = |bytes: &[u8], text| String::from_utf8_lossy(bytes).contains(text);
    let dataset = open("a.parquet", file("plain"));
    let copy = without(&dataset, &[1, 30]);
    assert!(!holds(&copy, "key-0001") && !holds(&copy, "key-0030"));
    assert!(holds(&copy, "key-0002") && holds(&copy, "ARROW:schema"));
    let emptied = open(
        "a.parquet",
        without(&dataset, &(1..=30).collect::<Vec<_>>()),
    );
    assert_eq!(
        (emptied.count().unwrap(), emptied.columns().unwrap()),
        (0, dataset.columns().unwrap())
    );
}

#[test]
fn only_the_needed_columns_are_decoded() {
    let mut bytes = file("plain");
    // The first page of `id` follows the four magic bytes.
    bytes[4..12].fill(0xff);
    let dataset = open("a.parquet", bytes);
    assert_eq!(table(&dataset, &["list"]).len(), 30);
    assert_says(
        try_table(&dataset, &["id"]).unwrap_err(),
        &["a.parquet: row 1", "corrupt"],
    );
}

#[test]
fn a_corrupt_file_is_named() {
    let bytes = file("nested");
    for kept in [0, 3, bytes.len() / 2, bytes.len() - 1] {
        assert_refused(
            &open("a.parquet", &bytes[..kept]),
            &["the footer", "truncated"],
        );
    }
    let mut refused = 0;
    for at in (0..bytes.len()).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << (at % 8);
        if let Err(error) = try_scanned(&open("a.parquet", damaged)) {
            assert_eq!(error.kind(), ErrorKind::Input, "{error}");
            refused += 1;
        }
    }
    assert!(refused > 100);
}

#[test]
fn answers_stay_the_same_once_a_busy_file_is_laid_out() {
    let dataset = keyed("a.parquet", file("nested"), &["id"]);
    for record in scanned(&dataset).iter().cycle().take(150) {
        assert_eq!(dataset.find(&record.key).unwrap(), [record.row]);
        assert_eq!(dataset.records(&[record.row]).unwrap()[0], *record);
    }
}
