//! `key` and `authority`.

use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use serde_json::json;

use crate::support::Workspace;

#[test]
fn racing_first_uses_agree_on_one_private_key() {
    let workspace = Workspace::new();
    let start = |_| {
        workspace
            .command(&["key"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let racers: Vec<_> = (0..6).map(start).collect();
    let keys = racers
        .into_iter()
        .map(|it| it.wait_with_output().unwrap().stdout);
    let key = workspace.menba(&["key"]).expect(0).stdout;
    assert!(key.starts_with("ssh-ed25519 AAAA"));
    assert_eq!(keys.collect::<Vec<_>>(), vec![key.into_bytes(); 6]);

    assert_eq!(workspace.home().read_dir().unwrap().count(), 1);
    let file = workspace.home().join("id_ed25519").metadata().unwrap();
    assert_eq!(file.permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_named_key_is_used_and_never_made() {
    let mut workspace = Workspace::new();
    let other = workspace.menba_as("other", &["key"]).expect(0).stdout;
    let path = workspace.home().join("other/id_ed25519");
    workspace.environment = vec![("MENBA_KEY".into(), path.display().to_string())];
    assert_eq!(workspace.menba(&["key"]).expect(0).stdout, other);

    workspace.environment = vec![("MENBA_KEY".into(), "absent".into())];
    workspace.menba(&["key"]).expect(2).says("absent");
    workspace.write("absent", "some text");
    workspace
        .menba(&["key"])
        .expect(2)
        .says("not a private key");
}

#[test]
fn the_key_that_makes_a_ledger_founds_it_and_each_change_is_an_epoch() {
    let workspace = Workspace::small();
    let list = || {
        workspace
            .menba(&["--json", "authority", "list"])
            .expect(0)
            .json()
    };
    let key = workspace.menba(&["key"]).stdout;
    let roles = ["admin", "approver", "reviewer"];
    let founder = json!([{ "name": "founder", "key": key.trim(), "roles": roles }]);
    assert_eq!(list()["members"], founder);

    workspace.enrol("reviewer-a", "reviewer");
    workspace.enrol("reviewer-a", "reviewer");
    assert_eq!(list()["epoch"], 2);
    workspace.enrol("reviewer-a", "approver");
    insta::assert_snapshot!(workspace.menba(&["authority", "quorum", "3"]).snapshot(), @r"
    status 0
    --- stdout
    ledger  [id]
    epoch   4
    quorum  3

    founder     [key]  admin, approver, reviewer
    reviewer-a  [key]  approver, reviewer
    --- stderr
    warning: no correction can be accepted: the quorum is 3, and the reviewers number 2
    ");

    workspace
        .menba(&["authority", "remove", "reviewer-a"])
        .expect(0);
    assert_eq!(
        (&list()["members"], &list()["epoch"]),
        (&founder, &json!(5))
    );
}

#[test]
fn only_an_admin_changes_it_and_the_last_admin_stays() {
    let workspace = Workspace::small();
    workspace.enrol("approver-a", "approver");
    for change in [
        &[
            "authority",
            "add",
            "approver-a",
            "approver-a.pub",
            "--role",
            "admin",
        ][..],
        &["authority", "remove", "founder"],
        &["authority", "quorum", "2"],
    ] {
        workspace
            .menba_as("approver-a", change)
            .expect(1)
            .says("lacks the role `admin`");
    }
    let leave = ["authority", "remove", "founder"];
    let step_down = ["authority", "remove", "founder", "--role", "admin"];
    workspace.menba(&leave).expect(1).says("no admin");
    workspace.menba(&step_down).expect(1).says("no admin");

    workspace.enrol("admin-b", "admin");
    workspace.menba(&leave).expect(0);
    workspace.menba(&["authority", "quorum", "2"]).expect(1);
    workspace
        .menba_as("admin-b", &["authority", "quorum", "2"])
        .expect(0);
}

#[test]
fn a_member_has_one_name_and_one_key() {
    let workspace = Workspace::small();
    workspace.enrol("reviewer-a", "reviewer");
    workspace.write("b.pub", workspace.menba_as("b", &["key"]).stdout);
    workspace.write(
        "both.pub",
        workspace.read("b.pub") + &workspace.read("reviewer-a.pub"),
    );
    let add = |name, file| workspace.menba(&["authority", "add", name, file, "--role", "reviewer"]);
    add("twin", "reviewer-a.pub")
        .expect(1)
        .says("already known as `reviewer-a`");
    add("reviewer-a", "b.pub").expect(1).says("another key");
    add("b", "both.pub").expect(2).says("holds 2 keys");
    add("b", "menba.yaml").expect(2).says("line 1");
    add(" ", "b.pub").expect(2).says("not a name");
    workspace
        .menba(&["authority", "remove", "nobody"])
        .expect(2);
    workspace.menba(&["authority", "quorum", "0"]).expect(2);
}
