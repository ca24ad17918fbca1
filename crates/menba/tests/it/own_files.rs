//! `run` destroys nothing that a step did not make.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Workspace;

const WELLS: &str = "id,state\n1,wet\n2,dry\n";

/// The step leaves its mark in `out/a.csv`, and the wells are in `data/a.csv`.
fn project(source: &str, output: &str, links: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("data/a.csv", WELLS);
    workspace.write(
        "bin/make.sh",
        "mkdir -p out; printf 'id\\n1\\n' > out/a.csv",
    );
    for (link, target) in links {
        fs::create_dir_all(workspace.path(link).parent().unwrap()).unwrap();
        symlink(target, workspace.path(link)).unwrap();
    }
    let pipeline = format!(
        "menba: 1
project: p
sources:
  s: {{ files: {{ '{source}': {{}} }} }}
steps:
  make:
    run: sh bin/make.sh
    code: [bin]
    inputs: ['{source}']
    outputs: {{ '{output}': {{ from: {{ '{source}': whole }} }} }}
"
    );
    workspace.write("menba.yaml", pipeline);
    workspace
}

#[test]
fn an_output_that_a_link_leads_to_anything_else_is_refused_before_a_step_runs() {
    let both = [("raw", "data"), ("out", "data")];
    let chain = [
        ("raw/a.csv", "../out/a.csv"),
        ("out/a.csv", "../data/a.csv"),
    ];
    let cases: [(&str, &str, &[_], &str); 10] = [
        ("raw/a.csv", "out/a.csv", &both, "in the source `s`"),
        ("raw/a.csv", "out/*.csv", &both, "in the source `s`"),
        ("raw/a.csv", "out/", &both, "in the source `s`"),
        // These outputs would become part of the source.
        ("raw/*.csv", "out/b.csv", &both, "in the source `s`"),
        ("raw/", "out/new/b.csv", &both, "in the source `s`"),
        ("raw/a.csv", "out/a.csv", &chain, "in the source `s`"),
        ("data/", "out/a.csv", &[("out", "data/later")], "source"),
        ("data/a.csv", "out/a.csv", &[("out", "bin")], "code of"),
        ("data/a.csv", "out/", &[("out", ".")], "`menba.yaml`"),
        ("data/a.csv", "out/*.csv", &[("out", ".menba")], "`.menba`"),
    ];
    for (source, output, links, victim) in cases {
        let workspace = project(source, output, links);
        workspace
            .menba(&["run"])
            .expect(2)
            .says(victim)
            .says("link");
        assert_eq!(workspace.read("data/a.csv"), WELLS);
        assert_eq!(workspace.menba(&["log", "--json"]).json()["count"], 0);
    }
}

#[test]
fn two_outputs_that_are_one_file_are_refused() {
    let workspace = project("data/a.csv", "out/a.csv", &[("also", "out")]);
    let second = "  again: { run: touch also/a.csv, outputs: { also/a.csv: {} } }\n";
    workspace.write("menba.yaml", workspace.read("menba.yaml") + second);
    let refused = workspace.menba(&["run"]).expect(2);
    refused.says("`also/a.csv` (an output of the step `again`) overlaps `out/a.csv`");
}

#[test]
fn links_that_lead_apart_and_hard_links_are_no_overlap() {
    let apart = project("raw/*.csv", "out/", &[("raw", "data"), ("out", "d[a]ta")]);
    fs::create_dir(apart.path("d[a]ta")).unwrap();
    apart.menba(&["run"]).expect(0);
    assert_eq!(apart.read("d[a]ta/a.csv"), "id\n1\n");

    let linked = project("data/a.csv", "out/a.csv", &[]);
    fs::create_dir(linked.path("out")).unwrap();
    fs::hard_link(linked.path("data/a.csv"), linked.path("out/a.csv")).unwrap();
    linked.menba(&["run"]).expect(0);
    assert_eq!(linked.read("out/a.csv"), "id\n1\n");
    assert_eq!(linked.read("data/a.csv"), WELLS);
}

#[test]
fn a_repository_in_an_output_folder_is_refused_and_left_whole() {
    for file in ["out/.git/HEAD", "out/site/.hg/store/a", "out/module/.git"] {
        let workspace = project("data/a.csv", "out/", &[]);
        workspace.write(file, "mine");
        workspace
            .menba(&["run"])
            .expect(2)
            .says("holds the repository");
        assert_eq!(workspace.read(file), "mine");
        workspace.edit("menba.yaml", "'out/'", "'out/*.csv'");
        workspace.menba(&["run"]).expect(0);
        assert_eq!(workspace.read(file), "mine");
    }
}

#[test]
fn a_step_may_replace_the_repository_that_it_made() {
    let workspace = project("data/a.csv", "out/", &[]);
    workspace.write("bin/make.sh", "mkdir out/.git; echo one > out/.git/HEAD");
    workspace.menba(&["run"]).expect(0);
    workspace.edit("bin/make.sh", "one", "two");
    workspace.menba(&["run"]).expect(0);
    assert_eq!(workspace.read("out/.git/HEAD"), "two\n");
    assert!(!workspace.path(".menba/replaced").exists());
}

#[test]
fn other_files_in_an_output_folder_are_set_aside_as_one_tree() {
    let workspace = project("data/a.csv", "out/", &[]);
    // The ledger has the bytes of the last, but not its name.
    let own = [
        ("out/notes/a", "a"),
        ("out/notes/b/c", "c"),
        ("out/notes/wells", WELLS),
    ];
    for (path, text) in own {
        workspace.write(path, text);
    }
    workspace
        .menba(&["run"])
        .expect(0)
        .says("`out/notes/a` and 2 more");
    let kept = Vec::from_iter(fs::read_dir(workspace.path(".menba/replaced")).unwrap());
    assert_eq!(kept.len(), 1);
    for (path, text) in own {
        let copy = kept[0].as_ref().unwrap().path().join(path);
        assert_eq!(fs::read_to_string(copy).unwrap(), text);
    }
}
