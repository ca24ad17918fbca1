//! Reviews, decisions, transactions and releases.

use std::process::Stdio;

use serde_json::json;

use super::{RENAME, id_of, refused};
use crate::support::{Outcome, Workspace};

const RIVAL: &str = "set: { file: out/regions.csv, key: TR-06, field: continent, value: EU }";

fn review_as(workspace: &Workspace, user: &str, proposal: &str, verdict: &str) -> Outcome {
    workspace.menba_as(user, &["--json", "curate", "review", proposal, verdict])
}

#[test]
fn a_quorum_counts_distinct_reviewers_and_not_the_author() {
    let workspace = Workspace::curable();
    workspace.enrol("a", "reviewer");
    workspace.enrol("b", "reviewer");
    workspace.enrol("c", "approver");
    workspace.menba(&["authority", "quorum", "2"]).expect(0);
    let id = workspace.propose(RENAME);
    for user in ["c", "stranger"] {
        refused(
            review_as(&workspace, user, &id, "--approve"),
            1,
            "not_authorized",
        )
        .says("SHA256:");
    }
    workspace
        .curate(&["review", &id, "--approve"])
        .expect(0)
        .says("does not count");
    let first = id_of(review_as(&workspace, "a", &id, "--approve"));
    assert_eq!(id_of(review_as(&workspace, "a", &id, "--approve")), first);
    refused(workspace.curate(&["decide", &id]), 1, "no_quorum").says("1 approve");
    refused(workspace.curate(&["apply", &id]), 1, "not_accepted");
    assert_eq!(
        workspace.event_kinds(),
        ["proposal_submitted", "review_recorded", "review_recorded"]
    );

    review_as(&workspace, "b", &id, "--approve").expect(0);
    for verb in ["decide", "apply", "withdraw", "revise"] {
        refused(
            workspace.menba_as("stranger", &["--json", "curate", verb, &id]),
            1,
            "not_authorized",
        );
    }
    let decision = workspace.curate(&["decide", &id]).expect(0).json();
    assert_eq!(
        (&decision["outcome"], &decision["reviewers"]),
        (&json!("accepted"), &json!(["a", "b"]))
    );
    assert_eq!(workspace.curate(&["decide", &id]).json(), decision);
    refused(
        review_as(&workspace, "a", &id, "--reject"),
        1,
        "already_decided",
    );
    workspace.curate(&["apply", &id]).expect(0);
    refused(
        workspace.menba_as("a", &["--json", "curate", "release", "fixes@1"]),
        1,
        "not_authorized",
    );
}

#[test]
fn a_new_revision_or_epoch_voids_reviews_and_decisions() {
    let workspace = Workspace::curable();
    let id = workspace.propose(RENAME);
    workspace.curate(&["review", &id, "--approve"]).expect(0);
    workspace.edit("fix.yaml", "Angora", "Ancyra");
    assert_eq!(
        workspace
            .curate(&["revise", &id, "fix.yaml"])
            .expect(0)
            .json()["revision"],
        2
    );
    refused(workspace.curate(&["decide", &id]), 1, "no_quorum");
    refused(
        workspace.curate(&["review", &id, "--approve", "--revision", "1"]),
        1,
        "stale_revision",
    );

    workspace.curate(&["review", &id, "--approve"]).expect(0);
    workspace.enrol("a", "reviewer");
    refused(workspace.curate(&["decide", &id]), 1, "no_quorum");
    workspace.accept(&id);
    workspace.enrol("b", "reviewer");
    refused(workspace.curate(&["apply", &id]), 1, "stale_epoch");
    assert_eq!(
        workspace.event_kinds().last().unwrap(),
        "application_failed"
    );
    assert_eq!(workspace.live_state()["count"], 0);

    workspace.accept(&id);
    workspace.curate(&["apply", &id]).expect(0);
    assert_eq!(
        workspace.live_state()["records"][0]["fields"]["name"]["value"],
        "Ancyra"
    );
}

