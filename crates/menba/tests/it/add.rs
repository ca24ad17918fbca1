//! `add`, on shell scripts and Makefiles.

use serde_json::{Value, json};

use crate::support::{SMALL_REGIONS, Workspace};

fn project() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("raw/regions.csv", SMALL_REGIONS);
    workspace.write("raw/unread.csv", "id\n1\n");
    workspace
}

fn add(workspace: &Workspace, command: &[&str]) -> Value {
    let arguments = [
        &[
            "add",
            "--json",
            "--license",
            "CC0-1.0",
            "--evidence=bundled",
            "--",
        ],
        command,
    ]
    .concat();
    workspace.menba(&arguments).expect(0).json()
}

fn release(workspace: &Workspace) {
    workspace.menba(&["learn"]).expect(0);
    let publish = ["publish", "main@1", "--out", "dist", "--approve"];
    workspace.menba(&publish).expect(0);
    workspace.menba(&["verify", "dist"]).expect(0);
}

#[test]
fn only_what_was_read_is_declared_and_a_later_step_reads_an_earlier_one() {
    let workspace = project();
    workspace.write("lib/keep.awk", "BEGIN { FS = \",\" } $3 != \"AN\"\n");
    let script = "mkdir -p work; awk -f lib/keep.awk lib/../raw/regions.csv > work/kept.csv\n";
    workspace.write("keep.sh", script);
    let first = add(&workspace, &["sh", "keep.sh"]);
    assert_eq!(first["step"], "keep");
    assert_eq!(first["sources"], json!(["raw/regions.csv"]));
    assert_eq!(first["code"], json!(["keep.sh", "lib/keep.awk"]));
    assert!(!workspace.exists("work"), "it ran on a copy");

    let second = add(&workspace, &["cut -d, -f1,2 work/kept.csv > names.csv"]);
    assert_eq!(second["sources"], json!([]));
    assert_eq!(second["inputs"], json!(["work/kept.csv"]));
    release(&workspace);
    assert!(workspace.exists("dist/data/names.csv") && !workspace.exists("dist/data/work"));
    let trace = [
        "trace",
        "names.csv",
        "--row",
        "2",
        "--bundle",
        "dist",
        "--json",
    ];
    let trace = workspace.menba(&trace).expect(0).json();
    assert_eq!(trace["records"][0]["sources"][0]["row"], 3);
}

#[test]
fn a_makefile_is_run_although_its_targets_are_up_to_date() {
    let workspace = project();
    let makefile = "kept.csv: raw/regions.csv\n\tgrep -v ,AN $< > $@\n";
    workspace.write("Makefile", makefile);
    workspace.write("kept.csv", "made by hand\n");
    let added = add(&workspace, &["make"]);
    assert_eq!(added["code"], json!(["Makefile"]));
    assert_eq!(added["outputs"], json!(["kept.csv"]));
    assert_eq!(workspace.read("kept.csv"), "made by hand\n");
    release(&workspace);
}

#[test]
fn a_target_that_cannot_be_made_again_is_a_source() {
    let workspace = project();
    let makefile = "kept.csv: raw/regions.csv\n\tgrep -v ,AN $< > $@\nraw/regions.csv:\n\tfalse\n";
    workspace.write("Makefile", makefile);
    assert_eq!(
        add(&workspace, &["make"])["sources"],
        json!(["raw/regions.csv"])
    );
}

#[test]
fn shards_become_a_glob_and_words_stay_words() {
    let workspace = project();
    for number in 1..=3 {
        workspace.write(
            format!("raw/part-{number}.jsonl"),
            format!("{{\"id\":{number}}}\n"),
        );
    }
    let added = add(
        &workspace,
        &[
            "sh",
            "-c",
            "cat raw/part-*.jsonl > \"$0\"",
            "it's $all.jsonl",
        ],
    );
    assert_eq!(added["sources"], json!(["raw/*.jsonl"]));
    assert_eq!(added["outputs"], json!(["it's $all.jsonl"]));
    release(&workspace);
}

#[test]
fn without_a_licence_the_release_is_blocked() {
    let workspace = project();
    let added = workspace.menba(&["add", "--", "cp", "raw/regions.csv", "copy.csv"]);
    added
        .expect(0)
        .says("licence of the new sources is unknown");
    workspace.menba(&["learn"]).expect(0);
    workspace.menba(&["check", "main"]).expect(1);
}

#[test]
fn a_refusal_changes_no_file() {
    let workspace = project();
    let absolute = format!(
        "cp '{}' copy.csv",
        workspace.path("raw/regions.csv").display()
    );
    for (command, status, cause) in [
        ("rm raw/regions.csv; false", 1, "exited with status 1"),
        ("cat raw/regions.csv", 2, "wrote no data file"),
        (&absolute, 1, "by an absolute path"),
        (" ", 2, "no command"),
    ] {
        workspace
            .menba(&["add", "--", command])
            .expect(status)
            .says(cause);
    }
    let misspelt = [
        "add",
        "--license",
        "CC-BY-4",
        "--",
        "cp raw/regions.csv a.csv",
    ];
    workspace.menba(&misspelt).expect(2).says("CC-BY-4.0");
    assert!(!workspace.exists("menba.yaml"));

    add(&workspace, &["cp raw/regions.csv a.csv"]);
    let before = workspace.read("menba.yaml");
    for (command, cause) in [
        ("sort -o raw/regions.csv raw/regions.csv", "is a source"),
        ("cp raw/unread.csv a.csv", "the step `a` makes"),
    ] {
        workspace
            .menba(&["add", "--", command])
            .expect(1)
            .says(cause);
    }
    let again = ["add", "--name", "a", "--", "cp raw/unread.csv b.csv"];
    workspace.menba(&again).expect(1).says("another `--name`");
    assert_eq!(workspace.read("menba.yaml"), before);
    assert_eq!(workspace.read("raw/regions.csv"), SMALL_REGIONS);
}
