//! `run` on bad input, and when a step or menba itself is stopped.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::run::{executions, run, two_steps};
use crate::support::{Outcome, Workspace};

/// Starts `menba run`, and returns once it has printed `text` on stderr.
fn run_until(workspace: &Workspace, text: &str) -> Child {
    let mut child = workspace
        .command(&["run"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(
        lines.any(|line| line.unwrap().contains(text)),
        "it never printed {text:?}"
    );
    child
}

fn finish(child: Child) -> Outcome {
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_failed_step_is_on_record_and_changes_nothing() {
    let workspace = two_steps();
    run(&workspace, &[], 0);
    let before = workspace.read("out/regions.csv");
    workspace.write(
        "filter.sh",
        "echo half > out/regions.csv; echo it broke >&2; exit 7",
    );
    insta::assert_snapshot!(workspace.menba(&["run"]).snapshot());
    assert_eq!(workspace.read("out/regions.csv"), before);
    assert_eq!(executions(&workspace), ["succeeded", "succeeded", "failed"]);
    workspace
        .menba(&["trace", "final/regions.csv", "--key", "TR-34"])
        .expect(0);
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("incomplete_runs");
    workspace
        .menba(&["--quiet", "run"])
        .expect(1)
        .says("it broke");

    workspace.write("filter.sh", "true");
    workspace
        .menba(&["run"])
        .expect(1)
        .says("did not write `out/regions.csv`");
}

#[test]
fn a_step_that_times_out_is_on_record() {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "    code:",
        "    limits: { time: 200ms }\n    code:",
    );
    workspace.write("filter.sh", "sleep 600");
    assert_eq!(run(&workspace, &[], 1), ["failed"]);
    assert_eq!(executions(&workspace), ["timed_out"]);
}

#[test]
fn a_step_that_is_interrupted_or_killed_is_on_record() {
    for (signal, status) in [("-INT", 1), ("-TERM", 1), ("-KILL", -1)] {
        let workspace = Workspace::small();
        let script = workspace.read("filter.sh");
        workspace.write("filter.sh", format!("{script}echo started; sleep 600"));
        let child = run_until(&workspace, "started");
        let kill = format!("kill {signal} {}", child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        finish(child).expect(status);
        assert!(!workspace.path("out/regions.csv").exists());

        workspace.write("filter.sh", script);
        assert_eq!(run(&workspace, &[], 0), ["ran"]);
        assert_eq!(
            executions(&workspace),
            ["interrupted", "succeeded"],
            "{signal}"
        );
        assert_eq!(workspace.path(".menba/tmp").read_dir().unwrap().count(), 0);
    }
}

/// A project whose step goes on only once the file `go` is in the project.
fn held() -> Workspace {
    let workspace = Workspace::small();
    workspace.edit(
        "menba.yaml",
        "    code:",
        "    sandbox: \"off\"\n    limits: { time: 120s }\n    code:",
    );
    let wait = format!(
        "echo started; until [ -e {} ]; do sleep 0.02; done\n",
        workspace.path("go").display()
    );
    workspace.write("filter.sh", wait + &workspace.read("filter.sh"));
    workspace
}

#[test]
fn a_second_run_waits_for_the_first() {
    let workspace = held();
    let first = run_until(&workspace, "started");
    let second = run_until(&workspace, "waiting for another menba");
    workspace.write("go", "");
    finish(first).expect(0).says("ran");
    finish(second).expect(0).says("fresh");
}

#[test]
fn an_input_edited_during_a_run_does_not_pass_as_fresh() {
    let workspace = held();
    let running = run_until(&workspace, "started");
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    workspace.write("go", "");
    finish(running).expect(0);
    assert!(workspace.read("out/regions.csv").contains("Ankara"));
    workspace
        .menba(&["status"])
        .says("`raw/regions.csv` changed");
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
}

#[test]
fn malformed_input_names_its_file_and_line() {
    let workspace = Workspace::small();
    workspace.edit("raw/regions.csv", "Khomas,AF", "Khomas,AF,extra");
    workspace
        .menba(&["run"])
        .expect(2)
        .says("raw/regions.csv")
        .says("line 4")
        .says("hint:");

    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "inputs:", "imputs:");
    workspace
        .menba(&["run"])
        .expect(2)
        .says("line 14")
        .says("inputs");

    let workspace = Workspace::small();
    std::fs::remove_file(workspace.path("raw/regions.csv")).unwrap();
    let answer = workspace.menba(&["--json", "run"]).expect(2).json();
    assert_eq!(answer["error"]["code"], "missing_file");
}

#[test]
fn a_malformed_output_or_report_is_not_accepted() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    let (script, before) = (
        workspace.read("filter.sh"),
        workspace.read("out/regions.csv"),
    );
    workspace.write(
        "filter.sh",
        format!("{script}echo a,b,c,d >> out/regions.csv"),
    );
    workspace
        .menba(&["run"])
        .expect(2)
        .says("out/regions.csv")
        .says("line 5");
    assert!(
        workspace
            .read(".menba/rejected/out/regions.csv")
            .contains("a,b,c,d")
    );

    workspace.write(
        "filter.sh",
        format!("{script}echo '{{' > $MENBA_LINEAGE/report.jsonl"),
    );
    workspace.edit("menba.yaml", "match: { code: code }", "by: reported");
    workspace
        .menba(&["run"])
        .expect(2)
        .says("report.jsonl")
        .says("line 1");
    assert_eq!(workspace.read("out/regions.csv"), before);
    workspace.menba(&["log"]).says("filter: rules failed");
}

#[test]
fn a_flood_of_output_is_cut() {
    let workspace = Workspace::small();
    workspace.write(
        "filter.sh",
        format!("yes | head -n 20000\n{}", workspace.read("filter.sh")),
    );
    let outcome = workspace
        .menba(&["run"])
        .expect(0)
        .says("further output is not shown");
    assert!(outcome.stderr.lines().count() < 300);
}

/// Changes the ledger's copy of a file, and not its size.
fn damage_blob_of(workspace: &Workspace, file: &str, from: &str, to: &str) {
    let text = workspace.read(file);
    let mut blob = workspace.blob(menba_model::Digest::of(text.as_bytes()));
    let mut damaged = text.replacen(from, to, 1).into_bytes();
    if !blob.exists() {
        let mut packs = std::fs::read_dir(workspace.path(".menba/blobs/packs")).unwrap();
        blob = packs.next().unwrap().unwrap().path();
        damaged = std::fs::read(&blob).unwrap();
        *damaged.last_mut().unwrap() ^= 1;
    }
    std::fs::remove_file(&blob).unwrap();
    std::fs::write(&blob, damaged).unwrap();
}

#[test]
fn a_step_gets_the_captured_bytes_of_a_small_or_a_large_input_or_does_not_run() {
    for size in [1 << 10, 16 << 20] {
        let workspace = Workspace::new();
        workspace.write("raw/big.bin", "x".repeat(size));
        workspace.write(
            "menba.yaml",
            "menba: 1
project: big
sources:
  dump: { files: { raw/big.bin: {} } }
steps:
  count:
    run: tr -cd x < raw/big.bin | wc -c > out/size
    inputs: [raw/big.bin]
    outputs: { out/size: { from: { raw/big.bin: whole } } }
",
        );
        // Until its change time has settled, a file is captured anew, which would mend the blob.
        std::thread::sleep(std::time::Duration::from_millis(50));
        run(&workspace, &[], 0);
        assert_eq!(workspace.read("out/size").trim(), size.to_string());

        damage_blob_of(&workspace, "raw/big.bin", "x", "y");
        workspace.edit("menba.yaml", "wc -c", "wc -m");
        workspace.menba(&["run"]).expect(3).says("is damaged");
    }
}

#[test]
fn a_damaged_blob_blocks_until_a_forced_run_mends_it() {
    let workspace = Workspace::small();
    run(&workspace, &[], 0);
    damage_blob_of(&workspace, "raw/regions.csv", "Ankara", "Angora");
    workspace.menba(&["check", "regions"]).expect(3);
    workspace
        .menba(&["trace", "out/regions.csv", "--key", "TR-06"])
        .expect(3);
    run(&workspace, &["--force"], 0);
    workspace.menba(&["check", "regions"]).expect(0);
}
