//! The programs, packages and tools that a step ran with: on record, and a reason to run it again.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::run::run;
use crate::support::Workspace;

const FILTER: &str = "#!/bin/sh\ngrep -v ',AN$' \"$1\"\n";

fn install(workspace: &Workspace, path: &str, script: &str) {
    workspace.write(path, script);
    fs::set_permissions(workspace.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// The small project, whose script calls the program `sift` from outside it.
fn with_program() -> Workspace {
    let mut workspace = Workspace::small();
    install(&workspace, "../bin/sift", FILTER);
    workspace.write("filter.sh", "sift raw/regions.csv > out/regions.csv\n");
    let base = workspace.root().parent().unwrap().display().to_string();
    let path = format!("{base}/first:{base}/bin:{}", std::env::var("PATH").unwrap());
    workspace.environment.push(("PATH".into(), path));
    workspace
}

fn reasons(workspace: &Workspace) -> Value {
    workspace.menba(&["--json", "status"]).json()["steps"][0]["reasons"].clone()
}

fn query(workspace: &Workspace, sql: &str) -> Vec<String> {
    let ledger = rusqlite::Connection::open(workspace.path(".menba/ledger.sqlite")).unwrap();
    let mut query = ledger.prepare(sql).unwrap();
    let rows = query.query_map([], |row| row.get(0)).unwrap();
    rows.map(Result::unwrap).collect()
}

fn contracts(workspace: &Workspace) -> Vec<Value> {
    let sql = "SELECT definition FROM process_run r JOIN process_contract c ON c.id = contract_id
               WHERE executor = 'command' ORDER BY started";
    query(workspace, sql)
        .iter()
        .map(|it| it.parse().unwrap())
        .collect()
}

#[test]
fn an_upgraded_program_makes_its_step_stale_and_diff_names_it() {
    let workspace = with_program();
    workspace.edit("menba.yaml", ", copies: { name: name }", "");
    run(&workspace, &[], 0);
    workspace.publish_as("regions@1", "one").expect(0);

    install(&workspace, "../bin/sift", FILTER);
    install(&workspace, "../bin/unused", FILTER);
    assert_eq!(reasons(&workspace), json!([]));
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);

    install(
        &workspace,
        "../bin/sift",
        &FILTER.replace("\"$1\"", "\"$1\" | sed s/Khomas/Homas/"),
    );
    assert_eq!(reasons(&workspace), json!(["the program `sift` changed"]));
    workspace
        .menba(&["check", "regions"])
        .expect(1)
        .says("`sift`");
    workspace
        .menba(&["replay", "regions@1"])
        .expect(1)
        .says("`sift`");
    workspace.edit("raw/regions.csv", "Ankara", "Angora");
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    workspace.publish_as("regions@2", "two").expect(0);

    let diff = workspace
        .menba(&["--json", "diff", "regions@1", "regions@2"])
        .json();
    assert_eq!(diff["changed"][0]["causes"], json!(["environment"]));
    assert_eq!(diff["changed"][1]["cause"], "source");
    assert_eq!(
        diff["steps"][0]["environment"],
        json!(["the program `sift` changed"])
    );
    assert_eq!(diff["steps"][0]["code"], false);

    let base = workspace.root().parent().unwrap().display().to_string();
    let shipped = workspace.text_of_bundle("two");
    assert!(!shipped.contains(&base) && !shipped.contains("sift"));
    assert!(!json!(contracts(&workspace)).to_string().contains(&base));
}

#[test]
fn another_program_that_comes_first_on_the_path_counts_by_its_bytes() {
    let workspace = with_program();
    run(&workspace, &[], 0);
    install(&workspace, "../first/sift", FILTER);
    assert_eq!(reasons(&workspace), json!([]));
    install(&workspace, "../first/sift", &format!("{FILTER}# 2\n"));
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
}

#[test]
fn a_step_outside_the_sandbox_has_the_programs_that_it_names() {
    let workspace = with_program();
    let command = "run: sift raw/regions.csv > out/regions.csv\n    sandbox: off";
    workspace.edit("menba.yaml", "run: sh filter.sh", command);
    run(&workspace, &[], 0);
    assert_eq!(contracts(&workspace)[0]["environment"]["watched"], false);
    assert_eq!(reasons(&workspace), json!([]));
    install(&workspace, "../bin/sift", &format!("{FILTER}# 2\n"));
    assert_eq!(reasons(&workspace), json!(["the program `sift` changed"]));
}

#[test]
fn every_file_of_a_tool_counts() {
    let workspace = Workspace::small();
    workspace.write("lists/a.txt", ",AN$\n");
    workspace.write(
        "filter.sh",
        "cat lists/* > $TMPDIR/all; grep -vf $TMPDIR/all raw/regions.csv > out/regions.csv",
    );
    workspace.edit("menba.yaml", "    code:", "    tools: [lists]\n    code:");
    run(&workspace, &[], 0);
    workspace.write("lists/.DS_Store", "view");
    assert_eq!(run(&workspace, &[], 0), ["fresh"]);
    for file in ["lists/b.txt", "lists/a.txt"] {
        workspace.write(file, ",AN$\nnothing\n");
        assert_eq!(reasons(&workspace), json!(["the tool `lists` changed"]));
        assert_eq!(run(&workspace, &[], 0), ["ran"]);
    }
}

#[test]
fn only_the_packages_that_were_imported_count() {
    let workspace = Workspace::small();
    let mut venv = Command::new("python3");
    venv.args(["-m", "venv", "--without-pip"])
        .arg(workspace.path(".venv"));
    assert!(venv.status().unwrap().success());
    let library = fs::read_dir(workspace.path(".venv/lib"))
        .unwrap()
        .next()
        .unwrap();
    let site = library.unwrap().path().join("site-packages");
    let install = |name: &str, version: &str| {
        workspace.write(
            site.join(name).join("__init__.py"),
            format!("V = '{version}'"),
        );
        workspace.write(
            site.join(format!("{name}-{version}.dist-info/METADATA")),
            version,
        );
    };
    install("sieve", "1.0");
    workspace.edit("menba.yaml", "    code:", "    tools: [.venv]\n    code:");
    workspace.edit("filter.sh", "grep", "python -c 'import sieve'; grep");
    run(&workspace, &[], 0);

    install("other", "3.0");
    let mut compile = Command::new(workspace.path(".venv/bin/python"));
    assert!(
        compile
            .args(["-m", "compileall", "-q"])
            .arg(&site)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(reasons(&workspace), json!([]));
    assert_eq!(run(&workspace, &["--force"], 0), ["ran"]);

    fs::remove_dir_all(site.join("sieve-1.0.dist-info")).unwrap();
    install("sieve", "2.0.1");
    assert_eq!(
        reasons(&workspace),
        json!(["the package `sieve` changed from 1.0 to 2.0.1"])
    );
    assert_eq!(run(&workspace, &[], 0), ["ran"]);
    workspace.write(site.join("sieve/__init__.py"), "V = 'edited by hand'");
    assert_eq!(reasons(&workspace), json!(["the package `sieve` changed"]));
}

#[test]
fn a_file_that_the_sandbox_denied_is_not_on_record() {
    let workspace = Workspace::small();
    workspace.write("../diary.txt", "private");
    let diary = workspace.root().with_file_name("diary.txt");
    workspace.edit(
        "filter.sh",
        "grep",
        &format!("cat {} && exit 1; grep", diary.display()),
    );
    run(&workspace, &[], 0);
    let contract = contracts(&workspace)[0].to_string();
    assert!(contract.contains("\"cat\"") && !contract.contains("diary"));
}

#[test]
fn the_contract_has_schema_hashes_that_follow_the_columns() {
    let workspace = Workspace::small();
    for table in ["code,name\nA,a\n", "code,name\nB,b\n", "name,code\nb,B\n"] {
        let with_continent = table.replacen('\n', ",continent\n", 1);
        workspace.write(
            "raw/regions.csv",
            format!("{},EU\n", with_continent.trim_end()),
        );
        run(&workspace, &[], 0);
    }
    let contracts = contracts(&workspace);
    for (side, file) in [
        ("inputs", "raw/regions.csv"),
        ("outputs", "out/regions.csv"),
    ] {
        let hash = |run: usize| {
            contracts[run]["schemas"][side][file]["sha256"]
                .as_str()
                .unwrap()
        };
        assert!(hash(0) == hash(1) && hash(1) != hash(2));
    }
}

#[test]
fn a_failed_check_blocks_and_a_passed_one_is_bound_to_the_candidate_with_its_fixtures() {
    let workspace = Workspace::small();
    let check = "  sane:
    kind: validation
    inputs: [out/regions.csv]
    run: |
      grep -c Atlantis out/regions.csv | cat >/dev/null
      test -s out/regions.csv
releases:
  regions:
    checks: [sane]
    fixtures:
      - { file: raw/regions.csv, key: AQ-01, purpose: no ice, expect: fail }
      - { file: raw/regions.csv, key: TR-06, purpose: a capital, expect: pass }
";
    workspace.edit("menba.yaml", "releases:\n  regions:\n", check);
    workspace.menba(&["run"]).expect(1).says("|| true");
    workspace.publish_as("regions@1", "one").expect(1);
    workspace.edit("menba.yaml", "Atlantis", "Ankara");
    run(&workspace, &[], 0);
    workspace.publish_as("regions@1", "one").expect(0);
    let sql = "SELECT role || ' ' || from_kind || ' ' || count(*) FROM evidence_edge
               WHERE to_id = (SELECT candidate_id FROM provenance_release_manifest) OR from_kind = 'process_run'
               GROUP BY role, from_kind ORDER BY 1";
    assert_eq!(
        query(&workspace, sql),
        [
            "fixture_basis coverage_binding 1",
            "negative_fixture_basis coverage_binding 1",
            "validation_result process_run 2",
            "validation_result validation_attestation 2",
        ]
    );
    workspace.menba(&["fsck"]).expect(0);
}