#[test]
fn a_rejected_or_withdrawn_proposal_is_never_applied() {
    let workspace = Workspace::curable();
    let id = workspace.propose(RENAME);
    workspace.curate(&["review", &id, "--approve"]).expect(0);
    workspace
        .curate(&["review", &id, "--reject", "--comment", "On second thought"])
        .expect(0);
    refused(
        workspace.curate(&["review", &id, "--approve"]),
        1,
        "already_reviewed",
    );
    assert_eq!(
        workspace.curate(&["decide", &id]).expect(0).json()["outcome"],
        "rejected"
    );
    refused(workspace.curate(&["apply", &id]), 1, "rejected");
    workspace
        .menba(&["curate", "show", &id])
        .says("On second thought")
        .says("\"Ankara\" → \"Angora\"");

    workspace.curate(&["revise", &id]).expect(0);
    workspace.accept(&id);
    assert_eq!(
        workspace.curate(&["list", "--status", "accepted"]).json()["count"],
        1
    );
    for _ in 0..2 {
        assert_eq!(
            workspace.curate(&["withdraw", &id]).expect(0).json()["status"],
            "withdrawn"
        );
    }
    assert_eq!(
        workspace.curate(&["list", "--status", "accepted"]).json()["count"],
        0
    );
    for verb in ["apply", "decide", "revise"] {
        refused(workspace.curate(&[verb, &id]), 1, "proposal_withdrawn");
    }
    refused(
        workspace.curate(&["release", "fixes@1"]),
        1,
        "nothing_to_release",
    );
    refused(
        workspace.curate(&["apply", &menba_model::Id::fresh().to_string()]),
        2,
        "not_found",
    );
}

#[test]
fn a_stale_transaction_fails_whole_and_every_event_kind_has_its_subject() {
    let workspace = Workspace::curable();
    let first = workspace.propose(RENAME);
    let second = workspace.propose(&format!(
        "retire: {{ file: out/regions.csv, key: NA-KH }}\n{RIVAL}"
    ));
    workspace.accept(&first);
    workspace.accept(&second);
    let applied = id_of(workspace.curate(&["apply", &first]));
    let again = workspace.curate(&["apply", &first]).expect(0).json();
    assert_eq!(
        (&again["id"], &again["repeated"]),
        (&json!(applied), &json!(true))
    );
    refused(
        workspace.curate(&["withdraw", &first]),
        1,
        "already_applied",
    );
    let state = workspace.live_state();
    refused(workspace.curate(&["apply", &second]), 1, "stale_state").says("key \"TR-06\"");
    assert_eq!(workspace.live_state(), state);

    workspace.curate(&["revise", &second]).expect(0);
    workspace.curate(&["withdraw", &second]).expect(0);
    let release = id_of(workspace.curate(&["release", "fixes@1"]));
    let mut kinds = workspace.event_kinds();
    kinds.sort();
    kinds.dedup();
    assert_eq!(kinds.len(), 8, "{kinds:?}");
    let log = workspace.curate(&["log"]).json();
    let event = |kind: &str| {
        log["events"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["kind"] == kind)
            .unwrap()
    };
    assert_eq!(event("published")["subject"], release.as_str());
    assert_eq!(event("applied")["subject"], applied.as_str());
    let superseded = event("proposal_superseded");
    assert_eq!(
        [
            &superseded["subject"],
            &superseded["revision"],
            &superseded["successor"]
        ],
        [&json!(second), &json!(1), &json!(2)]
    );
}

#[test]
fn a_value_that_upstream_changed_since_review_is_not_applied() {
    let workspace = Workspace::curable();
    let id = workspace.propose(RENAME);
    workspace.accept(&id);
    workspace.edit("raw/regions.csv", "Ankara", "Engürü");
    workspace.menba(&["run"]).expect(0);
    refused(workspace.curate(&["apply", &id]), 1, "stale_state").says("is now \"Engürü\"");
    assert_eq!(workspace.live_state()["count"], 0);
}

