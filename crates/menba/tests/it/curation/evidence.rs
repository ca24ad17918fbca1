//! A correction's evidence is in the graph, and subject to rights and withdrawal.

use serde_json::json;

use super::{RENAME, refused};
use crate::gate_support::{assert_publishable, blocked_only_by};
use crate::queries::{ask, pluck, publish};
use crate::support::Workspace;

const RIGHTS: &str = "rights_or_attribution_blockers";

/// A proposal that cites a source which no step reads.
fn citing_an_atlas(rights: &str) -> (Workspace, String) {
    let workspace = Workspace::small();
    let atlas = format!(
        "  atlas:\n    {rights}\n    attribution: The atlas\n    evidence: bundled\n    files: {{ raw/atlas.csv: {{ key: id }} }}\nsteps:"
    );
    workspace.edit("menba.yaml", "steps:", &atlas);
    workspace.write(
        "raw/atlas.csv",
        "id,note\n5,Uncited remark\n6,Known as Angora\n",
    );
    workspace.menba(&["run"]).expect(0);
    let id = workspace.propose(&format!(
        "{RENAME}\n\nevidence: [{{ file: raw/atlas.csv, key: 6 }}]"
    ));
    (workspace, id)
}

#[test]
fn evidence_is_traced_and_bundled_and_found_again_after_a_refresh() {
    let (workspace, id) = citing_an_atlas("license: CC0-1.0");
    assert_eq!(
        workspace.curate(&["show", &id]).json()["evidence"][0]["values"]["note"],
        "Known as Angora"
    );
    workspace.carry(&id, 1);
    workspace.edit("raw/atlas.csv", "note\n", "note\n4,New\n");
    publish(&workspace, "regions@1");
    for scope in ["", " --bundle regions@1"] {
        let traced = ask(
            &workspace,
            &format!("trace out/fixed.csv --key TR-06{scope}"),
        );
        let sources = pluck(&traced["records"][0]["sources"], &["file", "row", "role"]);
        assert_eq!(
            sources,
            json!([
                ["raw/regions.csv", 4, "direct_source"],
                ["raw/atlas.csv", 3, "curation_basis"]
            ])
        );
    }
    let bundle = workspace.text_of_bundle("regions@1");
    assert!(bundle.contains("Known as Angora") && bundle.contains("The atlas"));
    assert!(!bundle.contains("Uncited remark") && !bundle.contains("A private remark"));

    workspace.edit("raw/atlas.csv", "Known as", "Once");
    workspace
        .menba(&["run"])
        .expect(0)
        .says("has changed or gone since review");
    blocked_only_by(&workspace.check_json(), "missing_support", 1);
    workspace.curate(&["revise", &id]).expect(0);
    workspace.carry(&id, 2);
    assert_publishable(&workspace.run_and_check());
}

#[test]
fn the_licence_of_evidence_is_judged() {
    let (workspace, id) = citing_an_atlas("license: CC-BY-NC-4.0");
    workspace.carry(&id, 1);
    blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);

    let (workspace, id) = citing_an_atlas("version: '1'");
    workspace.accept(&id);
    workspace.curate(&["apply", &id]).expect(0);
    refused(workspace.curate(&["release", "fixes@1"]), 1, "blocked")
        .says("licence of the source `atlas` is unknown");
    assert_eq!(workspace.event_kinds().last().unwrap(), "applied");
    workspace.edit(
        "menba.yaml",
        "version: '1'",
        "version: '1'\n    license: CC0-1.0",
    );
    workspace.menba(&["run"]).expect(0);
    workspace.curate(&["release", "fixes@1"]).expect(0);
}

#[test]
fn withdrawn_evidence_blocks_until_the_correction_is_restated_without_it() {
    let (workspace, id) = citing_an_atlas("license: CC0-1.0");
    workspace.carry(&id, 1);
    publish(&workspace, "regions@1");
    let withdrawn = ask(&workspace, "withdraw raw/atlas.csv --key 6 --reason Asked");
    assert_eq!(withdrawn["releases"], json!(["regions@1"]));
    assert_ne!(workspace.check_json()["blocking"][RIGHTS]["count"], 0);
    blocked_only_by(&workspace.run_and_check(), RIGHTS, 1);
    refused(workspace.curate(&["release", "other@1"]), 1, "blocked").says("has been withdrawn");
    refused(workspace.curate(&["revise", &id]), 1, "withdrawn");

    workspace.carry(&workspace.propose(RENAME), 2);
    publish(&workspace, "regions@2");
    assert!(!workspace.text_of_bundle("regions@2").contains("atlas"));
}

#[test]
fn restricted_evidence_stays_out_of_the_bundle() {
    let (workspace, id) = citing_an_atlas("license: CC0-1.0");
    workspace.edit(
        "menba.yaml",
        "The atlas\n    evidence: bundled",
        "The atlas",
    );
    workspace.menba(&["run"]).expect(0);
    workspace.carry(&id, 1);
    publish(&workspace, "regions@1");
    let bundle = workspace.text_of_bundle("regions@1");
    assert!(!bundle.contains("raw/atlas.csv") && !bundle.contains("Known as"));
    workspace.menba(&["verify", "regions@1"]).expect(0);
}

#[test]
fn evidence_may_be_the_input_but_not_what_is_made_from_it() {
    let workspace = Workspace::curable();
    let citing = |file: &str| format!("{RENAME}\n\nevidence: [{{ file: {file}, row: 1 }}]");
    workspace.carry(&workspace.propose(&citing("out/regions.csv")), 1);
    assert_publishable(&workspace.run_and_check());
    refused(
        workspace.try_propose(&citing("out/fixed.csv")),
        2,
        "bad_evidence",
    );
}
