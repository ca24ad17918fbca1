//! Rows that were changed behind menba's back.

use super::{RENAME, refused};
use crate::support::Workspace;

fn alter(workspace: &Workspace, table: &str, column: &str, from: &str, to: &str) {
    let ledger = rusqlite::Connection::open(workspace.path(".menba/ledger.sqlite")).unwrap();
    let change = format!("{column} = replace({column}, '{from}', '{to}')");
    let script = format!("DROP TRIGGER IF EXISTS {table}_no_update; UPDATE {table} SET {change}");
    ledger.execute_batch(&script).unwrap();
}

#[test]
fn what_was_not_reviewed_is_not_applied() {
    for (table, column, from, to) in [
        ("curation_action", "payload", "Angora", "Forged"),
        ("curation_proposal", "reason", "private", "forged"),
        (
            "curation_review",
            "details",
            "\"comment\":\"",
            "\"comment\":\"forged",
        ),
    ] {
        let workspace = Workspace::curable();
        let id = workspace.propose(RENAME);
        workspace.accept(&id);
        alter(&workspace, table, column, from, to);
        refused(workspace.curate(&["apply", &id]), 3, "integrity_error");
        assert_eq!(workspace.live_state()["count"], 0);
    }
}

#[test]
fn a_stored_state_without_its_root_is_passed_over_and_can_be_rebuilt() {
    let workspace = Workspace::curable();
    workspace.carry(&workspace.propose(RENAME), 1);
    alter(
        &workspace,
        "curation_effective_state",
        "state",
        "Angora",
        "Forged",
    );
    workspace.menba(&["run"]).expect(0);
    assert!(workspace.read("out/fixed.csv").contains("Angora"));
    workspace
        .curate(&["state", "fixes@1", "--rebuild"])
        .expect(0);

    // Only the stored state can answer now.
    alter(&workspace, "curation_action", "payload", "Angora", "Forged");
    workspace
        .curate(&["state", "fixes@1"])
        .expect(0)
        .says("Angora");
    refused(
        workspace.curate(&["state", "fixes@1", "--rebuild"]),
        3,
        "integrity_error",
    );
    workspace
        .curate(&["state", "fixes@1"])
        .expect(0)
        .says("Angora");
    workspace
        .menba(&["fsck"])
        .expect(3)
        .says("is not what was proposed");
}

#[test]
fn a_changed_event_or_result_is_found() {
    let workspace = Workspace::curable();
    workspace.carry(&workspace.propose(RENAME), 1);
    alter(
        &workspace,
        "curation_event",
        "payload",
        "approved",
        "rejected",
    );
    refused(workspace.curate(&["log"]), 3, "integrity_error").says("breaks at event 2");
    alter(
        &workspace,
        "curation_transaction_action",
        "result",
        "Angora",
        "Forged",
    );
    refused(workspace.curate(&["state"]), 3, "integrity_error");
}
