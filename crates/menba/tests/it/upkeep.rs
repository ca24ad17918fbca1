//! `contract`, `fsck`, `gc`, `backup` and `restore`. The team tests repeat the cases on servers.

use std::fs;
use std::path::PathBuf;

use menba_model::Digest;

use crate::support::{SMALL_REGIONS, Workspace, blob_name};

pub fn publish(workspace: &Workspace, release: &str) {
    workspace.menba(&["run"]).expect(0);
    workspace
        .menba(&[
            "publish",
            release,
            "--approve",
            "--out",
            &format!("dist/{release}"),
        ])
        .expect(0);
}

pub fn traced(workspace: &Workspace, scope: &[&str]) -> serde_json::Value {
    let arguments = [
        &["--json", "trace", "out/regions.csv", "--key", "TR-34"],
        scope,
    ]
    .concat();
    workspace.menba(&arguments).expect(0).json()
}

fn spoil(path: &PathBuf) {
    fs::remove_file(path).unwrap();
    fs::write(path, "spoiled").unwrap();
}

fn removed(workspace: &Workspace, flags: &[&str]) -> u64 {
    let answer = workspace
        .menba(&[&["--json", "gc"], flags].concat())
        .expect(0)
        .json();
    answer["removed"].as_u64().unwrap()
}

pub fn gc_keeps_what_is_needed(workspace: &Workspace) {
    publish(workspace, "regions@1");
    for (from, to) in [("Ankara", "Angora"), ("Angora", "Ancyra")] {
        workspace.edit("raw/regions.csv", from, to);
        workspace.menba(&["run"]).expect(0);
    }
    let garbage = removed(workspace, &["--dry-run"]);
    assert!(garbage > 0);
    assert_eq!(removed(workspace, &[]), garbage);
    assert_eq!(removed(workspace, &[]), 0);
    assert_eq!(removed(workspace, &["--old-sources"]), 1);

    workspace.menba(&["fsck"]).expect(0);
    workspace.menba(&["log"]).expect(0);
    workspace.menba(&["replay", "regions@1"]).expect(0);
    traced(workspace, &["--release", "regions@1"]);
    traced(workspace, &[]);
    // The step ran on these bytes before, and its output is gone.
    workspace.edit("raw/regions.csv", "Ancyra", "Angora");
    assert_eq!(
        workspace.menba(&["--json", "run"]).expect(0).json()["steps"][0]["status"],
        "ran"
    );
    workspace.menba(&["check", "regions"]).expect(0);
    workspace.menba(&["fsck"]).expect(0);
}

