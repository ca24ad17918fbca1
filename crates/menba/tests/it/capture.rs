//! What is captured is what the source says it is: downloads, databases, commits and folders.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use rusqlite::Connection;

use crate::history::{acquisitions, fetching, serve};
use crate::run::run;
use crate::support::{SMALL_REGIONS, Workspace};

#[test]
fn another_address_or_version_is_downloaded_again() {
    let (first, second) = (
        serve("200 OK", SMALL_REGIONS),
        serve("200 OK", "code,name,continent\nX,New,EU\n"),
    );
    let workspace = fetching(&first, "");
    run(&workspace, &[], 0);
    workspace.edit("menba.yaml", "sw0rdfish", "renewed");
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    assert_eq!(acquisitions(&workspace).len(), 1);

    workspace.edit(
        "menba.yaml",
        "    evidence:",
        "    version: v2\n    evidence:",
    );
    run(&workspace, &[], 0);
    assert_eq!(acquisitions(&workspace).len(), 2);

    workspace.edit("menba.yaml", &first, &second);
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("another `fetch` address");
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    assert!(workspace.read("out/regions.csv").contains("New"));
}

#[test]
fn a_file_that_was_put_there_stands_until_its_address_changes_and_no_page_replaces_it() {
    let (gone, page) = (
        serve("404 Not Found", ""),
        serve("200 OK", "<!DOCTYPE html><p>Sign in"),
    );
    let workspace = fetching(&gone, "");
    workspace.write("raw/regions.csv", SMALL_REGIONS);
    run(&workspace, &[], 0);
    workspace.edit("menba.yaml", &gone, &page);
    workspace.menba(&["run"]).expect(2).says("web page");
    assert_eq!(workspace.read("raw/regions.csv"), SMALL_REGIONS);
    workspace.menba(&["check", "regions"]).expect(1);

    let wanted = format!(
        "menba: 1\nproject: p\nsources:\n  s: {{ files: {{ a.html: {{ fetch: \"http://{page}/\" }} }} }}\n"
    );
    workspace.write("menba.yaml", wanted);
    run(&workspace, &[], 0);
    assert!(workspace.read("a.html").contains("Sign in"));
}

