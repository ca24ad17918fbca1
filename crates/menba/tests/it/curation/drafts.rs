//! Proposal files, edited copies and candidates.

use serde_json::{Value, json};

use super::step::of_source;
use super::{RENAME, id_of, refused};
use crate::queries::pluck;
use crate::support::{Outcome, Workspace};

fn changes(workspace: &Workspace, proposed: Outcome) -> Value {
    let shown = workspace
        .curate(&["show", &id_of(proposed)])
        .expect(0)
        .json();
    pluck(&shown["changes"], &["kind", "key", "after"])
}

#[test]
fn a_bad_action_is_refused_by_name_and_records_nothing() {
    let workspace = of_source("a.tsv", "id\tname\n1\ta\n2\tb\n2\tc\n3\td\n", "key: id");
    let cases = [
        (
            "set: { file: a.tsv, key: 9, field: name, value: x }",
            "not_found",
            "line 4: `a.tsv`, key \"9\"",
        ),
        (
            "set: { file: a.tsv, key: 2, field: name, value: x }",
            "ambiguous_target",
            "several records have the key \"2\"",
        ),
        (
            "set: { file: a.tsv, key: 3, field: name, value: y }",
            "ambiguous_target",
            "an earlier action",
        ),
        (
            "set: { file: b.tsv, key: 1, field: name, value: x }",
            "not_found",
            "no file `b.tsv`",
        ),
        (
            "set: { file: a.tsv, key: [1, 2], field: name, value: x }",
            "bad_key",
            "the key of `a.tsv` is `id`",
        ),
        (
            "set: { file: a.tsv, key: 1, field: id, value: x }",
            "impossible_action",
            "part of the key",
        ),
        (
            "set: { file: a.tsv, key: 1, field: name, value: \"x\\ty\" }",
            "impossible_action",
            "no quoting",
        ),
        (
            "set: { file: a.tsv, key: 1, feild: name, value: x }",
            "invalid_proposal",
            "fix.yaml, line 4: `set` has no key `feild`",
        ),
        (
            "set: { file: a.tsv, key: 1, row: 1, field: name, value: x }",
            "invalid_proposal",
            "exactly one of",
        ),
        (
            "delete: { file: a.tsv, key: 1 }",
            "invalid_proposal",
            "no key `delete`",
        ),
        (
            "add: { file: a.tsv, values: { id: 1 } }",
            "impossible_action",
            "has this key already",
        ),
        (
            "add: { file: a.tsv, key: 7, values: { id: 8 } }",
            "bad_key",
            "two different keys",
        ),
        (
            "restore: { file: a.tsv, key: 1 }",
            "impossible_action",
            "neither retired nor merged",
        ),
        (
            "merge: { file: a.tsv, key: 1, into: 1 }",
            "impossible_action",
            "into itself",
        ),
        (
            "merge: { file: a.tsv, key: 1, into: 9 }",
            "not_found",
            "of `into`",
        ),
        (
            "retire: { file: a.tsv, where: { name: z } }",
            "not_found",
            "picks no record",
        ),
        (
            "retire: { file: a.tsv, key: 1, evidence: { file: a.tsv, key: 2 } }",
            "ambiguous_target",
            "`row`: 2, 3",
        ),
        (
            "retire: { file: a.tsv, key: 1, evidence: { file: a.tsv, key: 9 } }",
            "not_found",
            "the evidence",
        ),
    ];
    for (action, code, cause) in cases {
        let actions = format!("set: {{ file: a.tsv, key: 3, field: name, value: x }}\n{action}");
        refused(workspace.try_propose(&actions), 2, code).says(cause);
    }
    workspace
        .try_propose("set: { file: a.tsv, key: 1, field: Name, value: x }")
        .expect(2)
        .says("Name");
    refused(
        workspace.try_propose("set: { file: a.tsv, key: 1, field: name, value: a }"),
        2,
        "empty_proposal",
    );
    workspace.write("fix.yaml", " ".repeat((16 << 20) + 1));
    refused(
        workspace.curate(&["propose", "fix.yaml"]),
        2,
        "invalid_proposal",
    )
    .says("16 MiB");
    let action = "{ retire: { file: a.tsv, key: 1 } }";
    workspace.write(
        "fix.yaml",
        format!("reason: {}\nactions: [{action}]", "x".repeat(9000)),
    );
    refused(workspace.curate(&["propose", "fix.yaml"]), 2, "too_large");
    assert!(workspace.event_kinds().is_empty());

    for (name, keys, cause) in [
        ("a.txt", "key: line", "read as `lines`"),
        ("a.csv", "skip: 0", "no key"),
    ] {
        let workspace = of_source(name, "x\ny\n", keys);
        refused(
            workspace.try_propose(&format!("retire: {{ file: {name}, row: 1 }}")),
            2,
            "not_curable",
        )
        .says(cause);
    }
}