pub fn gc_refuses_during_a_run(workspace: &Workspace) {
    let script = "touch started\nwhile [ ! -e go ]; do sleep 0.05; done\n";
    let script = script.replace(
        "started",
        &format!("'{}'", workspace.path("started").display()),
    );
    let script = script.replace(" go ", &format!(" '{}' ", workspace.path("go").display()));
    workspace.edit("filter.sh", "grep", &format!("{script}grep"));
    workspace.edit("menba.yaml", "    code:", "    sandbox: off\n    code:");
    let mut run = workspace
        .command(&["--quiet", "--json", "run"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !workspace.path("started").exists() {
        assert!(run.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    let refused = workspace.menba(&["gc", "--old-sources"]);
    workspace.write("go", "");
    assert!(run.wait().unwrap().success());
    refused.expect(1).says("another command is writing");
    workspace.menba(&["gc"]).expect(0);
    workspace.menba(&["fsck"]).expect(0);
}

/// `target` has no ledger yet.
pub fn a_backup_restores_elsewhere(source: &Workspace, target: &Workspace) {
    publish(source, "regions@1");
    source.menba(&["backup", "backup"]).expect(0);
    source
        .menba(&["backup", "backup"])
        .expect(1)
        .says("is there already");
    let backup = source.path("backup");
    for _ in 0..2 {
        target
            .menba(&["restore", backup.to_str().unwrap()])
            .expect(0);
    }
    target.menba(&["fsck"]).expect(0);
    let release = ["--release", "regions@1"];
    assert_eq!(traced(target, &release), traced(source, &release));
    target.menba(&["replay", "regions@1"]).expect(0);
}

#[test]
fn gc_keeps_what_is_needed_in_a_local_ledger() {
    gc_keeps_what_is_needed(&Workspace::small());
}

#[test]
fn gc_frees_blocked_and_superseded_candidates_and_no_other() {
    let workspace = Workspace::small();
    let check = |status| {
        workspace.menba(&["run"]).expect(0);
        let checked = workspace
            .menba(&["--json", "check", "regions"])
            .expect(status);
        checked.json()["candidate"].as_str().unwrap().to_owned()
    };
    let approved = check(0);
    let approve = |version, id: &str| workspace.menba(&["approve", version, "--candidate", id]);
    approve("regions@1", &approved).expect(0);
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    let (superseded, its_source) = (check(0), workspace.read("raw/regions.csv"));
    workspace.edit("raw/regions.csv", "Angora", "Ancyra");
    let newest = check(0);
    workspace.edit("filter.sh", "',AN$'", "',A[NF]$'");
    let blocked = check(1);
    workspace.edit("raw/regions.csv", "Ancyra", "Engürü");
    let current = check(1);

    assert!(removed(&workspace, &["--old-sources"]) > 0);
    assert!(!workspace.blob(Digest::of(its_source.as_bytes())).exists());
    workspace.menba(&["fsck"]).expect(0);
    workspace.menba(&["backup", "backup"]).expect(0);
    let summary = |id: &str| workspace.menba(&["summary", "--candidate", id]);
    for kept in [&approved, &newest, &current] {
        summary(kept).expect(0);
    }
    for freed in [&superseded, &blocked] {
        summary(freed).expect(2).says("is no longer kept");
    }
}

#[test]
fn the_runs_of_a_freed_candidate_can_be_checked_and_published_again() {
    let workspace = Workspace::small();
    workspace.menba(&["run"]).expect(0);
    // Another credit makes another candidate of the same runs.
    workspace.menba(&["check", "regions"]).expect(0);
    workspace.edit("menba.yaml", "The gazetteer", "A gazetteer");
    workspace.menba(&["check", "regions"]).expect(0);
    assert!(removed(&workspace, &[]) > 0);
    workspace.edit("menba.yaml", "A gazetteer", "The gazetteer");
    publish(&workspace, "regions@1");
    workspace.menba(&["fsck"]).expect(0);
}

#[test]
fn gc_refuses_during_a_local_run() {
    gc_refuses_during_a_run(&Workspace::small());
}

#[test]
fn a_local_backup_restores_elsewhere() {
    a_backup_restores_elsewhere(&Workspace::small(), &Workspace::small());
}

#[test]
fn gc_leaves_another_ledger_s_blobs_and_stops_at_damage() {
    let (first, mut second) = (Workspace::small(), Workspace::small());
    publish(&first, "regions@1");
    second.environment.push((
        "MENBA_BLOBS".into(),
        first.path(".menba/blobs").to_str().unwrap().into(),
    ));
    second.menba(&["run"]).expect(0);
    second
        .menba(&["gc"])
        .expect(1)
        .says("keeps its blobs in the same place");

    let third = Workspace::small();
    third.menba(&["run"]).expect(0);
    let ledger = rusqlite::Connection::open(third.path(".menba/ledger.sqlite")).unwrap();
    ledger
        .execute(
            "UPDATE workspace_selection SET graph = ?1",
            [Digest::of(b"lost").to_string()],
        )
        .unwrap();
    third.menba(&["gc", "--old-sources"]).expect(3);
    assert!(third.blob(Digest::of(SMALL_REGIONS.as_bytes())).exists());
}

#[test]
fn fsck_names_damaged_blobs_and_restore_mends_them() {
    let workspace = Workspace::small();
    publish(&workspace, "regions@1");
    workspace.menba(&["backup", "backup"]).expect(0);
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    let output = workspace.read("out/regions.csv");
    publish(&workspace, "regions@2");
    spoil(&workspace.blob(Digest::of(SMALL_REGIONS.as_bytes())));
    fs::remove_file(workspace.blob(Digest::of(output.as_bytes()))).unwrap();
    let found = workspace
        .menba(&["--json", "fsck"])
        .expect(3)
        .says("raw/regions.csv")
        .says("is missing")
        .json();
    assert_eq!(found["damage"].as_array().unwrap().len(), 2);
    workspace.menba(&["backup", "second"]).expect(3);
    assert!(!workspace.path("second").exists());

    assert_eq!(
        workspace
            .menba(&["--json", "restore", "backup"])
            .expect(0)
            .json()["blobs"],
        2
    );
    workspace.menba(&["fsck"]).expect(0).says("intact");
    traced(&workspace, &["--release", "regions@2"]);
}

#[test]
fn fsck_finds_rows_that_were_rewritten() {
    let workspace = Workspace::small();
    publish(&workspace, "regions@1");
    let ledger = rusqlite::Connection::open(workspace.path(".menba/ledger.sqlite")).unwrap();
    for (table, change) in [
        ("process_contract", "definition = '{}'"),
        ("process_run_input", "sha256 = lower(hex(zeroblob(32)))"),
        ("provenance_assertion", "payload = '{}'"),
        (
            "provenance_release_manifest",
            "member_root = lower(hex(zeroblob(32)))",
        ),
        (
            "authority_epoch",
            "snapshot = replace(snapshot, 'founder', 'someone')",
        ),
        (
            "registry_entry",
            "entry = replace(entry, 'regions@1', 'regions@9')",
        ),
    ] {
        ledger
            .execute_batch(&format!(
                "DROP TRIGGER {table}_no_update; UPDATE {table} SET {change}"
            ))
            .unwrap();
    }
    let mut found = workspace.menba(&["fsck"]).expect(3);
    for words in [
        "the trigger",
        "the contract",
        "the run",
        "the assertion",
        "the manifest",
        "authority epoch 1",
        "approver signed",
        "no approval",
    ] {
        found = found.says(words);
    }
}

#[test]
fn restore_refuses_another_ledger_and_a_damaged_backup() {
    let (source, other, empty) = (Workspace::small(), Workspace::small(), Workspace::small());
    source.menba(&["run"]).expect(0);
    other.menba(&["run"]).expect(0);
    source.menba(&["backup", "backup"]).expect(0);
    let backup = source.path("backup");
    other
        .menba(&["restore", backup.to_str().unwrap()])
        .expect(1)
        .says("holds the history of the ledger");
    other
        .menba(&["restore", "raw"])
        .expect(2)
        .says("no ledger in `raw`");
    other
        .menba(&["migrate", "--from"])
        .expect(2)
        .says("MENBA_LEDGER");
    let source = blob_name(Digest::of(SMALL_REGIONS.as_bytes()));
    spoil(&backup.join("blobs").join(source));
    empty
        .menba(&["restore", backup.to_str().unwrap()])
        .expect(3)
        .says("raw/regions.csv");
    assert!(!empty.path(".menba/ledger.sqlite").exists());
}

#[test]
fn contract_reports_drift() {
    let workspace = Workspace::new();
    assert_eq!(
        workspace.menba(&["--json", "contract"]).expect(0).json()["relations"],
        31
    );
    workspace.write(
        "contract.yml",
        workspace.menba(&["contract", "--print"]).expect(0).stdout,
    );
    workspace.edit("contract.yml", "default: deny", "default: allow");
    let found = workspace
        .menba(&["--json", "contract", "contract.yml"])
        .expect(1)
        .says("root_lock")
        .json();
    workspace.write("root.lock", found["root"].as_str().unwrap());
    let found = workspace
        .menba(&["contract", "contract.yml", "--lock", "root.lock"])
        .expect(1)
        .says("disclosure:");
    assert!(!found.stdout.contains("root_lock"));
    workspace
        .menba(&["contract", "root.lock"])
        .expect(2)
        .says("root.lock");
}

#[test]
fn gc_drops_a_verdict_with_its_blob() {
    let workspace = Workspace::small();
    workspace.menba(&["run"]).expect(0);
    let verdict = Digest::of(b"a verdict");
    workspace.write(workspace.blob(verdict), "a verdict");
    let ledger = rusqlite::Connection::open(workspace.path(".menba/ledger.sqlite")).unwrap();
    let insert =
        format!("INSERT INTO trial_verdict (key, verdict) VALUES ('{verdict}', '{verdict}')");
    ledger.execute_batch(&insert).unwrap();
    workspace.menba(&["gc"]).expect(0);
    assert!(!workspace.blob(verdict).exists());
    let left = ledger.query_row("SELECT count(*) FROM trial_verdict", [], |row| row.get(0));
    assert_eq!(left, Ok(0));
}
