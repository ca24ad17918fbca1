//! `trace`, `why`, `impact`, `show` and `summary`, in each scope.

use serde_json::{Value, json};

use crate::support::Workspace;

pub fn ask(workspace: &Workspace, question: &str) -> Value {
    let arguments: Vec<&str> = question.split_whitespace().chain(["--json"]).collect();
    workspace.menba(&arguments).expect(0).json()
}

pub fn say(workspace: &Workspace, question: &str) -> crate::support::Outcome {
    workspace.menba(&question.split_whitespace().collect::<Vec<_>>())
}

/// Runs, and publishes `NAME@VERSION` into the folder of that name.
pub fn publish(workspace: &Workspace, release: &str) {
    say(workspace, "run").expect(0);
    say(
        workspace,
        &format!("publish {release} --approve --out {release}"),
    )
    .expect(0);
}

pub fn pluck(list: &Value, members: &[&str]) -> Value {
    let pick = |item: &Value| {
        members
            .iter()
            .map(|name| item[name].clone())
            .collect::<Value>()
    };
    list.as_array().unwrap().iter().map(pick).collect()
}

pub fn file<'a>(summary: &'a Value, name: &str) -> &'a Value {
    let mut files = summary["files"].as_array().unwrap().iter();
    files.find(|file| file["name"] == name).unwrap()
}

/// Two steps. The second reads the first's output by record and `raw/words.txt` as a whole.
const TWO_STEPS: &str = "\
menba: 1
project: two
sources:
  register:
    license: CC0-1.0
    attribution: The register
    evidence: bundled
    files:
      raw/places.csv: { key: code }
  wordlist:
    license: CC0-1.0
    evidence: referenced
    files:
      raw/words.txt: {}
steps:
  distinct:
    run: uniq raw/places.csv > work/places.csv
    inputs: [raw/places.csv]
    outputs:
      work/places.csv:
        key: code
        from:
          raw/places.csv: { match: { code: code }, many: first, copies: { name: name } }
    excluded:
      raw/places.csv:
        - { reason: duplicate, same: [code, name] }
  current:
    run: grep -v -f raw/words.txt work/places.csv > out/places.csv
    inputs: [work/places.csv, raw/words.txt]
    outputs:
      out/places.csv:
        key: code
        from:
          work/places.csv: { match: { code: code } }
          raw/words.txt: whole
    excluded:
      work/places.csv:
        - { reason: stale, rest: 1, note: renamed in 1930 }
releases:
  places:
    license: CC0-1.0
    outputs: [out/places.csv]
";

pub fn two_steps() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("menba.yaml", TWO_STEPS);
    workspace.write(
        "raw/places.csv",
        "code,name\nIST,İstanbul\nIST,İstanbul\nANG,Angora\nIZM,İzmir\n",
    );
    workspace.write("raw/words.txt", "Angora\nSmyrna\n");
    workspace
}

#[test]
fn the_text_forms_are_trees() {
    let workspace = two_steps();
    publish(&workspace, "places@1");
    let questions = [
        "trace out/places.csv --key IST",
        "trace out/places.csv --row 2 --bundle places@1",
        "why raw/places.csv --key IST",
        "why raw/places.csv --key ANG --release places@1",
        "impact wordlist --limit 1",
        "show raw/places.csv --row 4",
        "summary --release places@1",
    ];
    let transcript = questions.map(|question| {
        format!(
            "$ menba {question}\n{}",
            say(&workspace, question).snapshot()
        )
    });
    insta::assert_snapshot!(transcript.join("\n"));
}

#[test]
fn a_whole_input_is_a_terminal_with_no_row_and_lists_are_paged() {
    let workspace = two_steps();
    say(&workspace, "run").expect(0);
    let page = |offset: u32| {
        ask(
            &workspace,
            &format!("trace out/places.csv --key IZM --limit 1 --offset {offset}"),
        )
    };
    let ends = [0, 1, 2].map(|offset| {
        let record = &page(offset)["records"][0];
        assert_eq!(record["source_count"], 2);
        pluck(&record["sources"], &["file", "row", "basis", "exact"])
    });
    let expected = [
        json!([["raw/places.csv", 4, "match", true]]),
        json!([["raw/words.txt", null, "whole", false]]),
        json!([]),
    ];
    assert_eq!(ends, expected);
    let duplicate = &ask(&workspace, "why raw/places.csv --row 2")["records"][0];
    assert_eq!(
        pluck(&duplicate["excluded"], &["step", "reason", "of"]),
        json!([["distinct", "duplicate", 1]])
    );
    assert_eq!(duplicate["used_by"], json!([]));
}

