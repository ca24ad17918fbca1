//! `diff`, and the cause that it gives each change.

use serde_json::{Value, json};

use crate::queries::{ask, publish, say};
use crate::support::Workspace;

/// Publishes the small project before and after `edit`, and lists each change with its causes.
fn changes(edit: impl FnOnce(&Workspace)) -> (Workspace, Value) {
    let workspace = Workspace::small();
    publish(&workspace, "regions@1");
    edit(&workspace);
    publish(&workspace, "regions@2");
    let diff = ask(&workspace, "diff regions@1 regions@2");
    let mut changes = Vec::new();
    for list in ["added", "removed", "changed"] {
        let records = diff[list].as_array().unwrap();
        assert_eq!(diff[format!("{list}_count")], records.len());
        changes.extend(
            records
                .iter()
                .map(|it| json!([list, it["key"][0], it["causes"]])),
        );
    }
    (workspace, changes.into())
}

#[test]
fn a_refreshed_source_explains_the_records_that_cite_what_changed() {
    let (workspace, changes) = changes(|workspace| {
        let regions = "code,name,continent\nTR-35,İzmir,AS\nTR-06,Ankara,AS\nTR-34,Istanbul,EU\nAQ-01,Ross,AN\n";
        workspace.write("raw/regions.csv", regions);
    });
    let expected = json!([
        ["added", "TR-35", ["source"]],
        ["removed", "NA-KH", ["source"]],
        ["changed", "TR-34", ["source"]]
    ]);
    assert_eq!(changes, expected);
    insta::assert_snapshot!(say(&workspace, "diff regions@1 regions@2").snapshot());
    let changed = &ask(&workspace, "diff regions@1 regions@2")["changed"][0];
    let traced = ask(
        &workspace,
        "trace out/regions.csv --key TR-34 --release regions@1",
    );
    assert_eq!(changed["id"], traced["records"][0]["id"]);
    assert_eq!(
        ask(&workspace, "diff regions@2 regions@2")["files"][0]["unchanged"],
        3
    );
}

#[test]
fn code_and_source_are_told_apart_record_by_record() {
    let (workspace, changes) = changes(|workspace| {
        workspace.edit("filter.sh", " > ", " | sed 's/,AS$/,Asia/' > ");
        workspace.edit("raw/regions.csv", "Khomas", "Khomas Region");
    });
    assert_eq!(
        changes,
        json!([
            ["changed", "NA-KH", ["source", "code"]],
            ["changed", "TR-06", ["code"]]
        ])
    );
    let page = ask(&workspace, "diff regions@1 regions@2 --limit 1 --offset 1");
    assert_eq!(page["causes"], json!({ "source": 1, "code": 1 }));
    assert_eq!(
        page["changed"][0]["fields"],
        json!([{ "field": "continent", "before": "AS", "after": "Asia" }])
    );
}

#[test]
fn a_new_exclusion_is_a_cause() {
    let (_, changes) = changes(|workspace| {
        workspace.edit("filter.sh", ",AN$", ",A[NF]$");
        workspace.edit("menba.yaml", "continent: AN", "continent: [AN, AF]");
    });
    assert_eq!(changes, json!([["removed", "NA-KH", ["code", "rule"]]]));
}

#[test]
fn a_new_key_is_a_rule() {
    let (_, changes) =
        changes(|it| it.edit("menba.yaml", "        key: code\n", "        key: name\n"));
    assert_eq!(changes.as_array().unwrap().len(), 6);
    assert_eq!(changes[1], json!(["added", "Khomas", ["rule"]]));
    assert_eq!(changes[4], json!(["removed", "NA-KH", ["rule"]]));
}

#[test]
fn a_withdrawal_is_a_cause_even_in_a_new_capture() {
    let (_, changes) = changes(|workspace| {
        say(
            workspace,
            "withdraw raw/regions.csv --key TR-06 --reason takedown",
        )
        .expect(0);
        workspace.edit("raw/regions.csv", "AQ-01,Ross Ice Shelf,AN\n", "");
    });
    assert_eq!(changes, json!([["removed", "TR-06", ["withdrawal"]]]));
}

#[test]
fn entities_survive_a_rename_of_their_file() {
    let (_, changes) = changes(|workspace| {
        workspace.edit("filter.sh", "out/regions.csv", "out/areas.csv");
        workspace.edit("menba.yaml", "out/regions.csv", "out/areas.csv");
        workspace.edit(
            "menba.yaml",
            "        key: code\n",
            "        key: code\n        entity: out/regions.csv\n",
        );
    });
    assert_eq!(changes, json!([]));
}

#[test]
fn a_release_is_compared_with_the_workspace_a_candidate_or_a_bundle() {
    let workspace = Workspace::small();
    let other = "  names:\n    run: cut -d, -f2 raw/regions.csv > out/names.csv\n    inputs: [raw/regions.csv]\n    outputs: { out/names.csv: { from: { raw/regions.csv: whole } } }\nreleases:";
    workspace.edit("menba.yaml", "releases:", other);
    workspace.menba(&["run"]).expect(0);
    let publish = ["publish", "regions@1", "--out", "dist", "--approve"];
    workspace.menba(&publish).expect(0);
    workspace.edit("raw/regions.csv", "NA-KH,Khomas", "NA-ER,Erongo");
    workspace
        .menba(&["diff", "regions@1"])
        .expect(0)
        .says("stale");
    workspace.menba(&["run"]).expect(0);

    let shown = workspace.menba(&["diff", "regions@1"]).expect(0);
    assert!(!shown.stdout.contains("names.csv") && shown.stderr.is_empty());
    shown.says("name: Erongo").says("name: Khomas");
    let checked = workspace
        .menba(&["check", "regions", "--json"])
        .expect(0)
        .json();
    let candidate = checked["candidate"].as_str().unwrap();
    for (from, to, added) in [
        ("regions@1", candidate, "Erongo"),
        ("dist", "workspace", "Erongo"),
        ("workspace", "dist", "Khomas"),
        (candidate, "dist", "Khomas"),
    ] {
        let diff = workspace
            .menba(&["diff", from, to, "--json"])
            .expect(0)
            .json();
        assert_eq!(diff["added"][0]["values"]["name"], added, "{from} {to}");
        assert_eq!([&diff["added_count"], &diff["removed_count"]], [1, 1]);
    }
    workspace
        .menba(&["diff", "regions"])
        .expect(2)
        .says("NAME@VERSION");
}