#[test]
fn evidence_for_every_action_has_a_limit() {
    let rows: String = (1..=2300).map(|id| format!("{id},a\n")).collect();
    let workspace = of_source("a.csv", format!("id,name\n{rows}"), "key: id");
    let cited: String = (1..=2300)
        .map(|row| format!("{{ file: a.csv, row: {row} }},"))
        .collect();
    let actions = format!("retire: {{ file: a.csv, where: {{ name: a }} }}\n\nevidence: [{cited}]");
    refused(workspace.try_propose(&actions), 2, "too_large").says("5290000 links");
}

#[test]
fn a_bulk_selection_is_frozen_before_review() {
    let workspace = Workspace::curable();
    workspace.carry(
        &workspace.propose("set: { file: out/regions.csv, row: 2, field: continent, value: EU }"),
        1,
    );
    let id = workspace.propose(
        "set: { file: out/regions.csv, where: { continent: [EU, OC] }, field: name, value: West }",
    );
    let shown = workspace.curate(&["show", &id]).json();
    assert_eq!(
        pluck(&shown["changes"], &["key", "before"]),
        json!([[["TR-34"], "İstanbul"], [["NA-KH"], "Khomas"]])
    );
    workspace.edit("raw/regions.csv", "Ankara,AS", "Ankara,EU");
    workspace.menba(&["run"]).expect(0);
    workspace.carry(&id, 2);
    workspace.menba(&["run"]).expect(0);
    assert_eq!(
        workspace.read("out/fixed.csv"),
        "code,name,continent\nTR-34,West,EU\nNA-KH,West,EU\nTR-06,Ankara,EU\n"
    );
}

#[test]
fn an_edited_copy_gives_the_same_actions_however_it_was_saved() {
    let workspace = of_source(
        "a.csv",
        "id,name,n\n01,a,7.0\n02,b,true\n03,c,3\n",
        "key: id",
    );
    let propose = |name: &str, content: &[u8], more: &[&str]| {
        workspace.write(name, content);
        workspace.curate(
            &[
                &["propose", name, "--copy-of", "a.csv", "--reason", "Edited"],
                more,
            ]
            .concat(),
        )
    };
    let utf16: Vec<u8> = "\u{feff}id\tname\r\n01\té\r\n02\tb\r\n04\td\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let saved: [(&str, &[u8], &[&str]); 6] = [
        (
            "copy.csv",
            "id,name,n\n01,é,7.0\n02,b,true\n04,d,\n".as_bytes(),
            &[],
        ),
        (
            "copy.csv",
            "\u{feff}id;name;n;\r\n04;d;;\r\n02;b;TRUE;\r\n;;;\r\n01;é;7;\r\n".as_bytes(),
            &[],
        ),
        (
            "COPY.CSV",
            "\"name\",\"id\"\n\"é\",\"01\"\n\n\"b\",\"02\"\n\"d\",\"04\"".as_bytes(),
            &[],
        ),
        (
            "copy.tsv",
            "id\tname\n01\té\n02\tb\n04\td\n".as_bytes(),
            &[],
        ),
        ("copy.txt", &utf16, &[]),
        (
            "copy.csv",
            b"id,name\n01,\xe9\n02,b\n04,d\n",
            &["--encoding", "windows-1252"],
        ),
    ];
    for (name, content, more) in saved {
        let expected = json!([
            ["set", ["01"], "é"],
            ["retire", ["03"], null],
            ["add", ["04"], null]
        ]);
        assert_eq!(changes(&workspace, propose(name, content, more)), expected);
    }
    let refusals: [(&str, &[u8], &str); 8] = [
        (
            "copy.csv",
            b"id,name,n\n01,a,7\n02,b,TRUE\n03,c,3\n",
            "\"7.0\" as \"7\"",
        ),
        (
            "copy.csv",
            b"id,name\n1,a\n2,b\n3,c\n",
            "the key \"01\" has become \"1\"",
        ),
        ("copy.csv", b"id,name\n01,a\n01,b\n", "several records"),
        ("copy.csv", b"id,Name\n01,a\n", "the column \"Name\""),
        (
            "copy.csv",
            b"Regions,\nid,name\n01,a\n",
            "first line must be the header",
        ),
        (
            "copy.csv",
            b"id,name\n,a\n",
            "line 2: the record has no key",
        ),
        ("copy.csv", b"id,name\n01,\xe9\n", "--encoding"),
        ("copy.xlsx", b"PK", "save it as `.csv`"),
    ];
    for (name, content, cause) in refusals {
        propose(name, content, &[]).expect(2).says(cause);
    }
}

