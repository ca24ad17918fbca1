//! Evidence must not show what a script took care to leave out.

use menba_model::Digest;
use serde_json::json;

use crate::gate_support::{assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

const LEAKS: &str = "public_metadata_leaks";

/// The source has a fourth column, which the script drops. Row 2 reaches no output.
fn dropping(column: &str, cited: &str, excluded: &str) -> Workspace {
    let workspace = Workspace::small();
    let records = format!(
        "code,name,{column},continent\nTR-34,İstanbul,{cited},EU\nAQ-01,Ice,{excluded},AN\n"
    );
    workspace.write("raw/regions.csv", records);
    workspace.edit("filter.sh", " >", " | cut -d, -f1,2,4 >");
    workspace
}

/// Adds a bundled source file, whose first record the released output cites.
fn also_cites(file: &str, records: &str, declared: &str) -> Workspace {
    let workspace = Workspace::small();
    workspace.write(file, records);
    let files = format!("files:\n      {file}: {{ {declared} }}\n");
    workspace.edit("menba.yaml", "files:\n", &files);
    let step = format!(
        "  more:\n    run: echo a > out/a.txt\n    inputs: [{file}]\n    outputs:\n      \
         out/a.txt: {{ from: {{ {file}: {{ by: position }} }} }}\nreleases:"
    );
    workspace.edit("menba.yaml", "releases:", &step);
    workspace.edit("menba.yaml", "outputs: [", "outputs: [out/a.txt, ");
    workspace
}

#[test]
fn a_contact_in_bundled_evidence_blocks_until_its_field_is_declared() {
    let workspace = dropping("contact", "ask bob@example.org", "");
    workspace.menba(&["run"]).expect(0);
    insta::assert_snapshot!(workspace.menba(&["check", "regions"]).snapshot(), @r"
    status 1
    --- stdout
    regions is blocked
      candidate    [id]
      closure      12 of 13 blocking sets are empty
      lineage      filter: confirmed by a trial on 1 record
      bundled evidence shows fields that no output has:
        raw/regions.csv: contact

    public_metadata_leaks: 1
      raw/regions.csv: the bundle's evidence would show `contact`, which holds what looks like an e-mail address
        row 1
      fix: give this file `private: [contact]`, which keeps its records out of the bundle; or `public: [contact]`, if anyone may read that field
    --- stderr
    ");

    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, public: [name] }",
    );
    blocked_only_by(&workspace.check_json(), LEAKS, 1);
    workspace.edit("menba.yaml", "public: [name]", "public: [contact]");
    let answer = workspace.check_json();
    assert_publishable(&answer);
    let dropped = json!({ "raw/regions.csv": ["contact"] });
    assert_eq!(answer["privacy"]["dropped_fields"], dropped);
    assert_eq!(workspace.check_json()["privacy"]["dropped_fields"], dropped);
    let published = workspace.publish_as("regions@1", "open").expect(0);
    published.says("raw/regions.csv: contact");

    workspace.edit("menba.yaml", "public:", "private: [contact], public:");
    let refused = workspace.menba(&["check", "regions"]).expect(2);
    refused.says("both `private` and `public`");
    workspace.edit("menba.yaml", ", public: [contact]", "");
    assert_eq!(
        workspace.run_and_check()["privacy"]["dropped_fields"],
        json!({})
    );
    workspace.publish_as("regions@2", "dist").expect(0);
    assert!(!workspace.text_of_bundle("dist").contains("bob@"));
}

#[test]
fn only_a_contact_that_ships_blocks() {
    for (column, cited, excluded, blocks) in [
        ("a", "+90 532 555 01 23", "", true),
        ("a", "bob%40example.org", "", true),
        ("home_phone", "5550123", "", true),
        ("area", "5550123", "", false),
        ("a", "2024-01-15 10:30", "bob@example.org", false),
    ] {
        let answer = dropping(column, cited, excluded).run_and_check();
        match blocks {
            true => assert_eq!(blocked_only_by(&answer, LEAKS, 1)["row"], 1, "{cited}"),
            false => assert_publishable(&answer),
        }
    }
}

#[test]
fn a_contact_is_found_at_any_depth_and_outside_the_fields() {
    let nested = r#"{"a": {"office": "(415) 555-0100", "Tel": 5550123}}"#;
    for (file, records, too_narrow, enough) in [
        ("raw/a.jsonl", nested, "[/a/office]", "[/a/office, /a/Tel]"),
        ("raw/a.txt", "by bob@example.org", "[text]", "[line]"),
        ("raw/a.md", "by bob@example.org", "[line]", "'*'"),
        (
            "raw/a.xml",
            "<a id='1'>bob&#64;example.org</a>",
            "[id]",
            "'*'",
        ),
    ] {
        let workspace = also_cites(file, records, &format!("public: {too_narrow}"));
        let leak = blocked_only_by(&workspace.run_and_check(), LEAKS, 1);
        assert_eq!(leak["file"], file);
        workspace.edit(
            "menba.yaml",
            &format!("public: {too_narrow}"),
            &format!("public: {enough}"),
        );
        assert_publishable(&workspace.check_json());
    }
}

#[test]
fn a_referenced_record_s_key_may_be_a_contact_and_its_other_fields_do_not_ship() {
    let workspace = dropping("contact", "bob@example.org", "b");
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: referenced");
    assert_publishable(&workspace.run_and_check());
    workspace.edit("menba.yaml", "{ key: code }", "{ key: contact }");
    let leak = blocked_only_by(&workspace.run_and_check(), LEAKS, 1);
    assert_mentions(&leak["cause"], "`contact`");
    assert!(!leak.to_string().contains("bob@"));
}

#[test]
fn a_field_that_an_output_has_or_copies_is_not_listed_as_dropped() {
    let workspace = also_cites("raw/a.jsonl", r#"{"code": 1, "age": 40}"#, "");
    workspace.edit("filter.sh", " >", " | sed s/,name,/,title,/ >");
    workspace.edit("menba.yaml", "{ name: name }", "{ title: name }");
    let dropped = &workspace.run_and_check()["privacy"]["dropped_fields"];
    assert_eq!(*dropped, json!({ "raw/a.jsonl": ["age"] }));
}

#[test]
fn only_a_source_with_a_public_address_shows_its_records_digests() {
    let workspace = dropping("diagnosis", "flu", "");
    workspace.edit("menba.yaml", "evidence: bundled", "evidence: referenced");
    let guess = Digest::of("TR-34,İstanbul,flu,EU".as_bytes()).to_string();
    let traced = |bundle| {
        let question = [
            "--json",
            "trace",
            "out/regions.csv",
            "--key",
            "TR-34",
            "--bundle",
            bundle,
        ];
        workspace.menba(&question).expect(0).json()["records"][0]["sources"][0].clone()
    };
    workspace.run_and_publish();
    assert!(!workspace.text_of_bundle("dist").contains(&guess));
    let source = traced("dist");
    assert_eq!(
        (&source["row"], &source["key"]),
        (&json!(1), &json!(["TR-34"]))
    );
    assert_eq!(source["sha256"], json!(null));

    let url = "    url: https://example.org/regions\n    evidence";
    workspace.edit("menba.yaml", "    evidence", url);
    workspace.publish_as("regions@2", "two").expect(0);
    workspace.menba(&["verify", "two"]).expect(0);
    assert_eq!(traced("two")["sha256"], guess);
}
