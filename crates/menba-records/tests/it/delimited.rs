use menba_records::{Dataset, MAX_RECORD_BYTES, Profile, decode_record};
use rand::prelude::*;

use crate::support::*;

const CITIES: [&str; 2] = ["1|İzmir", "2| NA"];

#[test]
fn marks_line_endings_and_empty_lines_change_nothing() {
    let plain = "id,name\n1,İzmir\n2, NA\n";
    let variants = [
        plain.trim_end().into(),
        format!("\u{feff}{plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        format!("\n{}", plain.replace('\n', "\n\r\n")),
    ];
    let expected = scanned(&keyed("a.csv", plain, &["id"]));
    for bytes in variants
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(&format!("\u{feff}{plain}"))])
    {
        let dataset = keyed("a.csv", bytes, &["id"]);
        assert_eq!(table(&dataset, &["id", "name"]), CITIES);
        assert_eq!(scanned(&dataset), expected);
        assert_lookups_agree(&dataset);
    }
}

#[test]
fn a_row_of_empty_fields_is_a_record() {
    assert_eq!(
        table(&open("a.csv", "a,b\n1,2\n,\n"), &["a", "b"]),
        ["1|2", "|"]
    );
}

#[test]
fn unnamed_columns_may_repeat() {
    assert_eq!(table(&open("a.csv", ",a,b,,\n0,1,2,,\n"), &["b"]), ["2"]);
}

#[test]
fn a_file_with_no_lines_has_no_records() {
    let dataset = keyed("a.csv", "", &["id"]);
    assert_eq!(dataset.count().unwrap(), 0);
    assert!(dataset.find(&strings(&["1"])).unwrap().is_empty());
}

#[test]
fn another_delimiter_is_named() {
    for text in [
        "id;name\n1;İzmir\n2; NA\n",
        "\"id\";\"name\"\n1;İzmir\n2; NA\n",
    ] {
        assert_refused(&open("a.csv", text), &["line 1", "delimiter: \";\""]);
        let mended = open_with("a.csv", text, |profile| profile.delimiter = Some(';'));
        assert_eq!(table(&mended, &["id", "name"]), CITIES);
    }
    assert_refused(&open("a.csv", "id\tname\n1\ta\n"), &["delimiter: \"\\t\""]);
    assert_refused(&open("a.tsv", "id,name\n1,a\n"), &["delimiter: \",\""]);
    assert_refused(
        &open("a.csv", "id;size, cm\n1;2\n"),
        &["line 2", "delimiter: \";\""],
    );
    assert_refused(
        &keyed("a.csv", "id;size, cm\n1;2,5\n", &["id"]),
        &["delimiter: \";\""],
    );
    let one_column = open_with("a.csv", "a;b\n1;2\n", |profile| {
        profile.delimiter = Some(',')
    });
    assert_eq!(table(&one_column, &["a;b"]), ["1;2"]);
    assert_refused(
        &open_with("a.csv", "a", |profile| profile.delimiter = Some('§')),
        &["ASCII"],
    );
}

#[test]
fn lines_above_the_header_are_named() {
    let body = "id,name\n1,İzmir\n2, NA\n";
    for (title, key) in [
        ("Cities\n\n", &[][..]),
        ("Cities\n\n", &["id"]),
        ("Cities,\n,\n", &["id"]),
    ] {
        let text = format!("{title}{body}");
        assert_refused(&keyed("a.csv", &text, key), &["skip: 2"]);
        assert_eq!(
            table(
                &open_with("a.csv", &text, |profile| profile.skip = Some(2)),
                &["id", "name"]
            ),
            CITIES
        );
    }
    assert_refused(&open("a.csv", "Cities,,\n,,\na,b,c\n1,2,3\n"), &["skip: 2"]);
    assert_refused(
        &open("a.csv", "sep=;\na;b\n"),
        &["delimiter: \";\"", "skip: 1"],
    );
    assert_refused(&open("a.csv", "sep=,\na,b\n"), &["skip: 1"]);
}

