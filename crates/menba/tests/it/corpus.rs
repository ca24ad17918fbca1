//! The corpus example, from its sources to a verified package.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::Workspace;

fn lines(workspace: &Workspace, path: &str) -> Vec<Value> {
    let plain = zstd::decode_all(std::fs::File::open(workspace.path(path)).unwrap()).unwrap();
    serde_json::Deserializer::from_slice(&plain)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

#[test]
fn the_example_publishes_its_members_and_nothing_of_its_sources() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/corpus");
    let workspace = Workspace::new();
    for file in [
        "menba.yaml",
        "segment.sh",
        "crosswalk.sh",
        "raw/texts.tsv",
        "raw/card-index.tsv",
    ] {
        workspace.write(file, std::fs::read(example.join(file)).unwrap());
    }
    workspace.menba(&["run"]).expect(0);
    workspace
        .menba(&["publish", "corpus@1", "--approve", "--out", "dist"])
        .expect(0);
    assert_eq!(
        workspace
            .menba(&["--json", "verify", "dist"])
            .expect(0)
            .json()["valid"],
        true
    );

    let graph = lines(&workspace, "dist/companions/provenance-bindings.jsonl.zst");
    let corpus = &graph.last().unwrap()["corpus"];
    let coverage = corpus["coverage"].as_array().unwrap().iter();
    let counts: Value = coverage
        .map(|it| json!([it["member_kind"], it["member_count"]]))
        .collect();
    assert_eq!(counts, json!([["sentence", 5], ["text", 2], ["token", 23]]));
    assert_eq!(corpus["mapping_set"]["count"], 2);
    let members = lines(&workspace, "dist/companions/membership.jsonl.zst");
    assert_eq!(members.len(), 30);
    assert!(
        members
            .iter()
            .all(|member| member.as_object().unwrap().len() == 2)
    );

    let shown = json!(graph).to_string() + &workspace.read("dist/ATTRIBUTION.md");
    assert!(shown.contains("Texts made up for this example"));
    for absent in ["raw/", "segment", "transcriptions"] {
        assert!(!shown.contains(absent), "{absent}");
    }
}
