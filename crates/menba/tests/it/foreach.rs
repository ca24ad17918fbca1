//! Steps that run once for each shard.

use serde_json::{Value, json};

use crate::support::Workspace;

const PIPELINE: &str = r#"
menba: 1
project: shards
sources:
  crawl:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/*.csv: { key: id }
steps:
  filter:
    foreach: raw/*.csv
    run: "! grep -q BAD {shard} || exit 3; grep -v ',spam,' {shard} > out/{name}"
    outputs:
      out/{name}:
        key: id
        from:
          raw/*.csv: { match: { word: word }, copies: { id: id, text: text } }
    excluded:
      raw/*.csv:
        - { reason: out_of_scope, where: { word: spam } }
  count:
    run: (echo n; cat out/*.csv | wc -l) > total.csv
    inputs: [out/*.csv]
    outputs:
      total.csv: { from: { out/*.csv: whole } }
releases:
  r: { license: CC0-1.0, outputs: [out/*.csv] }
"#;
const RULE: &str = "{ match: { word: word }, copies: { id: id, text: text } }";

/// Every shard has the same words, so only its own can be meant.
fn shard(name: &str) -> String {
    let row = |word: &str| format!("{name}-{word},{word},{}\n", name.repeat(900));
    format!("id,word,text\n{}", ["one", "spam", "two"].map(row).concat())
}

fn project() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("menba.yaml", PIPELINE);
    for name in ["a", "it's b", "c"] {
        workspace.write(format!("raw/{name}.csv"), shard(name));
    }
    workspace
}

fn shards(workspace: &Workspace, status: i32) -> Value {
    let run = workspace.menba(&["--json", "run"]).expect(status).json();
    run["steps"][0]["shards"].clone()
}

fn ran(ran: u32, reused: u32) -> Value {
    json!({ "ran": ran, "reused": reused, "failed": [] })
}

fn source_of(workspace: &Workspace, key: &str) -> Vec<Value> {
    let trace = ["--json", "trace", "out/*.csv", "--key", key];
    let trace = workspace.menba(&trace).expect(0).json();
    let sources = trace["records"][0]["sources"].as_array().unwrap().iter();
    sources.map(|it| it["key"][0].clone()).collect()
}

fn release(workspace: &Workspace, version: &str) {
    let (release, out) = (format!("r@{version}"), format!("dist{version}"));
    workspace
        .menba(&["publish", &release, "--approve", "--out", &out])
        .expect(0);
    workspace.menba(&["verify", &out]).expect(0);
    workspace.menba(&["replay", &release]).expect(0);
}

#[test]
fn only_a_new_changed_or_withdrawn_from_shard_runs_again() {
    let workspace = project();
    assert_eq!(shards(&workspace, 0), ran(3, 0));
    assert_eq!(source_of(&workspace, "it's b-two"), ["it's b-two"]);
    release(&workspace, "1");
    assert_eq!(shards(&workspace, 0), Value::Null);

    workspace.write("raw/b.csv", shard("b"));
    assert_eq!(shards(&workspace, 0), ran(1, 3));
    workspace.edit("raw/a.csv", "a-one", "a-uno");
    workspace.menba(&["gc"]).expect(0);
    assert_eq!(shards(&workspace, 0), ran(1, 3));
    let withdraw = [
        "withdraw",
        "raw/*.csv",
        "--key",
        "c-one",
        "--reason",
        "asked",
    ];
    workspace.menba(&withdraw).expect(0);
    assert_eq!(shards(&workspace, 0), ran(1, 3));
    assert!(!workspace.read("out/c.csv").contains("c-one"));
    assert_eq!(source_of(&workspace, "c-two"), ["c-two"]);

    std::fs::remove_file(workspace.path("raw/a.csv")).unwrap();
    assert_eq!(shards(&workspace, 0), ran(0, 3));
    assert!(!workspace.exists("out/a.csv"));
    release(&workspace, "2");
    workspace
        .menba(&["run", "--force"])
        .expect(0)
        .says("3 of 3 shards run");
    workspace.menba(&["fsck"]).expect(0);
}

#[test]
fn a_failed_shard_stops_no_other_and_is_tried_again_alone() {
    let workspace = project();
    workspace.edit("raw/a.csv", "a-one", "BAD");
    let failed = json!({ "ran": 2, "reused": 0, "failed": ["raw/a.csv"] });
    assert_eq!(shards(&workspace, 1), failed);
    workspace
        .menba(&["run"])
        .expect(1)
        .says("on `raw/a.csv`: exited with status 3");
    workspace.write("raw/a.csv", shard("a"));
    assert_eq!(shards(&workspace, 0), ran(1, 2));
}

#[test]
fn positions_and_reported_rows_count_within_the_shard() {
    let report = r#"; for it in 1:1 2:3; do printf '{\"output\": \"out/*.csv\", \"row\": %s, \"from\": [{\"input\": \"raw/*.csv\", \"row\": %s}]}\\n' ${it%:*} ${it#*:}; done > $MENBA_LINEAGE/r.jsonl""#;
    let reported = project();
    reported.edit("menba.yaml", RULE, "{ by: reported, copies: { id: id } }");
    reported.edit(
        "menba.yaml",
        "out/{name}\"",
        &format!("out/{{name}}{report}"),
    );
    let positioned = project();
    positioned.edit("menba.yaml", RULE, "{ by: position, copies: { id: id } }");
    positioned
        .menba(&["run"])
        .expect(0)
        .says("as many records as their shard");
    positioned.edit("menba.yaml", "grep -v ',spam,'", "cat");
    positioned.edit("menba.yaml", "word: spam", "word: none");
    for workspace in [reported, positioned] {
        workspace.menba(&["run"]).expect(0);
        assert_eq!(source_of(&workspace, "c-two"), ["c-two"]);
        release(&workspace, "1");
    }
}

#[test]
fn learn_writes_its_rule_under_the_path_as_it_is_written() {
    let workspace = project();
    workspace.edit(
        "menba.yaml",
        &format!("        from:\n          raw/*.csv: {RULE}\n"),
        "",
    );
    workspace.menba(&["learn"]).expect(0);
    assert!(workspace.read("menba.yaml").contains("match"));
    release(&workspace, "1");
}

#[test]
fn remembered_values_are_used_and_a_damaged_one_is_not() {
    let workspace = project();
    workspace.menba(&["run"]).expect(0);
    let kept = std::fs::read_dir(workspace.path(".menba/values-v1")).unwrap();
    let kept = Vec::from_iter(kept.map(|it| it.unwrap().path()));
    assert_eq!(kept.len(), 6);
    let written = |path: &std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    let before = Vec::from_iter(kept.iter().map(written));
    let mut damaged = std::fs::read(&kept[0]).unwrap();
    *damaged.last_mut().unwrap() ^= 1;
    std::fs::write(&kept[0], damaged).unwrap();
    workspace.write("raw/d.csv", shard("d"));
    workspace.menba(&["run"]).expect(0);
    assert_eq!(Vec::from_iter(kept.iter().map(written))[1..], before[1..]);
    release(&workspace, "1");
}

#[test]
fn a_foreach_that_cannot_work_is_refused() {
    for (from, to, cause) in [
        (
            "foreach: raw/*.csv",
            "foreach: raw/a.csv",
            "which is not a glob",
        ),
        (
            "      out/{name}:",
            "      out/all.csv:",
            "not one file for each shard",
        ),
        (
            "      out/{name}:",
            "      out/*/{name}:",
            "not one file for each shard",
        ),
    ] {
        let workspace = project();
        workspace.edit("menba.yaml", from, to);
        workspace.menba(&["run"]).expect(2).says(cause);
    }
    let workspace = project();
    workspace.edit("menba.yaml", "raw/*.csv", "raw/**/*.csv");
    workspace.write("raw/more/a.csv", shard("more"));
    workspace
        .menba(&["run"])
        .expect(2)
        .says("would both write `out/a.csv`");
    let no_ticket = menba_model::Digest::of(b"").to_string();
    workspace
        .menba(&["work", &no_ticket])
        .expect(2)
        .says("has no ticket");
}
