use menba_testing::{shared, shared_test};
use serde_json::Value;

use crate::support::*;

#[test]
fn values_are_their_text_as_written() {
    let record = r#"{"n": 1.50, "big": 1e999, "s": "\u0130\n", "t": true, "z": null, "o": {"a/b": [1, "\u0041"]}}"#;
    let fields = [
        "n",
        "big",
        "s",
        "t",
        "z",
        "absent",
        "o",
        "/o/a~1b/1",
        "/o/a~1b/01",
    ];
    let expected = "1.50|1e999|İ\n|true|∅|∅|{\"a/b\":[1,\"A\"]}|A|∅";
    assert_eq!(table(&open("a.jsonl", record), &fields), [expected]);
}

#[test]
fn arrays_give_their_elements() {
    let dataset = open(
        "a.jsonl",
        "{\"a\":[1,null,\"x\"]}\n \n{\"a\":\"y\"}\r\n{\"a\":[]}\n{}",
    );
    assert_eq!(
        elements(&dataset, "a"),
        [strings(&["1", "x"]), strings(&["y"]), vec![], vec![]]
    );
}

#[test]
fn every_decoded_value_is_visited() {
    let dataset = open("a.jsonl", r#"{"a":{"\u0062":["\u0063\ud800",null,4]}}"#);
    assert_eq!(
        leaves(&dataset),
        ["a=a", "a=b", "a=c\u{fffd}\u{fffd}\u{fffd}", "a=4"]
    );
    assert_says(
        try_table(&dataset, &["/a/b/0"]).unwrap_err(),
        &["line 1", "surrogate"],
    );
}

#[test]
fn malformed_lines_are_named() {
    let cases = [
        (
            "{}\n{\"a\":1,\"\\u0061\":2}",
            ["line 2", "repeats the key \"a\""],
        ),
        (
            "{\"a\":[{\"b\":1,\"b\":1}]}",
            ["line 1", "repeats the key \"b\""],
        ),
        ("{}\n\n{\"a\":NaN}", ["line 3", "NaN"]),
        ("{}\n{\"a\":", ["line 2", "cut short"]),
        ("{} {}", ["line 1", "trailing"]),
        ("[\n{}\n]", ["line 1", "format: json`"]),
        ("hello", ["line 1", "malformed"]),
    ];
    for (text, words) in cases {
        assert_refused(&open("a.jsonl", text), &words);
    }
}

#[test]
fn nesting_stops_at_the_limit() {
    let nest = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(open("a.jsonl", nest(128)).count().unwrap(), 1);
    assert_refused(&open("a.jsonl", nest(129)), &["128"]);
    let brackets_as_text = format!("[[[[[\"\\\"{}\"]]]]]", "[".repeat(200));
    assert_eq!(open("a.jsonl", brackets_as_text).count().unwrap(), 1);
    assert_refused(
        &open("a.json#/b", format!("{{\"a\":{},\"b\":[]}}", nest(100_000))),
        &["128"],
    );
}

#[test]
fn a_field_in_no_record_is_a_slip_only_in_a_key_or_in_other_letters() {
    let text = "{\"Id\":1,\"name\":2}\n{\"Id\":2,\"late\":3}\n";
    assert_refused(
        &keyed("a.jsonl", text, &["nmae"]),
        &["the key", "nearest is \"name\""],
    );
    assert_says(
        try_table(&open("a.jsonl", text), &["id"]).unwrap_err(),
        &["a.jsonl", "letter case"],
    );
    assert_eq!(
        table(&open("a.jsonl", text), &["late", "deleted"]),
        ["∅|∅", "3|∅"]
    );
}

#[test]
fn a_document_gives_its_array_or_itself() {
    let text =
        r#"{"meta": {"items": [0]}, "pages": [[], {"items": [ {"id": 1}, 2 ,"x"]}], "end": null}"#;
    let items = keyed("a.json#/pages/1/items", text, &["id"]);
    assert_eq!(texts(&items), ["{\"id\": 1}", "2", "\"x\""]);
    assert_lookups_agree(&items);
    assert_eq!(texts(&open("a.json", format!("\u{feff} {text}\n"))), [text]);
    assert_lookups_agree(&open("a.json", text));
    assert_eq!(open("a.json", "[ ]").count().unwrap(), 0);
    assert_refused(&keyed("a.json", text, &["id"]), &["a.json#/items"]);
    assert_refused(&open("a.json#/page", text), &["\"page\"", "\"pages\""]);
    assert_refused(&open("a.json#/meta", text), &["no array"]);
}

#[test]
fn malformed_documents_are_named() {
    let cases = [
        ("a.json", "", ["line 1", "empty"]),
        ("a.json", "[1,\n2", ["line 2", "truncated"]),
        ("a.json", "[1,\n]", ["line 2", "malformed"]),
        ("a.json", "[1\n 2]", ["line 2", "`,` or `]`"]),
        ("a.json", "[\n{\"a\":\n  tru}]", ["line 3", "malformed"]),
        ("a.json", "{}\n{}\n", ["line 2", "format: jsonl"]),
        (
            "a.json#/a",
            "{\"a\":[],\n\"a\":[]}",
            ["line 2", "repeats the key"],
        ),
        ("a.json#/a", "{\"a\":[],\nb:1}", ["line 2", "double quotes"]),
        ("a.json#/a", "{\"a\" []}", ["line 1", "`:`"]),
    ];
    for (name, text, words) in cases {
        assert_refused(&open(name, text), &words);
    }
}

#[test]
fn a_value_may_straddle_two_reads() {
    let values = ["-1.5e+10", "true", "\"ş\\u0041\"", "{\"a\":[1]}"];
    let body = values.join(",");
    for cut in 0..body.len() {
        let text = format!("[{}{body}]", " ".repeat((128 << 10) - cut));
        assert_eq!(texts(&open("a.json", text)), values);
    }
}

#[shared_test]
fn pointers_follow_rfc_6901() {
    let folder = shared!("data/standards/rfc6901");
    let read =
        |name| serde_json::from_slice::<Value>(&std::fs::read(folder.join(name)).unwrap()).unwrap();
    let vectors = read("evaluation/jsonpointer.json");
    let dataset = open("a.jsonl", vectors["document"].to_string());
    let pointers = vectors["pointers"].as_object().unwrap().iter();
    let pointers: Vec<_> = pointers
        .filter(|(pointer, _)| !pointer.starts_with('#'))
        .collect();
    assert_eq!(pointers.len(), 12);
    for (pointer, value) in pointers {
        assert_eq!(
            table(&dataset, &[pointer]),
            [value.as_str().map_or(value.to_string(), str::to_owned)]
        );
    }
    for case in read("syntax/json-pointer.json")[0]["tests"]
        .as_array()
        .unwrap()
    {
        let Some(pointer) = case["data"].as_str() else {
            continue;
        };
        let result = open_with("a.json", "[]", |profile| {
            profile.within = Some(pointer.into())
        })
        .count();
        let refused = result.is_err_and(|error| error.message().contains("is not a JSON pointer"));
        assert_eq!(!refused, case["valid"], "{pointer}");
    }
}
