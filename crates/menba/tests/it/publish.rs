//! `approve`, `publish` and `verify`.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use menba_testing::shared_test;
use serde_json::json;

use crate::support::{Outcome, SMALL_REGIONS, Workspace};

const PUBLISH: &[&str] = &["--json", "publish", "regions@1", "--out", "dist"];

fn candidate(workspace: &Workspace) -> String {
    workspace.run_and_check()["candidate"]
        .as_str()
        .unwrap()
        .into()
}

fn approve(workspace: &Workspace, candidate: &str) -> Outcome {
    workspace.menba(&["approve", "regions@1", "--candidate", candidate])
}

fn approved() -> Workspace {
    let workspace = Workspace::small();
    approve(&workspace, &candidate(&workspace)).expect(0);
    workspace
}

#[track_caller]
fn publishes_nothing(workspace: &Workspace, status: i32, code: &str) {
    let answer = workspace.menba(PUBLISH).expect(status).json();
    assert_eq!(answer["error"]["code"], code, "{answer}");
    assert!(!workspace.path("dist").exists());
    assert_no_staging(workspace);
    let log = workspace.menba(&["--json", "log"]).expect(0).json();
    assert_eq!(log["releases"], json!([]));
}

fn assert_no_staging(workspace: &Workspace) {
    for entry in workspace.root().read_dir().unwrap() {
        assert!(
            !entry
                .unwrap()
                .file_name()
                .to_string_lossy()
                .contains("staging")
        );
    }
}

fn change_the_source(workspace: &Workspace) {
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
}

