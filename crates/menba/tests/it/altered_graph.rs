//! `check` on a stored graph that was rewritten to hold faults that no run leaves.

use menba_closure::graph::{Graph, RunInput};
use menba_model::{Digest, FileId, SourceId, canonical};
use serde_json::{Value, json};

use crate::gate_support::{assert_mentions, assert_publishable, blocked_only_by};
use crate::support::Workspace;

/// Stores the changed graph under its right digest, so that only the validator can object.
fn check_after(change: impl FnOnce(&mut Graph)) -> Value {
    let workspace = Workspace::small();
    assert_publishable(&workspace.run_and_check());
    let ledger = rusqlite::Connection::open(workspace.path(".menba/ledger.sqlite")).unwrap();
    let digest: String = ledger
        .query_row("SELECT graph FROM workspace_selection", [], |row| {
            row.get(0)
        })
        .unwrap();
    let stored = std::fs::read(workspace.blob(digest.parse().unwrap())).unwrap();
    let mut stored: Value = serde_json::from_slice(&stored).unwrap();

    let mut graph = serde_json::from_value(stored["graph"].take()).unwrap();
    change(&mut graph);
    stored["graph"] = json!(graph);

    let stored = canonical::to_string(&stored);
    let digest = Digest::of(stored.as_bytes());
    workspace.write(workspace.blob(digest), &stored);
    ledger
        .execute(
            "UPDATE workspace_selection SET graph = ?1",
            [digest.to_string()],
        )
        .unwrap();
    workspace.check_json()
}

#[test]
fn an_edge_to_a_file_that_is_not_there_dangles() {
    let answer = check_after(|graph| graph.runs[0].account.links[0].input = FileId::fresh());
    let item = blocked_only_by(&answer, "dangling_or_incompatible_edges", 1);
    assert_mentions(&item["cause"], "`filter`");
}

#[test]
fn a_run_that_reads_its_own_output_is_a_cycle() {
    let mut answer = check_after(|graph| {
        let run = &mut graph.runs[0];
        run.inputs.push(RunInput {
            file: run.outputs[0],
            withheld: None,
        });
    });
    // `menba.yaml` cannot declare that input, so the step is stale too.
    let stale = answer["blocking"]
        .as_object_mut()
        .unwrap()
        .remove("incomplete_runs");
    assert_eq!(stale.unwrap()["count"], 1);
    let item = blocked_only_by(&answer, "lineage_cycles", 1);
    assert_mentions(&item["cause"], "`filter` depends on its own output");
}

#[test]
fn containment_is_read_afresh_and_an_unused_source_is_cut() {
    assert_publishable(&check_after(|graph| {
        let mut unused = graph.sources[0].clone();
        unused.id = SourceId::fresh();
        graph.sources[0].system = Some(graph.sources[0].id.into());
        graph.sources.push(unused);
    }));
}
