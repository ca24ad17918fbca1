//! `run`, `status` and `log`: what is done again, and what is not.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::{SMALL_REGIONS, Workspace};

/// The status of each step after `menba run`.
pub fn run(workspace: &Workspace, arguments: &[&str], exit: i32) -> Vec<String> {
    let answer = workspace
        .menba(&[&["--json", "run"], arguments].concat())
        .expect(exit)
        .json();
    answer["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["status"].as_str().unwrap().into())
        .collect()
}

/// The terminal status of each command that was really executed, oldest first.
pub fn executions(workspace: &Workspace) -> Vec<String> {
    let log = workspace.menba(&["--json", "log"]).expect(0).json();
    let commands = log["runs"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .filter(|run| run["executor"] == "command");
    commands
        .map(|run| run["status"].as_str().unwrap().into())
        .collect()
}

/// The small project with a second step, which copies the first one's output.
pub fn two_steps() -> Workspace {
    let workspace = Workspace::small();
    let copy = "  copy:
    run: cp out/regions.csv final/regions.csv
    inputs: [out/regions.csv]
    outputs:
      final/regions.csv: { key: code, from: { out/regions.csv: { by: position, copies: { name: name } } } }
releases:";
    workspace.edit("menba.yaml", "releases:", copy);
    workspace.edit(
        "menba.yaml",
        "outputs: [out/regions.csv]",
        "outputs: [final/regions.csv]",
    );
    workspace
}

#[test]
fn text_of_status_run_and_log() {
    let workspace = two_steps();
    let mut text = String::new();
    for command in ["status", "run", "run", "status", "log"] {
        text += &format!(
            "$ menba {command}\n{}",
            workspace.menba(&[command]).snapshot()
        );
    }
    insta::assert_snapshot!(text);
}

#[test]
fn a_changed_source_or_script_runs_again_and_status_says_why() {
    let workspace = two_steps();
    assert_eq!(run(&workspace, &[], 0), ["ran", "ran"]);
    assert_eq!(run(&workspace, &[], 0), ["fresh", "fresh"]);

    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    workspace
        .menba(&["status"])
        .says("`raw/regions.csv` changed")
        .says("the step `filter`, which it depends on, is stale");
    assert_eq!(run(&workspace, &[], 0), ["ran", "ran"]);
    assert!(workspace.read("final/regions.csv").contains("Angora"));

    workspace.edit("filter.sh", "grep", "# a comment\ngrep");
    workspace
        .menba(&["status"])
        .says("the code `filter.sh` changed");
    assert_eq!(run(&workspace, &[], 0), ["ran", "reused"]);
    assert_eq!(run(&workspace, &["--force"], 0), ["ran", "ran"]);
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    let path = workspace.path("raw/regions.csv");
    let modified = path.metadata().unwrap().modified().unwrap();
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    fs::File::options()
        .write(true)
        .open(&path)
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
}

#[test]
fn editing_rules_rights_keys_or_versions_executes_nothing() {
    let workspace = two_steps();
    run(&workspace, &[], 0);
    for (from, to, statuses) in [
        ("where: { continent: AN }", "rest: 1", ["fresh", "fresh"]),
        (
            "attribution: The gazetteer",
            "attribution: A gazetteer",
            ["fresh", "fresh"],
        ),
        (
            "raw/regions.csv: { key: code }",
            "raw/regions.csv: { key: name }",
            ["fresh", "fresh"],
        ),
        (
            "        key: code\n",
            "        key: name\n",
            ["fresh", "fresh"],
        ),
        (
            "evidence: bundled",
            "evidence: bundled\n    version: \"2\"",
            ["reused", "reused"],
        ),
    ] {
        workspace.edit("menba.yaml", from, to);
        assert_eq!(run(&workspace, &[], 0), statuses, "after {to}");
        workspace.menba(&["check", "regions"]).expect(0);
    }
    assert_eq!(executions(&workspace), ["succeeded", "succeeded"]);
    let log = workspace.menba(&["--json", "log"]).json();
    let runs = log["runs"].as_array().unwrap();
    let reused = runs.iter().find(|run| run["executor"] == "reused").unwrap();
    assert!(
        runs.iter()
            .any(|run| run["id"] == reused["reuses"] && run["executor"] == "command")
    );
}

#[test]
fn a_step_that_is_not_deterministic_is_never_reused() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "    code:",
        "    deterministic: false\n    code:",
    );
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    workspace.edit(
        "menba.yaml",
        "evidence: bundled",
        "evidence: bundled\n    version: \"2\"",
    );
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
}