#[test]
fn check_approve_publish_verify() {
    let workspace = Workspace::small();
    workspace.menba(&["run"]).expect(0);
    insta::assert_snapshot!(workspace.menba(&["check", "regions"]).snapshot(), @r"
    status 0
    --- stdout
    regions can be published
      candidate    [id]
      closure      13 of 13 blocking sets are empty
      lineage      filter: confirmed by a trial on 3 records
    --- stderr
    next: menba approve regions@VERSION --candidate [id]
    ");
    let id = candidate(&workspace);
    assert_eq!(id, candidate(&workspace));
    insta::assert_snapshot!(approve(&workspace, &id).snapshot(), @r"
    status 0
    --- stdout
    approved regions@1
      candidate  [id]
      approver   founder, [key]
      epoch      1
    --- stderr
    next: menba publish regions@1 --out DIR
    ");
    insta::assert_snapshot!(workspace.menba(&PUBLISH[1..]).snapshot(), @r"
    status 0
    --- stdout
    published regions@1 in dist
      candidate  [id]
      manifest   [sha256]
      signed by  [key]
    --- stderr
    ");
    assert_eq!(
        workspace.read("dist/data/out/regions.csv"),
        workspace.read("out/regions.csv")
    );

    workspace.write("ours.pub", workspace.menba(&["key"]).stdout);
    workspace.write(
        "theirs.pub",
        workspace.menba_as("stranger", &["key"]).stdout,
    );
    fs::remove_dir_all(workspace.path(".menba")).unwrap();
    fs::remove_dir_all(workspace.home()).unwrap();
    fs::remove_file(workspace.path("menba.yaml")).unwrap();
    insta::assert_snapshot!(workspace.menba(&["verify", "dist"]).snapshot(), @r"
    status 0
    --- stdout
    regions@1 is valid
      every file matches the manifest, and the provenance closes
      lineage      filter: confirmed by a trial on 3 records
      the signer is not authenticated: name their key with --trust KEYFILE
    --- stderr
    ");
    let trusting = |file| workspace.menba(&["--json", "verify", "dist", "--trust", file]);
    let ours = trusting("ours.pub").expect(0).json();
    assert_eq!(
        (&ours["authenticated"], &ours["release"]),
        (&json!(true), &json!("regions@1"))
    );
    assert_eq!(
        trusting("theirs.pub").expect(1).json()["authenticated"],
        false
    );
    trusting("absent.pub").expect(2);
    assert!(!workspace.home().exists());

    workspace.write(
        "signers",
        format!("maintainer {}", workspace.read("ours.pub")),
    );
    let openssh = Command::new("ssh-keygen")
        .args("-Y verify -f signers -I maintainer -n menba -s dist/manifest.json.sig".split(' '))
        .current_dir(workspace.root())
        .stdin(File::open(workspace.path("dist/manifest.json")).unwrap())
        .output();
    assert!(openssh.unwrap().status.success());

    workspace.edit("dist/data/out/regions.csv", "Ankara", "Angora");
    insta::assert_snapshot!(workspace.menba(&["verify", "dist"]).snapshot(), @r"
    status 1
    --- stdout
    regions@1 is not valid
      `data/out/regions.csv` has changed: its SHA-256 is not [sha256]
    --- stderr
    ");
}

#[test]
fn nothing_is_published_without_an_approval_of_that_version() {
    let workspace = Workspace::small();
    let id = candidate(&workspace);
    publishes_nothing(&workspace, 1, "not_approved");
    workspace
        .menba(&["approve", "regions@2", "--candidate", &id])
        .expect(0);
    publishes_nothing(&workspace, 1, "not_approved");

    let as_other = workspace.menba(&["approve", "other@1", "--candidate", &id]);
    as_other.expect(1).says("a candidate of `regions`");
    workspace
        .menba(&["approve", "regions@latest", "--candidate", &id])
        .expect(2);
    approve(&workspace, "00000000-0000-4000-8000-000000000000").expect(2);
    let stranger = workspace.menba_as("stranger", &["approve", "regions@1", "--candidate", &id]);
    stranger.expect(1).says("lacks the role `approver`");
    publishes_nothing(&workspace, 1, "not_approved");
}

#[test]
fn a_blocked_candidate_can_be_queried_but_not_approved() {
    let workspace = Workspace::small();
    workspace.edit("menba.yaml", "continent: AN", "continent: OC");
    let id = candidate(&workspace);
    approve(&workspace, &id)
        .expect(1)
        .says("blocked by intake_partition_gaps");
    workspace
        .publish_as("regions@1", "dist")
        .expect(1)
        .says("AQ-01");
    publishes_nothing(&workspace, 1, "not_approved");
    let trace = [
        "trace",
        "out/regions.csv",
        "--key",
        "TR-34",
        "--candidate",
        &id,
    ];
    workspace.menba(&trace).expect(0).says("raw/regions.csv");
}

#[test]
fn drift_after_approval_publishes_nothing() {
    let drifts: [fn(&Workspace); 6] = [
        change_the_source,
        |it| it.edit("out/regions.csv", "Ankara", "Angora"),
        |it| it.edit("filter.sh", "grep", "# changed\ngrep"),
        |it| it.edit("menba.yaml", "The gazetteer", "Another"),
        |it| it.add_to_release("limitations: [partial_coverage]"),
        |it| {
            change_the_source(it);
            it.menba(&["run"]).expect(0);
        },
    ];
    for drift in drifts {
        let workspace = approved();
        drift(&workspace);
        publishes_nothing(&workspace, 1, "drift");
    }
}

#[test]
fn a_stale_epoch_or_a_revoked_key_publishes_nothing() {
    let workspace = approved();
    let id = candidate(&workspace);
    workspace.enrol("approver-a", "approver");
    publishes_nothing(&workspace, 1, "stale_epoch");
    workspace
        .menba_as("approver-a", &["approve", "regions@1", "--candidate", &id])
        .expect(0);
    workspace
        .menba(&["authority", "remove", "approver-a"])
        .expect(0);
    publishes_nothing(&workspace, 1, "revoked_key");
    approve(&workspace, &id).expect(0);
    workspace.menba(PUBLISH).expect(0);
}

#[test]
fn a_withdrawal_after_approval_publishes_nothing() {
    let workspace = approved();
    let id = candidate(&workspace);
    let withdraw = [
        "withdraw",
        "raw/regions.csv",
        "--key",
        "TR-06",
        "--reason",
        "asked",
    ];
    workspace.menba(&withdraw).expect(0);
    publishes_nothing(&workspace, 1, "withdrawn");
    approve(&workspace, &id).expect(1).says("withdrawn");
}

#[test]
fn only_the_pinned_ledger_approves_and_publishes() {
    let workspace = approved();
    let id = candidate(&workspace);
    let other = "00000000-0000-4000-8000-000000000000";
    workspace.add_to_pipeline(&format!("ledger: {other}\n"));
    approve(&workspace, &id).expect(1).says("pins the ledger");
    workspace
        .publish_as("regions@1", "dist")
        .expect(1)
        .says("pins the ledger");
    publishes_nothing(&workspace, 1, "wrong_ledger");
    let authority = workspace.menba(&["--json", "authority", "list"]).json();
    workspace.edit("menba.yaml", other, authority["ledger"].as_str().unwrap());
    workspace.menba(PUBLISH).expect(0);
}

#[test]
fn a_damaged_part_publishes_nothing() {
    let workspace = approved();
    let blobs = workspace.files_in(".menba/blobs");
    let (path, _) = blobs
        .iter()
        .find(|(_, it)| it.starts_with(b"# Attribution"))
        .unwrap();
    let path = workspace.path(".menba/blobs").join(path);
    fs::remove_file(&path).unwrap();
    fs::write(&path, "# No credit").unwrap();
    publishes_nothing(&workspace, 3, "integrity_error");
    workspace.menba(&["check", "regions"]).expect(3);
}

#[test]
fn repeating_a_publication_completes_or_confirms_it() {
    let workspace = approved();
    let status = |outcome: Outcome| outcome.expect(0).json()["status"].clone();
    assert_eq!(status(workspace.menba(PUBLISH)), "published");
    let bundle = workspace.files_in("dist");
    // The claim outlives the epoch of its approval.
    workspace.enrol("approver-a", "approver");
    for arguments in [PUBLISH.to_vec(), [PUBLISH, &["--approve"]].concat()] {
        assert_eq!(status(workspace.menba(&arguments)), "confirmed");
        // What a crash between the commit and the rename leaves.
        fs::remove_dir_all(workspace.path("dist")).unwrap();
        assert_eq!(
            status(workspace.menba_as("approver-a", &arguments)),
            "completed"
        );
        assert_eq!(workspace.files_in("dist"), bundle);
    }
    workspace
        .publish_as("regions@1", "elsewhere/deep")
        .expect(0);
    assert_eq!(workspace.files_in("elsewhere/deep"), bundle);

    workspace.write("dist/extra", "");
    workspace.menba(PUBLISH).expect(1).says("is already there");
}

#[test]
fn other_content_under_a_used_version_is_refused() {
    let workspace = Workspace::small();
    workspace.run_and_publish();
    change_the_source(&workspace);
    approve(&workspace, &candidate(&workspace))
        .expect(1)
        .says("with other content");
    workspace
        .publish_as("regions@1", "again")
        .expect(1)
        .says("with other content");
    workspace
        .menba(&["publish", "regions@1", "--out", "again"])
        .expect(1);
    assert!(!workspace.path("again").exists());
}

#[test]
fn what_is_at_the_target_is_kept_and_the_version_stays_free() {
    let workspace = approved();
    workspace.write("folder/keep", "mine");
    workspace.write("file", "mine");
    std::os::unix::fs::symlink("nowhere", workspace.path("link")).unwrap();
    for target in ["folder", "file", "link", "."] {
        workspace
            .publish_as("regions@1", target)
            .expect(1)
            .says("is already there");
    }
    workspace.publish_as("regions@1", "file/below").expect(2);
    assert_eq!(
        [workspace.read("folder/keep"), workspace.read("file")],
        ["mine"; 2]
    );
    fs::create_dir(workspace.path("dist")).unwrap();
    assert_eq!(
        workspace.menba(PUBLISH).expect(0).json()["status"],
        "published"
    );
}

fn race(commands: impl Iterator<Item = Command>) -> Vec<Outcome> {
    let start = |mut it: Command| it.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let racers: Vec<_> = commands.map(|command| start(command).unwrap()).collect();
    racers
        .into_iter()
        .map(|it| it.wait_with_output().unwrap().into())
        .collect()
}

#[test]
fn racers_with_the_same_runs_publish_one_bundle() {
    let workspace = Workspace::small();
    workspace.menba(&["run"]).expect(0);
    let targets = ["a", "a", "a", "b", "c"];
    let publish =
        |out| workspace.command(&["--json", "publish", "regions@1", "--approve", "--out", out]);
    let outcomes = race(targets.into_iter().map(publish));
    let answers = outcomes.into_iter().map(|outcome| outcome.expect(0).json());
    assert_eq!(
        answers
            .filter(|answer| answer["status"] == "published")
            .count(),
        1
    );
    assert!(
        targets
            .iter()
            .all(|it| workspace.files_in(it) == workspace.files_in("a"))
    );
    workspace.menba(&["verify", "a"]).expect(0);
    assert_no_staging(&workspace);
}

#[test]
fn of_racers_with_other_content_one_wins_whole() {
    let (first, second) = (Workspace::small(), Workspace::small());
    first.menba(&["run"]).expect(0);
    // Two checkouts of one ledger and one set of runs, which differ in what they declare.
    std::os::unix::fs::symlink(first.path(".menba"), second.path(".menba")).unwrap();
    second.write("out/regions.csv", first.read("out/regions.csv"));
    second.add_to_release("limitations: [partial_coverage]");
    let publish = |workspace: &Workspace| {
        let mut command = workspace.command(PUBLISH);
        command.env("MENBA_HOME", first.home());
        command
    };
    for workspace in [&first, &second] {
        approve(
            &first,
            workspace.check_json()["candidate"].as_str().unwrap(),
        )
        .expect(0);
    }
    let outcomes = race([&first, &second].into_iter().map(publish));
    assert_eq!(
        outcomes.iter().filter(|it| it.status == 0).count(),
        1,
        "{outcomes:#?}"
    );
    for (outcome, workspace) in outcomes.into_iter().zip([&first, &second]) {
        if outcome.status == 0 {
            workspace.menba(&["verify", "dist"]).expect(0);
        } else {
            outcome.expect(1).says("version_taken");
            assert!(!workspace.path("dist").exists());
        }
        assert_no_staging(workspace);
    }
}

#[test]
fn publishing_says_what_the_previous_version_loses() {
    let workspace = Workspace::small();
    workspace.run_and_publish();
    workspace.write(
        "raw/regions.csv",
        format!("{SMALL_REGIONS}FR-75,Paris,EU\n"),
    );
    workspace.menba(&["run"]).expect(0);
    workspace
        .publish_as("regions@9", "9")
        .expect(0)
        .says("keeps every field and record of regions@1");

    workspace.edit("raw/regions.csv", "NA-KH,Khomas,AF\n", "");
    workspace.edit("filter.sh", " >", " | cut -d, -f1,2 >");
    workspace.menba(&["run"]).expect(0);
    insta::assert_snapshot!(workspace.publish_as("regions@10", "10").snapshot(), @r"
    status 0
    --- stdout
    published regions@10 in 10
      candidate  [id]
      manifest   [sha256]
      signed by  [key]
      bundled evidence shows fields that no output has:
        raw/regions.csv: continent
    removed since regions@9:
      out/regions.csv: the field `continent`, 1 record
    --- stderr
    ");

    workspace.edit(
        "menba.yaml",
        "        key: code",
        "        key: code\n        entity: places",
    );
    workspace.menba(&["run"]).expect(0);
    let renamed = workspace.publish_as("regions@11", "11").expect(0);
    renamed
        .says("since regions@10")
        .says("the whole file, 3 records");
}

#[shared_test]
fn the_worked_pipelines_publish_and_verify() {
    for name in ["regions", "lexicon"] {
        let workspace = Workspace::shared(name);
        workspace.menba(&["run"]).expect(0);
        workspace.publish_as(&format!("{name}@1"), "dist").expect(0);
        fs::remove_dir_all(workspace.path(".menba")).unwrap();
        workspace.menba(&["verify", "dist"]).expect(0);
        assert!(
            workspace
                .read("dist/ATTRIBUTION.md")
                .contains("CC-BY-SA-4.0")
        );
    }
}
