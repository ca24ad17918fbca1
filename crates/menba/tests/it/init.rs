//! `init`, `schema` and `completions`.

use crate::support::{SMALL_REGIONS, Workspace};

#[test]
fn init_drafts_a_pipeline_once_and_it_runs() {
    let workspace = Workspace::new();
    workspace.write("raw/regions.csv", SMALL_REGIONS);
    workspace.write(
        "filter.sh",
        "grep -v ',AN$' raw/regions.csv > out/regions.csv\n",
    );
    workspace.menba(&["init"]).expect(0).says("step    filter");
    assert!(
        workspace
            .read("menba.yaml")
            .contains("raw/regions.csv: { key: code }")
    );
    workspace.menba(&["init"]).expect(1).says("there already");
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