#[test]
fn another_encoding_is_named() {
    let turkish = b"id,name\n1,\xddzmir\n2, NA\n".to_vec();
    let unmarked = utf16("id,name\n1,İzmir\n2, NA\n");
    for (bytes, label, words) in [
        (turkish, "windows-1254", "line 2"),
        (unmarked, "utf-16le", "zero bytes"),
    ] {
        assert_refused(
            &open("a.csv", &bytes),
            &[words, &format!("encoding: {label}")],
        );
        let mended = open_with("a.csv", &bytes, |profile| {
            profile.encoding = Some(label.into())
        });
        assert_eq!(table(&mended, &["id", "name"]), CITIES);
        assert_lookups_agree(&mended);
    }
    assert_refused(
        &open_with("a.csv", "a", |profile| {
            profile.encoding = Some("ansi".into())
        }),
        &["WHATWG"],
    );
    assert_refused(&open("a.csv", b"PK\x03\x04\x14\x00\xff"), &["spreadsheet"]);
}

#[test]
fn malformed_rows_name_their_line() {
    let cases = [
        (
            "a,b\n\"1\r\n1\",2\n\n3\n",
            ["line 5", "1 field, and the header has 2"],
        ),
        ("a,b\r1,2\r1,2,3\r", ["line 3", "quote a value"]),
        ("a,b\n1,\"open\n2,x\n", ["line 2", "not closed"]),
        (
            "a,b\n1,\"open\n2,\"x\"\n",
            ["line 2", "the next one is on line 3"],
        ),
        (
            "a,b\n1,\"x\"ş\n",
            ["line 2", "\"ş\" follows a closing quote"],
        ),
        ("a,b,a\n", ["line 1", "repeats the name \"a\""]),
    ];
    for (text, words) in cases {
        assert_refused(&open("a.csv", text), &words);
    }
    assert_refused(
        &open_with("a.csv", "1,2", |profile| {
            profile.columns = Some(strings(&["a", "a"]))
        }),
        &["`columns` repeats"],
    );
}

#[test]
fn an_unknown_field_names_the_nearest_column() {
    let text = "Code,name\n1,a\n";
    assert_eq!(table(&open("a.csv", text), &["code"]), ["1"]);
    assert_says(
        try_table(&open("a.csv", text), &["nmae"]).unwrap_err(),
        &["a.csv", "nearest is \"name\""],
    );
}

#[test]
fn tsv_has_no_quoting() {
    let dataset = open_with("a.tsv", "\"a\t\"\"\n", |profile| {
        profile.columns = Some(strings(&["x", "y"]))
    });
    assert_eq!(table(&dataset, &["x", "y"]), ["\"a|\"\""]);
}

#[test]
fn a_record_past_the_limit_is_refused() {
    let long = "x".repeat(MAX_RECORD_BYTES + (1 << 18));
    assert_refused(
        &open("a.csv", format!("a\n\"{long}")),
        &["line 2", "not closed", "64 MiB"],
    );
    assert_refused(
        &open("a.txt", &long[..=MAX_RECORD_BYTES]),
        &["line 1", "64 MiB"],
    );
}

#[test]
fn shards_must_share_a_header() {
    let shards = |last| {
        vec![
            shard("p/1.csv", "a,b\n1,2\n"),
            shard("p/2.csv", ""),
            shard("p/3.csv", last),
        ]
    };
    let dataset = |last| Dataset::new("p/*.csv", Profile::for_path("p/*.csv"), shards(last));
    dataset("a,b\r\n3,4").check_headers().unwrap();
    dataset("a,B\n3,4").check_headers().unwrap();
    assert_eq!(dataset("a,b\r\n3,4").shard_rows(2).unwrap(), 2..3);
    assert_says(
        dataset("a,c\n3,4\n").check_headers().unwrap_err(),
        &["p/3.csv", "p/1.csv", "column 2 is \"c\""],
    );
}

