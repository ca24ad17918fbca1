//! Each blocking set that a project can fill, alone, and then its cure.

use serde_json::json;

use crate::gate_support::{ASSERTION, assert_mentions, assert_publishable, blocked_only_by};
use crate::support::{SMALL_REGIONS, Workspace};

const RULE: &str = "{ match: { code: code }, copies: { name: name } }";
const EXCLUSION: &str = "{ reason: out_of_scope, where: { continent: AN } }";

fn add_to_script(workspace: &Workspace, line: &str) {
    workspace.write("filter.sh", workspace.read("filter.sh") + line + "\n");
}

fn report(workspace: &Workspace, line: &str) {
    add_to_script(
        workspace,
        &format!("echo '{line}' >> \"$MENBA_LINEAGE/report.jsonl\""),
    );
}

#[test]
fn an_invented_or_altered_record_lacks_support() {
    let workspace = Workspace::small();
    add_to_script(&workspace, "echo XX-01,Atlantis,EU >> out/regions.csv");
    let item = blocked_only_by(&workspace.run_and_check(), "missing_support", 1);
    assert_eq!((&item["row"], &item["key"]), (&json!(4), &json!(["XX-01"])));

    let workspace = Workspace::small();
    workspace.edit("filter.sh", " >", " | sed s/Ankara/Angora/ >");
    let item = blocked_only_by(&workspace.run_and_check(), "missing_support", 1);
    assert_eq!(item["key"], json!(["TR-06"]));
}

#[test]
fn whole_support_is_a_limitation_unless_records_are_required() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", RULE, "whole");
    let excluded = format!("    excluded:\n      raw/regions.csv:\n        - {EXCLUSION}\n");
    workspace.edit("menba.yaml", &excluded, "");
    let answer = workspace.run_and_check();
    assert_publishable(&answer);
    assert_mentions(&answer["limitations"], "whole_file_lineage");
    workspace.add_to_release("require: records");
    blocked_only_by(&workspace.run_and_check(), "missing_support", 3);
}

#[test]
fn a_dropped_record_is_a_gap_and_the_limit_cuts_only_the_list() {
    let workspace = Workspace::small();
    let dropped: String = (0..120).map(|n| format!("AQ-X{n},Ice,OC\n")).collect();
    workspace.write("raw/regions.csv", format!("{SMALL_REGIONS}{dropped}"));
    workspace.edit("filter.sh", "',AN$'", "^AQ");
    let answer = workspace.run_and_check();
    blocked_only_by(&answer, "intake_partition_gaps", 120);
    for (limit, listed) in [("0", 120), ("100", 100), ("110", 110), ("1", 1)] {
        let cut = workspace
            .menba(&["--json", "check", "regions", "--limit", limit])
            .json();
        let gaps = &cut["blocking"]["intake_partition_gaps"];
        assert_eq!(
            (gaps["items"].as_array().unwrap().len(), &gaps["count"]),
            (listed, &json!(120))
        );
        assert_eq!(cut["candidate"], answer["candidate"]);
    }
    insta::assert_snapshot!(workspace.menba(&["check", "regions", "--limit", "2"]).snapshot(), @r"
    status 1
    --- stdout
    regions is blocked
      candidate    [id]
      closure      12 of 13 blocking sets are empty
      lineage      filter: confirmed by a trial on 3 records

    intake_partition_gaps: 120
      raw/regions.csv: `filter` neither cites it nor says why it is left out
        row 5  AQ-X0
        row 6  AQ-X1
      fix: mend the step if it lost the record, or add a rule for `raw/regions.csv` to its `excluded`
      and 118 more: `menba check --limit 0` lists all
    --- stderr
    ");
    workspace.edit("menba.yaml", "continent: AN", "continent: [AN, OC]");
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn a_record_both_cited_and_excluded_is_an_overlap() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "continent: AN", "continent: [AN, AF]");
    let item = blocked_only_by(&workspace.run_and_check(), "intake_partition_overlaps", 1);
    assert_eq!(item["key"], json!(["NA-KH"]));
}

#[test]
fn a_duplicate_that_differs_needs_an_assertion() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "continent: AN", "continent: OC");
    report(
        &workspace,
        r#"{"exclude": "raw/regions.csv", "row": 2, "reason": "duplicate", "of": 1}"#,
    );
    blocked_only_by(&workspace.run_and_check(), "intake_partition_duplicates", 1);
    workspace.edit("filter.sh", r#""of": 1"#, r#""of": 1, "assertion": "why""#);
    workspace.add_to_pipeline(ASSERTION);
    workspace.run_and_publish();
}

#[test]
fn a_stale_step_is_an_incomplete_run() {
    let workspace = Workspace::small();
    assert_publishable(&workspace.run_and_check());
    add_to_script(&workspace, "true");
    let item = blocked_only_by(&workspace.check_json(), "incomplete_runs", 1);
    assert_mentions(&item["cure"], "menba run");
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn an_unconfined_run_is_incomplete_unless_the_author_says_so() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "    code:", "    sandbox: off\n    code:");
    blocked_only_by(&workspace.run_and_check(), "incomplete_runs", 1);
    workspace.add_to_release("limitations: [unconfined_run]");
    assert_mentions(&workspace.run_and_check()["limitations"], "unconfined_run");
    workspace.run_and_publish();
}

