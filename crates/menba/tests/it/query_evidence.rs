//! What a query says of evidence that is restricted, absent, damaged or in another release.

use std::fs;

use serde_json::json;

use crate::queries::{ask, file, pluck, publish, say, two_steps};
use crate::support::Workspace;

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
fn a_trace_crosses_into_an_imported_bundle() {
    let upstream = Workspace::small();
    publish(&upstream, "regions@1");
    let workspace = Workspace::new();
    fs::rename(upstream.path("regions@1"), workspace.path("vendor")).unwrap();
    workspace.write("upstream.pub", say(&upstream, "key").expect(0).stdout);
    workspace.write(
        "menba.yaml",
        "menba: 1
project: atlas
sources:
  upstream: { bundle: vendor, trust: upstream.pub, evidence: bundled }
steps:
  copy:
    run: cp vendor/data/out/regions.csv atlas.csv
    inputs: [vendor/data/out/regions.csv]
    outputs:
      atlas.csv: { key: code, from: { vendor/data/out/regions.csv: { by: position } } }
releases:
  atlas: { license: CC0-1.0, outputs: [atlas.csv] }
",
    );
    publish(&workspace, "atlas@1");
    fs::remove_dir_all(workspace.path("vendor")).unwrap();

    let question = "trace atlas.csv --key NA-KH";
    let record = &ask(&workspace, &format!("{question} --release atlas@1"))["records"][0];
    let expected = json!([
        ["vendor/data/out/regions.csv", 2, null],
        ["raw/regions.csv", 3, "regions@1"]
    ]);
    assert_eq!(
        pluck(&record["sources"], &["file", "row", "release"]),
        expected
    );
    assert_eq!(
        pluck(&record["runs"], &["step"]),
        json!([["copy"], ["filter"]])
    );
    say(&workspace, question)
        .says("imported from regions@1")
        .says("raw/regions.csv row 3");

    let bare = format!("{question} --bundle atlas@1");
    assert_eq!(ask(&workspace, &bare)["records"][0]["source_count"], 1);
    say(&workspace, &bare)
        .says("imported from regions@1")
        .says("continues in that bundle");
}
