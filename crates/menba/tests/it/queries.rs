//! `trace`, `why`, `impact`, `show` and `summary`, in each scope.

use std::fs;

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

/// Asks in the workspace, of the release, and of the bundle once the project is gone.
fn in_each_scope(
    workspace: &Workspace,
    release: &str,
    check: impl Fn(&dyn Fn(&str) -> Value, bool),
) {
    publish(workspace, release);
    check(&|question| ask(workspace, question), false);
    check(
        &|question| ask(workspace, &format!("{question} --release {release}")),
        false,
    );
    fs::remove_dir_all(workspace.path(".menba")).unwrap();
    fs::remove_file(workspace.path("menba.yaml")).unwrap();
    check(
        &|question| ask(workspace, &format!("{question} --bundle {release}")),
        true,
    );
}

fn pluck(list: &Value, members: &[&str]) -> Value {
    let pick = |item: &Value| {
        members
            .iter()
            .map(|name| item[name].clone())
            .collect::<Value>()
    };
    list.as_array().unwrap().iter().map(pick).collect()
}

fn file<'a>(summary: &'a Value, name: &str) -> &'a Value {
    let mut files = summary["files"].as_array().unwrap().iter();
    files.find(|file| file["name"] == name).unwrap()
}

/// Each reason and its count, for one input of one step.
fn excluded(summary: &Value, step: usize, input: usize) -> Value {
    pluck(
        &summary["steps"][step]["inputs"][input]["excluded"],
        &["reason", "count"],
    )
}

#[test]
fn the_regions_pipeline_gives_its_known_figures() {
    let Some(workspace) = Workspace::shared("regions") else {
        return;
    };
    in_each_scope(&workspace, "regions@1", |ask, is_bundle| {
        for (key, row, region, country) in [("TR-34", 3372, 3594, 228), ("NA-KH", 2188, 2346, 154)]
        {
            let record = &ask(&format!("trace out/regions.csv --key {key}"))["records"][0];
            assert_eq!(
                (&record["row"], &record["key"]),
                (&json!(row), &json!([key]))
            );
            assert_eq!(pluck(&record["runs"], &["step"]), json!([["join"]]));
            let mut sources = pluck(&record["sources"], &["file", "row", "basis", "class"]);
            sources
                .as_array_mut()
                .unwrap()
                .sort_by_key(Value::to_string);
            let expected = json!([
                ["raw/iso.json", country, "match", "referenced"],
                ["raw/regions.csv", region, "match", "bundled"],
            ]);
            assert_eq!(sources, expected);
        }
        let impact = ask("impact raw/iso.json --key TR");
        assert_eq!(
            pluck(&impact["outputs"], &["file", "count"]),
            json!([["out/regions.csv", 81]])
        );
        assert_eq!(impact["releases"], json!(["regions@1"]));

        let placeholder = &ask("why raw/regions.csv --row 3642")["records"][0];
        assert_eq!(
            pluck(&placeholder["excluded"], &["step", "reason"]),
            json!([["join", "out_of_scope"]])
        );
        if !is_bundle {
            assert_eq!(placeholder["key"], json!(["TR-U-A"]));
            let antarctica = &ask("why raw/iso.json --key AQ")["records"][0];
            assert_eq!(antarctica["excluded"][0]["reason"], "unused");
        }
        let turkey = &ask("why raw/iso.json --key TR --limit 5 --offset 79")["records"][0];
        assert_eq!(turkey["used_by_count"], 81);
        assert_eq!(turkey["used_by"].as_array().unwrap().len(), 2);
        assert_eq!(turkey["values"].is_null(), is_bundle);

        let summary = ask("summary");
        let expected = [
            ("raw/regions.csv", 3987, 3738),
            ("raw/iso.json", 249, 211),
            ("out/regions.csv", 3738, 3738),
        ];
        for (name, records, bundled) in expected {
            assert_eq!(file(&summary, name)["records"], records);
            assert_eq!(
                file(&summary, name)["held"],
                if is_bundle { bundled } else { records }
            );
        }
        assert_eq!(excluded(&summary, 0, 0), json!([["out_of_scope", 249]]));
        assert_eq!(excluded(&summary, 0, 1), json!([["unused", 38]]));
    });
}