/// A project that copies `name` to `out/a.db`.
fn copying(name: &str, file: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write(
        "menba.yaml",
        format!(
            "menba: 1
project: p
sources:
  s: {{ license: CC0-1.0, files: {{ \"{name}\": {{ format: sqlite, key: id }} }} }}
steps:
  copy:
    run: cp {file} out/a.db
    inputs: [\"{name}\"]
    outputs: {{ out/a.db: {{ key: id, from: {{ \"{name}\": {{ match: {{ id: id }} }} }} }} }}
releases: {{ r: {{ license: CC0-1.0, outputs: [out/a.db] }} }}
"
        ),
    );
    fs::create_dir(workspace.path("raw")).unwrap();
    workspace
}

/// Commits 300 rows, then changes them all in a transaction that it leaves open.
fn busy_database(workspace: &Workspace, path: &str, mode: &str) -> Connection {
    let database = Connection::open(workspace.path(path)).unwrap();
    database
        .execute_batch(&format!(
            "PRAGMA journal_mode = {mode}; PRAGMA cache_size = 2; CREATE TABLE t (id, v);
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
         INSERT INTO t SELECT i, printf('kept%500d', i) FROM n;
         BEGIN; UPDATE t SET v = printf('lost%500d', id)"
        ))
        .unwrap();
    database
}

fn kept_rows(workspace: &Workspace) -> u32 {
    let copy = Connection::open(workspace.path("out/a.db")).unwrap();
    copy.query_row("SELECT count(*) FROM t WHERE v LIKE 'kept%'", [], |row| {
        row.get(0)
    })
    .unwrap()
}

#[test]
fn a_database_is_captured_with_what_was_committed_and_left_as_it_is() {
    for mode in ["WAL", "DELETE"] {
        for (name, real) in [
            ("raw/a.db", "raw/a.db"),
            ("raw/a.db", "../far.db"),
            ("raw/*", "raw/a.db"),
        ] {
            let workspace = copying(name, "raw/a.db");
            let _writer = busy_database(&workspace, real, mode);
            if real != "raw/a.db" {
                symlink(workspace.path(real), workspace.path("raw/a.db")).unwrap();
            }
            let before = fs::read(workspace.path(real)).unwrap();
            assert_eq!(run(&workspace, &[], 0), ["ran"]);
            assert_eq!(kept_rows(&workspace), 300, "{mode} {name} {real}");
            assert_ne!(fs::read(workspace.path("out/a.db")).unwrap(), before);
            assert_eq!(fs::read(workspace.path(real)).unwrap(), before);
            assert_eq!(run(&workspace, &[], 0), ["fresh"]);
            workspace.menba(&["check", "r"]).expect(0);
        }
    }
}

#[test]
fn a_commit_that_is_only_in_the_log_makes_a_step_stale() {
    let workspace = copying("raw/a.db", "raw/a.db");
    let writer = busy_database(&workspace, "raw/a.db", "WAL");
    run(&workspace, &[], 0);
    writer.execute_batch("COMMIT").unwrap();
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    assert_eq!(kept_rows(&workspace), 0);

    workspace.edit(
        "menba.yaml",
        "format: sqlite",
        "format: sqlite, retain: false",
    );
    workspace
        .menba(&["run"])
        .expect(2)
        .says("has a log beside it");
    drop(writer);
    run(&workspace, &[], 0);
}

#[test]
fn an_output_that_is_left_with_a_log_has_it_applied() {
    let workspace = copying("raw/a.db", "made.db");
    let _writers = ["raw/a.db", "made.db"].map(|path| busy_database(&workspace, path, "WAL"));
    let command = "made.db out/a.db; cat made.db-wal > out/a.db-wal; chmod u+w out/a.db\n    code: [made.db, made.db-wal]";
    workspace.edit("menba.yaml", "made.db out/a.db", command);
    run(&workspace, &[], 0);
    assert_eq!(kept_rows(&workspace), 300);
}

#[test]
fn a_commit_is_named_only_if_it_holds_the_bytes() {
    for (script, holds) in [
        ("commit; echo > other; commit", true),
        ("echo '* text=auto' > .gitattributes; commit", true),
        (
            "commit; git update-index --assume-unchanged $F; sed s/Ankara/Angora/ $F > t; cat t > $F",
            false,
        ),
        ("mv $F ../far.csv; ln -s ../../far.csv $F; commit", false),
        (
            "echo '* text=auto' > .gitattributes; printf 'X,Y,EU\\r\\n' >> $F; commit",
            false,
        ),
        (
            "commit; echo > other; commit; git clone -q --depth 1 file://$PWD ../cut; rm -rf .git; mv ../cut/.git .",
            false,
        ),
    ] {
        let workspace = Workspace::small();
        let script = format!(
            "commit() {{ git add -A; git -c user.name=maintainer -c user.email=maintainer@example.org commit -qm x; }}
             F=raw/regions.csv; git init -q; {script}; git rev-list -1 HEAD -- $F"
        );
        let made = Command::new("sh")
            .args(["-ec", &script])
            .current_dir(workspace.root())
            .output()
            .unwrap();
        assert!(made.status.success(), "{made:?}");
        run(&workspace, &[], 0);
        workspace.publish_as("regions@1", "one").expect(0);
        let commit = String::from_utf8(made.stdout).unwrap();
        assert_eq!(
            workspace.text_of_bundle("one").contains(commit.trim()),
            holds,
            "{script}"
        );
    }
}

#[test]
fn a_desktops_litter_is_not_data() {
    let workspace = Workspace::new();
    workspace.write(
        "menba.yaml",
        "menba: 1
project: p
sources:
  s: { files: { raw: { format: files } } }
steps:
  copy:
    run: cp -R raw/. out
    inputs: [raw]
    outputs: { out: { format: files, from: { raw: whole } } }
",
    );
    workspace.write("raw/a.txt", "a");
    run(&workspace, &[], 0);
    for litter in [
        "raw/.DS_Store",
        "raw/in/Thumbs.db",
        "raw/._a.txt",
        "out/.DS_Store",
    ] {
        workspace.write(litter, "litter");
    }
    workspace.menba(&["status"]).expect(0);
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    assert_eq!(workspace.read("out/.DS_Store"), "litter");
    workspace.write("raw/.notes", "data");
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    assert!(workspace.path("out/.notes").exists() && !workspace.path("out/._a.txt").exists());
}
