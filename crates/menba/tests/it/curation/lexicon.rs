//! The walk-through of docs/curation.md, on real data.

use menba_testing::shared_test;
use serde_json::{Value, json};

use super::{id_of, refused};
use crate::queries::{ask, publish, say};
use crate::support::Workspace;

fn approve_and_release(workspace: &Workspace, proposal: &str, release: &str) -> String {
    for reviewer in ["reviewer-a", "reviewer-b"] {
        refused(workspace.curate(&["decide", proposal]), 1, "no_quorum");
        workspace
            .menba_as(reviewer, &["curate", "review", proposal, "--approve"])
            .expect(0);
    }
    let decision = id_of(workspace.curate(&["decide", proposal]));
    workspace.curate(&["apply", proposal]).expect(0);
    workspace.curate(&["release", release]).expect(0);
    decision
}

#[shared_test]
fn two_reviewers_carry_a_correction_through_refreshes_of_the_source() {
    let workspace = Workspace::shared("lexicon");
    workspace.menba(&["run"]).expect(0);
    let entries = |file: &str| -> Vec<Value> {
        let text = workspace.read(file);
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let before = entries("out/lexicon.jsonl");
    let text = |row: usize, field: &str| before[row][field].as_str().unwrap();
    let (lemma, ipa) = (text(3, "lemma"), text(3, "ipa"));
    let cited = ask(&workspace, "trace out/lexicon.jsonl --row 4")["records"][0]["sources"].clone();
    let token = cited
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["file"] == "raw/treebank.conllu");
    let token = &token.unwrap()["key"];
    workspace.enrol("reviewer-a", "reviewer");
    workspace.enrol("reviewer-b", "reviewer");
    workspace.menba(&["authority", "quorum", "2"]).expect(0);

    let proposal = workspace.propose(&format!(
        "set: {{ file: out/lexicon.jsonl, key: {lemma}, field: ipa, value: ˈx y z }}

        evidence: [{{ file: raw/treebank.conllu, key: {token} }}]"
    ));
    let decision = approve_and_release(&workspace, &proposal, "fixes@1");
    workspace.add_curate_step(
        "out/lexicon.jsonl",
        "out/curated.jsonl",
        "key: lemma, editorial: [ipa]",
    );
    publish(&workspace, "lexicon@1");
    workspace.write("key.pub", workspace.menba(&["key"]).stdout);
    workspace
        .menba(&["verify", "lexicon@1", "--trust", "key.pub"])
        .expect(0);
    let mut expected = before.clone();
    expected[3]["ipa"] = json!("ˈx y z");
    assert_eq!(entries("lexicon@1/data/out/curated.jsonl"), expected);

    let traced = ask(
        &workspace,
        "trace out/curated.jsonl --row 4 --release lexicon@1",
    );
    let shown = &traced["records"][0]["assertions"][0]["decision"];
    assert_eq!(shown["id"], decision.as_str());
    assert_eq!(shown["reviewers"], json!(["reviewer-a", "reviewer-b"]));
    assert_eq!(&shown["evidence"][0]["key"], token);
    say(&workspace, "trace out/curated.jsonl --row 4").says("approved by reviewer-a, reviewer-b");
    let bundle = workspace.text_of_bundle("lexicon@1");
    for private in ["A private remark", "reviewer-a", &decision, &proposal] {
        assert!(!bundle.contains(private), "{private}");
    }

    let respell = |row: usize, to: &str| {
        let (lemma, ipa) = (text(row, "lemma"), text(row, "ipa"));
        workspace.edit(
            "raw/pronunciations.tsv",
            &format!("\n{lemma}\t{ipa}\n"),
            &format!("\n{lemma}\t{to}\n"),
        );
    };
    respell(7, "o t h e r");
    publish(&workspace, "lexicon@2");
    expected[7]["ipa"] = json!("o t h e r");
    assert_eq!(entries("lexicon@2/data/out/curated.jsonl"), expected);

    respell(3, "n e w");
    let stopped = workspace.menba(&["run"]).expect(1);
    stopped
        .says(&format!(
            "key \"{lemma}\": `ipa` was \"{ipa}\" at review and is now \"n e w\""
        ))
        .says(&format!("menba curate revise {proposal}"));
    assert_eq!(entries("out/curated.jsonl"), expected);
    workspace.menba(&["check", "lexicon"]).expect(1);

    workspace.curate(&["revise", &proposal]).expect(0);
    approve_and_release(&workspace, &proposal, "fixes@2");
    workspace.edit("menba.yaml", "fixes@1", "fixes@2");
    publish(&workspace, "lexicon@3");
    assert_eq!(entries("out/curated.jsonl"), expected);
}
