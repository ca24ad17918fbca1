//! `check` does not read again the shards that it has passed, and gives the same answers.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::gate_support::{assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

const PIPELINE: &str = r#"
menba: 1
project: shards
sources:
  crawl:
    license: CC0-1.0
    evidence: bundled
    files:
      raw/*.jsonl: { key: id }
steps:
  filter:
    run: for f in raw/*; do grep -v '"spam"' $f | sed 's/,"note":"[^"]*"//' > out/${f#raw/}; done
    inputs: [raw/*.jsonl]
    trial: off
    outputs:
      out/*.jsonl:
        key: name
        from:
          raw/*.jsonl: { match: { id: id }, copies: { text: text } }
    excluded:
      raw/*.jsonl:
        - { reason: out_of_scope, where: { kind: spam } }
releases:
  regions:
    license: CC0-1.0
    outputs: [out/*.jsonl]
"#;
/// Each shard keeps 90 records, which count once as outputs and once as evidence.
const SHARD: u64 = 180;
const SECRET: &str = "the lantern by the seventh gate is out again tonight";

fn shard(name: &str) -> String {
    let record = |number: u32| {
        let kind = if number % 10 == 9 { "spam" } else { "text" };
        let (id, text) = (
            format!("{name}{number}"),
            format!("{name} {number} ").repeat(200),
        );
        format!(r#"{{"id":"{id}","name":"n-{id}","kind":"{kind}","text":"{text}"}}"#) + "\n"
    };
    (0..100).map(record).collect()
}

fn project() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("menba.yaml", PIPELINE);
    for name in ["b", "d", "f"] {
        workspace.write(format!("raw/{name}.jsonl"), shard(name));
    }
    workspace
}

fn add_member(workspace: &Workspace, shard: &str, id: &str, member: &str) {
    let start = format!(r#""n-{id}""#);
    workspace.edit(
        &format!("raw/{shard}.jsonl"),
        &start,
        &format!("{start},{member}"),
    );
}

#[track_caller]
fn passes_reusing(workspace: &Workspace, shards: u64) -> Value {
    let answer = workspace.run_and_check();
    assert_publishable(&answer);
    assert_eq!(
        answer["reused_records"].as_u64().unwrap_or(0),
        shards * SHARD
    );
    answer
}

/// The data and the evidence of a release, which must verify.
fn shipped(workspace: &Workspace, version: usize) -> Vec<Vec<u8>> {
    let out = format!("dist{version}");
    workspace
        .publish_as(&format!("regions@{version}"), &out)
        .expect(0);
    workspace.menba(&["verify", &out]).expect(0);
    let folders = ["data", "evidence"].map(|it| workspace.files_in(&format!("{out}/{it}")));
    folders
        .into_iter()
        .flat_map(|it| it.into_values())
        .collect()
}

#[test]
fn a_release_from_reused_shards_is_the_one_that_a_first_check_gives() {
    let workspace = project();
    add_member(&workspace, "d", "d70", r#""note":"late""#);
    passes_reusing(&workspace, 0);
    let changes: [(&dyn Fn(), u64); 4] = [
        (&|| workspace.write("raw/g.jsonl", shard("g")), 3),
        (&|| workspace.write("raw/c.jsonl", shard("c")), 4),
        (&|| workspace.edit("raw/b.jsonl", "\"b 5 ", "\"edited "), 4),
        (
            &|| fs::remove_file(workspace.path("raw/d.jsonl")).unwrap(),
            4,
        ),
    ];
    for (version, (change, reused)) in changes.into_iter().enumerate() {
        change();
        let answer = passes_reusing(&workspace, reused);
        let fresh = Workspace::new();
        fresh.write("menba.yaml", PIPELINE);
        for (path, bytes) in workspace.files_in("raw") {
            fresh.write(format!("raw/{}", path.display()), bytes);
        }
        assert_eq!(answer["privacy"], passes_reusing(&fresh, 0)["privacy"]);
        let dropped = &answer["privacy"]["dropped_fields"];
        match workspace.exists("raw/d.jsonl") {
            true => assert_eq!(dropped, &json!({ "raw/*.jsonl": ["note"] })),
            false => assert_eq!(dropped, &json!({})),
        }
        assert!(shipped(&workspace, version) == shipped(&fresh, version));
    }
}

#[test]
fn a_new_shard_may_not_repeat_a_key_of_one_that_passed() {
    let workspace = project();
    passes_reusing(&workspace, 0);
    workspace.write("raw/g.jsonl", shard("g").replace("\"n-g3\"", "\"n-d41\""));
    let item = blocked_only_by(&workspace.run_and_check(), "count_or_root_disagreements", 2);
    assert_mentions(&item, "repeats");
    workspace.edit("raw/g.jsonl", "n-d41", "n-d410");
    passes_reusing(&workspace, 3);
}

#[test]
fn a_shard_that_passed_is_searched_for_a_value_that_is_private_since() {
    let workspace = project();
    add_member(&workspace, "d", "d7", &format!(r#""title":"{SECRET}""#));
    let people = "      people.csv: { key: id, private: [said] }\nsteps:";
    workspace.edit("menba.yaml", "steps:", people);
    workspace.write("people.csv", "id,said\n1,nothing that any page holds\n");
    passes_reusing(&workspace, 0);
    workspace.write("raw/g.jsonl", shard("g"));
    passes_reusing(&workspace, 3);
    workspace.write("people.csv", format!("id,said\n1,{SECRET}\n"));
    blocked_only_by(&workspace.run_and_check(), "public_metadata_leaks", 2);
}

#[test]
fn a_shard_that_passed_is_searched_when_a_field_is_no_longer_public() {
    let workspace = project();
    add_member(&workspace, "d", "d7", r#""note":"ayse@example.org""#);
    workspace.edit("menba.yaml", "{ key: id }", "{ key: id, public: [note] }");
    passes_reusing(&workspace, 0);
    workspace.edit("menba.yaml", ", public: [note]", "");
    let item = blocked_only_by(&workspace.run_and_check(), "public_metadata_leaks", 1);
    assert_mentions(&item, "e-mail address");
}

#[test]
fn a_shard_that_passed_is_searched_for_a_value_that_is_withdrawn_since() {
    let workspace = project();
    let copied = format!(r#""title":"{}""#, [SECRET; 5].join(", "));
    add_member(&workspace, "b", "b7", &copied);
    add_member(&workspace, "f", "f3", &copied);
    passes_reusing(&workspace, 0);
    let withdraw = ["withdraw", "raw/*.jsonl", "--reason", "Asked", "--key"];
    workspace
        .menba(&[&withdraw[..], &["b7"]].concat())
        .expect(0);
    let item = blocked_only_by(
        &workspace.run_and_check(),
        "rights_or_attribution_blockers",
        2,
    );
    assert_mentions(&item, "withdrawal");
    workspace
        .menba(&[&withdraw[..], &["f3"]].concat())
        .expect(0);
    passes_reusing(&workspace, 1);
    shipped(&workspace, 1);
    assert!(!workspace.text_of_bundle("dist1").contains(SECRET));
}

#[test]
fn an_edit_of_a_shard_that_passed_blocks() {
    let workspace = project();
    passes_reusing(&workspace, 0);
    let path = workspace.path("out/d.jsonl");
    let modified = path.metadata().unwrap().modified().unwrap();
    workspace.edit("out/d.jsonl", "\"d 5 ", "\"D 5 ");
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_modified(modified).unwrap();
    blocked_only_by(&workspace.check_json(), "incomplete_runs", 1);
}

#[test]
fn publish_hashes_the_shards_that_check_passes_over() {
    let workspace = project();
    // The search for a column of licences would read a sample of every shard.
    workspace.edit(
        "menba.yaml",
        "{ key: id }",
        "{ key: id, license_field: false }",
    );
    workspace.menba(&["run"]).expect(0);
    let packs = workspace.files_in(".menba/blobs/packs");
    passes_reusing(&workspace, 0);
    workspace.write("raw/g.jsonl", shard("g"));
    let candidate = passes_reusing(&workspace, 3)["candidate"].clone();
    let approve = [
        "approve",
        "regions@1",
        "--candidate",
        candidate.as_str().unwrap(),
    ];
    workspace.menba(&approve).expect(0);
    for (name, mut bytes) in packs {
        let path = workspace.path(".menba/blobs/packs").join(name);
        bytes[8..].fill(0);
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(workspace.check_json()["candidate"], candidate);
    workspace
        .menba(&["publish", "regions@1", "--out", "dist"])
        .expect(3);
    assert!(!workspace.exists("dist"));
}

/// Each execution logs its shard. The value `prior` takes the id of the record before.
const TRIED: &str = r#"
menba: 1
project: shards
sources:
  crawl:
    license: CC0-1.0
    files:
      raw/*.csv: { key: id }
steps:
  copy:
    foreach: raw/*.csv
    run: echo {name} >> LOG; awk -F, '$2 == "prior" { $2 = last } { print; last = $1 }' OFS=, {shard} > out/{name}
    sandbox: off
    trial: on
    outputs:
      out/{name}:
        key: id
        from:
          raw/*.csv: { match: { id: id } }
releases:
  regions: { license: CC0-1.0, outputs: [out/*.csv], limitations: [unconfined_run, network_not_confined] }
"#;

#[test]
fn only_a_new_shard_is_tried_and_a_false_claim_in_it_blocks() {
    let workspace = Workspace::new();
    let log = workspace.path("log");
    workspace.write("menba.yaml", TRIED.replace("LOG", log.to_str().unwrap()));
    let add = |name: &str, value: &str| {
        let rows = (0..60).map(|row| format!("{name}{row},{value}\n"));
        workspace.write(
            format!("raw/{name}.csv"),
            format!("id,value\n{}", String::from_iter(rows)),
        );
    };
    let tried = || {
        workspace.menba(&["run"]).expect(0);
        workspace.write("log", "");
        let answer = workspace.check_json();
        let shards = BTreeSet::from_iter(workspace.read("log").lines().map(str::to_owned));
        (answer, Vec::from_iter(shards).join(" "))
    };
    add("a", "one");
    add("b", "two");
    assert_eq!(tried().1, "a.csv b.csv");
    add("c", "three");
    let (answer, shards) = tried();
    assert_publishable(&answer);
    assert_mentions(&answer["lineage"], "confirmed");
    assert_eq!(shards, "c.csv");

    workspace.edit(
        "menba.yaml",
        "{ id: id } }",
        "{ id: id }, copies: { id: id } }",
    );
    add("d", "four");
    assert_eq!(tried().1, "a.csv b.csv c.csv d.csv");
    add("e", "prior");
    assert_mentions(&tried().0["blocking"]["missing_support"], "does not cite");
}