#[test]
fn naming_a_step_leaves_the_later_ones_as_they_were() {
    let workspace = two_steps();
    run(&workspace, &[], 0);
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    assert_eq!(run(&workspace, &["filter"], 0), ["ran"]);
    workspace
        .menba(&["status"])
        .says("fresh  filter")
        .says("stale  copy");
    workspace
        .menba(&["trace", "final/regions.csv", "--key", "TR-06"])
        .expect(0)
        .says("Ankara");
    workspace
        .menba(&["trace", "out/regions.csv", "--key", "TR-06"])
        .expect(0)
        .says("Angora");
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("incomplete_runs");
    assert_eq!(run(&workspace, &[], 0), ["fresh", "ran"]);
    workspace
        .menba(&["run", "fitler"])
        .expect(2)
        .says("its steps are: filter, copy");
}

#[test]
fn an_edited_output_blocks_and_is_set_aside_not_lost() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    let made = workspace.read("out/regions.csv");
    workspace.edit("out/regions.csv", "Ankara", "my fix");
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("has been edited");
    let outcome = workspace.menba(&["run"]).expect(0).says("outputs put back");
    assert_eq!(workspace.read("out/regions.csv"), made);
    let kept = outcome
        .stderr
        .split('`')
        .find(|part| part.starts_with(".menba/replaced"))
        .unwrap();
    assert!(workspace.read(kept).contains("my fix"));

    fs::remove_dir_all(workspace.path("out")).unwrap();
    workspace.menba(&["status"]).says("is missing");
    run(&workspace, &[], 0);
    assert_eq!(workspace.read("out/regions.csv"), made);
    assert_eq!(executions(&workspace), ["succeeded"]);
}

#[test]
fn independent_steps_run_at_the_same_time() {
    let workspace = Workspace::new();
    let meeting = workspace.home();
    fs::create_dir_all(&meeting).unwrap();
    let step = |me: &str, other: &str| {
        let command = format!(
            "touch {0}/{me}; until [ -e {0}/{other} ]; do sleep 0.02; done; echo x > {me}.txt",
            meeting.display()
        );
        json!({ "run": command, "sandbox": "off", "limits": { "time": "60s" }, "outputs": { format!("{me}.txt"): {} } })
    };
    let steps = json!({ "a": step("a", "b"), "b": step("b", "a") });
    workspace.write(
        "menba.yaml",
        json!({ "menba": 1, "project": "p", "steps": steps }).to_string(),
    );
    assert_eq!(run(&workspace, &[], 0), ["ran", "ran"]);
}

#[test]
fn a_step_sees_only_what_it_declares() {
    let workspace = Workspace::small();
    workspace.write("raw/undeclared.csv", SMALL_REGIONS);
    let outside = workspace.path("raw/undeclared.csv");
    for path in ["raw/undeclared.csv", outside.to_str().unwrap()] {
        workspace.write("filter.sh", format!("cat {path} > out/regions.csv"));
        assert_eq!(run(&workspace, &[], 1), ["failed"]);
    }
}

fn folder_project() -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "menba.yaml",
        "menba: 1
project: scans
sources:
  scans: { license: CC0-1.0, evidence: bundled, files: { raw: { format: files } } }
steps:
  copy:
    run: cp -R raw/. out/
    inputs: [raw]
    outputs:
      out: { format: files, from: { raw: { match: { path: path } } } }
releases:
  scans: { license: CC0-1.0, outputs: [out] }