#[test]
fn a_copy_of_jsonl_is_compared_by_value() {
    let workspace = of_source(
        "a.jsonl",
        "{\"id\": 1, \"w\": \"\\u00e9\", \"l\": [1, 2]}\n{\"id\": 2, \"w\": \"b\", \"n\": 1}\n",
        "key: id",
    );
    workspace.write(
        "copy.jsonl",
        "{\"id\":2,\"n\":2.50}\n{\"w\":\"é\",\"id\":1,\"l\":[1,2]}\n",
    );
    let id = id_of(workspace.curate(&[
        "propose",
        "copy.jsonl",
        "--copy-of",
        "a.jsonl",
        "--reason",
        "Edited",
        "--evidence",
        "a.jsonl=1",
    ]));
    assert_eq!(
        workspace.curate(&["show", &id]).json()["evidence"][0]["row"],
        1
    );
    workspace.carry(&id, 1);
    workspace.menba(&["run"]).expect(0);
    assert!(
        workspace
            .read("fixed-a.jsonl")
            .ends_with("[1, 2]}\n{\"id\": 2, \"w\": null, \"n\": 2.50}\n")
    );
}

#[test]
fn a_candidate_changes_nothing_until_it_is_promoted() {
    let workspace = Workspace::curable();
    let lines = [
        json!({"file": "out/regions.csv", "key": "TR-06", "field": "name", "value": "Angora", "score": 0.9, "evidence_file": "raw/regions.csv", "evidence_key": "AQ-01"}),
        json!({"file": "out/regions.csv", "key": ["TR-06"], "field": "name", "value": "Ancyra", "score": 0.8}),
        json!({"action": "retire", "file": "out/regions.csv", "key": "NA-KH", "score": 0.2}),
    ];
    workspace.write(
        "found.jsonl",
        lines.map(|line| format!("{line}\n")).concat(),
    );
    let suggest = |file| workspace.curate(&["suggest", file, "--generator", "speller"]);
    let suggested = suggest("found.jsonl").expect(0).json();
    assert_eq!(
        (&suggested["new"], &suggest("found.jsonl").json()["new"]),
        (&json!(3), &json!(0))
    );
    workspace.write(
        "found.csv",
        "\u{feff}action;file;key;into;score\r\nmerge;out/regions.csv;TR-34;TR-06;0.7\r\n;;;;\r\n",
    );
    assert_eq!(suggest("found.csv").expect(0).json()["count"], 1);
    assert_eq!(workspace.live_state()["count"], 0);
    let candidate = suggested["candidates"][2].as_str().unwrap();
    refused(workspace.curate(&["apply", candidate]), 2, "not_found");

    let promote =
        |tests: &[&str]| workspace.curate(&[&["propose", "--reason", "Found"], tests].concat());
    assert_eq!(
        changes(&workspace, promote(&["--candidate", candidate])),
        json!([["retire", ["NA-KH"], null]])
    );
    let id = id_of(
        promote(&["--generator", "speller", "--min-score", "0.5"]).says("for a better one: 1"),
    );
    let shown = workspace.curate(&["show", &id]).json();
    assert_eq!(
        pluck(&shown["changes"], &["kind", "after"]),
        json!([["set", "Angora"], ["merge", null]])
    );
    assert_eq!(shown["changes"][0]["candidate"], suggested["candidates"][0]);
    assert_eq!(
        shown["changes"][0]["evidence"][0],
        shown["evidence"][0]["id"]
    );
    refused(promote(&["--min-score", "2"]), 2, "not_found");

    for (row, cause) in [
        (
            "out/regions.csv,TR-34,name,x,high",
            "line 3: the score `high`",
        ),
        ("out/regions.csv,TR-34,,x,1", "`field` is missing"),
        ("out/other.csv,TR-34,name,x,1", "no file `out/other.csv`"),
    ] {
        workspace.write(
            "bad.csv",
            format!("file,key,field,value,score\nout/regions.csv,TR-34,name,y,9\n{row}\n"),
        );
        suggest("bad.csv").expect(2).says(cause);
    }
    refused(promote(&["--min-score", "2"]), 2, "not_found");
    workspace.try_propose(RENAME).expect(0);
    refused(
        workspace.curate(&["propose", "fix.yaml", "--reason", "Twice"]),
        2,
        "bad_usage",
    );
}
