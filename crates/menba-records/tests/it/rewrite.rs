use menba_model::Result;
use menba_records::{Dataset, Edits, Row};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::support::*;

fn fields(object: Value) -> Vec<(String, Box<RawValue>)> {
    let members = object.as_object().unwrap().iter();
    members
        .map(|(name, value)| (name.clone(), to_raw_value(value).unwrap()))
        .collect()
}

fn rewritten(
    dataset: &Dataset,
    drop: &[Row],
    set: &[(Row, Value)],
    append: &[Value],
) -> Result<Vec<u8>> {
    let mut edits = Edits::default();
    edits.drop.extend(drop.iter().copied());
    edits.set.extend(
        set.iter()
            .map(|(row, object)| (*row, fields(object.clone()))),
    );
    edits.append.extend(append.iter().cloned().map(fields));
    let to = tempfile::NamedTempFile::new().unwrap();
    dataset.rewrite(0, &edits, to.path(), None)?;
    Ok(std::fs::read(to.path()).unwrap())
}

#[test]
fn a_copy_keeps_every_other_byte() {
    let cases = [
        (
            "a.csv",
            "\u{feff}a\r\n\"1\n\"\r\n\r\n\"2\"\n3",
            &[1, 3][..],
            "\u{feff}a\r\n\r\n\"2\"\n",
        ),
        (
            "a.json",
            "[\n  1,\n  2,\n  3\n]\n",
            &[1],
            "[\n  2,\n  3\n]\n",
        ),
        ("a.json", "[\n  1,\n  2,\n  3\n]\n", &[2, 3], "[\n  1\n]\n"),
        (
            "a.json#/a",
            "{\"a\": [1, 2], \"b\": 1}",
            &[1, 2],
            "{\"a\": [], \"b\": 1}",
        ),
        ("a.json", " {\"a\": 1}\n", &[1], " []\n"),
    ];
    for (name, text, rows, expected) in cases {
        assert_eq!(
            String::from_utf8(without(&open(name, text), rows)).unwrap(),
            expected
        );
    }
    let packed = gzip(b"a\n1\n");
    assert_eq!(without(&open("a.csv.gz", &packed), &[2]), packed);
}

#[test]
fn csv_edits_keep_the_delimiter_the_line_ending_and_the_encoding() {
    let before = "\u{feff}id;name;note\r\n\"1\";\"a\";x\r\n2;b;\"y\"\r\n3;c;z\r\n4;d;";
    let after = "\u{feff}id;name;note\r\n\"1\";\"İ\";x\r\n2;\"p;\"\"q\";\"y\"\r\n4;d;\r\n5;;\r\n";
    let set = [(1, json!({"name": "İ"})), (2, json!({"name": "p;\"q"}))];
    for encode in [|text: &str| text.as_bytes().to_vec(), utf16] {
        let dataset = open_with("a.csv", encode(before), |profile| {
            profile.delimiter = Some(';')
        });
        assert_eq!(
            rewritten(&dataset, &[3], &set, &[json!({"id": 5})]).unwrap(),
            encode(after)
        );
    }
}

#[test]
fn an_edit_that_the_file_cannot_hold_is_refused() {
    let set = |dataset: &Dataset, object| rewritten(dataset, &[], &[(1, object)], &[]);
    let turkish = open_with("a.csv", b"a\n\xfe\n", |profile| {
        profile.encoding = Some("windows-1254".into())
    });
    assert_eq!(set(&turkish, json!({"a": "İ"})).unwrap(), b"a\n\xdd\n");
    assert_eq!(set(&turkish, json!({"a": null})).unwrap(), b"a\n\"\"\n");
    assert_says(
        set(&turkish, json!({"a": "語"})).unwrap_err(),
        &["line 2", "windows-1254"],
    );
    assert_says(set(&turkish, json!({"b": ""})).unwrap_err(), &["no field"]);
    assert_says(
        set(&open("a.tsv", "a\n1"), json!({"a": "x\ty"})).unwrap_err(),
        &["no quoting"],
    );
    assert_says(
        set(&open("a.jsonl", "{\"a\":1}"), json!({"/a/b": 1})).unwrap_err(),
        &["not an object"],
    );
    assert_says(
        set(&open("a.txt", "a"), json!({"line": ""})).unwrap_err(),
        &["cannot be edited"],
    );
    assert_says(
        rewritten(&open("a.csv", ""), &[], &[], &[json!({})]).unwrap_err(),
        &["no header"],
    );
    // Shift_JIS has this character at 0x81E0 too.
    let twice = open_with("a.csv", b"a\n1\n\x87\x90\n", |profile| {
        profile.encoding = Some("shift_jis".into())
    });
    assert_says(
        set(&twice, json!({"a": "2"})).unwrap_err(),
        &["would change bytes"],
    );
}

#[test]
fn jsonl_edits_touch_only_their_member() {
    let dataset = open(
        "a.jsonl",
        "{\"n\": 1.50, \"m\": {\"a\": \"\\u0041\", \"b\": [1, 2]}}\n{ }\n",
    );
    let set = [
        (1, json!({"/m/b/1": "ş", "new": null})),
        (2, json!({"/p/q": 1})),
    ];
    let after = "{\"n\": 1.50, \"m\": {\"a\": \"\\u0041\", \"b\": [1, \"ş\"]},\"new\":null}\n{ \"p\":{\"q\":1}}\n{\"a\":1,\"b\":\"x\"}\n";
    assert_eq!(
        String::from_utf8(rewritten(&dataset, &[], &set, &[json!({"a": 1, "b": "x"})]).unwrap())
            .unwrap(),
        after
    );
}

#[test]
fn a_dropped_token_takes_its_sentence_s_text_with_it() {
    let token = |id: u32, form: &str| format!("{id}\t{form}{}\r\n", "\t_".repeat(8));
    let (hello, name) = (token(1, "Hello"), token(2, "Ayşe"));
    let head = "# newdoc id = d\r\n# newpar\r\n# sent_id = 1\r\n";
    let untouched = format!("\r\n# sent_id = 2\r\n# text = Hello\r\n{hello}\r\n");
    let text = format!(
        "{head}# text = Hello Ayşe\r\n# about Ayşe\r\n{hello}{name}{untouched}# text_en = Ayşe\r\n{}",
        name.trim_end()
    );
    let dataset = open_with("a.conllu", text, |profile| {
        profile.records = Some(menba_records::Unit::Token)
    });
    assert_eq!(
        String::from_utf8(without(&dataset, &[2, 4])).unwrap(),
        format!("{head}{hello}{untouched}")
    );
}