/// Starts `apply` for each proposal at once, and gives the exit statuses in order of size.
fn race(workspace: &Workspace, proposals: &[String]) -> Vec<i32> {
    let start = |id: &String| {
        let mut command = workspace.command(&["curate", "apply", id]);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = proposals.iter().map(start).collect();
    let statuses = children
        .into_iter()
        .map(|mut child| child.wait().unwrap().code().unwrap());
    let mut statuses: Vec<i32> = statuses.collect();
    statuses.sort_unstable();
    statuses
}

fn one_of_racing_transactions_wins(workspace: &Workspace) {
    let names = ["Angora", "Ancyra", "Engürü", "Ankyra"];
    let proposals = names.map(|name| workspace.propose(&RENAME.replace("Angora", name)));
    proposals.iter().for_each(|id| workspace.accept(id));
    assert_eq!(race(workspace, &proposals), [0, 1, 1, 1]);
    let kinds = workspace.event_kinds();
    let count = |kind: &str| kinds.iter().filter(|it| *it == kind).count();
    assert_eq!((count("applied"), count("application_failed")), (1, 3));

    let id = workspace.propose(RIVAL);
    workspace.accept(&id);
    assert_eq!(
        race(workspace, &[id.clone(), id.clone(), id.clone()]),
        [0, 0, 0]
    );
    assert_eq!(
        workspace.curate(&["release", "fixes@1"]).expect(0).json()["transactions"],
        2
    );
    workspace.add_curate_step(
        "out/regions.csv",
        "out/fixed.csv",
        "key: code, editorial: true",
    );
    crate::queries::publish(workspace, "regions@1");
}

#[test]
fn one_of_racing_transactions_wins_on_sqlite() {
    one_of_racing_transactions_wins(&Workspace::curable());
}

#[cfg(feature = "team")]
#[test]
fn one_of_racing_transactions_wins_on_postgresql() {
    let workspace = crate::team::Team::new().found(Workspace::small());
    workspace.menba(&["run"]).expect(0);
    one_of_racing_transactions_wins(&workspace);
}

#[test]
fn a_release_never_changes_and_names_its_parent() {
    let workspace = Workspace::curable();
    workspace.carry(&workspace.propose(RENAME), 1);
    let first = workspace.curate(&["release", "fixes@1"]).expect(0).json();
    let state = workspace.curate(&["state", "fixes@1"]).expect(0).json();
    assert_eq!(
        (&first["parent"], &first["state_root"]),
        (&json!(null), &state["root"])
    );
    let candidate = first["candidate"].as_str().unwrap();
    workspace
        .menba(&["summary", "--candidate", candidate])
        .expect(0);

    let id = workspace.propose(RIVAL);
    workspace.accept(&id);
    workspace.curate(&["apply", &id]).expect(0);
    refused(
        workspace.curate(&["release", "fixes@1"]),
        1,
        "version_taken",
    );
    refused(workspace.curate(&["release", "a b@1"]), 2, "bad_name");
    let second = workspace.curate(&["release", "fixes@2"]).expect(0).json();
    assert_eq!(
        (&second["parent"], &second["transactions"]),
        (&json!("fixes@1"), &json!(1))
    );
    assert_eq!(workspace.curate(&["state", "fixes@1"]).json(), state);
    assert_eq!(second["state_root"], workspace.live_state()["root"]);
    refused(workspace.curate(&["state", "fixes@3"]), 2, "not_found").says("the last version is 2");

    workspace.menba(&["run"]).expect(0);
    assert!(
        workspace
            .read("out/fixed.csv")
            .ends_with("TR-06,Angora,AS\n")
    );
    workspace.edit("menba.yaml", "fixes@1", "fixes@3");
    workspace
        .menba(&["run"])
        .expect(2)
        .says("there is no curation release `fixes@3`");
}