#[test]
fn the_lexicon_pipeline_gives_its_known_figures() {
    let Some(workspace) = Workspace::shared("lexicon") else {
        return;
    };
    in_each_scope(&workspace, "lexicon@1", |ask, is_bundle| {
        let deniz = &ask("trace out/lexicon.jsonl --key deniz")["records"][0];
        assert_eq!(
            pluck(&deniz["runs"], &["step"]),
            json!([["pronounce"], ["lemmas"]])
        );
        let mut rows = pluck(&deniz["sources"], &["row", "basis"]);
        rows.as_array_mut()
            .unwrap()
            .sort_by_key(|it| it[0].as_u64());
        let expected = json!([
            [891, "reported"],
            [2046, "match"],
            [3189, "reported"],
            [3280, "reported"],
            [4388, "reported"]
        ]);
        assert_eq!(rows, expected);

        let used = &ask("why raw/treebank.conllu --row 891")["records"][0]["used_by"];
        assert_eq!(
            pluck(used, &["file", "key"]),
            json!([["out/lexicon.jsonl", ["deniz"]]])
        );
        let path = json!([
            ["raw/treebank.conllu", null],
            ["work/lemmas.jsonl", "lemmas"],
            ["out/lexicon.jsonl", "pronounce"]
        ]);
        assert_eq!(pluck(&used[0]["path"], &["file", "step"]), path);

        let summary = ask("summary");
        let expected = [
            ("raw/treebank.conllu", 6863, 1616),
            ("work/lemmas.jsonl", 1954, 0),
            ("raw/pronunciations.tsv", 7266, 513),
            ("out/lexicon.jsonl", 513, 513),
        ];
        for (name, records, bundled) in expected {
            assert_eq!(file(&summary, name)["records"], records);
            assert_eq!(
                file(&summary, name)["held"],
                if is_bundle { bundled } else { records }
            );
        }
        assert_eq!(summary["steps"][0]["inputs"][0]["kept"], 1616 + 2500);
        assert_eq!(excluded(&summary, 0, 0), json!([["out_of_scope", 2747]]));
        assert_eq!(excluded(&summary, 1, 0), json!([["unverifiable", 1441]]));
        assert_eq!(
            excluded(&summary, 1, 1),
            json!([["unused", 6718], ["duplicate", 35]])
        );
    });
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

fn two_steps() -> Workspace {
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
fn a_bundle_confirms_no_guess_at_restricted_evidence() {
    let workspace = two_steps();
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: restricted");
    publish(&workspace, "places@1");
    let private = &ask(
        &workspace,
        "trace out/places.csv --key IZM --release places@1",
    )["records"][0]["sources"][0];
    assert_eq!(
        (&private["row"], &private["class"]),
        (&json!(4), &json!("restricted"))
    );

    let trace = ask(
        &workspace,
        "trace out/places.csv --key IZM --bundle places@1",
    );
    let sources = trace["records"][0]["sources"].as_array().unwrap();
    let opaque = sources
        .iter()
        .find(|it| it["class"] == "restricted")
        .unwrap();
    assert_eq!(
        opaque.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["class", "id", "role"]
    );
    let id = opaque["id"].as_str().unwrap();
    let said = [
        trace.clone(),
        ask(&workspace, "summary --bundle places@1"),
        ask(&workspace, &format!("show {id} --bundle places@1")),
        ask(&workspace, &format!("why {id} --bundle places@1")),
    ];
    assert_eq!(said[3]["used_by_count"], 2);
    for secret in [
        "raw/places",
        "work/places",
        "\"register\"",
        "Angora",
        private["id"].as_str().unwrap(),
    ] {
        assert!(
            said.iter()
                .all(|answer| !answer.to_string().contains(secret)),
            "{secret}"
        );
    }

    // A right guess and a wrong one get the same answer.
    let guess = |question: &str, guess: &str| {
        let outcome = say(
            &workspace,
            &format!("{} --bundle places@1", question.replace("{}", guess)),
        );
        outcome.expect(2).stderr.replace(guess, "")
    };
    let private_id = private["id"].as_str().unwrap();
    for (question, right, wrong) in [
        ("why raw/places.csv --key {}", "ANG", "XYZ"),
        ("why {} --row 1", "raw/places.csv", "raw/placez.csv"),
        ("why {} --row 1", "work/places.csv", "work/placez.csv"),
        ("impact {}", "register", "registez"),
        (
            "show {}",
            private_id,
            "6f9619ff-8b86-5011-b42d-00c04fc964ff",
        ),
    ] {
        assert_eq!(guess(question, right), guess(question, wrong));
    }
}

#[test]
fn what_was_never_promised_is_unavailable_and_what_is_damaged_is_an_integrity_error() {
    let workspace = two_steps();
    publish(&workspace, "places@1");
    let lemma = &ask(
        &workspace,
        "trace work/places.csv --row 3 --bundle places@1",
    )["records"][0];
    assert!(lemma["values"].is_null());
    assert_eq!(lemma["sources"][0]["key"], json!(["IZM"]));
    for question in [
        "trace work/places.csv --key IZM",
        "why raw/places.csv --key ANG",
        "show raw/places.csv --row 3",
    ] {
        let error = say(&workspace, &format!("{question} --bundle places@1 --json"))
            .expect(4)
            .json();
        assert_eq!(error["error"]["code"], "evidence_unavailable");
    }

    let question = "trace out/places.csv --key IZM --json";
    let sha256 = file(&ask(&workspace, "summary"), "raw/places.csv")["sha256"]
        .as_str()
        .unwrap()
        .to_owned();
    workspace.edit("places@1/data/out/places.csv", "İzmir", "İzmit");
    say(&workspace, &format!("{question} --bundle places@1"))
        .expect(3)
        .says("integrity_error");
    for folder in fs::read_dir(workspace.path(".menba/blobs")).unwrap() {
        for blob in fs::read_dir(folder.unwrap().path()).into_iter().flatten() {
            let path = blob.unwrap().path();
            if path.to_str().unwrap().ends_with(&sha256[8..]) {
                fs::remove_file(path).unwrap();
            }
        }
    }
    say(&workspace, &format!("{question} --release places@1"))
        .expect(3)
        .says("integrity_error");
}

#[test]
fn a_source_that_is_not_retained_still_traces_without_values() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "raw/regions.csv: { key: code }",
        "raw/regions.csv: { key: code, retain: false }",
    );
    say(&workspace, "run").expect(0);
    fs::remove_file(workspace.path("raw/regions.csv")).unwrap();
    let sources = &ask(&workspace, "trace out/regions.csv --key NA-KH")["records"][0]["sources"];
    assert_eq!(
        pluck(sources, &["file", "row", "values"]),
        json!([["raw/regions.csv", 3, null]])
    );
    say(&workspace, "why raw/regions.csv --key NA-KH").expect(4);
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