#[test]
fn a_bad_question_says_what_to_change() {
    let workspace = two_steps();
    say(&workspace, "trace out/places.csv --row 1")
        .expect(2)
        .says("menba run");
    say(&workspace, "run").expect(0);
    for (question, cure) in [
        (
            "trace out/place.csv --row 1",
            "the nearest is `out/places.csv`",
        ),
        ("trace out/places.csv", "add --key VALUE or --row N"),
        ("trace out/places.csv --row 0", "it has 2 records"),
        ("trace out/places.csv --key ist", "exact text"),
        (
            "trace out/places.csv --key a --key b",
            "the key of `out/places.csv` is (code)",
        ),
        ("why raw/words.txt --key Angora", "has no key"),
        ("impact registry", "the nearest is `register`"),
        ("summary --release places@1", "is not published"),
        (
            "summary --release places@1 --bundle x",
            "cannot be used with",
        ),
        (
            "show 6f9619ff-8b86-5011-b42d-00c04fc964ff",
            "has nothing with the id",
        ),
    ] {
        say(&workspace, question).expect(2).says(cure);
    }
}

#[test]
fn values_cannot_drive_the_terminal() {
    let workspace = Workspace::small();
    workspace.edit(
        "raw/regions.csv",
        "Khomas",
        &format!("\u{1b}[2J\u{202e}{}", "x".repeat(200)),
    );
    say(&workspace, "run").expect(0);
    let text = say(&workspace, "trace out/regions.csv --key NA-KH")
        .expect(0)
        .says("\\u{1b}[2J")
        .says("x…")
        .stdout;
    assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains(&"x".repeat(100)));
}

#[test]
fn every_class_of_node_can_be_shown_and_explained() {
    let workspace = two_steps();
    workspace.edit("menba.yaml", "releases:\n  places:\n", "assertions:\n  terms: { kind: rights, author: maintainer, statement: Both are free, reason: Read the terms }\nreleases:\n  places:\n    accepts: [{ license: MIT, assertion: terms }]\n");
    publish(&workspace, "places@1");
    let ask = |question: &str| ask(&workspace, &format!("{question} --release places@1"));
    let show = |id: &Value| ask(&format!("show {}", id.as_str().unwrap()));
    let record = &ask("trace out/places.csv --key IZM")["records"][0];
    let source_record = show(&record["sources"][0]["id"]);
    assert_eq!(
        (&source_record["row"], &source_record["values"]["name"]),
        (&json!(4), &json!("İzmir"))
    );
    let (entity, run) = (show(&record["id"]), show(&record["runs"][0]["id"]));
    let (release, envelope) = (
        show(&source_record["source_release"]),
        &ask("summary")["envelope"],
    );
    let nodes = [
        (&record["id"], "entity", 1),
        (&source_record["id"], "source_record", 1),
        (&source_record["artifact"], "source_artifact", 2),
        (&release["id"], "source_release", 2),
        (&release["system"], "source_system", 2),
        (&entity["artifact"], "derived_artifact", 2),
        (&run["id"], "process_run", 2),
        (&run["contract"], "process_contract", 2),
        (&envelope[0]["id"], "validation_attestation", 2),
        (&envelope[1]["id"], "release_manifest", 2),
    ];
    for (id, class, uses) in nodes {
        assert_eq!(show(id)["node"], class);
        let why = ask(&format!("why {}", id.as_str().unwrap()));
        let about = if why["node"].is_null() {
            &why["records"][0]
        } else {
            &why
        };
        assert_eq!(about["used_by_count"], uses, "{class}");
    }
    let assertion = &ask("summary")["assertions"][0]["id"];
    assert_eq!(show(assertion)["statement"], "Both are free");
    let why = ask(&format!("why {}", assertion.as_str().unwrap()));
    assert_eq!(why["bound_as"], json!(["rights_basis for MIT"]));

    // With no scope, what the workspace has since replaced is found in the history.
    workspace.edit("raw/places.csv", "İzmir", "Izmir");
    say(&workspace, "run").expect(0);
    let unscoped = |id: &Value| self::ask(&workspace, &format!("show {}", id.as_str().unwrap()));
    assert_eq!(unscoped(&run["id"])["step"], "current");
    assert_eq!(
        unscoped(&source_record["id"])["scope"]["release"],
        "places@1"
    );
}

#[test]
fn a_record_that_no_rule_takes_is_unaccounted_for() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "continent: AN", "continent: OC");
    say(&workspace, "run").expect(0);
    say(&workspace, "why raw/regions.csv --key AQ-01")
        .expect(0)
        .says("unaccounted for in filter");
    let candidate = say(&workspace, "check regions --json").expect(1).json()["candidate"].clone();
    let summary = ask(
        &workspace,
        &format!("summary --candidate {}", candidate.as_str().unwrap()),
    );
    assert_eq!(summary["blocking"]["intake_partition_gaps"]["count"], 1);
    assert_eq!(summary["steps"][0]["inputs"][0]["unaccounted"], 1);
}

