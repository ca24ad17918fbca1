//! Steps that clear a folder, update a file, build a program or print in colour.

use std::os::unix::fs::PermissionsExt;

use crate::support::{SMALL_REGIONS, Workspace};

fn project(steps: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("raw/regions.csv", SMALL_REGIONS);
    let source =
        "{ license: CC0-1.0, evidence: bundled, files: { raw/regions.csv: { key: code } } }";
    let pipeline = format!("menba: 1\nproject: p\nsources: {{ s: {source} }}\nsteps:{steps}");
    workspace.write("menba.yaml", pipeline);
    workspace
}

#[test]
fn a_step_may_clear_its_output_folder() {
    let workspace = project(
        "
  split:
    run: rm -r out && mkdir out && cp raw/regions.csv out/a.csv
    inputs: [raw/regions.csv]
    outputs: { out/: { from: { raw/regions.csv: whole } } }
",
    );
    workspace.menba(&["run"]).expect(0);
    assert_eq!(workspace.read("out/a.csv"), SMALL_REGIONS);
}

#[test]
fn a_step_may_update_an_earlier_output_but_no_source() {
    let workspace = project(
        "
  copy:
    run: cp raw/regions.csv out/a.csv
    inputs: [raw/regions.csv]
    outputs: { out/a.csv: {} }
  prune:
    run: grep -v ,AN out/a.csv > kept && cat kept > out/a.csv
    inputs: [out/a.csv]
    outputs: { out/a.csv: {} }
releases: { r: { license: CC0-1.0, outputs: [out/a.csv] } }
",
    );
    workspace.menba(&["learn"]).expect(0);
    assert!(!workspace.read("menba.yaml").contains('@'));
    assert_eq!(workspace.read("out/a.csv").lines().count(), 4);
    assert!(
        !workspace
            .menba(&["run"])
            .expect(0)
            .stdout
            .contains("put back")
    );
    let why = workspace.menba(&["why", "raw/regions.csv", "--key", "AQ-01"]);
    why.expect(0)
        .says("out/a.csv@copy")
        .says("excluded by prune");
    workspace
        .menba(&["publish", "r@1", "--out", "dist", "--approve"])
        .expect(0);
    workspace.menba(&["verify", "dist"]).expect(0);
    workspace.menba(&["replay", "r@1"]).expect(0);

    let workspace = project(
        "
  prune:
    run: 'true'
    inputs: [raw/regions.csv]
    outputs: { raw/regions.csv: {} }
",
    );
    workspace.menba(&["run"]).expect(2).says("raw/regions.csv");
}

#[test]
fn a_program_that_a_step_builds_stays_one() {
    let workspace = project(
        r#"
  build:
    run: printf '#!/bin/sh\necho hello\n' > out/tool && chmod +x out/tool && echo a > out/a.txt
    inputs: [raw/regions.csv]
    outputs: { out/tool: {}, out/a.txt: {} }
  use:
    run: out/tool > out/said.txt
    inputs: [out/tool]
    outputs: { out/said.txt: {} }
"#,
    );
    let is_program = |path| {
        workspace
            .path(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o100
            != 0
    };
    workspace.menba(&["run"]).expect(0);
    assert!(is_program("out/tool") && !is_program("out/a.txt"));
    std::fs::remove_file(workspace.path("out/tool")).unwrap();
    workspace.menba(&["run"]).expect(0).says("put back");
    assert!(is_program("out/tool"));
}

#[test]
fn colours_are_stripped_and_bytecode_is_no_code() {
    let workspace = project(
        r"
  say:
    run: printf '\033[32mgreen\033[0m\n'; cp raw/regions.csv out/a.csv
    code: [lib/]
    inputs: [raw/regions.csv]
    outputs: { out/a.csv: {} }
",
    );
    workspace.write("lib/a.py", "");
    workspace.menba(&["run"]).expect(0).says("say | green\n");
    let is_stale = || workspace.menba(&["status", "--json"]).json()["steps"][0]["stale"] == true;
    workspace.write("lib/__pycache__/a.cpython-311.pyc", "");
    assert!(!is_stale());
    workspace.write("lib/b.py", "");
    assert!(is_stale());
}