#[test]
fn an_edited_output_blocks_even_at_the_same_size_and_time() {
    let workspace = Workspace::small();
    assert_publishable(&workspace.run_and_check());
    let path = workspace.path("out/regions.csv");
    let time = path.metadata().unwrap().modified().unwrap();
    workspace.edit("out/regions.csv", "Ankara", "Angora");
    std::fs::File::open(path)
        .unwrap()
        .set_modified(time)
        .unwrap();
    let item = blocked_only_by(&workspace.check_json(), "incomplete_runs", 1);
    assert_mentions(&item["cause"], "out/regions.csv");
}

#[test]
fn a_repeated_key_in_a_released_output_disagrees() {
    let workspace = Workspace::small();
    add_to_script(&workspace, "grep Ankara raw/regions.csv >> out/regions.csv");
    let item = blocked_only_by(&workspace.run_and_check(), "count_or_root_disagreements", 2);
    assert_eq!(item["key"], json!(["TR-06"]));
}

#[test]
fn every_part_of_a_released_file_must_be_released() {
    let workspace = Workspace::small();
    add_to_script(
        &workspace,
        r#"echo '{"shown": [1], "hidden": [2]}' > out/both.json"#,
    );
    let output =
        |name| format!("      out/both.json#/{name}: {{ from: {{ raw/regions.csv: whole }} }}\n");
    let outputs = output("shown") + &output("hidden") + "    excluded:";
    workspace.edit("menba.yaml", "    excluded:", &outputs);
    workspace.edit(
        "menba.yaml",
        "outputs: [",
        "outputs: [out/both.json#/shown, ",
    );
    let item = blocked_only_by(&workspace.run_and_check(), "missing_support", 1);
    assert_eq!(item["file"], "out/both.json#/hidden");
}

#[test]
fn a_source_that_is_neither_kept_nor_fetchable_is_unverified() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "{ key: code }",
        "{ key: code, retain: false }",
    );
    blocked_only_by(&workspace.run_and_check(), "unverified_terminal_sources", 1);
}

#[test]
fn a_check_must_have_passed_on_these_outputs() {
    let workspace = Workspace::small();
    let step = "  names:\n    kind: validation\n    run: grep -q Ankara out/regions.csv\n    \
                inputs: [out/regions.csv]\nreleases:";
    workspace.edit("menba.yaml", "releases:", step);
    workspace.add_to_release("checks: [names]");
    workspace.run_and_publish();

    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    workspace.menba(&["run"]).expect(1);
    let answer = workspace.check_json();
    assert_eq!(answer["publishable"], false);
    assert_mentions(&answer["blocking"]["incomplete_runs"], "names");
}

#[test]
fn a_fixture_keeps_a_record_that_no_output_cites() {
    let workspace = Workspace::small();
    workspace.run_and_publish();
    assert!(!workspace.text_of_bundle("dist").contains("Ross Ice Shelf"));
    workspace.add_to_release(
        "fixtures: [{ file: raw/regions.csv, key: AQ-01, purpose: no ice, expect: fail }]",
    );
    workspace.menba(&["run"]).expect(0);
    workspace.publish_as("regions@2", "two").expect(0);
    workspace.menba(&["verify", "two"]).expect(0);
    assert!(workspace.text_of_bundle("two").contains("Ross Ice Shelf"));

    workspace.edit("menba.yaml", "key: AQ-01", "key: AQ-99");
    workspace
        .menba(&["check", "regions"])
        .expect(2)
        .says("no ice");
}

#[test]
fn an_assertion_stands_in_for_a_source_only_in_an_editorial_output() {
    let workspace = Workspace::small();
    workspace.add_to_pipeline(ASSERTION);
    workspace.edit("menba.yaml", RULE, "{ by: reported }");
    add_to_script(&workspace, "echo XX-01,Atlantis,EU >> out/regions.csv");
    for (row, from) in [(1, 1), (2, 3), (3, 4)] {
        let from = json!([{ "input": "raw/regions.csv", "row": from }]);
        report(
            &workspace,
            &json!({ "output": "out/regions.csv", "row": row, "from": from }).to_string(),
        );
    }
    report(
        &workspace,
        r#"{"output": "out/regions.csv", "row": 4, "from": [{"assertion": "why"}]}"#,
    );
    blocked_only_by(&workspace.run_and_check(), "missing_support", 1);

    workspace.edit(
        "menba.yaml",
        "        from:",
        "        editorial: true\n        from:",
    );
    assert_mentions(
        &workspace.run_and_check()["limitations"],
        "editorial_content",
    );
    workspace.run_and_publish();
    assert!(!workspace.text_of_bundle("dist").contains("spring meeting"));
}

#[test]
fn an_earlier_release_holds_the_evidence_that_a_later_one_depends_on() {
    let workspace = Workspace::small();
    workspace.edit("filter.sh", " >", " | cut -d, -f1,2 >");
    workspace.run_and_publish();
    assert!(workspace.text_of_bundle("dist").contains("Khomas,AF"));
    workspace.add_to_release("depends: [regions@1]");
    workspace.menba(&["run"]).expect(0);
    workspace.publish_as("regions@2", "two").expect(0);
    workspace.menba(&["verify", "two"]).expect(0);
    assert!(!workspace.text_of_bundle("two").contains("Khomas,AF"));

    workspace.edit("menba.yaml", "regions@1", "regions@7");
    workspace
        .menba(&["check", "regions"])
        .expect(2)
        .says("`regions@7` is not published");
}

#[test]
fn check_names_a_release_of_the_pipeline() {
    let workspace = Workspace::small();
    workspace
        .menba(&["check", "regions"])
        .expect(2)
        .says("menba run");
    workspace.menba(&["run"]).expect(0);
    workspace
        .menba(&["check", "region"])
        .expect(2)
        .says("regions");
}