",
    );
    workspace.write("raw/a b/100% ş\n.txt", "one");
    workspace.write(std::ffi::OsStr::from_bytes(b"raw/latin-\xe7.txt"), "two");
    workspace
}

#[test]
fn file_names_may_hold_any_bytes() {
    let workspace = folder_project();
    run(&workspace, &[], 0);
    workspace
        .menba(&["publish", "scans@1", "--out", "dist", "--approve"])
        .expect(0);
    workspace.menba(&["verify", "dist"]).expect(0);
    let published = workspace.path(std::ffi::OsStr::from_bytes(b"dist/data/out/latin-\xe7.txt"));
    assert_eq!(fs::read(published).unwrap(), b"two");

    fs::remove_dir_all(workspace.path("raw/a b")).unwrap();
    run(&workspace, &[], 0);
    assert!(!workspace.path("out/a b/100% ş\n.txt").exists());
}

#[test]
fn a_link_is_followed_if_named_and_otherwise_refused_by_name() {
    let folder = folder_project();
    symlink("a b", folder.path("raw/link")).unwrap();
    folder
        .menba(&["run"])
        .expect(2)
        .says("`raw/link` is a symbolic link");

    let workspace = Workspace::small();
    fs::rename(
        workspace.path("raw/regions.csv"),
        workspace.path("elsewhere.csv"),
    )
    .unwrap();
    symlink("../elsewhere.csv", workspace.path("raw/regions.csv")).unwrap();
    assert_eq!(run(&workspace, &[], 0), ["ran"]);

    workspace.write("filter.sh", "ln -s ../raw/regions.csv out/regions.csv");
    workspace.menba(&["run"]).expect(1).says("symbolic link");
}

#[test]
fn shards_form_one_file_and_a_stray_header_is_named() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "inputs: [raw/regions.csv]",
        "inputs: [\"raw/*.csv\"]",
    );
    workspace.edit("menba.yaml", "raw/regions.csv", "raw/*.csv");
    workspace.write("raw/west.csv", "code,name,continent\nPT-11,Lisboa,EU\n");
    workspace.write(
        "filter.sh",
        "{ cat raw/regions.csv; tail -n +2 raw/west.csv; } | grep -v ',AN$' > out/regions.csv",
    );
    run(&workspace, &[], 0);
    let trace = workspace
        .menba(&["--json", "trace", "out/regions.csv", "--key", "PT-11"])
        .expect(0)
        .json();
    assert_eq!(trace["records"][0]["sources"][0]["row"], 5);

    workspace
        .menba(&[
            "withdraw",
            "raw/*.csv",
            "--key",
            "PT-11",
            "--reason",
            "asked",
        ])
        .expect(0);
    run(&workspace, &[], 0);
    assert!(!workspace.read("out/regions.csv").contains("Lisboa"));
    workspace
        .menba(&["publish", "regions@1", "--out", "dist", "--approve"])
        .expect(0);

    workspace.write("raw/west.csv", "code,title,continent\nPT-11,Lisboa,EU\n");
    workspace.menba(&["run"]).expect(2).says("raw/west.csv");
}

#[test]
fn a_folder_that_is_no_project_is_left_alone() {
    let workspace = Workspace::new();
    workspace.menba(&["run"]).expect(2).says("menba init");
    workspace.menba(&["log"]).expect(2).says("menba run");
    assert!(!workspace.path(".menba").exists());
}

#[test]
fn the_demo_is_blocked_then_published_and_can_be_repeated() {
    let workspace = Workspace::new();
    insta::assert_snapshot!(workspace.menba(&["demo"]).snapshot());
    let again = workspace.menba(&["--json", "demo"]).expect(0).json();
    assert_eq!(again["folder"], "menba-demo-2");
    assert_eq!(
        again["commands"][1]["answer"]["blocking"]["intake_partition_gaps"]["count"],
        1
    );
    workspace
        .menba(&["demo", "menba-demo"])
        .expect(2)
        .says("not an empty folder");
}
