//! `init`, `schema` and `completions`.

use crate::support::{SMALL_REGIONS, Workspace};

#[test]
fn init_lists_the_data_once_and_add_builds_on_it() {
    let workspace = Workspace::new();
    workspace.write("raw/regions.csv", SMALL_REGIONS);
    workspace.menba(&["init"]).expect(0).says("menba add");
    let drafted = workspace.read("menba.yaml");
    assert!(drafted.contains("raw/regions.csv: { key: code }"));
    workspace.menba(&["init"]).expect(1).says("there already");
    let filter = "grep -v ',AN$' raw/regions.csv > kept.csv";
    let added = workspace.menba(&["add", "--", filter]).expect(0);
    added.says("input   raw/regions.csv");
    workspace.menba(&["run"]).expect(0).says("menba learn");
}

#[test]
fn schema_and_completions_need_no_project() {
    let workspace = Workspace::new();
    assert_eq!(
        workspace.menba(&["schema"]).expect(0).json()["title"],
        "menba.yaml"
    );
    for shell in ["bash", "zsh", "fish"] {
        workspace
            .menba(&["completions", shell])
            .expect(0)
            .says("schema");
    }
    workspace
        .menba(&["completions", "cmd"])
        .expect(2)
        .says("bash");
}