#[test]
fn a_truncated_compressed_shard_is_named() {
    let text: String = (0..500).map(|row| format!("{row}\n")).collect();
    for (name, bytes) in [
        ("a.csv.gz", gzip(text.as_bytes())),
        ("a.csv.zst", zstd::encode_all(text.as_bytes(), 1).unwrap()),
    ] {
        assert_eq!(open(name, bytes.repeat(2)).count().unwrap(), 999);
        for kept in [5, bytes.len() / 2, bytes.len() - 1] {
            assert_refused(&open(name, &bytes[..kept]), &["truncated"]);
        }
        assert_refused(&open(name, &text), &["not compressed"]);
    }
}

#[test]
fn decoding_takes_exactly_one_record() {
    let (profile, columns) = (Profile::for_path("a.csv"), strings(&["a", "b"]));
    for bytes in [&b""[..], b"1", b"1,2\n3,4", b"1,\"2", b"1,\xff"] {
        assert!(decode_record(&profile, Some(&columns), bytes).is_err());
    }
    assert_says(
        decode_record(&profile, None, b"1,2").unwrap_err(),
        &["columns"],
    );
}

#[test]
fn splitting_agrees_with_the_csv_crate() {
    let mut random = StdRng::seed_from_u64(1);
    let mut accepted = 0;
    for _ in 0..4000 {
        let pieces = ["a", "ş", ",", ",", "\"", "\"\"", "\n", "\r", "\r\n", " "];
        let text: String = (0..random.random_range(0..12))
            .map(|_| *pieces.choose(&mut random).unwrap())
            .collect();
        let dataset = open_with("a.csv", &text, |profile| {
            profile.columns = Some(strings(&["x", "y"]))
        });
        let reference = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows: Vec<_> = reference.into_records().map(Result::unwrap).collect();
        // A row of only `""` reads as blank here, and is one field too few for menba.
        let is_ragged = rows.iter().any(|row| {
            row.len() != 2 && (text.contains('"') || row.len() > 1 || !row[0].trim().is_empty())
        });
        rows.retain(|row| row.len() > 1 || !row[0].trim().is_empty());
        match try_table(&dataset, &["x", "y"]) {
            Ok(ours) => {
                accepted += ours.len();
                assert_eq!(
                    ours,
                    rows.iter()
                        .map(|row| row.iter().collect::<Vec<_>>().join("|"))
                        .collect::<Vec<_>>(),
                    "{text:?}"
                );
            }
            Err(error) => assert!(error.message().contains("quote") || is_ragged, "{text:?}"),
        }
    }
    assert!(accepted > 300);
}

#[test]
fn rows_of_any_length_come_back_as_the_csv_crate_wrote_them() {
    let mut random = StdRng::seed_from_u64(2);
    let pieces = [
        "a",
        "ş",
        "plain words",
        "a longer run of plain words",
        ",",
        "\"",
        "\n",
    ];
    for terminator in [csv::Terminator::CRLF, csv::Terminator::Any(b'\n')] {
        let mut cell = || -> String {
            let choice = &pieces[..*[4, 4, 4, 7].choose(&mut random).unwrap()];
            (0..random.random_range(0..4))
                .map(|_| *choice.choose(&mut random).unwrap())
                .collect()
        };
        let rows: Vec<_> = (0..5000).map(|_| [cell(), cell(), cell()]).collect();
        let mut writer = csv::WriterBuilder::new()
            .terminator(terminator)
            .from_writer(Vec::new());
        writer.write_record(["x", "y", "z"]).unwrap();
        rows.iter()
            .for_each(|row| writer.write_record(row).unwrap());
        let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let expected: Vec<_> = rows.iter().map(|row| row.join("|")).collect();
        assert!(table(&open("a.csv", &text), &["x", "y", "z"]) == expected);
    }
}