#[test]
fn impact_finds_a_record_in_older_captures() {
    for (keyed, record) in [("{ key: code }", "--key TR-06"), ("{}", "--row 3")] {
        let workspace = Workspace::small();
        workspace.edit(
            "menba.yaml",
            "raw/regions.csv: { key: code }",
            &format!("raw/regions.csv: {keyed}"),
        );
        publish(&workspace, "regions@1");
        workspace.edit("raw/regions.csv", "NA-KH,Khomas,AF\n", "");
        workspace.edit(
            "raw/regions.csv",
            "Ankara,AS\n",
            "Ankara,AS\nTR-35,İzmir,AS\n",
        );
        publish(&workspace, "regions@2");
        let impact = ask(&workspace, &format!("impact raw/regions.csv {record}"));
        assert_eq!(impact["releases"], json!(["regions@1", "regions@2"]));
        assert_eq!(impact["outputs"][0]["rows"], json!([2]));
        assert_eq!(impact["affected"][0]["outputs"][0]["rows"], json!([3]));
        assert_eq!(
            ask(&workspace, "impact raw/regions.csv --row 4")["releases"],
            json!(["regions@2"])
        );
        assert_eq!(
            ask(&workspace, "impact raw/regions.csv --row 2")["releases"],
            json!([])
        );
        if keyed != "{}" {
            let gone = ask(&workspace, "impact raw/regions.csv --key NA-KH");
            assert_eq!(
                (&gone["outputs"], &gone["releases"]),
                (&json!([]), &json!(["regions@1"]))
            );
            say(&workspace, "impact raw/regions.csv --key XX-00").expect(2);
        }
    }
}

#[test]
fn a_release_says_that_a_later_withdrawal_touches_it() {
    let workspace = Workspace::small();
    publish(&workspace, "regions@1");
    say(
        &workspace,
        "withdraw raw/regions.csv --key TR-06 --reason takedown",
    )
    .expect(0);
    publish(&workspace, "regions@2");
    for question in [
        "summary --release regions@1",
        "trace out/regions.csv --key TR-06 --release regions@1",
        "impact gazetteer",
    ] {
        say(&workspace, question)
            .expect(0)
            .says("later withdrawal touches it");
    }
    assert!(ask(&workspace, "summary --release regions@2")["scope"]["withdrawals"].is_null());
    let impact = ask(&workspace, "impact raw/regions.csv --key TR-06");
    assert_eq!(
        (&impact["outputs"], &impact["releases"]),
        (&json!([]), &json!(["regions@1"]))
    );
    let why = ask(&workspace, "why raw/regions.csv --key TR-06");
    assert_eq!(why["records"][0]["excluded"][0]["reason"], "rights_blocked");
}

#[test]
fn a_path_through_a_whole_output_reaches_all_that_it_cites() {
    let workspace = two_steps();
    workspace.edit(
        "menba.yaml",
        "work/places.csv: { match: { code: code } }",
        "work/places.csv: whole",
    );
    workspace.edit("menba.yaml", "    excluded:\n      work/places.csv:\n        - { reason: stale, rest: 1, note: renamed in 1930 }\n", "");
    publish(&workspace, "places@1");
    for scope in ["", "--bundle places@1"] {
        let record =
            &ask(&workspace, &format!("trace out/places.csv --row 1 {scope}"))["records"][0];
        let expected = json!([[1, false], [3, false], [4, false], [null, false]]);
        assert_eq!(pluck(&record["sources"], &["row", "exact"]), expected);
        let why = ask(&workspace, &format!("why raw/places.csv --row 3 {scope}"));
        assert_eq!(why["records"][0]["used_by_count"], 2);
    }
}

#[test]
fn assertions_and_fixtures_are_part_of_the_answer() {
    let workspace = Workspace::small();
    let script = r#"grep -v ',AN$' raw/regions.csv > out/regions.csv
echo 'XK-01,Pristina,EU' >> out/regions.csv
echo '{"output": "out/regions.csv", "row": 4, "from": [{"assertion": "kosovo"}]}' > "$MENBA_LINEAGE/a.jsonl"
"#;
    workspace.write("filter.sh", script);
    workspace.edit("menba.yaml", "copies: { name: name } }", "optional: true }");
    workspace.edit(
        "menba.yaml",
        "        key: code\n",
        "        key: code\n        editorial: true\n",
    );
    workspace.edit(
        "menba.yaml",
        "releases:\n  regions:\n",
        "assertions:
  kosovo: { kind: editorial, author: maintainer, statement: It has a capital, reason: Not listed }
releases:
  regions:
    fixtures: [{ file: raw/regions.csv, key: AQ-01, purpose: must be dropped, expect: fail }]
",
    );
    publish(&workspace, "regions@1");
    for scope in ["--release regions@1", "--bundle regions@1"] {
        let record = &ask(
            &workspace,
            &format!("trace out/regions.csv --key XK-01 {scope}"),
        )["records"][0];
        assert_eq!(record["sources"], json!([]));
        assert_eq!(
            pluck(&record["assertions"], &["kind", "reason"]),
            json!([["editorial", "Not listed"]])
        );
        let id = record["assertions"][0]["id"].as_str().unwrap();
        assert_eq!(
            ask(&workspace, &format!("why {id} {scope}"))["used_by"][0]["row"],
            4
        );
        say(
            &workspace,
            &format!("why raw/regions.csv --key AQ-01 {scope}"),
        )
        .says("kept as a fixture: must be dropped");
    }
    assert_eq!(
        ask(&workspace, "impact raw/regions.csv --key AQ-01")["releases"],
        json!(["regions@1"])
    );
}
